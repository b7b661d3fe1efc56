//! The options of a delete, and the one among them that asks to remove an object which cannot be read.

use kmend_merge::tree::{Value, json};
use kmend_schema::{Gate, Release, Type};

use super::body::Format;
use super::writer::Writer;
use super::{decode, options, update};
use crate::access::{Attributes, Resource};
use crate::go::Quoted;
use crate::object::Read;
use crate::object::normalize::normalize;
use crate::request::{Body, Cause, Qualified, Request, Status};
use crate::validation::Fault;

const POLICIES: [&str; 3] = ["Foreground", "Background", "Orphan"];
const UNSAFE: &str = "ignoreStoreReadErrorWithClusterBreakingPotential";
const UNSAFE_VERB: &str = "unsafe-delete-ignore-read-errors";

pub(super) struct Options {
    pub(super) dry_run: bool,
    pub(super) grace_period: Option<i64>,
    policy: Option<String>,
    /// The older way to choose a policy.
    pub(super) orphans: Option<bool>,
    pub(super) preconditions: Value,
    sent: Value,
}

impl Options {
    /// The options are in the body or, if that is empty, in the query.
    pub(super) fn parse(request: &Request, release: Release) -> Result<Options, Status> {
        if !matches!(&request.body, Body::Empty) && !matches!(&request.body, Body::Bytes(bytes) if bytes.is_empty()) {
            let sent = read(Format::of(&request.content_type, release)?, &request.body, release);
            let refuse = if release.minor() >= 35 { Status::bad_request } else { Status::unexplained };
            return Options::checked(sent.map_err(refuse)?, release);
        }
        let (uid, version) = (request.param("uid"), request.param("resourceVersion"));
        let sent = json!({
            "dryRun": options::dry_runs(request),
            "gracePeriodSeconds": request.number("gracePeriodSeconds")?,
            "propagationPolicy": request.param("propagationPolicy"),
            "orphanDependents": request.flag("orphanDependents"),
            "preconditions": uid.or(version).map(|_| json!({"uid": uid, "resourceVersion": version})),
            UNSAFE: request.flag(UNSAFE),
        });
        Options::of(sent, release)
    }

    /// Reads the `deleteOptions` of an Eviction of this name.
    pub(super) fn of_eviction(sent: Value, name: &str, release: Release) -> Result<Options, Status> {
        if sent[UNSAFE] == true && release.has(Gate::AllowUnsafeMalformedObjectDeletion) {
            let mut fault = unsafe_fault("can not be set for pod eviction, try after removing the option");
            fault.field.insert_str(0, "deleteOptions.");
            return Err(Status::invalid(Qualified { name: "Eviction", group: "policy" }, name, vec![fault]));
        }
        Options::of(sent, release)
    }

    pub(super) fn of(mut sent: Value, release: Release) -> Result<Options, Status> {
        normalize(&mut sent, ty(release)).map_err(Status::bad_request)?;
        Options::checked(sent, release)
    }

    fn checked(mut sent: Value, release: Release) -> Result<Options, Status> {
        if !release.has(Gate::AllowUnsafeMalformedObjectDeletion) {
            sent.as_object_mut().map(|fields| fields.remove(UNSAFE));
        }
        let (policy, orphans) = (sent["propagationPolicy"].as_str(), sent["orphanDependents"].as_bool());
        let mut faults = Vec::new();
        if let Some(policy) = policy {
            let both = "orphanDependents and deletionPropagation cannot be both set";
            faults.extend(orphans.map(|_| Fault::Invalid.at("propagationPolicy", Some(&policy.into()), both)));
            if !POLICIES.contains(&policy) {
                faults.push(Fault::unsupported("propagationPolicy", policy, &[&POLICIES[..], &["nil"]].concat()));
            }
        }
        let dry_runs: Vec<&str> = sent["dryRun"].items().iter().map(Read::text).collect();
        faults.extend(options::dry_run_fault(&dry_runs));
        if sent[UNSAFE] == true {
            let others = ["dryRun", "propagationPolicy", "orphanDependents", "gracePeriodSeconds", "preconditions"];
            let clashes = |name: &&str| !sent[*name].is_null() && (*name != "dryRun" || release.minor() < 37);
            let clash = |name| unsafe_fault(&format!("cannot be set together with .{name}"));
            faults.extend(others.into_iter().filter(clashes).map(clash));
        }
        Status::check_options("DeleteOptions", faults)?;
        Ok(Options {
            dry_run: !dry_runs.is_empty(),
            grace_period: sent["gracePeriodSeconds"].as_i64().map(|seconds| if seconds < 0 { 1 } else { seconds }),
            policy: policy.map(str::to_owned),
            orphans,
            preconditions: sent["preconditions"].clone(),
            sent,
        })
    }

