//! A resource's URLs and operations. kubectl reads them to find a resource's kind, and to learn which patches and
//! parameters it takes.

use kmend_schema::builtin;
use serde_json::{Value, json};

use super::builtin::{Dialect, KINDS};
use super::custom::schema_name;
use crate::discovery::catalog::{GroupVersion, Origin, Served, api_version};
use crate::request::{JSON, PatchType};

const META: &str = "io.k8s.apimachinery.pkg.apis.meta.v1";

/// Query parameters, with their types.
type Parameters = &'static [(&'static str, &'static str)];

const SELECT: Parameters = &[
    ("continue", "string"),
    ("fieldSelector", "string"),
    ("labelSelector", "string"),
    ("limit", "integer"),
    ("resourceVersion", "string"),
    ("resourceVersionMatch", "string"),
    ("sendInitialEvents", "boolean"),
    ("timeoutSeconds", "integer"),
];
const WATCH: Parameters = &[("allowWatchBookmarks", "boolean"), ("watch", "boolean")];
const WRITE: Parameters = &[("dryRun", "string"), ("fieldManager", "string"), ("fieldValidation", "string")];
const FORCE: Parameters = &[("force", "boolean")];
const DELETE: Parameters = &[
    ("dryRun", "string"),
    ("gracePeriodSeconds", "integer"),
    ("orphanDependents", "boolean"),
    ("propagationPolicy", "string"),
];

struct Verb {
    /// Its name in discovery.
    name: &'static str,
    method: &'static str,
    /// Its name in `x-kubernetes-action`.
    action: &'static str,
    /// The start of its operation's id.
    word: &'static str,
    parameters: &'static [Parameters],
}

const LIST: Verb = Verb { name: "list", method: "get", action: "list", word: "list", parameters: &[SELECT, WATCH] };
const CREATE: Verb = Verb { name: "create", method: "post", action: "post", word: "create", parameters: &[WRITE] };
const READ: Verb = Verb { name: "get", method: "get", action: "get", word: "read", parameters: &[] };
const REPLACE: Verb = Verb { name: "update", method: "put", action: "put", word: "replace", parameters: &[WRITE] };
const PATCH: Verb =
    Verb { name: "patch", method: "patch", action: "patch", word: "patch", parameters: &[WRITE, FORCE] };
const REMOVE: Verb = Verb { name: "delete", method: "delete", action: "delete", word: "delete", parameters: &[DELETE] };
const REMOVE_ALL: Verb =
    Verb { name: "deletecollection", action: "deletecollection", parameters: &[SELECT, DELETE], ..REMOVE };

/// What one URL serves.
#[derive(Clone)]
struct Endpoint<'a> {
    group: &'a str,
    version: &'a str,
    kind: &'a str,
    verbs: &'a [&'a str],
    /// The names of the schemas of an object and of a list.
    schemas: [String; 2],
    /// An operation's id goes on with these: the group and version, then the rest.
    id: [String; 2],
    takes_strategic_patch: bool,
    dialect: Dialect,
}

/// Each of a resource's URLs, with its operations.
pub(super) fn of(within: &GroupVersion, resource: &Served, dialect: Dialect) -> Vec<(String, Value)> {
    let &GroupVersion { group, version, .. } = within;
    let &Served { kind, plural, verbs, .. } = resource;
    let schemas = match resource.origin {
        Origin::Builtin(builtin) => ["", "List"].map(|suffix| format!("{}{suffix}", builtin.ty.name())),
        Origin::Custom(definition, _) => [kind, &definition.list_kind].map(|kind| schema_name(group, version, kind)),
    };
    let family = if group.is_empty() { "core" } else { group.trim_end_matches(".k8s.io") };
    let family = camel_case(&format!("{family}.{version}"));
    let (scope, scope_path) = if resource.namespaced { ("Namespaced", "/namespaces/{namespace}") } else { ("", "") };
    let id = |rest: &str| [family.clone(), format!("{scope}{kind}{rest}")];
    let takes_strategic_patch = !resource.is_custom();
    let own = Endpoint { group, version, kind, verbs, schemas, id: id(""), takes_strategic_patch, dialect };

    let collection = format!("{}{scope_path}/{plural}", within.path());
    let object = format!("{collection}/{{name}}");
    let mut paths = Vec::new();
    paths.extend(own.path(&collection, &[LIST, CREATE, REMOVE_ALL]));
    paths.extend(own.path(&object, &[READ, REPLACE, PATCH, REMOVE]));
    if resource.namespaced {
        let everywhere = Endpoint { id: [family.clone(), format!("{kind}ForAllNamespaces")], ..own.clone() };
        paths.extend(everywhere.path(&format!("{}/{plural}", within.path()), &[LIST]));
    }
    for part in &resource.subresources {
        let mut endpoint =
            Endpoint { kind: part.kind, verbs: part.verbs, id: id(&camel_case(part.name)), ..own.clone() };
        if part.kind != kind {
            if !part.version.is_empty() {
                (endpoint.group, endpoint.version) = (part.group, part.version);
            }
            // What streams to a node or a container has no type.
            let Some(ty) = builtin::kind(&api_version(endpoint.group, endpoint.version), part.kind) else { continue };
            endpoint.schemas[0] = ty.name().to_owned();
        }
        paths.extend(endpoint.path(&format!("{object}/{}", part.name), &[READ, CREATE, REPLACE, PATCH]));
    }
    paths
}

