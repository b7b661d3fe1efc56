//! VolumeAttachment.

use kmend_schema::Gate;

use super::class::small_map;
use crate::kinds::common::feature_gates::drop_gated;
use crate::kinds::common::repeats::twice_on_update;
use crate::kinds::common::status::STATUS_ALONE;
use crate::kinds::common::{claims, disks, forms, go_form};
use crate::kinds::core::persistent_volume::sources;
use crate::object::Fields;
use crate::request::Status;
use crate::strategy::{Context, Strategy, Subresource};
use crate::validation::{At, names};

pub(crate) const ATTACHMENT: Strategy = Strategy {
    validate,
    subresources: &[Subresource {
        prepare: drop_error_codes,
        validate: |attachment| twice_on_update(attachment, validate_status),
        ..STATUS_ALONE
    }],
    put_needs_version: true,
    delete_returns_object: true,
    ..Strategy::PLAIN
};

const INLINE: &str = "in the context of inline volumes";

fn validate(attachment: At) {
    let spec = attachment.field("spec");
    twice_on_update(spec, validate_spec);
    if attachment.is_update() {
        return go_form::immutable(spec);
    }
    disks::csi_driver(spec.field("attacher"));
    spec.field("source").field("persistentVolumeName").format(names::dns_subdomain);
}

fn validate_spec(spec: At) {
    const ONE: &str = "must specify exactly one of inlineVolumeSpec and persistentVolumeName";
    let (attacher, source) = (spec.field("attacher"), spec.field("source"));
    let (name, inline) = (source.field("persistentVolumeName"), source.field("inlineVolumeSpec"));
    attacher.required();
    match (name.exists(), inline.exists()) {
        (false, false) => source.missing(ONE),
        (true, true) => source.forbidden(ONE),
        (true, false) => _ = forms::needed(name, "must specify non empty persistentVolumeName"),
        (false, true) => inline_volume(inline),
    }
    spec.field("nodeName").format(names::dns_subdomain);
}

fn inline_volume(spec: At) {
    let absent =
        |name| _ = spec.field(name).check(|field| field.forbidden(format_args!("may not be specified {INLINE}")));
    absent("claimRef");
    absent("capacity");
    forms::needed(spec.field("csi"), format_args!("has to be specified {INLINE}"));
    claims::access_modes(spec.field("accessModes").required());
    let (policy, mode) = (spec.field("persistentVolumeReclaimPolicy"), spec.field("volumeMode"));
    if policy.exists() && policy.str() != "Retain" {
        policy.forbidden(format_args!("may only be Retain {INLINE}"));
    }
    absent("nodeAffinity");
    sources::exactly_one(spec, "");
    absent("storageClassName");
    if mode.exists() && mode.str() != "Filesystem" {
        mode.forbidden(format_args!("may not specify volumeMode other than Filesystem {INLINE}"));
    }
}

fn drop_error_codes(attachment: &mut Fields, context: &mut Context) -> Result<(), Status> {
    for path in ["status.attachError.errorCode", "status.detachError.errorCode"] {
        drop_gated(attachment, context.old, Gate::MutableCSINodeAllocatableCount, &[path]);
    }
    Ok(())
}

fn validate_status(attachment: At) {
    let status = attachment.field("status");
    small_map(status.field("attachmentMetadata"));
    for error in ["attachError", "detachError"].map(|name| status.field(name)) {
        // The refusal names the limit of the metadata.
        if error.field("message").str().len() > 1024 {
            error.field("message").too_long(256 * 1024);
        }
        error.field("errorCode").between(0, i32::MAX.into());
    }
}
