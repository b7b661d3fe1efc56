//! Which lines of two texts are changed.
//!
//! Several shortest answers are often possible, and YAML's repeated lines make that the rule. kubectl prints the one
//! that `diff` picks, and the `similar` crate picks another for one changed container in four. So this is Myers' search
//! from both ends, with its ties broken as `diff` is seen to break them (case apply/diff-shows-whole-objects).

use std::collections::HashSet;

/// For each line of each text, whether it is changed. A change may move `slack` lines into the ends that are the same.
pub(super) fn changed_lines(old: &[&str], new: &[&str], slack: usize) -> [Vec<bool>; 2] {
    let (head, tail) = common_ends(old, new);
    let (head, tail) = (head.saturating_sub(slack), tail.saturating_sub(slack));
    let middles = [old, new].map(|lines| &lines[head..lines.len() - tail]);
    // A line that the other text lacks is changed for certain, and would only slow the search.
    let shared = [0, 1].map(|side| {
        let others: HashSet<&str> = middles[1 - side].iter().copied().collect();
        let numbered = middles[side].iter().enumerate().filter(|(_, line)| others.contains(*line));
        numbered.map(|(at, &text)| Line { text, at }).collect::<Vec<_>>()
    });
    let mut changed = middles.map(|lines| vec![true; lines.len()]);
    pair_off(&shared[0], &shared[1], &mut changed);
    let [removed, added] = &mut changed;
    settle(middles[0], removed, added);
    settle(middles[1], added, removed);
    changed.map(|middle| [vec![false; head], middle, vec![false; tail]].concat())
}

struct Line<'a> {
    text: &'a str,
    at: usize,
}

impl PartialEq for Line<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

/// How many lines are the same at the start, and then at the end.
fn common_ends<T: PartialEq>(old: &[T], new: &[T]) -> (usize, usize) {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    (head, old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count())
}

/// Marks the lines of a longest common subsequence as unchanged.
fn pair_off(old: &[Line], new: &[Line], changed: &mut [Vec<bool>; 2]) {
    let (head, tail) = common_ends(old, new);
    for (lines, changed) in [old, new].into_iter().zip(changed.iter_mut()) {
        lines[..head].iter().chain(&lines[lines.len() - tail..]).for_each(|line| changed[line.at] = false);
    }
    let [old, new] = [old, new].map(|lines| &lines[head..lines.len() - tail]);
    if !old.is_empty() && !new.is_empty() {
        let (x, y) = halfway(old, new);
        pair_off(&old[..x], &new[..y], changed);
        pair_off(&old[x..], &new[y..], changed);
    }
}

/// A point halfway along a shortest way of editing `old` into `new`.
fn halfway(old: &[Line], new: &[Line]) -> (usize, usize) {
    let (width, height) = (old.len() as isize, new.len() as isize);
    let slot = |diagonal: isize| (diagonal + height + 1) as usize;
    let is_same =
        |x: isize, y: isize| (0..width).contains(&x) && (0..height).contains(&y) && old[x as usize] == new[y as usize];
    // On each diagonal `x - y`, the furthest `x` that is reached from the start, and from the end.
    let (mut ahead, mut back) = (vec![isize::MIN; slot(width) + 2], vec![isize::MAX; slot(width) + 2]);
    (ahead[slot(0)], back[slot(width - height)]) = (0, width);
    let meet_going_ahead = (width - height) % 2 != 0;
    let mut edits = 0;
    loop {
        edits += 1;
        let around = |centre: isize| {
            (centre - edits..=centre + edits).rev().step_by(2).filter(|diagonal| (-height..=width).contains(diagonal))
        };
        for diagonal in around(0) {
            let mut x = ahead[slot(diagonal + 1)].max(ahead[slot(diagonal - 1)] + 1);
            while is_same(x, x - diagonal) {
                x += 1;
            }
            ahead[slot(diagonal)] = x;
            if meet_going_ahead && back[slot(diagonal)] <= x {
                return (x as usize, (x - diagonal) as usize);
            }
        }
        for diagonal in around(width - height) {
            let mut x = back[slot(diagonal - 1)].min(back[slot(diagonal + 1)] - 1);
            while is_same(x - 1, x - diagonal - 1) {
                x -= 1;
            }
            back[slot(diagonal)] = x;
            if !meet_going_ahead && x <= ahead[slot(diagonal)] {
                return (x as usize, (x - diagonal) as usize);
            }
        }
    }
}

/// Where a run of changed lines could as well lie higher or lower, joins it to its neighbours if it can reach them.
/// It then goes to the lowest place at which it faces a change in the other text, or else as low as it can.
fn settle(lines: &[&str], changed: &mut [bool], other: &[bool]) {
    // Whether the other text has a change after so many unchanged lines.
    let faces: Vec<bool> = other.split(|&changed| !changed).map(|run| !run.is_empty()).collect();
    let mut run = Run { lines, changed, start: 0, end: 0, unchanged_above: 0 };
    while run.find_next() {
        let facing_end = loop {
            let length = run.end - run.start;
            while run.rise() {}
            let mut facing_end = faces[run.unchanged_above].then_some(run.end);
            while run.sink() {
                facing_end = faces[run.unchanged_above].then_some(run.end).or(facing_end);
            }
            if run.end - run.start == length {
                break facing_end;
            }
        };
        while facing_end.is_some_and(|end| end < run.end) && run.rise() {}
    }
}

/// Changed lines that follow one another.
struct Run<'a> {
    lines: &'a [&'a str],
    changed: &'a mut [bool],
    start: usize,
    end: usize,
    unchanged_above: usize,
}

impl Run<'_> {
    fn find_next(&mut self) -> bool {
        let Some(gap) = self.changed[self.end..].iter().position(|&changed| changed) else { return false };
        (self.start, self.end) = (self.end + gap, self.end + gap);
        self.unchanged_above += gap;
        self.join_neighbours();
        true
    }

    fn rise(&mut self) -> bool {
        let can = self.start > 0 && self.lines[self.start - 1] == self.lines[self.end - 1];
        if can {
            (self.start, self.end, self.unchanged_above) = (self.start - 1, self.end - 1, self.unchanged_above - 1);
            self.changed.swap(self.start, self.end);
            self.join_neighbours();
        }
        can
    }

    fn sink(&mut self) -> bool {
        let can = self.lines.get(self.end) == Some(&self.lines[self.start]);
        if can {
            self.changed.swap(self.start, self.end);
            (self.start, self.end, self.unchanged_above) = (self.start + 1, self.end + 1, self.unchanged_above + 1);
            self.join_neighbours();
        }
        can
    }

    fn join_neighbours(&mut self) {
        self.start -= self.changed[..self.start].iter().rev().take_while(|&&changed| changed).count();
        self.end += self.changed[self.end..].iter().take_while(|&&changed| changed).count();
    }
}
