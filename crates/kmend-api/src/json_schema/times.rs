//! Dates and times as the string formats `date` and `date-time` spell them.

use jiff::civil::{Date, DateTime, Time};

/// The number that exactly `width` digits spell.
fn number<T: std::str::FromStr>(digits: &str, width: usize) -> Option<T> {
    digits.parse().ok().filter(|_| digits.len() == width && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

/// A date such as `2006-01-02`.
pub(crate) fn date(text: &str) -> Option<Date> {
    let (year, rest) = text.split_once('-')?;
    let (month, day) = rest.split_once('-')?;
    Date::new(number(year, 4)?, number(month, 2)?, number(day, 2)?).ok()
}

/// An RFC 3339 time: what the clock shows, and how many seconds that is ahead of UTC.
pub(crate) fn date_time(text: &str) -> Option<(DateTime, i32)> {
    let (day, rest) = text.split_once(['T', 't'])?;
    let (clock, zone) = rest.split_at(rest.find(['Z', 'z', '+', '-'])?);
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let (hour, rest) = clock.split_once(':')?;
    let (minute, second) = rest.split_once(':')?;
    let is_fraction = !fraction.is_empty() && fraction.bytes().all(|byte| byte.is_ascii_digit());
    let nanoseconds = number(&format!("{fraction:0<9.9}"), 9).filter(|_| is_fraction)?;
    let time = Time::new(number(hour, 2)?, number(minute, 2)?, number(second, 2)?, nanoseconds).ok()?;
    let offset = match zone.split_at(1) {
        ("Z" | "z", "") => 0,
        (sign @ ("+" | "-"), offset) => {
            let (hours, minutes) = offset.split_once(':')?;
            (number::<i32>(hours, 2)? * 60 + number::<i32>(minutes, 2)?) * if sign == "+" { 60 } else { -60 }
        }
        _ => return None,
    };
    Some((date(day)?.to_datetime(time), offset))
}
