//! CertificateSigningRequest.

use kmend_merge::tree::{Value, json};

use crate::go::Quoted;
use crate::go::x509::{Certificate, SigningRequest};
use crate::kinds::common::pem_blocks::{self, Block};
use crate::kinds::common::repeats::{distinct, distinct_in};
use crate::kinds::common::signers::signer_name;
use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Strategy, Subresource};
use crate::validation::{At, Fault, names};

pub(crate) const REQUEST: Strategy = Strategy {
    prepare,
    name: names::path_segment,
    validate,
    unowned: &["spec"],
    subresources: &[
        Subresource {
            name: "status",
            restored: &["spec"],
            unowned: &["spec", "status.conditions"],
            prepare: prepare_status,
            validate: |request| validate_status(request, &["Approved", "Denied"]),
        },
        Subresource {
            name: "approval",
            restored: &["spec", "status.certificate"],
            unowned: &["spec", "status.certificate"],
            prepare: time_conditions,
            validate: |request| validate_status(request, &[]),
        },
    ],
    selectable: &[("spec.signerName", |request| request.at("spec.signerName").text().to_owned())],
    ..Strategy::PLAIN
};

const USAGES: &[&str] = &[
    "any",
    "cert sign",
    "client auth",
    "code signing",
    "content commitment",
    "crl sign",
    "data encipherment",
    "decipher only",
    "digital signature",
    "email protection",
    "encipher only",
    "ipsec end system",
    "ipsec tunnel",
    "ipsec user",
    "key agreement",
    "key encipherment",
    "microsoft sgc",
    "netscape sgc",
    "ocsp signing",
    "s/mime",
    "server auth",
    "signing",
    "timestamping",
];

/// The conditions that settle a request for good.
const FINAL: [&str; 3] = ["Approved", "Denied", "Failed"];

/// The requester is whoever sends the request. Later changes are ignored.
fn prepare(request: &mut Fields, context: &mut Context) -> Result<(), Status> {
    if let Some(old) = context.old {
        request.set("spec", old["spec"].clone());
        return Ok(());
    }
    let mut spec = request.object("spec");
    spec.set("username", context.user.name.as_str());
    spec.set("uid", context.user.uid.as_str());
    spec.set("groups", json!(context.user.groups));
    spec.set("extra", json!(context.user.extra));
    Ok(())
}

fn validate(request: At) {
    let spec = request.field("spec");
    let encoded = spec.field("request");
    if !request.is_update()
        && let Err(problem) = check_request(&pem_blocks::decode(encoded.value()))
    {
        encoded.fault_showing(Fault::Invalid, encoded.value().clone(), problem);
    }
    distinct(spec.field("usages").required().each(|usage| _ = usage.one_of(USAGES)));
    spec.field("signerName").required().check(signer);
    let lifetime = spec.field("expirationSeconds");
    if lifetime.exists() && lifetime.int() < 600 {
        lifetime.invalid("may not specify a duration less than 600 seconds (10 minutes)");
    }
}

fn check_request(blocks: &[Block]) -> Result<(), String> {
    let block = blocks.first().filter(|block| block.tag == "CERTIFICATE REQUEST");
    let request = SigningRequest::parse(&block.ok_or("PEM block type must be CERTIFICATE REQUEST")?.bytes)?;
    Ok(request.check_signature()?)
}

fn signer(name: At) {
    if name.str() == "kubernetes.io/legacy-unknown" {
        name.invalid("the legacy signerName is not allowed via this API version");
    } else {
        signer_name(name);
    }
}

fn of_type<'a>(conditions: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    conditions.items().iter().filter(move |condition| condition["type"] == kind)
}

/// Only `approval` changes a verdict: here, one that is sent back keeps its stored form.
fn prepare_status(request: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let old = context.old.map_or(&Value::Null, |old| old.at("status.conditions"));
    for mut condition in request.object("status").each("conditions") {
        let kind = condition.str("type").to_owned();
        if let Some(Value::Object(stored)) = of_type(old, &kind).next().filter(|_| FINAL[..2].contains(&kind.as_str()))
        {
            condition.map().clone_from(stored);
        }
    }
    time_conditions(request, context)
}

fn time_conditions(request: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let (old, now) = (context.old.map_or(&Value::Null, |old| old.at("status.conditions")), context.sources.now_text());
    for mut condition in request.object("status").each("conditions") {
        let stored = of_type(old, condition.str("type")).find(|stored| stored["status"] == *condition.get("status"));
        let since = stored.and_then(|stored| stored["lastTransitionTime"].as_str()).unwrap_or(&now).to_owned();
        condition.default("lastUpdateTime", now.as_str());
        condition.default("lastTransitionTime", since);
    }
    Ok(())
}

/// `reserved` are the conditions that this write may not add.
fn validate_status(request: At, reserved: &[&str]) {
    let (conditions, certificate) =
        (request.field("status").field("conditions"), request.field("status").field("certificate"));
    let mut verdict = None;
    for condition in conditions.items() {
        let (kind, status) = (condition.field("type").required().str(), condition.field("status").required());
        status.one_of(if FINAL.contains(&kind) { &["True"] } else { &["False", "True", "Unknown"] });
        if FINAL[..2].contains(&kind) && *verdict.get_or_insert(kind) != kind {
            conditions.fault_showing(Fault::Invalid, kind, "Approved and Denied conditions are mutually exclusive");
        }
    }
    distinct_in(conditions, "type");
    if certificate.exists() && certificate.changed() {
        issued(certificate);
    }
    let counts =
        |kind| [conditions.old().unwrap_or(&Value::Null), conditions.value()].map(|list| of_type(list, kind).count());
    for kind in FINAL.into_iter().filter(|kind| matches!(counts(kind), [had, has] if has < had)) {
        conditions.forbidden(format_args!("updates may not remove a condition of type \"{kind}\""));
    }
    for kind in reserved.iter().filter(|kind| matches!(counts(kind), [had, has] if has > had)) {
        conditions.forbidden(format_args!("updates may not add a condition of type \"{kind}\""));
    }
    if certificate.changed() && certificate.old().is_some_and(|old| !old.is_blank()) {
        certificate.forbidden("updates may not modify existing certificate content");
    }
}

fn issued(certificate: At) {
    let blocks = pem_blocks::decode(certificate.value());
    let problem = |block: &Block| match block {
        Block { tag, .. } if tag != "CERTIFICATE" => {
            Some(format!("only CERTIFICATE PEM blocks are allowed, found {}", Quoted(tag)))
        }
        Block { has_headers: true, .. } => Some("no PEM block headers are permitted".to_owned()),
        Block { bytes, .. } if bytes.is_empty() => {
            Some("found CERTIFICATE PEM block containing 0 certificates".to_owned())
        }
        Block { bytes, .. } => Certificate::check_all(bytes).err().map(String::from),
    };
    let none = blocks.is_empty().then(|| "must contain at least one CERTIFICATE PEM block".to_owned());
    if let Some(problem) = blocks.iter().find_map(problem).or(none) {
        certificate.fault_showing(Fault::Invalid, "<certificate data>", problem);
    }
}
