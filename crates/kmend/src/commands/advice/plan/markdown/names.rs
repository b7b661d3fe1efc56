//! The names of very many objects in little room.

use std::collections::BTreeMap;

use super::super::page::Page;
use super::room::{admitted, more, shared};

/// A kind gets this much room, or is only counted with others.
const LEAST: usize = 120;

/// Objects by their kind, each as `NAME` or `NAMESPACE/NAME`.
pub(super) struct Names<'a> {
    page: &'a Page<'a>,
    indent: &'a str,
    kinds: Vec<(String, Vec<String>)>,
}

impl<'a> Names<'a> {
    /// The kinds stay in the order in which the objects bring them.
    pub(super) fn of(page: &'a Page<'a>, objects: &[usize], indent: &'a str) -> Names<'a> {
        let (mut kinds, mut known) = (Vec::<(String, Vec<String>)>::new(), BTreeMap::new());
        for [kind, namespace, name] in objects.iter().map(|&object| page.address(object)) {
            let at = *known.entry(kind).or_insert_with_key(|kind| {
                kinds.push((kind.clone(), Vec::new()));
                kinds.len() - 1
            });
            kinds[at].1.push(if namespace.is_empty() { name } else { format!("{namespace}/{name}") });
        }
        kinds.iter_mut().for_each(|(_, names)| names.sort());
        Names { page, indent, kinds }
    }

    /// The least room in which every object is named.
    pub(super) fn need(&self) -> usize {
        self.needs().iter().sum()
    }

    fn needs(&self) -> Vec<usize> {
        self.kinds.iter().map(|(kind, names)| self.braced(kind, names, names.len()).len()).collect()
    }

    /// Every name in full if there is room. Otherwise names share what they begin with, and at last some are counted.
    pub(super) fn within(&self, room: usize) -> String {
        let needs = self.needs();
        let count = match needs.iter().sum::<usize>() <= room {
            true => needs.len(),
            false => admitted(&needs, LEAST, room.saturating_sub(LEAST)),
        };
        let others: usize = self.kinds[count..].iter().map(|(_, names)| names.len()).sum();
        let others =
            if others > 0 { format!("{}… and {}\n", self.indent, more(others, "object")) } else { String::new() };
        let flat = |(kind, names): &(String, Vec<String>)| self.line(kind, names.len(), &names.join(", "));
        let all: String = self.kinds.iter().map(flat).collect();
        if all.len() <= room {
            return all;
        }
        let lines = shared(&needs[..count], room.saturating_sub(others.len()), |at, room| {
            let (kind, names) = &self.kinds[at];
            let counts: Vec<usize> = (1..=names.len()).collect();
            let named = match needs[at] <= room {
                true => names.len(),
                false => counts.partition_point(|&count| self.braced(kind, names, count).len() <= room),
            };
            self.braced(kind, names, named)
        });
        lines.concat() + &others
    }

    fn braced(&self, kind: &str, names: &[String], named: usize) -> String {
        let mut parts = braced(&names[..named].iter().map(String::as_str).collect::<Vec<_>>());
        parts.extend((named < names.len()).then(|| format!("… and {} more", names.len() - named)));
        self.line(kind, names.len(), &parts.join(", "))
    }

    fn line(&self, kind: &str, count: usize, names: &str) -> String {
        self.page.wrapped(self.indent, &format!("{kind} ({count}): {names}"))
    }
}

/// Sorted names as a shell would expand them: `web-{a, b}`.
fn braced(names: &[&str]) -> Vec<String> {
    let start = |name: &str| name.find(['/', '-', '.', ':']).map_or(0, |at| at + 1);
    let alike = names.chunk_by(|a, b| start(a) > 0 && b.starts_with(&a[..start(a)]));
    let part = |alike: &[&str]| {
        let (shared, rest) = alike[0].split_at(start(alike[0]));
        let rests = || alike.iter().map(|name| &name[shared.len()..]).collect::<Vec<_>>();
        match if alike.len() == 1 { vec![rest.to_owned()] } else { braced(&rests()) }.as_slice() {
            [only] => format!("{shared}{only}"),
            several => format!("{shared}{{{}}}", several.join(", ")),
        }
    };
    alike.map(part).collect()
}
