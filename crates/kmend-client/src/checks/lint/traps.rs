//! Traps that show in the object alone. Each has its case in `conformance/cases/reports`.

use std::collections::HashMap;

use kmend_api::Quantity;
use kmend_manifest::{to_go_text, to_json};
use kmend_schema::Scalar;
use serde_json::Value;

use super::shape;
use super::walk::{Spot, Subject};
use crate::checks::finding::{Finding, Severity};
use crate::checks::workloads::variables::{EarlyUse, early_uses};
use crate::json::{entries, text};
use crate::object::last_applied;

const MAX_ANNOTATIONS: usize = 256 << 10;
const MAX_MODE: i64 = 0o777;

/// Decimal for the usual modes: 0400, 0500, 0550, 0555, 0640, 0644, 0664, 0770 and 0777.
const MEANT_AS_DECIMAL: [i64; 9] = [256, 320, 360, 365, 416, 420, 436, 504, 511];

/// The kind of write that an object is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Write {
    /// Client-side apply, which meets every trap.
    Apply,
    ServerSideApply,
    Replace,
}

pub(super) fn find(subject: &Subject, write: Write) -> Vec<Finding> {
    let (mut findings, mut size_at_most) = (Vec::new(), 0);
    subject.walk(&mut |spot| {
        // A byte takes six once it is escaped, and no number more than 24.
        size_at_most += 6 * (spot.key.len() + text(spot.value).len()) + 28;
        match spot.value {
            Value::Null => findings.extend(null_label(spot)),
            Value::Array(_) => {
                if write != Write::Replace {
                    shared_merge_keys(spot, write, &mut findings);
                }
                if spot.key == "env" {
                    findings.extend(variables_used_early(spot));
                }
            }
            _ if spot.ty.and_then(shape::scalar) == Some(Scalar::Quantity) => findings.extend(quantity(spot, write)),
            Value::Number(_) if matches!(spot.key, "mode" | "defaultMode") => findings.extend(decimal_mode(spot)),
            _ => {}
        }
    });
    if write != Write::Replace {
        findings
            .extend([aggregated_role(subject), string_data(subject), exported_metadata(subject)].into_iter().flatten());
    }
    if write == Write::Apply && 2 * size_at_most > MAX_ANNOTATIONS {
        findings.extend(last_applied_too_long(subject));
    }
    findings
}

fn null_label(spot: &Spot) -> Option<Finding> {
    spot.parent.filter(|labels| labels.key == "labels" && labels.owner() == "ObjectMeta")?;
    let message = format!(
        "the label `{}` has no value: create and server-side apply store \"\", but client-side apply deletes it",
        spot.key
    );
    Some(Finding::warning("null-label", message).with_fix("write \"\", or drop the line").at(spot.key_place()))
}

fn shared_merge_keys(list: &Spot, write: Write, findings: &mut Vec<Finding>) {
    let items = entries(list.value);
    let Some(key) = list.field.and_then(|field| field.merge_key()).filter(|_| items.len() > 1) else { return };
    let is_ports = list.key == "ports";
    let protocol = |item: usize| Some(text(&items[item]["protocol"])).filter(|name| !name.is_empty()).unwrap_or("TCP");
    // Server-side apply also tells ports apart by their protocols, and spread constraints by this.
    let second_key = |item: usize| if is_ports { protocol(item) } else { text(&items[item]["whenUnsatisfiable"]) };
    let (mut first_with_key, mut first_with_both) = (HashMap::new(), HashMap::new());
    for (index, item) in items.iter().enumerate().filter(|(_, item)| !item[key].is_null()) {
        let first = *first_with_key.entry(&item[key]).or_insert(index);
        let twin = *first_with_both.entry((&item[key], second_key(index))).or_insert(index);
        if first == index || (twin == index && write != Write::Apply) {
            continue;
        }
        let (path, name) = (list.path(), to_go_text(&item[key]));
        let finding = if twin == index && is_ports {
            let message = format!(
                "{path} has {name} on both {} and {}: client-side apply tells ports apart by number alone, so an update \
                 does not add the second, and dropping one deletes both",
                protocol(first),
                protocol(index)
            );
            Finding::warning("port-shared-by-protocols", message).with_fix("use apply --server-side")
        } else if twin == index {
            let message =
                format!("{path} has two entries with {key} `{name}`, which client-side apply cannot tell apart");
            Finding::warning("duplicate-merge-key", message).with_fix("use apply --server-side")
        } else {
            let message = format!(
                "{path} has two entries with {key} `{name}`: server-side apply refuses that, and client-side apply may \
                 fail on an update"
            );
            Finding::warning("duplicate-merge-key", message).with_fix(
                "keep one; if both were applied before, apply twice, since client-side apply first deletes them both",
            )
        };
        findings.push(finding.at(list.subject.place_of(&format!("{path}[{index}].{key}"))));
    }
}

fn variables_used_early(env: &Spot) -> Vec<Finding> {
    let container = env.parent.filter(|_| matches!(env.owner(), "Container" | "EphemeralContainer"));
    let finding = |early: EarlyUse| {
        let place = env.subject.place_of(&format!("{}[{}].value", env.path(), early.index));
        early.finding(&format!("move {} above {}", early.used, early.user)).at(place)
    };
    container.into_iter().flat_map(|container| early_uses(container.value)).map(finding).collect()
}

