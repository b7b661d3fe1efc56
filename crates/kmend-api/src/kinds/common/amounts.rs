//! Quantities, and maps of them by resource.

use serde_json::Value;

use crate::object::{Fields, Quantity};
use crate::trace::Concern;
use crate::validation::At;

pub(crate) fn positive(amount: At) {
    if Quantity::of(amount.value()).signum() <= 0 {
        amount.invalid("must be greater than zero");
    }
}

pub(crate) fn not_negative(amount: At) {
    if Quantity::of(amount.value()).signum() < 0 {
        amount.invalid("must be greater than or equal to 0");
    }
}

/// Rounds each amount in these maps up to a thousandth.
pub(crate) fn round_up(holder: &mut Fields, maps: &[&str]) {
    for name in maps {
        let Some(mut amounts) = holder.existing(name) else { continue };
        for value in amounts.map().values_mut() {
            let amount = Quantity::of(value);
            if amount.rounded_up(-3) != amount {
                *value = Value::from(amount.rounded_up(-3).to_string());
            }
        }
    }
}

/// Warns of a number of bytes that is not whole.
pub(crate) fn warn_of_fraction(bytes: At) {
    if !Quantity::of(bytes.value()).is_whole() {
        bytes.warn_of(
            Concern::FractionalBytes,
            format_args!("fractional byte value \"{}\" is invalid, must be an integer", bytes.str()),
        );
    }
}
