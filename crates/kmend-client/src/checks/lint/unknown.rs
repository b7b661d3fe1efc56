//! Values that are not known yet: a `${VAR}` that Flux or envsubst fills in, and what SOPS has encrypted.
//!
//! Each gets a stand-in of its field's type, so that the server reads on. What is then said of that field is dropped.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use kmend_manifest::Step;
use kmend_schema::{Scalar, Shape, Type};
use serde_json::Value;

use super::walk::{Spot, Subject};
use crate::checks::finding::Finding;
use crate::source::Place;

/// How the stand-in for a text begins. No word has these letters in a row.
const MARK: &str = "qzx";

/// Where an object's unknown values are.
#[derive(Default)]
pub(super) struct Unknown {
    /// Their paths, with only dots between the steps.
    fields: HashSet<String>,
    /// The paths that lead to them.
    above: HashSet<String>,
    /// The ways to the values themselves.
    paths: Vec<Vec<Step>>,
    names: Names,
}

impl Unknown {
    /// Whether a complaint about this field, named as the server names it, may come of a stand-in.
    pub(super) fn bears_on(&self, field: &str) -> bool {
        if self.fields.is_empty() {
            return false;
        }
        let field = dotted(field);
        let mut ends = field.match_indices('.').map(|(at, _)| at).chain([field.len()]);
        self.above.contains(&field) || ends.any(|end| self.fields.contains(&field[..end]))
    }

    /// Whether a complaint quotes a stand-in, as one does of a field that the server has copied from an unknown one.
    pub(super) fn is_quoted_in(&self, message: &str) -> bool {
        !self.fields.is_empty() && message.contains(MARK)
    }

    /// Whether one of them has a say in how far a Pod is trusted.
    pub(super) fn bears_on_security(&self) -> bool {
        let is_guarded = |step: &str| step == "securityContext" || step.starts_with("host");
        self.fields.iter().any(|field| field.split('.').any(is_guarded))
    }

    /// Drops the findings that point right at one of them, and gives the others the variables' own names.
    pub(super) fn revise(&self, subject: &Subject, findings: &mut Vec<Finding>) {
        for finding in findings.iter_mut().filter(|finding| self.is_quoted_in(&finding.message)) {
            for (written, word) in &self.names.0 {
                finding.message =
                    finding.message.replace(word, if is_ciphertext(written) { "ENC[…]" } else { written });
            }
        }
        // A place in what Kustomize has built costs a second build, so none is asked for without need.
        let Some(origin) = subject.origin.filter(|_| !findings.is_empty()) else { return };
        let key = |place: &Place| (place.source.name().to_owned(), place.line, place.column);
        let nodes = self.paths.iter().filter_map(|path| origin.written.root().at(path));
        let places: HashSet<_> =
            nodes.filter(|node| node.scalar().is_some()).map(|node| key(&origin.place(node))).collect();
        findings.retain(|finding| finding.place.as_ref().is_none_or(|place| !places.contains(&key(place))));
    }

    fn note(&mut self, spot: &Spot) {
        let field = dotted(&spot.path());
        self.above.extend(field.match_indices('.').map(|(at, _)| at).chain([0]).map(|end| field[..end].to_owned()));
        self.fields.insert(field);
        self.paths.push(spot.steps());
    }
}

fn dotted(field: &str) -> String {
    field.replace('[', ".").replace(']', "").trim_start_matches('.').to_owned()
}

/// Whether SOPS wrote this document.
pub(super) fn is_encrypted(document: &Value) -> bool {
    ["mac", "version"].iter().any(|key| document["sops"].get(key).is_some())
}

pub(super) fn is_ciphertext(text: &str) -> bool {
    text.starts_with("ENC[") && text.ends_with(']')
}

pub(super) fn is_unknown(text: &str) -> bool {
    is_ciphertext(text) || variables(text).next().is_some()
}

/// Whether any key or text within a value is unknown.
pub(super) fn holds_unknown(value: &Value) -> bool {
    match value {
        Value::String(text) => is_unknown(text),
        Value::Array(items) => items.iter().any(holds_unknown),
        Value::Object(fields) => fields.iter().any(|(key, value)| is_unknown(key) || holds_unknown(value)),
        _ => false,
    }
}

