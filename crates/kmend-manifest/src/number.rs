//! Numbers as Go spells them.

use std::fmt::{Display, LowerExp};

use serde_json::Value;

/// A finite float after a trip through JSON text, which turns a whole one into an integer.
pub(crate) fn through_json(float: f64) -> Value {
    // The digits decide, not the value: 2^62 + 1024 comes back with its last digits rounded.
    let whole = (float.fract() == 0.0).then(|| float.to_string().parse::<i64>().ok()).flatten();
    whole.map_or_else(|| float.into(), Value::from)
}

/// A float as Go's JSON encoder writes it.
pub(crate) fn json_float(float: f64) -> String {
    match float.abs() {
        size if size >= 1e21 => format!("{float:e}").replace('e', "e+"),
        size if size < 1e-6 && size > 0.0 => format!("{float:e}"),
        _ => float.to_string(),
    }
}

/// A finite float as Go's `%g` writes it: with an exponent of two digits or more, from a million up and below 0.0001.
pub(crate) fn short_float(float: impl Display + LowerExp) -> String {
    let scientific = format!("{float:e}");
    let parts = scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)));
    match parts {
        Some((digits, power)) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
        _ => float.to_string(),
    }
}
