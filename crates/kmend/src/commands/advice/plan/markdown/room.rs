//! Shares a number of bytes out among texts that can be shortened.

use crate::prose::counted;

/// Gives each item the same share, and what a short one does not need to the others. `render` keeps within the share.
pub(super) fn shared(needs: &[usize], mut room: usize, mut render: impl FnMut(usize, usize) -> String) -> Vec<String> {
    let mut order: Vec<usize> = (0..needs.len()).collect();
    order.sort_by_key(|&item| needs[item]);
    let mut texts = vec![String::new(); needs.len()];
    for (done, &item) in order.iter().enumerate() {
        texts[item] = render(item, room / (needs.len() - done));
        room = room.saturating_sub(texts[item].len());
    }
    texts
}

/// How many of the first items there is room for, if each gets what it needs or else `least`.
pub(super) fn admitted(needs: &[usize], least: usize, room: usize) -> usize {
    let totals = needs.iter().scan(0, |total, &need| {
        *total += need.min(least);
        Some(*total)
    });
    totals.take_while(|&total| total <= room).count()
}

/// A text that `render` makes for some room, and that fits with all that it puts around that room.
pub(super) fn fitted(room: usize, render: impl Fn(usize) -> String) -> Option<String> {
    let mut inner = room;
    for attempt in 0..8 {
        let text = render(inner);
        match text.len().checked_sub(room) {
            None | Some(0) => return Some(text),
            Some(excess) => inner = inner.min(text.len()).saturating_sub(excess << attempt),
        }
    }
    None
}

/// The first lines of a text, and a count of the others.
pub(super) fn first_lines(text: &str, room: usize) -> String {
    const COUNT: usize = 40;
    if text.len() <= room {
        return text.to_owned();
    }
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    let lengths: Vec<_> = lines.iter().map(|line| line.len()).collect();
    let kept = admitted(&lengths, usize::MAX, room.saturating_sub(COUNT));
    format!("{}    … and {}\n", lines[..kept].concat(), more(lines.len() - kept, "line"))
}

/// `1 more line`, `2 more lines`.
pub(super) fn more(count: usize, noun: &str) -> String {
    counted(count, &format!("more {noun}"))
}
