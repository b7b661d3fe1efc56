//! A stored CustomResourceDefinition, as the write path uses it.

use std::sync::OnceLock;

use kmend_merge::tree::Value;
use kmend_schema::{Release, Type};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::coerce;
use super::object::Checks;
use super::scale::Scale;
use crate::object::Read;
use crate::request::{Webhook, WebhookKind};
use crate::validation::At;
use crate::webhook::Endpoint;

/// How long a conversion webhook may take.
const CONVERSION_SECONDS: u64 = 30;

/// A custom resource that is served. Its schemas stay text until they are needed.
pub(crate) struct Definition {
    /// `plural.group`.
    pub(crate) name: String,
    pub(crate) group: String,
    pub(crate) kind: String,
    pub(crate) list_kind: String,
    pub(crate) plural: String,
    pub(crate) singular: String,
    pub(crate) short_names: Vec<String>,
    pub(crate) categories: Vec<String>,
    pub(crate) namespaced: bool,
    pub(crate) storage_version: String,
    /// The webhook that converts between its versions, if one does.
    pub(crate) converter: Option<Endpoint>,
    /// Whether it is being deleted, and so takes no new objects.
    pub(crate) terminating: bool,
    /// In the order in which they were written.
    pub(crate) versions: Vec<Version>,
    /// Its UID and generation, which stand for its `spec`.
    edition: (Option<String>, Option<i64>),
}

pub(crate) struct Version {
    pub(crate) name: String,
    pub(crate) served: bool,
    pub(crate) has_status: bool,
    pub(crate) scale: Option<Scale>,
    /// What field selectors know, as dotted paths.
    pub(crate) selectable: Vec<String>,
    /// The warning that each request for a deprecated version gets.
    pub(crate) deprecation: Option<String>,
    release: Release,
    columns: Vec<Value>,
    text: Option<Box<RawValue>>,
    compiled: OnceLock<(Type, Checks)>,
}

/// The parts of a stored definition that are read at once.
#[derive(Deserialize)]
pub(crate) struct Stored {
    metadata: StoredMetadata,
    spec: StoredSpec,
    #[serde(default)]
    pub(crate) status: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredMetadata {
    name: String,
    uid: Option<String>,
    generation: Option<i64>,
    deletion_timestamp: Option<String>,
}

#[derive(Deserialize)]
struct StoredSpec {
    group: String,
    scope: String,
    versions: Vec<StoredVersion>,
    #[serde(default)]
    conversion: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StoredVersion {
    name: String,
    served: bool,
    storage: bool,
    deprecated: bool,
    deprecation_warning: Option<String>,
    schema: Option<StoredSchema>,
    subresources: Value,
    additional_printer_columns: Vec<Value>,
    selectable_fields: Vec<Value>,
}

#[derive(Deserialize)]
struct StoredSchema {
    #[serde(rename = "openAPIV3Schema")]
    text: Option<Box<RawValue>>,
}

impl Definition {
    /// Reads a stored definition. `None` if it is not established, as when another one holds its names.
    pub(crate) fn parse(json: &[u8], release: Release) -> Option<Definition> {
        let Stored { metadata, spec, status } = serde_json::from_slice(json).ok()?;
        if !holds(&status, "Established") {
            return None;
        }
        let name = |field: &str| status["acceptedNames"][field].text().to_owned();
        let names =
            |field: &str| status["acceptedNames"][field].items().iter().map(|name| name.text().into()).collect();
        let kind = name("kind");
        let deprecations: Vec<_> = spec.versions.iter().map(|version| spec.deprecation(version, &kind)).collect();
        Some(Definition {
            converter: spec.converter(&metadata.name),
            name: metadata.name,
            group: spec.group,
            kind,
            list_kind: name("listKind"),
            plural: name("plural"),
            singular: name("singular"),
            short_names: names("shortNames"),
            categories: names("categories"),
            namespaced: spec.scope == "Namespaced",
            storage_version: spec.versions.iter().find(|version| version.storage)?.name.clone(),
            terminating: metadata.deletion_timestamp.is_some(),
            edition: (metadata.uid, metadata.generation),
            versions: spec
                .versions
                .into_iter()
                .zip(deprecations)
                .map(|version| Version::new(version, release))
                .collect(),
        })
    }

    /// Whether both have the same `spec` and accepted names. A real server keeps the watches open for as long.
    pub(crate) fn serves_as(&self, other: &Definition) -> bool {
        self.edition == other.edition
            && [&self.kind, &self.list_kind, &self.singular] == [&other.kind, &other.list_kind, &other.singular]
            && [&self.short_names, &self.categories] == [&other.short_names, &other.categories]
    }
}

/// Whether a definition's status has this condition, and it is true.
pub(crate) fn holds(status: &Value, condition: &str) -> bool {
    status["conditions"].items().iter().any(|held| held["type"] == condition && held["status"] == "True")
}

impl StoredSpec {
    fn converter(&self, name: &str) -> Option<Endpoint> {
        let webhook = Some(&self.conversion["webhook"]).filter(|_| self.conversion["strategy"] == "Webhook")?;
        let name = Webhook { kind: WebhookKind::Conversion, name: name.to_owned(), configuration: name.to_owned() };
        Some(Endpoint::new(name, &webhook["clientConfig"], &webhook["conversionReviewVersions"], CONVERSION_SECONDS))
    }

