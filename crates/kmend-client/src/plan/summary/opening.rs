//! What a reviewer must not miss, and under which topic it stands.

use std::collections::BTreeMap;
use std::fmt;

use super::{Length, Remark};
use crate::checks::finding::Finding;
use crate::plan::{Action, Planned};

/// The findings that say in few words what a refusal says with a dump of the object.
const EXPLAINING: [&str; 2] = ["immutable-field", "immutable-selector"];

/// A topic of a summary's opening. It displays as its heading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Topic {
    /// What went wrong apart from any object.
    Errors,
    /// Objects that are deleted.
    Deleted,
    /// Objects that are deleted and created again.
    Recreated,
    /// Writes that are refused or held back.
    Refused,
    /// Writes that destroy what the files do not ask to remove.
    DataLost,
    /// Definitions that no longer fit their objects.
    BreakingDefinitions,
    /// Roles that allow more, and subjects that get a role.
    RightsGained,
    /// Images that come into use.
    Images,
    /// Pods that restart or stop.
    Restarts,
    /// Pods that do not get a change that is meant for them.
    MissedRestarts,
}

impl Topic {
    /// Its name in `-o json`.
    pub fn id(self) -> &'static str {
        self.words().0
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Topic::Errors => ("errors", "Errors"),
            Topic::Deleted => ("deleted", "Deleted"),
            Topic::Recreated => ("recreated", "Deleted and created again"),
            Topic::Refused => ("refused", "Refused"),
            Topic::DataLost => ("dataLost", "Data lost"),
            Topic::BreakingDefinitions => ("breakingDefinitions", "Definitions that break their objects"),
            Topic::RightsGained => ("rightsGained", "Rights gained"),
            Topic::Images => ("images", "Images"),
            Topic::Restarts => ("restarts", "Pods that restart"),
            Topic::MissedRestarts => ("missedRestarts", "Pods that will not get the change"),
        }
    }
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.words().1)
    }
}

/// What the opening says of an object, and the remarks that are left for the details.
pub(super) fn split(object: &Planned, tells_doubt: bool, length: Length) -> (Vec<(Topic, Vec<Remark>)>, Vec<Remark>) {
    let effects = &object.effects;
    // An object that is deleted or refused has no details, so all that is said of it stands in the opening.
    let home = match object.action {
        Action::Delete => Some(Topic::Deleted),
        Action::Refused => Some(Topic::Refused),
        _ => None,
    };
    let mut said: BTreeMap<Option<Topic>, Vec<Remark>> = BTreeMap::from([(home, Vec::new())]);
    if object.action == Action::Recreate {
        said.insert(Some(Topic::Recreated), Vec::new());
    }
    let mut say = |topic, remark| said.entry(topic).or_default().push(remark);
    let loses_data = |finding: &Finding| finding.loses_text || effects.losses.contains(&finding.id);
    let fate = home.or((object.action == Action::Recreate).then_some(Topic::Recreated));
    if !object.findings.iter().any(loses_data) {
        goes_with(object).into_iter().for_each(|note| say(fate, Remark::Note(note.into())));
    }
    for note in object.notes.iter().filter(|note| effects.told != Some(note.as_str())) {
        say(fate, Remark::Note(note.clone()));
    }
    // A manifest that is compared as written has its effects worked out before it is known to be refused.
    let happening = Some(effects).filter(|_| object.action != Action::Refused);
    if let Some(effects) = happening {
        effects.pods.iter().for_each(|&(topic, how)| say(Some(topic), Remark::Note(how.into())));
        effects.gains.iter().for_each(|right| say(Some(Topic::RightsGained), Remark::Gains(right.clone())));
    }
    object.unconfirmed.iter().filter(|_| tells_doubt).for_each(|why| say(home, Remark::Unconfirmed(why.clone())));
    object.held_back.iter().for_each(|why| say(Some(Topic::Refused), Remark::HeldBack(why.clone())));
    let is_explained = length == Length::Short && object.findings.iter().any(|one| EXPLAINING.contains(&one.id));
    for finding in &object.findings {
        let topic = match finding.id {
            _ if object.action == Action::Refused => home,
            "definition-breaks-objects" | "definition-drops-stored-field" => Some(Topic::BreakingDefinitions),
            "config-change-restarts-nothing" | "pods-would-be-refused" => Some(Topic::MissedRestarts),
            _ if loses_data(finding) => Some(Topic::DataLost),
            _ => home,
        };
        let finding = if is_explained && finding.id == "refused" { without_dumps(finding) } else { finding.clone() };
        say(topic, Remark::Finding { finding, times: 1 });
    }
    let remarks = said.remove(&None).unwrap_or_default();
    let images = happening
        .into_iter()
        .flat_map(|effects| effects.images.clone())
        .map(|(before, after)| Remark::Image { before, after });
    let topics = said.into_iter().filter_map(|(topic, remarks)| Some((topic?, remarks)));
    (topics.chain(images.map(|image| (Topic::Images, vec![image]))).collect(), remarks)
}

/// What a deletion of this kind takes with it, whether or not the target shows any of that.
fn goes_with(object: &Planned) -> Option<&'static str> {
    match (object.resource.group.as_str(), object.resource.kind.as_str()) {
        _ if !matches!(object.action, Action::Delete | Action::Recreate) => None,
        ("", "PersistentVolumeClaim") => Some("deleting it deletes its data, unless its volume is set to Retain"),
        ("", "Namespace") => Some("deleting it deletes all that is in it"),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => Some("deleting it deletes every object of its kind"),
        _ => None,
    }
}

/// A refusal with each of its causes, but without the structs and the diffs that they quote, and without its advice.
fn without_dumps(refusal: &Finding) -> Finding {
    let causes = refusal.message.lines().filter(|line| !line.starts_with("| ")).map(|cause| {
        let Some((field, value)) = cause.split_once("Invalid value: ") else { return cause.to_owned() };
        match ["}: ", "]: "].iter().filter_map(|end| value.rfind(end)).max() {
            Some(end) if !value.starts_with('"') => format!("{field}{}", &value[end + "}: ".len()..]),
            _ => cause.to_owned(),
        }
    });
    Finding { message: causes.collect::<Vec<_>>().join("\n"), fix: None, ..refusal.clone() }
}
