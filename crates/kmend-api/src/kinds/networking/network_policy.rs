//! NetworkPolicy.

use kmend_merge::tree::Value;

use crate::kinds::common::ip;
use crate::kinds::common::repeats::twice_on_update;
use crate::object::{Fields, Read};
use crate::strategy::{Generation, Strategy, TypeDefaults};
use crate::validation::{At, meta, names};

pub(crate) const POLICY: Strategy = Strategy {
    prepare: |policy, context| {
        context.count_empty_as_change(policy, &["spec.podSelector", "spec.ingress", "spec.egress"])
    },
    generation: Generation::ON_SPEC,
    validate: |policy| twice_on_update(policy, validate),
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.networking.v1.NetworkPolicySpec", default_types),
    ("io.k8s.api.networking.v1.NetworkPolicyPort", |port| port.default("protocol", "TCP")),
];

/// Each list of rules, and what its rules call their peers.
const DIRECTIONS: [(&str, &str); 2] = [("ingress", "from"), ("egress", "to")];

fn default_types(spec: &mut Fields) {
    let types: &[&str] = if spec.has("egress") { &["Ingress", "Egress"] } else { &["Ingress"] };
    spec.default("policyTypes", types);
}

fn validate(policy: At) {
    let spec = policy.field("spec");
    spec.field("podSelector").check(meta::label_selector);
    // Earlier releases refuse any update of a policy that has an ambiguous range, once the gate is on.
    let stored = spec.old().filter(|_| spec.release().minor() >= 36).map(ranges).unwrap_or_default();
    for (direction, peers) in DIRECTIONS {
        for rule in spec.field(direction).items() {
            rule.field("ports").each(port);
            rule.field(peers).each(|each| peer(each, &stored));
        }
    }
    let types = spec.field("policyTypes");
    if types.len() > 2 {
        types.invalid("may not specify more than two policyTypes");
    } else {
        types.each(|kind| _ = kind.one_of(&["Ingress", "Egress"]));
    }
}

/// Every range in a spec.
fn ranges(spec: &Value) -> ip::Stored<'_> {
    let peers = DIRECTIONS
        .into_iter()
        .flat_map(|(direction, peers)| spec[direction].items().iter().flat_map(move |rule| rule[peers].items()));
    let ranges = peers.flat_map(|peer| peer.at("ipBlock.except").items().iter().chain([peer.at("ipBlock.cidr")]));
    ranges.filter_map(Value::as_str).collect()
}

fn port(port: At) {
    port.field("protocol").one_of(&["TCP", "UDP", "SCTP"]);
    let (first, last) = (port.field("port"), port.field("endPort"));
    first.between(1, 65535).format(names::port_name);
    if last.exists() {
        match first.value().as_i64() {
            None if first.exists() => last.invalid("may not be specified when `port` is non-numeric"),
            None => last.invalid("may not be specified when `port` is not specified"),
            Some(number) => {
                if last.int() < number {
                    first.reported_at(last).invalid("must be greater than or equal to `port`");
                }
                last.between(1, 65535);
            }
        }
    }
}

fn peer(peer: At, stored: &ip::Stored) {
    let selectors = ["podSelector", "namespaceSelector"].map(|name| peer.field(name).check(meta::label_selector));
    let has_block = peer.field("ipBlock").check(|each| block(each, stored)).exists();
    match (has_block, selectors.iter().any(|selector| selector.exists())) {
        (false, false) => peer.missing("must specify a peer"),
        (true, true) => peer.forbidden("may not specify both ipBlock and another peer"),
        _ => {}
    }
}

fn block(block: At, stored: &ip::Stored) {
    let rule = stored.or(ip::legacy_range(block));
    let whole = block.field("cidr").required().format(rule).check(ip::warn_range);
    let Some(whole) = ip::parse_range(whole.str()) else { return };
    for exception in block.field("except").items() {
        let part = ip::parse_range(exception.format(rule).check(ip::warn_range).str());
        if part.is_some_and(|part| !whole.contains(&part) || part.prefix_len() == whole.prefix_len()) {
            exception.invalid("must be a strict subset of `cidr`");
        }
    }
}
