//! A plan as a reviewer reads it: first what must not be missed, and then the rest, with all that repeats said once.

mod body;
mod effects;
mod grouping;
mod ignore;
mod opening;
mod remark;
mod rights;
mod schema;

use serde_json::{Value, json};

pub(super) use self::effects::Effects;
use self::grouping::{ByObject, ByRemark};
pub use self::ignore::Ignored;
pub use self::opening::Topic;
pub use self::remark::Remark;
pub use self::rights::Right;
use super::{Action, Plan};
use crate::checks::finding::Finding;

/// What a reviewer needs of a [`Plan`]. An object is given as its index in [`Plan::objects`].
///
/// ```
/// use kmend_client::advice::{Summary, Topic, plan};
/// use kmend_client::{Selection, Session, Source};
///
/// let pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: 'web:1'}]}}";
/// let (api, files) = (kmend_api::Api::in_memory(), Selection::of([Source::new("a.yaml", pod)]));
/// let plan = plan(&Session::new(&api), &api.fork(), &files, &Default::default(), &Default::default())?;
///
/// let (topic, groups) = &Summary::of(&plan).opening[0];
/// assert_eq!((*topic, groups[0].remarks[0].to_string()), (Topic::Images, "web:1 (new)".to_owned()));
/// # Ok::<(), kmend_client::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// What must not be missed, by topic, the gravest first. No topic is empty.
    pub opening: Vec<(Topic, Vec<Group>)>,
    /// All else. Groups with a finding come first, and those of definitions last.
    pub details: Vec<Group>,
    /// The new objects that have no group of their own in the details.
    pub created: Vec<usize>,
    /// The unchanged objects that have none.
    pub unchanged: Vec<usize>,
    /// The updated objects of which nothing is left to say, since their changes are [ignored](Plan::ignore).
    pub only_ignored: Vec<usize>,
    /// How many changes are ignored.
    pub ignored: usize,
    /// The one reason for which all objects are unconfirmed, if there are several. No remark repeats it.
    pub unconfirmed: Option<String>,
}

/// Some remarks, and the objects for each of which they all hold.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Group {
    /// The objects, in the plan's order. An error that belongs to no object has none.
    pub objects: Vec<usize>,
    /// What holds for them. A place in a file, a name in a message and a command are those of the first object.
    pub remarks: Vec<Remark>,
    /// In the details of one object: how many more of its remarks stand in groups of several.
    pub shared: usize,
}

/// How much a summary shortens.
#[derive(Clone, Copy, PartialEq)]
enum Length {
    Short,
    Full,
}

impl Summary {
    /// The summary of a plan.
    pub fn of(plan: &Plan) -> Summary {
        Summary::new(plan, Length::Short)
    }

    /// The same with no change reduced to a count, no finding standing for another, and no message shortened.
    pub fn full(plan: &Plan) -> Summary {
        Summary::new(plan, Length::Full)
    }

    fn new(plan: &Plan, length: Length) -> Summary {
        let second = plan.objects.get(1).and_then(|object| object.unconfirmed.as_ref());
        let unconfirmed = second.filter(|_| plan.objects.iter().all(|object| object.unconfirmed.as_ref() == second));
        let (mut opening, mut details) = (ByObject::new(length), ByRemark::new(length));
        for error in &plan.errors {
            opening.add_alone(Topic::Errors, Remark::Finding { finding: Finding::of("error", error), times: 1 });
        }
        for (index, object) in plan.objects.iter().enumerate() {
            let (topics, remarks) = opening::split(object, unconfirmed.is_none(), length);
            for (topic, remarks) in topics {
                opening.add(topic, index, object, remarks);
            }
            details.add(index, object, body::remarks(object, length).into_iter().chain(remarks));
        }
        let (mut details, shared) = details.finish();
        details.sort_by_cached_key(|Group { objects, remarks, .. }| {
            let is_quiet = !remarks.iter().any(|remark| matches!(remark, Remark::Finding { .. }));
            let are_definitions = objects.iter().all(|&at| schema::is_definition(&plan.objects[at].resource));
            (is_quiet, are_definitions, objects.len() > 1, objects[0])
        });
        let mut has_group = vec![false; plan.objects.len()];
        details.iter().filter(|group| group.objects.len() == 1).for_each(|group| has_group[group.objects[0]] = true);
        let without_group = |action| {
            (0..plan.objects.len()).filter(|&at| plan.objects[at].action == action && !has_group[at]).collect()
        };
        let mut only_ignored: Vec<usize> = without_group(Action::Update);
        only_ignored.retain(|&at| shared[at] == 0);
        Summary {
            opening: opening.finish(),
            details,
            created: without_group(Action::Create),
            unchanged: without_group(Action::Unchanged),
            only_ignored,
            ignored: plan.objects.iter().map(|object| object.effects.ignored).sum(),
            unconfirmed: unconfirmed.cloned(),
        }
    }

    /// Its form in `-o json`.
    pub fn to_value(&self) -> Value {
        let groups = |groups: &[Group]| groups.iter().map(Group::to_value).collect::<Value>();
        let topic = |(topic, of): &(Topic, Vec<Group>)| json!({"topic": topic.id(), "groups": groups(of)});
        let mut value = json!({
            "created": self.created,
            "unchanged": self.unchanged,
            "onlyIgnored": self.only_ignored,
            "ignoredChanges": self.ignored,
        });
        value["opening"] = self.opening.iter().map(topic).collect();
        value["details"] = groups(&self.details);
        value
    }
}

impl Group {
    /// Its form in `-o json`.
    pub fn to_value(&self) -> Value {
        Value::from_iter([
            ("objects", json!(self.objects)),
            ("remarks", self.remarks.iter().map(Remark::to_value).collect()),
        ])
    }
}
