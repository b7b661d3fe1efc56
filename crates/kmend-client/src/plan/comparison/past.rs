//! A server to which the old manifests have been applied, and what became of each.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use kmend_api::{Api, LabelSelector, Request};
use serde_json::{Value, json};

use crate::error::Error;
use crate::input::manifest::Manifest;
use crate::input::type_check::check_metadata;
use crate::json::{Packed, text};
use crate::object::item::Item;
use crate::object::resource::Resource;
use crate::options::DryRun;
use crate::plan::assumed::{
    self, DEFINITIONS, Kind, Kinds, defined_by, goes_first, is_definition, kind_of, node_ports,
};
use crate::session::Session;
use crate::session::lookahead::Lookahead;
use crate::verbs::apply::{self, Mode, Options};

/// An object's kind, namespace and name. Its version is no part of that.
pub(super) type Identity = (Kind, String, String);

pub(in crate::plan) struct Past<'a> {
    api: &'a Api,
    kinds: Kinds,
    namespace: &'a str,
    pub(super) objects: HashMap<Identity, Old>,
    /// The definition that stands in for each that the old files lack.
    stand_ins: HashMap<Kind, Value>,
    /// The namespaces that no old file defines.
    assumed: HashSet<String>,
    /// Which objects are planned.
    pub(super) labels: LabelSelector,
    /// Whether every new document could be read.
    pub(super) is_whole: bool,
}

/// An object of the old files.
pub(super) struct Old {
    /// Its place in their order.
    pub(super) index: usize,
    /// There are several if the files repeat it.
    pub(super) written: Vec<Packed>,
    pub(super) fate: Fate,
}

pub(super) enum Fate {
    Applied,
    /// Only the other kind of apply takes it, as only server-side apply takes a very large object.
    AppliedOtherwise(Error),
    Refused(Error),
}

impl<'a> Past<'a> {
    pub(super) fn of(
        api: &'a Api,
        session: &'a Session,
        [with, old]: [Vec<Manifest>; 2],
        new: &[Manifest],
        options: &Options,
        errors: &mut Vec<Error>,
    ) -> Past<'a> {
        let objects = with.iter().chain(&old).chain(new).map(|manifest| &manifest.object);
        let (kinds, namespace, labels) = (Kinds::of(objects.clone()), session.namespace(), LabelSelector::default());
        let (stand_ins, assumed) = Default::default();
        let mut past =
            Past { api, kinds, namespace, objects: HashMap::new(), stand_ins, assumed, labels, is_whole: true };
        let namespaces: BTreeSet<_> =
            objects.map(|object| past.identity(object).1).filter(|name| !name.is_empty()).collect();
        let own: HashSet<_> = old.iter().map(|manifest| past.identity(&manifest.object)).collect();
        let with: Vec<_> = with.into_iter().filter(|one| !own.contains(&past.identity(&one.object))).collect();
        let old = old.into_iter().enumerate().map(|(index, manifest)| (Some(index), manifest));
        let all = with.into_iter().map(|manifest| (None, manifest)).chain(old);
        let (first, mut rest): (Vec<_>, Vec<_>) = all.partition(|(_, manifest)| goes_first(&manifest.object));
        // What is in a cluster may be older than its policies.
        rest.sort_by_key(|(_, manifest)| kind_of(&manifest.object).0 == "admissionregistration.k8s.io");

