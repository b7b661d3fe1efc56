//! What a cluster is taken to have, where a plan has only files to go by.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::net::Ipv4Addr;

use kmend_api::{Api, Builder, Release, Request, Status};
use serde_json::{Value, json};

use crate::json::{entries, text};
use crate::object::resource::{Resource, split_api_version};

pub(super) const DEFINITIONS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// The kinds that other objects need, wherever they stand in the files.
const NEEDED: [&str; 5] = ["Namespace", "CustomResourceDefinition", "PriorityClass", "RuntimeClass", "StorageClass"];

/// A group and a kind.
pub(super) type Kind = (String, String);

pub(super) fn kind_of(object: &Value) -> Kind {
    let (group, kind) = (split_api_version(text(&object["apiVersion"])).0, text(&object["kind"]));
    // An object that moves out of `extensions` stays the same object.
    let moved = || Release::NEWEST.resources().find(|known| known.kind == kind).map(|known| known.group);
    ((group == "extensions").then(moved).flatten().unwrap_or(group).to_owned(), kind.to_owned())
}

pub(super) fn is_definition(object: &Value) -> bool {
    object["kind"] == "CustomResourceDefinition" && text(&object["apiVersion"]).starts_with("apiextensions.k8s.io/")
}

pub(super) fn defined_by(definition: &Value) -> Kind {
    (text(&definition["spec"]["group"]).to_owned(), text(&definition["spec"]["names"]["kind"]).to_owned())
}

/// Whether others may need an object, so that Helm, Flux and Argo CD write it first.
pub(super) fn goes_first(object: &Value) -> bool {
    NEEDED.contains(&text(&object["kind"])) && Resource::of(object).compiled_type().is_some()
}

pub(super) fn make_namespace(api: &Api, name: &str) -> bool {
    api.call(Request::post("/api/v1/namespaces", json!({"metadata": {"name": name}}))).is_success()
}

/// What is known or guessed of the kinds that some objects have.
#[derive(Default)]
pub(super) struct Kinds {
    namespaced: HashMap<Kind, bool>,
    plurals: HashMap<Kind, String>,
    /// The versions in use of each kind that is not built in.
    custom: BTreeMap<Kind, BTreeSet<String>>,
}

impl Kinds {
    /// A kind with no definition is namespaced if any of its objects names a namespace.
    pub(super) fn of<'a>(objects: impl Iterator<Item = &'a Value> + Clone) -> Kinds {
        let (mut kinds, built_in) = (Kinds::default(), || Release::ALL.iter().flat_map(|release| release.resources()));
        let groups: HashSet<_> = built_in().map(|known| known.group).collect();
        for object in objects.clone() {
            let kind = kind_of(object);
            if kind.0.contains('.') && !groups.contains(kind.0.as_str()) {
                let version = split_api_version(text(&object["apiVersion"])).1;
                kinds.custom.entry(kind.clone()).or_default().insert(version.to_owned());
            }
            *kinds.namespaced.entry(kind).or_default() |= !text(&object["metadata"]["namespace"]).is_empty();
        }
        for definition in objects.filter(|object| is_definition(object)) {
            kinds.namespaced.insert(defined_by(definition), definition["spec"]["scope"] != "Cluster");
            kinds.plurals.insert(defined_by(definition), text(&definition["spec"]["names"]["plural"]).to_owned());
        }
        kinds.namespaced.extend(built_in().map(|known| ((known.group.into(), known.kind.into()), known.namespaced)));
        kinds
    }

    pub(super) fn is_namespaced(&self, kind: &Kind) -> bool {
        self.namespaced.get(kind) == Some(&true)
    }

    pub(super) fn custom(&self) -> impl Iterator<Item = &Kind> {
        self.custom.keys()
    }

    /// A definition of one of the [`Kinds::custom`] ones, under which an object may hold anything.
    pub(super) fn stand_in(&self, kind: &Kind) -> Value {
        let guess = || format!("{}s", kind.1.to_lowercase());
        let plural = self.plurals.get(kind).filter(|plural| !plural.is_empty()).cloned().unwrap_or_else(guess);
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let version = |(at, name)| json!({"name": name, "served": true, "storage": at == 0, "schema": schema});
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{}", kind.0), "annotations": {"api-approved.kubernetes.io": "unapproved"}},
            "spec": {
                "group": kind.0,
                "names": {"kind": kind.1, "plural": plural},
                "scope": if self.is_namespaced(kind) { "Namespaced" } else { "Cluster" },
                "versions": self.custom.get(kind).into_iter().flatten().enumerate().map(version).collect::<Value>(),
            },
        })
    }
}

