//! Service-account tokens: what they claim, and when they end. In Kubernetes this is `pkg/serviceaccount`.

use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use bytes::Bytes;
use jiff::Timestamp;
use kmend_merge::tree::{Value, json};

use super::authentication::{Authenticator, Verdict};
use super::signing_key::SigningKey;
use crate::go::Quoted;
use crate::object::Read;
use crate::request::{Qualified, Status, User};
use crate::store::{Draft, Key, Transaction};
use crate::validation::names;

/// For so many seconds a token outlasts its expiry, and the start of its object's deletion.
const LEEWAY: i64 = 60;

const INVALIDATED: &str = "service account token has been invalidated";

impl Authenticator<'_> {
    /// A token for a ServiceAccount, by the `spec` of a valid TokenRequest.
    pub(crate) fn issue(self, account: &Value, spec: &Value, now: Timestamp) -> Result<String, Status> {
        let (namespace, name) = (account["metadata"]["namespace"].text(), account["metadata"]["name"].text());
        let mut bound = json!({"namespace": namespace, "serviceaccount": identity(account)});
        if !spec["boundObjectRef"].is_null() {
            self.bind(&mut bound, &spec["boundObjectRef"])?;
        }
        let claims = json!({
            "aud": spec["audiences"],
            "exp": now.as_second() + spec["expirationSeconds"].int(),
            "iat": now.as_second(),
            "iss": *self.settings.issuer,
            "jti": self.sources.uid(),
            "kubernetes.io": bound,
            "nbf": now.as_second(),
            "sub": User::of_service_account(namespace, name).name,
        });
        self.key_or_new()?.sign(&claims)
    }

    /// Adds the object with which the token is to end.
    fn bind(self, bound: &mut Value, reference: &Value) -> Result<(), Status> {
        let [api_version, kind, name, uid] = ["apiVersion", "kind", "name", "uid"].map(|key| reference[key].text());
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let (claim, resource, namespace) = match (group, kind) {
            ("", "Pod") => ("pod", "pods", bound["namespace"].text()),
            ("", "Secret") => ("secret", "secrets", bound["namespace"].text()),
            ("", "Node") => ("node", "nodes", ""),
            _ => {
                let message = format!("cannot bind token to object of type {group}/{version}, Kind={kind}");
                return Err(Status::bad_request(message));
            }
        };
        if name.is_empty() {
            return Err(Status::bad_request("Name parameter required."));
        }
        if let Some(problem) = names::path_segment(name).first() {
            return Err(Status::bad_request(format!("Name parameter invalid: {}: {problem}", Quoted(name))));
        }
        let object = self.find(resource, namespace, name)?;
        let object = object.ok_or_else(|| Status::not_found(Qualified { name: resource, group: "" }, name))?;
        if kind == "Pod" {
            let account = bound["serviceaccount"]["name"].text();
            if object["spec"]["serviceAccountName"].text() != account {
                return Err(Status::bad_request(format!(
                    "cannot bind token for serviceaccount {} to pod running with different serviceaccount name.",
                    Quoted(account)
                )));
            }
            if let Some(node) = object["spec"]["nodeName"].as_str() {
                bound["node"] = self.find("nodes", "", node)?.map_or(json!({"name": node}), |node| identity(&node));
            }
        }
        if !uid.is_empty() && object["metadata"]["uid"] != uid {
            let cause = format!(
                "the UID in the bound object reference ({uid}) does not match the UID in record. The object might \
                 have been deleted and then recreated"
            );
            return Err(Status::conflict(Qualified { name: kind, group: "" }, name, cause));
        }
        bound[claim] = identity(&object);
        Ok(())
    }

    pub(super) fn verify(self, token: &str, audiences: &[&str]) -> Result<Verdict, Status> {
        let Some(claims) = claims_of(token).filter(|claims| claims["iss"] == *self.settings.issuer) else {
            return Ok(Verdict::Unknown);
        };
        if !self.key()?.is_some_and(|key| key.has_signed(token)) {
            return Ok(Verdict::Refused("go-jose/go-jose: error in cryptographic primitive".to_owned()));
        }
        let own: Vec<&str> = claims["aud"].items().iter().map(Read::text).collect();
        let shared: Vec<String> = audiences.iter().filter(|one| own.contains(one)).map(|&one| one.into()).collect();
        let now = self.sources.now().as_second();
        let problem = if shared.is_empty() {
            let [own, wanted] = [&own[..], audiences].map(super::escalation::quoted_list);
            Some(format!("token audiences {own} is invalid for the target audiences {wanted}"))
        } else if now + LEEWAY < claims["nbf"].int() {
            Some("service account token is not valid yet".to_owned())
        } else if now - LEEWAY > claims["exp"].int() {
            Some("service account token has expired".to_owned())
        } else {
            self.lost_object(&claims["kubernetes.io"], now)?
        };
        Ok(problem.map_or_else(|| Verdict::Known(user_of(&claims), shared), Verdict::Refused))
    }

    /// What has become of the ServiceAccount or the bound object, if it is not there any more.
    fn lost_object(self, bound: &Value, now: i64) -> Result<Option<String>, Status> {
        let is_long_deleted = |metadata: &Value| {
            metadata["deletionTimestamp"].text().parse().is_ok_and(|time: Timestamp| time.as_second() < now - LEEWAY)
        };
        let (namespace, name) = (bound["namespace"].text(), bound["serviceaccount"]["name"].text());
        let Some(account) = self.find("serviceaccounts", namespace, name)? else {
            return Ok(Some(format!("serviceaccounts {} not found", Quoted(name))));
        };
        let (found, claimed) = (account["metadata"]["uid"].text(), bound["serviceaccount"]["uid"].text());
        if found != claimed {
            return Ok(Some(format!("service account UID ({found}) does not match claim ({claimed})")));
        }
        if is_long_deleted(&account["metadata"]) {
            return Ok(Some(format!("service account {namespace}/{name} has been deleted")));
        }
        // A Pod's token names its Node too, and outlives it.
        let kinds = [("secret", "secrets", namespace), ("pod", "pods", namespace), ("node", "nodes", "")];
        let Some((claim, resource, namespace)) = kinds.into_iter().find(|(claim, ..)| !bound[claim].is_null()) else {
            return Ok(None);
        };
        let Some(object) = self.find(resource, namespace, bound[claim]["name"].text())? else {
            return Ok(Some(INVALIDATED.to_owned()));
        };
        let (found, claimed) = (object["metadata"]["uid"].text(), bound[claim]["uid"].text());
        Ok(match found == claimed {
            true => is_long_deleted(&object["metadata"]).then(|| INVALIDATED.to_owned()),
            false => {
                Some(format!("{claim} UID ({found}) does not match service account {claim} ref claim ({claimed})"))
            }
        })
    }

    fn find(self, resource: &str, namespace: &str, name: &str) -> Result<Option<Value>, Status> {
        Ok(self.store.get(&Key::new(resource, namespace, name))?.map(|record| record.object()).transpose()?)
    }

    /// The key that the server was given, or else the store's own if it has made one.
    fn key(self) -> Result<Option<Arc<SigningKey>>, Status> {
        if self.settings.key.is_some() {
            return Ok(self.settings.key.clone());
        }
        let Some(record) = self.store.get(&place_of_key())? else { return Ok(None) };
        let key = SigningKey::from_pem(record.object()?["pem"].text().as_bytes());
        Ok(Some(Arc::new(key.map_err(Status::internal)?)))
    }

    /// Processes that share a store end up with one key, whichever of them commits first.
    fn key_or_new(self) -> Result<Arc<SigningKey>, Status> {
        loop {
            if let Some(key) = self.key()? {
                return Ok(key);
            }
            let mut transaction = Transaction::new(self.store);
            if transaction.get(&place_of_key())?.is_none() {
                let object = json!({"metadata": {}, "pem": SigningKey::generate_pem()?});
                transaction.stage(place_of_key(), Some(Draft::new(&object, Bytes::new())))?;
                transaction.commit()?;
            }
        }
    }
}

