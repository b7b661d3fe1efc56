//! The interpreter. It counts cost as the server does, and stops at the server's limit for one expression.

use cel::common::ast::operators;

use super::effort::Effort;
use super::estimate::{LIST_COST, MAP_COST, STRUCT_COST};
use super::expression::{COST_LIMIT, Failure};
use super::library::{self, Overload};
use super::trail::Trail;
use super::tree::{Access, Entry, Fold, Kind, Loop, Node, Select};
use super::ty::Ty;
use super::value::{Entries, Key, NO_OVERLOAD, Outcome, Struct, Val};
use super::{cost, depth};

/// Where `variables` stands among the variables of admission.
const COMPOSITION: usize = 7;

/// A policy's `variables`, each of which is worked out when it is first read.
pub(super) trait Composition<'a> {
    fn names(&self) -> Vec<&'a str>;
    fn get(&mut self, name: &str, effort: &mut Effort, trail: Option<&mut Trail>) -> Option<Outcome<'a>>;
}

/// An expression's value, and its cost. A variable may hold an error, which counts only if it is read.
pub(super) fn run<'a>(root: &'a Node, mut variables: Vec<Outcome<'a>>, effort: &mut Effort) -> (Outcome<'a>, u64) {
    Machine { variables: &mut variables, cost: 0, effort, composition: None, trail: None }.run(root)
}

/// The same for an expression of admission. What it reads of the object is noted in `trail`.
pub(super) fn compose<'a>(
    root: &'a Node,
    variables: &mut Vec<Outcome<'a>>,
    effort: &mut Effort,
    composition: &mut dyn Composition<'a>,
    trail: Option<&mut Trail>,
) -> (Outcome<'a>, u64) {
    Machine { variables, cost: 0, effort, composition: Some(composition), trail }.run(root)
}

struct Machine<'a, 'e> {
    variables: &'e mut Vec<Outcome<'a>>,
    cost: u64,
    effort: &'e mut Effort,
    composition: Option<&'e mut dyn Composition<'a>>,
    trail: Option<&'e mut Trail>,
}

/// Joins the terms of `&&`, `||`, `all` or `exists`. An error counts only if no other term decides.
struct Verdict {
    stops_at: bool,
    error: Option<Failure>,
}

impl Verdict {
    /// The result, if this term decides it.
    fn add<'a>(&mut self, term: Outcome<'a>) -> Option<Outcome<'a>> {
        match term.and_then(|term| term.bool()) {
            Ok(truth) => return (truth == self.stops_at).then_some(Ok(Val::Bool(truth))),
            Err(Failure::TooCostly) => return Some(Err(Failure::TooCostly)),
            // What kmend cannot work out might have decided.
            Err(beyond @ Failure::Beyond(_)) => self.error = Some(beyond),
            Err(error) => _ = self.error.get_or_insert(error),
        }
        None
    }

    fn finish<'a>(self) -> Outcome<'a> {
        self.error.map_or(Ok(Val::Bool(!self.stops_at)), Err)
    }
}

