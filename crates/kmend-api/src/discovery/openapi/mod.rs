//! OpenAPI documents: one of version 3 for each group and version, and one of version 2 for all.
//!
//! Each is built when it is first asked for. Its hash comes from what it is built of, so the index builds none.

mod builtin;
mod custom;
mod document;
mod paths;
mod protobuf;

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use kmend_schema::Release;
use serde_json::{Map, Value, json};

use super::catalog::{self, GroupVersion, Origin};
use super::{Definitions, TEXT, accept, etag};
use crate::request::{JSON, Request, Response, Status};
pub use builtin::Describe;
use builtin::{Dialect, Style};
use document::Encoding;

const V2: &str = "/openapi/v2";
const V3: &str = "/openapi/v3";
const V2_PROTOBUF: &str = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
/// What clients ask for, though it is no valid media type.
const V2_PROTOBUF_ASKED: &str = "application/com.github.proto-openapi.spec.v2@v1.0+protobuf";
/// Documents of version 3 are kept up to this size in all, since some may be of groups that are gone.
const MOST_KEPT_BYTES: usize = 16 << 20;

/// The documents built so far, by path and media type, each with its hash.
#[derive(Default)]
pub(crate) struct Documents(Mutex<Built>);

type Built = HashMap<(String, &'static str), (String, Bytes)>;

impl Documents {
    /// The answer to a request for a document or the index; `None` for any other.
    pub(crate) fn answer(
        &self,
        request: &Request,
        definitions: Definitions,
        release: Release,
        describe: Describe,
    ) -> Option<Result<Response, Status>> {
        let within = match request.path.strip_prefix(V3) {
            Some(within) if within.is_empty() || within.starts_with('/') => Some(within.trim_end_matches('/')),
            _ if request.path == V2 => None,
            _ => return None,
        };
        let group = within.and_then(|within| within.strip_prefix("/apis/")?.split('/').next());
        Some(definitions(group).map(|definitions| {
            let groups = catalog::groups(release, &definitions, group);
            let versions: Vec<&GroupVersion> = groups.iter().flat_map(|group| &group.versions).collect();
            let style = Style { dialect: Dialect::V3, release, describe };
            match within {
                None => self.v2(request, &versions, Style { dialect: Dialect::V2, ..style }),
                Some("") => self.index(request, &versions, style),
                Some(path) => match versions.iter().find(|version| version.path() == path) {
                    Some(version) => self.v3(request, version, style),
                    None => etag::bare(404),
                },
            }
        }))
    }

    fn index(&self, request: &Request, versions: &[&GroupVersion], style: Style) -> Response {
        let entry = |version: &&GroupVersion| {
            let path = version.path();
            let url = format!("{V3}{path}?hash={}", hash(&[version], style));
            (path[1..].to_owned(), json!({"serverRelativeURL": url}))
        };
        let paths: Map<String, Value> = versions.iter().map(entry).collect();
        self.built().retain(|(path, _), _| path == V2 || paths.contains_key(&path[1..]));
        let body = kmend_manifest::to_json(&json!({"paths": paths}));
        etag::tagged(request, &etag::hash(&body), || Response::new(200, body).with_content_type(TEXT))
    }

    fn v3(&self, request: &Request, version: &GroupVersion, style: Style) -> Response {
        if !accept::choices(&request.accept).iter().any(|choice| choice.covers(JSON)) {
            return etag::bare(406);
        }
        let (path, hash) = (version.path(), hash(&[version], style));
        let asked = request.param("hash").filter(|asked| !asked.is_empty());
        if asked.is_some_and(|asked| asked != hash) {
            return etag::bare(301).with_header("location", format!("{V3}{path}?hash={hash}"));
        }
        let build = |encoding| document::build(&[version], style, encoding);
        let response = self.serve(request, (path, JSON), &hash, build);
        match asked {
            // Go's clients keep a document for as long as `Expires` says, and take no `max-age` in its place.
            Some(_) => {
                let expiry = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(365 * 24);
                let expiry = expiry.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
                response.with_header("cache-control", "public, immutable").with_header("expires", expiry)
            }
            None => response,
        }
    }

    fn v2(&self, request: &Request, versions: &[&GroupVersion], style: Style) -> Response {
        let offers = [(JSON, JSON), (V2_PROTOBUF, V2_PROTOBUF), (V2_PROTOBUF_ASKED, V2_PROTOBUF)];
        let offer = |choice: accept::Choice| offers.into_iter().find(|(asked, _)| choice.covers(asked));
        let Some((_, media_type)) = accept::choices(&request.accept).into_iter().find_map(offer) else {
            return etag::bare(406);
        };
        let build = |encoding| document::build(versions, style, encoding);
        self.serve(request, (V2.to_owned(), media_type), &hash(versions, style), build)
    }

    fn serve(
        &self,
        request: &Request,
        key: (String, &'static str),
        hash: &str,
        build: impl Fn(Encoding) -> Vec<u8>,
    ) -> Response {
        etag::tagged(request, hash, || {
            let media_type = key.1;
            let kept = self.built().get(&key).filter(|(kept, _)| kept == hash).map(|(_, body)| body.clone());
            let body = kept.unwrap_or_else(|| {
                self.built().remove(&key);
                let body = Bytes::from(build(if media_type == JSON { Encoding::Json } else { Encoding::Protobuf }));
                let mut built = self.built();
                let sizes = built.iter().filter(|((path, _), _)| path != V2).map(|(_, (_, body))| body.len());
                if sizes.sum::<usize>() > MOST_KEPT_BYTES {
                    built.retain(|(path, _), _| path == V2);
                }
                built.insert(key, (hash.to_owned(), body.clone()));
                body
            });
            Response::new(200, body).with_content_type(media_type)
        })
    }

    fn built(&self) -> MutexGuard<'_, Built> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Changes whenever the document of these versions would.
fn hash(versions: &[&GroupVersion], style: Style) -> String {
    let sample = (style.describe)(kmend_schema::builtin::object_meta().name(), None);
    let mut sources = format!("{} {:?} {sample:?}", env!("CARGO_PKG_VERSION"), style.release);
    for version in versions {
        sources += &version.path();
        for resource in &version.resources {
            if let Origin::Custom(definition, served) = resource.origin {
                let names = [&definition.name, &definition.kind, &definition.list_kind];
                let routes = [definition.namespaced, definition.terminating, served.has_status, served.scale.is_some()];
                let schema = etag::hash(served.schema_text());
                let _ = write!(sources, " {names:?} {routes:?} {:?} {schema}", served.selectable);
            }
        }
    }
    etag::hash(sources)
}
