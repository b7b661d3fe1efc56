//! The order of keys in kubectl's YAML (case yaml/output-key-order).

/// Sorts entries by key. The order has cycles (`a1b`, `a2`, `a12`), on which the standard sorts may panic.
pub(super) fn sort<T: Copy>(entries: &mut [(&str, T)]) {
    if entries.is_sorted_by(|a, b| !precedes(b.0, a.0)) {
        return;
    }
    let middle = entries.len() / 2;
    sort(&mut entries[..middle]);
    sort(&mut entries[middle..]);
    let (mut next, mut right) = (0, middle);
    for left in Vec::from(&entries[..middle]) {
        while right < entries.len() && precedes(entries[right].0, left.0) {
            entries[next] = entries[right];
            (next, right) = (next + 1, right + 1);
        }
        entries[next] = left;
        next += 1;
    }
}

/// Where two keys part, a letter comes after anything else, and digits count by their value.
fn precedes(a: &str, b: &str) -> bool {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len() < b.len();
    };
    if x.is_alphabetic() || y.is_alphabetic() {
        return (x.is_alphabetic(), x) < (y.is_alphabetic(), y);
    }
    // A zero is no padding if the number began earlier, with another digit.
    let begun = a[..at].bytes().rev().take_while(u8::is_ascii_digit).any(|digit| digit != b'0');
    let lead = i64::from(begun && (x == '0' || y == '0'));
    let number = |key: &str| {
        let digits = key[at..].bytes().take_while(u8::is_ascii_digit);
        digits.fold((lead, 0), |(sum, length), digit| {
            (sum.wrapping_mul(10).wrapping_add((digit - b'0').into()), length + 1)
        })
    };
    (number(a), x) < (number(b), y)
}
