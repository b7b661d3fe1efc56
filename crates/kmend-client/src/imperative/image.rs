//! `set image`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::pairs::pair;
use super::typed::{normalized, send_change};
use crate::error::Error;
use crate::item::{Item, Outcome};
use crate::json::{entries, text};
use crate::session::Session;
use crate::write::WriteOptions;

const LISTS: [&str; 2] = ["initContainers", "containers"];
const UPDATED: &str = "image updated";

/// New images for containers and init containers, by their names. `*` stands for all of them.
#[derive(Clone, Debug)]
pub struct Images(BTreeMap<String, String>);

impl Images {
    /// Reads words of the form `CONTAINER=IMAGE`.
    pub fn parse(words: &[String]) -> Result<Images, Error> {
        let owned = |word: &String| pair(word, "set image").map(|(name, image)| (name.to_owned(), image.to_owned()));
        let images: BTreeMap<_, _> = words.iter().map(owned).collect::<Result<_, _>>()?;
        match images.len() {
            0 => Err(Error::new("no image is given").with_hint("add CONTAINER=IMAGE, or '*=IMAGE' for all")),
            2.. if images.contains_key("*") => Err(Error::new("* names every container, and cannot go with others")),
            _ => Ok(Images(images)),
        }
    }

    /// An error for each name that none of the item's containers has. It does not keep the others from being set.
    pub fn strays(&self, item: &Item) -> Vec<Error> {
        let Some(spec) = pod_spec(item).ok().and_then(|pointer| item.object.pointer(pointer)) else {
            return Vec::new();
        };
        let own: Vec<&str> = LISTS.iter().flat_map(|list| entries(&spec[list])).map(|one| text(&one["name"])).collect();
        let stray =
            self.0.keys().filter(|name| if *name == "*" { own.is_empty() } else { !own.contains(&name.as_str()) });
        stray
            .map(|name| {
                let error = Error::new(format!("{item} has no container named {name:?}"));
                error.with_note(format!("its containers are: {}", own.join(", ")))
            })
            .collect()
    }

    /// Sets the images with no cluster asked: kubectl's `--local`. `None` if nothing changes.
    pub fn apply_to(&self, item: Item) -> Result<Option<Outcome>, Error> {
        Ok(self.changed(&normalized(item)?)?.map(|object| Outcome::new(object, UPDATED)))
    }

    /// Sets the images of an object as it was fetched, by a strategic patch. `None` if nothing changes.
    pub fn set(&self, session: &Session, item: Item, options: &WriteOptions) -> Result<Option<Outcome>, Error> {
        let item = normalized(item)?;
        let Some(changed) = self.changed(&item)? else { return Ok(None) };
        Ok(Some(Outcome::new(send_change(session, &item, changed, options, "kubectl-set")?, UPDATED)))
    }

    fn changed(&self, item: &Item) -> Result<Option<Value>, Error> {
        let (mut object, spec) = (item.object.clone(), pod_spec(item)?);
        for list in LISTS {
            let containers = object.pointer_mut(&format!("{spec}/{list}")).and_then(Value::as_array_mut);
            for container in containers.into_iter().flatten().filter_map(Value::as_object_mut) {
                let name = container.get("name").map_or("", text);
                match self.0.get(name).or(self.0.get("*")) {
                    Some(image) if image.is_empty() => container.remove("image"),
                    Some(image) => container.insert("image".to_owned(), image.as_str().into()),
                    None => None,
                };
            }
        }
        Ok((object != item.object).then_some(object))
    }
}

/// The JSON pointer to the item's Pod spec.
pub(super) fn pod_spec(item: &Item) -> Result<&'static str, Error> {
    match (item.resource.group.as_str(), item.resource.kind.as_str()) {
        ("", "Pod") => Ok("/spec"),
        ("", "ReplicationController")
        | ("apps", "Deployment" | "DaemonSet" | "ReplicaSet" | "StatefulSet")
        | ("batch", "Job") => Ok("/spec/template/spec"),
        ("batch", "CronJob") => Ok("/spec/jobTemplate/spec/template/spec"),
        _ => Err(item.point_at(Error::new(format!("{item} runs no containers")), "kind")),
    }
}
