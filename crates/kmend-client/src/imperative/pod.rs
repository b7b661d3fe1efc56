//! `run`.

use serde_json::{Value, json};

use super::pairs::{labels, pair, variable};
use super::reference::is_reference;
use super::typed::named;
use crate::error::Error;

/// The flags of `run`. An empty text is one that was not given.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PodSpec {
    /// The name of the Pod, and of its container.
    pub name: String,
    /// The container's image.
    pub image: String,
    /// The container's arguments.
    pub words: Vec<String>,
    /// Whether `words` are its command instead.
    pub is_command: bool,
    /// Its variables, each as `NAME=VALUE`.
    pub env: Vec<String>,
    /// Its port.
    pub port: Option<i32>,
    /// Its `imagePullPolicy`.
    pub pull_policy: String,
    /// Whether it is privileged.
    pub privileged: bool,
    /// The Pod's labels as `KEY=VALUE,…`, in place of `run=NAME`.
    pub labels: String,
    /// The Pod's annotations, each as `KEY=VALUE`.
    pub annotations: Vec<String>,
    /// The Pod's `restartPolicy`, in place of `Always`.
    pub restart_policy: String,
}

impl PodSpec {
    /// The Pod, without defaults.
    pub fn object(&self) -> Result<Value, Error> {
        let mut pod = named("v1", "Pod", &self.name);
        pod["metadata"]["labels"] = match self.labels.as_str() {
            "" => json!({"run": self.name}),
            list => labels(list, "--labels")?,
        };
        for annotation in &self.annotations {
            let (key, value) = pair(annotation, "--annotations")?;
            pod["metadata"]["annotations"][key] = value.into();
        }
        let restart_policy = if self.restart_policy.is_empty() { "Always" } else { &self.restart_policy };
        pod["spec"] =
            json!({"containers": [self.container()?], "dnsPolicy": "ClusterFirst", "restartPolicy": restart_policy});
        Ok(pod)
    }

    fn container(&self) -> Result<Value, Error> {
        if !is_reference(&self.image) {
            return Err(Error::new(format!("{:?} is not the name of an image", self.image))
                .with_hint("write it as [HOST/]PATH[:TAG][@DIGEST], with the path in lower case"));
        }
        let entry = |word: &String| {
            let (name, value) = pair(word, "--env")?;
            Ok(json!({"name": variable(name)?, "value": value}))
        };
        let mut container = json!({"name": self.name, "image": self.image, "imagePullPolicy": self.pull_policy});
        container["env"] = self.env.iter().map(entry).collect::<Result<_, Error>>()?;
        container[if self.is_command { "command" } else { "args" }] = self.words.clone().into();
        if let Some(port) = self.port {
            container["ports"] = json!([{"containerPort": port}]);
        }
        if self.privileged {
            container["securityContext"] = json!({"privileged": true});
        }
        Ok(container)
    }
}