fn camel_case(name: &str) -> String {
    let words = name.split(['.', '-']).filter_map(|word| word.split_at_checked(1));
    words.map(|(initial, rest)| initial.to_uppercase() + rest).collect()
}

impl Endpoint<'_> {
    /// The URL with those of `verbs` that are served, if any is.
    fn path(&self, url: &str, verbs: &[Verb]) -> Option<(String, Value)> {
        let mut item = Value::Null;
        for verb in verbs.iter().filter(|verb| self.verbs.contains(&verb.name)) {
            item[verb.method] = self.operation(verb);
        }
        let in_path = ["name", "namespace"].into_iter().filter(|name| url.contains(&format!("{{{name}}}")));
        let parameters = in_path.map(|name| self.parameter(name, "path", "string"));
        item.as_object_mut()?.insert("parameters".into(), parameters.collect());
        Some((url.to_owned(), item))
    }

    fn operation(&self, verb: &Verb) -> Value {
        let [object, list] = &self.schemas;
        let (sent, answered) = match verb.name {
            "get" => (None, object.clone()),
            "list" => (None, list.clone()),
            "patch" => (Some(format!("{META}.Patch")), object.clone()),
            "create" | "update" => (Some(object.clone()), object.clone()),
            _ => (Some(format!("{META}.DeleteOptions")), format!("{META}.Status")),
        };
        let [family, rest] = &self.id;
        let collection = if verb.name == REMOVE_ALL.name { "Collection" } else { "" };
        let mut operation = json!({
            "operationId": format!("{}{family}{collection}{rest}", verb.word),
            "responses": {"200": {"description": "OK"}, "401": {"description": "Unauthorized"}},
            "x-kubernetes-action": verb.action,
            KINDS: {"group": self.group, "version": self.version, "kind": self.kind},
        });
        let in_query = verb.parameters.iter().copied().flatten();
        let mut parameters: Vec<Value> = in_query.map(|(name, ty)| self.parameter(name, "query", ty)).collect();
        let (sent, answered) = (sent.map(|name| self.dialect.reference(&name)), self.dialect.reference(&answered));
        let (media_types, required) = (self.media_types(verb), verb.method != "delete");
        match self.dialect {
            Dialect::V2 => {
                let body = |schema| json!({"name": "body", "in": "body", "required": required, "schema": schema});
                parameters.extend(sent.map(body));
                operation["consumes"] = media_types.into();
                operation["produces"] = json!([JSON]);
                operation["responses"]["200"]["schema"] = answered;
            }
            Dialect::V3 => {
                if let Some(schema) = sent {
                    let content = media_types.into_iter().map(|media_type| (media_type, json!({"schema": schema})));
                    operation["requestBody"] = json!({"required": required, "content": content.collect::<Value>()});
                }
                operation["responses"]["200"]["content"][JSON]["schema"] = answered;
            }
        }
        operation["parameters"] = parameters.into();
        operation
    }

    fn media_types(&self, verb: &Verb) -> Vec<&'static str> {
        if verb.name != PATCH.name {
            return vec!["*/*"];
        }
        let patches = [PatchType::Json, PatchType::Merge, PatchType::Strategic, PatchType::Apply].into_iter();
        patches
            .filter(|patch| self.takes_strategic_patch || *patch != PatchType::Strategic)
            .map(PatchType::media_type)
            .collect()
    }

    fn parameter(&self, name: &str, place: &str, ty: &str) -> Value {
        let mut parameter = json!({"name": name, "in": place});
        if place == "path" {
            parameter["required"] = true.into();
        }
        let typed = if self.dialect == Dialect::V2 { &mut parameter } else { &mut parameter["schema"] };
        typed["type"] = ty.into();
        parameter
    }
}