/// Leaves out each plug-in that would refuse an object only for a class that the files use and do not define.
pub(super) fn with_classes<'a>(mut server: Builder, objects: impl Iterator<Item = &'a Value> + Clone) -> Builder {
    let classes = objects.clone().filter(|object| goes_first(object));
    let defined: HashSet<_> = classes.map(|class| (text(&class["kind"]), text(&class["metadata"]["name"]))).collect();
    let mut lacking = BTreeSet::new();
    for object in objects {
        let spec = &object["spec"];
        if object["kind"] == "PersistentVolumeClaim"
            && !defined.contains(&("StorageClass", text(&spec["storageClassName"])))
        {
            lacking.insert("PersistentVolumeClaimResize");
        }
        for pod in [spec, &spec["template"]["spec"], &spec["jobTemplate"]["spec"]["template"]["spec"]] {
            let lacks = |kind, key: &str| {
                let name = text(&pod[key]);
                !name.is_empty() && !name.starts_with("system-") && !defined.contains(&(kind, name))
            };
            lacking.extend(lacks("PriorityClass", "priorityClassName").then_some("Priority"));
            lacking.extend(lacks("RuntimeClass", "runtimeClassName").then_some("RuntimeClass"));
        }
    }
    for plugin in lacking {
        server = server.without_plugin(plugin);
    }
    server
}

/// Has the range of cluster IPs hold those that the files choose, if they lie in one network.
pub(super) fn with_range<'a>(server: Builder, objects: impl Iterator<Item = &'a Value>) -> Result<Builder, Status> {
    let services = objects.filter(|object| is_service(object));
    let chosen: Vec<Ipv4Addr> = services.filter_map(|one| text(&one["spec"]["clusterIP"]).parse().ok()).collect();
    let Some(first) = chosen.first() else { return Ok(server) };
    let shared = chosen.iter().map(|other| (first.to_bits() ^ other.to_bits()).leading_zeros()).min().unwrap_or(0);
    server.service_range(*first, shared.clamp(8, 12) as u8)
}

pub(super) fn is_service(object: &Value) -> bool {
    object["kind"] == "Service" && object["apiVersion"] == "v1"
}

/// The node ports that an object chooses.
pub(super) fn node_ports(object: &Value) -> impl Iterator<Item = i64> {
    let ports = entries(&object["spec"]["ports"]).iter().filter(|_| is_service(object));
    ports.filter_map(|port| port["nodePort"].as_i64())
}

/// Keeps these node ports from being drawn during `work`: where a file chooses one, no other Service has it.
pub(super) fn sparing(api: &Api, ports: BTreeSet<i64>, work: impl FnOnce()) {
    const SERVICES: &str = "/api/v1/namespaces/default/services";
    let hold = |port: i64| {
        let spec = json!({"type": "NodePort", "ports": [{"port": 1, "nodePort": port}]});
        let holder = json!({"metadata": {"generateName": "spared-"}, "spec": spec});
        api.call(Request::post(SERVICES, holder)).into_result().ok()
    };
    let holders: Vec<_> = ports.into_iter().filter_map(hold).collect();
    work();
    for holder in holders {
        api.call(Request::delete(format!("{SERVICES}/{}", text(&holder["metadata"]["name"]))));
    }
}

/// Gives a stored claim the status that its controller would. Only a bound claim may grow.
pub(super) fn bind(api: &Api, mut claim: Value) {
    if claim["kind"] == "PersistentVolumeClaim" && claim["apiVersion"] == "v1" {
        let (modes, size) = (entries(&claim["spec"]["accessModes"]), &claim["spec"]["resources"]["requests"]);
        claim["status"] = json!({"phase": "Bound", "accessModes": modes, "capacity": size});
        _ = api.load(claim);
    }
}
