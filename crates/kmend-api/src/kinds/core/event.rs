//! Event, which the core group stores and `events.k8s.io` shows under other names.

use kmend_merge::tree::Value;

use crate::kinds::common::go_form;
use crate::object::Read;
use crate::strategy::{Dependents, Strategy, View};
use crate::validation::{At, Fault, names};

/// A field selector's name for the string at a path.
macro_rules! selects {
    ($name:literal, $path:literal) => {
        ($name, |event| event.at($path).text().to_owned())
    };
}

pub(crate) const CORE: Strategy = Strategy {
    name: names::path_segment,
    strict_finalizers: false,
    validate: validate_leniently,
    put_creates: true,
    dependents: Dependents::Ignored,
    selectable: &[
        selects!("involvedObject.kind", "involvedObject.kind"),
        selects!("involvedObject.namespace", "involvedObject.namespace"),
        selects!("involvedObject.name", "involvedObject.name"),
        selects!("involvedObject.uid", "involvedObject.uid"),
        selects!("involvedObject.apiVersion", "involvedObject.apiVersion"),
        selects!("involvedObject.resourceVersion", "involvedObject.resourceVersion"),
        selects!("involvedObject.fieldPath", "involvedObject.fieldPath"),
        selects!("reason", "reason"),
        selects!("reportingComponent", "reportingComponent"),
        selects!("type", "type"),
        ("source", |event| event["source"].get("component").unwrap_or(&event["reportingComponent"]).text().to_owned()),
    ],
    ..Strategy::PLAIN
};

pub(crate) const GROUPED: Strategy = Strategy {
    name: names::dns_subdomain,
    strict_finalizers: true,
    validate: validate_strictly,
    selectable: &[
        selects!("regarding.kind", "involvedObject.kind"),
        selects!("regarding.namespace", "involvedObject.namespace"),
        selects!("regarding.name", "involvedObject.name"),
        selects!("regarding.uid", "involvedObject.uid"),
        selects!("regarding.apiVersion", "involvedObject.apiVersion"),
        selects!("regarding.resourceVersion", "involvedObject.resourceVersion"),
        selects!("regarding.fieldPath", "involvedObject.fieldPath"),
        selects!("reason", "reason"),
        selects!("reportingController", "reportingComponent"),
        selects!("type", "type"),
    ],
    view: Some(View { stored_as: "v1", to_stored, from_stored }),
    ..CORE
};

/// The fields that `events.k8s.io` renames, after their stored names.
const RENAMED: [(&str, &str); 7] = [
    ("involvedObject", "regarding"),
    ("message", "note"),
    ("reportingComponent", "reportingController"),
    ("source", "deprecatedSource"),
    ("firstTimestamp", "deprecatedFirstTimestamp"),
    ("lastTimestamp", "deprecatedLastTimestamp"),
    ("count", "deprecatedCount"),
];

fn to_stored(mut event: Value) -> Value {
    let Some(fields) = event.as_object_mut() else { return event };
    for (stored, shown) in RENAMED {
        fields.remove(shown).map(|value| fields.insert(stored, value));
    }
    for name in ["reportingComponent", "reportingInstance"] {
        fields.get_or_insert_with(name, || "".into());
    }
    if let Some(Value::Object(series)) = fields.get_mut("series") {
        series.retain(|_, value| *value != 0);
    }
    event
}

fn from_stored(mut event: Value) -> Value {
    let Some(fields) = event.as_object_mut() else { return event };
    fields.retain(|_, value| *value != "");
    for (stored, shown) in RENAMED {
        fields.remove(stored).map(|value| fields.insert(shown, value));
    }
    if let Some(Value::Object(series)) = fields.get_mut("series") {
        series.get_or_insert_with("count", || 0.into());
    }
    event
}

/// An Event without an `eventTime` is of the old sort, and need only be in its object's namespace.
fn validate_leniently(event: At) {
    let (own, theirs) =
        (event.value().at("metadata.namespace").text(), event.field("involvedObject").field("namespace"));
    let is_timed = event.field("eventTime").exists();
    let fits = match theirs.str() {
        "" => own == "default" || is_timed && own == "kube-system",
        theirs => is_timed || own == theirs,
    };
    if !fits {
        theirs.invalid("does not match event.namespace");
    }
    if !is_timed {
        return;
    }
    controller(event).required();
    controller(event).format(names::qualified);
    for (name, limit) in [("reportingInstance", 128), ("action", 128), ("reason", 128), ("message", 1024)] {
        let field = if name == "message" { event.field(name) } else { event.field(name).required() };
        if field.str().len() > limit {
            refuse(field, format_args!("can have at most {limit} characters"));
        }
    }
}

fn validate_strictly(event: At) {
    validate_leniently(event);
    let series = event.field("series");
    if series.exists() && (series.changed() || !event.is_update()) {
        if series.field("count").int() < 2 {
            refuse(series.field("count"), "should be at least 2");
        }
        series.field("lastObservedTime").required();
    }
    let old_sort = ["firstTimestamp", "lastTimestamp", "count", "source"].map(|name| event.field(name));
    if event.is_update() {
        let others =
            ["involvedObject", "reason", "message", "type", "eventTime", "action", "related", "reportingInstance"];
        others.map(|name| event.field(name)).into_iter().chain(old_sort).chain([controller(event)]).for_each(immutable);
        return;
    }
    event.field("eventTime").required();
    let kind = event.field("type");
    if !matches!(kind.str(), "Normal" | "Warning") {
        refuse(kind, format_args!("has invalid value: {}", kind.str()));
    }
    old_sort.into_iter().filter(|field| !field.value().is_blank()).for_each(|field| refuse(field, "needs to be unset"));
}

/// The one field that a refusal calls by its name in the request's group.
fn controller(event: At) -> At {
    let shown = if event.api_version() == "v1" { "reportingComponent" } else { "reportingController" };
    event.field_as("reportingComponent", shown)
}

fn immutable(field: At) {
    if field.ty().fields().is_empty() { _ = field.immutable() } else { go_form::immutable(field) }
}

/// These refusals do not show the value.
fn refuse(field: At, detail: impl std::fmt::Display) {
    field.fault_showing(Fault::Invalid, "", detail);
}
