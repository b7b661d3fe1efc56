//! Arithmetic on timestamps and durations, and their parts.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::operators::{add, int};
use super::{Cost, Function};
use crate::cel::expression::Failure;
use crate::cel::value::{Outcome, Time, Val};
use crate::go::duration::SECOND;

const OF_TIME: &str = "timestamp.() -> int; timestamp.(string) -> int";
const OF_DURATION: &str = "duration.() -> int";

pub(super) const ALL: &[Function] = &[
    ("_+_", "(duration, duration) -> duration", Cost::Unit, |a| add(&a[0], &a[1])),
    ("_+_", "(timestamp, duration) -> timestamp", Cost::Unit, |a| later(a[0].time()?, span(&a[1])?)),
    ("_+_", "(duration, timestamp) -> timestamp", Cost::Unit, |a| later(a[1].time()?, span(&a[0])?)),
    ("_-_", "(timestamp, duration) -> timestamp", Cost::Unit, |a| later(a[0].time()?, -span(&a[1])?)),
    ("_-_", "(duration, duration) -> duration", Cost::Unit, |a| duration(span(&a[0])? - span(&a[1])?)),
    ("_-_", "(timestamp, timestamp) -> duration", Cost::Unit, |a| {
        duration(a[0].time()?.utc().duration_since(a[1].time()?.utc()))
    }),
    ("getFullYear", OF_TIME, Cost::Unit, |a| part(a, |clock| clock.year())),
    ("getMonth", OF_TIME, Cost::Unit, |a| part(a, |clock| i16::from(clock.month()) - 1)),
    ("getDayOfYear", OF_TIME, Cost::Unit, |a| part(a, |clock| clock.day_of_year() - 1)),
    ("getDayOfMonth", OF_TIME, Cost::Unit, |a| part(a, |clock| i16::from(clock.day()) - 1)),
    ("getDate", OF_TIME, Cost::Unit, |a| part(a, |clock| clock.day().into())),
    ("getDayOfWeek", OF_TIME, Cost::Unit, |a| part(a, |clock| clock.weekday().to_sunday_zero_offset().into())),
    ("getHours", OF_TIME, Cost::Unit, |a| part(a, |clock| clock.hour().into())),
    ("getMinutes", OF_TIME, Cost::Unit, |a| part(a, |clock| clock.minute().into())),
    ("getSeconds", OF_TIME, Cost::Unit, |a| part(a, |clock| clock.second().into())),
    ("getMilliseconds", OF_TIME, Cost::Unit, |a| part(a, |clock| clock.millisecond())),
    ("getHours", OF_DURATION, Cost::Unit, |a| Ok((a[0].nanoseconds()? / (3600 * SECOND)).into())),
    ("getMinutes", OF_DURATION, Cost::Unit, |a| Ok((a[0].nanoseconds()? / (60 * SECOND)).into())),
    ("getSeconds", OF_DURATION, Cost::Unit, |a| Ok((a[0].nanoseconds()? / SECOND).into())),
    ("getMilliseconds", OF_DURATION, Cost::Unit, |a| Ok((a[0].nanoseconds()? / (SECOND / 1000)).into())),
];

fn span(value: &Val) -> Result<SignedDuration, Failure> {
    value.nanoseconds().map(SignedDuration::from_nanos)
}

fn duration<'a>(span: SignedDuration) -> Outcome<'a> {
    int(Some(span.as_nanos())).map(Val::Duration)
}

fn later<'a>(time: Time, by: SignedDuration) -> Outcome<'a> {
    Ok(time.plus(by).ok_or("timestamp overflow")?.into())
}

/// A part of a time in UTC, or in the zone that a second argument names: `Europe/Paris`, `-02:30`.
fn part<'a>(args: &[Val], read: fn(DateTime) -> i16) -> Outcome<'a> {
    let (time, zone) = (args[0].time()?, args.get(1).map_or(Ok(""), Val::text)?);
    let offset = match zone.split_once(':') {
        None if zone.is_empty() => Some(0),
        None => {
            let instant = Timestamp::from_second(time.unix()).unwrap_or(Timestamp::MAX);
            TimeZone::get(zone).ok().map(|zone| zone.to_offset(instant).seconds())
        }
        Some((hours, minutes)) => hours.parse::<i8>().ok().zip(minutes.parse::<i8>().ok()).map(|(hours, minutes)| {
            i32::from(hours) * 3600 + i32::from(minutes) * if zone.starts_with('-') { -60 } else { 60 }
        }),
    };
    Ok(Val::Int(read(time.clock(offset.ok_or_else(|| format!("unknown time zone {zone}"))?)).into()))
}
