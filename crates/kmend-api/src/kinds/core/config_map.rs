//! ConfigMap, and the checks of its data that a Secret shares.

use crate::object::Read;
use crate::strategy::Strategy;
use crate::validation::{At, Fault, names};

pub(crate) const CONFIG_MAP: Strategy = Strategy { validate: validate_config_map, ..Strategy::PLAIN };

/// The most that an object's values may hold together.
pub(crate) const MOST_BYTES: usize = 1024 * 1024;

fn validate_config_map(config: At) {
    let (text, binary) = (config.field("data"), config.field("binaryData"));
    frozen(config.field("immutable"), Some(text), binary);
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
pub(crate) fn frozen(mark: At, text: Option<At>, bytes: At) {
    if mark.old().is_some_and(Read::flag) {
        let changed = [mark].into_iter().chain(text).filter(|field| field.differs());
        for field in changed.chain((bytes.differs() || bytes.was_sent_empty()).then_some(bytes)) {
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
