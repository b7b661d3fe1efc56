//! `explain`: what a cluster's OpenAPI document says of a kind, or of one of its fields.

use std::sync::Arc;

use kmend_manifest::to_go_text;
use serde_json::Value;

use crate::error::Error;
use crate::json::{entries, text};
use crate::object::resource::{Resource, split_api_version};
use crate::session::Session;
use crate::suggestion::nearest;

/// Schemas that only wrap one another are followed this far, so that a circle of them ends.
const MOST_LAYERS: usize = 32;

/// A kind, and the way from it to a field.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Subject {
    /// The kind's resource.
    pub resource: Arc<Resource>,
    /// The names of the fields on the way. Lists and maps are passed through without a name.
    pub fields: Vec<String>,
}

/// How to explain.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExplainOptions {
    /// Whether the fields of fields are listed too.
    pub recursive: bool,
}

/// What a schema says of a kind or a field.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The type as kubectl spells it, such as `[]Container` or `map[string]string`.
    pub ty: String,
    /// The values that it may take, if the schema lists them.
    pub allowed: Vec<String>,
    /// Its description; for the subject, also those of its type and its items.
    pub description: String,
    /// Its fields, or those of its items, by name.
    pub fields: Vec<FieldSummary>,
}

/// One field in an [`Explanation`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FieldSummary {
    /// Its name.
    pub name: String,
    /// Whether it must be given.
    pub is_required: bool,
    /// What it is. Its own fields are listed only if the explanation is recursive.
    pub explanation: Explanation,
}

impl Subject {
    /// Reads a path such as `deploy.spec.replicas`, for the preferred version of the kind or for `api_version`.
    pub fn find(session: &Session, path: &str, api_version: Option<&str>) -> Result<Subject, Error> {
        let names: Vec<&str> = path.strip_suffix('.').unwrap_or(path).split('.').collect();
        if path.contains(['[', '*']) || names.contains(&"") {
            return Err(Error::new(format!("{path:?} is not a type and some fields, with dots between"))
                .with_hint("name only the fields, as in pod.spec.containers.image"));
        }
        let mut resource = session.resource_named(names[0])?;
        let mut fields = &names[1..];
        // A group may follow the type's name, as in `deployments.apps.spec`.
        for end in (2..=names.len()).rev().filter(|_| api_version.is_none()) {
            let group = names[1..end].join(".");
            if (group == resource.group || end > 2 && is_served(session, &group))
                && let Ok(qualified) = session.resource_named(&names[..end].join("."))
            {
                (resource, fields) = (qualified, &names[end..]);
                break;
            }
        }
        if let Some(api_version) = api_version {
            resource = session.resource_for(api_version, &resource.kind)?;
        }
        Ok(Subject { resource, fields: fields.iter().map(|&name| name.to_owned()).collect() })
    }

    fn no_such_field<'a>(&self, depth: usize, known: impl IntoIterator<Item = &'a str>) -> Error {
        let name = &self.fields[depth];
        let parent = [std::slice::from_ref(&self.resource.singular), &self.fields[..depth]].concat().join(".");
        Error::new(format!("{parent} has no field {name:?}")).with_hint(match nearest(name, known) {
            Some(near) => format!("did you mean `{parent}.{near}`?"),
            None => format!("`kmend explain {parent}` lists its fields"),
        })
    }
}

fn is_served(session: &Session, group: &str) -> bool {
    !group.starts_with("spec.") && session.resources().is_ok_and(|all| all.iter().any(|one| one.group == group))
}

