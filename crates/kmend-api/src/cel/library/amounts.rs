//! Quantities and semantic versions.

use semver::Version;

use super::{Cost, Function};
use crate::cel::expression::Failure;
use crate::cel::value::{Amount, Outcome, Val};
use crate::object::Quantity;

const COMPARE: &str = "Quantity.(Quantity) -> bool; Semver.(Semver) -> bool";
const COMBINE: &str = "Quantity.(Quantity) -> Quantity; Quantity.(int) -> Quantity";

pub(super) const ALL: &[Function] = &[
    ("isLessThan", COMPARE, Cost::Unit, |a| Ok(a[0].compare(&a[1])?.is_lt().into())),
    ("isGreaterThan", COMPARE, Cost::Unit, |a| Ok(a[0].compare(&a[1])?.is_gt().into())),
    ("compareTo", "Quantity.(Quantity) -> int; Semver.(Semver) -> int", Cost::Unit, |a| {
        Ok(Val::Int(a[0].compare(&a[1])? as i64))
    }),
    ("isQuantity", "(string) -> bool", Cost::Scan(1), |a| Ok(a[0].text()?.parse::<Quantity>().is_ok().into())),
    ("quantity", "(string) -> Quantity", Cost::Scan(1), |a| {
        let quantity = a[0].text()?.parse::<Quantity>().map_err(|problem| problem.to_string())?;
        Ok(Val::Quantity(Amount { quantity, is_integer: is_spelt_as_integer(a[0].text()?) }.into()))
    }),
    ("sign", "(Quantity) -> int", Cost::Unit, |a| Ok(Val::Int(a[0].amount()?.quantity.signum().into()))),
    ("isInteger", "Quantity.() -> bool", Cost::Unit, |a| Ok(integer(&a[0])?.is_some().into())),
    ("asInteger", "Quantity.() -> int", Cost::Unit, |a| {
        Ok(integer(&a[0])?.ok_or("cannot convert value to integer")?.into())
    }),
    ("asApproximateFloat", "Quantity.() -> double", Cost::Unit, |a| Ok(a[0].amount()?.quantity.to_f64().into())),
    ("add", COMBINE, Cost::Unit, |a| combine(a, |a, b| a + b)),
    ("sub", COMBINE, Cost::Unit, |a| combine(a, |a, b| a - b)),
    ("isSemver", "(string) -> bool; (string, bool) -> bool", Cost::Scan(1), |a| Ok(version(a).is_ok().into())),
    ("semver", "(string) -> Semver; (string, bool) -> Semver", Cost::Scan(1), |a| Ok(Val::Semver(version(a)?.into()))),
    ("major", "Semver.() -> int", Cost::Unit, |a| Ok(Val::Int(a[0].semver()?.major as i64))),
    ("minor", "Semver.() -> int", Cost::Unit, |a| Ok(Val::Int(a[0].semver()?.minor as i64))),
    ("patch", "Semver.() -> int", Cost::Unit, |a| Ok(Val::Int(a[0].semver()?.patch as i64))),
];

/// The server takes `1.5k` for an integer, but none of `1.0`, `1000m` and `1.5Gi`: its suffix must shift all of its
/// decimals away, and it must be short enough for the server's quick way of reading it.
fn is_spelt_as_integer(text: &str) -> bool {
    let text = text.trim_start_matches(['+', '-']);
    let (number, suffix) =
        text.split_at(text.find(|sign: char| !sign.is_ascii_digit() && sign != '.').unwrap_or(text.len()));
    let (whole, decimals) = number.split_once('.').unwrap_or((number, ""));
    let digits = whole.trim_start_matches('0').len().max(1) + decimals.len();
    let unit = format!("1{suffix}").parse::<Quantity>().map_or(0.0, Quantity::to_f64);
    if suffix.ends_with('i') {
        decimals.is_empty() && digits as f64 + unit.log10().floor() < 15.0
    } else {
        digits <= 18 && unit.log10().round() >= decimals.len() as f64
    }
}

fn integer(value: &Val) -> Result<Option<i64>, Failure> {
    let amount = value.amount()?;
    Ok(amount.quantity.to_units(0).filter(|_| amount.is_integer))
}

fn combine<'a>(args: &[Val], operation: fn(Quantity, Quantity) -> Quantity) -> Outcome<'a> {
    let first = args[0].amount()?;
    let second = args[1]
        .amount()
        .or_else(|_| args[1].int().map(|whole| Amount { quantity: whole.into(), is_integer: true }.into()))?;
    let quantity = operation(first.quantity, second.quantity);
    Ok(Val::Quantity(Amount { quantity, is_integer: first.is_integer && second.is_integer }.into()))
}

/// With a second argument that is true, a version may have a `v` and leading zeros, and may lack numbers.
fn version(args: &[Val]) -> Result<Version, Failure> {
    let mut text = args[0].text()?.to_owned();
    if args.get(1).map_or(Ok(false), Val::bool)? {
        let without_zeros = |part: &str| match part.trim_start_matches('0') {
            rest if part.len() > 1 && !rest.starts_with(|digit: char| digit.is_ascii_digit()) => format!("0{rest}"),
            rest => if part.len() > 1 { rest } else { part }.to_owned(),
        };
        let mut parts: Vec<String> =
            text.strip_prefix('v').unwrap_or(&text).splitn(3, '.').map(without_zeros).collect();
        parts.resize(3, "0".to_owned());
        text = parts.join(".");
    }
    Version::parse(&text).map_err(|problem| match text.matches('.').count() {
        _ if text.is_empty() => "Version string empty".into(),
        0 | 1 => "No Major.Minor.Patch elements found".into(),
        _ => problem.to_string().into(),
    })
}
