//! A TokenRequest: the `token` subresource of a ServiceAccount.

use jiff::SignedDuration;
use kmend_merge::server_side::Managers;
use kmend_merge::tree::{Value, json};

use super::decode::Decoded;
use super::writer::{Answer, Proposal, Writer};
use super::{admit, metadata, ownership};
use crate::go::time;
use crate::object::Read;
use crate::request::{Qualified, Status};
use crate::validation::Fault;

const KIND: Qualified = Qualified { name: "TokenRequest", group: "authentication.k8s.io" };

pub(super) fn issue(writer: &mut Writer, mut sent: Decoded) -> Result<Answer, Status> {
    let (state, target) = (writer.state, writer.target);
    metadata::place(&mut sent.object, target)?;
    let mut proposal = ownership::record(writer, None, sent, Managers::default())?;
    admit::mutate(writer, &mut proposal, None)?;
    let request = &mut proposal.object;
    if !["", &target.name].contains(&request["metadata"]["name"].text()) {
        let detail = "must match the service account name if specified";
        let fault = Fault::Invalid.at("metadata.name", Some(&request["metadata"]["name"]), detail);
        return Err(Status::invalid(KIND, &target.name, vec![fault]));
    }
    let (account, now) = (state.existing(target)?.object()?, state.sources.now());
    let (wanted, found) = (request["metadata"]["uid"].text(), account["metadata"]["uid"].text());
    if !wanted.is_empty() && wanted != found {
        let cause =
            format!("the UID in the token request ({wanted}) does not match the UID of the service account ({found})");
        return Err(Status::conflict(KIND, &target.name, cause));
    }
    let mut own = metadata::of(request);
    own.set("name", target.name.as_str());
    own.set("uid", found);
    own.set("creationTimestamp", time::text(now));
    if request["spec"]["audiences"].is_blank() {
        request["spec"]["audiences"] = json!([*state.settings.authentication.issuer]);
    }
    request["status"] = json!({"token": "", "expirationTimestamp": null});
    let lifetime = lifetime(&request["spec"]["expirationSeconds"])?;
    admit::validate(writer, &mut proposal, None)?;

    let Proposal { object: mut request, managers, .. } = proposal;
    let token = state.authenticator().issue(&account, &request["spec"], now)?;
    let expiry = now.checked_add(lifetime).map_err(Status::internal)?;
    request["status"] = json!({"token": token, "expirationTimestamp": time::text(expiry)});
    if !managers.is_empty() {
        request["metadata"]["managedFields"] = Value::from(&managers);
    }
    Ok(Answer::Document(request))
}

fn lifetime(seconds: &Value) -> Result<SignedDuration, Status> {
    let detail = match seconds.int() {
        ..600 => "may not specify a duration less than 10 minutes",
        0x1_0000_0001.. => "may not specify a duration larger than 2^32 seconds",
        seconds => return Ok(SignedDuration::from_secs(seconds)),
    };
    Err(Status::invalid(KIND, "", vec![Fault::Invalid.at("spec.expirationSeconds", Some(seconds), detail)]))
}