/// Describes the subject and its fields.
///
/// ```
/// use kmend_client::Session;
/// use kmend_client::inspect::{self, Subject};
///
/// let api = kmend_api::Api::in_memory();
/// let session = Session::new(&api);
/// let subject = Subject::find(&session, "deploy.spec.template.spec.containers", None)?;
/// assert_eq!(inspect::explain(&session, &subject, &Default::default())?.ty, "[]Container");
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn explain(session: &Session, subject: &Subject, options: &ExplainOptions) -> Result<Explanation, Error> {
    let (api_version, kind) = (subject.resource.api_version(), &subject.resource.kind);
    let undescribed = || Error::new(format!("the cluster publishes no schema for {kind} in {api_version}"));
    let document = session.openapi(&api_version)?.ok_or_else(undescribed)?;
    let schemas = Schemas(&document["components"]["schemas"]);
    let mut schema = schemas.of_kind(&api_version, kind).ok_or_else(undescribed)?;
    for (depth, name) in subject.fields.iter().enumerate() {
        let mut properties = schemas.layers(schema).flat_map(properties);
        schema = properties.find(|(own, _)| own == name).map(|(_, schema)| schema).ok_or_else(|| {
            subject.no_such_field(depth, schemas.layers(schema).flat_map(self::properties).map(|(name, _)| name))
        })?;
    }
    let descriptions = schemas.layers(schema).map(|layer| text(&layer["description"])).filter(|own| !own.is_empty());
    Ok(Explanation {
        description: descriptions.flat_map(|description| [description, "\n"]).collect(),
        fields: schemas.fields(schema, options.recursive, &mut Vec::new()),
        ..schemas.outline(schema)
    })
}

/// A document's named schemas.
#[derive(Clone, Copy)]
struct Schemas<'a>(&'a Value);

impl<'a> Schemas<'a> {
    fn of_kind(self, api_version: &str, kind: &str) -> Option<&'a Value> {
        let (group, version) = split_api_version(api_version);
        let is_wanted = |gvk: &Value| gvk["group"] == group && gvk["version"] == version && gvk["kind"] == kind;
        self.0.as_object()?.values().find(|one| entries(&one["x-kubernetes-group-version-kind"]).iter().any(is_wanted))
    }

    /// The schema, and then in turn what it refers to, or holds as items or as a map's values.
    fn layers(self, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
        let inner = move |&schema: &&'a Value| match reference(schema) {
            Some(name) => self.0.get(name),
            None => [&schema["allOf"][0], &schema["items"], &schema["additionalProperties"]]
                .into_iter()
                .find(|inner| inner.is_object()),
        };
        std::iter::successors(Some(schema), inner).take(MOST_LAYERS)
    }

    /// `open` has the schemas whose fields are being listed further out. One that contains itself is listed once.
    fn fields(self, schema: &'a Value, recursive: bool, open: &mut Vec<&'a Value>) -> Vec<FieldSummary> {
        let mut fields = Vec::new();
        for layer in self.layers(schema) {
            if open.iter().any(|&outer| std::ptr::eq(outer, layer)) || open.len() > kmend_manifest::MAX_DEPTH {
                break;
            }
            open.push(layer);
            for (name, schema) in properties(layer) {
                let within = if recursive { self.fields(schema, true, open) } else { Vec::new() };
                fields.push(FieldSummary {
                    name: name.to_owned(),
                    is_required: entries(&layer["required"]).iter().any(|required| required == name),
                    explanation: Explanation { fields: within, ..self.outline(schema) },
                });
            }
            open.pop();
        }
        fields.sort_by(|a, b| a.name.cmp(&b.name));
        fields
    }

    /// What a schema says of itself, without its fields.
    fn outline(self, schema: &Value) -> Explanation {
        let spell = |value: &Value| match value.as_f64() {
            Some(number) => to_go_text(&number.into()),
            None if value == "" => "\"\"".to_owned(),
            None => to_go_text(value),
        };
        Explanation {
            ty: self.type_name(schema),
            allowed: entries(&schema["enum"]).iter().map(spell).collect(),
            description: text(&schema["description"]).to_owned(),
            fields: Vec::new(),
        }
    }

    fn type_name(self, schema: &Value) -> String {
        let is_given = |keyword: &str| schema[keyword].as_object().is_some_and(|inner| !inner.is_empty());
        let name = reference(schema);
        match (entries(&schema["allOf"]), text(&name.map_or(schema, |name| &self.0[name])["type"])) {
            _ if is_given("items") => format!("[]{}", self.type_name(&schema["items"])),
            _ if is_given("additionalProperties") => {
                format!("map[string]{}", self.type_name(&schema["additionalProperties"]))
            }
            ([only], _) if !is_given("properties") => self.type_name(only),
            (_, "" | "object") => name.and_then(|name| name.rsplit('.').next()).unwrap_or("Object").to_owned(),
            (_, scalar) => scalar.to_owned(),
        }
    }
}

fn properties(schema: &Value) -> impl Iterator<Item = (&str, &Value)> {
    schema["properties"].as_object().into_iter().flatten().map(|(name, schema)| (name.as_str(), schema))
}

fn reference(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}