fn quantity(spot: &Spot, write: Write) -> Option<Finding> {
    let spelled_number = spot.value.is_number().then(|| to_json(spot.value));
    let sent = spelled_number.as_deref().or(spot.value.as_str())?;
    let amount: Quantity = sent.parse().ok()?;
    let written = || spot.bare_text().unwrap_or(sent);
    let is_bytes = ["memory", "storage", "sizeLimit"].iter().any(|end| spot.key.ends_with(end));
    if (is_bytes || spot.key.contains("hugepages-")) && !amount.is_whole() {
        let mebibytes = (amount.to_f64() / f64::from(1 << 20)).ceil();
        let (meaning, fix) = match sent.strip_suffix('m') {
            Some(digits) if digits.len() < 7 => ("is in thousandths of a byte".to_owned(), format!("{digits}Mi")),
            _ => (format!("is no whole number of bytes, and is stored as `{amount}`"), format!("{mebibytes}Mi")),
        };
        let finding = Finding::warning("fractional-bytes", format!("{}: `{}` {meaning}", spot.path(), written()));
        return Some(finding.with_fix(format!("write whole mebibytes, such as `{fix}`")).at(spot.place()));
    }
    let stored = Quantity::respell(sent).ok()?.or(spelled_number.clone()).filter(|_| write == Write::Apply)?;
    let needs_quotes = spot.bare_text().is_none() || spot.is_in_json() || stored.parse::<f64>().is_ok();
    let spelling = if needs_quotes { format!("\"{stored}\"") } else { stored.clone() };
    let message = format!(
        "{}: `{}` is stored as the string \"{stored}\", so every client-side apply says \"configured\"",
        spot.path(),
        written()
    );
    let finding = Finding::warning("respelled-quantity", message).with_fix(format!("write `{spelling}`"));
    Some(finding.at(spot.place()).rewriting(spot.node(), spelling))
}

fn decimal_mode(spot: &Spot) -> Option<Finding> {
    let mode = spot.value.as_i64().filter(|mode| (100..=777).contains(mode) && !MEANT_AS_DECIMAL.contains(mode))?;
    let digits = mode.to_string();
    let meant = i64::from_str_radix(&digits, 8).ok()?;
    if spot.owner().is_empty() && spot.key == "mode" || spot.bare_text()? != digits {
        return None;
    }
    let effect = if mode > MAX_MODE { "which is out of range".to_owned() } else { format!("which is mode 0{mode:o}") };
    let spelling = if spot.is_in_json() { meant.to_string() } else { format!("0{digits}") };
    let mut finding = Finding::warning("decimal-file-mode", format!("{}: `{mode}` is decimal, {effect}", spot.path()))
        .with_fix(format!("for mode 0{digits}, write `{spelling}`"))
        .at(spot.place());
    if mode > MAX_MODE && !spot.owner().is_empty() {
        finding.severity = Severity::Error;
    }
    let is_surely_octal = mode > MAX_MODE || matches!(mode, 400 | 440 | 444 | 500);
    Some(finding.rewriting(spot.node().filter(|_| is_surely_octal), spelling))
}

fn aggregated_role(subject: &Subject) -> Option<Finding> {
    let is_aggregated = subject.is("ClusterRole") && !subject.object["aggregationRule"].is_null();
    subject.object.get("rules").filter(|_| is_aggregated)?;
    let message = "this ClusterRole gathers its rules from others, yet sets `rules`: client-side apply wipes what was \
                   gathered, and server-side apply conflicts";
    let fix = "drop `rules`; if it was applied before, disown that field first";
    Some(Finding::warning("aggregated-role-has-rules", message).with_fix(fix).at(subject.place_of("rules")))
}

fn string_data(subject: &Subject) -> Option<Finding> {
    subject.object["stringData"].as_object().filter(|keys| subject.is("Secret") && !keys.is_empty())?;
    let message = "a key that is later dropped from `stringData` stays in the Secret, whichever way it is applied";
    let fix = "write the keys under `data`, in base64";
    Some(Finding::warning("stringdata-not-pruned", message).with_fix(fix).at(subject.place_of("stringData")))
}

fn exported_metadata(subject: &Subject) -> Option<Finding> {
    let metadata = &subject.object["metadata"];
    let is_set = |key: &&str| !metadata[key].is_null() && metadata[key] != "";
    let (key, effect) = [
        ("resourceVersion", "applying the file conflicts once the object has changed, even by this very file"),
        ("managedFields", "server-side apply refuses the file"),
        ("uid", "the file applies only to the very object that it was exported from"),
    ]
    .into_iter()
    .find(|(key, _)| is_set(key))?;
    let exported = ["resourceVersion", "uid", "creationTimestamp", "generation", "selfLink", "managedFields"];
    let exported: Vec<&str> = exported.into_iter().filter(is_set).collect();
    let fix = format!("drop {} from metadata; if it was applied before, then disown those fields", exported.join(", "));
    let finding = Finding::warning("exported-metadata", format!("metadata.{key} is the server's to set: {effect}"));
    Some(finding.with_fix(fix).at(subject.place_of(&format!("metadata.{key}"))))
}

fn last_applied_too_long(subject: &Subject) -> Option<Finding> {
    let mut copy = subject.object.clone();
    let metadata = copy.get_mut("metadata")?.as_object_mut()?;
    let mut annotations = metadata.get("annotations").and_then(Value::as_object).cloned().unwrap_or_default();
    annotations.remove(last_applied::KEY);
    let own: usize = annotations.iter().map(|(key, value)| key.len() + text(value).len()).sum();
    metadata.insert("annotations".to_owned(), annotations.into());
    let size = own + last_applied::KEY.len() + to_json(&copy).len() + "\n".len();
    (size > MAX_ANNOTATIONS).then(|| {
        let message = format!(
            "client-side apply keeps a copy of the object in an annotation, which makes {size} bytes of annotations \
             where {MAX_ANNOTATIONS} are allowed"
        );
        let fix = "use apply --server-side, or create and replace";
        Finding::warning("last-applied-too-long", message).with_fix(fix).at(subject.place_of("metadata.name"))
    })
}
