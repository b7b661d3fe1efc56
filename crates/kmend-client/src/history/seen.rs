//! What a command has read, so that the journal need not read an object again before it is written.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use kmend_api::{Body, Request, Response};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use serde_json::value::RawValue;

use super::address::Address;

/// Beyond this many bytes all is forgotten, and read again where it is needed.
const MOST_BYTES: usize = 32 << 20;

/// What is known of one object.
#[derive(Clone)]
pub(super) enum Sight {
    Unknown,
    Absent,
    /// Its JSON, as the cluster sent it.
    Present(Body),
}

impl Sight {
    /// What an answer about one object shows.
    pub(super) fn of(response: &Response) -> Sight {
        match response.code {
            200..300 => Sight::Present(response.body.clone().into_bytes().into()),
            404 => Sight::Absent,
            _ => Sight::Unknown,
        }
    }

    pub(super) fn json(&self) -> Option<&[u8]> {
        if let Sight::Present(Body::Bytes(json)) = self { Some(json) } else { None }
    }

    /// `None` unless it is an object in JSON. Of text that `is_sound`, no more is read than is needed.
    pub(super) fn version(&self, is_sound: bool) -> Option<Version<'_>> {
        let json = self.json()?;
        if let Some(number) = is_sound.then(|| leading_version(json)).flatten() {
            return Some(Version { number: number.into(), uid: None });
        }
        let Head { metadata, .. } = serde_json::from_slice(json).ok()?;
        Some(Version { number: metadata.resource_version, uid: Some(metadata.uid) })
    }
}

/// Which version of an object was seen.
pub(super) struct Version<'a> {
    number: Cow<'a, str>,
    uid: Option<Cow<'a, str>>,
}

impl Version<'_> {
    pub(super) fn is(&self, other: &Version) -> bool {
        let is_of_another = self.uid.as_ref().zip(other.uid.as_ref()).is_some_and(|(own, other)| own != other);
        self.number == other.number && !self.number.is_empty() && !is_of_another
    }
}

/// The resource version, if it comes first in `metadata` and that before any other object, as kmend writes them.
fn leading_version(json: &[u8]) -> Option<&str> {
    let mut parts = json.splitn(3, |byte| *byte == b'{');
    parts.nth(1).filter(|before| before.ends_with(br#","metadata":"#))?;
    let number = parts.next()?.strip_prefix(br#""resourceVersion":""#)?.split(|byte| *byte == b'"').next()?;
    str::from_utf8(number).ok()
}

/// What names an object and its version. Reading this skips the rest.
#[derive(Deserialize)]
struct Head<'a> {
    kind: Option<IgnoredAny>,
    #[serde(borrow)]
    metadata: Metadata<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    namespace: Cow<'a, str>,
    #[serde(borrow)]
    uid: Cow<'a, str>,
    #[serde(borrow)]
    resource_version: Cow<'a, str>,
    #[serde(rename = "continue")]
    next_page: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<'a> {
    api_version: String,
    kind: String,
    #[serde(borrow)]
    metadata: Metadata<'a>,
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
}

#[derive(Default)]
pub(super) struct Seen {
    /// By URL.
    objects: HashMap<String, Sight>,
    /// Lists that have not been taken apart yet: the URL, whether all objects were asked for, and the answer.
    lists: Vec<(String, bool, Sight)>,
    /// The URLs of collections that have no objects but those in `objects`.
    complete: HashSet<String>,
    bytes: usize,
}

impl Seen {
    /// Whether a list that this request gets would show that an object is absent.
    pub(super) fn asks_for_all(request: &Request) -> bool {
        request.query.iter().all(|(name, _)| name == "limit")
    }

    pub(super) fn note_list(&mut self, path: String, asks_for_all: bool, list: Sight) {
        if self.make_room(&list) {
            self.lists.push((path, asks_for_all, list));
        }
    }

    pub(super) fn note(&mut self, path: String, sight: Sight) {
        self.split_lists();
        if self.make_room(&sight) {
            self.objects.insert(path, sight);
        }
    }

    /// `None` if the object has been neither read nor written.
    pub(super) fn get(&mut self, path: &str) -> Option<Sight> {
        self.split_lists();
        let is_absent = || path.rsplit_once('/').is_some_and(|(collection, _)| self.complete.contains(collection));
        self.objects.get(path).cloned().or_else(|| is_absent().then_some(Sight::Absent))
    }

    fn make_room(&mut self, sight: &Sight) -> bool {
        let size = sight.json().map_or(0, <[u8]>::len);
        if self.bytes + size > MOST_BYTES {
            *self = Seen::default();
        }
        self.bytes += size;
        size <= MOST_BYTES
    }

    fn split_lists(&mut self) {
        for (path, asks_for_all, list) in std::mem::take(&mut self.lists) {
            if self.split(&path, &list) == Some(true) && asks_for_all {
                self.complete.insert(path);
            }
        }
    }

    /// Notes each object of a list, and says whether that was the last page.
    fn split(&mut self, path: &str, list: &Sight) -> Option<bool> {
        let (address, page) = (Address::of(path)?, serde_json::from_slice::<Page>(list.json()?).ok()?);
        let (api_version, kind) = (json!(page.api_version), json!(page.kind.strip_suffix("List")?));
        for item in page.items.iter().map(|item| item.get()) {
            let Head { kind: own_kind, metadata } = serde_json::from_str(item).ok()?;
            let whole = match own_kind {
                Some(_) => item.to_owned(),
                None => format!(r#"{{"apiVersion":{api_version},"kind":{kind},{}"#, item.strip_prefix('{')?),
            };
            let path = Address { namespace: &metadata.namespace, name: &metadata.name, ..address }.object_path();
            self.objects.insert(path, Sight::Present(whole.into()));
        }
        Some(page.metadata.next_page.is_empty())
    }
}
