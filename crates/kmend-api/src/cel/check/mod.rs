//! The type checker: turns the parser's tree into one that can run, and gathers what the server would refuse.

mod initialisers;

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, ListExpr, LiteralValue, MapExpr, operators};
use foldhash::HashMap;

use super::expression::Environment;
use super::library::{self, Overload};
use super::literals;
use super::loops::{self, Macro};
use super::shape::{self, Shape};
use super::syntax::{self, Issue};
use super::tree::{Access, Entry, Fold, Kind, Loop, Node, Select};
use super::ty::{self, Bindings, Ty};
use super::value::Val;
use crate::go::regexp::Pattern;
use crate::json_schema::Schema;

/// Chains such as `.map(x, {x: x})` double a type's size with each link.
const LARGEST_TYPE: usize = 64;

/// The types of object that no schema describes, by name, each with its fields.
pub(super) type Records = HashMap<&'static str, HashMap<String, Ty>>;

#[derive(Default)]
pub(super) struct Checker<'a> {
    /// Whether `cel.bind(name, value, body)` is offered. An expression that has it can be checked, but not run.
    pub(super) has_bind: bool,
    /// Whether `Object{…}`, `JSONPatch{…}` and `jsonpatch.escapeKey` are offered, as they are in a mutation.
    pub(super) has_patch_types: bool,
    pub(super) environment: Environment,
    /// A loop's variable of that name counts too, as it does for the server.
    pub(super) names_old_self: bool,
    issues: Vec<Issue>,
    types: Bindings,
    variables: Vec<(&'a str, Ty)>,
    objects: Vec<&'a Schema>,
    records: Option<&'a Records>,
}

type Checked = (Kind, Ty);

fn failed() -> Checked {
    (Kind::Literal(LiteralValue::Null), Ty::Error)
}

/// The dotted name that an expression spells, if it is no more than that.
fn dotted(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Ident(name) => Some(name.trim_start_matches('.').to_owned()),
        Expr::Select(select) if !select.test => Some(format!("{}.{}", dotted(&select.operand.expr)?, select.field)),
        _ => None,
    }
}

fn undeclared(id: u64, name: &str) -> Issue {
    Issue::new(id, format!("undeclared reference to '{name}' (in container '')"))
}

fn type_name(name: &str) -> Option<Checked> {
    if name == "google.protobuf.NullValue.NULL_VALUE" {
        return Some((Kind::Literal(LiteralValue::Int(0.into())), ty::INT));
    }
    let name = ty::NAMES.into_iter().find(|known| *known == name)?;
    Some((Kind::TypeName(name), Ty::Named("type", vec![Ty::plain(name)])))
}

fn size(ty: &Ty) -> usize {
    1 + ty.params().iter().map(size).sum::<usize>()
}

