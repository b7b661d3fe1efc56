//! Namespace.

use kmend_merge::tree::json;

use crate::object::{Fields, Read};
use crate::request::Status;
use crate::strategy::{Context, Strategy, Subresource, TypeDefaults};
use crate::validation::{At, meta, names};

pub(crate) const NAMESPACE: Strategy = Strategy {
    prepare,
    name: names::dns_label,
    validate,
    subresources: &[
        Subresource { validate: validate_status, ..Subresource::STATUS },
        Subresource {
            name: "finalize",
            restored: &["status"],
            unowned: &["status"],
            validate: validate_finalize,
            ..Subresource::STATUS
        },
    ],
    before_delete: terminate,
    is_held: |namespace| !namespace.at("spec.finalizers").is_blank(),
    delete_returns_object: true,
    selectable: &[("status.phase", |namespace| namespace.at("status.phase").text().to_owned())],
    ..Strategy::PLAIN
};

pub(crate) const DEFAULTS: &[TypeDefaults] = &[
    ("io.k8s.api.core.v1.Namespace", label_with_name),
    ("io.k8s.api.core.v1.NamespaceStatus", |status| status.default("phase", "Active")),
];

fn label_with_name(namespace: &mut Fields) {
    let name = namespace.get("metadata")["name"].clone();
    if !name.is_blank() {
        namespace.object("metadata").object("labels").set("kubernetes.io/metadata.name", name);
    }
}

fn prepare(namespace: &mut Fields, context: &mut Context) -> Result<(), Status> {
    // A generated name was not yet known to the defaults.
    label_with_name(namespace);
    if let Some(old) = context.old {
        namespace.set("spec", old["spec"].clone());
        return Ok(());
    }
    namespace.set("status", json!({"phase": "Active"}));
    let mut spec = namespace.object("spec");
    if !spec.get("finalizers").items().iter().any(|name| name == "kubernetes") {
        spec.push("finalizers", "kubernetes");
    }
    Ok(())
}

fn validate(namespace: At) {
    if !namespace.is_update() {
        let finalizers = namespace.field("spec").field("finalizers");
        finalizers.each(|name| finalizer(name.reported_at(finalizers)));
    }
}

fn validate_finalize(namespace: At) {
    namespace.field("spec").field("finalizers").each(finalizer);
}

fn finalizer(name: At) {
    name.format(names::qualified).check(meta::finalizer_has_domain);
}

fn validate_status(namespace: At) {
    let phase = namespace.field("status").field_as("phase", "Phase");
    let is_deleted = namespace.field("metadata").field("deletionTimestamp").exists();
    let (expected, state) = if is_deleted { ("Terminating", "not empty") } else { ("Active", "empty") };
    if phase.str() != expected {
        phase.invalid(format_args!("may only be '{expected}' if `deletionTimestamp` is {state}"));
    }
}

fn terminate(namespace: &mut Fields, context: &mut Context) -> Result<(), Status> {
    namespace.object("metadata").default("deletionTimestamp", context.sources.now_text());
    namespace.object("status").set("phase", "Terminating");
    Ok(())
}
