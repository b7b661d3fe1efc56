//! The most that an expression can cost, worked out from its schema's limits as the server works it out.
//!
//! The server finds a value's size by its path from `self`. It takes the first step of any path to be `self`, so what
//! is selected from a computed value gets the size of `self`, which for an object is zero. In a device
//! selector, the size of such a value is unknown.

use cel::common::ast::{LiteralValue, operators};

use super::device::{self, Part};
use super::expression::is_reserved;
use super::library::{Cost, NEW_LIST, Overload, tenths};
use super::shape::{self, Shape};
use super::tree::{Access, Fold, Kind, Loop, Node, Select};
use super::ty::{self, Ty};
use crate::json_schema::Schema;

const UNKNOWN: u64 = u64::MAX;
pub(super) const LIST_COST: u64 = 10;
pub(super) const MAP_COST: u64 = 30;
pub(super) const STRUCT_COST: u64 = 40;

pub(super) fn cost(root: &Node, schema: &Schema) -> u64 {
    let own = Guess { place: Place::At(schema), ..Guess::default() };
    Estimator { start: own.place, variables: vec![own, own] }.guess(root).cost
}

pub(super) fn of_device_selector(root: &Node) -> u64 {
    let device = Guess { place: Place::Device(Part::Device), ..Guess::default() };
    Estimator { start: Place::Lost, variables: vec![device] }.guess(root).cost
}

/// Where in the schema a value comes from.
#[derive(Clone, Copy, Default)]
enum Place<'a> {
    /// It is computed.
    #[default]
    Nowhere,
    At(&'a Schema),
    MapKey,
    Device(Part),
    Lost,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Field(Option<&'a str>),
    Inside,
    Key,
}

/// The most that is known of a value.
#[derive(Clone, Copy, Default)]
struct Guess<'a> {
    cost: u64,
    size: Option<u64>,
    /// The sizes of a computed list's or map's keys, and of its values.
    entries: Option<(u64, u64)>,
    place: Place<'a>,
}

impl Guess<'_> {
    fn size(&self) -> u64 {
        self.size.unwrap_or(UNKNOWN)
    }

    fn either_entries(&self, other: &Guess) -> Option<(u64, u64)> {
        self.entries.zip(other.entries).map(|(a, b)| (a.0.max(b.0), a.1.max(b.1)))
    }
}

fn sum(costs: impl IntoIterator<Item = u64>) -> u64 {
    costs.into_iter().fold(0, u64::saturating_add)
}

fn is_scalar(ty: &Ty) -> bool {
    match ty.name() {
        "bool" | "double" | "int" | "uint" | ty::DURATION | ty::TIMESTAMP => true,
        name => name == ty::OPTIONAL && is_scalar(&ty.params()[0]),
    }
}

struct Estimator<'a> {
    /// Where the first step of a path leads.
    start: Place<'a>,
    variables: Vec<Guess<'a>>,
}

impl<'a> Estimator<'a> {
    fn step(&self, from: Place<'a>, step: Step) -> Place<'a> {
        let schema = match from {
            Place::At(schema) => schema,
            Place::Nowhere => return self.start,
            Place::MapKey | Place::Lost => return Place::Lost,
            Place::Device(part) => {
                let inner = match step {
                    Step::Field(name) => part.field(name),
                    Step::Key => part.entry().map(|(key, _)| key),
                    Step::Inside => part.entry().map(|(_, value)| value),
                };
                return inner.map_or(Place::Lost, Place::Device);
            }
        };
        match (shape::of(schema), step) {
            (Shape::List(inner) | Shape::Map(inner), Step::Inside) => Place::At(inner),
            (Shape::Map(_), Step::Key) => Place::MapKey,
            (Shape::Object, Step::Field(Some(name))) => shape::property(schema, name).map_or(Place::Lost, Place::At),
            _ => Place::Lost,
        }
    }

    /// The size of a value that no function has told the size of.
    fn size(place: Place, ty: &Ty) -> Option<u64> {
        match place {
            Place::At(schema) => Some(shape::largest(schema)),
            Place::MapKey => Some(0),
            Place::Device(part) => Some(part.largest()),
            Place::Nowhere | Place::Lost => is_scalar(ty).then_some(1),
        }
    }

    fn guess(&mut self, node: &Node) -> Guess<'a> {
        super::depth::deeper(|| self.guess_here(node))
    }

