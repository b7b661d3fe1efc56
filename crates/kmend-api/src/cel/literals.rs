//! What the server refuses in the literals of a well-typed expression.

use cel::common::ast::operators;

use super::effort::Effort;
use super::expression::Failure;
use super::library::printf::{self, Piece};
use super::syntax::Issue;
use super::tree::{Entry, Kind, Node};
use super::ty::{self, Bindings, Ty};
use super::{cost, eval};
use crate::go::regexp::Pattern;

pub(super) fn check(root: &Node, types: &Bindings) -> Vec<Issue> {
    let mut walk = Walk { types, issues: Vec::new() };
    walk.visit(root, false);
    walk.issues
}

/// Why the server fails as it prepares an expression: it converts constants, and compiles constant patterns.
pub(super) fn unusable(node: &Node) -> Option<String> {
    match &node.kind {
        Kind::Pattern(pattern) => Pattern::problem(&pattern.source),
        Kind::StructName(name) => Some(format!("reference to undefined type: {name}")),
        _ => node
            .children()
            .into_iter()
            .find_map(unusable)
            .or_else(|| failed_conversion(node).or_else(|| unfit_index(node))),
    }
}

/// A constant index must be a string, a number or a boolean.
fn unfit_index(node: &Node) -> Option<String> {
    let Kind::Call { name: operators::INDEX | operators::OPT_INDEX, args, .. } = &node.kind else { return None };
    let index = args.get(1).filter(|index| cost::is_constant(index))?;
    eval::run(index, Vec::new(), &mut Effort::default()).0.ok()?.as_index().err().map(|problem| problem.to_string())
}

fn failed_conversion(node: &Node) -> Option<String> {
    let Kind::Call { name, args, .. } = &node.kind else { return None };
    let converts = ["bool", "double", "duration", "int", "string", "timestamp", "uint"].contains(name);
    match (converts && matches!(args[0].kind, Kind::Literal(_)))
        .then(|| eval::run(node, Vec::new(), &mut Effort::default()).0)
    {
        Some(Err(Failure::Error(problem))) => Some(problem),
        _ => None,
    }
}

struct Walk<'a> {
    types: &'a Bindings,
    issues: Vec<Issue>,
}

impl Walk<'_> {
    /// The values of a list or a map must be of one type, except within a call of `format`.
    fn visit(&mut self, node: &Node, mut may_mix: bool) {
        match &node.kind {
            Kind::List(items) if !may_mix => self.alike(items.iter().map(Entry::parts)),
            Kind::Map(entries) if !may_mix => {
                self.alike(entries.iter().map(|(key, _)| (key, false)));
                self.alike(entries.iter().map(|(_, entry)| entry.parts()));
            }
            Kind::Call { name, .. } if name.ends_with("{}") => may_mix = true,
            Kind::Call { name: "format", args, .. } => {
                may_mix = true;
                if let (Some(text), Kind::List(values)) = (args[0].text(), &args[1].kind) {
                    self.issues.extend(self.format(node.id, text, values).err());
                }
            }
            Kind::Call { name: name @ ("duration" | "timestamp"), args, .. } if failed_conversion(node).is_some() => {
                self.issues.push(Issue::new(args[0].id, format!("invalid {name} argument")));
            }
            Kind::Call { name: "matches", overloads, args }
                if overloads[0].is_method && args[1].text().and_then(Pattern::problem).is_some() =>
            {
                self.issues.push(Issue::new(args[1].id, "invalid matches argument"));
            }
            _ => {}
        }
        node.children().into_iter().for_each(|child| self.visit(child, may_mix));
    }

    /// Each value comes with whether it is an optional that stands for what it holds.
    fn alike<'n>(&mut self, values: impl Iterator<Item = (&'n Node, bool)>) {
        let mut typed = values.map(|(value, is_optional)| {
            let ty = self.types.settled(&value.ty);
            (value.id, ty.params().first().filter(|_| is_optional).unwrap_or(&ty).clone())
        });
        let Some((_, first)) = typed.next() else { return };
        let wanted = first.clone().unwrapped();
        let other =
            typed.find(|(_, ty)| ty.clone().unwrapped() != wanted && (ty.name(), first.name()) != ("type", "type"));
        self.issues.extend(other.map(|(id, ty)| Issue::new(id, format!("expected type '{first}' but found '{ty}'"))));
    }

    fn format(&self, call: u64, text: &str, values: &[Entry]) -> Result<(), Issue> {
        let mut used = 0;
        for piece in printf::pieces(text) {
            let Piece::Clause(verb, _) = piece.map_err(|problem| Issue::new(call, problem))? else { continue };
            let value = &values.get(used).ok_or_else(|| Issue::new(call, format!("index {used} out of range")))?.value;
            used += 1;
            self.fits(verb, value)?;
        }
        if used < values.len() {
            let problem =
                format!("too many arguments supplied to string.format (expected {used}, got {})", values.len());
            return Err(Issue::new(call, problem));
        }
        Ok(())
    }

    /// Whether a verb takes a value, and all that is in it if it is a literal.
    fn fits(&self, verb: char, value: &Node) -> Result<(), Issue> {
        let name = match self.types.settled(&value.ty) {
            Ty::Object(_) | Ty::Struct(_) => "object",
            ty => ty.name(),
        };
        if !name.is_empty() && name != ty::NULL {
            printf::takes(verb, name).map_err(|problem| Issue::new(value.id, problem))?;
        }
        match value.kind {
            Kind::List(_) | Kind::Map(_) => value.children().into_iter().try_for_each(|inner| self.fits(verb, inner)),
            _ => Ok(()),
        }
    }
}
