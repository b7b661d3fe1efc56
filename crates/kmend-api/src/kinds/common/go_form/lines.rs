//! The unified diff in the server's messages.
//!
//! It pairs the longest run of equal lines first, and then does the same on either side of that run. A shortest diff,
//! as diff crates give it, often pairs other lines.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

const CONTEXT: usize = 3;

/// Some lines of the old text, and some of the new.
type Sides = [Range<usize>; 2];

pub(super) fn unified(old: &str, new: &str) -> String {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let mut out = String::new();
    for hunk in changes(&old, &new).chunk_by(|before, after| after[0].start - before[0].end <= 2 * CONTEXT) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (above, below) = (first[0].start.min(CONTEXT), (old.len() - last[0].end).min(CONTEXT));
        let [from, to] = [0, 1].map(|side| first[side].start - above..last[side].end + below);
        let _ = writeln!(out, "@@ -{},{} +{},{} @@", from.start + 1, from.len(), to.start + 1, to.len());
        let mut put = |sign, lines: &[&str]| lines.iter().for_each(|line| _ = writeln!(out, "{sign}{line}"));
        let mut done = from.start;
        for [removed, added] in hunk {
            put(' ', &old[done..removed.start]);
            put('-', &old[removed.clone()]);
            put('+', &new[added.clone()]);
            done = removed.end;
        }
        put(' ', &old[done..from.end]);
    }
    out
}

/// The stretches that have no line in common, in order.
fn changes(old: &[&str], new: &[&str]) -> Vec<Sides> {
    let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
    new.iter().enumerate().for_each(|(index, line)| places.entry(line).or_default().push(index));
    // In a long text, a frequent line can extend a run but not start one.
    places.retain(|_, found| new.len() < 200 || found.len() <= new.len() / 100 + 1);
    let (mut changes, mut pending) = (Vec::new(), vec![[0..old.len(), 0..new.len()]]);
    while let Some(within) = pending.pop() {
        let mut run = longest_run(old, &places, &within);
        let pairs = |a, b| within[0].contains(&a) && within[1].contains(&b) && old[a] == new[b];
        while pairs(run[0].start.wrapping_sub(1), run[1].start.wrapping_sub(1)) {
            run.iter_mut().for_each(|side| side.start -= 1);
        }
        while pairs(run[0].end, run[1].end) {
            run.iter_mut().for_each(|side| side.end += 1);
        }
        if !run[0].is_empty() {
            pending.push([0, 1].map(|side| run[side].end..within[side].end));
            pending.push([0, 1].map(|side| within[side].start..run[side].start));
        } else if within.iter().any(|side| !side.is_empty()) {
            changes.push(within);
        }
    }
    changes
}

/// The first of the longest runs of equal lines. `places` tells where each line is in the new text.
fn longest_run(old: &[&str], places: &HashMap<&str, Vec<usize>>, within: &Sides) -> Sides {
    let mut best = within.clone().map(|side| side.start..side.start);
    let mut ending_at: HashMap<usize, usize> = HashMap::new();
    for a in within[0].clone() {
        let before = std::mem::take(&mut ending_at);
        for &b in places.get(old[a]).into_iter().flatten().filter(|b| within[1].contains(b)) {
            let length = before.get(&b).map_or(1, |length| length + 1);
            ending_at.insert(b + 1, length);
            if length > best[0].len() {
                best = [a, b].map(|last| last + 1 - length..last + 1);
            }
        }
    }
    best
}