        let mut options = Options { wait: false, brief: false, ..options.of_the_past() };
        options.write.dry_run = DryRun::None;
        let defined = past.apply_all(session, first, &options, errors);
        past.assumed = namespaces.into_iter().filter(|name| assumed::make_namespace(api, name)).collect();
        let undefined = past.kinds.custom().filter(|kind| !defined.contains(kind));
        let is_taken =
            |(_, stand_in): &(Kind, Value)| api.call(Request::post(DEFINITIONS, stand_in.clone())).is_success();
        past.stand_ins = undefined.map(|kind| (kind.clone(), past.kinds.stand_in(kind))).filter(is_taken).collect();
        session.forget_resources();
        let (services, rest): (Vec<_>, _) = rest.into_iter().partition(|(_, one)| assumed::is_service(&one.object));
        let (choosy, others) = services.into_iter().partition(|(_, one)| node_ports(&one.object).next().is_some());
        past.apply_all(session, choosy, &options, errors);
        let wanted = new.iter().flat_map(|one| node_ports(&one.object)).collect();
        assumed::sparing(api, wanted, || _ = past.apply_all(session, others, &options, errors));
        past.apply_all(session, rest, &options, errors);
        past
    }

    /// Gives the kinds that have come to be defined.
    fn apply_all(
        &mut self,
        session: &Session,
        manifests: Vec<(Option<usize>, Manifest)>,
        options: &Options,
        errors: &mut Vec<Error>,
    ) -> HashSet<Kind> {
        let (other, mut defined) = (otherwise(options), HashSet::new());
        for (index, manifest) in manifests {
            let attempt = |options: &Options| {
                check_metadata(&manifest.object, &manifest.origin)?;
                let item = session.item(manifest.clone())?;
                let is_claim = item.resource.kind == "PersistentVolumeClaim";
                let options = Options { brief: !is_claim, ..options.clone() };
                let stored = apply::apply_item(session, item, &Lookahead::default(), &options)?.object;
                assumed::bind(self.api, stored);
                Ok::<_, Error>(())
            };
            let fate = match attempt(options) {
                Ok(()) => Fate::Applied,
                Err(refusal) if attempt(&other).is_ok() => Fate::AppliedOtherwise(refusal),
                Err(refusal) => Fate::Refused(refusal),
            };
            if is_definition(&manifest.object) && !matches!(fate, Fate::Refused(_)) {
                defined.insert(defined_by(&manifest.object));
            }
            match (index, fate) {
                (Some(index), fate) => {
                    let identity = self.identity(&manifest.object);
                    let mut written = self.objects.remove(&identity).map_or(Vec::new(), |earlier| earlier.written);
                    written.reserve_exact(1);
                    written.push(Packed::of(&manifest.object));
                    self.objects.insert(identity, Old { index, written, fate });
                }
                (None, Fate::Refused(refusal)) => errors.push(refusal.with_note("it does not count in the plan")),
                (None, _) => {}
            }
        }
        defined
    }

    pub(super) fn identity(&self, object: &Value) -> Identity {
        let (kind, metadata) = (kind_of(object), &object["metadata"]);
        let namespace = match text(&metadata["namespace"]) {
            _ if !self.kinds.is_namespaced(&kind) => "",
            "" => self.namespace,
            namespace => namespace,
        };
        let name = metadata["name"].as_str().unwrap_or_else(|| text(&metadata["generateName"]));
        (kind, namespace.to_owned(), name.to_owned())
    }

    /// An object at its address, whether or not its kind is served.
    pub(super) fn item(&self, session: &Session, object: Value) -> Item {
        let (_, namespace, name) = self.identity(&object);
        let served = session.served_kind(text(&object["apiVersion"]), text(&object["kind"])).ok().flatten();
        let resource = served.unwrap_or_else(|| Arc::new(Resource::of(&object)));
        Item { resource, namespace, name, object, origin: None }
    }

    /// A copy of the server to write on.
    pub(super) fn fork(&self) -> Api {
        self.api.fork()
    }

    /// The same, without what was only assumed and the new files now bring, so that this shows as created.
    pub(super) fn copy(&self, new: &[Manifest]) -> Api {
        let copy = self.fork();
        for Manifest { object, .. } in new.iter().filter(|one| self.labels.matches(&one.object["metadata"]["labels"])) {
            let name = text(&object["metadata"]["name"]);
            let trial = |path: &str| copy.call(Request::post(path, object.clone()).with_param("dryRun", "All"));
            let (assumed, path) = match self.stand_ins.get(&defined_by(object)) {
                Some(stand_in) if is_definition(object) => (stand_in.clone(), DEFINITIONS),
                _ if object["kind"] == "Namespace" && goes_first(object) && self.assumed.contains(name) => {
                    (json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}), "/api/v1/namespaces")
                }
                _ => continue,
            };
            // What would be refused leaves the assumption as it is, so that its objects are not all refused with it.
            if matches!(trial(path).code, 201 | 409) {
                _ = copy.unload(assumed);
            }
        }
        copy
    }

    /// Whether a kind has only a stand-in for its definition, in a copy to which the new files are being applied.
    pub(super) fn has_no_schema(&self, kind: &Kind, defined: &HashSet<Kind>) -> bool {
        self.stand_ins.contains_key(kind) && !defined.contains(kind)
    }
}

/// The same options, for the other kind of apply.
pub(super) fn otherwise(options: &Options) -> Options {
    let mode = if options.is_server_side() { Mode::default() } else { Mode::ServerSide(Default::default()) };
    Options { mode, ..options.clone() }
}
