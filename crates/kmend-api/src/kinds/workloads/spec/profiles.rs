//! AppArmor and seccomp profiles, as fields and as the annotations that came before them.

use serde_json::{Value, json};

pub(crate) const APP_ARMOR_PREFIX: &str = "container.apparmor.security.beta.kubernetes.io/";

/// The field that means what an annotation says, if a valid one does.
pub(crate) fn app_armor_profile(annotation: &str) -> Option<Value> {
    match annotation {
        "unconfined" => Some(json!({"type": "Unconfined"})),
        "runtime/default" => Some(json!({"type": "RuntimeDefault"})),
        _ => {
            let name = annotation.strip_prefix("localhost/");
            let name = name.filter(|name| !name.is_empty() && name.trim() == *name && name.len() <= 4095)?;
            Some(json!({"type": "Localhost", "localhostProfile": name}))
        }
    }
}
