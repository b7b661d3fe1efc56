//! The names of pools and of a device's attributes.

use crate::kinds::common::{disks, forms};
use crate::validation::{At, names};

pub(super) fn pool(name: At) {
    name.required()
        .max_bytes(253)
        .check(|name| name.str().split('/').for_each(|part| forms::part(name, part, names::dns_subdomain)));
}

/// An identifier, with or without a driver's domain before it.
pub(super) fn attribute(field: At, name: &str) {
    let identifier = |text: &str| {
        if text.len() > 32 {
            field.too_long(32);
        }
        forms::part(field, text, forms::c_identifier);
    };
    match name.split_once('/') {
        None if name.is_empty() => field.missing("name required"),
        None => identifier(name),
        Some((_, rest)) if rest.contains('/') => {}
        Some((domain, rest)) => {
            match domain {
                "" => field.missing("the domain must not be empty"),
                _ => disks::csi_driver(field.holding(&domain.into(), None)),
            }
            match rest {
                "" => field.missing("the name must not be empty"),
                _ => identifier(rest),
            }
        }
    }
}

/// An attribute's name that means the same to every driver.
pub(super) fn attribute_with_domain(name: At) {
    attribute(name, name.str());
    if !name.is_empty() && !name.str().contains('/') {
        name.invalid("must include a domain");
    }
}
