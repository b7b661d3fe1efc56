//! The node ports and cluster IPs that a plan's Services name.
//!
//! A dry run looks neither at the range of node ports nor at the addresses in use, and it forgets what it allocates.

use std::collections::{HashMap, HashSet};

use kmend_api::{Api, Request, Response};
use serde_json::Value;

use super::dry_runs::refusal_in;
use super::model;
use crate::json::entries;
use crate::object::item::Item;
use crate::verbs::create;

#[derive(Default)]
pub(super) struct Allocations {
    /// By port or address, the Service that has asked for it in this run.
    taken: HashMap<String, Item>,
    freed: HashSet<String>,
}

impl Allocations {
    pub(super) fn record(&mut self, item: &Item, before: &Value, after: &Value) {
        self.taken.extend(newly_named(item, before).into_iter().map(|value| (value, item.clone())));
        for value in held(item, before).difference(&held(item, after)) {
            self.taken.remove(value);
            self.freed.insert(value.clone());
        }
    }

    /// Whether the item asks for something that an earlier step gives back.
    pub(super) fn awaits(&self, item: &Item, before: &Value) -> bool {
        newly_named(item, before).iter().any(|value| self.freed.contains(value))
    }

    /// Makes the write on a fork of `copy`, and gives the answer if an allocator refuses it.
    pub(super) fn refusal(&self, copy: &Api, item: &Item, before: &Value, request: &Request) -> Option<Response> {
        let (trial, wanted) = (copy.fork(), newly_named(item, before));
        for holder in wanted.iter().filter_map(|value| self.taken.get(value)) {
            _ = model::put(&trial, holder, &Value::Null);
            _ = create::request_with(holder, holder.object.clone()).map(|create| trial.call(create));
        }
        let answer = trial.call(request.clone());
        let message = refusal_in(&answer)?.message;
        let is_taken = message.contains("already allocated") && !self.awaits(item, before);
        (is_taken || message.contains("range of valid ports")).then_some(answer)
    }
}

/// What the item's file asks for and the Service does not have yet.
pub(super) fn newly_named(item: &Item, before: &Value) -> Vec<String> {
    held(item, &item.object).difference(&held(item, before)).cloned().collect()
}

fn held(item: &Item, object: &Value) -> HashSet<String> {
    if !item.resource.group.is_empty() || item.resource.plural != "services" {
        return HashSet::new();
    }
    let spec = &object["spec"];
    let ports = entries(&spec["ports"]).iter().map(|port| &port["nodePort"]).chain([&spec["healthCheckNodePort"]]);
    let ports = ports.filter_map(Value::as_i64).filter(|port| *port != 0).map(|port| port.to_string());
    let addresses = entries(&spec["clusterIPs"]).iter().chain([&spec["clusterIP"]]).filter_map(Value::as_str);
    ports.chain(addresses.filter(|address| !matches!(*address, "" | "None")).map(str::to_owned)).collect()
}
