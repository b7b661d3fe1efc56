//! ConfigMap, and the checks of its data that a Secret shares.

use crate::kinds::common::empties;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Strategy};
use crate::validation::{At, Fault, names};

pub(crate) const CONFIG_MAP: Strategy = Strategy {
    minds_empty: &["binaryData"],
    prepare: mind_empty_data,
    validate: validate_config_map,
    ..Strategy::PLAIN
};

/// The most that an object's values may hold together.
pub(crate) const MOST_BYTES: usize = 1024 * 1024;

pub(crate) fn mind_empty_data(object: &mut Fields, context: &mut Context) -> Result<(), Status> {
    if context.old.is_some_and(|old| old["immutable"].flag()) { empties::put_back(object, context) } else { Ok(()) }
}

fn validate_config_map(config: At) {
    let (text, binary) = (config.field("data"), config.field("binaryData"));
    frozen(config.field("immutable"), &[text, binary]);
    keys(text);
    for (key, _) in binary.value().entries().filter(|(key, _)| text.value().get(key).is_some()) {
        text.key(key).fault_showing(Fault::Invalid, key.as_str(), "duplicate of key present in binaryData");
    }
    keys(binary);
    if text.value().entries().map(|(_, value)| value.text().len()).sum::<usize>() + decoded_size(binary) > MOST_BYTES {
        config.under_key("").too_long(MOST_BYTES);
    }
}

/// Once an object is marked immutable, neither the mark nor its contents change.
pub(crate) fn frozen(mark: At, contents: &[At]) {
    if mark.old().is_some_and(Read::flag) {
        for field in [mark].iter().chain(contents).filter(|field| empties::differs(**field)) {
            field.forbidden("field is immutable when `immutable` is set");
        }
    }
}

pub(crate) fn keys(data: At) {
    for (key, _) in data.value().entries() {
        for problem in names::config_key(key) {
            data.key(key).fault_showing(Fault::Invalid, key.as_str(), problem);
        }
    }
}

pub(crate) fn decoded_size(data: At) -> usize {
    data.value().entries().map(|(_, encoded)| encoded.text().trim_end_matches('=').len() * 3 / 4).sum()
}
