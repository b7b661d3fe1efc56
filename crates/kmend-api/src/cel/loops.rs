//! Recognises the macros that bind variables: those that the parser has expanded, and those that it takes for calls.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, ComprehensionExpr, Expr, operators};

use super::syntax::Issue;
use super::tree::Fold;

pub(super) struct Macro<'e> {
    pub(super) fold: Fold,
    pub(super) range: &'e IdedExpr,
    pub(super) variables: Vec<&'e str>,
    pub(super) filter: Option<&'e IdedExpr>,
    pub(super) body: &'e IdedExpr,
}

fn call(expr: &IdedExpr) -> (&str, &[IdedExpr]) {
    if let Expr::Call(call) = &expr.expr { (&call.func_name, &call.args) } else { ("", &[]) }
}

/// The item that a step of the form `result + [item]` adds.
fn appended(step: &IdedExpr) -> Option<&IdedExpr> {
    if let Expr::List(list) = &call(step).1.get(1)?.expr { list.elements.first() } else { None }
}

pub(super) fn of_expansion(expansion: &ComprehensionExpr) -> Option<Macro<'_>> {
    let (fold, filter, body) = match call(&expansion.loop_step) {
        (operators::LOGICAL_AND, [_, test]) => (Fold::All, None, test),
        (operators::LOGICAL_OR, [_, test]) => (Fold::Exists, None, test),
        (operators::CONDITIONAL, [test, step, _]) => {
            appended(step).map_or((Fold::ExistsOne, None, test), |item| (Fold::List, Some(test), item))
        }
        _ => (Fold::List, None, appended(&expansion.loop_step)?),
    };
    Some(Macro { fold, range: &expansion.iter_range, variables: vec![&expansion.iter_var], filter, body })
}

pub(super) fn of_call(call: &CallExpr) -> Option<Result<Macro<'_>, Issue>> {
    let (fold, count) = match (call.func_name.as_str(), call.args.len()) {
        ("all", 3) => (Fold::All, 2),
        ("exists", 3) => (Fold::Exists, 2),
        ("existsOne" | "exists_one", 3) => (Fold::ExistsOne, 2),
        ("transformList", 3 | 4) => (Fold::List, 2),
        ("transformMap", 3 | 4) => (Fold::Map, 2),
        ("transformMapEntry", 3 | 4) => (Fold::Entries, 2),
        ("sortBy", 2) => (Fold::Sort, 1),
        ("optMap", 2) => (Fold::Optional, 1),
        ("optFlatMap", 2) => (Fold::FlatOptional, 1),
        _ => return None,
    };
    let (range, (body, rest)) = (call.target.as_deref()?, call.args.split_last()?);
    let mut variables = Vec::new();
    for variable in &rest[..count] {
        match &variable.expr {
            Expr::Ident(name) if !variables.contains(&name.as_str()) => variables.push(name.as_str()),
            Expr::Ident(name) => return Some(Err(Issue::new(variable.id, format!("duplicate variable name: {name}")))),
            _ => return Some(Err(Issue::new(variable.id, "argument must be a simple name"))),
        }
    }
    Some(Ok(Macro { fold, range, variables, filter: rest.get(count), body }))
}
