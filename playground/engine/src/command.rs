//! A kmend command, which can be run on a cluster and written as a shell line.

use std::sync::{Arc, Mutex, PoisonError};

use kmend_api::{Cluster, PatchType, Request};
use kmend_client::advice::Reviewer;
use kmend_client::apply::{self, Mode, ServerSide};
use kmend_client::patch::{self, Patch};
use kmend_client::{Error, Invocation, Item, Outcome, Selection, Session, Source, Validation, WriteOptions};
use kmend_client::{create, last_applied, replace, scale};
use serde_json::json;

use crate::scenario::PatchKind;
use crate::shell::quoted;

#[derive(Clone)]
pub(crate) enum Command {
    CreateNamespace(String),
    Create(Arc<Source>),
    Apply(Arc<Source>),
    ServerSideApply { file: Arc<Source>, manager: String, force: bool },
    SetLastApplied(Arc<Source>),
    Replace(Arc<Source>),
    Patch { target: Item, kind: PatchKind, file: Arc<Source>, of_status: bool },
    // `kmend scale` cannot name a manager, so with one this is the patch that it would send.
    Scale { target: Item, replicas: u32, manager: String },
}

/// What a command would print.
#[derive(Default)]
pub(crate) struct Output {
    /// kubectl's word for each object that was written, such as `patched`.
    pub(crate) actions: Vec<&'static str>,
    pub(crate) errors: Vec<Error>,
    /// The known traps that the write meets.
    pub(crate) traps: Vec<Error>,
    pub(crate) warnings: Vec<String>,
}

impl Command {
    /// The file that it reads.
    pub(crate) fn file(&self) -> Option<&Arc<Source>> {
        match self {
            Command::CreateNamespace(_) | Command::Scale { .. } => None,
            Command::Create(file) | Command::Apply(file) | Command::SetLastApplied(file) => Some(file),
            Command::Replace(file) | Command::ServerSideApply { file, .. } | Command::Patch { file, .. } => Some(file),
        }
    }

    /// Its line for a POSIX shell.
    pub(crate) fn line(&self) -> String {
        let file = self.file().map_or("", |file| file.name());
        match self {
            Command::CreateNamespace(name) => format!("kmend create namespace -- {}", quoted(name)),
            Command::Create(_) => format!("kmend create -f {file}"),
            Command::Apply(_) => format!("kmend apply -f {file}"),
            Command::ServerSideApply { manager, force, .. } => {
                let manager = (!manager.is_empty()).then(|| format!(" --field-manager={}", quoted(manager)));
                let force = if *force { " --force-conflicts" } else { "" };
                format!("kmend apply --server-side{}{force} -f {file}", manager.unwrap_or_default())
            }
            Command::SetLastApplied(_) => format!("kmend apply set-last-applied --create-annotation -f {file}"),
            Command::Replace(_) => format!("kmend replace -f {file}"),
            Command::Patch { target, kind, of_status, .. } => {
                let subresource = if *of_status { " --subresource=status" } else { "" };
                format!("kmend patch {}{subresource} --type={} --patch-file {file}", address(target), kind.name())
            }
            Command::Scale { target, replicas, manager } if manager.is_empty() => {
                format!("kmend scale {} --replicas={replicas}", address(target))
            }
            Command::Scale { target, replicas, manager } => {
                let (target, manager, patch) = (address(target), quoted(manager), scaling(*replicas));
                format!("kmend patch {target} --subresource=scale --field-manager={manager} --type=merge -p '{patch}'")
            }
        }
    }

    /// Its options, if it is an apply.
    pub(crate) fn applying(&self) -> Option<apply::Options> {
        let mut options = apply::Options::default();
        options.write = strict();
        match self {
            Command::Apply(_) => {}
            Command::ServerSideApply { manager, force, .. } => {
                let mut mode = ServerSide::default();
                mode.force_conflicts = *force;
                options.mode = Mode::ServerSide(mode);
                options.write.field_manager = Some(manager.clone()).filter(|name| !name.is_empty());
            }
            _ => return None,
        }
        Some(options)
    }