impl<'a> Checker<'a> {
    pub(super) fn knowing(records: &'a Records) -> Checker<'a> {
        Checker { records: Some(records), ..Checker::default() }
    }

    pub(super) fn declare(&mut self, name: &'a str, ty: Ty) {
        self.variables.push((name, ty));
    }

    pub(super) fn type_of(&mut self, schema: &'a Schema) -> Ty {
        match shape::of(schema) {
            Shape::Hidden | Shape::IntOrString => Ty::Dyn,
            Shape::Bool => ty::BOOL,
            Shape::Int => ty::INT,
            Shape::Double => Ty::plain("double"),
            Shape::String => ty::STRING,
            Shape::Bytes => Ty::plain("bytes"),
            Shape::Duration => Ty::plain(ty::DURATION),
            Shape::Date | Shape::DateTime => Ty::plain(ty::TIMESTAMP),
            Shape::List(items) => Ty::list(self.type_of(items)),
            Shape::Map(values) => Ty::map(ty::STRING, self.type_of(values)),
            Shape::Object => {
                Ty::Object(self.objects.iter().position(|known| std::ptr::eq(*known, schema)).unwrap_or_else(|| {
                    self.objects.push(schema);
                    self.objects.len() - 1
                }))
            }
        }
    }

    fn fail(&mut self, issue: Issue) -> Checked {
        self.issues.push(issue);
        failed()
    }

    fn fresh(&mut self) -> Ty {
        Ty::Param(self.types.fresh(1))
    }

    fn fits(&mut self, found: &Ty, wanted: &Ty) -> bool {
        self.types.fit([(found, wanted)].into_iter())
    }

    fn expect(&mut self, node: &Node, wanted: &Ty) {
        if !self.fits(&node.ty, wanted) {
            self.issues.push(Issue::new(node.id, format!("expected type '{wanted}' but found '{}'", node.ty)));
        }
    }

    /// Checks all that was `parsed` from `source`.
    pub(super) fn whole(&mut self, parsed: &'a IdedExpr, source: &str) -> Result<Node, String> {
        let root = self.node(parsed);
        if self.issues.is_empty() {
            self.issues = literals::check(&root, &self.types);
        }
        if !self.issues.is_empty() {
            return Err(syntax::explain(source, &self.issues));
        }
        Ok(Node { ty: self.types.settled(&root.ty), ..root })
    }

    fn node(&mut self, expr: &'a IdedExpr) -> Node {
        let id = expr.id;
        let (kind, ty) = match &expr.expr {
            Expr::Literal(literal) => (Kind::Literal(literal.clone()), Ty::plain(Val::literal(literal).type_name())),
            Expr::Ident(name) => self.variable(id, name.trim_start_matches('.')),
            Expr::Select(select) => dotted(&expr.expr).and_then(|name| self.named(&name)).unwrap_or_else(|| {
                self.select(id, &select.operand, &select.field, if select.test { Access::Test } else { Access::Plain })
            }),
            Expr::Call(call) => self.call(id, call),
            Expr::List(list) => self.list(list),
            Expr::Map(map) => self.map(map),
            Expr::Comprehension(expansion) => {
                loops::of_expansion(expansion).map_or_else(failed, |each| self.each(id, &each))
            }
            Expr::Struct(initialiser) => self.initialiser(id, initialiser),
            Expr::Unspecified => failed(),
        };
        let ty = self.types.resolved(&ty);
        Node { id, kind, ty: if size(&ty) > LARGEST_TYPE { Ty::Dyn } else { ty } }
    }

    fn variable(&mut self, id: u64, name: &str) -> Checked {
        self.names_old_self |= name == "oldSelf";
        self.named(name).unwrap_or_else(|| self.fail(undeclared(id, name)))
    }

    /// The variable or the type of this name, which may have dots in it.
    fn named(&self, name: &str) -> Option<Checked> {
        let at = self.variables.iter().rposition(|variable| variable.0 == name);
        at.map(|at| (Kind::Variable(at), self.variables[at].1.clone()))
            .or_else(|| type_name(name))
            .or_else(|| self.struct_name(name))
    }

    /// A function, if this expression may call it.
    fn offered(&self, name: &str) -> Option<(&'static str, &'static [Overload])> {
        let is_offered = match self.environment {
            _ if name == library::ESCAPE_KEY => self.has_patch_types,
            Environment::New(release) => library::is_in_new_expressions(name, release),
            Environment::Stored => true,
        };
        library::find(name).filter(|_| is_offered)
    }

    fn select(&mut self, id: u64, operand: &'a IdedExpr, name: &str, access: Access) -> Checked {
        let (operand, property) = (self.node(operand), shape::unescape(name));
        let is_chained = operand.ty.name() == ty::OPTIONAL;
        let holder = if is_chained { &operand.ty.params()[0] } else { &operand.ty };
        let record = self.records.and_then(|records| records.get(holder.name()));
        let found = match (holder, record) {
            (Ty::Named("map", params), _) => Some(params[1].clone()),
            (Ty::Object(number), _) => {
                let schema = property.as_ref().and_then(|property| shape::property(self.objects[*number], property));
                schema.filter(|schema| shape::is_visible(schema)).map(|schema| self.type_of(schema))
            }
            (Ty::Struct(own), _) => initialisers::field_type(own, name),
            (Ty::Named(ty::ANY, _), _) => Some(Ty::Dyn),
            (_, Some(fields)) => fields.get(name).cloned(),
            (Ty::Named(..) | Ty::Wrapper(_), None) => {
                self.issues.push(Issue::new(id, format!("type '{holder}' does not support field selection")));
                Some(Ty::Dyn)
            }
            (Ty::Dyn | Ty::Error | Ty::Param(_), None) => Some(Ty::Dyn),
        };
        let found = found.unwrap_or_else(|| self.fail(Issue::new(id, format!("undefined field '{name}'"))).1);
        let ty = match access {
            Access::Test => ty::BOOL,
            Access::Plain if !is_chained => found,
            Access::Plain | Access::Optional => Ty::optional(found),
        };
        (Kind::Select(Select { operand, name: name.to_owned(), property, access }.into()), ty)
    }

    fn call(&mut self, id: u64, call: &'a CallExpr) -> Checked {
        let each =
            loops::of_call(call).filter(|_| call.func_name != "sortBy" || self.offered(library::SORT_BY).is_some());
        match (call.func_name.as_str(), call.args.as_slice(), each) {
            (_, _, Some(Ok(each))) => self.each(id, &each),
            (_, _, Some(Err(issue))) => self.fail(issue),
            (operators::OPT_SELECT, [operand, IdedExpr { expr: Expr::Literal(LiteralValue::String(name)), .. }], _) => {
                self.select(id, operand, name.inner(), Access::Optional)
            }
            (name @ (operators::LOGICAL_AND | operators::LOGICAL_OR), terms, _) => {
                let terms: Vec<Node> = terms.iter().map(|term| self.node(term)).collect();
                terms.iter().for_each(|term| self.expect(term, &ty::BOOL));
                (Kind::Logic { stops_at: name == operators::LOGICAL_OR, terms }, ty::BOOL)
            }
            ("bind", [IdedExpr { expr: Expr::Ident(name), .. }, value, body], _)
                if self.has_bind
                    && call.target.as_ref().and_then(|target| dotted(&target.expr)).as_deref() == Some("cel") =>
            {
                self.bind(name, value, body)
            }
            _ => self.function(id, call),
        }
    }

    fn bind(&mut self, name: &'a str, value: &'a IdedExpr, body: &'a IdedExpr) -> Checked {
        let value = self.node(value);
        self.declare(name, value.ty.clone());
        let body = self.node(body);
        self.variables.pop();
        let ty = body.ty.clone();
        (Kind::Call { name: "cel.bind", overloads: Vec::new(), args: vec![value, body] }, ty)
    }

    fn function(&mut self, id: u64, call: &'a CallExpr) -> Checked {
        // In `sets.contains(a, b)`, the part before the dot is no value.
        let space = call
            .target
            .as_ref()
            .and_then(|target| if let Expr::Ident(space) = &target.expr { Some(space) } else { None });
        let spaced = space.and_then(|space| self.offered(&format!("{space}.{}", call.func_name)));
        let receiver = call.target.as_deref().filter(|_| spaced.is_none());
        let mut args: Vec<Node> = receiver.into_iter().chain(&call.args).map(|arg| self.node(arg)).collect();

        let Some((name, known)) = spaced.or_else(|| self.offered(call.func_name.trim_start_matches('.'))) else {
            return self.fail(undeclared(id, &call.func_name));
        };
        let (mut overloads, mut result): (Vec<&Overload>, _) = (Vec::new(), None);
        for overload in
            known.iter().filter(|each| each.is_method == receiver.is_some() && each.params.len() == args.len())
        {
            let Some(gives) = self.apply(overload, &args) else { continue };
            overloads.push(overload);
            result = Some(if result.is_none_or(|other| other == gives) { gives } else { Ty::Dyn });
        }
        let Some(result) = result else {
            let types: Vec<Ty> = args.iter().map(|arg| self.types.resolved(&arg.ty)).collect();
            return self.fail(no_overload(id, name, &types, receiver.is_some()));
        };
        if let ("matches" | "find" | "findAll", Some(source)) = (name, args.get(1).and_then(Node::text)) {
            args[1].kind = Kind::Pattern(Pattern::new(source).into());
        }
        (Kind::Call { name, overloads, args }, result)
    }

    /// What an overload gives for these arguments, if it takes them.
    fn apply(&mut self, overload: &Overload, args: &[Node]) -> Option<Ty> {
        let first = self.types.fresh(2);
        let own = |ty: &Ty| ty.replacing(&|param| Ty::Param(first + param));
        let params: Vec<Ty> = overload.params.iter().map(own).collect();
        self.types.fit(args.iter().map(|arg| &arg.ty).zip(&params)).then(|| self.types.resolved(&own(&overload.result)))
    }

    /// Checks a value of a literal, and widens the type of all its values to take it.
    fn entry(&mut self, expr: &'a IdedExpr, is_optional: bool, all: &mut Option<Ty>) -> Entry {
        let value = self.node(expr);
        let mut ty = value.ty.clone();
        if is_optional && value.ty.name() == ty::OPTIONAL {
            ty = value.ty.params()[0].clone();
        } else if is_optional {
            self.expect(&value, &Ty::optional(ty.clone()));
        }
        *all = Some(match all.take() {
            Some(before) if self.fits(&before, &ty) => before.wider(&ty),
            Some(_) => Ty::Dyn,
            None => ty,
        });
        Entry { value, is_optional }
    }

    fn list(&mut self, list: &'a ListExpr) -> Checked {
        let mut item = None;
        let items = list.elements.iter().enumerate();
        let items = items.map(|(at, each)| self.entry(each, list.optional_indices.contains(&at), &mut item)).collect();
        (Kind::List(items), Ty::list(item.unwrap_or_else(|| self.fresh())))
    }

    fn map(&mut self, map: &'a MapExpr) -> Checked {
        let (mut key, mut value, mut entries) = (None, None, Vec::new());
        for entry in &map.entries {
            if let EntryExpr::MapEntry(entry) = &entry.expr {
                entries.push((
                    self.entry(&entry.key, false, &mut key).value,
                    self.entry(&entry.value, entry.optional, &mut value),
                ));
            }
        }
        (Kind::Map(entries), Ty::map(key.unwrap_or_else(|| self.fresh()), value.unwrap_or_else(|| self.fresh())))
    }

    /// The types of a loop's index or key, of its value, and of whichever a single variable gets.
    fn bound_by(&mut self, id: u64, fold: Fold, range: &Node) -> [Ty; 3] {
        let wants_optional = matches!(fold, Fold::Optional | Fold::FlatOptional);
        match (&range.ty, wants_optional) {
            (Ty::Dyn | Ty::Error | Ty::Param(_), _) | (Ty::Named(ty::ANY, _), true) => [Ty::Dyn, Ty::Dyn, Ty::Dyn],
            (Ty::Named("list", item), false) | (Ty::Named(ty::OPTIONAL, item), true) => {
                [ty::INT, item[0].clone(), item[0].clone()]
            }
            (Ty::Named("map", params), false) => [params[0].clone(), params[1].clone(), params[0].clone()],
            (other, _) => {
                self.issues.push(match wants_optional {
                    true => no_overload(id, "hasValue", std::slice::from_ref(other), true),
                    false => Issue::new(
                        range.id,
                        format!("expression of type '{other}' cannot be range of a comprehension (must be list, map, or dynamic)"),
                    ),
                });
                [Ty::Error, Ty::Error, Ty::Error]
            }
        }
    }

    /// The type of `range.sortBy(x, key)`.
    fn sorted(&mut self, id: u64, range: &Ty, key: &Ty) -> Ty {
        let list = Ty::list(self.fresh());
        if self.fits(range, &list)
            && (matches!(key, Ty::Dyn | Ty::Error | Ty::Param(_)) || library::is_ordered(key.name()))
        {
            return list;
        }
        self.fail(no_overload(id, library::SORT_BY, &[range.clone(), Ty::list(key.clone())], true)).1
    }

    fn each(&mut self, id: u64, each: &Macro<'a>) -> Checked {
        let (fold, range, outer) = (each.fold, self.node(each.range), self.variables.len());
        let [key, value, single] = self.bound_by(id, fold, &range);
        let types = if each.variables.len() == 2 { vec![key.clone(), value] } else { vec![single] };
        self.variables.extend(each.variables.iter().copied().zip(types));
        let (filter, body) = (each.filter.map(|filter| self.node(filter)), self.node(each.body));
        self.variables.truncate(outer);
        let ty = match fold {
            Fold::All | Fold::Exists | Fold::ExistsOne => ty::BOOL,
            Fold::List => Ty::list(body.ty.clone()),
            Fold::Sort => self.sorted(id, &range.ty, &body.ty),
            Fold::Map => Ty::map(key, body.ty.clone()),
            Fold::Entries => Ty::map(self.fresh(), self.fresh()),
            Fold::Optional => Ty::optional(body.ty.clone()),
            Fold::FlatOptional if body.ty == Ty::Dyn => Ty::Dyn,
            Fold::FlatOptional => Ty::optional(self.fresh()),
        };
        // The server expands a filter, and the test of `exists_one`, into a choice between two results so far.
        let choice = if fold == Fold::ExistsOne {
            Some((&body, ty::INT))
        } else {
            filter.as_ref().map(|test| (test, ty.clone()))
        };
        if let Some((test, so_far)) = choice.filter(|(test, _)| !self.fits(&test.ty, &ty::BOOL)) {
            self.issues.push(no_overload(
                id,
                operators::CONDITIONAL,
                &[test.ty.clone(), so_far.clone(), so_far],
                false,
            ));
        }
        if matches!(fold, Fold::All | Fold::Exists | Fold::Entries | Fold::FlatOptional) {
            self.expect(&body, &ty);
        }
        (Kind::Loop(Loop { fold, range, binds_two: each.variables.len() == 2, filter, body }.into()), ty)
    }
}

fn no_overload(id: u64, name: &str, types: &[Ty], is_method: bool) -> Issue {
    let applied = match types.split_first() {
        Some((receiver, rest)) if is_method => format!("{receiver}.({})", ty::listed(rest)),
        _ => format!("({})", ty::listed(types)),
    };
    Issue::new(id, format!("found no matching overload for '{name}' applied to '{applied}'"))
}
