//! Values that do not suit their fields, and fields that do not exist.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use kmend_api::Quantity;
use kmend_manifest::{Step, Style, parse_yaml};
use kmend_schema::{Scalar, Shape, Type};
use serde_json::Value;

use super::keys::is_boolean_like;
use super::walk::{Spot, Subject};
use super::{shape, stray};
use crate::checks::finding::Finding;
use crate::json::text;

/// A fault that stops the server before it validates anything else.
pub(super) struct Misfit {
    pub finding: Finding,
    path: Vec<Step>,
    /// What was surely meant, if that is known.
    meant: Option<Value>,
}

impl Misfit {
    /// The name of the field that [`Misfit::repair`] takes out, if it does.
    pub(super) fn lost_key(&self) -> Option<&str> {
        let key = self.path.iter().rev().find_map(|step| if let Step::Key(key) = step { Some(key) } else { None });
        key.map(String::as_str).filter(|_| self.meant.is_none())
    }

    /// Puts what was meant in its place, or else takes it out.
    pub(super) fn repair(&self, object: &mut Value) -> Option<()> {
        let (last, above) = self.path.split_last()?;
        let parent = above.iter().try_fold(object, |value, step| match step {
            Step::Key(key) => value.get_mut(key),
            Step::Index(index) => value.get_mut(index),
        })?;
        match (last, self.meant.clone()) {
            (Step::Key(key), None) => drop(parent.as_object_mut()?.remove(key)),
            (Step::Key(key), Some(meant)) => *parent.get_mut(key)? = meant,
            (Step::Index(index), meant) => *parent.get_mut(index)? = meant.unwrap_or_default(),
        }
        Some(())
    }
}

pub(super) fn find(subject: &Subject) -> Vec<Misfit> {
    let mut misfits = Vec::new();
    subject.walk(&mut |spot| {
        let found = match spot.ty {
            None => Some((stray::unknown_field(spot), None)),
            Some(ty) if shape::fits(ty, spot.value) && !is_number_as_name(spot, ty) => {
                malformed(spot, ty).map(|finding| (finding, None))
            }
            Some(ty) => Some(match wants_quotes(spot, ty).or_else(|| wants_no_quotes(spot, ty)) {
                Some((finding, meant)) => (finding, Some(meant)),
                None => (stray::swallowed_field(spot).unwrap_or_else(|| wrong_type(spot, ty)), None),
            }),
        };
        misfits.extend(found.map(|(finding, meant)| Misfit { finding, path: spot.steps(), meant }));
    });
    misfits
}

/// `targetPort: "8080"`. A string there is a name or a percentage, and neither may be all digits.
fn is_number_as_name(spot: &Spot, ty: &Type) -> bool {
    let is_number = |text: &str| text.parse::<u16>().is_ok_and(|number| number.to_string() == text);
    shape::scalar(ty) == Some(Scalar::IntOrString) && is_number(text(spot.value)) && !spot.owner().is_empty()
}

/// `no` or `3306` where a string belongs.
fn wants_quotes(spot: &Spot, ty: &Type) -> Option<(Finding, Value)> {
    let scalar = shape::scalar(ty)?;
    let written = spot.bare_text().filter(|_| match scalar {
        Scalar::String | Scalar::Formatted => true,
        Scalar::IntOrString => spot.value.is_boolean(),
        _ => false,
    })?;
    let quoted = format!("\"{written}\"");
    let id =
        if spot.value.is_boolean() && is_boolean_like(written) { "boolean-like-scalar" } else { "unquoted-string" };
    let (value, found) = (spot.quote(written).unwrap_or("the value".to_owned()), shape::found(spot.value));
    let finding = Finding::error(id, format!("{}: {value} is read as {found}, but a string belongs here", spot.path()))
        .with_fix(spot.quote(&quoted).map_or("quote it".to_owned(), |quoted| format!("quote it: {quoted}")));
    Some((finding.at(spot.place()).rewriting(spot.node(), quoted), written.into()))
}

