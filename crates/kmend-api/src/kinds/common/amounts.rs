//! Quantities, and maps of them by resource.

use kmend_merge::tree::{Name, Value};

use crate::object::{Fields, Quantity, Read};
use crate::trace::Concern;
use crate::validation::At;

pub(crate) fn positive(amount: At) {
    if Quantity::of(amount.value()).signum() <= 0 {
        amount.invalid("must be greater than zero");
    }
}

pub(crate) fn not_negative(amount: At) {
    if amount.str().starts_with('-') && Quantity::of(amount.value()).signum() < 0 {
        amount.invalid("must be greater than or equal to 0");
    }
}

/// Rounds each amount in these maps up to a thousandth.
pub(crate) fn round_up(holder: &mut Fields, maps: &[&str]) {
    for name in maps {
        let Some(mut amounts) = holder.existing(name) else { continue };
        let rounded = |(name, value): (&Name, &Value)| {
            let amount = Some(value).filter(|value| !Quantity::is_plain(value.text())).map(Quantity::of)?;
            (amount.rounded_up(-3) != amount).then(|| (name.clone(), amount.rounded_up(-3).to_string()))
        };
        for (name, amount) in amounts.all().iter().filter_map(rounded).collect::<Vec<_>>() {
            amounts.set(&name, amount);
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
