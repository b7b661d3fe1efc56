//! A timestamp, which remembers the offset that it was written with.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::{DateTime, date};

use crate::go::duration;
use crate::json_schema::times;

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

/// From the year 1 to the end of 9999, of which [`jiff::Timestamp`] lacks the last day.
#[derive(Clone, Copy)]
pub(in crate::cel) struct Time {
    utc: DateTime,
    offset: i32,
}

impl Time {
    /// The time at which a clock that is `offset` seconds ahead of UTC shows `local`.
    pub(super) fn new(local: DateTime, offset: i32) -> Option<Time> {
        Time { utc: local, offset }.plus(SignedDuration::from_secs((-offset).into()))
    }

    pub(in crate::cel) fn parse(text: &str) -> Option<Time> {
        times::date_time(text).and_then(|(local, offset)| Time::new(local, offset))
    }

    pub(in crate::cel) fn from_unix(seconds: i64) -> Option<Time> {
        Time { utc: EPOCH, offset: 0 }.plus(SignedDuration::from_secs(seconds))
    }

    pub(in crate::cel) fn unix(self) -> i64 {
        self.utc.duration_since(EPOCH).as_nanos().div_euclid(duration::SECOND.into()) as i64
    }

    pub(in crate::cel) fn utc(self) -> DateTime {
        self.utc
    }

    pub(in crate::cel) fn plus(self, duration: SignedDuration) -> Option<Time> {
        self.utc.checked_add(duration).ok().filter(|utc| utc.year() > 0).map(|utc| Time { utc, ..self })
    }

    /// What a clock shows that is `offset` seconds ahead of UTC.
    pub(in crate::cel) fn clock(self, offset: i32) -> DateTime {
        self.utc.saturating_add(SignedDuration::from_secs(offset.into()))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (clock, minutes) = (self.clock(self.offset), self.offset.abs() / 60);
        match self.offset {
            0 => write!(f, "{clock}Z"),
            offset => write!(f, "{clock}{}{:02}:{:02}", if offset < 0 { '-' } else { '+' }, minutes / 60, minutes % 60),
        }
    }
}
