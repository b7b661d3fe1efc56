//! From a request for a resource to the verb that answers it.

use kmend_merge::tree::json;
use kmend_schema::Type;

use crate::discovery::{self, accept};
use crate::object::Read;
use crate::read::{self, Presenter};
use crate::request::{JSON, Method, PROTOBUF, PatchType, Request, Response, Status, User, YAML};
use crate::resource::Target;
use crate::state::State;
use crate::store::Key;
use crate::{kinds, write};

/// The field manager of what a cluster writes by itself.
const OWN_MANAGER: &str = "kube-apiserver";

pub(crate) fn answer(state: &State, request: &Request) -> Response {
    let mut warnings = Vec::new();
    let target = state.target(request);
    if request.is_traced {
        state.tracer.start();
    }
    let answer = match &target {
        Ok(target) => {
            warnings.extend(target.served.deprecation().map(str::to_owned));
            run(state, target, request, &mut warnings).inspect_err(|status| {
                if status.hangs_up {
                    state.log(format!("{} {:?}: {status}", target.served.resource(), target.name));
                }
            })
        }
        Err(status) if *status == Status::no_such_path() && !is_builtin(state, request) => {
            Ok(discovery::no_such_page())
        }
        Err(status) => Err(status.clone()),
    };
    let mut seen = std::collections::HashSet::new();
    warnings.retain(|warning| seen.insert(warning.clone()));
    let ty = target.as_ref().ok().filter(|_| request.is_traced).map_or(Type::any(), |target| target.carried().ty);
    let trace = state.tracer.finish(ty, &warnings).map(Box::new);
    Response { warnings, uncalled: state.uncalled.take(), trace, ..answer.unwrap_or_else(Response::from) }
}

/// Whether a URL lies in a built-in group.
fn is_builtin(state: &State, request: &Request) -> bool {
    let mut segments = request.path.split('/').skip(1);
    match (segments.next(), segments.next()) {
        (Some("apis"), Some(group)) => state.settings.release.resources().any(|resource| resource.group == group),
        (root, _) => root == Some("api"),
    }
}

fn run(state: &State, target: &Target, request: &Request, warnings: &mut Vec<String>) -> Result<Response, Status> {
    let verb = verb(target, request)?;
    if target.served.as_builtin().is_some() {
        check_media_types(request)?;
    }
    let presenter = Presenter::negotiate(state, target, request)?;
    let mut answer = || match (verb, target.subresource.as_str()) {
        (_, "attach" | "exec" | "log" | "portforward" | "proxy") => {
            if target.subresource != "log" {
                write::admit_connection(state, target, request, warnings)?;
            }
            state.existing(target)?;
            Err(Status::bad_request(format!("kmend runs no containers, so it has no {}", target.subresource)))
        }
        ("get", "scale") => presenter.document(200, write::scale_of(target, &state.existing(target)?)?),
        ("get", _) => presenter.object(200, &state.existing(target)?),
        ("list", _) => presenter.list(&read::page(state, target, &read::Options::parse(target, request)?)?),
        ("deletecollection", _) => presenter.list(&write::delete_collection(state, target, request, warnings)?),
        _ => match write::run(state, target, request, warnings)? {
            (code, write::Answer::Object(record)) => presenter.object(code, &record),
            (code, write::Answer::Document(document)) => presenter.document(code, document),
        },
    };
    answer().or_else(|status| match status.hangs_up {
        true => Err(status),
        false => Ok(Response {
            refusal: status.refusal().cloned().map(Box::new),
            ..presenter.document(status.code, status.to_tree())?
        }),
    })
}

fn verb(target: &Target, request: &Request) -> Result<&'static str, Status> {
    let is_one = !target.name.is_empty();
    let spans_namespaces = target.served.is_namespaced() && target.namespace.is_empty();
    let verb = match request.method {
        Method::Get if request.is_watch() => {
            return Err(Status::bad_request("a watch cannot be answered in one piece"));
        }
        Method::Get if is_one => "get",
        Method::Get => "list",
        _ if spans_namespaces => "",
        Method::Post if !is_one || !target.subresource.is_empty() => "create",
        Method::Put if is_one => "update",
        Method::Patch if is_one => "patch",
        Method::Delete if is_one => "delete",
        Method::Delete => "deletecollection",
        _ => "",
    };
    let is_allowed = target.served.verbs(&target.subresource).is_some_and(|verbs| verbs.contains(&verb));
    match target.served.as_custom() {
        _ if is_allowed => Ok(verb),
        Some(_) if !verb.is_empty() => {
            let resource = target.served.resource();
            let message = format!("{verb} is not supported on resources of kind \"{resource}\"");
            Err(Status::new(405, "MethodNotAllowed", message).about(resource, ""))
        }
        _ => Err(Status::method_not_allowed()),
    }
}

/// The router of the built-in resources refuses these itself, in words of its own.
fn check_media_types(request: &Request) -> Result<(), Status> {
    let offered = [JSON, YAML, PROTOBUF];
    let is_patch = |known: &PatchType| request.content_type.trim_start().starts_with(known.media_type());
    if request.method == Method::Patch && !PatchType::ALL.iter().any(is_patch) {
        return Err(Status::new(415, "UnsupportedMediaType", "415: Unsupported Media Type"));
    }
    let is_acceptable =
        accept::choices(&request.accept).iter().any(|choice| offered.iter().any(|offer| choice.covers(offer)));
    let message = || format!("406: Not Acceptable\n\nAvailable representations: {}", offered.join(", "));
    if is_acceptable { Ok(()) } else { Err(Status::new(406, "NotAcceptable", message())) }
}

/// Fills an empty store with what a new cluster holds.
pub(crate) fn bootstrap(state: &State) -> Result<(), Status> {
    kinds::initial_objects(state.settings.service_range).into_iter().try_for_each(|object| create(state, object))
}

pub(crate) fn ensure_namespace(state: &State, name: &str) -> Result<(), Status> {
    if state.store.revision_of(&Key::new("namespaces", "", name))?.is_some() {
        return Ok(());
    }
    match create(state, json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})) {
        Err(status) if status.reason == "AlreadyExists" => Ok(()),
        outcome => outcome,
    }
}

/// A status that the create leaves out is written after it.
fn create(state: &State, object: kmend_merge::tree::Value) -> Result<(), Status> {
    let served = state.mapper.of_kind(&state.store, object["apiVersion"].text(), object["kind"].text())?;
    let served = served.ok_or_else(Status::no_such_path)?;
    let key = Key::new(served.group_resource.clone(), object["metadata"]["namespace"].text(), "");
    let own = |request: Request| {
        request.with_param("fieldManager", OWN_MANAGER).with_user(User::new("system:apiserver", ["system:masters"]))
    };
    let has_status_to_write = object.get("status").is_some() && served.guards_status();
    let mut target = Target::stored(served, &key);
    write::run(state, &target, &own(Request::post("", (&object).into())), &mut Vec::new())?;
    if has_status_to_write {
        (target.name, target.subresource) = (object["metadata"]["name"].text().to_owned(), "status".to_owned());
        write::run(state, &target, &own(Request::put("", (&object).into())), &mut Vec::new())?;
    }
    Ok(())
}
