//! Which lines of two texts are changed.
//!
//! Several shortest answers are often possible, and YAML's repeated lines make that the rule. kubectl prints the one
//! that `diff` picks, and the `similar` crate picks another for one changed container in four. So this is Myers' search
//! from both ends, with its ties broken as `diff` is seen to break them (case apply/diff-shows-whole-objects).
//!
//! The search takes the square of the number of changes. So it stops where `diff` stops, and like `diff` goes on from
//! the furthest point that it has reached. Where even that is of little use, lines are paired with no search.

use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt};

/// How many edits the search goes from each end. `diff` stops at the same number.
const MOST_EDITS: isize = 4096;
/// A search that has passed fewer lines than this by then has found next to nothing that the texts share.
const WORTH_GOING_ON: isize = MOST_EDITS + MOST_EDITS / 4;

/// For each line of each text, whether it is changed. A change may move `slack` lines into the ends that are the same.
pub(super) fn changed_lines(old: &[&str], new: &[&str], slack: usize) -> [Vec<bool>; 2] {
    let (head, tail) = common_ends(old, new);
    let (head, tail) = (head.saturating_sub(slack), tail.saturating_sub(slack));
    let middles = [old, new].map(|lines| &lines[head..lines.len() - tail]);
    let mut numbers = HashMap::with_capacity(middles[0].len());
    let lines = middles.map(|texts| {
        let line = |(at, text)| {
            let unused = numbers.len();
            Line { text: *numbers.entry(text).or_insert(unused), at }
        };
        texts.iter().enumerate().map(line).collect::<Vec<_>>()
    });
    // A line that the other text lacks is changed for certain, and would only slow the search.
    let shared = [0, 1].map(|side| {
        let mut is_in_other = vec![false; numbers.len()];
        lines[1 - side].iter().for_each(|line| is_in_other[line.text] = true);
        lines[side].iter().copied().filter(|line| is_in_other[line.text]).collect::<Vec<_>>()
    });
    let mut changed = middles.map(|lines| vec![true; lines.len()]);
    pair_off(&shared[0], &shared[1], &mut changed, &[Guess::Unique, Guess::InTurn]);
    let [removed, added] = &mut changed;
    settle(middles[0], removed, added);
    settle(middles[1], added, removed);
    changed.map(|middle| [vec![false; head], middle, vec![false; tail]].concat())
}

#[derive(Clone, Copy)]
struct Line {
    /// A number that stands for its text.
    text: usize,
    at: usize,
}

