//! Durations as Go's `time.ParseDuration` reads them, and as the string format `duration` does.

use super::Quoted;

pub(crate) const SECOND: i64 = 1_000_000_000;

/// Each unit's symbols, the start of its name, and its nanoseconds. Go's own durations end with the hour.
const UNITS: [(&[&str], &str, i64); 8] = [
    (&["ns"], "nano", 1),
    (&["us", "µs", "μs"], "micro", 1000),
    (&["ms"], "milli", 1_000_000),
    (&["s"], "sec", SECOND),
    (&["m"], "min", 60 * SECOND),
    (&["h", "hr"], "hour", 3600 * SECOND),
    (&["d"], "day", 86_400 * SECOND),
    (&["w", "wk"], "week", 604_800 * SECOND),
];

/// The nanoseconds of a duration as Go spells it, such as `1h30m` or `-1.5s`, or why it is none.
pub(crate) fn go_duration(text: &str) -> Result<i64, String> {
    let invalid = || format!("invalid duration {}", Quoted(text));
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    let mut total = 0i128;
    if rest == "0" {
        return Ok(0);
    }
    loop {
        let (amount, after) = rest.split_at(rest.find(|letter| !is_numeric(letter)).unwrap_or(rest.len()));
        let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
        let parts = format!("0{whole}").parse::<u64>().ok().zip(format!("0.{fraction}").parse::<f64>().ok());
        let (whole, fraction) = parts.filter(|_| !matches!(amount, "" | ".")).ok_or_else(invalid)?;
        let symbol;
        (symbol, rest) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit = match UNITS[..6].iter().find(|unit| unit.0.contains(&symbol) && symbol != "hr") {
            Some(unit) => unit.2,
            None if symbol.is_empty() => return Err(format!("missing unit in duration {}", Quoted(text))),
            None => return Err(format!("unknown unit {} in duration {}", Quoted(symbol), Quoted(text))),
        };
        total += i128::from(whole) * i128::from(unit) + (fraction * unit as f64).round() as i128;
        if rest.is_empty() {
            return (if text.starts_with('-') { -total } else { total }).try_into().map_err(|_| invalid());
        }
    }
}

/// The nanoseconds of a string of format `duration`: one of Go's, or any text with amounts such as `3 weeks` in it.
pub(crate) fn duration(text: &str) -> Option<i64> {
    go_duration(text).ok().or_else(|| {
        let (mut rest, mut total) = (text, None);
        while let Some(start) = rest.find(|letter: char| letter.is_ascii_digit()) {
            let after = rest[start..].trim_start_matches(|letter: char| letter.is_ascii_digit());
            let (digits, word) = (&rest[start..rest.len() - after.len()], after.trim_ascii_start());
            rest = word.trim_start_matches(|letter: char| letter.is_ascii_alphabetic() || letter == 'µ');
            let word = word[..word.len() - rest.len()].to_lowercase();
            if let Some(unit) = UNITS.iter().find(|unit| unit.0.contains(&word.as_str()) || word.starts_with(unit.1)) {
                total = Some(total.unwrap_or(0i64).wrapping_add(digits.parse::<i64>().ok()?.wrapping_mul(unit.2)));
            }
        }
        total
    })
}
