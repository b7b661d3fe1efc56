//! The questions that admission can put to the authorizer.

use std::rc::Rc;

use super::{Cost, Function};
use crate::cel::expression::Failure;
use crate::cel::inputs::{Check, Decision};
use crate::cel::value::{NO_OVERLOAD, Outcome, Stage, Val};
use crate::request::User;
use crate::validation::names;

const NARROW: &str = "ResourceCheck.(string) -> ResourceCheck";
/// So much that an expression can ask twice, and no more.
const QUESTION: Cost = Cost::Fixed { cost: 350_000, parses: false };

pub(super) const ALL: &[Function] = &[
    ("serviceAccount", "Authorizer.(string, string) -> Authorizer", Cost::Unit, service_account),
    ("path", "Authorizer.(string) -> PathCheck", Cost::Unit, |a| {
        needed(&a[1], "path")?;
        with(a, Stage::Path, |check, path| check.path = path)
    }),
    ("group", "Authorizer.(string) -> GroupCheck", Cost::Unit, |a| {
        with(a, Stage::Group, |check, group| check.group = group)
    }),
    ("resource", "GroupCheck.(string) -> ResourceCheck", Cost::Unit, |a| {
        needed(&a[1], "resource")?;
        with(a, Stage::Resource, |check, resource| {
            (check.resource, check.subresource) = (resource, String::new());
            (check.namespace, check.name) = Default::default();
        })
    }),
    ("subresource", NARROW, Cost::Unit, |a| with(a, Stage::Resource, |check, text| check.subresource = text)),
    ("namespace", NARROW, Cost::Unit, |a| with(a, Stage::Resource, |check, text| check.namespace = text)),
    ("name", NARROW, Cost::Unit, |a| with(a, Stage::Resource, |check, text| check.name = text)),
    // RBAC takes no notice of selectors.
    ("fieldSelector", NARROW, Cost::Selector, |a| Ok(a[0].clone())),
    ("labelSelector", NARROW, Cost::Selector, |a| Ok(a[0].clone())),
    ("check", "PathCheck.(string) -> Decision; ResourceCheck.(string) -> Decision", QUESTION, |a| {
        let check = check(&a[0])?;
        Ok(Val::Decision((check.authorize)(check, a[1].text()?).into()))
    }),
    ("allowed", "Decision.() -> bool", Cost::Unit, |a| Ok(decision(&a[0])?.allowed.into())),
    ("errored", "Decision.() -> bool", Cost::Unit, |a| Ok(decision(&a[0])?.error.is_some().into())),
    ("reason", "Decision.() -> string", Cost::Unit, |a| Ok(decision(&a[0])?.reason.clone().into())),
    ("error", "Decision.() -> string", Cost::Unit, |a| Ok(decision(&a[0])?.error.clone().unwrap_or_default().into())),
];

fn check<'v, 'a>(value: &'v Val<'a>) -> Result<&'v Check<'a>, Failure> {
    if let Val::Check(_, check) = value { Ok(check) } else { Err(NO_OVERLOAD.into()) }
}

fn decision<'v>(value: &'v Val) -> Result<&'v Decision, Failure> {
    if let Val::Decision(decision) = value { Ok(decision) } else { Err(NO_OVERLOAD.into()) }
}

fn needed(text: &Val, what: &str) -> Result<(), Failure> {
    if text.text()?.trim().is_empty() { Err(format!("{what} must not be empty").into()) } else { Ok(()) }
}

/// The check in the first argument, changed by the text in the second.
fn with<'a>(args: &[Val<'a>], stage: Stage, change: impl FnOnce(&mut Check, String)) -> Outcome<'a> {
    let mut changed = check(&args[0])?.clone();
    change(&mut changed, args[1].text()?.to_owned());
    Ok(Val::Check(stage, Rc::new(changed)))
}

fn service_account<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let name = args[2].text()?;
    if !names::dns_subdomain(name).is_empty() {
        return Err("Invalid service account name".into());
    }
    if !names::dns_label(args[1].text()?).is_empty() {
        return Err("Invalid service account namespace".into());
    }
    with(args, Stage::Authorizer, |check, namespace| {
        let groups = ["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")];
        check.user = User::new(format!("system:serviceaccount:{namespace}:{name}"), groups);
    })
}
