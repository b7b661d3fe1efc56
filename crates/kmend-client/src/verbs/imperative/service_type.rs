//! `create service`.

use kmend_api::forms;
use serde_json::{Value, json};

use super::typed::named;
use crate::error::Error;

/// The subcommands of `create service`, each with its own flag.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ServiceType {
    /// With its address: empty to be given one, or `None` for a headless Service.
    ClusterIp(String),
    /// With the node port of all its ports, or 0 to be given some.
    NodePort(i32),
    /// It has no flag of its own.
    LoadBalancer,
    /// With the host's name that it stands for.
    ExternalName(String),
}

impl ServiceType {
    /// A Service for the Pods labelled `app=NAME`, without defaults. A port is written as `PORT[:TARGET]`.
    ///
    /// ```
    /// let service = kmend_client::imperative::ServiceType::LoadBalancer.object("web", &["80:http".into()])?;
    /// assert_eq!(service["spec"]["ports"][0]["name"], "80-http");
    /// # Ok::<(), kmend_client::Error>(())
    /// ```
    pub fn object(&self, name: &str, ports: &[String]) -> Result<Value, Error> {
        let mut spec = match self {
            ServiceType::ClusterIp(address) => json!({"type": "ClusterIP", "clusterIP": address}),
            ServiceType::NodePort(_) => json!({"type": "NodePort"}),
            ServiceType::LoadBalancer => json!({"type": "LoadBalancer"}),
            ServiceType::ExternalName(host) => match forms::dns_subdomain(host) {
                Some(problem) => return Err(Error::new(format!("--external-name cannot be {host:?}: {problem}"))),
                None => json!({"type": "ExternalName", "externalName": host}),
            },
        };
        if ports.is_empty() && spec["clusterIP"] != "None" && spec["type"] != "ExternalName" {
            return Err(Error::new("no port is given").with_hint("add --tcp=PORT, or --tcp=PORT:TARGET"));
        }
        let port = |word: &String| {
            let (port, target) = numbers(word).map_err(|problem| Error::new(format!("--tcp={word}: {problem}")))?;
            let node_port = if let ServiceType::NodePort(number) = self { *number } else { 0 };
            let name = word.replace(':', "-");
            Ok(json!({"name": name, "protocol": "TCP", "port": port, "targetPort": target, "nodePort": node_port}))
        };
        spec["ports"] = ports.iter().map(port).collect::<Result<_, Error>>()?;
        let mut service = named("v1", "Service", name);
        (service["metadata"]["labels"], spec["selector"]) = (json!({"app": name}), json!({"app": name}));
        service["spec"] = spec;
        Ok(service)
    }
}

/// The Service's port, and the number or name of the Pods'.
fn numbers(word: &str) -> Result<(u16, Value), String> {
    let mut parts = word.split(':');
    let port = parts.next().filter(|port| !port.starts_with('+')).and_then(|port| port.parse::<u16>().ok());
    let port = port.ok_or("the port must be a number up to 65535")?;
    let Some(target) = parts.next() else { return Ok((port, port.into())) };
    match target.parse::<i64>() {
        Ok(number @ 1..=65535) => Ok((port, number.into())),
        Ok(_) => Err("the target must be between 1 and 65535".to_owned()),
        Err(_) => {
            forms::port_name(target).map_or(Ok((port, target.into())), |problem| Err(format!("the target {problem}")))
        }
    }
}
