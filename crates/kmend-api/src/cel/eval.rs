//! The interpreter. It counts cost as the server does, and stops at the server's limit for one expression.

use cel::common::ast::operators;

use super::effort::Effort;
use super::expression::Failure;
use super::library::Overload;
use super::tree::{Access, Entry, Fold, Kind, Loop, Node, Select};
use super::value::{Entries, Key, NO_OVERLOAD, Outcome, Val};

const LIMIT: u64 = 1_000_000;

/// An expression's value, and its cost. A variable may hold an error, which counts only if it is read.
pub(super) fn run<'a>(root: &'a Node, variables: Vec<Outcome<'a>>, effort: &mut Effort) -> (Outcome<'a>, u64) {
    let mut machine = Machine { variables, cost: 0, effort };
    (machine.value(root), machine.cost)
}

struct Machine<'a, 'e> {
    variables: Vec<Outcome<'a>>,
    cost: u64,
    effort: &'e mut Effort,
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
    fn spend(&mut self, cost: u64) -> Result<(), Failure> {
        self.cost = self.cost.saturating_add(cost).min(LIMIT + 1);
        if self.cost > LIMIT { Err(Failure::TooCostly) } else { Ok(()) }
    }

    fn value(&mut self, node: &'a Node) -> Outcome<'a> {
        match &node.kind {
            Kind::Literal(literal) => Ok(Val::literal(literal)),
            Kind::Pattern(pattern) => Ok(Val::Pattern(pattern)),
            Kind::TypeName(name) => Ok(Val::Type(name)),
            Kind::Variable(at) => self.spend(1).and_then(|()| self.variables[*at].clone()),
            Kind::Select(select) => self.select(select),
            Kind::Call { name, overloads, args } => self.call(name, overloads, args),
            Kind::Logic { stops_at, terms } => {
                let mut verdict = Verdict { stops_at: *stops_at, error: None };
                terms.iter().find_map(|term| verdict.add(self.value(term))).unwrap_or_else(|| verdict.finish())
            }
            Kind::List(items) => items.iter().filter_map(|item| self.entry(item).transpose()).collect(),
            Kind::Map(entries) => self.map(entries),
            Kind::Loop(each) => self.each(each),
        }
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
        let operand = self.value(&select.operand)?;
        self.spend(u64::from(select.access != Access::Test))?;
        let is_chained = matches!(operand, Val::Optional(_));
        let holder = if is_chained { operand.inner()? } else { Some(operand) };
        let found = holder.map_or(Ok(None), |holder| holder.field(&select.name, select.property.as_deref()))?;
        match select.access {
            Access::Test => Ok(found.is_some().into()),
            Access::Plain if !is_chained => found.ok_or_else(|| format!("no such key: {}", select.name).into()),
            Access::Plain | Access::Optional => Ok(Val::optional(found)),
        }
    }

    fn call(&mut self, name: &str, overloads: &[&Overload], nodes: &'a [Node]) -> Outcome<'a> {
        match (name, nodes) {
            (operators::CONDITIONAL, [test, then, otherwise]) => {
                let holds = self.value(test)?.bool()?;
                self.value(if holds { then } else { otherwise })
            }
            ("or" | "orValue", [first, fallback]) => match self.value(first)? {
                Val::Optional(None) => self.value(fallback),
                Val::Optional(Some(inner)) if name == "orValue" => Ok(Val::clone(&inner)),
                first => Ok(first),
            },
            (_, [only]) => self.value(only).and_then(|only| self.apply(name, overloads, &[only])),
            (_, [first, second]) => {
                let args = [self.value(first)?, self.value(second)?];
                self.apply(name, overloads, &args)
            }
            _ => {
                let args = nodes.iter().map(|node| self.value(node)).collect::<Result<Vec<_>, _>>()?;
                self.apply(name, overloads, &args)
            }
        }
    }

    fn apply(&mut self, name: &str, overloads: &[&Overload], args: &[Val<'a>]) -> Outcome<'a> {
        let Some(overload) = overloads.iter().find(|overload| overload.takes(args)) else {
            let types: Vec<&str> = args.iter().map(Val::type_name).collect();
            return Err(match name {
                "size" => format!("{NO_OVERLOAD}: size").into(),
                "contains" | "endsWith" | "matches" | "startsWith" => NO_OVERLOAD.into(),
                _ if name.contains(['_', '@']) => NO_OVERLOAD.into(),
                _ => format!("{NO_OVERLOAD}: {name}({})", types.join(", ")).into(),
            });
        };
        // Paying first keeps a call that is too costly from ever starting.
        self.spend(overload.cost.of(|at| args.get(at).map_or(0, Val::weight)))?;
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
            Ok(false) => self.spend(1).err().map(Err),
            Err(failure) => Some(Err(failure)),
        };
        self.variables.truncate(outer);
        outcome
    }

    fn each(&mut self, each: &'a Loop) -> Outcome<'a> {
        let range = self.value(&each.range)?;
        let cost = match each.fold {
            Fold::Optional | Fold::FlatOptional => {
                return match range.inner()?.and_then(|inner| self.round(each, [Ok(inner)], 2)).transpose()? {
                    Some(flat) if each.fold == Fold::FlatOptional => Ok(flat),
                    value => Ok(Val::optional(value)),
                };
            }
            Fold::ExistsOne => 1,
            Fold::Entries => 2,
            Fold::All | Fold::Map => 3,
            Fold::Exists => 4,
            Fold::List => 12,
        };
        self.spend(1)?;
        let is_list = matches!(range, Val::List(_));
        let mut rounds = range.pairs()?.filter_map(|(key, value)| {
            let (first, second) = (each.binds_two || !is_list, each.binds_two || is_list);
            let bound = first.then(|| Ok(key.clone())).into_iter().chain(second.then_some(value));
            let outcome = self.round(each, bound, cost)?;
            Some((key, outcome))
        });
        match each.fold {
            Fold::All | Fold::Exists => {
                let mut verdict = Verdict { stops_at: each.fold == Fold::Exists, error: None };
                rounds.find_map(|(_, term)| verdict.add(term)).unwrap_or_else(|| verdict.finish())
            }
            Fold::ExistsOne => {
                let count: Result<usize, Failure> = rounds.map(|(_, term)| Ok(usize::from(term?.bool()?))).sum();
                Ok((count? == 1).into())
            }
            Fold::Map | Fold::Entries => gather(rounds, each.fold == Fold::Entries),
            _ => rounds.map(|(_, item)| item).collect(),
        }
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
