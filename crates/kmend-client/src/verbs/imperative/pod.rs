//! `run`.

use serde_json::{Value, json};

use super::pairs::{labels, pair, variable};
use super::service::ServiceSpec;
use super::typed::{create_recording_late, named, overridden};
use crate::error::Error;
use crate::object::outcome::Outcome;
use crate::session::Session;
use crate::verbs::create;
use crate::verbs::patch::Patch;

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
    /// A patch to apply to the Pod before it is created.
    pub overrides: Option<Patch>,
    /// Whether a Service is created for its port.
    pub expose: bool,
}

/// Creates a Pod, and then its Service if it is to have one. The Service's result comes first, as kubectl prints it.
///
/// ```
/// use kmend_client::Session;
/// use kmend_client::imperative::{self, PodSpec};
///
/// let (api, mut pod) = (kmend_api::Api::in_memory(), PodSpec::default());
/// (pod.name, pod.image) = ("web".into(), "nginx:1.27".into());
/// let outcome = imperative::run(&Session::new(&api), &pod, &Default::default())?.remove(0)?;
/// assert_eq!(outcome.object["metadata"]["labels"]["run"], "web");
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn run(session: &Session, spec: &PodSpec, options: &create::Options) -> Result<Vec<Result<Outcome, Error>>, Error> {
    let pod = overridden(spec.object()?, spec.overrides.as_ref())?;
    let service = spec.expose.then(|| spec.service()).transpose()?;
    let create = |object| create_recording_late(session, object, options, "kubectl-run");
    session.commit(options.write.dry_run, || {
        let pod = create(pod)?;
        Ok(service.map(create).into_iter().chain([Ok(pod)]).collect())
    })
}

impl PodSpec {
    fn service(&self) -> Result<Value, Error> {
        let port = self.port.ok_or_else(|| Error::new("--expose needs --port"))?;
        let (name, labels) = (self.name.clone(), self.labels.clone());
        let selector = if labels.is_empty() { format!("run={name}") } else { labels.clone() };
        ServiceSpec { name, labels, selector, ports: vec![port], ..ServiceSpec::default() }.object()
    }

    fn object(&self) -> Result<Value, Error> {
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
        if kmend_api::ImageReference::parse(&self.image).is_none() {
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
