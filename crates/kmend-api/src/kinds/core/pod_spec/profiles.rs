//! AppArmor and seccomp profiles, as fields and as the annotations that came before them.

use kmend_merge::tree::{Value, json};

use super::paths;
use crate::kinds::common::go_form;
use crate::validation::At;

const TYPES: &[&str] = &["Localhost", "RuntimeDefault", "Unconfined"];
const LONGEST_NAME: usize = 4095;

pub(crate) const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";
pub(crate) const SECCOMP_PREFIX: &str = "container.seccomp.security.alpha.kubernetes.io/";
pub(crate) const APP_ARMOR_PREFIX: &str = "container.apparmor.security.beta.kubernetes.io/";
pub(crate) const APP_ARMOR_ADVICE: &str = r#"deprecated since v1.30; use the "appArmorProfile" field instead"#;

/// The field that means what an annotation says, if a valid one does.
pub(crate) fn app_armor_profile(annotation: &str) -> Option<Value> {
    match annotation {
        "unconfined" => Some(json!({"type": "Unconfined"})),
        "runtime/default" => Some(json!({"type": "RuntimeDefault"})),
        _ => {
            let name = annotation.strip_prefix("localhost/");
            let name = name.filter(|name| !name.is_empty() && name.trim() == *name && name.len() <= LONGEST_NAME)?;
            Some(json!({"type": "Localhost", "localhostProfile": name}))
        }
    }
}

pub(super) fn seccomp(profile: At) {
    let (kind, file) = (profile.field("type"), profile.field("localhostProfile"));
    if kind.is_empty() {
        kind.missing("type is required when seccompProfile is set");
    }
    match (kind.optional().one_of(TYPES).str(), file.exists()) {
        ("Localhost", false) => file.missing("must be set when seccomp type is Localhost"),
        ("Localhost", true) => paths::descending(file),
        (_, true) => go_form::invalid(profile.reported_at(file), "can only be set when seccomp type is Localhost"),
        (_, false) => {}
    }
}

pub(super) fn app_armor(profile: At) {
    let (kind, name) = (profile.field("type"), profile.field("localhostProfile"));
    match kind.optional().one_of(TYPES).str() {
        "" => kind.missing("type is required when appArmorProfile is set"),
        "Localhost" => {
            if name.str().trim() != name.str() {
                name.invalid("must not be padded with whitespace");
            } else if name.is_empty() {
                name.missing("must be set when AppArmor type is Localhost");
            }
            name.max_bytes(LONGEST_NAME);
        }
        "RuntimeDefault" | "Unconfined" if name.exists() => {
            name.invalid("can only be set when AppArmor type is Localhost")
        }
        _ => {}
    }
}
