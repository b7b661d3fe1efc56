//! `expose`.

use serde_json::{Value, json};

use super::image::pod_spec;
use super::pairs::labels;
use super::typed::{create_recording_late, named, overridden};
use crate::error::Error;
use crate::input::selection::Selection;
use crate::json::{entries, text};
use crate::object::item::Item;
use crate::object::outcome::{Action, Outcome};
use crate::session::Session;
use crate::verbs::create;
use crate::verbs::patch::Patch;

const LONGEST_NAME: usize = 63;

/// The flags of `expose`. An empty text is one that was not given, and is taken from the exposed object if it can be.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ServiceSpec {
    /// The Service's name.
    pub name: String,
    /// Its labels, as `KEY=VALUE,…`.
    pub labels: String,
    /// The labels of its Pods, as `KEY=VALUE,…`.
    pub selector: String,
    /// Its ports.
    pub ports: Vec<i32>,
    /// The protocol of all its ports.
    pub protocol: String,
    /// The number or name of the Pods' port, in place of the Service's own.
    pub target_port: String,
    /// Its `type`.
    pub ty: String,
    /// Its `clusterIP`; `None` makes it headless.
    pub cluster_ip: String,
    /// An address for its `externalIPs`.
    pub external_ip: String,
    /// Its `loadBalancerIP`, if it is of that type.
    pub load_balancer_ip: String,
    /// Its `sessionAffinity`.
    pub session_affinity: String,
    /// A patch to apply to the Service before it is created.
    pub overrides: Option<Patch>,
}

/// Creates a Service for each selected object. One in a file need not exist.
///
/// ```
/// use kmend_client::imperative::{self, ServiceSpec};
/// use kmend_client::{Selection, Session, Source};
///
/// let (api, mut service) = (kmend_api::Api::in_memory(), ServiceSpec::default());
/// service.ports = vec![80];
/// let pod = Source::new("a.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: a, labels: {b: c}}}");
/// let pod = Selection::of([pod]);
/// let outcome = imperative::expose(&Session::new(&api), &pod, &service, &Default::default())?.remove(0)?;
/// assert_eq!(outcome.object["spec"]["selector"]["b"], "c");
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn expose(
    session: &Session,
    selection: &Selection,
    spec: &ServiceSpec,
    options: &create::Options,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    let expose = |item: Result<Item, Error>| {
        let service = overridden(spec.exposing(&item?)?, spec.overrides.as_ref())?;
        Ok(Outcome::new(create_recording_late(session, service, options, "kubectl-expose")?.object, Action::Exposed))
    };
    session.commit(options.write.dry_run, || {
        Ok(session.given_or_fetched(selection, None)?.into_iter().map(expose).collect())
    })
}

impl ServiceSpec {
    /// The Service for a Pod, a Service, a Deployment, a ReplicaSet or a ReplicationController, without defaults.
    fn exposing(&self, item: &Item) -> Result<Value, Error> {
        let selector = match self.selector.as_str() {
            "" => selector_of(item)?.clone(),
            list => selector_field(item).and(labels(list, "--selector"))?,
        };
        let offered = ports_of(item);
        let mut numbers: Vec<i64> = self.ports.iter().map(|&port| port.into()).collect();
        for &(number, _) in offered.iter().filter(|_| self.ports.is_empty()) {
            if !numbers.contains(&number) {
                numbers.push(number);
            }
        }
        if numbers.is_empty() && self.cluster_ip != "None" {
            return Err(Error::new(format!("{item} declares no port")).with_hint("give one with --port"));
        }
        let name =
            if self.name.is_empty() { item.name.chars().take(LONGEST_NAME).collect() } else { self.name.clone() };
        let mut service = self.service(&name, selector, self.ports(&numbers, &offered))?;
        if self.labels.is_empty() {
            service["metadata"]["labels"] = item.object["metadata"]["labels"].clone();
        }
        Ok(service)
    }

