//! Reading many live objects with one list, where each would cost a round trip.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, OnceLock};

use kmend_api::Request;
use serde_json::Value;

use super::{Session, lock};
use crate::error::Error;
use crate::input::manifest::Manifest;
use crate::json::text;
use crate::object::item::Item;

/// Fewer objects of a kind in a namespace than this are read one by one.
const WORTH_A_LIST: usize = 8;

/// The live objects that some manifests are about. Each kind and namespace is listed when it is first asked for.
#[derive(Default)]
pub(crate) struct Lookahead {
    /// By `apiVersion`, kind and namespace.
    groups: HashMap<[String; 3], Group>,
}

#[derive(Default)]
struct Group {
    count: usize,
    listing: OnceLock<Mutex<Listing>>,
}

#[derive(Default)]
struct Listing {
    objects: HashMap<String, Value>,
    /// Whether an object that it lacks does not exist.
    is_complete: bool,
    /// What has been asked for once may have been written since.
    asked: HashSet<String>,
}

impl Lookahead {
    pub(crate) fn new(session: &Session, manifests: &[Result<Manifest, Error>]) -> Lookahead {
        let mut groups: HashMap<_, Group> = HashMap::new();
        for Manifest { object, .. } in
            manifests.iter().flatten().take_while(|_| !session.cluster().capabilities().has_free_requests)
        {
            let key = key(session, object, text(&object["metadata"]["namespace"]));
            groups.entry(key).or_default().count += 1;
        }
        groups.retain(|_, group| group.count >= WORTH_A_LIST);
        Lookahead { groups }
    }

    /// The live object at a manifest's address, if there is one.
    pub(crate) fn live(&self, session: &Session, item: &Item) -> Result<Option<Value>, Error> {
        let path = item.path()?;
        if !self.groups.is_empty()
            && let Some(group) = self.groups.get(&key(session, &item.object, &item.namespace))
        {
            let mut listing = lock(group.listing.get_or_init(|| Mutex::new(list(session, item, group.count))));
            let object = listing.objects.remove(&item.name);
            if listing.asked.insert(item.name.clone()) && (object.is_some() || listing.is_complete) {
                return Ok(object);
            }
        }
        session.find(Request::get(path))
    }
}

fn key(session: &Session, object: &Value, namespace: &str) -> [String; 3] {
    let namespace = if namespace.is_empty() { session.namespace() } else { namespace };
    [text(&object["apiVersion"]), text(&object["kind"]), namespace].map(str::to_owned)
}

/// Reads one page, not much longer than what is wanted. Whoever may not list gets nothing, and reads one by one.
fn list(session: &Session, item: &Item, wanted: usize) -> Listing {
    let request = Request::get(item.resource.collection_path(&item.namespace));
    let Ok(page) = session.send(request.with_param("limit", (2 * wanted).to_string())) else {
        return Listing::default();
    };
    let is_complete = text(&page["metadata"]["continue"]).is_empty();
    let named = item.resource.objects_in(page).map(|object| (text(&object["metadata"]["name"]).to_owned(), object));
    Listing { objects: named.collect(), is_complete, asked: HashSet::new() }
}
