//! `set env --list` and `--resolve`: the variables of containers, and the values that their references lead to.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kmend_api::{Quantity, Request, forms};
use serde_json::Value;

use super::setting::{containers, spec_of, typed};
use super::variables::Variables;
use crate::error::Error;
use crate::json::{entries, text};
use crate::object::item::Item;
use crate::session::Session;

/// The variables of one container.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Environment {
    /// The kind of the object that has the container.
    pub kind: String,
    /// That object's name.
    pub name: String,
    /// The container's name.
    pub container: String,
    /// Its variables, in order.
    pub variables: Vec<Variable>,
}

/// A variable of an [`Environment`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Its value, unless that is behind a reference which was not resolved.
    pub value: Option<String>,
    /// Its reference in kubectl's words, such as `secret db, key password`.
    pub source: Option<String>,
}

/// The value is left out: it may be a Secret's.
impl std::fmt::Debug for Variable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Variable").field("name", &self.name).field("source", &self.source).finish_non_exhaustive()
    }
}

impl Variables {
    /// The variables that the containers of these objects would have after the change. Nothing is written.
    ///
    /// With a `resolver`, references are followed, and so a Secret's values are given. As with kubectl, whatever goes
    /// wrong once the objects are read is no failure: `warn` hears of it.
    pub fn list(
        &self,
        items: Vec<Result<Item, Error>>,
        resolver: Option<&Session>,
        warn: &dyn Fn(&str),
    ) -> Result<Vec<Environment>, Error> {
        let mut resolver = resolver.map(|session| Resolver { session, read: HashMap::new() });
        let mut listed = Vec::new();
        for item in typed(items)? {
            let mut list = |container: &mut Value| {
                self.change(&item, container)?;
                let variables = entries(&container["env"]).iter().map(|variable| {
                    let (name, from) = (text(&variable["name"]).to_owned(), variable.get("valueFrom"));
                    let value = match (from, &mut resolver) {
                        (None, _) => Some(text(&variable["value"]).to_owned()),
                        (Some(_), None) => None,
                        (Some(from), Some(resolver)) => (resolver.value(from, &item, container))
                            .inspect_err(|error| warn(&format!("{name} cannot be resolved: {}", error.message())))
                            .ok(),
                    };
                    Variable { name, value, source: from.map(source) }
                });
                listed.push(Environment {
                    kind: item.resource.kind.clone(),
                    name: item.name.clone(),
                    container: text(&container["name"]).to_owned(),
                    variables: variables.collect(),
                });
                Ok(())
            };
            let mut changed = item.clone();
            let chosen = spec_of(&mut changed).and_then(|spec| containers(&item, spec, &self.containers));
            if let Err(error) = chosen.and_then(|chosen| chosen.into_iter().try_for_each(&mut list)) {
                warn(error.message());
            }
        }
        Ok(listed)
    }
}

fn source(from: &Value) -> String {
    let keyed = |kind, to: &Value| format!("{kind} {}, key {}", text(&to["name"]), text(&to["key"]));
    match ["configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef"].map(|key| from.get(key)) {
        [Some(to), ..] => keyed("configmap", to),
        [_, Some(to), ..] => keyed("secret", to),
        [_, _, Some(to), _] => format!("field path {}", text(&to["fieldPath"])),
        [.., Some(to)] => match text(&to["containerName"]) {
            "" => format!("resource field {}", text(&to["resource"])),
            container => format!("resource field {container}/{}", text(&to["resource"])),
        },
        _ => "invalid valueFrom".to_owned(),
    }
}

struct Resolver<'a> {
    session: &'a Session<'a>,
    /// The ConfigMaps and Secrets so far, by their URLs.
    read: HashMap<String, Result<Value, Error>>,
}

impl Resolver<'_> {
    fn value(&mut self, from: &Value, item: &Item, container: &Value) -> Result<String, Error> {
        match ["secretKeyRef", "configMapKeyRef", "fieldRef", "resourceFieldRef"].map(|key| from.get(key)) {
            [Some(to), ..] => {
                let bytes = STANDARD.decode(self.entry("Secret", to, item)?).unwrap_or_default();
                Ok(String::from_utf8_lossy(&bytes).into_owned())
            }
            [_, Some(to), ..] => self.entry("ConfigMap", to, item),
            [_, _, Some(to), _] => field(&item.object["metadata"], text(&to["fieldPath"])),
            [.., Some(to)] => amount(&container["resources"], to),
            _ => Err(Error::new("only a running Pod has its value")),
        }
    }

    fn entry(&mut self, kind: &str, reference: &Value, user: &Item) -> Result<String, Error> {
        let (session, key) = (self.session, text(&reference["key"]));
        let (namespace, name) = (session.namespace().to_owned(), text(&reference["name"]).to_owned());
        if !user.namespace.is_empty() && user.namespace != namespace {
            let own = &user.namespace;
            session.warn(&format!("as with kubectl, references are resolved in {namespace}; for {user}, add -n {own}"));
        }
        let item =
            Item { resource: session.resource_for("v1", kind)?, namespace, name, object: Value::Null, origin: None };
        let object = self.read.entry(item.path()?).or_insert_with_key(|path| session.send(Request::get(path)));
        let value = object.as_ref().map_err(Error::clone)?["data"].get(key);
        value.map(|value| text(value).to_owned()).ok_or_else(|| Error::new(format!("{item} has no key {key:?}")))
    }
}

/// kubectl reads the metadata of the object itself, and not of its Pods.
fn field(metadata: &Value, path: &str) -> Result<String, Error> {
    let within = path.strip_prefix("metadata.").unwrap_or_default();
    match (within, within.strip_suffix("']").and_then(|rest| rest.split_once("['"))) {
        ("name" | "namespace" | "uid", _) => Ok(text(&metadata[within]).to_owned()),
        ("labels" | "annotations", _) => {
            let mut pairs: Vec<_> = metadata[within].as_object().into_iter().flatten().collect();
            pairs.sort_by_key(|&(key, _)| key);
            let lines = pairs.into_iter().map(|(key, value)| format!("{key}={}", forms::quoted(text(value))));
            Ok(lines.collect::<Vec<_>>().join("\n"))
        }
        (_, Some((map @ ("labels" | "annotations"), key))) => Ok(text(&metadata[map][key]).to_owned()),
        _ => Err(Error::new(format!("only a running Pod has {path}"))),
    }
}

/// A request or a limit in units of the divisor, rounded up. kubectl reads the variable's own container.
fn amount(resources: &Value, reference: &Value) -> Result<String, Error> {
    let path = text(&reference["resource"]);
    let is_known = |&(part, name): &(&str, &str)| {
        matches!(part, "limits" | "requests")
            && (matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with("hugepages-"))
    };
    let (part, name) =
        path.split_once('.').filter(is_known).ok_or_else(|| Error::new(format!("no variable can have {path}")))?;
    let scale = if name == "cpu" { -3 } else { 0 };
    let units = |amount: Quantity| amount.to_units(scale).unwrap_or(i64::MAX) as f64;
    let read = |amount: &Value| text(amount).parse().ok().filter(|&amount| amount != Quantity::from(0));
    let divisor = units(read(&reference["divisor"]).unwrap_or(1.into()));
    Ok((((read(&resources[part][name]).map_or(0.0, units)) / divisor).ceil() as i64).to_string())
}