fn place_of_key() -> Key {
    Key::new("keys.internal", "", "service-accounts")
}

fn identity(object: &Value) -> Value {
    json!({"name": object["metadata"]["name"], "uid": object["metadata"]["uid"]})
}

/// What a JWT claims, whoever has signed it.
fn claims_of(token: &str) -> Option<Value> {
    let [_, claims, _] = token.splitn(4, '.').collect::<Vec<_>>()[..] else { return None };
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(claims).ok()?).ok()
}

fn user_of(claims: &Value) -> User {
    let bound = &claims["kubernetes.io"];
    let mut user = User::of_service_account(bound["namespace"].text(), bound["serviceaccount"]["name"].text());
    user.uid = bound["serviceaccount"]["uid"].text().to_owned();
    let mut note =
        |key: &str, value: String| user.extra.insert(format!("authentication.kubernetes.io/{key}"), vec![value]);
    note("credential-id", format!("JTI={}", claims["jti"].text()));
    for (claim, part) in [("pod", "name"), ("pod", "uid"), ("node", "name"), ("node", "uid")] {
        if let Some(value) = bound[claim][part].as_str() {
            note(&format!("{claim}-{part}"), value.to_owned());
        }
    }
    user
}

/// The node to which a service account's token is bound, by itself or through its Pod.
pub(super) fn bound_node(user: &User) -> Option<&str> {
    match user.extra.get("authentication.kubernetes.io/node-name")?.as_slice() {
        [node] if user.service_account().is_some() => Some(node),
        _ => None,
    }
}
