//! Times as the server reads and writes them.

use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp};

use super::Quoted;

/// A time in UTC, to the second.
pub(crate) fn text(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// The stored form of an RFC 3339 time: UTC, to the second or the microsecond. Go's zero time has none.
pub(crate) fn canonical(text: &str, micro: bool) -> Result<Option<String>, String> {
    let layout = if micro { "2006-01-02T15:04:05.000000Z07:00" } else { "2006-01-02T15:04:05Z07:00" };
    let time = Reader { rest: text }.time(micro).map_err(|problem| match problem {
        Problem::Unlike(rest, part) => {
            format!("parsing time {} as \"{layout}\": cannot parse {} as \"{part}\"", Quoted(text), Quoted(rest))
        }
        Problem::OutOfRange(part) => format!("parsing time {}: {part} out of range", Quoted(text)),
        Problem::Extra(rest) => format!("parsing time {}: extra text: {}", Quoted(text), Quoted(rest)),
    })?;
    let is_zero = time == jiff::civil::date(1, 1, 1).at(0, 0, 0, 0);
    Ok((!is_zero).then(|| format!("{time:.*}Z", if micro { 6 } else { 0 })))
}

enum Problem<'a> {
    /// The text left, and the part of the layout that it should have begun with.
    Unlike(&'a str, &'static str),
    OutOfRange(&'static str),
    Extra(&'a str),
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn time(mut self, micro: bool) -> Result<DateTime, Problem<'a>> {
        let year = self.number("2006", 4, 9999, "year")?;
        let month = self.sign("-")?.number("01", 2, 12, "month")?;
        let day = self.sign("-")?.number("02", 2, 99, "day")?;
        let hour = self.sign("T")?.number("15", 1, 23, "hour")?;
        let minute = self.sign(":")?.number("04", 2, 59, "minute")?;
        let second = self.sign(":")?.number("05", 2, 59, "second")?;
        let nanoseconds = self.fraction(micro)?;
        let offset = self.offset()?;
        if !self.rest.is_empty() {
            return Err(Problem::Extra(self.rest));
        }
        let out_of_range = |_| Problem::OutOfRange(if month == 0 { "month" } else { "day" });
        let local = DateTime::new(year, month as i8, day as i8, hour as i8, minute as i8, second as i8, nanoseconds);
        local.map_err(out_of_range)?.checked_sub(offset).map_err(|_| Problem::OutOfRange("year"))
    }

    fn sign(&mut self, sign: &'static str) -> Result<&mut Self, Problem<'a>> {
        self.rest = self.rest.strip_prefix(sign).ok_or(Problem::Unlike(self.rest, sign))?;
        Ok(self)
    }

    fn digits(&self, most: usize) -> &'a str {
        &self.rest[..self.rest.bytes().take(most).take_while(u8::is_ascii_digit).count()]
    }

    fn number(&mut self, part: &'static str, fewest: usize, most: i16, name: &'static str) -> Result<i16, Problem<'a>> {
        let digits = self.digits(part.len());
        let number = digits.parse().ok().filter(|_| digits.len() >= fewest).ok_or(Problem::Unlike(self.rest, part))?;
        self.rest = &self.rest[digits.len()..];
        if number > most { Err(Problem::OutOfRange(name)) } else { Ok(number) }
    }

    /// A microsecond time must have six digits here; another may have any number, which are dropped.
    fn fraction(&mut self, micro: bool) -> Result<i32, Problem<'a>> {
        let after_point = Reader { rest: self.rest.strip_prefix(['.', ',']).unwrap_or_default() };
        let digits = after_point.digits(if micro { 6 } else { usize::MAX });
        if micro && digits.len() < 6 {
            return Err(Problem::Unlike(self.rest, ".000000"));
        }
        if !digits.is_empty() {
            self.rest = &after_point.rest[digits.len()..];
        }
        Ok(if micro { digits.parse::<i32>().unwrap_or_default() * 1000 } else { 0 })
    }

    fn offset(&mut self) -> Result<SignedDuration, Problem<'a>> {
        if self.sign("Z").is_ok() {
            return Ok(SignedDuration::ZERO);
        }
        let whole = self.rest;
        let mut read = || {
            let direction = if self.sign("-").is_ok() { -1 } else { self.sign("+").map(|_| 1)? };
            let hours = self.number("07", 2, 24, "time zone offset hour")?;
            let minutes = self.sign(":")?.number("00", 2, 60, "time zone offset minute")?;
            Ok(SignedDuration::from_mins(direction * i64::from(hours * 60 + minutes)))
        };
        read().map_err(
            |problem| if let Problem::Unlike(..) = problem { Problem::Unlike(whole, "Z07:00") } else { problem },
        )
    }
}
