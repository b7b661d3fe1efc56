//! `auth can-i`, `auth whoami` and `create token`.
//!
//! ```
//! use kmend_api::{Api, User};
//! use kmend_client::Session;
//! use kmend_client::auth::{self, Question};
//!
//! let api = Api::in_memory().impersonating(User::of_service_account("ci", "deployer"));
//! assert!(!auth::can_i(&Session::new(&api), &Question::new("get", "secrets"))?.allowed);
//! # Ok::<(), kmend_client::Error>(())
//! ```

use std::collections::BTreeMap;
use std::time::Duration;

use kmend_api::Request;
use serde_json::{Value, json};

use crate::error::{Error, ErrorKind};
use crate::json::{entries, text};
use crate::object::resource::is_segment;
use crate::session::Session;

const AUTHENTICATION: &str = "authentication.k8s.io/v1";
const AUTHORIZATION: &str = "authorization.k8s.io/v1";

const RESOURCE_VERBS: &str = "* get list watch create update patch delete deletecollection use bind escalate \
    impersonate approve sign attest proxy";
const URL_VERBS: &str = "* get put post head options delete patch";

/// What RBAC rules name, and no server serves.
const UNSERVED: [&str; 2] = ["users", "groups"];

/// What the session's user would like to do.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Question {
    /// The verb.
    pub verb: String,
    /// `TYPE`, `TYPE/NAME`, or a URL that starts with `/`.
    pub object: String,
    /// The subresource, or else empty.
    pub subresource: String,
    /// Whether it is about all namespaces, and not the session's.
    pub all_namespaces: bool,
}

/// The answer to a [`Question`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// Whether they may.
    pub allowed: bool,
    /// The cluster's reason, and what it could not evaluate, where it says.
    pub reasons: Vec<String>,
}

/// The verbs that a user has on one resource, one object or one URL.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Permission {
    /// The verbs.
    pub verbs: Vec<String>,
    /// The resource's API group.
    pub group: String,
    /// The resource, such as `pods` or `pods/log`. It is empty for a URL.
    pub resource: String,
    /// The one object that it is about, if it is not about all.
    pub name: Option<String>,
    /// The URL, if it is about one.
    pub url: Option<String>,
}

/// What a new service-account token is to be good for.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TokenSpec {
    /// Who may accept it. If there is nobody, it is for the API server.
    pub audiences: Vec<String>,
    /// How long it lasts, in whole seconds. Zero leaves that to the server.
    pub duration: Duration,
    /// The object with which it ends.
    pub bound: Option<BoundObject>,
}

/// A Pod, a Secret or a Node.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BoundObject {
    /// Its kind.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// The UID that it must have, or else empty.
    pub uid: String,
}

impl Question {
    /// A question about the session's namespace.
    pub fn new(verb: impl Into<String>, object: impl Into<String>) -> Question {
        Question { verb: verb.into(), object: object.into(), subresource: String::new(), all_namespaces: false }
    }
}

/// Asks whether the session's user may do something.
pub fn can_i(session: &Session, question: &Question) -> Result<Answer, Error> {
    let Question { verb, object, subresource, all_namespaces } = question;
    let is_url = object.starts_with('/');
    if is_url && !subresource.is_empty() {
        return Err(Error::new(format!("{object:?} is a URL, and has no subresource")));
    }
    if !(if is_url { URL_VERBS } else { RESOURCE_VERBS }).split(' ').any(|known| known == verb) {
        session.warn(&format!("{verb:?} is not a known verb"));
    }
    let spec = if is_url {
        json!({"nonResourceAttributes": {"verb": verb, "path": object}})
    } else {
        let (ty, name) = object.split_once('/').unwrap_or((object, ""));
        let (group, resource) = resource_meant(session, ty, *all_namespaces)?;
        let namespace = if *all_namespaces { "" } else { session.namespace() };
        json!({"resourceAttributes": {
            "verb": verb, "group": group, "resource": resource, "subresource": subresource, "name": name,
            "namespace": namespace,
        }})
    };
    let status = review(session, AUTHORIZATION, "SelfSubjectAccessReview", json!({"spec": spec}))?["status"].take();
    let reasons = ["reason", "evaluationError"].map(|key| text(&status[key]).to_owned());
    let reasons = reasons.into_iter().filter(|reason| !reason.is_empty()).collect();
    Ok(Answer { allowed: status["allowed"] == true, reasons })
}