    /// The Service that the flags alone give, which must name it and its selector.
    pub(super) fn object(&self) -> Result<Value, Error> {
        let numbers: Vec<i64> = self.ports.iter().map(|&port| port.into()).collect();
        self.service(&self.name, labels(&self.selector, "--selector")?, self.ports(&numbers, &[]))
    }

    fn service(&self, name: &str, selector: Value, ports: Vec<Value>) -> Result<Value, Error> {
        let mut service = named("v1", "Service", name);
        if !self.labels.is_empty() {
            service["metadata"]["labels"] = labels(&self.labels, "--labels")?;
        }
        service["spec"] = json!({
            "selector": selector,
            "ports": ports,
            "type": self.ty,
            "clusterIP": self.cluster_ip,
            "externalIPs": Vec::from_iter(Some(&self.external_ip).filter(|address| !address.is_empty())),
            "loadBalancerIP": if self.ty == "LoadBalancer" { &self.load_balancer_ip } else { "" },
            "sessionAffinity": self.session_affinity,
        });
        Ok(service)
    }

    /// A port for each number, or several if the object offers it by several protocols.
    fn ports(&self, numbers: &[i64], offered: &[(i64, &str)]) -> Vec<Value> {
        let mut ports = Vec::new();
        for (place, &number) in (1..).zip(numbers) {
            let own = offered.iter().filter(|port| port.0 == number && self.protocol.is_empty());
            let mut protocols: Vec<&str> = own.map(|&(_, protocol)| protocol).collect();
            if protocols.is_empty() {
                protocols.push(if self.protocol.is_empty() { "TCP" } else { &self.protocol });
            }
            let target: Value = match self.target_port.as_str() {
                "" => number.into(),
                given => given.parse::<i32>().map_or_else(|_| given.into(), Value::from),
            };
            for protocol in &protocols {
                let name = match (protocols.len(), numbers.len()) {
                    (1, 1) => String::new(),
                    (1, _) => format!("port-{place}"),
                    _ => format!("port-{place}-{}", protocol.to_lowercase()),
                };
                ports.push(json!({"name": name, "port": number, "protocol": protocol, "targetPort": target}));
            }
        }
        ports
    }
}

/// The JSON pointer to the labels of the item's Pods.
fn selector_field(item: &Item) -> Result<&'static str, Error> {
    match (item.resource.group.as_str(), item.resource.kind.as_str()) {
        ("", "Pod") => Ok("/metadata/labels"),
        ("", "Service" | "ReplicationController") => Ok("/spec/selector"),
        ("apps", "Deployment" | "ReplicaSet") => Ok("/spec/selector/matchLabels"),
        _ => Err(Error::new(format!("{item} cannot be exposed"))
            .with_note("these can: Pod, Service, Deployment, ReplicaSet, ReplicationController")),
    }
}

fn selector_of(item: &Item) -> Result<&Value, Error> {
    let found = item.object.pointer(selector_field(item)?);
    let problem = match found.filter(|labels| labels.as_object().is_some_and(|labels| !labels.is_empty())) {
        _ if !entries(&item.object["spec"]["selector"]["matchExpressions"]).is_empty() => {
            "selects its Pods by expressions, which a Service cannot"
        }
        None => "has no labels by which a Service could find its Pods",
        Some(labels) => return Ok(labels),
    };
    Err(Error::new(format!("{item} {problem}")).with_hint("give --selector=KEY=VALUE"))
}

/// The number and protocol of each port that the item declares.
fn ports_of(item: &Item) -> Vec<(i64, &str)> {
    let (holders, key) = match pod_spec(item).ok().and_then(|pointer| item.object.pointer(pointer)) {
        Some(spec) => (entries(&spec["containers"]), "containerPort"),
        None => (std::slice::from_ref(&item.object["spec"]), "port"),
    };
    let declared = holders.iter().flat_map(|holder| entries(&holder["ports"]));
    declared
        .map(|port| {
            let protocol = Some(text(&port["protocol"])).filter(|protocol| !protocol.is_empty());
            (port[key].as_i64().unwrap_or_default(), protocol.unwrap_or("TCP"))
        })
        .collect()
}
