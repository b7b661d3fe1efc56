//! A request: its method, URL, headers and body.

use std::borrow::Cow;
use std::sync::Arc;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::{Body, JSON, Route, Status, User};

/// An HTTP method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Reads, lists or watches.
    Get,
    /// Creates.
    Post,
    /// Replaces.
    Put,
    /// Patches or applies.
    Patch,
    /// Deletes.
    Delete,
}

impl Method {
    /// Its name in HTTP.
    pub fn as_str(self) -> &'static str {
        match self {
            Method::Get => "GET",
            Method::Post => "POST",
            Method::Put => "PUT",
            Method::Patch => "PATCH",
            Method::Delete => "DELETE",
        }
    }
}

/// The four ways to patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PatchType {
    /// JSON Patch (RFC 6902).
    Json,
    /// JSON merge patch (RFC 7386).
    Merge,
    /// Strategic merge patch.
    Strategic,
    /// Server-side apply.
    Apply,
}

impl PatchType {
    pub(crate) const ALL: [PatchType; 4] = [PatchType::Json, PatchType::Merge, PatchType::Strategic, PatchType::Apply];

    /// The `Content-Type` that asks for it.
    pub fn media_type(self) -> &'static str {
        match self {
            PatchType::Json => "application/json-patch+json",
            PatchType::Merge => "application/merge-patch+json",
            PatchType::Strategic => "application/strategic-merge-patch+json",
            PatchType::Apply => "application/apply-patch+yaml",
        }
    }
}

/// A request to an API server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The method.
    pub method: Method,
    /// The path, not percent-encoded and without a query.
    pub path: String,
    /// The query's parameters, not percent-encoded.
    pub query: Vec<(String, String)>,
    /// The body's media type. Empty means JSON.
    pub content_type: Cow<'static, str>,
    /// The `Accept` header. Empty means JSON.
    pub accept: Cow<'static, str>,
    /// The `User-Agent` header, which names the field manager of a write that names none.
    pub user_agent: Cow<'static, str>,
    /// The `If-None-Match` header.
    pub if_none_match: Option<String>,
    /// The body.
    pub body: Body,
    user: Option<Arc<User>>,
    pub(crate) impersonated: Option<Arc<User>>,
    pub(crate) is_traced: bool,
}

/// What may not stand as it is in a URL's path.
const NOT_IN_PATH: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

impl Request {
    /// A request without a body. `path` is taken as it is; see [`Request::from_url`] for one with a query.
    pub fn new(method: Method, path: impl Into<String>) -> Request {
        Request {
            method,
            path: path.into(),
            query: Vec::new(),
            content_type: Cow::Borrowed(""),
            accept: Cow::Borrowed(""),
            user_agent: Cow::Borrowed(""),
            if_none_match: None,
            body: Body::Empty,
            user: None,
            impersonated: None,
            is_traced: false,
        }
    }

    /// A request for a percent-encoded path and query, such as `/api/v1/pods?limit=5`.
    pub fn from_url(method: Method, url: &str) -> Request {
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let query = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        Request { query, ..Request::new(method, percent_decode_str(path).decode_utf8_lossy()) }
    }

    /// Reads an object or a list.
    pub fn get(path: impl Into<String>) -> Request {
        Request::new(Method::Get, path)
    }

    /// Creates an object.
    pub fn post(path: impl Into<String>, object: Value) -> Request {
        Request::new(Method::Post, path).with_body(JSON, object)
    }

    /// Replaces an object.
    pub fn put(path: impl Into<String>, object: Value) -> Request {
        Request::new(Method::Put, path).with_body(JSON, object)
    }

    /// Patches an object.
    pub fn patch(path: impl Into<String>, patch_type: PatchType, patch: impl Into<Body>) -> Request {
        Request::new(Method::Patch, path).with_body(patch_type.media_type(), patch)
    }

    /// Deletes an object or a collection.
    pub fn delete(path: impl Into<String>) -> Request {
        Request::new(Method::Delete, path)
    }

    /// Sets the body and its media type.
    pub fn with_body(mut self, content_type: impl Into<Cow<'static, str>>, body: impl Into<Body>) -> Request {
        self.content_type = content_type.into();
        self.body = body.into();
        self
    }

    /// Adds a query parameter.
    pub fn with_param(mut self, name: &str, value: impl Into<String>) -> Request {
        self.query.push((name.to_owned(), value.into()));
        self
    }

    /// Sets the `Accept` header.
    pub fn with_accept(mut self, accept: impl Into<Cow<'static, str>>) -> Request {
        self.accept = accept.into();
        self
    }

    /// Says who makes the request, for an [`Api`](crate::Api), which takes the caller's word for it. A real cluster
    /// goes by the credentials of the connection instead.
    pub fn with_user(mut self, user: impl Into<Arc<User>>) -> Request {
        self.user = Some(user.into());
        self
    }

    /// Asks an [`Api`](crate::Api) to act as another user, as `--as` does. The request's own user must be allowed to
    /// impersonate them. They get the groups that a server adds, such as `system:authenticated`.
    pub fn impersonating(mut self, user: impl Into<Arc<User>>) -> Request {
        self.impersonated = Some(user.into());
        self
    }

    /// Asks an [`Api`](crate::Api) for the [trace](crate::trace) of this write. A real cluster gives none.
    pub fn with_trace(self) -> Request {
        Request { is_traced: true, ..self }
    }

    /// Who makes the request. Unless [`Request::with_user`] has named another, it is `admin`, in `system:masters`.
    pub fn user(&self) -> &User {
        self.user.as_deref().unwrap_or(User::admin())
    }

    /// The first value of a query parameter.
    pub fn param(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// Whether it asks for a stream of changes, which [`Api::watch`](crate::Api::watch) gives.
    pub fn is_watch(&self) -> bool {
        let watches = |route: Route| route.watches || route.name.is_empty() && self.flag("watch") == Some(true);
        self.method == Method::Get && Route::parse(&self.path).is_some_and(watches)
    }

    /// A boolean parameter. All but `0` and `false` is true.
    pub(crate) fn flag(&self, name: &str) -> Option<bool> {
        self.param(name).map(|text| text != "0" && !text.eq_ignore_ascii_case("false"))
    }

    pub(crate) fn number(&self, name: &str) -> Result<Option<i64>, Status> {
        let refuse = |text| Status::bad_request(format!("strconv.ParseInt: parsing {text:?}: invalid syntax"));
        self.param(name).map(|text| text.parse().map_err(|_| refuse(text))).transpose()
    }

    /// The path and query, percent-encoded.
    pub fn url(&self) -> String {
        let path = utf8_percent_encode(&self.path, NOT_IN_PATH).to_string();
        if self.query.is_empty() {
            return path;
        }
        path + "?" + &form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.query).finish()
    }
}
