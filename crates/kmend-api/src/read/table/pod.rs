//! A Pod's row, whose status sums up those of its containers.

use kmend_merge::tree::{Value, json};

use super::column::{AGE, Column, NAME, Row};
use super::words::{self, NONE};
use crate::object::Read;

pub(super) const POD: &[Column] = &[
    NAME,
    Column::new("Ready", "Ready containers, of all that keep running.", ready),
    Column::new("Status", "The phase, or what holds the containers up.", |row| status(row).into()),
    Column::new("Restarts", "How often containers have restarted, and when last.", restarts),
    AGE,
    Column::new("IP", "The Pod's first address.", |row| {
        row.at("status.podIPs")[0]["ip"].as_str().unwrap_or(NONE).into()
    })
    .wide(),
    Column::new("Node", "The node that it is bound to.", |row| row.text_or("spec.nodeName", NONE).into()).wide(),
    Column::new("Nominated Node", "The node on which room is being made for it.", |row| {
        row.text_or("status.nominatedNodeName", NONE).into()
    })
    .wide(),
    Column::new("Readiness Gates", "Readiness gates that are open, of all.", gates).wide(),
];

pub(super) fn row_conditions(row: Row) -> Option<Value> {
    let phase = row.text("status.phase");
    let message = match phase {
        "Succeeded" => "The pod has completed successfully.",
        "Failed" => "The pod failed.",
        _ => return None,
    };
    Some(json!([{"type": "Completed", "status": "True", "reason": phase, "message": message}]))
}

/// How far the init containers have come.
struct Start<'a> {
    /// Their statuses, up to and with the one that is being waited for.
    reached: &'a [Value],
    /// Whether the last of `reached` is being waited for.
    waiting: bool,
    /// Whether the main containers' statuses count.
    over: bool,
}

impl<'a> Start<'a> {
    fn of(row: Row<'a>) -> Start<'a> {
        let statuses = row.items("status.initContainerStatuses");
        let pending = statuses.iter().position(|status| !has_succeeded(status) && !is_started_sidecar(row, status));
        Start {
            reached: pending.map_or(statuses, |at| &statuses[..=at]),
            waiting: pending.is_some(),
            over: pending.is_none() || row.holds("Initialized"),
        }
    }
}

fn sidecars(row: Row<'_>) -> impl Iterator<Item = &Value> {
    row.items("spec.initContainers").iter().filter(|container| container["restartPolicy"] == "Always")
}

fn is_sidecar(row: Row, status: &Value) -> bool {
    sidecars(row).any(|sidecar| sidecar["name"] == status["name"])
}

fn is_started_sidecar(row: Row, status: &Value) -> bool {
    status["started"].flag() && is_sidecar(row, status)
}

fn has_succeeded(status: &Value) -> bool {
    *status.at("state.terminated.exitCode") == 0
}

fn is_running(status: &Value) -> bool {
    status["ready"].flag() && status.at("state.running").is_object() && trouble(status).is_none()
}

/// Why a container does not run, if its status says.
fn trouble(status: &Value) -> Option<String> {
    let (waiting, ended) = (status.at("state.waiting.reason").text(), status.at("state.terminated"));
    match (ended["reason"].text(), ended["signal"].int()) {
        _ if !waiting.is_empty() => Some(waiting.to_owned()),
        _ if ended.is_null() => None,
        ("", 0) => Some(format!("ExitCode:{}", ended["exitCode"].int())),
        ("", signal) => Some(format!("Signal:{signal}")),
        (reason, _) => Some(reason.to_owned()),
    }
}

fn ready(row: Row) -> Value {
    let start = Start::of(row);
    let is_ready =
        |status: &&Value| !has_succeeded(status) && is_started_sidecar(row, status) && status["ready"].flag();
    let mut ready = start.reached.iter().filter(is_ready).count();
    if start.over {
        ready += row.items("status.containerStatuses").iter().filter(|status| is_running(status)).count();
    }
    format!("{ready}/{}", row.items("spec.containers").len() + sidecars(row).count()).into()
}

fn status(row: Row) -> String {
    let phase = row.text("status.phase");
    if row.is_deleted() && row.text("status.reason") == "NodeLost" {
        return "Unknown".to_owned();
    }
    if row.is_deleted() && !matches!(phase, "Succeeded" | "Failed") {
        return "Terminating".to_owned();
    }
    let start = Start::of(row);
    let containers = if start.over { row.items("status.containerStatuses") } else { &[] };
    let status = containers.iter().find_map(trouble).unwrap_or_else(|| match start.reached.last() {
        Some(last) if start.waiting => match trouble(last).filter(|reason| reason != "PodInitializing") {
            Some(reason) => format!("Init:{reason}"),
            None => format!("Init:{}/{}", start.reached.len() - 1, row.items("spec.initContainers").len()),
        },
        _ if row.condition("PodScheduled")["reason"] == "SchedulingGated" => "SchedulingGated".to_owned(),
        _ => row.text_or("status.reason", phase).to_owned(),
    });
    // One container that has completed does not speak for others that still run.
    match status == "Completed" && containers.iter().any(is_running) {
        true if row.holds("Ready") => "Running".to_owned(),
        true => "NotReady".to_owned(),
        false => status,
    }
}

fn restarts(row: Row) -> Value {
    let start = Start::of(row);
    let mut counted: Vec<&Value> = start.reached.iter().collect();
    if start.over {
        counted.retain(|status| is_sidecar(row, status));
        counted.extend(row.items("status.containerStatuses"));
    }
    let count: i64 = counted.iter().map(|status| status["restartCount"].int()).sum();
    match counted.iter().filter_map(|status| words::time(status.at("lastState.terminated.finishedAt"))).max() {
        Some(last) if count != 0 => {
            format!("{count} ({} ago)", words::duration(row.now.duration_since(last).as_secs())).into()
        }
        _ => count.to_string().into(),
    }
}

fn gates(row: Row) -> Value {
    let gates = row.items("spec.readinessGates");
    let open = gates.iter().filter(|gate| row.holds(gate["conditionType"].text())).count();
    if gates.is_empty() { NONE.into() } else { format!("{open}/{}", gates.len()).into() }
}
