//! `autoscaling/v1`, which has a field for a CPU target and keeps all else as JSON in annotations.

use kmend_merge::tree::{Map, Name, Value, json, to_json};
use kmend_schema::{Type, builtin};

use crate::kinds::common::go_form;
use crate::object::normalize::normalize;
use crate::object::{Fields, Read};

const METRICS: &str = "autoscaling.alpha.kubernetes.io/metrics";
const BEHAVIOR: &str = "autoscaling.alpha.kubernetes.io/behavior";
const CURRENT_METRICS: &str = "autoscaling.alpha.kubernetes.io/current-metrics";
const CONDITIONS: &str = "autoscaling.alpha.kubernetes.io/conditions";
const ANNOTATIONS: [&str; 6] = [
    METRICS,
    BEHAVIOR,
    CURRENT_METRICS,
    CONDITIONS,
    "autoscaling.alpha.kubernetes.io/scale-up-tolerance",
    "autoscaling.alpha.kubernetes.io/scale-down-tolerance",
];

/// A metric's fields in the order of its annotation: the name there, and the path in `v2`. A `*` stands for `target` in
/// a spec and for `current` in a status.
const SOURCES: [(&str, &[(&str, &str)]); 5] = [
    (
        "object",
        &[
            ("target", "describedObject"),
            ("metricName", "metric.name"),
            ("*Value", "*.value"),
            ("selector", "metric.selector"),
            ("averageValue", "*.averageValue"),
        ],
    ),
    ("pods", &[("metricName", "metric.name"), ("*AverageValue", "*.averageValue"), ("selector", "metric.selector")]),
    ("resource", OF_CONTAINER.split_at(3).0),
    ("containerResource", OF_CONTAINER),
    (
        "external",
        &[
            ("metricName", "metric.name"),
            ("metricSelector", "metric.selector"),
            ("*Value", "*.value"),
            ("*AverageValue", "*.averageValue"),
        ],
    ),
];

const OF_CONTAINER: &[(&str, &str)] = &[
    ("name", "name"),
    ("*AverageUtilization", "*.averageUtilization"),
    ("*AverageValue", "*.averageValue"),
    ("container", "container"),
];

/// Whether an annotation has this amount even where `v2` has none.
fn is_always_written(source: &str, name: &str) -> bool {
    matches!(
        (source, name),
        ("object", "targetValue" | "currentValue")
            | ("pods", "targetAverageValue")
            | ("pods" | "resource" | "containerResource", "currentAverageValue")
            | ("external", "currentValue")
    )
}

const STORED: &str = "io.k8s.api.autoscaling.v2.HorizontalPodAutoscaler";

/// The newest release's type has every field. Decoding has taken out those that the chosen release lacks.
fn stored_type() -> &'static Type {
    builtin::named(STORED).unwrap_or(Type::any())
}

fn type_at<'a>(ty: &'a Type, dotted: &str) -> &'a Type {
    dotted.split('.').try_fold(ty, |ty, name| ty.item().unwrap_or(ty).child(name)).unwrap_or(Type::any())
}

/// A target for the use of CPU, which is 80% unless it is given.
pub(super) fn cpu_target(percent: &Value) -> Value {
    let target = json!({"type": "Utilization", "averageUtilization": percent.as_i64().unwrap_or(80)});
    json!({"type": "Resource", "resource": {"name": "cpu", "target": target}})
}

fn cpu_percent<'a>(metric: &'a Value, side: &str) -> Option<&'a Value> {
    let is_cpu = metric["type"] == "Resource" && metric["resource"]["name"] == "cpu";
    metric["resource"][side].get("averageUtilization").filter(|_| is_cpu)
}

pub(super) fn drop_annotations(autoscaler: &mut Fields) {
    let mut metadata = autoscaler.object("metadata");
    let Some(mut annotations) = metadata.existing("annotations") else { return };
    annotations.retain(|key| !ANNOTATIONS.contains(&key));
    if annotations.all().is_empty() {
        metadata.remove("annotations");
    }
}

/// The server reads an object through its conversions, so ownership is recorded of what they leave.
pub(super) fn default_autoscaler(autoscaler: &mut Fields) {
    autoscaler.object("spec").default("minReplicas", 1);
    let ty = autoscaler.release().named(STORED).unwrap_or(Type::any());
    if let Value::Object(converted) = write(read_as(std::mem::take(autoscaler.map()).into(), ty)) {
        *autoscaler.map() = converted;
    }
}

/// From `v2` to `v1`.
pub(super) fn write(mut value: Value) -> Value {
    let mut autoscaler = Fields::of(&mut value, stored_type());
    let mut notes = Vec::new();
    let mut spec = autoscaler.object("spec");
    let (metrics, behavior) = (spec.remove("metrics"), spec.remove("behavior"));
    if let Some(percent) = metrics.items().iter().find_map(|metric| cpu_percent(metric, "target")) {
        spec.map().insert("targetCPUUtilizationPercentage", percent.clone());
    }
    let others: Vec<&Value> = metrics.items().iter().filter(|metric| cpu_percent(metric, "target").is_none()).collect();
    notes.extend(write_metrics(&others, "target", spec.type_of("metrics")).map(|text| (METRICS, text)));
    if !behavior.is_null() {
        notes.push((BEHAVIOR, go_form::text(&behavior, spec.type_of("behavior"))));
    }

    let mut status = autoscaler.object("status");
    let (metrics, conditions) = (status.remove("currentMetrics"), status.remove("conditions"));
    if let Some(percent) = metrics.items().iter().rev().find_map(|metric| cpu_percent(metric, "current")) {
        status.map().insert("currentCPUUtilizationPercentage", percent.clone());
    }
    let all: Vec<&Value> = metrics.items().iter().collect();
    notes.extend(write_metrics(&all, "current", status.type_of("currentMetrics")).map(|text| (CURRENT_METRICS, text)));
    if !conditions.is_blank() {
        notes.push((CONDITIONS, go_form::versioned_text(&conditions, status.type_of("conditions"))));
    }
    status.map().get_or_insert_with("currentReplicas", || 0.into());
    for (key, text) in notes {
        autoscaler.object("metadata").object("annotations").set(key, text);
    }
    value
}

