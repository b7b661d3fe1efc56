//! The portions in which a device that several claims share gives out its capacity.

use std::collections::HashSet;
use std::fmt::Display;

use kmend_schema::Gate;

use super::collections::bounded;
use crate::object::Quantity;
use crate::validation::{At, Fault};

/// The capacity of a device that one claim gets whole.
pub(super) fn undivided(capacity: At) {
    capacity.field("requestPolicy").check(|policy| policy.forbidden("allowMultipleAllocations must be true"));
}

pub(super) fn shared(capacity: At) {
    let policy = capacity.field("requestPolicy");
    let (values, range, default) = (policy.field("validValues"), policy.field("validRange"), policy.field("default"));
    let whole = amount(capacity.field("value"));
    match (values.exists(), range.exists()) {
        (true, true) => policy.forbidden(
            "exactly one policy can be specified, cannot specify \"validValues\" and \"validRange\" at the same time",
        ),
        (true, false) if default.exists() => valid_values(values, amount(default), whole),
        (true, false) => default.missing("required when validValues is defined"),
        (false, true) if default.exists() => valid_range(range, amount(default), whole),
        (false, true) => default.missing("required when validRange is defined"),
        (false, false) => {}
    }
}

fn amount(field: At) -> Quantity {
    Quantity::of(field.value())
}

fn refuse(field: At, shown: Quantity, detail: impl Display) {
    field.fault_showing(Fault::Invalid, shown.to_string(), detail);
}

fn within(field: At, what: &str, whole: Quantity) {
    if amount(field) > whole {
        field.invalid(format_args!("{what} is larger than capacity value: {whole}"));
    }
}

fn has_fractions(place: At) -> bool {
    place.release().has(Gate::DRAFractionalCapacityRange)
}

fn valid_values(values: At, default: Quantity, whole: Quantity) {
    for (before, value) in values.items().zip(values.items().skip(1)) {
        if amount(before) > amount(value) {
            value.invalid("values must be sorted in ascending order");
        }
    }
    let checked = bounded(values, 10, |value| within(value, "option", whole));
    let mut seen = HashSet::new();
    for value in checked.items() {
        // Without the gate, two values that round up to the same whole number are the same.
        let key = match amount(value).to_units(0) {
            Some(units) if !has_fractions(values) || amount(value).is_whole() => units.to_string(),
            _ => amount(value).to_f64().to_string(),
        };
        if !seen.insert(key.clone()) {
            value.fault_showing(Fault::Duplicate, key, "");
        }
    }
    if !checked.items().any(|value| amount(value) == default) {
        refuse(values, default, "default value is not valid according to the requestPolicy");
    }
}

fn valid_range(range: At, default: Quantity, whole: Quantity) {
    let (min, max) = (range.field("min"), range.field("max"));
    if !min.exists() {
        return min.missing("required when validRange is defined");
    }
    let (least, most) = (amount(min), amount(max));
    within(min, "min", whole);
    if default < least {
        refuse(min, default, format_args!("default is less than min: {least}"));
    }
    if max.exists() {
        if least > most {
            refuse(max, least, format_args!("min is larger than max: {most}"));
        }
        within(max, "max", whole);
        if default > most {
            refuse(max, default, format_args!("default is more than max: {most}"));
        }
    }
    if let Some(unit) = unit_of(range, default) {
        range.field("step").check(|step| steps(step, range, default, whole, unit));
    }
}

/// The power of ten in which a range is counted; `None` if it has a value that cannot be.
fn unit_of(range: At, default: Quantity) -> Option<i32> {
    let bounds = ["min", "max", "step"].map(|name| (name, amount(range.field(name))));
    let all = || [("default", default)].into_iter().chain(bounds);
    if !has_fractions(range) || all().all(|(_, value)| value.is_whole()) {
        return Some(0);
    }
    let before = range.faults();
    for (name, value) in all().filter(|(_, value)| value.rounded_up(-3) != *value || value.to_units(-3).is_none()) {
        refuse(range.under(name), value, "value cannot be represented as a milli value");
    }
    (range.faults() == before).then_some(-3)
}

fn steps(step: At, range: At, default: Quantity, whole: Quantity, unit: i32) {
    let (size, least, max) = (amount(step), amount(range.field("min")), range.field("max"));
    // Before 1.37, a server divides by a step of zero and drops the connection.
    if size.signum() == 0 || size.signum() < 0 && step.release().minor() >= 37 {
        return step.invalid("must be greater than zero");
    }
    if least + size > whole {
        step.invalid(format_args!("one step {} is larger than capacity value: {whole}", least + size));
    }
    let units = |value: Quantity| value.to_units(unit).map(i128::from);
    let remainder = |value| (units(value)? - units(least)?).checked_rem(units(size)?);
    for value in [default].into_iter().chain(max.exists().then(|| amount(max))) {
        if remainder(value).is_some_and(|remainder| remainder != 0) {
            refuse(step, value, format_args!("value is not a multiple of a given step ({size}) from ({least})"));
        }
    }
}