impl<'a> Machine<'a, '_> {
    fn run(mut self, root: &'a Node) -> (Outcome<'a>, u64) {
        (self.value(root), self.cost)
    }

    fn mark(&self) -> usize {
        self.trail.as_ref().map_or(0, |trail| trail.mark())
    }

    fn note(&mut self, note: impl FnOnce(&mut Trail)) {
        self.trail.as_deref_mut().map(note);
    }

    fn spend(&mut self, cost: u64) -> Result<(), Failure> {
        self.cost = self.cost.saturating_add(cost).min(COST_LIMIT + 1);
        if self.cost > COST_LIMIT { Err(Failure::TooCostly) } else { Ok(()) }
    }

    fn value(&mut self, node: &'a Node) -> Outcome<'a> {
        match &node.kind {
            Kind::Literal(literal) => Ok(Val::literal(literal)),
            Kind::Pattern(pattern) => Ok(Val::Pattern(pattern)),
            Kind::TypeName(name) => Ok(Val::Type(name)),
            Kind::StructName(_) => Err(NO_OVERLOAD.into()),
            Kind::Variable(COMPOSITION) if self.composition.is_some() => self.all_composed(),
            Kind::Variable(at) => self.spend(1).and_then(|()| self.variables[*at].clone()),
            Kind::Select(select) => depth::deeper(|| self.select(select)),
            Kind::Call { name, overloads, args } => depth::deeper(|| self.call(name, overloads, args)),
            Kind::Logic { stops_at, terms } => depth::deeper(|| self.logic(*stops_at, terms)),
            Kind::List(items) => {
                self.spend(if cost::is_constant(node) { 0 } else { LIST_COST })?;
                depth::deeper(|| items.iter().filter_map(|item| self.entry(item).transpose()).collect())
            }
            Kind::Map(entries) => {
                self.spend(if cost::is_constant(node) { 0 } else { MAP_COST })?;
                depth::deeper(|| self.map(entries))
            }
            Kind::Struct(name, fields) => {
                self.spend(STRUCT_COST)?;
                let given = fields.iter().filter_map(|(field, entry)| {
                    self.entry(entry).transpose().map(|value| Ok((field.as_str(), value?)))
                });
                Struct::of(name, depth::deeper(|| given.collect::<Result<_, Failure>>())?)
            }
            Kind::Loop(each) => depth::deeper(|| self.each(each)),
        }
    }

    fn logic(&mut self, stops_at: bool, terms: &'a [Node]) -> Outcome<'a> {
        let (mut verdict, start) = (Verdict { stops_at, error: None }, self.mark());
        for term in terms {
            let mark = self.mark();
            if let Some(decided) = verdict.add(self.value(term)) {
                self.note(|trail| trail.prefer(start, mark));
                return decided;
            }
        }
        verdict.finish()
    }

    /// One of the policy's variables, if it has one of this name.
    fn composed(&mut self, name: &str) -> Result<Option<Val<'a>>, Failure> {
        let Machine { composition, effort, trail, .. } = self;
        composition.as_mut().and_then(|all| all.get(name, effort, trail.as_deref_mut())).transpose()
    }

    fn all_composed(&mut self) -> Outcome<'a> {
        self.spend(1)?;
        let mut map = Entries::new();
        for name in self.composition.iter().flat_map(|all| all.names()).collect::<Vec<_>>() {
            map.extend(self.composed(name)?.map(|value| (Key::Text(name.into()), (Val::Str(name), value))));
        }
        Ok(map.into())
    }

    fn entry(&mut self, entry: &'a Entry) -> Result<Option<Val<'a>>, Failure> {
        let value = self.value(&entry.value)?;
        if entry.is_optional { value.inner() } else { Ok(Some(value)) }
    }

    fn map(&mut self, entries: &'a [(Node, Entry)]) -> Outcome<'a> {
        let mut map = Entries::new();
        for (key, entry) in entries {
            let key = self.value(key)?;
            if let Some(value) = self.entry(entry)? {
                map.insert(Key::of_scalar(&key)?, (key, value));
            }
        }
        Ok(map.into())
    }

    fn select(&mut self, select: &'a Select) -> Outcome<'a> {
        let (found, is_chained) =
            if let (Kind::Variable(COMPOSITION), Some(_)) = (&select.operand.kind, &self.composition) {
                self.spend(1)?;
                (self.composed(&select.name)?, false)
            } else {
                let operand = self.value(&select.operand)?;
                self.note(|trail| trail.read(&operand, &Val::Str(&select.name)));
                if let (Val::Struct(made), Ty::Struct(_)) = (&operand, &select.operand.ty) {
                    return self.spend((select.access == Access::Plain).into()).map(|()| made.select(select));
                }
                let is_chained = matches!(operand, Val::Optional(_));
                let holder = if is_chained { operand.inner()? } else { Some(operand) };
                (holder.map_or(Ok(None), |holder| holder.field(&select.name, select.property.as_deref()))?, is_chained)
            };
        // A test is free, and so is an optional field that is absent.
        self.spend(match select.access {
            Access::Test => 0,
            Access::Plain if !is_chained => 1,
            Access::Plain | Access::Optional => found.is_some().into(),
        })?;
        match select.access {
            Access::Test => Ok(found.is_some().into()),
            Access::Plain if !is_chained => found.ok_or_else(|| format!("no such key: {}", select.name).into()),
            Access::Plain | Access::Optional => Ok(Val::optional(found)),
        }
    }

    fn call(&mut self, name: &str, overloads: &[&Overload], nodes: &'a [Node]) -> Outcome<'a> {
        match (name, nodes) {
            (operators::CONDITIONAL, [test, then, otherwise]) => {
                let start = self.mark();
                let (holds, mark) = (self.value(test)?.bool()?, self.mark());
                let branch = if holds { then } else { otherwise };
                let outcome = self.value(branch);
                // The server reads a variable for free here.
                if matches!(branch.kind, Kind::Variable(_) | Kind::Select(_)) && outcome.is_ok() {
                    self.cost = self.cost.saturating_sub(1);
                }
                self.note(|trail| trail.prefer(start, mark));
                outcome
            }
            ("or" | "orValue", [first, fallback]) => match self.value(first)? {
                Val::Optional(None) => self.value(fallback),
                Val::Optional(Some(inner)) if name == "orValue" => Ok(Val::clone(&inner)),
                first => Ok(first),
            },
            (_, [only]) => self.value(only).and_then(|only| self.apply(name, overloads, nodes, &[only])),
            (_, [first, second]) => {
                let args = [self.value(first)?, self.value(second)?];
                self.note(|trail| match name {
                    operators::INDEX | operators::OPT_INDEX => trail.read(&args[0], &args[1]),
                    operators::IN if args[1].list().is_err() => trail.read(&args[1], &args[0]),
                    _ => {}
                });
                match name {
                    operators::INDEX => self.spend(1).and_then(|()| library::index(&args[0], &args[1])),
                    operators::OPT_INDEX => self.spend(1).and_then(|()| library::optional_index(&args[0], &args[1])),
                    _ => self.apply(name, overloads, nodes, &args),
                }
            }
            _ => {
                let args = nodes.iter().map(|node| self.value(node)).collect::<Result<Vec<_>, _>>()?;
                self.apply(name, overloads, nodes, &args)
            }
        }
    }

    fn apply(&mut self, name: &str, overloads: &[&Overload], nodes: &[Node], args: &[Val<'a>]) -> Outcome<'a> {
        let Some(overload) = overloads.iter().find(|overload| overload.takes(args)) else {
            let types: Vec<&str> = args.iter().map(Val::type_name).collect();
            return Err(match name {
                "size" => format!("{NO_OVERLOAD}: size").into(),
                "sort" if types[0] == "list" => return library::sorted(&args[0], &args[0]),
                "contains" | "endsWith" | "matches" | "startsWith" => NO_OVERLOAD.into(),
                _ if name.starts_with('_') && matches!(types[0], "map" | "null_type") => {
                    format!("{NO_OVERLOAD}: {name}").into()
                }
                _ if name.contains(['_', '@']) => NO_OVERLOAD.into(),
                _ => format!("{NO_OVERLOAD}: {name}({})", types.join(", ")).into(),
            });
        };
        // Paying first keeps a call that is too costly from ever starting.
        let is_untyped_sort = name == "sort" && overloads.len() > 1;
        let work = if is_untyped_sort { args[0].weight() } else { cost::of_call(name, overload.cost, args) };
        let price = match () {
            () if cost::is_prepared(name, nodes) => 0,
            () if is_untyped_sort => 1,
            () if overloads.len() > 1 && work <= COST_LIMIT && cost::goes_by_overload(name) => 1,
            () => work,
        };
        self.spend(price)?;
        self.effort.add(work.saturating_sub(price))?;
        self.effort.spend(overload.cost, args)?;
        (overload.run)(args)
    }

    /// The value of a loop's body with these variables, unless its filter skips them.
    fn round(
        &mut self,
        each: &'a Loop,
        bound: impl IntoIterator<Item = Outcome<'a>>,
        cost: u64,
    ) -> Option<Outcome<'a>> {
        let outer = self.variables.len();
        self.variables.extend(bound);
        let passes = each.filter.as_ref().map_or(Ok(true), |filter| self.value(filter)?.bool());
        let outcome = match passes {
            Ok(true) => Some(self.spend(cost).and_then(|()| self.value(&each.body))),
            Ok(false) => None,
            Err(failure) => Some(Err(failure)),
        };
        self.variables.truncate(outer);
        outcome
    }

    fn each(&mut self, each: &'a Loop) -> Outcome<'a> {
        let (start, spent) = (self.mark(), self.cost);
        let (range, mark) = (self.value(&each.range)?, self.mark());
        let cost = match each.fold {
            Fold::Optional | Fold::FlatOptional => {
                // The server works out the optional twice if it holds a value.
                self.spend(if range.inner()?.is_some() { self.cost - spent + 1 } else { 2 })?;
                return match range.inner()?.and_then(|inner| self.round(each, [Ok(inner)], 2)).transpose()? {
                    Some(flat) if each.fold == Fold::FlatOptional => Ok(flat),
                    value => Ok(Val::optional(value)),
                };
            }
            Fold::ExistsOne => 0,
            Fold::Entries => 2,
            Fold::All | Fold::Map => 3,
            Fold::Exists => 4,
            Fold::List | Fold::Sort if cost::is_constant(&each.body) => 2,
            Fold::List | Fold::Sort => 2 + LIST_COST,
        };
        self.spend(1)?;
        let is_list = matches!(range, Val::List(_));
        let rounds = range.pairs()?.filter_map(|(key, value)| {
            let (first, second) = (each.binds_two || !is_list, each.binds_two || is_list);
            let bound = first.then(|| Ok(key.clone())).into_iter().chain(second.then_some(value));
            let before = self.mark();
            self.note(|trail| trail.read(&range, &key));
            let outcome = self.round(each, bound, cost);
            let matters = match (each.fold, &outcome) {
                (Fold::All | Fold::Exists, Some(Ok(Val::Bool(truth)))) => *truth == (each.fold == Fold::Exists),
                _ => outcome.is_some(),
            };
            self.note(|trail| trail.forget(if matters { usize::MAX } else { before }));
            Some((key, outcome?))
        });
        let outcome = match each.fold {
            Fold::All | Fold::Exists => {
                let mut verdict = Verdict { stops_at: each.fold == Fold::Exists, error: None };
                match rounds.enumerate().find_map(|(at, (_, term))| Some((at as u64, verdict.add(term)?))) {
                    // Before it stops, the server tests the loop's condition once more.
                    Some((at, decided)) if at + 1 < range.weight() => self.spend(cost - 1).and(decided),
                    Some((_, decided)) => decided,
                    None => verdict.finish(),
                }
            }
            Fold::ExistsOne => {
                let count: Result<usize, Failure> = rounds.map(|(_, term)| Ok(usize::from(term?.bool()?))).sum();
                let count = count?;
                self.spend(1 + 2 * count as u64).map(|()| (count == 1).into())
            }
            Fold::Map | Fold::Entries => gather(rounds, each.fold == Fold::Entries),
            Fold::Sort => {
                let keys = rounds.map(|(_, key)| key).collect::<Outcome>()?;
                self.spend(2 + if each.body.ty.name().is_empty() { 1 } else { cost::of_comparing(&keys) })?;
                library::sorted(&range, &keys)
            }
            _ => rounds.map(|(_, item)| item).collect(),
        };
        self.note(|trail| trail.prefer(start, mark));
        outcome
    }
}

/// One map of all these keys and values, or of all the entries of these values. No key may come twice.
fn gather<'a>(rounds: impl Iterator<Item = (Val<'a>, Outcome<'a>)>, flattens: bool) -> Outcome<'a> {
    let mut map = Entries::new();
    let mut insert = |(key, value): (Val<'a>, Outcome<'a>)| match map.insert(Key::of_scalar(&key)?, (key, value?)) {
        Some((key, _)) => Err(Failure::from(format!("insert failed: key {} already exists", key.spelt()?))),
        None => Ok(()),
    };
    for (key, value) in rounds {
        if flattens { value?.pairs()?.try_for_each(&mut insert)? } else { insert((key, value))? }
    }
    Ok(map.into())
}
