//! What a server says of itself: its groups, versions and resources, its release and its health.

pub(crate) mod accept;
pub(crate) mod catalog;
pub(crate) mod debug_pages;
mod documents;
pub(crate) mod etag;
pub(crate) mod openapi;

use std::sync::Arc;

use kmend_schema::Release;
use serde::Serialize;
use serde_json::json;

use crate::crd::Definition;
use crate::request::{Method, Request, Response, Status, YAML};
use catalog::{Group, GroupVersion};

pub(crate) const TEXT: &str = "text/plain; charset=utf-8";
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
const HEALTH: [&str; 3] = ["healthz", "livez", "readyz"];
/// The checks that probes ask for by name. A server that answers passes them all.
const CHECKS: [&str; 3] = ["ping", "log", "etcd"];

/// Gives the definitions that are served in one group, or in all.
pub(crate) type Definitions<'a> = &'a dyn Fn(Option<&str>) -> Result<Vec<Arc<Definition>>, Status>;

/// The answer to a request for one of these routes; `None` for any other.
pub(crate) fn answer(
    request: &Request,
    release: Release,
    definitions: Definitions,
) -> Option<Result<Response, Status>> {
    let path = request.path.strip_prefix('/')?;
    let mut segments = path.strip_suffix('/').unwrap_or(path).split('/');
    let route: [Option<&str>; 4] = std::array::from_fn(|_| segments.next());
    let answer = match route {
        [Some(""), None, ..] => index(release, definitions),
        [Some("version"), None, ..] => indented(&documents::version(release)),
        [Some(route), check, None, _] if HEALTH.contains(&route) => Ok(health(request, route, check)),
        [Some("api"), None, ..] => core(request, release),
        [Some("apis"), None, ..] => named_groups(request, release, definitions),
        [Some("api"), Some(version), None, _] => group(request, release, &[], "", Some(version)),
        [Some("apis"), Some(name), version, None] if !name.is_empty() => {
            definitions(Some(name)).and_then(|definitions| group(request, release, &definitions, name, version))
        }
        _ => return None,
    };
    Some(answer.and_then(|response| if response.is_success() { only_read(request, response) } else { Ok(response) }))
}

/// What a path gets that no part of the server has claimed.
pub(crate) fn no_such_page() -> Response {
    text(404, "404 page not found\n")
}

fn text(code: u16, text: impl Into<String>) -> Response {
    Response::new(code, text.into()).with_content_type(TEXT)
}

fn only_read(request: &Request, response: Response) -> Result<Response, Status> {
    match request.method {
        Method::Get => Ok(response),
        _ => Err(Status::method_not_allowed()),
    }
}

fn health(request: &Request, route: &str, check: Option<&str>) -> Response {
    match check {
        Some(check) if !CHECKS.contains(&check) => no_such_page(),
        None if request.param("verbose").is_some() => {
            text(200, CHECKS.map(|check| format!("[+]{check} ok\n")).concat() + route + " check passed\n")
        }
        _ => text(200, "ok"),
    }
}

fn index(release: Release, definitions: Definitions) -> Result<Response, Status> {
    let fixed = ["api", "apis", "openapi/v2", "openapi/v3", "version"];
    let mut paths: Vec<String> = fixed.iter().chain(&HEALTH).map(|path| format!("/{path}")).collect();
    paths.extend(debug_pages::paths(release).map(str::to_owned));
    for group in catalog::groups(release, &definitions(None)?, None) {
        paths.extend((!group.name.is_empty()).then(|| format!("/apis/{}", group.name)));
        paths.extend(group.versions.iter().map(GroupVersion::path));
    }
    paths.sort();
    indented(&json!({"paths": paths}))
}

fn core(request: &Request, release: Release) -> Result<Response, Status> {
    match Form::asked(request, true)? {
        Form::Aggregated => aggregated(request, &catalog::groups(release, &[], Some(""))),
        form => form.write(&documents::core_versions()),
    }
}

fn named_groups(request: &Request, release: Release, definitions: Definitions) -> Result<Response, Status> {
    let definitions = definitions(None)?;
    let mut groups = catalog::groups(release, &definitions, None);
    groups.retain(|group| !group.name.is_empty());
    match Form::asked(request, true)? {
        Form::Aggregated => aggregated(request, &groups),
        form => form.write(&documents::group_list(&groups)),
    }
}

fn group(
    request: &Request,
    release: Release,
    custom: &[Arc<Definition>],
    name: &str,
    version: Option<&str>,
) -> Result<Response, Status> {
    let Some(group) = catalog::groups(release, custom, Some(name)).pop() else { return Ok(no_such_page()) };
    let Some(version) = version else { return Form::asked(request, false)?.write(&documents::group(&group)) };
    match group.versions.iter().find(|served| served.version == version) {
        Some(served) => Form::asked(request, false)?.write(&documents::resource_list(served)),
        None if group.versions[0].resources[0].is_custom() => Ok(no_such_page()),
        None => Err(Status::no_such_path()),
    }
}

fn aggregated(request: &Request, groups: &[Group]) -> Result<Response, Status> {
    let body = line(&documents::aggregated(groups))?;
    let response = etag::tagged(request, &etag::hash(&body), || Response::new(200, body).with_content_type(AGGREGATED));
    Ok(response.with_header("cache-control", "public"))
}

fn line(document: &impl Serialize) -> Result<String, Status> {
    Ok(serde_json::to_string(document).map_err(Status::internal)? + "\n")
}

fn indented(document: &impl Serialize) -> Result<Response, Status> {
    Ok(Response::new(200, serde_json::to_string_pretty(document).map_err(Status::internal)?))
}

/// How a document is to be written.
enum Form {
    Json,
    Yaml,
    Aggregated,
}

impl Form {
    fn asked(request: &Request, aggregates: bool) -> Result<Form, Status> {
        let form = |choice: accept::Choice| {
            let json = choice.takes_json();
            match ["g", "v", "as"].map(|name| choice.param(name)) {
                ["", "", ""] if json => Some(Form::Json),
                ["", "", ""] if choice.covers(YAML) => Some(Form::Yaml),
                ["apidiscovery.k8s.io", "v2", "APIGroupDiscoveryList"] if json && aggregates => Some(Form::Aggregated),
                _ => None,
            }
        };
        accept::choices(&request.accept).into_iter().find_map(form).ok_or_else(accept::none_is_served)
    }

    fn write(self, document: &impl Serialize) -> Result<Response, Status> {
        Ok(match self {
            Form::Yaml => Response::new(200, kmend_manifest::to_yaml(&json!(document))).with_content_type(YAML),
            Form::Json | Form::Aggregated => Response::new(200, line(document)?),
        })
    }
}
