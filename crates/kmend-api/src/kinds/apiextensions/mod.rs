//! The CustomResourceDefinition kind itself.

mod defaults;
mod dump;
mod expressions;
mod keywords;
mod schema;
mod spec;
mod status;
mod structural;
mod version;
mod warnings;

use kmend_merge::tree::{Value, json};

use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Generation, Strategy, Subresource, TypeDefaults};

/// Holds a definition that is being deleted until its objects are gone.
pub(crate) const CLEANUP_FINALIZER: &str = "customresourcecleanup.apiextensions.k8s.io";

pub(super) const DEFINITION: Strategy = Strategy {
    prepare,
    generation: Generation::ON_SPEC,
    strict_finalizers: false,
    rechecks_meta: false,
    validate: spec::validate,
    before_commit: status::settle,
    subresources: &[Subresource {
        unowned: &["metadata", "spec"],
        validate: spec::validate_status,
        ..Subresource::STATUS
    }],
    put_needs_version: true,
    before_delete: terminate,
    release: status::release_names,
    ..Strategy::PLAIN
};

pub(super) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceDefinition", default_definition),
    ("io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceConversion", drop_empty_webhook),
    ("io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.ServiceReference", |service| {
        service.default("port", 443);
    }),
];

fn default_definition(definition: &mut Fields) {
    let mut spec = definition.object("spec");
    spec.default("conversion", json!({"strategy": "None"}));
    let mut names = spec.object("names");
    let kind = names.str("kind").to_owned();
    if !kind.is_empty() {
        names.default("singular", kind.to_lowercase());
        names.default("listKind", format!("{kind}List"));
    }
    if definition.get("status")["storedVersions"].is_blank() {
        record_storage_version(definition);
    }
}

fn drop_empty_webhook(conversion: &mut Fields) {
    if conversion.get("webhook").entries().all(|(_, value)| value.is_null()) {
        conversion.remove("webhook");
    }
}

fn record_storage_version(definition: &mut Fields) {
    let storage = definition.get("spec")["versions"].items().iter().find(|version| version["storage"].flag());
    let Some(name) = storage.map(|version| version["name"].clone()) else { return };
    let mut status = definition.object("status");
    if !status.get("storedVersions").items().contains(&name) {
        status.push("storedVersions", name);
    }
}

fn prepare(definition: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let blank = || json!({"acceptedNames": {"kind": "", "plural": ""}, "conditions": null, "storedVersions": null});
    definition.set("status", context.old.map_or_else(blank, |old| old["status"].clone()));
    record_storage_version(definition);
    Ok(())
}

fn terminate(definition: &mut Fields, context: &mut Context) -> Result<(), Status> {
    let (now, mut metadata) = (context.sources.now_text(), definition.object("metadata"));
    if metadata.has("deletionTimestamp") {
        return Ok(());
    }
    metadata.set("deletionTimestamp", now.as_str());
    if !metadata.get("finalizers").items().contains(&Value::from(CLEANUP_FINALIZER)) {
        metadata.push("finalizers", CLEANUP_FINALIZER);
    }
    status::mark_terminating(definition, &now);
    Ok(())
}
