//! Objects that kubectl holds as Go structs: without unknown fields, with their zero values, and in their type's order.

use std::sync::Arc;

use kmend_api::{PatchType, Request};
use kmend_merge::strategic;
use kmend_schema::Type;
use serde::{Serialize, Serializer};
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter};
use serde_json::{Value, json};

use crate::error::Error;
use crate::object::item::Item;
use crate::object::last_applied;
use crate::object::outcome::Outcome;
use crate::object::resource::Resource;
use crate::options::{DryRun, WriteOptions};
use crate::session::Session;
use crate::verbs::create::{self, create_item};
use crate::verbs::patch::Patch;

/// An object of a built-in kind with nothing but a name, such as a Namespace.
pub fn named(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})
}

/// Creates an object of a built-in kind that was built from flags, in the session's namespace.
///
/// ```
/// use kmend_client::Session;
/// use kmend_client::imperative::{self, DeploymentSpec};
///
/// let api = kmend_api::Api::in_memory();
/// let web = DeploymentSpec::new("web", vec!["nginx:1.27".into()]).object()?;
/// let outcome = imperative::create(&Session::new(&api), web, &Default::default())?;
/// assert_eq!(outcome.object["spec"]["strategy"]["type"], "RollingUpdate");
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn create(session: &Session, object: Value, options: &create::Options) -> Result<Outcome, Error> {
    create_as(session, object, options, create::MANAGER)
}

/// As [`create`], for `run` and `expose`, whose client-side dry runs record nothing.
pub(super) fn create_recording_late(
    session: &Session,
    object: Value,
    options: &create::Options,
    manager: &str,
) -> Result<Outcome, Error> {
    let save_config = options.save_config && options.write.dry_run != DryRun::Client;
    create_as(session, object, &create::Options { save_config, ..options.clone() }, manager)
}

fn create_as(session: &Session, object: Value, options: &create::Options, manager: &str) -> Result<Outcome, Error> {
    let mut item = normalized(item_of(object))?;
    if item.name.is_empty() && item.object["metadata"]["generateName"].is_null() {
        return Err(Error::new(format!("the {} needs a name", item.resource.kind)));
    }
    if item.resource.namespaced {
        item.namespace = session.namespace().to_owned();
        if session.enforces_namespace() {
            item.object["metadata"]["namespace"] = session.namespace().into();
        }
    }
    if options.save_config || last_applied::of(&item.object).is_some() {
        last_applied::forget(&mut item.object);
        item = normalized(item)?;
        item.object["metadata"]["annotations"][last_applied::KEY] = write(&item.object, CompactFormatter).into();
    }
    create_item(session, item, &options.write, manager)
}

/// The object after the patch of `--overrides`, if there is one.
pub(super) fn overridden(object: Value, patch: Option<&Patch>) -> Result<Value, Error> {
    let Some(patch) = patch else { return Ok(object) };
    Ok(patch.apply_to(normalized(item_of(object))?)?.object)
}

/// Indented JSON with the keys in the order of the kind's fields, as `-o json` prints after these verbs.
///
/// ```
/// use kmend_client::imperative::{named, to_typed_json};
///
/// assert!(to_typed_json(&named("v1", "Namespace", "shop")).starts_with("{\n    \"kind\": \"Namespace\",\n"));
/// ```
pub fn to_typed_json(object: &Value) -> String {
    write(object, PrettyFormatter::with_indent(b"    "))
}

/// The item after a round trip through its Go type, which it must have.
pub(super) fn normalized(mut item: Item) -> Result<Item, Error> {
    let ty = type_of(&item)?;
    kmend_api::round_trip(&mut item.object, ty).map_err(|cause| {
        item.point_at(Error::new(format!("{item} is not a valid {}: {cause}", item.resource.kind)), "")
    })?;
    Ok(item)
}

/// Sends what `changed` has changed, as a strategic patch. A client's dry run gives `changed` itself.
pub(super) fn send_change(
    session: &Session,
    item: &Item,
    changed: Value,
    options: &WriteOptions,
    manager: &str,
) -> Result<Value, Error> {
    if options.dry_run == DryRun::Client {
        return Ok(changed);
    }
    session.write(item, change_request(item, &changed, options, manager)?)
}

/// The strategic patch that takes the item's object to `changed`.
pub(super) fn change_request(
    item: &Item,
    changed: &Value,
    options: &WriteOptions,
    manager: &str,
) -> Result<Request, Error> {
    let patch = strategic::two_way(&item.object, changed, type_of(item)?)
        .map_err(|cause| Error::new(format!("no patch can be made for {item}: {cause}")))?;
    Ok(options.on(Request::patch(item.path()?, PatchType::Strategic, patch), manager))
}

fn item_of(object: Value) -> Item {
    Item::new(Arc::new(Resource::of(&object)), object)
}

fn type_of(item: &Item) -> Result<&'static Type, Error> {
    let unknown = || Error::new(format!("this command works on built-in kinds, and {item} is not of one"));
    item.resource.compiled_type().ok_or_else(|| item.point_at(unknown(), "kind").with_hint("use `kmend patch`"))
}

fn write(object: &Value, formatter: impl Formatter) -> String {
    let ty = Resource::of(object).compiled_type().unwrap_or(Type::any());
    let mut bytes = Vec::new();
    // Neither a `Value` nor a `Vec` can make this fail.
    let _ = InOrder(object, ty).serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter));
    let mut text = String::with_capacity(bytes.len() + 1);
    for character in String::from_utf8_lossy(&bytes).chars() {
        match character {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => text += &format!("\\u{:04x}", u32::from(character)),
            _ => text.push(character),
        }
    }
    text + "\n"
}

struct InOrder<'a>(&'a Value, &'a Type);

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let InOrder(value, ty) = *self;
        match value {
            Value::Object(map) => {
                let mut entries: Vec<_> = map.iter().collect();
                entries.sort_by_key(|&(key, _)| (ty.field(key).map(|field| field.position()), key));
                let typed = |(key, value)| (key, InOrder(value, ty.child(String::as_str(key)).unwrap_or(Type::any())));
                serializer.collect_map(entries.into_iter().map(typed))
            }
            Value::Array(items) => {
                serializer.collect_seq(items.iter().map(|item| InOrder(item, ty.item().unwrap_or(Type::any()))))
            }
            scalar => scalar.serialize(serializer),
        }
    }
}