fn write_metrics(metrics: &[&Value], side: &str, ty: &Type) -> Option<String> {
    let write_source = |source: &str, fields: &[(&str, &str)], value: &Value| {
        let written = fields.iter().filter_map(|(name, path)| {
            let (name, path) = (name.replace('*', side), path.replace('*', side));
            let text = match value.at(&path) {
                Value::Null => is_always_written(source, &name).then(|| "\"0\"".to_owned())?,
                field => go_form::versioned_text(field, type_at(type_at(ty, source), &path)),
            };
            Some(format!("\"{name}\":{text}"))
        });
        format!(",\"{source}\":{{{}}}", written.collect::<Vec<_>>().join(","))
    };
    let written = metrics.iter().map(|metric| {
        let sources =
            SOURCES.iter().filter_map(|(source, fields)| Some(write_source(source, fields, metric.get(source)?)));
        format!("{{\"type\":{}{}}}", to_json(&metric["type"]), sources.collect::<String>())
    });
    (!metrics.is_empty()).then(|| format!("[{}]", written.collect::<Vec<_>>().join(",")))
}

/// From `v1` to `v2`. An annotation that cannot be read is dropped.
pub(super) fn read(value: Value) -> Value {
    read_as(value, stored_type())
}

fn read_as(mut value: Value, ty: &Type) -> Value {
    let annotated = |key: &str, path: &str, convert: &dyn Fn(Value) -> Value| {
        let text = value.at("metadata.annotations")[key].as_str()?;
        let mut field = convert(kmend_merge::tree::parse_json(text.as_bytes()).ok()?.value);
        normalize(&mut field, type_at(ty, path)).ok().map(|_| field)
    };
    let metrics = annotated(METRICS, "spec.metrics", &|list| read_metrics(&list, "target"));
    let behavior = annotated(BEHAVIOR, "spec.behavior", &uncapitalized).filter(|behavior| !behavior.is_blank());
    let current = annotated(CURRENT_METRICS, "status.currentMetrics", &|list| read_metrics(&list, "current"));
    let conditions = annotated(CONDITIONS, "status.conditions", &|list| list);

    let mut autoscaler = Fields::of(&mut value, stored_type());
    drop_annotations(&mut autoscaler);
    let mut spec = autoscaler.object("spec");
    spec.set("behavior", behavior);
    spec.set("metrics", metrics);
    let percent = spec.map().remove("targetCPUUtilizationPercentage");
    if percent.is_some() || !spec.has("metrics") {
        spec.push("metrics", cpu_target(&percent.unwrap_or_default()));
    }

    let mut status = autoscaler.object("status");
    let measured = status.map().remove("currentCPUUtilizationPercentage").map(|percent| {
        json!([{"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": percent}}}])
    });
    status.set("currentMetrics", current.or(measured));
    status.set("conditions", conditions);
    status.set("currentReplicas", status.get("currentReplicas").clone());
    value
}

fn read_metrics(list: &Value, side: &str) -> Value {
    let read_source = |source: &str, fields: &[(&str, &str)], old: &Value| {
        let mut new = Value::Null;
        for (name, path) in fields {
            let name = name.replace('*', side);
            let field = old.get(&name).cloned().or_else(|| is_always_written(source, &name).then(|| "0".into()));
            *path.replace('*', side).split('.').fold(&mut new, |holder, step| &mut holder[step]) = field.into();
        }
        if side == "target" {
            let has = |name: &str| !new["target"][name].is_null();
            let is_value = if source == "object" { !has("averageValue") } else { has("value") };
            let kind = if has("averageUtilization") {
                "Utilization"
            } else if is_value {
                "Value"
            } else {
                "AverageValue"
            };
            new["target"]["type"] = kind.into();
        }
        new
    };
    let read = |metric: &Value| {
        let sources = SOURCES
            .iter()
            .filter_map(|(source, fields)| Some((*source, read_source(source, fields, metric.get(source)?))));
        Value::from_iter(sources.chain([("type", metric["type"].clone())]))
    };
    list.items().iter().map(read).collect()
}

/// The annotation of a behaviour has Go's own names.
fn uncapitalized(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(uncapitalized).collect(),
        Value::Object(fields) => {
            let lower = |(name, value): (Name, Value)| {
                let mut name = name.to_string();
                name.get_mut(..1).map(str::make_ascii_lowercase);
                (name, uncapitalized(value))
            };
            fields.into_iter().map(lower).collect::<Map>().into()
        }
        scalar => scalar,
    }
}
