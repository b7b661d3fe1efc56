//! The checks of one version of a definition: its schema, subresources, columns and selectable fields.

use std::collections::HashSet;

use kmend_merge::tree::Value;

use super::schema;
use crate::crd::field_path;
use crate::go::quote::is_printable;
use crate::json_schema::Schema;
use crate::object::Read;
use crate::validation::{At, Fault};

/// What the server moves up into `spec` if all versions have the same, and then reports there.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Schema,
    Subresources,
    Columns,
    Selectable,
}

impl Part {
    pub(super) const ALL: [Part; 4] = [Part::Schema, Part::Subresources, Part::Columns, Part::Selectable];

    pub(super) fn name(self) -> &'static str {
        match self {
            Part::Schema => "schema",
            Part::Subresources => "subresources",
            Part::Columns => "additionalPrinterColumns",
            Part::Selectable => "selectableFields",
        }
    }

    pub(super) fn is_shared(self, versions: &Value) -> bool {
        versions.items().windows(2).all(|pair| pair[0][self.name()] == pair[1][self.name()])
    }

    /// `versions` are those that have this part.
    fn check(self, part: At, versions: &[Value], all: At) {
        match self {
            Part::Schema => {
                let has_status = versions.iter().any(|version| !version.at("subresources.status").is_null());
                let was_stored =
                    all.old().is_some_and(|old| old.items().iter().any(|old| old["schema"] == *part.value()));
                part.field("openAPIV3Schema").check(|root| schema::validate(root, has_status, was_stored));
            }
            Part::Subresources => _ = part.field("scale").check(scale),
            Part::Columns => _ = part.each(column),
            Part::Selectable if part.is_empty() => {}
            Part::Selectable => selectable(part, versions[0].at("schema.openAPIV3Schema")),
        }
    }
}

/// What the server says of all versions' schemas before it looks at any one.
pub(super) fn before_each(spec: At) {
    let schemas = spec.field("versions").items().map(|version| version.field("schema").field("openAPIV3Schema"));
    schemas.clone().filter(|schema| !schema.exists()).for_each(|schema| schema.missing(""));
    let has_defaults = |written: At| {
        let schema = Schema::of(written.value(), spec.release());
        schema.default.is_some() || schema.holds.defaults
    };
    let preserves = spec.field("preserveUnknownFields");
    if preserves.flag() && schemas.clone().any(has_defaults) {
        preserves.invalid("must be false in order to use defaults in the schema");
    }
}

pub(super) fn own_parts(spec: At, version: At, parts: &[Part]) {
    version
        .field("deprecationWarning")
        .check(|warning| deprecation_warning(warning, version.field("deprecated").flag()));
    for part in parts {
        part.check(version.field(part.name()), std::slice::from_ref(version.value()), spec.field("versions"));
    }
}

pub(super) fn shared_parts(spec: At, parts: &[Part]) {
    let versions = spec.field("versions");
    for part in parts {
        let shown = if let Part::Schema = part { "validation" } else { part.name() };
        part.check(
            versions.index(0).reported_at(spec).field_as(part.name(), shown),
            versions.value().items(),
            versions,
        );
    }
}

fn deprecation_warning(warning: At, is_deprecated: bool) {
    if !is_deprecated {
        return warning.invalid("can only be set for deprecated versions");
    }
    if warning.str().len() > 256 {
        warning.invalid("must be <= 256 characters long");
    }
    if warning.is_empty() {
        warning.invalid("must not be an empty string");
    }
    if let Some(at) = warning.str().find(|letter| !is_printable(letter)) {
        warning.invalid(format_args!(
            "must only contain printable UTF-8 characters; non-printable character found at index {at}"
        ));
    }
}

/// A path from the object's root, which must lie under one of `roots` if there are any.
fn simple_path(path: At, roots: &[&str]) {
    if !path.str().starts_with('.') {
        path.invalid("must be a simple json path starting with .");
    } else if !roots.is_empty() && !roots.iter().any(|root| path.str().starts_with(&format!("{root}."))) {
        let either = if roots.len() > 1 { "either " } else { "" };
        path.invalid(format_args!("should be a json path under {either}{}", roots.join(" or ")));
    }
}

fn scale(scale: At) {
    scale.field("specReplicasPath").required().check(|path| simple_path(path, &[".spec"]));
    scale.field("statusReplicasPath").required().check(|path| simple_path(path, &[".status"]));
    scale.field("labelSelectorPath").optional().check(|path| simple_path(path, &[".spec", ".status"]));
}

fn column(column: At) {
    const TYPES: &str = "boolean,date,integer,number,string";
    const FORMATS: &str = "byte,date,date-time,double,float,int32,int64,password";
    column.field("name").required();
    let kind = column.field("type");
    if kind.is_empty() {
        kind.missing(format_args!("must be one of {TYPES}"));
    }
    for (word, known) in [(kind, TYPES), (column.field("format"), FORMATS)] {
        if !word.is_empty() && !known.split(',').any(|known| known == word.str()) {
            word.invalid(format_args!("must be one of {known}"));
        }
    }
    column.field_as("jsonPath", "JSONPath").required().check(|path| simple_path(path, &[]));
}

fn selectable(fields: At, written: &Value) {
    if written.is_null() {
        let detail = "may only be set when `version.schema.openAPIV3Schema` is not included";
        return fields.fault_showing(Fault::Invalid, "", detail);
    }
    let (schema, mut seen) = (Schema::of(written, fields.release()), HashSet::new());
    for path in fields.items().map(|field| field.field("jsonPath").required()).filter(|path| path.exists()) {
        let (target, spelt) = match field_path::follow(path.str(), &schema, false) {
            Ok(found) => found,
            Err(problem) => {
                path.invalid(format_args!("is an invalid path: {problem}"));
                continue;
            }
        };
        if spelt.split(['.', '[']).next() == Some("metadata") {
            path.invalid("must not point to fields in metadata");
        }
        if !["string", "boolean", "integer"].contains(&target.kind) {
            path.invalid(
                "must point to a field of type string, boolean or integer. Enum string fields and strings with formats are allowed.",
            );
        }
        if !seen.insert(spelt) {
            path.duplicate();
        }
    }
    if seen.len() > 8 {
        fields.fault_showing(Fault::TooMany, seen.len(), "must have at most 8 items");
    }
}