    fn guess_here(&mut self, node: &Node) -> Guess<'a> {
        let sized = |size: usize| Guess { size: Some(size as u64), ..Guess::default() };
        let guess = match &node.kind {
            Kind::Literal(LiteralValue::Bytes(bytes)) => sized(bytes.inner().len()),
            Kind::Literal(_) | Kind::Pattern(_) => sized(node.text().map_or(1, |text| text.chars().count())),
            Kind::TypeName(_) | Kind::StructName(_) => Guess { cost: 1, place: self.start, ..Guess::default() },
            Kind::Variable(at) => {
                let variable = self.variables[*at];
                Guess { cost: 1, size: Self::size(variable.place, &node.ty).or(variable.size), ..variable }
            }
            Kind::Select(select) => self.select(select),
            Kind::Call { name: "cel.bind", args, .. } => self.bind(&args[0], &args[1]),
            Kind::Call { name, overloads, args } => self.call(name, overloads, args),
            Kind::Logic { terms, .. } => {
                Guess { cost: sum(terms.iter().map(|term| self.guess(term).cost)), ..Guess::default() }
            }
            Kind::List(items) => self.literal(LIST_COST, items.iter().map(|item| (None, &item.value))),
            Kind::Map(entries) => self.literal(MAP_COST, entries.iter().map(|(key, entry)| (Some(key), &entry.value))),
            Kind::Struct(_, fields) => self.literal(STRUCT_COST, fields.iter().map(|(_, entry)| (None, &entry.value))),
            Kind::Loop(each) => self.each(each),
        };
        Guess { size: guess.size.or_else(|| Self::size(guess.place, &node.ty)), ..guess }
    }

    fn select(&mut self, select: &Select) -> Guess<'a> {
        let operand = self.guess(&select.operand);
        let has_fields = matches!(select.operand.ty, Ty::Object(_) | Ty::Param(_) | Ty::Named("map" | device::TYPE, _));
        // The server knows the size of `self.__namespace__`, but not of `self.namespace`.
        let property = select.property.as_deref().filter(|_| !is_reserved(&select.name));
        let (cost, place) = match select.access {
            Access::Test => (0, Place::Nowhere),
            Access::Optional => (1, Place::Nowhere),
            Access::Plain => (u64::from(has_fields), self.step(operand.place, Step::Field(property))),
        };
        Guess { cost: sum([operand.cost, cost]), place, ..Guess::default() }
    }

    fn bind(&mut self, value: &Node, body: &Node) -> Guess<'a> {
        let bound = self.guess(value);
        self.variables.push(bound);
        let mut result = self.guess(body);
        self.variables.pop();
        // The server has forgotten the variable when it asks for the size of the result.
        if matches!(body.kind, Kind::Variable(at) if at == self.variables.len()) {
            (result.size, result.entries) = (Self::size(result.place, &body.ty), None);
        }
        Guess { cost: sum([LIST_COST, bound.cost, result.cost]), place: Place::Nowhere, ..result }
    }

    fn literal<'n>(
        &mut self,
        base: u64,
        entries: impl ExactSizeIterator<Item = (Option<&'n Node>, &'n Node)>,
    ) -> Guess<'a> {
        let (size, mut cost, mut largest) = (entries.len() as u64, base, (0, 0));
        for (key, value) in entries {
            let key = key.map_or(Guess { size: Some(1), ..Guess::default() }, |key| self.guess(key));
            let value = self.guess(value);
            cost = sum([cost, key.cost, value.cost]);
            largest = (largest.0.max(key.size()), largest.1.max(value.size()));
        }
        Guess { cost, size: Some(size), entries: Some(largest), place: Place::Nowhere }
    }

    fn call(&mut self, name: &str, overloads: &[&Overload], nodes: &[Node]) -> Guess<'a> {
        let args: Vec<Guess> = nodes.iter().map(|node| self.guess(node)).collect();
        let mut guess = Guess::default();
        match (name, args.as_slice()) {
            ("dyn", [inner]) => return Guess { cost: sum([inner.cost, 1]), place: Place::Nowhere, ..*inner },
            (operators::CONDITIONAL, [test, a, b]) => {
                let (cost, size) = (sum([test.cost, a.cost.max(b.cost)]), Some(a.size().max(b.size())));
                return Guess { cost, size, entries: a.either_entries(b), ..guess };
            }
            (operators::INDEX, [holder, _]) if nodes[0].ty.name() != ty::OPTIONAL => {
                (guess.size, guess.place) =
                    (holder.entries.map(|entries| entries.1), self.step(holder.place, Step::Inside));
            }
            (operators::ADD, [a, b]) => guess.entries = a.either_entries(b),
            _ => {}
        }
        for overload in overloads {
            let (cost, size) = self.overload(overload.cost, &args, nodes);
            (guess.cost, guess.size) = (guess.cost.max(cost), guess.size.max(size));
        }
        Guess { cost: sum(args.iter().map(|arg| arg.cost).chain([guess.cost])), ..guess }
    }

    /// What a function costs beside its arguments, and its result's size if it tells.
    fn overload(&self, rule: Cost, args: &[Guess<'a>], nodes: &[Node]) -> (u64, Option<u64>) {
        let size = |at: usize| args.get(at).map_or(0, Guess::size);
        let (first, cost) = (size(0), rule.of(size));
        let item = || nodes[0].ty.params().first();
        let item_size = |item: &Ty| {
            let place =
                if let Place::Nowhere = args[0].place { Place::Lost } else { self.step(args[0].place, Step::Inside) };
            Self::size(place, item).unwrap_or(UNKNOWN)
        };
        let count = |at: usize| match nodes.get(at).map(|node| &node.kind) {
            Some(Kind::Literal(LiteralValue::Int(count))) => Some((*count.inner()).max(0).unsigned_abs()),
            _ => None,
        };
        let new_list = |size: u64| (sum([size, NEW_LIST]), Some(size));
        match rule {
            Cost::Slice => new_list(count(2).unwrap_or(first).wrapping_sub(count(1).unwrap_or(0))),
            Cost::Range => new_list(count(0).unwrap_or(UNKNOWN)),
            Cost::Rebuild => {
                let depth = if nodes.len() > 1 { count(1).unwrap_or(UNKNOWN) } else { 1 };
                (sum([first.saturating_mul(depth), NEW_LIST]), Some(first))
            }
            // The server takes the number of comparisons for the size of the result.
            Cost::Square(_) => (cost, Some(first.saturating_mul(first))),
            Cost::Equal
                if nodes[0].ty == nodes[1].ty && nodes[0].ty.name().contains('.') && !is_scalar(&nodes[0].ty) =>
            {
                match nodes[0].ty.name() {
                    ty::ANY | device::TYPE => (cost, None),
                    "kubernetes.NamedFormat" => (tenths(64, 1), None),
                    "kubernetes.URL" => (tenths(args[1].size.unwrap_or(1), 1), None),
                    _ => (1, None),
                }
            }
            Cost::Copy | Cost::Find => (cost, Some(first)),
            Cost::Encode => (cost, Some(first.saturating_mul(4))),
            Cost::Quote => (cost, Some(sum([first, first, 2]))),
            Cost::Concat | Cost::Append => (cost, Some(sum([first, size(1)]))),
            Cost::Split => match nodes.get(2).map(|limit| &limit.kind) {
                Some(Kind::Literal(LiteralValue::Int(limit))) => (cost, Some(*limit.inner() as u64)),
                _ => (cost, Some(first)),
            },
            Cost::Replace => {
                let shortest = nodes[1].text().map_or(0, |text| text.chars().count() as u64);
                let longest = match size(2) {
                    new if shortest == 0 => sum([sum([first, 1]).saturating_mul(new), first]),
                    new if new <= shortest => first,
                    new => first.div_ceil(shortest).saturating_mul(new),
                };
                (cost, Some(longest))
            }
            Cost::Join => {
                let items = first.saturating_mul(item().map_or(0, item_size));
                let length = sum([items, first.saturating_sub(1).saturating_mul(size(1))]);
                (tenths(length, 1), Some(length))
            }
            Cost::Each => match item() {
                Some(item) if matches!(item.name(), "string" | "bytes") => {
                    (first.saturating_mul(sum([1, tenths(item_size(item), 1)])), None)
                }
                Some(_) => (first, None),
                None => (tenths(first, 1), None),
            },
            _ => (cost, None),
        }
    }

    fn each(&mut self, each: &Loop) -> Guess<'a> {
        let (range, outer) = (self.guess(&each.range), self.variables.len());
        let is_of_domain = matches!(range.place, Place::Device(Part::AttributesOfDomain | Part::CapacitiesOfDomain));
        let is_list = each.range.ty.name() == "list";
        let bound = |step, size| Guess { place: self.step(range.place, step), size, ..Guess::default() };
        let key = bound(if is_list { Step::Field(None) } else { Step::Key }, range.entries.map(|entries| entries.0));
        let value = bound(Step::Inside, range.entries.map(|entries| entries.1));
        match each.fold {
            Fold::Optional | Fold::FlatOptional => self.variables.push(Guess::default()),
            // At this depth the server's paths for the two share their memory, so the key gets the value's size.
            _ if each.binds_two && is_of_domain => self.variables.extend([value, value]),
            _ if each.binds_two => self.variables.extend([key, value]),
            _ => self.variables.push(if is_list { value } else { key }),
        }
        let (filter, body) = (each.filter.as_ref().map_or(0, |filter| self.guess(filter).cost), self.guess(&each.body));
        self.variables.truncate(outer);
        // What the macro's expansion costs once, and with each item.
        let (once, per_item) = match each.fold {
            Fold::All => (1, 3),
            Fold::Exists => (1, 4),
            Fold::ExistsOne => (2, 2),
            Fold::List => (LIST_COST + 1, LIST_COST + 2),
            Fold::Sort => {
                let keys = range.size().saturating_mul(sum([LIST_COST + 2, body.cost]));
                let is_text = matches!(each.body.ty.name(), "string" | "bytes" | "");
                let sorting = Cost::Square(if is_text { 21 } else { 20 }).of(|_| range.size());
                let (cost, size) = (sum([range.cost, 2 * LIST_COST + 3, keys, sorting]), range.size());
                return Guess { cost, size: Some(size.saturating_mul(size)), ..Guess::default() };
            }
            Fold::Map => (MAP_COST + 1, 3),
            Fold::Entries => (MAP_COST + 1, 2),
            Fold::Optional | Fold::FlatOptional => {
                let wrapping = u64::from(each.fold == Fold::Optional);
                return Guess {
                    cost: sum([range.cost, range.cost, LIST_COST + 2, wrapping, body.cost]),
                    ..Guess::default()
                };
            }
        };
        let cost = sum([range.cost, once, range.size().saturating_mul(sum([per_item, filter, body.cost]))]);
        let size = matches!(each.fold, Fold::List | Fold::Map | Fold::Entries).then_some(range.size());
        Guess { cost, size, entries: (each.fold == Fold::List).then_some((1, body.size())), place: Place::Nowhere }
    }
}
