//! ResourceQuota under concurrent writers, and beside other plug-ins.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use kmend_api::admission::{Attributes, Plugin};
use kmend_api::{Api, Request, Status};
use serde_json::{Value, json};

use super::{CONFIG_MAPS, config_map, create, get, patch};

const QUOTA: &str = "/api/v1/namespaces/default/resourcequotas/counts";

fn limit(api: &Api, resource: &str, most: &str) {
    create(api, json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "counts"}})).unwrap();
    let status = json!({"hard": {resource: most}, "used": {resource: "0"}});
    patch(api, &format!("{QUOTA}/status"), json!({"status": status})).unwrap();
}

fn used(api: &Api, resource: &str) -> Value {
    get(api, QUOTA).unwrap()["status"]["used"][resource].clone()
}

fn service(name: &str) -> Value {
    let spec = json!({"type": "NodePort", "ports": [{"port": 80}]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
}

/// Runs after the other validating plug-ins, and before the quota.
struct Before<F>(F);

impl<F: Fn(&Attributes) -> Result<(), Status> + Send + Sync> Plugin for Before<F> {
    fn name(&self) -> &str {
        "Before"
    }

    fn validate(&self, attributes: &Attributes) -> Result<(), Status> {
        self.0(attributes)
    }
}

#[test]
fn concurrent_creates_fill_a_quota_exactly() {
    let api = &Api::in_memory();
    limit(api, "services", "25");
    let accepted: usize = std::thread::scope(|scope| {
        let write = move |thread| (0..10).filter(|at| create(api, service(&format!("s{thread}-{at}"))).is_ok()).count();
        let threads: Vec<_> = (0..4).map(|thread| scope.spawn(move || write(thread))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert_eq!((accepted, used(api, "services")), (25, json!("25")));
}

#[test]
fn a_create_that_starts_again_is_charged_once() {
    let (server, has_written) = (Arc::new(OnceLock::<Api>::new()), AtomicBool::new(false));
    let inner = Arc::clone(&server);
    let overtake = Before(move |attributes: &Attributes| {
        if attributes.name() == "web" && !has_written.swap(true, Ordering::SeqCst) {
            // It takes the node port that the first attempt has chosen.
            let mut rival = service("rival");
            rival["metadata"]["namespace"] = "kube-system".into();
            rival["spec"]["ports"] = attributes.object().unwrap()["spec"]["ports"].take();
            create(inner.get().unwrap(), rival).unwrap();
        }
        Ok(())
    });
    let api = server.get_or_init(|| Api::builder().plugin(overtake).in_memory());
    limit(api, "services", "1");
    create(api, service("web")).unwrap();
    assert_eq!(used(api, "services"), "1");
}

#[test]
fn what_a_plug_in_refuses_is_not_charged() {
    let refuse = Before(|attributes: &Attributes| match attributes.name() {
        "bad" => Err(attributes.forbidden("no")),
        _ => Ok(()),
    });
    let api = Api::builder().plugin(refuse).in_memory();
    limit(&api, "configmaps", "1");
    create(&api, config_map("bad")).unwrap_err();
    assert_eq!(used(&api, "configmaps"), "0");
    create(&api, config_map("good")).unwrap();
    assert_eq!(create(&api, config_map("more")).unwrap_err().code, 403);
}

#[test]
fn a_charge_is_no_part_of_the_trace() {
    let api = Api::in_memory();
    limit(&api, "configmaps", "1");
    let trace = api.call(Request::post(CONFIG_MAPS, config_map("a")).with_trace()).trace.unwrap();
    assert!(trace.before.is_none() && trace.steps.iter().all(|step| step.object["kind"] == "ConfigMap"), "{trace:?}");
    assert_eq!(used(&api, "configmaps"), "1");
}
