//! `create deployment`.

use serde_json::{Value, json};

use crate::error::Error;

/// The characters of a generated suffix, which can spell no word.
const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";

/// The flags of `create deployment`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeploymentSpec {
    /// Its name, and the value of its `app` label.
    pub name: String,
    /// An image for each container, after which the container is named.
    pub images: Vec<String>,
    /// How many Pods it asks for.
    pub replicas: i32,
    /// The first container's port.
    pub port: Option<i32>,
    /// The command of its only container.
    pub command: Vec<String>,
}

impl DeploymentSpec {
    /// One replica of these images.
    pub fn new(name: impl Into<String>, images: Vec<String>) -> DeploymentSpec {
        DeploymentSpec { name: name.into(), images, replicas: 1, port: None, command: Vec::new() }
    }

    /// The Deployment, without defaults.
    pub fn object(&self) -> Result<Value, Error> {
        let container =
            |image: &String| json!({"name": container_name(image), "image": image, "command": self.command});
        let mut containers: Vec<Value> = self.images.iter().map(container).collect();
        if containers.len() > 1 && !self.command.is_empty() {
            return Err(Error::new("a command can be given only with a single --image"));
        }
        let first =
            containers.first_mut().ok_or_else(|| Error::new("no image is given").with_hint("add --image=IMAGE"))?;
        if let Some(port) = self.port.filter(|&port| port >= 0) {
            first["ports"] = json!([{"containerPort": port}]);
        }
        let labels = json!({"app": self.name});
        Ok(json!({
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": self.name, "labels": labels},
            "spec": {
                "replicas": self.replicas,
                "selector": {"matchLabels": labels},
                "template": {"metadata": {"labels": labels}, "spec": {"containers": containers}},
            },
        }))
    }
}

/// The last part of the image's path. If it has to be respelt, a random suffix keeps it apart from others.
fn container_name(image: &str) -> String {
    let name = image.rsplit('/').next().and_then(|last| last.split([':', '@']).next()).unwrap_or_default();
    if !name.contains(['_', '.']) {
        return name.to_owned();
    }
    let suffix: String = (0..5).map(|_| char::from(ALPHABET[fastrand::usize(..ALPHABET.len())])).collect();
    format!("{}-{suffix}", name.replace(['_', '.'], "-"))
}
