//! The question that an authorizer answers: `authorizer.Attributes` and `RequestInfo` in Kubernetes.

use std::borrow::Cow;

use crate::go::Quoted;
use crate::request::{Method, Qualified, Request, Status, User};
use crate::selector::FieldSelector;
use crate::validation::names;

/// Who wants to do what.
pub(crate) struct Attributes<'a> {
    pub(crate) user: &'a User,
    pub(crate) verb: &'a str,
    pub(crate) object: Object<'a>,
}

pub(crate) enum Object<'a> {
    Resource(Resource<'a>),
    /// A URL that names no resource, such as `/healthz`.
    Path(&'a str),
}

/// What is not named is empty. The resource need not exist.
#[derive(Clone, Default)]
pub(crate) struct Resource<'a> {
    pub(crate) group: &'a str,
    pub(crate) resource: &'a str,
    pub(crate) subresource: &'a str,
    pub(crate) namespace: &'a str,
    pub(crate) name: Cow<'a, str>,
}

impl<'a> Attributes<'a> {
    pub(crate) fn resource(user: &'a User, verb: &'a str, resource: Resource<'a>) -> Attributes<'a> {
        Attributes { user, verb, object: Object::Resource(resource) }
    }

    pub(crate) fn path(user: &'a User, verb: &'a str, path: &'a str) -> Attributes<'a> {
        Attributes { user, verb, object: Object::Path(path) }
    }

    /// What a request needs. It is read from the URL alone, so a refusal does not tell what exists.
    pub(crate) fn of(request: &'a Request) -> Attributes<'a> {
        let segments: Vec<&str> = request.path.split('/').filter(|segment| !segment.is_empty()).collect();
        let (group, rest) = match &segments[..] {
            ["api", _, rest @ ..] if !rest.is_empty() => ("", rest),
            ["apis", group, _, rest @ ..] if !rest.is_empty() => (*group, rest),
            _ => return Attributes::path(request.user(), http_verb(request.method), &request.path),
        };
        let (verb_in_url, rest) = match rest {
            [verb @ ("watch" | "proxy"), rest @ ..] => (Some(*verb), rest),
            _ => (None, rest),
        };
        // A Namespace lies in itself, so a RoleBinding can grant access to it.
        let (namespace, rest) = match rest {
            ["namespaces", name] | ["namespaces", name, "status" | "finalize", ..] => (*name, rest),
            ["namespaces", name, rest @ ..] => (*name, rest),
            _ => ("", rest),
        };
        let [resource, name, subresource] = [0, 1, 2].map(|at| rest.get(at).copied().unwrap_or_default());
        let subresource = if verb_in_url == Some("proxy") { "" } else { subresource };
        let mut resource = Resource { group, resource, subresource, namespace, name: name.into() };
        let verb = verb_in_url.unwrap_or_else(|| match request.method {
            Method::Get if name.is_empty() => {
                resource.name = selected_name(request).unwrap_or_default().into();
                if request.flag("watch") == Some(true) { "watch" } else { "list" }
            }
            Method::Delete if name.is_empty() => "deletecollection",
            Method::Post => "create",
            Method::Put => "update",
            method => http_verb(method),
        });
        Attributes::resource(request.user(), verb, resource)
    }

    /// The namespace whose RoleBindings count, or else empty.
    pub(super) fn namespace(&self) -> &str {
        match &self.object {
            Object::Resource(resource) => resource.namespace,
            Object::Path(_) => "",
        }
    }

    /// The 403 for one who may not do this.
    pub(super) fn forbidden(&self, reason: &str) -> Status {
        let what = match &self.object {
            Object::Path(path) => format!("path {}", Quoted(path)),
            Object::Resource(resource) => {
                let place = match resource.namespace {
                    "" => "at the cluster scope".to_owned(),
                    namespace => format!("in the namespace {}", Quoted(namespace)),
                };
                format!("resource {} in API group {} {place}", Quoted(&resource.joined()), Quoted(resource.group))
            }
        };
        let cause = format!("User {} cannot {} {what}", Quoted(&self.user.name), self.verb);
        let mut cause = cause.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        if !reason.is_empty() {
            cause = format!("{cause}: {reason}");
        }
        match &self.object {
            Object::Path(_) => Status::new(403, "Forbidden", format!("forbidden: {cause}")).with_causes(Vec::new()),
            Object::Resource(Resource { group, resource, name, .. }) => {
                Status::forbidden(Qualified { name: resource, group }, name, cause)
            }
        }
    }
}

impl Resource<'_> {
    /// The resource as a rule names it: `pods`, `pods/log`.
    pub(super) fn joined(&self) -> Cow<'_, str> {
        match self.subresource {
            "" => self.resource.into(),
            subresource => format!("{}/{subresource}", self.resource).into(),
        }
    }
}

fn http_verb(method: Method) -> &'static str {
    match method {
        Method::Get => "get",
        Method::Post => "post",
        Method::Put => "put",
        Method::Patch => "patch",
        Method::Delete => "delete",
    }
}

/// The one object to which a list or a watch is narrowed.
fn selected_name(request: &Request) -> Option<String> {
    let selector: FieldSelector = request.param("fieldSelector")?.parse().ok()?;
    selector.required("metadata.name").filter(|name| names::path_segment(name).is_empty()).map(str::to_owned)
}
