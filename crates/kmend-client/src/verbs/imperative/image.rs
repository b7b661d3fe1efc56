//! `set image`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::pairs::pair;
use super::typed::{normalized, send_change};
use crate::error::Error;
use crate::input::selection::Selection;
use crate::json::{entries, text};
use crate::object::item::Item;
use crate::object::outcome::{Action, Outcome};
use crate::options::WriteOptions;
use crate::session::Session;

const LISTS: [&str; 2] = ["initContainers", "containers"];

/// New images for containers and init containers, by their names. `*` stands for all of them.
#[derive(Clone, Debug)]
pub struct Images(BTreeMap<String, String>);

/// Sets the images of the selected objects, by strategic patches. An object that does not change has no result.
///
/// The results begin with an error for each container that an object lacks, which does not keep the others from being
/// set. As with kubectl, an object that cannot be read is an error for all.
///
/// ```
/// use kmend_client::imperative::{self, DeploymentSpec, Images};
/// use kmend_client::{Selection, Session};
///
/// let api = kmend_api::Api::in_memory();
/// let (session, web) = (Session::new(&api), Selection::named(["deploy/web"]));
/// imperative::create(&session, DeploymentSpec::new("web", vec!["nginx:1".into()]).object()?, &Default::default())?;
/// let images = Images::parse(&["nginx=nginx:2".into()])?;
/// let outcome = imperative::set_image(&session, &web, &images, &Default::default())?.remove(0)?;
/// assert_eq!(outcome.object["spec"]["template"]["spec"]["containers"][0]["image"], "nginx:2");
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn set_image(
    session: &Session,
    selection: &Selection,
    images: &Images,
    options: &WriteOptions,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    let set = |item| {
        let item = normalized(item)?;
        images.changed(&item)?.map(|changed| send_change(session, &item, changed, options, "kubectl-set")).transpose()
    };
    session.commit(options.dry_run, || {
        images.results(session.fetch(selection, None)?, |items| session.each_item(items, options.dry_run, set))
    })
}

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

    /// As [`set_image`], on the objects in the selection's files and with no cluster asked: kubectl's `--local`.
    pub fn local(&self, selection: &Selection) -> Result<Vec<Result<Outcome, Error>>, Error> {
        let set = |item| self.changed(&normalized(item)?);
        self.results(selection.local()?, |items| items.into_iter().map(|item| set(item?)).collect())
    }

    /// The strays, and then the objects that `set` has changed.
    fn results(
        &self,
        items: Vec<Result<Item, Error>>,
        set: impl FnOnce(Vec<Result<Item, Error>>) -> Vec<Result<Option<Value>, Error>>,
    ) -> Result<Vec<Result<Outcome, Error>>, Error> {
        let mut results = Vec::new();
        for item in &items {
            results.extend(self.strays(item.as_ref().map_err(Error::clone)?).into_iter().map(Err));
        }
        let changed = set(items).into_iter().filter_map(Result::transpose);
        results.extend(changed.map(|object| Ok(Outcome::new(object?, Action::ImageUpdated))));
        Ok(results)
    }

    /// An error for each name that none of the item's containers has.
    fn strays(&self, item: &Item) -> Vec<Error> {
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
