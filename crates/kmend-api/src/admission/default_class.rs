//! The class that an object gets when it names none.

use std::cmp::Reverse;

use super::Attributes;
use crate::object::Read;
use crate::request::Status;

/// The name of the newest object that one of the annotations marks as the default; of equals, the first by name.
pub(super) fn default_class(attributes: &Attributes, resource: &str, marks: &[&str]) -> Result<Option<String>, Status> {
    let classes = attributes.all_stored(resource, "")?;
    let marked = classes
        .iter()
        .map(|class| &class["metadata"])
        .filter(|meta| marks.iter().any(|mark| meta["annotations"][mark] == "true"));
    let newest = marked.max_by_key(|meta| (meta["creationTimestamp"].text(), Reverse(meta["name"].text())));
    Ok(newest.map(|meta| meta["name"].text().to_owned()))
}