    fn deprecation(&self, version: &StoredVersion, kind: &str) -> Option<String> {
        version.deprecated.then(|| {
            version.deprecation_warning.clone().unwrap_or_else(|| {
                let (group, name) = (&self.group, &version.name);
                let current = self.versions.iter().filter(|other| other.served && !other.deprecated);
                let best = current.map(|other| &other.name).min_by_key(|other| version_rank(other));
                match best.filter(|best| version_rank(best) < version_rank(name)) {
                    Some(best) => format!("{group}/{name} {kind} is deprecated; use {group}/{best} {kind}"),
                    None => format!("{group}/{name} {kind} is deprecated"),
                }
            })
        })
    }
}

/// Sorts versions from the most preferred: `v2`, `v1`, `v2beta1`, `v1alpha2`, `v1alpha1`, then all others by name.
pub(crate) fn version_rank(name: &str) -> impl Ord + '_ {
    let number = |digits: &str| digits.parse::<i64>().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()));
    let known = name.strip_prefix('v').and_then(|rest| {
        let staged = |stage, word| rest.split_once(word).map(|(major, minor)| (stage, major, minor));
        let (stage, major, minor) = staged(1, "beta").or(staged(2, "alpha")).unwrap_or((0, rest, "0"));
        Some((stage, -number(major)?, -number(minor)?))
    });
    (known.unwrap_or((3, 0, 0)), name)
}

impl Version {
    fn new((stored, deprecation): (StoredVersion, Option<String>), release: Release) -> Version {
        let dotted = |path: &Value| path.text().strip_prefix('.').unwrap_or(path.text()).to_owned();
        let scale = stored.subresources.get("scale").map(|scale| Scale {
            spec_replicas: dotted(&scale["specReplicasPath"]),
            status_replicas: dotted(&scale["statusReplicasPath"]),
            label_selector: scale.get("labelSelectorPath").map(dotted).filter(|path| !path.is_empty()),
        });
        Version {
            name: stored.name,
            served: stored.served,
            has_status: stored.subresources.get("status").is_some(),
            scale,
            selectable: stored.selectable_fields.iter().map(|field| dotted(&field["jsonPath"])).collect(),
            deprecation,
            release,
            columns: stored.additional_printer_columns,
            text: stored.schema.and_then(|schema| schema.text),
            compiled: OnceLock::new(),
        }
    }

    /// The JSON of the `openAPIV3Schema`, which costs nothing to get.
    pub(crate) fn schema_text(&self) -> &str {
        self.text.as_deref().map_or("null", RawValue::get)
    }

    /// The `openAPIV3Schema`, as it was written. It is parsed at each call: the tree is too large to keep.
    pub(crate) fn schema(&self) -> Value {
        let mut reader = serde_json::Deserializer::from_str(self.schema_text());
        // Its depth was limited when it was written.
        reader.disable_recursion_limit();
        Value::deserialize(&mut reader).unwrap_or_default()
    }

    /// The `additionalPrinterColumns`.
    pub(crate) fn columns(&self) -> &[Value] {
        &self.columns
    }

    /// The type by which objects are merged.
    pub(crate) fn ty(&self) -> &Type {
        &self.compiled().0
    }

    fn checks(&self) -> &Checks {
        &self.compiled().1
    }

    fn compiled(&self) -> &(Type, Checks) {
        self.compiled.get_or_init(|| {
            let schema = self.schema();
            (kmend_schema::openapi::custom_resource(&(&schema).into()), Checks::of(&schema, self.release))
        })
    }

    /// Drops unknown fields, whose paths it adds to `unknown`, and nulls that may not be. Fails if an embedded
    /// resource's metadata cannot be read. The object's own metadata is left alone.
    pub(crate) fn prune(&self, object: &mut Value, unknown: &mut Vec<String>) -> Result<(), String> {
        coerce::prune_resource(object, &self.checks().schema, unknown)
    }

    pub(crate) fn embeds_resources(&self) -> bool {
        self.checks().schema.holds.resources
    }

    pub(crate) fn default(&self, object: &mut Value) {
        coerce::default(object, &self.checks().schema);
    }

    /// Checks all of an object but its own metadata, whose faults must be known by now.
    pub(crate) fn validate(&self, root: At, status_only: bool) {
        self.checks().validate(root, self.scale.as_ref(), status_only);
    }
}