/// Where each `${NAME}` or `${NAME:=default}` starts and ends. `$${NAME}` is how one is escaped.
fn variables(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let start = next + text[next..].find("${")?;
            next = start + 2;
            if text[next..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && !text[..start].ends_with('$')
            {
                next += text[next..].find('}')? + 1;
                return Some((start, next));
            }
        }
    })
}

/// The object with a stand-in for each unknown value, and without what SOPS has added.
pub(super) fn fill<'a>(subject: &Subject<'a>) -> (Cow<'a, Value>, Unknown) {
    let (mut object, mut unknown) = (Cow::Borrowed(subject.object), Unknown::default());
    if holds_unknown(subject.object) {
        let (mut names, mut changes) = (Names::default(), Vec::new());
        subject.walk(&mut |spot| {
            let key = (spot.index.is_none() && is_unknown(spot.key)).then(|| names.filled(spot.key));
            let written = spot.value.as_str().filter(|text| is_unknown(text));
            let value = written.zip(spot.ty).map(|(written, ty)| stand_in(spot, ty, names.filled(written)));
            if key.is_some() || value.is_some() {
                // The server names an entry by the stand-in of its key.
                unknown.note(spot.parent.filter(|_| key.is_some()).unwrap_or(spot));
                changes.push((spot.steps(), key, value));
            }
        });
        unknown.names = names;
        // From the inside out, so that no path leads through a key that has changed.
        for (path, key, value) in changes.into_iter().rev() {
            change(object.to_mut(), &path, key, value);
        }
    }
    if is_encrypted(subject.object) {
        object.to_mut().as_object_mut().map(|fields| fields.remove("sops"));
    }
    (object, unknown)
}

/// A short word for each variable, so that what is equal in the file stays so, and what differs too.
#[derive(Default)]
struct Names(HashMap<String, String>);

impl Names {
    fn filled(&mut self, text: &str) -> String {
        let whole = is_ciphertext(text).then_some((0, text.len()));
        let (mut filled, mut copied) = (String::new(), 0);
        for (start, end) in whole.into_iter().chain(variables(text).filter(|_| whole.is_none())) {
            let next = self.0.len();
            let word = self.0.entry(text[start..end].to_owned()).or_insert_with(|| format!("{MARK}{next}z"));
            filled.extend([&text[copied..start], word]);
            copied = end;
        }
        filled + &text[copied..]
    }
}

fn stand_in(spot: &Spot, ty: &Type, text: String) -> Value {
    match ty.shape() {
        Shape::Object(_) | Shape::List(_) => Value::Null,
        Shape::Scalar(Scalar::Bool) => true.into(),
        Shape::Scalar(Scalar::Int32 | Scalar::Int64 | Scalar::Float | Scalar::IntOrString) => 1.into(),
        Shape::Scalar(Scalar::Bytes) => "e30=".into(),
        Shape::Scalar(Scalar::Time) => "2025-01-01T00:00:00Z".into(),
        Shape::Scalar(Scalar::MicroTime) => "2025-01-01T00:00:00.000000Z".into(),
        // A request is refused for being above its limit.
        Shape::Scalar(Scalar::Quantity) => {
            let request = spot.lineage().nth(2).map(|resources| &resources.value["requests"][spot.key]);
            request.filter(|request| !request.is_null() && !holds_unknown(request)).cloned().unwrap_or("1".into())
        }
        _ => text.into(),
    }
}

fn change(object: &mut Value, path: &[Step], new_key: Option<String>, value: Option<Value>) -> Option<()> {
    let (last, above) = path.split_last()?;
    let parent = above.iter().try_fold(object, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
    })?;
    match last {
        Step::Index(index) => *parent.get_mut(index)? = value?,
        Step::Key(key) => {
            let fields = parent.as_object_mut()?;
            let (key, old) = fields.remove_entry(key)?;
            fields.extend(
                Some(value.unwrap_or(old)).filter(|new| !new.is_null()).map(|new| (new_key.unwrap_or(key), new)),
            );
        }
    }
    Some(())
}
