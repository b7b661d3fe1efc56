//! Working through a command's objects in their order, and finding each kind once its definition is written.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::Value;

use super::Session;
use super::overlap::Overlap;
use crate::error::{Error, ErrorKind};
use crate::input::manifest::Manifest;
use crate::json::{entries, text};
use crate::object::item::Item;
use crate::options::DryRun;

const DEFINITION: &str = "CustomResourceDefinition";

/// A real cluster takes a moment to serve a new definition. It is given 200 of these.
const MOMENT: Duration = Duration::from_millis(50);

impl Session<'_> {
    /// Does `work` for each item, and gives the results in order. Its writes keep that order too, but for
    /// neighbours that cannot depend on each other.
    pub(crate) fn each_item<R: Send>(
        &self,
        items: Vec<Result<Item, Error>>,
        dry_run: DryRun,
        work: impl Fn(Item) -> Result<R, Error> + Sync,
    ) -> Vec<Result<R, Error>> {
        let (total, done) = (items.len(), AtomicUsize::new(0));
        let counted = |item: Result<Item, Error>| {
            let result = item.and_then(&work);
            self.progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
            result
        };
        if self.concurrency == 1 || dry_run != DryRun::None {
            return self.each(items, counted);
        }
        let (mut waiting, mut results) = (items.into_iter().peekable(), Vec::with_capacity(total));
        let mut overlap = Overlap::new(self);
        while let Some(round) = overlap.next_round(&mut waiting) {
            results.extend(self.each(round, counted));
        }
        results
    }

    /// Does `work` for each manifest. A kind is looked up only after the definitions that go before it are written.
    pub(crate) fn each_manifest<R: Send>(
        &self,
        manifests: Vec<Result<Manifest, Error>>,
        dry_run: DryRun,
        work: impl Fn(Item) -> Result<R, Error> + Sync,
    ) -> Vec<Result<R, Error>> {
        let (mut waiting, mut results) = (manifests.into_iter().peekable(), Vec::new());
        let mut lookup = Lookup { session: self, defined: Vec::new(), fatal: None };
        while let Some(defines) = waiting.peek().map(|manifest| kind_of(manifest) == DEFINITION) {
            let stretch = std::iter::from_fn(|| waiting.next_if(|next| (kind_of(next) == DEFINITION) == defines));
            let items: Vec<_> = stretch.map(|manifest| lookup.item(manifest)).collect();
            let served: Vec<_> = items
                .iter()
                .map(|item| item.as_ref().ok().filter(|_| defines).map(|item| served_by(&item.object)))
                .collect();
            let done = self.each_item(items, dry_run, &work);
            if defines && dry_run == DryRun::None {
                let written = served.into_iter().zip(&done).filter(|(_, result)| result.is_ok());
                lookup.defined.extend(written.filter_map(|(served, _)| served).flatten());
                self.forget_resources();
            }
            results.extend(done);
        }
        results
    }

    /// Waits until the kinds of a definition that has just been written are served.
    pub(crate) fn await_definition(&self, definition: &Value) {
        self.forget_resources();
        served_by(definition).iter().for_each(|(api_version, kind)| self.await_kind(api_version, kind));
    }

    fn await_kind(&self, api_version: &str, kind: &str) {
        for _ in 0..if self.cluster.capabilities().settles_at_once { 0 } else { 200 } {
            if !matches!(self.served_kind(api_version, kind), Ok(None)) {
                break;
            }
            self.cluster.pause(MOMENT);
            self.forget_resources();
        }
    }
}

fn kind_of(manifest: &Result<Manifest, Error>) -> &str {
    manifest.as_ref().map_or("", |manifest| text(&manifest.object["kind"]))
}

/// Each `apiVersion` and `kind` that a definition serves.
fn served_by(definition: &Value) -> Vec<(String, String)> {
    let spec = &definition["spec"];
    let served = entries(&spec["versions"]).iter().filter(|version| version["served"] == true);
    let api_version = |version: &Value| format!("{}/{}", text(&spec["group"]), text(&version["name"]));
    served.map(|version| (api_version(version), text(&spec["names"]["kind"]).to_owned())).collect()
}

/// Finds the resources of manifests.
struct Lookup<'a> {
    session: &'a Session<'a>,
    /// What this run has defined, and the cluster has not yet been seen to serve.
    defined: Vec<(String, String)>,
    /// Once the cluster is out of reach or refuses the credentials, it is not asked again for each object.
    fatal: Option<Error>,
}

impl Lookup<'_> {
    fn item(&mut self, manifest: Result<Manifest, Error>) -> Result<Item, Error> {
        let manifest = self.fatal.clone().map_or(manifest, Err)?;
        let (api_version, kind) = (text(&manifest.object["apiVersion"]), text(&manifest.object["kind"]));
        if let Some(at) = self.defined.iter().position(|new| new.0 == api_version && new.1 == kind) {
            self.defined.swap_remove(at);
            self.session.await_kind(api_version, kind);
        }
        let item = self.session.item(manifest);
        self.fatal = item.as_ref().err().filter(|e| e.kind() == ErrorKind::Unreachable || e.has_code(401)).cloned();
        item
    }
}