impl PartialEq for Line {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

/// How many lines are the same at the start, and then at the end.
fn common_ends<T: PartialEq>(old: &[T], new: &[T]) -> (usize, usize) {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    (head, old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count())
}

/// Marks the lines of a longest common subsequence as unchanged. Where the search gives up, the texts are cut at the
/// lines that the first of the `guesses` pairs, and the pieces are left with the others.
fn pair_off(old: &[Line], new: &[Line], changed: &mut [Vec<bool>; 2], guesses: &[Guess]) {
    let (head, tail) = common_ends(old, new);
    for (lines, changed) in [old, new].into_iter().zip(changed.iter_mut()) {
        lines[..head].iter().chain(&lines[lines.len() - tail..]).for_each(|line| changed[line.at] = false);
    }
    let [old, new] = [old, new].map(|lines| &lines[head..lines.len() - tail]);
    if old.is_empty() || new.is_empty() {
        return;
    }
    let (cuts, guesses) = match (halfway(old, new), guesses) {
        (Some(point), _) => (vec![point], guesses),
        (None, [guess, others @ ..]) => (guess.pairs(old, new), others),
        (None, []) => return,
    };
    let mut start = (0, 0);
    for end in cuts.into_iter().chain([(old.len(), new.len())]) {
        pair_off(&old[start.0..end.0], &new[start.1..end.1], changed, guesses);
        start = end;
    }
}

/// Which lines of two texts are taken to be the same ones, with no search.
#[derive(Clone, Copy, PartialEq)]
enum Guess {
    /// Those that each text has once.
    Unique,
    /// The first of each line with the first, the second with the second, and so on.
    InTurn,
}

impl Guess {
    /// As many of its pairs as are in the same order in both texts.
    fn pairs(self, old: &[Line], new: &[Line]) -> Vec<(usize, usize)> {
        let in_new = places(new);
        let mut pairs = Vec::new();
        for (text, xs) in places(old) {
            let ys = in_new.get(&text).filter(|ys| self == Guess::InTurn || xs.len() == 1 && ys.len() == 1);
            pairs.extend(xs.into_iter().zip(ys.into_iter().flatten().copied()));
        }
        pairs.sort_unstable();
        // For each length, the pair with the least `y` that ends a rising chain so long; and each pair's forerunner.
        let (mut ends, mut forerunners) = (Vec::<usize>::new(), Vec::new());
        for (at, &(_, y)) in pairs.iter().enumerate() {
            let length = ends.partition_point(|&end| pairs[end].1 < y);
            forerunners.push(ends[..length].last().copied());
            match ends.get_mut(length) {
                Some(end) => *end = at,
                None => ends.push(at),
            }
        }
        let chain = std::iter::successors(ends.last().copied(), |&at| forerunners[at]);
        Vec::from_iter(chain).into_iter().rev().map(|at| pairs[at]).collect()
    }
}

/// The indexes at which each text stands.
fn places(lines: &[Line]) -> HashMap<usize, Vec<usize>> {
    let mut places: HashMap<_, Vec<_>> = HashMap::new();
    lines.iter().enumerate().for_each(|(at, line)| places.entry(line.text).or_default().push(at));
    places
}

/// A point halfway along a shortest way of editing `old` into `new`. If that is too far, the furthest point that
/// the search has reached, unless it has found next to nothing.
fn halfway(old: &[Line], new: &[Line]) -> Option<(usize, usize)> {
    let (width, height) = (old.len() as isize, new.len() as isize);
    let slot = |diagonal: isize| (diagonal + height + 1) as usize;
    let is_same =
        |x: isize, y: isize| (0..width).contains(&x) && (0..height).contains(&y) && old[x as usize] == new[y as usize];
    // On each diagonal `x - y`, the furthest `x` that is reached from the start, and from the end.
    let (mut ahead, mut back) = (vec![isize::MIN; slot(width) + 2], vec![isize::MAX; slot(width) + 2]);
    (ahead[slot(0)], back[slot(width - height)]) = (0, width);
    let meet_going_ahead = (width - height) % 2 != 0;
    let around = |centre: isize, edits: isize| {
        (centre - edits..=centre + edits).rev().step_by(2).filter(|diagonal| (-height..=width).contains(diagonal))
    };
    for edits in 1..=MOST_EDITS {
        for diagonal in around(0, edits) {
            let mut x = ahead[slot(diagonal + 1)].max(ahead[slot(diagonal - 1)] + 1);
            while is_same(x, x - diagonal) {
                x += 1;
            }
            ahead[slot(diagonal)] = x;
            if meet_going_ahead && back[slot(diagonal)] <= x {
                return Some((x as usize, (x - diagonal) as usize));
            }
        }
        for diagonal in around(width - height, edits) {
            let mut x = back[slot(diagonal - 1)].min(back[slot(diagonal + 1)] - 1);
            while is_same(x - 1, x - diagonal - 1) {
                x -= 1;
            }
            back[slot(diagonal)] = x;
            if !meet_going_ahead && x <= ahead[slot(diagonal)] {
                return Some((x as usize, (x - diagonal) as usize));
            }
        }
    }
    let reached = |front: &[isize], centre: isize| {
        let points = around(centre, MOST_EDITS).map(|diagonal| {
            let x = front[slot(diagonal)].clamp(diagonal.max(0), width.min(height + diagonal));
            (x, x - diagonal)
        });
        points.collect::<Vec<_>>()
    };
    let from_the_end = reached(&back, width - height).into_iter().map(|(x, y)| (width + height - x - y, x, y));
    let from_the_start = reached(&ahead, 0).into_iter().map(|(x, y)| (x + y, x, y));
    let (lines, x, y) = from_the_end.chain(from_the_start).min_by_key(|&(lines, ..)| Reverse(lines))?;
    (lines >= WORTH_GOING_ON).then_some((x as usize, y as usize))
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
