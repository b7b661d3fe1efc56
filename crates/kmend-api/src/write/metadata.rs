//! What the server does to every object's `metadata`, and what it checks there.

use std::collections::{BTreeSet, HashSet};

use kmend_merge::tree::Value;

use super::writer::Writer;
use crate::go::Quoted;
use crate::object::{Fields, Read};
use crate::request::{Refusal, Status};
use crate::resource::Target;
use crate::strategy::Strategy;
use crate::validation::{At, meta, names};

pub(super) fn of(object: &mut Value) -> Fields<'_> {
    Fields::of(&mut object["metadata"], kmend_schema::builtin::object_meta())
}

/// Puts an object in the URL's namespace, unless it names another.
pub(super) fn place(object: &mut Value, target: &Target) -> Result<(), Status> {
    let mut metadata = of(object);
    if target.served.is_namespaced() && !["", &target.namespace].contains(&metadata.str("namespace")) {
        let message = "the namespace of the provided object does not match the namespace sent on the request";
        return Err(Status::bad_request(message).because(Refusal::NamespaceMismatch));
    }
    metadata.set("namespace", target.namespace.as_str());
    Ok(())
}

/// An update's object must be the one that its URL names.
pub(super) fn check_name(object: &mut Value, target: &Target) -> Result<(), Status> {
    place(object, target)?;
    let wanted = &target.name;
    Err(Status::bad_request(match object["metadata"]["name"].text() {
        name if name == wanted => return Ok(()),
        "" => format!("the name of the object ({wanted} based on URL) was undeterminable: name must be provided"),
        name => format!("the name of the object ({name}) does not match the name on the URL ({wanted})"),
    }))
}

/// Drops what a client may not choose for a new object.
pub(super) fn wipe(object: &mut Value) {
    let mut metadata = of(object);
    for name in ["creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp", "uid"] {
        metadata.remove(name);
    }
}

/// Keeps what an update cannot change, where it does not even try to.
pub(super) fn carry_over(object: &mut Value, old: &Value) {
    let (mut metadata, old) = (of(object), &old["metadata"]);
    metadata.remove("selfLink");
    for name in ["creationTimestamp", "deletionTimestamp"].into_iter().filter(|name| !old[name].is_null()) {
        metadata.set(name, old[name].clone());
    }
    for name in ["uid", "deletionGracePeriodSeconds"] {
        metadata.default(name, old[name].clone());
    }
}

pub(super) fn drop_repeated_owners(object: &mut Value, writer: &mut Writer) {
    let Some(Value::Array(references)) =
        object["metadata"].get_mut("ownerReferences").filter(|list| list.items().len() > 1)
    else {
        return;
    };
    let (mut seen, mut repeated) = (HashSet::new(), Vec::new());
    references.retain(|reference| {
        let is_new = seen.insert(kmend_merge::tree::to_json(reference));
        repeated.extend((!is_new).then(|| reference["uid"].text().to_owned()));
        is_new
    });
    if !repeated.is_empty() {
        let when = if writer.options.patch_type.is_some() { " after mutating admission happens" } else { "" };
        writer.warnings.push(format!(
            ".metadata.ownerReferences contains duplicate entries{when}; API server dedups owner references in 1.20+, \
             and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: {}",
            repeated.join(", ")
        ));
    }
}

/// The checks that a kind makes of a new object's metadata.
pub(super) fn check_new(metadata: At, strategy: &Strategy, namespaced: bool) {
    meta::object_meta(metadata, strategy.name, namespaced);
    check_finalizers(metadata, strategy);
}

/// The checks of a changed object's metadata. The real server makes them for all kinds, and then again for each, so
/// that it reports a fault several times.
pub(super) fn check_changed(metadata: At, strategy: &Strategy, namespaced: bool, is_subresource: bool) {
    meta::object_meta(metadata, names::path_segment, namespaced);
    meta::object_meta_update(metadata);
    if metadata.faults() > 0 {
        meta::object_meta_update(metadata);
    }
    check_finalizers(metadata, strategy);
    if strategy.rechecks_meta && !is_subresource {
        if metadata.faults() > 0 {
            check_new(metadata, strategy, namespaced)
        } else {
            meta::names_of(metadata, strategy.name)
        }
    }
}

fn check_finalizers(metadata: At, strategy: &Strategy) {
    if strategy.strict_finalizers {
        metadata.field("finalizers").each(meta::finalizer_has_domain);
    }
}

/// A custom resource may have a finalizer without a domain, but is warned of each new one.
pub(super) fn warn_of_finalizers(metadata: At) {
    let finalizers = metadata.field("finalizers");
    let had: HashSet<&str> = finalizers.old().map_or(&[][..], Read::items).iter().map(Read::text).collect();
    let added: BTreeSet<&str> = finalizers.items().map(At::str).filter(|name| !had.contains(name)).collect();
    for name in added.into_iter().filter(|name| !meta::is_proper_finalizer(name)) {
        let path = if name.contains('.') { " including a path (/)" } else { "" };
        finalizers.warn(format_args!(
            "{}: prefer a domain-qualified finalizer name{path} to avoid accidental conflicts with other finalizer writers",
            Quoted(name)
        ));
    }
}
