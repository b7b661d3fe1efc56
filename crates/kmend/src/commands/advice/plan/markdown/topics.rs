//! The opening of a comment. Where it is too long, it gives up what it says of objects before it gives up their names,
//! and each topic keeps its heading and its count.

use kmend_client::advice::{Group, Topic};

use super::super::opening;
use super::super::page::Page;
use super::names::Names;
use super::room::{fitted, more, shared};
use super::{block, plain};

/// Each topic gets this much, if it needs it, before a graver one gets more.
const LEAST: usize = 2500;

/// Gists that take no more than this in all stay, whatever becomes of the names.
const FEW_GISTS: usize = 1200;

/// What stands around a topic's text: its heading and its fences.
const FRAME: usize = 80;

const LONGEST_GIST: usize = 200;

pub(super) struct Opening<'a>(Vec<Part<'a>>);

struct Part<'a> {
    page: &'a Page<'a>,
    topic: Topic,
    groups: &'a [Group],
    whole: String,
}

impl<'a> Opening<'a> {
    pub(super) fn of(page: &'a Page<'a>) -> Opening<'a> {
        let part = |(topic, groups): &'a (Topic, Vec<Group>)| {
            let whole = framed(*topic, groups, &plain(&opening::whole(page, *topic, groups, "")));
            Part { page, topic: *topic, groups, whole }
        };
        Opening(page.summary.opening.iter().map(part).collect())
    }

    pub(super) fn whole(&self) -> String {
        self.0.iter().map(|part| part.whole.as_str()).collect()
    }

    pub(super) fn within(&self, room: usize) -> String {
        let parts = &self.0;
        let needs: Vec<_> = parts.iter().map(|part| part.need().min(part.whole.len())).collect();
        let mut rooms: Vec<_> = needs.iter().map(|&need| need.min(LEAST)).collect();
        let mut spare = room.saturating_sub(rooms.iter().sum());
        for (room, need) in rooms.iter_mut().zip(needs) {
            let further = spare.min(need - *room);
            (*room, spare) = (*room + further, spare - further);
        }
        let wishes: Vec<_> = parts.iter().zip(&rooms).map(|(part, room)| part.whole.len() - room).collect();
        let mut texts = vec![String::new(); parts.len()];
        shared(&wishes, spare, |at, further| {
            texts[at] = parts[at].within(rooms[at] + further);
            " ".repeat(texts[at].len().saturating_sub(rooms[at]))
        });
        texts.concat()
    }
}

fn framed(topic: Topic, groups: &[Group], lines: &str) -> String {
    format!("\n#### {}\n{}", opening::heading(topic, groups), block(lines))
}

impl Part<'_> {
    /// The least room in which each object is named.
    fn need(&self) -> usize {
        let need = match self.few_gists() {
            Some(gists) => {
                gists.concat().len() + self.groups.iter().map(|group| self.names(group).need()).sum::<usize>()
            }
            None => Names::of(self.page, &opening::objects(self.groups), "  ").need(),
        };
        need + 2 * FRAME
    }

    fn within(&self, room: usize) -> String {
        if self.whole.len() <= room {
            return self.whole.clone();
        }
        let frame = |lines: &str| framed(self.topic, self.groups, lines);
        let tight = |most| self.groups.iter().map(|group| self.tight(group, most)).collect::<String>();
        let mut forms = [usize::MAX, 10, 3].into_iter().map(|most| frame(&tight(most)));
        let shortened = || fitted(room, |room| frame(&self.shortened(room.saturating_sub(FRAME))));
        forms.find(|text| text.len() <= room).or_else(shortened).unwrap_or_else(|| frame(""))
    }

    /// The first lines of a group, each cut short.
    fn gists(&self, group: &Group, most: usize) -> String {
        let gist = |line: String| self.page.wrapped("", &self.page.clipped(&line, LONGEST_GIST));
        let others = group.remarks.len().checked_sub(most).filter(|&others| others > 0);
        let others = others.map(|others| format!("… and {}\n", more(others, "line")));
        let gists: String = group.remarks.iter().take(most).map(ToString::to_string).map(gist).chain(others).collect();
        if gists.is_empty() && self.groups.len() > 1 { "the others\n".to_owned() } else { gists }
    }

    fn few_gists(&self) -> Option<Vec<String>> {
        let gists: Vec<_> = self.groups.iter().take(FEW_GISTS).map(|group| self.gists(group, 3)).collect();
        (gists.concat().len() <= FEW_GISTS).then_some(gists)
    }

    fn names(&self, group: &Group) -> Names<'_> {
        Names::of(self.page, &group.objects, "    ")
    }

    fn tight(&self, group: &Group, most: usize) -> String {
        self.gists(group, most) + &self.names(group).within(usize::MAX)
    }

    fn shortened(&self, room: usize) -> String {
        if let Some(gists) = self.few_gists() {
            let names: Vec<_> = self.groups.iter().map(|group| self.names(group)).collect();
            let needs: Vec<_> = names.iter().map(Names::need).collect();
            let lists = shared(&needs, room.saturating_sub(gists.concat().len()), |at, room| names[at].within(room));
            return gists.into_iter().zip(lists).map(|(gists, names)| gists + &names).collect();
        }
        // Groups are described in the room that naming every object leaves, or else in a small part of it.
        let need = Names::of(self.page, &opening::objects(self.groups), "  ").need() + FRAME;
        let mut spare = room.checked_sub(need).unwrap_or(FEW_GISTS.min(room / 2));
        let (mut text, mut others) = (String::new(), Vec::new());
        for group in self.groups {
            match Some(self.tight(group, 3)).filter(|tight| tight.len() <= spare) {
                Some(tight) => {
                    spare -= tight.len();
                    text += &tight;
                }
                None => others.push(group),
            }
        }
        let objects = opening::objects(others.iter().copied());
        let lines: usize = others.iter().map(|group| group.remarks.len()).sum();
        text += &match (lines, objects.len()) {
            (0, _) => "the others\n".to_owned(),
            (lines, 0) => format!("… and {lines} more\n"),
            (lines, _) => format!("… and {}, on these\n", more(lines, "line")),
        };
        let names = Names::of(self.page, &objects, "  ").within(room.saturating_sub(text.len()));
        text + &names
    }
}
