//! Cron schedules: whether the server can read one, and what it says if not.

use std::num::IntErrorKind;

use jiff::tz::TimeZoneDatabase;

use crate::go::Quoted;
use crate::go::duration::go_duration;

struct Field {
    least: i64,
    most: i64,
    /// Names for the numbers, from the least.
    names: &'static [&'static str],
}

const FIELDS: [Field; 5] = [
    Field { least: 0, most: 59, names: &[] },
    Field { least: 0, most: 23, names: &[] },
    Field { least: 1, most: 31, names: &[] },
    Field {
        least: 1,
        most: 12,
        names: &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"],
    },
    Field { least: 0, most: 6, names: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"] },
];

/// The time zone database must have this name, in this very case.
pub(super) fn zone(name: &str) -> Result<(), String> {
    let listed = name.strip_prefix("posix/").unwrap_or(name);
    let is_listed = || TimeZoneDatabase::bundled().get(listed).is_ok_and(|zone| zone.iana_name() == Some(listed));
    if matches!(name, "" | "Local") || is_listed() { Ok(()) } else { Err(format!("unknown time zone {name}")) }
}

pub(super) fn check(schedule: &str) -> Result<(), String> {
    let zoned = schedule.strip_prefix("TZ=").or_else(|| schedule.strip_prefix("CRON_TZ="));
    let schedule = match zoned.map(|rest| rest.split_once(' ')) {
        None => schedule,
        Some(Some((name, rest))) => {
            zone(name).map_err(|problem| format!("provided bad location {name}: {problem}"))?;
            rest.trim()
        }
        Some(None) => return Err("invalid schedule format".to_owned()),
    };
    if schedule.starts_with('@') {
        return descriptor(schedule);
    }
    let fields: Vec<&str> = schedule.split_whitespace().collect();
    if fields.len() != FIELDS.len() {
        return Err(format!("expected exactly 5 fields, found {}: [{}]", fields.len(), fields.join(" ")));
    }
    let mut terms = fields.iter().zip(&FIELDS).flat_map(|(list, field)| list.split(',').map(move |term| (term, field)));
    terms.try_for_each(|(term, field)| if term.is_empty() { Ok(()) } else { field.check(term) })
}

fn descriptor(text: &str) -> Result<(), String> {
    match text.strip_prefix("@every ") {
        Some(period) => {
            go_duration(period).map(drop).map_err(|problem| format!("failed to parse duration {text}: time: {problem}"))
        }
        None if ["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"].contains(&text) => {
            Ok(())
        }
        None => Err(format!("unrecognized descriptor: {text}")),
    }
}

impl Field {
    /// One term of a list: `*`, a number or a range, with or without a step.
    fn check(&self, term: &str) -> Result<(), String> {
        let parts: Vec<&str> = term.split('/').collect();
        let (first, last) = match parts[0].split('-').collect::<Vec<_>>()[..] {
            ["*" | "?", ..] => (self.least, self.most),
            [only] if parts.len() == 2 => (self.number(only)?, self.most),
            [only] => self.number(only).map(|only| (only, only))?,
            [first, last] => (self.number(first)?, self.number(last)?),
            [first, ..] => return self.number(first).and(Err(format!("too many hyphens: {term}"))),
            [] => return Ok(()),
        };
        let step = match parts[1..] {
            [] => 1,
            [step] => plain_number(step)?,
            _ => return Err(format!("too many slashes: {term}")),
        };
        let problem = match () {
            () if first < self.least => format!("beginning of range ({first}) below minimum ({})", self.least),
            () if last > self.most => format!("end of range ({last}) above maximum ({})", self.most),
            () if first > last => format!("beginning of range ({first}) beyond end of range ({last})"),
            () if step == 0 => "step of range should be a positive number".to_owned(),
            () => return Ok(()),
        };
        Err(format!("{problem}: {term}"))
    }

    fn number(&self, text: &str) -> Result<i64, String> {
        let named = self.names.iter().zip(self.least..).find(|(name, _)| name.eq_ignore_ascii_case(text));
        named.map_or_else(|| plain_number(text), |(_, number)| Ok(number))
    }
}

fn plain_number(text: &str) -> Result<i64, String> {
    match text.parse::<i64>() {
        Ok(number) if number < 0 => Err(format!("negative number ({number}) not allowed: {text}")),
        Ok(number) => Ok(number),
        Err(error) => {
            let overflows = matches!(error.kind(), IntErrorKind::PosOverflow | IntErrorKind::NegOverflow);
            let why = if overflows { "value out of range" } else { "invalid syntax" };
            Err(format!("failed to parse int from {text}: strconv.Atoi: parsing {}: {why}", Quoted(text)))
        }
    }
}
