//! ConfigMap, Secret and ServiceAccount.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::{empties, pem_blocks};
use crate::check::{At, Fault, names};
use crate::context::Context;
use crate::fields::{Fields, Read};
use crate::message::Status;
use crate::rules::{Rules, TypeDefaults};

pub(super) const CONFIG_MAP: Rules =
    Rules { minds_empty: &["binaryData"], prepare: mind_empty_data, validate: validate_config_map, ..Rules::PLAIN };

pub(super) const SECRET: Rules = Rules {
    minds_empty: &["data"],
    prepare: mind_empty_data,
    validate: validate_secret,
    selectable: &[("type", |secret| secret["type"].text().to_owned())],
    ..Rules::PLAIN
};

pub(super) const SERVICE_ACCOUNT: Rules =
    Rules { prepare: keep_secret_names, validate: warn_of_account, delete_returns_object: true, ..Rules::PLAIN };

pub(super) const DEFAULTS: &[TypeDefaults] = &[("io.k8s.api.core.v1.Secret", default_secret)];

/// The most that an object's values may hold together.
const MOST_BYTES: usize = 1024 * 1024;

fn default_secret(secret: &mut Fields) {
    secret.default("type", "Opaque");
    for (key, text) in secret.remove("stringData").entries() {
        secret.object("data").set(key, BASE64_STANDARD.encode(text.text()));
    }
}

fn mind_empty_data(object: &mut Fields, context: &mut Context) -> Result<(), Status> {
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
fn frozen(mark: At, contents: &[At]) {
    if mark.old().is_some_and(Read::flag) {
        for field in [mark].iter().chain(contents).filter(|field| empties::differs(**field)) {
            field.forbidden("field is immutable when `immutable` is set");
        }
    }
}

fn keys(data: At) {
    for (key, _) in data.value().entries() {
        for problem in names::config_key(key) {
            data.key(key).fault_showing(Fault::Invalid, key.as_str(), problem);
        }
    }
}

fn decoded_size(data: At) -> usize {
    data.value().entries().map(|(_, encoded)| encoded.text().trim_end_matches('=').len() * 3 / 4).sum()
}

fn validate_secret(secret: At) {
    let data = secret.field("data");
    let kind = secret.field("type").immutable();
    frozen(secret.field("immutable"), &[data]);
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
                secret.warn_plainly(format!("tls: {problem}"));
            }
        }
        _ => {}
    }
}

fn json_object(encoded: At) {
    let refuse = |problem: &str| encoded.fault_showing(Fault::Invalid, "<secret contents redacted>", problem);
    let found = match kmend_manifest::parse_json(&BASE64_STANDARD.decode(encoded.str()).unwrap_or_default()) {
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

fn keep_secret_names(account: &mut Fields, _: &mut Context) -> Result<(), Status> {
    account.each("secrets").for_each(|mut secret| secret.map().retain(|field, _| field == "name"));
    Ok(())
}

fn warn_of_account(account: At) {
    let enforced = account.field("metadata").field("annotations").key("kubernetes.io/enforce-mountable-secrets");
    if enforced.exists() && enforced.old().is_none_or(Value::is_null) {
        enforced.warn("deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets");
    }
}
