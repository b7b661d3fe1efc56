//! The query of a create, an update or a patch.

use kmend_merge::tree::Value;

use crate::go::quote::is_printable;
use crate::request::{Cause, Method, PatchType, Request, Status};
use crate::validation::Fault;
use crate::validation::meta::{LONGEST_MANAGER, manager_faults};

#[derive(Clone)]
pub(super) struct Options {
    pub(super) dry_run: bool,
    pub(super) manager: String,
    pub(super) force: bool,
    pub(super) strictness: Strictness,
    pub(super) patch_type: Option<PatchType>,
    /// Those that admission is shown, as the request gave them.
    pub(super) sent: Value,
}

/// What becomes of unknown and repeated fields.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strictness {
    Ignore,
    Warn,
    Strict,
}

impl Options {
    pub(super) fn parse(request: &Request, patch_type: Option<PatchType>) -> Result<Options, Status> {
        let (manager, force) = (request.param("fieldManager").unwrap_or_default(), request.flag("force"));
        let is_apply = patch_type == Some(PatchType::Apply);
        let mut faults = Vec::new();
        if is_apply && manager.is_empty() {
            faults.push(Fault::Required.at("fieldManager", None, "is required for apply patch"));
        } else if !is_apply && patch_type.is_some() && force.is_some() {
            faults.push(Fault::Forbidden.at("force", None, "may not be specified for non-apply patch"));
        }
        faults.extend(manager_faults("fieldManager", manager));
        let dry_runs = dry_runs(request);
        faults.extend(dry_run_fault(&dry_runs));
        let strictness = match request.param("fieldValidation").unwrap_or_default() {
            "Ignore" => Strictness::Ignore,
            "Strict" => Strictness::Strict,
            "" | "Warn" => Strictness::Warn,
            other => {
                faults.push(Fault::unsupported("fieldValidation", other, &["", "Ignore", "Strict", "Warn"]));
                Strictness::Warn
            }
        };
        let kind = match request.method {
            Method::Post => "CreateOptions",
            Method::Put => "UpdateOptions",
            _ => "PatchOptions",
        };
        Status::check_options(kind, faults)?;
        let manager = if manager.is_empty() { manager_from(&request.user_agent) } else { manager.to_owned() };
        let given = |name| Some((name, Value::from(request.param(name).filter(|text| !text.is_empty())?)));
        let dry_run = (!dry_runs.is_empty()).then(|| ("dryRun", dry_runs.as_slice().into()));
        let sent = ["fieldManager", "fieldValidation"].into_iter().filter_map(given).chain(dry_run).collect();
        Ok(Options { sent, dry_run: !dry_runs.is_empty(), manager, force: force == Some(true), strictness, patch_type })
    }

    pub(super) fn of_delete(dry_run: bool, sent: Value) -> Options {
        Options {
            sent,
            dry_run,
            manager: String::new(),
            force: false,
            strictness: Strictness::Ignore,
            patch_type: None,
        }
    }

    pub(super) fn is_apply(&self) -> bool {
        self.patch_type == Some(PatchType::Apply)
    }
}

pub(super) fn dry_runs(request: &Request) -> Vec<&str> {
    request.query.iter().filter(|(name, _)| name == "dryRun").map(|(_, value)| value.as_str()).collect()
}

pub(super) fn dry_run_fault(values: &[&str]) -> Option<Cause> {
    values.iter().any(|value| *value != "All").then(|| Fault::unsupported("dryRun", values, &["All"]))
}

fn manager_from(user_agent: &str) -> String {
    let mut name: String =
        user_agent.chars().take_while(|letter| *letter != '/').filter(|letter| is_printable(*letter)).collect();
    name.truncate(name.floor_char_boundary(LONGEST_MANAGER));
    if name.is_empty() { "unknown".to_owned() } else { name }
}
