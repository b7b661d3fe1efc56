//! What the real server's stored bytes hold, and no read shows.
//!
//! etcd compares bytes, so a write that only respells an object gives it a new resource version
//! (`api/respelling-makes-a-new-version`). A record keeps a note of its spelling to do the same.

use kmend_merge::fields::Path;
use kmend_merge::json_patch;
use kmend_merge::server_side::Managers;
use kmend_schema::Type;
use serde_json::Value;

use super::writer::Writer;
use crate::object::{Read, normalize};

/// Of a custom object whose status an apply has set to null, which only a read drops.
pub(super) const NULL_STATUS: &str = "status=null ";

/// Of a built-in object that was stored without some default, such as the labels of a Job whose template had none.
pub(super) const DEFAULTED_ON_READ: &str = "defaults=on-read ";

/// Of a built-in object before it is normalised: the null values in its maps of bytes, which read as `""`.
pub(super) fn null_bytes(object: &Value, ty: &Type) -> String {
    let maps = object.entries().filter_map(|(name, map)| Some((map, ty.child(name)?)));
    let nulls = maps.flat_map(|(map, ty)| normalize::null_bytes(map, ty));
    nulls.map(|key| format!("{key}=null ")).collect()
}

/// A null in a Secret's `data` leaves no trace if `stringData` has that key too.
pub(super) fn drop_overridden(object: &mut Value) {
    let overridden: Vec<String> = object["stringData"].entries().map(|(key, _)| key.clone()).collect();
    for key in overridden {
        if let Some(value @ Value::Null) = object.get_mut("data").and_then(|data| data.get_mut(&key)) {
            *value = "".into();
        }
    }
}

/// Whether this write stores a custom object as an apply has merged it. Any other decodes it, and so does a conversion.
pub(super) fn is_verbatim(writer: &Writer) -> bool {
    let custom = writer.target.served.as_custom();
    writer.options.is_apply() && custom.is_some_and(|(definition, version)| version.name == definition.storage_version)
}

/// The parts of an object's metadata that the server does not overwrite, before they are normalised.
pub(super) struct WrittenMetadata(Vec<(&'static str, Value)>);

impl WrittenMetadata {
    pub(super) fn of(metadata: &Value) -> WrittenMetadata {
        let names = [
            "annotations",
            "deletionGracePeriodSeconds",
            "deletionTimestamp",
            "finalizers",
            "generateName",
            "labels",
            "ownerReferences",
        ];
        WrittenMetadata(names.into_iter().filter_map(|name| Some((name, metadata.get(name)?.clone()))).collect())
    }

    /// Those that read otherwise than they were written: an empty map, say, or a null label.
    pub(super) fn unlike(self, read: &Value) -> String {
        let respelt = self.0.into_iter().filter(|(name, value)| read.get(name) != Some(value));
        respelt.map(|(name, value)| format!("{name}={value} ")).collect()
    }
}

/// Of a custom object with others embedded in it: what a read tidies in their metadata.
pub(super) fn embedded(written: &Value, read: &Value) -> String {
    json_patch::two_way(read, written).items().iter().map(|step| format!("{step} ")).collect()
}

/// Of a write to a built-in kind's scale, which alone sorts the keys of `fieldsV1` as text: port 443 before port 80.
pub(super) fn key_order(managers: &Managers) -> &'static str {
    let is_swapped = |pair: &[Path]| {
        let [first, second] = [pair[0].steps(), pair[1].steps()];
        let fork = first.iter().zip(second).position(|(a, b)| a != b);
        fork.is_some_and(|at| first[at] > second[at] && (first.len() == at + 1) == (second.len() == at + 1))
    };
    if managers.iter().any(|entry| entry.fields.paths().windows(2).any(is_swapped)) { "keys=text" } else { "" }
}
