//! PriorityLevelConfiguration.

use kmend_merge::tree::json;

use crate::kinds::common::{forms, go_form};
use crate::object::{Fields, Read};
use crate::strategy::{Strategy, TypeDefaults};
use crate::validation::At;

pub(crate) const LEVEL: Strategy = Strategy { validate, ..super::FLOW_CONTROL };

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.flowcontrol.v1.ExemptPriorityLevelConfiguration", |level| default_shares(level, 0)),
    ("io.k8s.api.flowcontrol.v1.LimitedPriorityLevelConfiguration", |level| default_shares(level, 30)),
    ("io.k8s.api.flowcontrol.v1.QueuingConfiguration", |queuing| {
        queuing.default("handSize", 8);
        queuing.default("queues", 64);
        queuing.default("queueLengthLimit", 50);
    }),
];

fn default_shares(level: &mut Fields, shares: i64) {
    level.default("nominalConcurrencyShares", shares);
    level.default("lendablePercent", 0);
}

fn validate(level: At) {
    let spec = level.field("spec");
    let (kind, exempt, limited) = (spec.field("type"), spec.field("exempt"), spec.field("limited"));
    let name = level.value().at("metadata.name").text();
    if (name == "exempt") != (kind.str() == "Exempt") {
        kind.invalid("must be 'Exempt' if and only if `name` is 'exempt'");
    }
    match kind.str() {
        "Exempt" => {
            limited.check(|field| field.forbidden("must be nil if the type is not Limited"));
            shares(exempt);
            exempt.field("lendablePercent").between(0, 100);
        }
        "Limited" => {
            exempt.check(|field| field.forbidden("must be nil if the type is Limited"));
            forms::needed(limited, "must not be empty when type is Limited").check(limits);
        }
        _ => refuse_type(kind, &["Exempt", "Limited"]),
    }
    let last_resort = json!({"nominalConcurrencyShares": 5, "lendablePercent": 0, "limitResponse": {"type": "Reject"}});
    if name == "exempt" && (kind.str() != "Exempt" || limited.exists()) {
        go_form::invalid(spec, "spec of 'exempt' except the 'spec.exempt' field must equal the fixed value");
    } else if name == "catch-all" && *spec.value() != json!({"type": "Limited", "limited": last_resort}) {
        go_form::invalid(spec, "spec of 'catch-all' must equal the fixed value");
    }
}

fn refuse_type(kind: At, supported: &[&str]) {
    if kind.is_empty() && kind.release().minor() >= 37 { kind.missing("") } else { kind.unsupported(supported) }
}

fn shares(level: At) {
    let shares = level.field("nominalConcurrencyShares");
    if shares.int() < 0 {
        shares.invalid("must be a non-negative integer");
    }
}

fn limits(level: At) {
    shares(level);
    response(level.field("limitResponse"));
    level.field("lendablePercent").between(0, 100);
    let borrowing = level.field("borrowingLimitPercent");
    if borrowing.int() < 0 {
        borrowing.invalid("if specified, must be a non-negative integer");
    }
}

fn response(response: At) {
    let queuing = response.field("queuing");
    match response.field("type").str() {
        "Reject" => {
            _ = queuing.check(|field| field.forbidden("must be nil if limited.limitResponse.type is not Limited"))
        }
        "Queue" => {
            _ = forms::needed(queuing, "must not be empty if limited.limitResponse.type is Limited").check(queues)
        }
        _ => refuse_type(response.field("type"), &["Queue", "Reject"]),
    }
}

fn queues(queuing: At) {
    let (length, queues, hand) =
        (queuing.field("queueLengthLimit"), queuing.field("queues"), queuing.field("handSize"));
    [length, queues].iter().filter(|field| field.int() <= 0).for_each(|field| field.invalid("must be positive"));
    let (count, dealt) = (queues.int(), hand.int());
    if count > 10_000_000 {
        queues.invalid("must not be greater than 10000000");
    }
    if dealt <= 0 {
        hand.invalid("must be positive");
    } else if dealt > count {
        hand.invalid(format_args!("should not be greater than queues ({count})"));
    } else if (count as f64).log2() * dealt as f64 > 60.0 {
        hand.invalid(format_args!(
            "required entropy bits of deckSize {count} and handSize {dealt} should not be greater than 60"
        ));
    }
}