    /// Runs it as the `kmend` program would. To look for traps changes no outcome here, and takes time.
    pub(crate) fn run(&self, cluster: &dyn Cluster, looks_for_traps: bool) -> Output {
        let (traps, warnings) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
        let results = {
            let reviewer = Reviewer::new(|trap| push(&traps, trap.clone()));
            let warn = |warning: &str| push(&warnings, warning.to_owned());
            let session = session_on(cluster).on_warning(&warn);
            let session = if looks_for_traps { session.with_reviewer(&reviewer) } else { session };
            let session = match self {
                Command::Patch { target, .. } | Command::Scale { target, .. } if target.resource.namespaced => {
                    session.with_namespace(&target.namespace, true)
                }
                _ => session,
            };
            self.verb(&session).unwrap_or_else(|error| vec![Err(error)])
        };
        let mut output = Output { traps: taken(traps), warnings: taken(warnings), ..Output::default() };
        for result in results {
            match result {
                Ok(outcome) => output.actions.push(outcome.action.as_str()),
                Err(error) => output.errors.push(error),
            }
        }
        output
    }

    fn verb(&self, session: &Session) -> Result<Vec<Result<Outcome, Error>>, Error> {
        let files = Selection::of(self.file().cloned());
        let named = |target: &Item| Selection::named([target.to_string()]);
        match self {
            Command::CreateNamespace(name) => {
                let request = Request::post("/api/v1/namespaces", json!({"metadata": {"name": name}}));
                session.send(request.with_param("fieldManager", "kubectl-create")).map(|_| Vec::new())
            }
            Command::Create(_) => {
                let mut options = create::Options::default();
                options.write = strict();
                create::create(session, &files, &options)
            }
            Command::Apply(_) | Command::ServerSideApply { .. } => {
                apply::apply(session, &files, &self.applying().unwrap_or_default())
            }
            Command::SetLastApplied(_) => {
                let mut options = last_applied::Options::default();
                options.create = true;
                last_applied::set(session, &files, &options)
            }
            Command::Replace(_) => {
                let mut options = replace::Options::default();
                options.write = strict();
                let results = replace::replace(session, &files, &options)?;
                Ok(results.into_iter().map(|result| result.map(|replacement| replacement.outcome)).collect())
            }
            Command::Patch { target, kind, file, of_status } => {
                let mut options = patch::Options::default();
                options.subresource = of_status.then(|| "status".to_owned());
                patch::patch(session, &named(target), &Patch::parse(Arc::clone(file), kind.patch_type())?, &options)
            }
            Command::Scale { target, replicas, manager } if !manager.is_empty() => {
                let mut options = patch::Options::default();
                (options.subresource, options.write.field_manager) = (Some("scale".to_owned()), Some(manager.clone()));
                let patch = Patch::parse(Source::new("--patch", scaling(*replicas)), PatchType::Merge)?;
                patch::patch(session, &named(target), &patch, &options)
            }
            Command::Scale { target, replicas, .. } => {
                let mut options = scale::Options::default();
                options.replicas = *replicas;
                scale::scale(session, &named(target), &options)
            }
        }
    }
}

/// A session whose advice comes with shell lines.
pub(crate) fn session_on(cluster: &dyn Cluster) -> Session<'_> {
    let mut invocation = Invocation::default();
    invocation.program = vec!["kmend".to_owned()];
    Session::new(cluster).with_invocation(invocation)
}

/// The shell words that name an object.
pub(crate) fn address(item: &Item) -> String {
    match item.namespace.as_str() {
        "" | "default" => quoted(&item.to_string()),
        namespace => format!("{} --namespace={}", quoted(&item.to_string()), quoted(namespace)),
    }
}

fn scaling(replicas: u32) -> String {
    json!({"spec": {"replicas": replicas}}).to_string()
}

/// The commands that read manifests refuse unknown fields unless a flag says otherwise.
fn strict() -> WriteOptions {
    let mut options = WriteOptions::default();
    options.validation = Some(Validation::Strict);
    options
}

pub(crate) fn push<T>(list: &Mutex<Vec<T>>, item: T) {
    list.lock().unwrap_or_else(PoisonError::into_inner).push(item);
}

pub(crate) fn taken<T>(list: Mutex<Vec<T>>) -> Vec<T> {
    list.into_inner().unwrap_or_else(PoisonError::into_inner)
}
