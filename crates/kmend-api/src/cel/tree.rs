//! An expression once its names, types and overloads are known.

use cel::common::ast::LiteralValue;

use super::library::Overload;
use super::ty::Ty;
use crate::go::regexp::Pattern;

pub(super) struct Node {
    /// What the parser called it.
    pub(super) id: u64,
    pub(super) ty: Ty,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    Literal(LiteralValue),
    /// A string literal that is used as a regular expression.
    Pattern(Box<Pattern>),
    TypeName(&'static str),
    /// `Object` without its braces, which the server checks and cannot run.
    StructName(String),
    /// Counted from `self` and `oldSelf`, through the variables of the loops around it.
    Variable(usize),
    Select(Box<Select>),
    /// A function or an operator. A method's receiver is its first argument.
    Call {
        name: &'static str,
        overloads: Vec<&'static Overload>,
        args: Vec<Node>,
    },
    /// `a && b && …` if it `stops_at` false, `a || b || …` if at true.
    Logic {
        stops_at: bool,
        terms: Vec<Node>,
    },
    List(Vec<Entry>),
    Map(Vec<(Node, Entry)>),
    /// An initialiser of a mutation, such as `Object.spec{replicas: 1}`, with its type's name.
    Struct(String, Vec<(String, Entry)>),
    Loop(Box<Loop>),
}

pub(super) struct Select {
    pub(super) operand: Node,
    pub(super) name: String,
    /// What the name stands for in an object, if it is properly escaped.
    pub(super) property: Option<String>,
    pub(super) access: Access,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// `a.b`
    Plain,
    /// `a.?b`
    Optional,
    /// `has(a.b)`
    Test,
}

/// A value in a literal list or map. An optional one is left out if it holds nothing.
pub(super) struct Entry {
    pub(super) value: Node,
    pub(super) is_optional: bool,
}

/// A macro that binds variables: `range.all(x, body)`, `range.transformList(i, x, filter, body)`.
pub(super) struct Loop {
    pub(super) fold: Fold,
    pub(super) range: Node,
    /// Whether it binds an index or key, and a value.
    pub(super) binds_two: bool,
    pub(super) filter: Option<Node>,
    pub(super) body: Node,
}

/// What a loop makes of its body's values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fold {
    All,
    Exists,
    ExistsOne,
    List,
    /// The range itself, in the order of the values.
    Sort,
    /// A map from each index or key.
    Map,
    /// One map from many.
    Entries,
    /// The range is an optional, and the value goes into another.
    Optional,
    /// The range is an optional, and so is the value.
    FlatOptional,
}

impl Entry {
    pub(super) fn parts(&self) -> (&Node, bool) {
        (&self.value, self.is_optional)
    }
}

impl Node {
    pub(super) fn children(&self) -> Vec<&Node> {
        match &self.kind {
            Kind::Literal(_) | Kind::Pattern(_) | Kind::TypeName(_) | Kind::StructName(_) | Kind::Variable(_) => {
                Vec::new()
            }
            Kind::Select(select) => vec![&select.operand],
            Kind::Call { args: nodes, .. } | Kind::Logic { terms: nodes, .. } => nodes.iter().collect(),
            Kind::List(items) => items.iter().map(|item| &item.value).collect(),
            Kind::Map(entries) => entries.iter().flat_map(|(key, entry)| [key, &entry.value]).collect(),
            Kind::Struct(_, fields) => fields.iter().map(|(_, entry)| &entry.value).collect(),
            Kind::Loop(each) => [&each.range].into_iter().chain(&each.filter).chain([&each.body]).collect(),
        }
    }

    /// The text of a string literal.
    pub(super) fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Literal(LiteralValue::String(text)) => Some(text.inner()),
            Kind::Pattern(pattern) => Some(&pattern.source),
            _ => None,
        }
    }
}
