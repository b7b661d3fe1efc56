//! What text and Markdown share: a plan with its summary, its objects' names, and the room for a line.

use std::borrow::Cow;

use anstyle::Style;
use kmend_client::advice::{Action, Plan, Planned, Summary};

use crate::prose::{counted, one_line, wrapped};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();

/// No name that a server accepts is longer, but for those of roles and bindings.
const LONGEST_NAME: usize = 253;

/// The groups that a name does without where it would not fit its line. kubectl knows their kinds all the same.
const LONG_GROUPS: [&str; 5] = [
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "networking.k8s.io",
    "rbac.authorization.k8s.io",
];
const AROUND_A_NAME: usize = "/: update".len();

/// The details name this many objects of a group.
const MOST_NAMED: usize = 8;

pub(super) struct Page<'a> {
    pub(super) plan: &'a Plan,
    pub(super) summary: &'a Summary,
    pub(super) width: usize,
    /// Whether nothing is cut.
    pub(super) is_full: bool,
    /// Whether the signs of a diff stand in the first column, where a `diff` block colours their lines.
    pub(super) has_signs_first: bool,
    has_many_namespaces: bool,
}

impl<'a> Page<'a> {
    pub(super) fn new(plan: &'a Plan, summary: &'a Summary, width: usize, is_full: bool) -> Page<'a> {
        let mut namespaces = plan.objects.iter().map(|object| &object.namespace).filter(|name| !name.is_empty());
        let has_many_namespaces = namespaces.next().is_some_and(|first| namespaces.any(|other| other != first));
        Page { plan, summary, width, is_full, has_signs_first: false, has_many_namespaces }
    }

    /// The text, or its first `most` characters and a count of the others.
    pub(super) fn clipped<'t>(&self, text: &'t str, most: usize) -> Cow<'t, str> {
        match text.char_indices().nth(most).filter(|_| !self.is_full) {
            Some((end, _)) if text[end..].chars().nth(20).is_some() => {
                format!("{}… ({} more characters)", &text[..end], text[end..].chars().count()).into()
            }
            _ => text.into(),
        }
    }

    /// An object's kind as kubectl prints it, its namespace unless all are in one, and its name.
    pub(super) fn address(&self, object: usize) -> [String; 3] {
        let Planned { resource, namespace, name, .. } = &self.plan.objects[object];
        let namespace = if self.has_many_namespaces { namespace } else { "" };
        [&resource.label(), namespace, name].map(|part: &str| one_line(&self.clipped(part, LONGEST_NAME)))
    }

    pub(super) fn name(&self, object: usize) -> String {
        let [kind, namespace, name] = self.address(object);
        let rest = if namespace.is_empty() { name } else { format!("{name} in {namespace}") };
        let is_narrow = kind.len() + rest.len() + AROUND_A_NAME > self.width;
        match kind.split_once('.') {
            Some((short, group)) if is_narrow && LONG_GROUPS.contains(&group) => format!("{short}/{rest}"),
            _ => format!("{kind}/{rest}"),
        }
    }

    /// The names, apart by commas, in as many lines as they take.
    pub(super) fn all_names(&self, objects: &[usize], indent: &str) -> String {
        self.listed(objects.iter().map(|&object| self.name(object)), indent)
    }

    /// The same for the first few, with a count of the others.
    pub(super) fn some_names(&self, objects: &[usize], indent: &str) -> String {
        let (named, others) = match objects.split_at_checked(MOST_NAMED) {
            Some((named, others)) if others.len() > 1 && !self.is_full => (named, others.len()),
            _ => (objects, 0),
        };
        let more = (others > 0).then(|| format!("and {others} more"));
        self.listed(named.iter().map(|&object| self.name(object)).chain(more), indent)
    }

    /// No line ends within an item. Without a width, each item has a line of its own.
    fn listed(&self, items: impl Iterator<Item = String>, indent: &str) -> String {
        let width = if self.width == usize::MAX { 0 } else { self.width };
        let mut lines: Vec<String> = Vec::new();
        for item in items {
            match lines.last_mut() {
                Some(line) if indent.len() + line.len() + ", ,".len() + item.len() <= width => {
                    line.extend([", ", &item]);
                }
                _ => lines.push(item),
            }
        }
        let comma = |at: usize| if at + 1 < lines.len() && width > 0 { "," } else { "" };
        lines.iter().enumerate().map(|(at, line)| self.wrapped(indent, &format!("{line}{}", comma(at)))).collect()
    }

    /// Prose that goes on two columns further in.
    pub(super) fn wrapped(&self, indent: &str, text: &str) -> String {
        wrapped(indent, &format!("{indent}  "), text, self.width)
    }

    /// `2 to create, 1 unchanged; 1 held back`.
    pub(super) fn tally(&self) -> String {
        let Page { plan, summary, .. } = self;
        let words = [
            (Action::Create, "to create"),
            (Action::Update, "to update"),
            (Action::Recreate, "to recreate"),
            (Action::Delete, "to delete"),
            (Action::Refused, "refused"),
            (Action::Unchanged, "unchanged"),
        ];
        let said = |(count, words): (usize, &str)| (count > 0).then(|| format!("{count} {words}"));
        let counts: Vec<_> = words.iter().filter_map(|&(action, words)| said((plan.count(action), words))).collect();
        let count = |is_so: fn(&&Planned) -> bool| plan.objects.iter().filter(is_so).count();
        let parts = [
            Some(if counts.is_empty() { "no objects".to_owned() } else { counts.join(", ") }),
            said((count(|object| object.held_back.is_some()), "held back")),
            said((count(|object| object.unconfirmed.is_some()), "unconfirmed")),
            (!plan.errors.is_empty()).then(|| counted(plan.errors.len(), "error")),
            (summary.ignored > 0).then(|| counted(summary.ignored, "change") + " ignored"),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}
