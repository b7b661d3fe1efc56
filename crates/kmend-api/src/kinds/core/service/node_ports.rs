//! Node ports. Each one that is taken is an entry in a resource that nothing serves.

use std::collections::{BTreeSet, HashMap, HashSet};

use kmend_merge::tree::{Value, json};

use super::allocator::Allocator;
use super::needs::{Needs, node_ports};
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::store::Key;
use crate::strategy::Context;
use crate::validation::Fault;

const FIRST: u32 = 30000;
/// The ports before this one are left for users to choose, until no other is free.
const FIRST_ALLOCATED: u32 = 30086;
const LAST: u32 = 32767;
const TAKEN: &str = "nodeports.internal";

/// Takes the node ports that a Service names or needs, and gives back those that it no longer has.
pub(super) fn allocate(spec: &mut Fields, old: Option<&Value>, context: &mut Context) -> Result<(), Status> {
    let needs = Needs::of_fields(spec);
    let allocator = Allocator {
        resource: TAKEN,
        name: |number| number.to_string(),
        number: |name| name.parse().ok(),
        range: FIRST..LAST + 1,
        first_allocated: FIRST_ALLOCATED,
        free: None,
    };
    let mut pool = Pool { context, allocator, taken: BTreeSet::new() };
    if needs.node_ports {
        match old {
            None => pool.serve_new(spec, needs)?,
            Some(old) => pool.serve_changed(spec, needs, old)?,
        }
    }
    let had_health_check = old.is_some_and(|old| Needs::of(old).health_check);
    if needs.health_check && !had_health_check {
        match spec.get("healthCheckNodePort").as_i64() {
            None => spec.set("healthCheckNodePort", pool.take_any()?),
            Some(chosen) => pool.take(chosen)?.map_err(|obstacle| {
                Status::internal(format_args!("failed to allocate requested HealthCheck NodePort {chosen}: {obstacle}"))
            })?,
        }
    }
    if let Some(old) = old {
        let mut kept: HashSet<i64> = node_ports(spec.get("ports")).filter(|_| needs.node_ports).collect();
        kept.extend(old["healthCheckNodePort"].as_i64().filter(|_| needs.health_check));
        held(old).filter(|number| !kept.contains(number)).for_each(|number| give_back(number, context));
    }
    Ok(())
}

pub(super) fn release(spec: &Value, context: &mut Context) {
    held(spec).for_each(|number| give_back(number, context));
}

fn held(spec: &Value) -> impl Iterator<Item = i64> {
    let has_ports = Needs::of(spec).node_ports;
    node_ports(&spec["ports"]).filter(move |_| has_ports).chain(spec["healthCheckNodePort"].as_i64())
}

fn give_back(number: i64, context: &mut Context) {
    context.also_remove(TAKEN, "", &number.to_string());
}

/// The ports that one write takes.
struct Pool<'a, 'b> {
    context: &'a mut Context<'b>,
    allocator: Allocator,
    taken: BTreeSet<i64>,
}

impl Pool<'_, '_> {
    /// Entries with one `port`, as for TCP and UDP, share a node port unless they name their own.
    fn serve_new(&mut self, spec: &mut Fields, needs: Needs) -> Result<(), Status> {
        let named = spec.get("ports").items().iter().rev();
        let named: HashMap<i64, i64> =
            named.filter_map(|port| Some((port["port"].int(), port["nodePort"].as_i64()?))).collect();
        let mut shared = HashMap::new();
        for (index, mut port) in spec.each("ports").enumerate() {
            let (number, chosen) = (port.get("port").int(), port.get("nodePort").as_i64());
            let node_port = match (chosen, shared.get(&number)) {
                (None, _) if !needs.allocated_node_ports => continue,
                (Some(chosen), Some(&first)) if chosen != first => self.take_for(index, chosen)?,
                (_, Some(&first)) => first,
                (_, None) => match named.get(&number) {
                    Some(&chosen) => self.take_for(index, chosen)?,
                    None => self.take_any()?,
                },
            };
            shared.entry(number).or_insert(node_port);
            port.set("nodePort", node_port);
        }
        Ok(())
    }

    fn serve_changed(&mut self, spec: &mut Fields, needs: Needs, old: &Value) -> Result<(), Status> {
        let mut held: HashSet<i64> = node_ports(&old["ports"]).collect();
        let mut seen = HashSet::new();
        for (index, mut port) in spec.each("ports").enumerate() {
            let node_port = match port.get("nodePort").as_i64() {
                None if !needs.allocated_node_ports => continue,
                None => self.take_any()?,
                Some(chosen) if held.insert(chosen) => self.take_for(index, chosen)?,
                Some(chosen) => chosen,
            };
            port.set("nodePort", node_port);
            let protocol = port.str("protocol");
            if !seen.insert((protocol.to_owned(), node_port)) {
                return Err(Status::unexplained(format_args!("duplicate nodePort: {{{protocol} {node_port}}}")));
            }
        }
        Ok(())
    }

    /// Takes the port that the entry at `index` names.
    fn take_for(&mut self, index: usize, chosen: i64) -> Result<i64, Status> {
        self.take(chosen)?.map(|()| chosen).map_err(|obstacle| {
            let fault = Fault::Invalid.at(format!("spec.ports[{index}].nodePort"), Some(&chosen.into()), obstacle);
            self.context.invalid(vec![fault])
        })
    }

    /// Takes a port, or says why it cannot be had. A dry run does not look at the range.
    fn take(&mut self, number: i64) -> Result<Result<(), String>, Status> {
        if !self.context.dry_run && !(FIRST.into()..=LAST.into()).contains(&number) {
            return Ok(Err(format!(
                "provided port is not in the valid range. The range of valid ports is {FIRST}-{LAST}"
            )));
        }
        let name = number.to_string();
        if self.taken.contains(&number) || self.context.transaction.get(&Key::new(TAKEN, "", &name))?.is_some() {
            return Ok(Err("provided port is already allocated".to_owned()));
        }
        self.taken.insert(number);
        self.context.also_put(TAKEN, "", &name, json!({"metadata": {"name": name}}));
        Ok(Ok(()))
    }

    /// Takes any free port. A dry run counts on from its highest, or from past the end.
    fn take_any(&mut self) -> Result<i64, Status> {
        let candidates = if self.context.dry_run {
            let next = self.taken.last().map_or(i64::from(LAST) + 1, |highest| *highest) + 1;
            next..next + 100
        } else {
            let free = self.allocator.next(self.context, |number| self.taken.contains(&number.into()))?;
            free.map_or(0..0, |number| number.into()..i64::from(number) + 1)
        };
        for number in candidates {
            if self.take(number)?.is_ok() {
                return Ok(number);
            }
        }
        Err(Status::internal("failed to allocate a nodePort: range is full"))
    }
}
