//! The order in which objects are written: one by one in this process, and many at once on a real cluster.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::Value;

use super::Session;
use crate::error::{Error, ErrorKind};
use crate::item::Item;
use crate::json::{entries, text};
use crate::manifest::Manifest;
use crate::write::DryRun;

const DEFINITION: &str = "CustomResourceDefinition";

/// A real cluster takes a moment to serve a new definition. It is given 200 of these.
const MOMENT: Duration = Duration::from_millis(50);

impl Session<'_> {
    /// Does `work` for each item, and gives the results in order. Items that cannot affect one another are worked on
    /// at once, if the cluster is worth that.
    pub(crate) fn each_item<R: Send>(
        &self,
        items: Vec<Result<Item, Error>>,
        work: impl Fn(Item) -> Result<R, Error> + Sync,
    ) -> Vec<Result<R, Error>> {
        let (total, done) = (items.len(), AtomicUsize::new(0));
        let counted = |item: Result<Item, Error>| {
            let result = item.and_then(&work);
            self.progress(done.fetch_add(1, Ordering::Relaxed) + 1, total);
            result
        };
        if self.cluster().concurrency() == 1 {
            return items.into_iter().map(counted).collect();
        }
        let round = |round| self.each(round, |(at, item)| (at, counted(item)));
        in_order(rounds(items).into_iter().flat_map(round).collect())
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
            let served: Vec<_> =
                items.iter().map(|item| item.as_ref().ok().filter(|_| defines).map(served_by)).collect();
            let done = self.each_item(items, &work);
            if defines && dry_run == DryRun::None {
                let written = served.into_iter().zip(&done).filter(|(_, result)| result.is_ok());
                lookup.defined.extend(written.filter_map(|(served, _)| served).flatten());
                self.forget_resources();
            }
            results.extend(done);
        }
        results
    }
}

fn kind_of(manifest: &Result<Manifest, Error>) -> &str {
    manifest.as_ref().map_or("", |manifest| text(&manifest.object["kind"]))
}

fn in_order<R>(mut results: Vec<(usize, R)>) -> Vec<R> {
    results.sort_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Each `apiVersion` and `kind` that a definition serves.
fn served_by(definition: &Item) -> Vec<(String, String)> {
    let spec = &definition.object["spec"];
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
            self.await_kind(api_version, kind);
        }
        let item = self.session.item(manifest);
        self.fatal = item.as_ref().err().filter(|e| e.kind() == ErrorKind::Unreachable || e.has_code(401)).cloned();
        item
    }

    fn await_kind(&self, api_version: &str, kind: &str) {
        let cluster = self.session.cluster();
        for _ in 0..if cluster.is_local() { 0 } else { 200 } {
            if !matches!(self.session.served_kind(api_version, kind), Ok(None)) {
                break;
            }
            cluster.pause(MOMENT);
            self.session.forget_resources();
        }
    }
}

/// How the writing of a kind bears on other objects.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Plain,
    /// Others live in it, or are served by it.
    Container,
    /// It may change or refuse any write.
    Gate,
    /// Admission reads it.
    Setting,
    /// Admission reads settings to admit it.
    Admitted,
    Permissions,
    /// Admission reads permissions to admit it.
    Grant,
}

impl Role {
    const ALL: [Role; 7] =
        [Role::Plain, Role::Container, Role::Gate, Role::Setting, Role::Admitted, Role::Permissions, Role::Grant];

    fn of(kind: &str) -> Role {
        match kind {
            "Namespace" | DEFINITION => Role::Container,
            "APIService" | "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => Role::Gate,
            "ValidatingAdmissionPolicy" | "ValidatingAdmissionPolicyBinding" | "ResourceQuota" => Role::Gate,
            "PriorityClass" | "StorageClass" | "IngressClass" => Role::Gate,
            "ServiceAccount" | "RuntimeClass" | "LimitRange" => Role::Setting,
            "Pod" | "PersistentVolumeClaim" => Role::Admitted,
            "Role" | "ClusterRole" => Role::Permissions,
            "RoleBinding" | "ClusterRoleBinding" => Role::Grant,
            _ => Role::Plain,
        }
    }

    fn waits_for(self, earlier: Role) -> bool {
        match (self, earlier) {
            (Role::Container, Role::Container) => false,
            (Role::Container | Role::Gate, _) | (_, Role::Container | Role::Gate) => true,
            (Role::Admitted, Role::Setting) | (Role::Setting, Role::Admitted) | (Role::Grant, Role::Permissions) => {
                true
            }
            _ => false,
        }
    }
}

type Round = Vec<(usize, Result<Item, Error>)>;

/// Puts each item, with its place, in the first round after all the earlier items that it has to wait for.
fn rounds(items: Vec<Result<Item, Error>>) -> Vec<Round> {
    let mut rounds: Vec<Round> = Vec::new();
    let (mut after_role, mut after_claim) = (HashMap::<Role, usize>::new(), HashMap::<String, usize>::new());
    for (at, item) in items.into_iter().enumerate() {
        let (role, claims) =
            item.as_ref().map_or((Role::Plain, Vec::new()), |item| (Role::of(&item.resource.kind), claims(item)));
        let roles =
            Role::ALL.iter().filter(|&&earlier| role.waits_for(earlier)).filter_map(|role| after_role.get(role));
        let round = roles.chain(claims.iter().filter_map(|claim| after_claim.get(claim))).copied().max().unwrap_or(0);
        after_role.entry(role).and_modify(|next| *next = (*next).max(round + 1)).or_insert(round + 1);
        after_claim.extend(claims.into_iter().map(|claim| (claim, round + 1)));
        rounds.resize_with(rounds.len().max(round + 1), Vec::new);
        rounds[round].push((at, item));
    }
    rounds
}

/// What goes to whoever asks first: an object's name, and a Service's node ports.
fn claims(item: &Item) -> Vec<String> {
    let name = (!item.name.is_empty()).then(|| format!("{item}/{}", item.namespace));
    let node_ports = entries(&item.object["spec"]["ports"]).iter().filter_map(|port| port["nodePort"].as_i64());
    name.into_iter().chain(node_ports.map(|port| port.to_string())).collect()
}
