//! The types that the checker works with, and how it finds what a type parameter stands for.

use std::fmt;
use std::sync::Arc;

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Ty {
    /// Known only when the expression runs.
    Dyn,
    /// Of an expression that has had its error. It fits anywhere, so that one fault is told once.
    Error,
    Param(usize),
    /// An object with fields, by its schema's number in the checker. No two schemas have the same type.
    Object(usize),
    Named(&'static str, Vec<Ty>),
    /// A protobuf wrapper such as `google.protobuf.Int64Value`: the scalar of this name, which null fits too.
    Wrapper(&'static str),
    /// What a mutation's initialiser makes: `JSONPatch`, `Object`, or a part of that such as `Object.spec`.
    Struct(Arc<str>),
}

pub(super) const BOOL: Ty = Ty::plain("bool");
pub(super) const INT: Ty = Ty::plain("int");
pub(super) const STRING: Ty = Ty::plain("string");
pub(super) const DURATION: &str = "google.protobuf.Duration";
pub(super) const TIMESTAMP: &str = "google.protobuf.Timestamp";
/// The type of a device's attribute. It fits wherever `dyn` does, but no loop can go through it.
pub(super) const ANY: &str = "google.protobuf.Any";
pub(super) const OPTIONAL: &str = "optional_type";
pub(super) const NULL: &str = "null_type";
pub(super) const OBJECT: &str = "Object";
pub(super) const JSON_PATCH: &str = "JSONPatch";

/// The types that an expression can name. Null fits none of the first nine.
pub(super) const NAMES: [&str; 15] = [
    "bool", "bytes", "double", "int", "uint", "string", "list", "map", "type", NULL, OPTIONAL, DURATION, TIMESTAMP,
    "net.IP", "net.CIDR",
];

/// The short names that errors use, and then those that only the library's signatures do.
const SHORT: [(&str, &str); 16] = [
    ("any", ANY),
    ("null", NULL),
    ("duration", DURATION),
    ("timestamp", TIMESTAMP),
    ("optional", OPTIONAL),
    ("IP", "net.IP"),
    ("CIDR", "net.CIDR"),
    ("URL", "kubernetes.URL"),
    ("Quantity", "kubernetes.Quantity"),
    ("Semver", "kubernetes.Semver"),
    ("Format", "kubernetes.NamedFormat"),
    ("Authorizer", "kubernetes.authorization.Authorizer"),
    ("PathCheck", "kubernetes.authorization.PathCheck"),
    ("GroupCheck", "kubernetes.authorization.GroupCheck"),
    ("ResourceCheck", "kubernetes.authorization.ResourceCheck"),
    ("Decision", "kubernetes.authorization.Decision"),
];

impl Ty {
    pub(super) const fn plain(name: &'static str) -> Ty {
        Ty::Named(name, Vec::new())
    }

    pub(super) fn list(item: Ty) -> Ty {
        Ty::Named("list", vec![item])
    }

    pub(super) fn map(key: Ty, value: Ty) -> Ty {
        Ty::Named("map", vec![key, value])
    }

    pub(super) fn optional(inner: Ty) -> Ty {
        Ty::Named(OPTIONAL, vec![inner])
    }

    /// Reads one type of a signature, such as `map(A, list(int))`, and leaves `text` at what follows it.
    pub(super) fn read(text: &mut &'static str) -> Ty {
        *text = text.trim_start();
        let end = text.find(|letter: char| !letter.is_ascii_alphabetic() && letter != '.').unwrap_or(text.len());
        let word = text[..end].trim_end_matches('.');
        *text = &text[word.len()..];
        match word {
            "dyn" => Ty::Dyn,
            "A" => Ty::Param(0),
            "B" => Ty::Param(1),
            "wrapper" => Ty::Wrapper(Ty::read_all(text)[0].name()),
            _ => Ty::Named(SHORT.iter().find(|name| name.0 == word).map_or(word, |name| name.1), Ty::read_all(text)),
        }
    }

    /// Reads the types in parentheses, if there are any.
    pub(super) fn read_all(text: &mut &'static str) -> Vec<Ty> {
        let mut all = Vec::new();
        let Some(inside) = text.strip_prefix('(') else { return all };
        *text = inside;
        while !text.starts_with(')') {
            all.push(Ty::read(text));
            *text = text.trim_start_matches(',');
        }
        *text = &text[1..];
        all
    }

    /// Empty for a type that has no name.
    pub(super) fn name(&self) -> &'static str {
        if let Ty::Named(name, _) | Ty::Wrapper(name) = self { name } else { "" }
    }

    /// The type that a wrapper holds. Any other stays as it is.
    pub(super) fn unwrapped(self) -> Ty {
        if let Ty::Wrapper(name) = self { Ty::plain(name) } else { self }
    }

    pub(super) fn params(&self) -> &[Ty] {
        if let Ty::Named(_, params) = self { params } else { &[] }
    }

    pub(super) fn is_unknown(&self) -> bool {
        matches!(self, Ty::Dyn | Ty::Error | Ty::Named(ANY, _))
    }

    /// The same type with each parameter replaced.
    pub(super) fn replacing(&self, param: &impl Fn(usize) -> Ty) -> Ty {
        match self {
            Ty::Param(number) => param(*number),
            Ty::Named(name, params) => Ty::Named(name, params.iter().map(|ty| ty.replacing(param)).collect()),
            _ => self.clone(),
        }
    }

    fn takes_null(&self) -> bool {
        matches!(self, Ty::Wrapper(_)) || !NAMES[..9].contains(&self.name())
    }

    /// The less specific of two types that fit each other.
    pub(super) fn wider(&self, other: &Ty) -> Ty {
        if self.covers(other) { self.clone() } else { other.clone() }
    }

    fn covers(&self, other: &Ty) -> bool {
        match (self, other) {
            (Ty::Dyn | Ty::Param(_) | Ty::Named(ANY, _), _) => true,
            (Ty::Named(a, these), Ty::Named(b, those)) => a == b && these.iter().zip(those).all(|(a, b)| a.covers(b)),
            _ => self == other,
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ty::Dyn | Ty::Param(_) => f.write_str("dyn"),
            Ty::Error => f.write_str("!error!"),
            Ty::Object(_) => f.write_str("object"),
            Ty::Wrapper(name) => write!(f, "wrapper({name})"),
            Ty::Struct(name) => f.write_str(name),
            Ty::Named(name, params) => {
                f.write_str(SHORT[..4].iter().find(|short| short.1 == *name).map_or(name, |short| short.0))?;
                if params.is_empty() { Ok(()) } else { write!(f, "({})", listed(params)) }
            }
        }
    }
}

pub(super) fn listed(types: &[Ty]) -> String {
    types.iter().map(Ty::to_string).collect::<Vec<_>>().join(", ")
}

/// What each type parameter of one expression has been found to stand for.
#[derive(Default)]
pub(super) struct Bindings {
    bound: Vec<Option<Ty>>,
    /// What the present attempt has overwritten.
    undo: Vec<(usize, Option<Ty>)>,
}

impl Bindings {
    /// Makes `count` new parameters, and gives the first one's number.
    pub(super) fn fresh(&mut self, count: usize) -> usize {
        self.bound.resize(self.bound.len() + count, None);
        self.bound.len() - count
    }

    /// A type with all that is known filled in.
    pub(super) fn resolved(&self, ty: &Ty) -> Ty {
        ty.replacing(&|param| self.bound[param].as_ref().map_or(Ty::Param(param), |ty| self.resolved(ty)))
    }

    /// The same, when no more can become known.
    pub(super) fn settled(&self, ty: &Ty) -> Ty {
        self.resolved(ty).replacing(&|_| Ty::Dyn)
    }

    /// Whether each value fits its place. Parameters are bound only if all do.
    pub(super) fn fit<'t>(&mut self, mut pairs: impl Iterator<Item = (&'t Ty, &'t Ty)>) -> bool {
        let fits = pairs.all(|(found, wanted)| self.unify(found, wanted));
        while let Some((param, before)) = self.undo.pop() {
            if !fits {
                self.bound[param] = before;
            }
        }
        fits
    }

    fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        match (a, b) {
            _ if a == b => true,
            (other, Ty::Param(param)) | (Ty::Param(param), other) => self.bind(*param, other),
            _ if a.is_unknown() || b.is_unknown() => true,
            _ if a.name() == NULL => b.takes_null(),
            _ if b.name() == NULL => a.takes_null(),
            (Ty::Wrapper(name), other) | (other, Ty::Wrapper(name)) => other.name() == *name,
            (Ty::Named(a, these), Ty::Named(b, those)) => {
                a == b && (*a == "type" || these.iter().zip(those).all(|(a, b)| self.unify(a, b)))
            }
            _ => false,
        }
    }

    fn bind(&mut self, param: usize, ty: &Ty) -> bool {
        let known = self.bound[param].clone();
        let ty = match &known {
            Some(known) if !self.unify(ty, known) => return false,
            Some(known) => ty.wider(known),
            None => ty.clone(),
        };
        let resolved = self.resolved(&ty);
        if self.mentions(&ty, param) {
            return known.is_some() || resolved == Ty::Param(param);
        }
        self.undo.push((param, self.bound[param].replace(ty)));
        true
    }

    fn mentions(&self, ty: &Ty, param: usize) -> bool {
        match ty {
            Ty::Param(other) => {
                *other == param || self.bound[*other].as_ref().is_some_and(|ty| self.mentions(ty, param))
            }
            _ => ty.params().iter().any(|ty| self.mentions(ty, param)),
        }
    }
}
