//! Finds what repeats, in time that is linear in the plan.

use std::collections::{BTreeMap, HashMap};

use super::{Group, Length, Remark, Topic};
use crate::fields::change::Change;
use crate::plan::Planned;

/// The opening's groups: objects of which a topic says the very same.
pub(super) struct ByObject {
    length: Length,
    topics: BTreeMap<Topic, Vec<Group>>,
    known: HashMap<(Topic, Vec<String>), usize>,
}

impl ByObject {
    pub(super) fn new(length: Length) -> ByObject {
        ByObject { length, topics: BTreeMap::new(), known: HashMap::new() }
    }

    pub(super) fn add_alone(&mut self, topic: Topic, remark: Remark) {
        self.topics.entry(topic).or_default().push(Group { remarks: vec![remark], ..Group::default() });
    }

    pub(super) fn add(&mut self, topic: Topic, index: usize, object: &Planned, remarks: Vec<Remark>) {
        let keys = remarks.iter().map(|remark| key(remark, index, object, self.length)).collect();
        let groups = self.topics.entry(topic).or_default();
        let at = *self.known.entry((topic, keys)).or_insert(groups.len());
        match groups.get_mut(at) {
            None => groups.push(Group { objects: vec![index], remarks, shared: 0 }),
            Some(group) if group.objects.last() == Some(&index) => {}
            Some(group) => {
                group.objects.push(index);
                group.remarks.iter_mut().for_each(count_again);
            }
        }
    }

    pub(super) fn finish(mut self) -> Vec<(Topic, Vec<Group>)> {
        // A deletion that takes more with it leads the others, and a new image follows those that replace one.
        let is_plain = |group: &Group| matches!(group.remarks[..], [] | [Remark::Image { before: None, .. }]);
        self.topics.values_mut().for_each(|groups| groups.sort_by_key(is_plain));
        self.topics.into_iter().collect()
    }
}

/// The details' groups: remarks that hold for the very same objects.
pub(super) struct ByRemark {
    length: Length,
    remarks: Vec<(Remark, Vec<usize>)>,
    known: HashMap<String, usize>,
    objects: usize,
}

impl ByRemark {
    pub(super) fn new(length: Length) -> ByRemark {
        ByRemark { length, remarks: Vec::new(), known: HashMap::new(), objects: 0 }
    }

    pub(super) fn add(&mut self, index: usize, object: &Planned, remarks: impl Iterator<Item = Remark>) {
        self.objects = index + 1;
        for remark in remarks {
            let at = *self.known.entry(key(&remark, index, object, self.length)).or_insert(self.remarks.len());
            match self.remarks.get_mut(at) {
                // Two items of a list can have one name, and then two changes have one path.
                Some((Remark::Change { .. }, objects)) if objects.last() == Some(&index) => {
                    self.remarks.push((remark, vec![index]));
                }
                Some((first, objects)) => {
                    count_again(first);
                    objects.extend((objects.last() != Some(&index)).then_some(index));
                }
                None => self.remarks.push((remark, vec![index])),
            }
        }
    }

    /// The groups, and for each object how many of its remarks it shares.
    pub(super) fn finish(self) -> (Vec<Group>, Vec<usize>) {
        let (mut groups, mut known, mut shared) = (Vec::<Group>::new(), HashMap::new(), vec![0; self.objects]);
        for (remark, objects) in self.remarks {
            objects.iter().filter(|_| objects.len() > 1).for_each(|&object| shared[object] += 1);
            let at = *known.entry(objects).or_insert_with_key(|objects: &Vec<usize>| {
                groups.push(Group { objects: objects.clone(), ..Group::default() });
                groups.len() - 1
            });
            groups[at].remarks.push(remark);
        }
        for group in groups.iter_mut().filter(|group| group.objects.len() == 1) {
            group.shared = shared[group.objects[0]];
        }
        (groups, shared)
    }
}

fn count_again(remark: &mut Remark) {
    if let Remark::Finding { times, .. } = remark {
        *times += 1;
    }
}

/// What two remarks have in common if one repeats the other. A Secret's values are masked by now, so that no group
/// tells which of them are equal.
fn key(remark: &Remark, index: usize, object: &Planned, length: Length) -> String {
    match remark {
        Remark::Change { change, times, .. } => {
            let Change { path, op, before, after, reason, trap, .. } = change;
            format!("change {op} {path:?} {before} {after} {reason:?} {trap:?} {times}")
        }
        Remark::Descriptions(_) => format!("descriptions {index}"),
        Remark::Finding { finding, .. } if length == Length::Full => format!("finding {index} {}", finding.to_value()),
        Remark::Finding { finding, .. } => {
            let said = finding.message.lines().map(without_line_number).collect::<Vec<_>>().join("\n");
            let said = said.replace(&object.to_string(), "").replace(&format!("{:?}", object.name), "");
            format!("finding {} {said}", finding.id)
        }
        _ => format!("other {remark}"),
    }
}

fn without_line_number(said: &str) -> &str {
    let numbered = said.strip_prefix("line ").and_then(|rest| rest.split_once(": "));
    numbered.filter(|(number, _)| number.parse::<usize>().is_ok()).map_or(said, |(_, rest)| rest)
}