    pub(super) fn of_write(&self) -> options::Options {
        options::Options::of_delete(self.dry_run, self.sent.clone())
    }

    pub(super) fn policy(&self) -> Option<&str> {
        self.orphans.map(|orphans| if orphans { "Orphan" } else { "Background" }).or(self.policy.as_deref())
    }

    pub(super) fn check_for_collection(&self) -> Result<(), Status> {
        let problem = "is not allowed with DELETECOLLECTION, try again after removing the option";
        let fault = (self.sent[UNSAFE] == true).then(|| unsafe_fault(problem));
        Status::check_options("DeleteOptions", fault.into_iter().collect())
    }

    /// An unsafe delete is only for an object that the server cannot decode, so kmend refuses every one.
    pub(super) fn check_for_object(&self, writer: &Writer) -> Result<(), Status> {
        if self.sent[UNSAFE] != true {
            return Ok(());
        }
        let (target, resource) = (writer.target, writer.target.served.resource());
        if &*target.served.group_resource == "namespaces" || resource.group == "rbac.authorization.k8s.io" {
            return Err(Status::internal(format_args!("no unsafe deleter provided, can not honor {UNSAFE}")));
        }
        let (namespace, name) = (target.namespace.as_str(), target.name.as_str().into());
        let asked = Resource { group: resource.group, resource: resource.name, subresource: "", namespace, name };
        let decision = writer.state.authorizer().authorize(&Attributes::resource(writer.user, UNSAFE_VERB, asked))?;
        Err(if !decision.allowed {
            let cause = format!("not permitted to do \"{UNSAFE_VERB}\", reason: {}", decision.reason);
            Status::forbidden(resource, &target.name, cause)
        } else if target.served.release.minor() >= 37 {
            writer.existing()?;
            update::invalid_in_storage(
                target,
                "unsafe deletion is not allowed because the object is decodable from storage",
            )
        } else {
            let fault =
                unsafe_fault("is exclusively used to delete corrupt object(s), try again by removing this option");
            Status::invalid(resource, &target.name, vec![fault])
        })
    }
}

fn ty(release: Release) -> &'static Type {
    release.kind("v1", "DeleteOptions").unwrap_or(Type::any())
}

fn unsafe_fault(problem: &str) -> Cause {
    Fault::Invalid.at(UNSAFE, Some(&true.into()), problem)
}

/// A body may name any API version, but no other kind.
fn read(format: Format, body: &Body, release: Release) -> Result<Value, String> {
    let mut sent = decode::document(format, body).map_err(|unreadable| unreadable.cause)?.value;
    normalize(&mut sent, ty(release))?;
    let (api_version, kind) = (sent["apiVersion"].as_str().unwrap_or("meta.k8s.io/v1"), sent["kind"].text());
    if api_version.matches('/').count() > 1 {
        return Err(format!("unexpected GroupVersion string: {api_version}"));
    }
    if !matches!(kind, "" | "DeleteOptions") {
        return Err(format!("no kind {} is registered for version {}", Quoted(kind), Quoted(api_version)));
    }
    Ok(sent)
}