/// `"3"` or `"true"` where a number or a boolean belongs.
fn wants_no_quotes(spot: &Spot, ty: &Type) -> Option<(Finding, Value)> {
    let written =
        spot.value.as_str().filter(|text| text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-.".contains(&b)))?;
    let meant = parse_yaml(written.as_bytes()).ok()?.value;
    // `"010"` could be ten or eight, unless it is a file's mode.
    let is_mode = matches!(spot.key, "mode" | "defaultMode") && written.starts_with('0');
    let spelled = meant.to_string();
    if meant.is_null() || !shape::fits(ty, &meant) || !(spelled.eq_ignore_ascii_case(written) || is_mode) {
        return None;
    }
    let bare = if is_mode && !spot.is_in_json() { written } else { &spelled };
    let node = spot.node().filter(|node| matches!(node.style(), Style::SingleQuoted | Style::DoubleQuoted));
    Some((wrong_type(spot, ty).with_fix("drop the quotes").rewriting(node, bare), meant))
}

fn wrong_type(spot: &Spot, ty: &Type) -> Finding {
    let wanted = if is_number_as_name(spot, ty) { "an integer" } else { shape::wanted(ty) };
    let found = shape::found(spot.value);
    let finding = Finding::error("wrong-type", format!("{} is {found}, but {wanted} belongs here", spot.path()));
    let in_brackets = spot.node().is_some_and(|node| matches!(node.style(), Style::FlowList | Style::FlowMap));
    let fix = match (ty.shape(), spot.value) {
        (Shape::List(_), Value::Object(_)) => "start each item with `- `",
        (Shape::List(_), Value::String(text)) if text.starts_with('-') => "put a space after each item's `-`",
        (Shape::List(_), _) => "put it in brackets, with commas between the items",
        (Shape::Object(_), Value::Array(_)) => "write `key: value` lines, with no `- ` before them",
        (Shape::Object(_), Value::String(text)) if text.contains([':', '=']) => {
            "write `key: value`, with a space after the colon"
        }
        (Shape::Scalar(Scalar::Bytes), _) => "encode it, and quote the result",
        (Shape::Scalar(Scalar::String), Value::Object(_)) if spot.key == "matchLabels" => {
            "this selector is a plain map of labels: write them without `matchLabels`"
        }
        (Shape::Scalar(Scalar::String), Value::Object(_)) if spot.index.is_some() => {
            "quote the item: `: ` makes a map of it"
        }
        (Shape::Scalar(Scalar::String), _) if in_brackets && !spot.is_in_json() => "put it in single quotes",
        (Shape::Scalar(Scalar::String), Value::Object(_) | Value::Array(_)) if !spot.is_in_json() => {
            "to keep the lines below as text, write `|` after the key"
        }
        _ => return finding.at(spot.place()),
    };
    finding.with_fix(fix).at(spot.place())
}

/// A value of the right JSON type that the server cannot decode, and of which it would not say where it is.
fn malformed(spot: &Spot, ty: &Type) -> Option<Finding> {
    let written = text(spot.value);
    let (problem, fix) = match (shape::scalar(ty)?, spot.value) {
        (Scalar::Quantity, Value::String(_)) if written.trim().parse::<Quantity>().is_err() => {
            ("is not a quantity", "write a number and one of m, k, M, G, T, Ki, Mi, Gi or Ti, such as `512Mi`")
        }
        (Scalar::Bytes, Value::String(_)) if !is_base64(written) => (
            "is not base64",
            if spot.subject.is("Secret") { "encode it, or write it under `stringData`" } else { "encode it" },
        ),
        (Scalar::Int32 | Scalar::IntOrString, Value::Number(number)) if i32::try_from(number.as_i64()?).is_err() => {
            ("does not fit in 32 bits", "keep it within ±2147483647")
        }
        (Scalar::Time | Scalar::MicroTime, Value::String(_)) if written.parse::<jiff::Timestamp>().is_err() => {
            ("is not a time", "write it as in `2025-01-31T08:00:00Z`")
        }
        _ => return None,
    };
    // A custom resource's formats are for its schema to judge.
    let value = spot.quote(&kmend_manifest::to_go_text(spot.value)).unwrap_or("the value".to_owned());
    let finding = Finding::error("malformed-value", format!("{}: {value} {problem}", spot.path()));
    (!spot.owner().is_empty()).then(|| finding.with_fix(fix).at(spot.place()))
}

fn is_base64(text: &str) -> bool {
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    GeneralPurpose::new(&base64::alphabet::STANDARD, config).decode(text.replace(['\r', '\n'], "")).is_ok()
}
