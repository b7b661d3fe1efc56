//! Removes from an answer what two correct servers may disagree on, as `conformance/harness/normalize.py` does.
//! The recorded answers have been through that file, so where the two differ, a replay fails.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

/// Text without which a pattern cannot match, since a search is slow in a debug build; the pattern; and its
/// replacement, or the kind of the ordinal that replaces it.
const RULES: [(&str, &str, &str); 13] = [
    ("Z", r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z", "<time>"),
    ("-", r"\b[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}\b", "uid"),
    ("10.", r"\b10\.(?:9[6-9]|10\d|11[01])\.\d+\.\d+\b", "ip"),
    ("resourceVersion", r#"(resourceVersion\\?"?: ?\\?")\d+"#, "$1<version>"),
    ("odePort", r#"((?:nodePort|healthCheckNodePort)\\?"?: ?)3[0-2]\d{3}"#, "$1<port>"),
    (":3", r"(:)3[0-2]\d{3}(/(?:TCP|UDP|SCTP))", "$1<port>$2"),
    ("/tmp/", r"/tmp/[\w./-]*(?:LIVE|MERGED|kubectl-edit|kmend-edit)-\w+", "<temp>"),
    ("\t", r"\t\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d+ [+-]\d{4}", ""),
    ("127.0.0.1", r"127\.0\.0\.1:\d+", "<server>"),
    ("0x", r"0x[0-9a-f]{8,}", "<pointer>"),
    ("   ", r"(?m)((?u:\S) {3,})(?:\d+m)?\d+s(?:$| {3,})", "$1<age> "),
    ("] ", r"(?m)^[IWE]\d{4} \d\d:\d\d:\d\d\.\d+ +\d+ (?u:\S)+\] ", ""),
    ("Version in", r"(ResourceVersion in (?:the )?(?:precondition|record|meta|object meta):? \(?)\d+", "$1<version>"),
];

/// The first rules hold for the strings in an object too. The others are only for plain text.
const FOR_STRINGS: usize = 4;

static PATTERNS: LazyLock<[Regex; RULES.len()]> =
    LazyLock::new(|| RULES.map(|(_, pattern, _)| Regex::new(&format!("(?-u){pattern}")).unwrap()));

/// Replaces generated values by their order of first appearance, so that "unchanged" is still checked.
#[derive(Default)]
pub(crate) struct Normalizer {
    /// Each value's kind, the value, and what stands for it.
    seen: Vec<(&'static str, String, String)>,
}

impl Normalizer {
    pub(crate) fn text(&mut self, text: &str) -> String {
        self.string(text, RULES.len())
    }

    pub(crate) fn value(&mut self, value: Value, key: &str) -> Value {
        match value {
            Value::Object(mut fields) => {
                self.object(&mut fields);
                fields.sort_keys();
                let field =
                    |(name, value): (String, Value)| (self.string(&name, FOR_STRINGS), self.value(value, &name));
                fields.into_iter().map(field).collect()
            }
            Value::Array(mut items) => {
                if key == "managedFields" {
                    let identity = ["manager", "operation", "apiVersion", "subresource"];
                    items.sort_by_key(|entry| identity.map(|field| text(&entry[field]).to_owned()));
                }
                items.into_iter().map(|item| self.value(item, "")).collect()
            }
            Value::String(version) if key == "resourceVersion" && !version.is_empty() => {
                self.ordinal("version", &version).into()
            }
            Value::String(text) => self.string(&text, FOR_STRINGS).into(),
            port if matches!((key, port.as_u64()), ("nodePort" | "healthCheckNodePort", Some(30086..=32767))) => {
                self.ordinal("port", &port.to_string()).into()
            }
            other => other,
        }
    }

    fn object(&mut self, object: &mut Map<String, Value>) {
        let kind = object.get("kind").map_or("", text).to_owned();
        let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) else { return };
        let [prefix, name] = ["generateName", "name"].map(|field| metadata.get(field).map_or("", text));
        let is_random = |end: &str| end.len() == 5 && end.chars().all(|c| c.is_alphanumeric() || c == '_');
        if !prefix.is_empty() && name.strip_prefix(prefix).is_some_and(is_random) {
            self.ordinal("name", name);
        }
        if kind.ends_with("List") || kind == "Table" {
            for field in ["resourceVersion", "continue"] {
                if let Some(value) = metadata.get_mut(field).filter(|value| !text(value).is_empty()) {
                    *value = "<set>".into();
                }
            }
        } else if kind == "CustomResourceDefinition" {
            metadata.remove("resourceVersion");
            let owners = metadata.entry("managedFields").or_insert(json!([])).as_array_mut();
            owners.into_iter().for_each(|owners| owners.retain(|entry| entry["manager"] != "kube-apiserver"));
            object.remove("status");
        }
    }

    fn string(&mut self, text: &str, rules: usize) -> String {
        let names = self.seen.iter().filter(|(kind, ..)| *kind == "name");
        let mut text = names.fold(text.to_owned(), |text, (_, name, ordinal)| text.replace(name, ordinal));
        for (&(sign, _, new), pattern) in RULES.iter().zip(&*PATTERNS).take(rules) {
            text = match new {
                _ if !text.contains(sign) => continue,
                "uid" | "ip" => pattern.replace_all(&text, |found: &Captures| self.ordinal(new, &found[0])).into(),
                _ => pattern.replace_all(&text, new).into(),
            };
        }
        text
    }

    fn ordinal(&mut self, kind: &'static str, value: &str) -> String {
        let alike = || self.seen.iter().filter(|(own, ..)| *own == kind);
        if let Some((.., ordinal)) = alike().find(|(_, own, _)| own == value) {
            return ordinal.clone();
        }
        let ordinal = format!("<{kind} {}>", alike().count() + 1);
        self.seen.push((kind, value.to_owned(), ordinal.clone()));
        ordinal
    }
}

/// Parts a failure's Status into what programs act on (code, reason, faulty fields) and its wording.
pub(crate) fn without_wording(body: Value) -> (Value, Vec<String>) {
    if body["kind"] != "Status" || body["status"] != "Failure" {
        return (body, Vec::new());
    }
    let mut details = body["details"].as_object().cloned().unwrap_or_default();
    let causes = details.remove("causes").unwrap_or_default();
    let causes = causes.as_array().into_iter().flatten();
    let faults: BTreeSet<_> = causes.map(|cause| [text(&cause["field"]), text(&cause["reason"])]).collect();
    let state = json!({"code": body["code"], "reason": body["reason"], "details": details, "causes": faults});
    (state, vec![text(&body["message"]).to_owned()])
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
