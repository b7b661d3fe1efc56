//! An empty value that the server does not store, so that client-side apply never settles. It shows by applying twice.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::checks::finding::{Finding, listed};
use crate::fields::spot::Side::{After, Before, File};
use crate::fields::spot::{Spot, type_of};
use crate::json::remove_metadata;
use crate::object::item::Item;
use crate::object::last_applied;
use crate::options::{DryRun, Validation};
use crate::session::Session;
use crate::session::lookahead::Lookahead;
use crate::verbs::apply::{self, ClientSide, client_side};

pub(super) fn always_configured(session: &Session, mut item: Item) -> Option<Finding> {
    // A definition's schemas are costly to check, and their empty values are data.
    let versions = item.is_definition().then(|| item.object.pointer_mut("/spec/versions")?.as_array_mut()).flatten();
    for schema in versions.into_iter().flatten().filter_map(|version| version.get_mut("schema")) {
        *schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    }
    remove_metadata(&mut item.object, &["resourceVersion", "uid", "managedFields"]);
    let (mode, mut options) = (ClientSide { own_types: true, ..ClientSide::default() }, apply::Options::default());
    (options.mode, options.write.dry_run) = (apply::Mode::ClientSide(mode.clone()), DryRun::Server);
    options.write.validation = Some(Validation::Strict);
    let stored = apply::apply_item(session, item.clone(), &Lookahead::default(), &options).ok()?.object;
    last_applied::record(&mut item.object);
    let (_, patch) = client_side::three_way(session, &item, &stored, &mode).ok()??;

    let (ty, mut unstored) = (type_of(None, &item), Vec::new());
    gather(&Spot::root(&ty, [(Before, &stored), (After, &patch), (File, &item.object)]), &mut unstored);
    unstored.retain(|spot| !has_its_own_finding(spot, &item.object));
    let first =
        unstored.iter().min_by_key(|spot| Some(spot.node(item.origin.as_ref()?.written.root()).position().offset))?;
    let (place, mut counts) = (first.place(item.origin.as_ref()), BTreeMap::<_, usize>::new());
    for spot in &unstored {
        *counts.entry(format!("`{}: {}`", spot.key().unwrap_or_default(), spot.at(File))).or_default() += 1;
    }
    let told =
        counts.into_iter().map(|(entry, count)| if count > 1 { format!("{entry} ({count} times)") } else { entry });
    let message =
        format!("the server does not store {}, so every client-side apply says \"configured\"", listed(told)?);
    let fix = if unstored.len() == 1 { "drop the empty value" } else { "drop the empty values" };
    Some(Finding::warning("always-configured", message).with_fix(fix).at(place))
}

/// Finds the empty values that the second patch sends again.
fn gather<'v>(spot: &Rc<Spot<'v>>, found: &mut Vec<Rc<Spot<'v>>>) {
    for child in spot.children() {
        let written = child.key().and_then(|key| spot.at(File).get(key).filter(|_| spot.at(After).get(key).is_some()));
        match written.filter(|value| is_empty(value)) {
            // A map that gains defaults is stored all the same.
            Some(Value::Object(_)) if child.has(Before) => {}
            Some(value) if value.is_null() || value != child.at(Before) => found.push(child),
            None if child.has(File) && child.has(After) => gather(&child, found),
            _ => {}
        }
    }
}

fn has_its_own_finding(spot: &Spot, object: &Value) -> bool {
    match spot.keys()[..] {
        [.., "metadata", "labels", _] => true,
        ["stringData", ..] => object["kind"] == "Secret",
        ["rules"] => object["aggregationRule"].is_object(),
        // A quantity that is spelt anew.
        _ => spot.at(File).is_number() && spot.at(Before).is_string(),
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Bool(true) => false,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

/// Whether an object is worth the rehearsal.
pub(super) fn holds_an_empty_value(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_an_empty_value),
        Value::Object(fields) => fields
            .iter()
            .any(|(key, field)| key != "openAPIV3Schema" && (is_empty(field) || holds_an_empty_value(field))),
        _ => false,
    }
}
