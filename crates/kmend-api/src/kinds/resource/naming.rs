//! The names of pools, of a device's attributes, and of its shares.

use crate::go::Quoted;
use crate::kinds::common::{disks, forms};
use crate::validation::{At, Fault, names};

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
    let is_early = field.release().minor() < 35;
    let lacks = |part: &str| {
        let fault = if is_early { Fault::Required } else { Fault::Invalid };
        field.fault_showing(fault, "", format_args!("the {part} must not be empty"));
    };
    match name.split_once('/') {
        None if name.is_empty() && is_early => field.missing("name required"),
        None => identifier(name),
        Some((_, rest)) if rest.contains('/') => {}
        Some((domain, rest)) => {
            match domain {
                "" => lacks("domain"),
                _ => disks::csi_driver(field.holding(&domain.into(), None)),
            }
            match rest {
                "" => lacks("name"),
                _ => identifier(rest),
            }
        }
    }
}

/// An attribute's name that means the same to every driver.
pub(super) fn attribute_with_domain(name: At) {
    attribute(name, name.str());
    match name.str() {
        text if text.contains('/') => {}
        _ if name.release().minor() >= 35 => {
            name.invalid("a fully qualified name must be a domain and a name separated by a slash")
        }
        "" => {}
        _ => name.invalid("must include a domain"),
    }
}

/// A UUID in lower case, with its four dashes.
pub(super) fn share(text: &str) -> Vec<String> {
    const NORMAL: &str = "uid must be in RFC 4122 normalized form, `xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx` with \
        lowercase hexadecimal characters";
    match uuid_problem(text) {
        Some(problem) => vec![format!("error validating uid: {problem}")],
        None if text.len() != 36 || text.contains(char::is_uppercase) => vec![NORMAL.to_owned()],
        None => Vec::new(),
    }
}

/// Why a text is no UUID in any spelling: with dashes or without, in braces, or as a URN.
fn uuid_problem(text: &str) -> Option<String> {
    let bytes = text.as_bytes();
    let digits = match bytes.len() {
        32 | 36 => bytes,
        38 if text.starts_with('{') && text.ends_with('}') => &bytes[1..37],
        38 => return Some("invalid bracketed UUID format".to_owned()),
        45 if bytes[..9].eq_ignore_ascii_case(b"urn:uuid:") => &bytes[9..],
        45 => return Some(format!("invalid urn prefix: {}", Quoted(&String::from_utf8_lossy(&bytes[..9])))),
        length => return Some(format!("invalid UUID length: {length}")),
    };
    let fits = |(at, byte): (usize, &u8)| match at {
        8 | 13 | 18 | 23 if digits.len() == 36 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    (!digits.iter().enumerate().all(fits)).then(|| "invalid UUID format".to_owned())
}
