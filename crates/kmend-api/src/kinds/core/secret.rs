//! Secret.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kmend_merge::tree::Value;

use super::config_map::{MOST_BYTES, decoded_size, frozen, keys};
use crate::kinds::common::pem_blocks;
use crate::object::{Fields, Read};
use crate::strategy::{Strategy, TypeDefaults};
use crate::validation::{At, Fault};

pub(crate) const SECRET: Strategy = Strategy {
    validate: validate_secret,
    selectable: &[("type", |secret| secret["type"].text().to_owned())],
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[("io.k8s.api.core.v1.Secret", default_secret)];

fn default_secret(secret: &mut Fields) {
    secret.default("type", "Opaque");
    for (key, text) in secret.remove("stringData").entries() {
        secret.object("data").set(key, BASE64_STANDARD.encode(text.text()));
    }
}

fn validate_secret(secret: At) {
    let data = secret.field("data");
    let kind = secret.field("type").immutable();
    frozen(secret.field("immutable"), None, data);
    keys(data);
    if decoded_size(data) > MOST_BYTES {
        data.too_long(MOST_BYTES);
    }
    let lacks = |key| data.value().get(key).is_none();
    match kind.str() {
        "kubernetes.io/service-account-token" => {
            secret.field("metadata").field("annotations").key("kubernetes.io/service-account.name").required();
        }
        "kubernetes.io/dockercfg" if lacks(".dockercfg") => data.key(".dockercfg").missing(""),
        "kubernetes.io/dockercfg" => json_object(data.key(".dockercfg")),
        "kubernetes.io/dockerconfigjson" if lacks(".dockerconfigjson") => data.key(".dockerconfigjson").missing(""),
        "kubernetes.io/dockerconfigjson" => json_object(data.key(".dockerconfigjson")),
        "kubernetes.io/basic-auth" if lacks("username") && lacks("password") => {
            data.key("username").missing("");
            data.key("password").missing("");
        }
        "kubernetes.io/ssh-auth" => _ = data.key("ssh-privatekey").required(),
        "kubernetes.io/tls" => {
            ["tls.crt", "tls.key"].into_iter().filter(|key| lacks(key)).for_each(|key| data.key(key).missing(""));
            if let Some(problem) = pem_blocks::pair_problem(&data.value()["tls.crt"], &data.value()["tls.key"]) {
                secret.warn_plainly(problem);
            }
        }
        _ => {}
    }
}

fn json_object(encoded: At) {
    let refuse = |problem: &str| encoded.fault_showing(Fault::Invalid, "<secret contents redacted>", problem);
    let found = match kmend_merge::tree::parse_json(&BASE64_STANDARD.decode(encoded.str()).unwrap_or_default()) {
        Err(error) => return refuse(error.wire_message()),
        Ok(parsed) => match parsed.value {
            Value::Object(_) | Value::Null => return,
            Value::Array(_) => "array",
            Value::String(_) => "string",
            Value::Number(_) => "number",
            Value::Bool(_) => "bool",
        },
    };
    refuse(&format!("json: cannot unmarshal {found} into Go value of type map[string]interface {{}}"));
}
