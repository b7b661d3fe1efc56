//! What the real server's stored bytes hold, and no read shows.
//!
//! etcd compares bytes, so a write that only respells an object gives it a new resource version
//! (`api/respelling-makes-a-new-version`). A record keeps a note of its spelling to do the same.

use kmend_merge::fields::Path;
use kmend_merge::json_patch;
use kmend_merge::server_side::Managers;
use kmend_merge::tree::Value;

use super::writer::{Proposal, Writer};
use crate::object::RawData;
use crate::request::Status;

/// Brings an internal object into its stored form, and gives the spelling that it would have there.
pub(super) fn settle(writer: &Writer, new: &mut Proposal) -> Result<String, Status> {
    let Proposal { object, managers, erased, is_as_decoded } = new;
    let (served, is_verbatim) = (&writer.target.served, is_verbatim(writer));
    let mut spelling: String = erased.null_bytes().map(|key| format!("{key}=null ")).collect();
    spelling.extend(erased.written_metadata.iter().map(|(name, value)| format!("{name}={value} ")));
    spelling.extend(erased.raw_data.map(RawData::note));
    if writer.target.subresource == "scale" && served.as_builtin().is_some() {
        spelling.push_str(key_order(managers));
    }
    let had_null_status = is_verbatim && object.get("status").is_some_and(Value::is_null);
    let embeds = is_verbatim && served.as_custom().is_some_and(|(_, version)| version.embeds_resources());
    let written = embeds.then(|| object.clone());
    // A built-in object may be stored without some default, such as the labels of a Job whose template had none.
    if served.settle(object, *is_as_decoded && !erased.has_any_empty())? {
        spelling.push_str("defaults=on-read ");
    }
    spelling.extend(written.map(|written| embedded(&written, object)));
    // An apply may set a custom object's status to null, which only a read drops.
    if had_null_status && object.get("status").is_none() {
        spelling.push_str("status=null ");
    }
    Ok(spelling)
}

/// Whether this write stores a custom object as an apply has merged it. Any other decodes it, and so does a conversion.
pub(super) fn is_verbatim(writer: &Writer) -> bool {
    let custom = writer.target.served.as_custom();
    writer.options.is_apply() && custom.is_some_and(|(definition, version)| version.name == definition.storage_version)
}

/// The parts of an object's metadata that the server does not overwrite.
pub(super) fn writable_metadata(metadata: &Value) -> Vec<(&'static str, Value)> {
    let names = [
        "annotations",
        "deletionGracePeriodSeconds",
        "deletionTimestamp",
        "finalizers",
        "generateName",
        "labels",
        "ownerReferences",
    ];
    names.into_iter().filter_map(|name| Some((name, metadata.get(name)?.clone()))).collect()
}

/// Of a custom object with others embedded in it: what a read tidies in their metadata.
fn embedded(written: &Value, read: &Value) -> String {
    let steps = json_patch::two_way(&read.into(), &written.into());
    steps.as_array().into_iter().flatten().map(|step| format!("{step} ")).collect()
}

/// Of a write to a built-in kind's scale, which alone sorts the keys of `fieldsV1` as text: port 443 before port 80.
fn key_order(managers: &Managers) -> &'static str {
    let is_swapped = |pair: &[Path]| {
        let [first, second] = [pair[0].steps(), pair[1].steps()];
        let fork = first.iter().zip(second).position(|(a, b)| a != b);
        fork.is_some_and(|at| first[at] > second[at] && (first.len() == at + 1) == (second.len() == at + 1))
    };
    if managers.iter().any(|entry| entry.fields.paths().windows(2).any(is_swapped)) { "keys=text" } else { "" }
}
