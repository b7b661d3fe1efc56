//! `create job`.

use serde_json::{Value, json};

use super::setting::typed;
use super::typed::named;
use crate::error::Error;
use crate::input::selection::Selection;
use crate::session::Session;

/// A Job that runs one container, which has the Job's name. An empty `command` leaves the image's own.
pub fn job(name: &str, image: &str, command: &[String]) -> Value {
    let (mut job, container) =
        (named("batch/v1", "Job", name), json!({"name": name, "image": image, "command": command}));
    job["spec"]["template"]["spec"] = json!({"containers": [container], "restartPolicy": "Never"});
    job
}

/// A Job from the template of a CronJob, which comes to own it. `from` is written as `cronjob/NAME`.
pub fn job_from(session: &Session, name: &str, from: &str) -> Result<Value, Error> {
    let found = typed(session.fetch(&Selection::named([from]), None)?)?;
    let owner = match &found[..] {
        [owner] if owner.resource.group == "batch" && owner.resource.kind == "CronJob" => owner,
        _ => return Err(Error::new(format!("--from takes a CronJob, and not {from}")).with_hint("write cronjob/NAME")),
    };
    let (template, mut job) = (&owner.object["spec"]["jobTemplate"], named("batch/v1", "Job", name));
    let mut annotations = template["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
    annotations.entry("cronjob.kubernetes.io/instantiate").or_insert("manual".into());
    job["metadata"]["annotations"] = annotations.into();
    job["metadata"]["labels"] = template["metadata"]["labels"].clone();
    job["metadata"]["ownerReferences"] = json!([{
        "apiVersion": "batch/v1",
        "kind": "CronJob",
        "name": owner.name,
        "uid": owner.object["metadata"]["uid"],
        "controller": true,
    }]);
    job["spec"] = template["spec"].clone();
    Ok(job)
}