/// As with kubectl, a type that is not served is asked about as it was written, in the core group.
fn resource_meant(session: &Session, ty: &str, all_namespaces: bool) -> Result<(String, String), Error> {
    if ty != "*" && !UNSERVED.contains(&ty) {
        match session.resource_named(ty) {
            Ok(found) => {
                if !found.namespaced && !all_namespaces {
                    session.warn(&format!("{} are in no namespace; give -A to ask as a request would", found.plural));
                }
                return Ok((found.group.clone(), found.plural.clone()));
            }
            Err(error) if error.kind() == ErrorKind::UnknownResource => session.warn(error.message()),
            Err(error) => return Err(error),
        }
    }
    Ok((String::new(), ty.to_owned()))
}

/// All that the session's user may do in its namespace, in kubectl's order.
pub fn permissions(session: &Session) -> Result<Vec<Permission>, Error> {
    let asked = json!({"spec": {"namespace": session.namespace()}});
    let status = review(session, AUTHORIZATION, "SelfSubjectRulesReview", asked)?["status"].take();
    if status["incomplete"] == true {
        session.warn(&format!("the list may be incomplete: {}", text(&status["evaluationError"])));
    }
    let mut verbs_of: BTreeMap<(&str, &str, Option<&str>), Vec<String>> = BTreeMap::new();
    for rule in entries(&status["resourceRules"]) {
        let names: Vec<Option<&str>> = words(&rule["resourceNames"]).map(Some).collect();
        for (group, resource) in pairs(&rule["apiGroups"], &rule["resources"]) {
            for name in if names.is_empty() { &[None][..] } else { &names } {
                let verbs = verbs_of.entry((group, resource, *name)).or_default();
                for verb in words(&rule["verbs"]) {
                    if !verbs.iter().any(|known| known == verb) {
                        verbs.push(verb.to_owned());
                    }
                }
            }
        }
    }
    let on_resources = verbs_of.into_iter().map(|((group, resource, name), verbs)| Permission {
        verbs,
        group: group.into(),
        resource: resource.into(),
        name: name.map(String::from),
        url: None,
    });
    let urls =
        entries(&status["nonResourceRules"]).iter().flat_map(|rule| pairs(&rule["nonResourceURLs"], &rule["verbs"]));
    let on_urls =
        urls.map(|(url, verb)| Permission { verbs: vec![verb.into()], url: Some(url.into()), ..Permission::default() });
    let mut all: Vec<Permission> = on_resources.chain(on_urls).collect();
    // kubectl sorts them as printed rules, in which a bracket ends each list.
    all.sort_by_cached_key(|Permission { verbs, group, resource, name, url }| {
        let [name, url] = [name, url].map(|word| word.as_deref().unwrap_or_default());
        format!("{}]{group}]{resource}]{name}]{url}]", verbs.join(" "))
    });
    Ok(all)
}

fn words(list: &Value) -> impl Iterator<Item = &str> {
    entries(list).iter().map(text)
}

fn pairs<'a>(firsts: &'a Value, seconds: &'a Value) -> impl Iterator<Item = (&'a str, &'a str)> {
    words(firsts).flat_map(move |first| words(seconds).map(move |second| (first, second)))
}

/// The SelfSubjectReview that says who the session's user is.
pub fn whoami(session: &Session) -> Result<Value, Error> {
    review(session, AUTHENTICATION, "SelfSubjectReview", json!({}))
}

/// The TokenRequest with a new token for a ServiceAccount in the session's namespace.
pub fn create_token(session: &Session, account: &str, token: &TokenSpec) -> Result<Value, Error> {
    if let Some(name) = [session.namespace(), account].into_iter().find(|name| !is_segment(name)) {
        return Err(Error::new(format!("{name:?} cannot be the name of a ServiceAccount or a namespace")));
    }
    if token.audiences.iter().any(String::is_empty) {
        return Err(Error::new("an audience cannot be empty"));
    }
    if token.duration.subsec_nanos() != 0 {
        return Err(Error::new("a token's duration is in whole seconds"));
    }
    let mut spec = json!({"audiences": token.audiences});
    if !token.duration.is_zero() {
        spec["expirationSeconds"] = token.duration.as_secs().into();
    }
    if let Some(BoundObject { kind, name, uid }) = &token.bound {
        spec["boundObjectRef"] = json!({"apiVersion": "v1", "kind": kind, "name": name, "uid": uid});
    }
    let path = format!("/api/v1/namespaces/{}/serviceaccounts/{account}/token", session.namespace());
    session.send(Request::post(path, json!({"apiVersion": AUTHENTICATION, "kind": "TokenRequest", "spec": spec})))
}

fn review(session: &Session, api_version: &str, kind: &str, mut review: Value) -> Result<Value, Error> {
    (review["apiVersion"], review["kind"]) = (api_version.into(), kind.into());
    session.send(Request::post(format!("/apis/{api_version}/{}s", kind.to_lowercase()), review))
}
