//! The columns of autoscalers, and of the Scale that they write.

use kmend_merge::tree::Value;

use super::column::{AGE, Column, NAME, Row};
use super::words::{self, NONE, UNKNOWN, UNSET};
use super::workloads::DESIRED;
use crate::object::Read;

pub(super) const SCALE: &[Column] = &[
    NAME.formatted(""),
    DESIRED,
    Column::new("Available", "How many Pods there are.", |row| row.int("status.replicas").into()).typed("integer"),
    AGE,
];

pub(super) const AUTOSCALER: &[Column] = &[
    NAME,
    Column::new("Reference", "What it scales.", |row| {
        format!("{}/{}", row.text("spec.scaleTargetRef.kind"), row.text("spec.scaleTargetRef.name")).into()
    }),
    Column::new("Targets", "Each metric's present value and target.", targets),
    Column::new("MinPods", "The fewest Pods.", |row| words::or(words::scalar(row.at("spec.minReplicas")), UNSET)),
    Column::new("MaxPods", "The most Pods.", |row| row.int("spec.maxReplicas").into()),
    Column::new("Replicas", "How many Pods it last saw.", |row| row.int("status.currentReplicas").into()),
    AGE,
];

fn targets(row: Row) -> Value {
    let metrics = row.items("spec.metrics").iter().enumerate();
    let targets: Vec<String> =
        metrics.map(|(at, metric)| target(metric, &row.at("status.currentMetrics")[at])).collect();
    words::or(words::first_few(&targets, 2, ", "), NONE)
}

fn target(metric: &Value, status: &Value) -> String {
    let source = match metric["type"].text() {
        "External" => "external",
        "Pods" => "pods",
        "Object" => "object",
        "Resource" => "resource",
        "ContainerResource" => "containerResource",
        _ => return "<unknown type>".to_owned(),
    };
    let (target, current) = (&metric[source]["target"], &status[source]["current"]);
    let pair = |field: &str| {
        let measured = if current.is_null() { UNKNOWN } else { "<nil>" };
        format!("{}/{}", current[field].as_str().unwrap_or(measured), target[field].as_str().unwrap_or("<nil>"))
    };
    let percent =
        |of: &Value, absent: &str| of["averageUtilization"].as_i64().map_or(absent.into(), |n| format!("{n}%"));
    let (name, averaged) = (metric[source]["name"].text(), !target["averageValue"].is_null());
    match source {
        "pods" => pair("averageValue"),
        "external" | "object" if averaged => {
            format!("{}/{} (avg)", current["averageValue"].as_str().unwrap_or(UNKNOWN), target["averageValue"].text())
        }
        "external" | "object" => pair("value"),
        _ if averaged => format!("{name}: {}", pair("averageValue")),
        _ => format!("{name}: {}/{}", percent(current, UNKNOWN), percent(target, "<auto>")),
    }
}
