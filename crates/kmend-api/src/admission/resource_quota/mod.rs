//! ResourceQuota: refuses what would exceed a quota of its namespace, and adds the rest to that quota's usage.
//!
//! Both the limits and the usage are read from the quota's `status`. In a cluster a controller writes that, and takes
//! off what has been deleted; admission only adds.

mod claims;
mod evaluator;
mod extended;
mod pods;

use kmend_merge::tree::Value;

use self::evaluator::Evaluator;
use super::{Attributes, Operation, Plugin};
use crate::kinds::core::pod_spec::totals::{Amounts, add, amounts};
use crate::object::{Quantity, Read};
use crate::request::{Request, Status};

/// How often a charge is worked out again because another request has charged the same quota meanwhile.
const MOST_ATTEMPTS: usize = 10_000;

pub(super) struct ResourceQuota;

impl Plugin for ResourceQuota {
    fn name(&self) -> &str {
        "ResourceQuota"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        let Some(mut evaluator) = Evaluator::of(attributes) else { return Ok(()) };
        // A real server never starts a create again, so it charges one only once.
        let has_paid = attributes.server.has_paid_quota();
        if attributes.operation == Operation::Create && has_paid.get() {
            return Ok(());
        }
        let mut charged = Vec::new();
        for _ in 1..MOST_ATTEMPTS {
            match charge(&mut evaluator, attributes, &mut charged) {
                Err(status) if status.reason == "Conflict" && status.refusal().is_none() => {}
                outcome => return outcome.inspect(|()| has_paid.set(has_paid.get() || !charged.is_empty())),
            }
        }
        charge(&mut evaluator, attributes, &mut charged)
    }
}

/// Checks all quotas but those named in `charged`, and then charges them. Each is a write of its own, which stays even
/// if the request then fails: see `quotas/a-duplicate-is-charged-but-a-dry-run-is-not`.
fn charge(evaluator: &mut Evaluator, attributes: &Attributes, charged: &mut Vec<String>) -> Result<(), Status> {
    let mut quotas = attributes.all_stored("resourcequotas", attributes.namespace())?;
    evaluator.prepare(attributes, &quotas)?;
    let evaluator = &*evaluator;
    quotas.retain(|quota| !charged.iter().any(|done| done == name(quota)) && evaluator.matches(quota, attributes.new));
    quotas.iter().try_for_each(|quota| is_ready(quota, evaluator, attributes))?;
    let usages = quotas.iter().map(|quota| new_usage(quota, evaluator, attributes)).collect::<Result<Vec<_>, _>>()?;
    for (mut quota, usage) in quotas.into_iter().zip(usages) {
        if usage.is_empty() || attributes.dry_run {
            continue;
        }
        usage.iter().for_each(|(resource, amount)| quota["status"]["used"][resource] = amount.to_string().into());
        let name = name(&quota).to_owned();
        let path = format!("/api/v1/namespaces/{}/resourcequotas/{name}/status", attributes.namespace());
        attributes.server.write(Request::put(path, (&quota).into()))?;
        charged.push(name);
    }
    Ok(())
}

fn name(quota: &Value) -> &str {
    quota["metadata"]["name"].text()
}

/// The object must state what the quota limits, and the quota must know its usage of that.
fn is_ready(quota: &Value, evaluator: &Evaluator, attributes: &Attributes) -> Result<(), Status> {
    let limited = evaluator.limited_by(quota);
    if let Some(problem) = evaluator.unstated(&limited, attributes.new) {
        return Err(attributes.forbidden(format_args!("failed quota: {}: {problem}", name(quota))));
    }
    if limited.iter().any(|resource| quota["status"]["used"][resource].is_null()) {
        let limited = limited.join(",");
        return Err(
            attributes.forbidden(format_args!("status unknown for quota: {}, resources: {limited}", name(quota)))
        );
    }
    Ok(())
}

/// What a quota has used with this request, of each resource that the request adds to.
fn new_usage(quota: &Value, evaluator: &Evaluator, attributes: &Attributes) -> Result<Amounts, Status> {
    let (hard, used) = (amounts(&quota["status"]["hard"]), amounts(&quota["status"]["used"]));
    let now = attributes.server.now();
    // An object that only now enters the quota's scope is charged whole.
    let old = attributes.old.filter(|old| evaluator.matches(quota, old));
    let before = old.map(|old| evaluator.usage(old, now)).unwrap_or_default();
    let mut requested = evaluator.usage(attributes.new, now);
    requested.retain(|resource, amount| {
        *amount = before.get(resource).map_or(*amount, |before| *amount - *before);
        amount.signum() > 0 && hard.contains_key(resource)
    });
    let mut total = used.clone();
    total.retain(|resource, _| requested.contains_key(resource));
    add(&mut total, &requested);
    let exceeded: Vec<&String> = total.keys().filter(|resource| total[*resource] > hard[*resource]).collect();
    // A status tells what has been given already: see `quotas/claims-count-by-their-classes`.
    if exceeded.is_empty() || attributes.subresource() == "status" {
        return Ok(total);
    }
    let [requested, used, hard] = [requested, used, hard].map(|amounts| {
        let entry = |resource: &&String| amounts.get(*resource).map(|amount: &Quantity| format!("{resource}={amount}"));
        exceeded.iter().filter_map(entry).collect::<Vec<_>>().join(",")
    });
    let name = name(quota);
    Err(attributes
        .forbidden(format_args!("exceeded quota: {name}, requested: {requested}, used: {used}, limited: {hard}")))
}
