//! A plan's reasons come from the trace of the write, on the local store and on a real cluster alike.

use std::sync::Arc;

use kmend_api::Api;
use kmend_client::{Session, advice};

use crate::advice::{deployment, files, object, options, write};
use crate::cluster::Scripted;

/// The reason for each change, as `path: reason`.
fn reasons(history: &[(&str, &str)], how: &str, text: &str) -> Vec<String> {
    let cluster = Arc::new(Scripted::new(|api, request| {
        let mut answer = api.call(request);
        answer.trace = None;
        answer
    }));
    history.iter().for_each(|(how, text)| assert!(write(&Session::new(&cluster.api), how, text)));
    let told = |session: Session, copy: Api| {
        let plan = advice::plan(&session, &copy, &files(text), &options(how), &Default::default()).unwrap();
        Vec::from_iter(plan.objects[0].changes.iter().map(|change| format!("{}: {}", change.path, change.reason)))
    };
    let local = told(Session::new(&cluster.api), cluster.api.fork());
    assert_eq!(local, told(Session::new(&*cluster), Api::scratch(cluster.clone())));
    local
}

#[test]
fn a_default_is_told_from_what_the_strategy_sets() {
    let service = |ty| object("Service", &format!("spec: {{type: {ty}, ports: [{{port: 80}}]}}"));
    let told = reasons(&[("apply", &service("ClusterIP"))], "apply", &service("NodePort"));
    let [policy, port] =
        ["spec.externalTrafficPolicy: default", "spec.ports[80/TCP].nodePort: allocated by the server"];
    assert_eq!(told, [policy, port, "spec.type: "]);
    let told = reasons(&[("apply", &service("NodePort"))], "apply", &service("ClusterIP"));
    assert!(told.contains(&"spec.ports[80/TCP].nodePort: cleared by the server".to_owned()), "{told:?}");
}

#[test]
fn an_admission_plug_in_is_named() {
    let told = reasons(&[], "apply", &object("PersistentVolumeClaim", CLAIM));
    let finalizer =
        "metadata.finalizers[kubernetes.io/pvc-protection]: set by StorageObjectInUseProtection, in admission";
    assert!(told.contains(&finalizer.to_owned()), "{told:?}");
}

const CLAIM: &str = "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}";

#[test]
fn the_hand_over_is_told_from_an_ordinary_removal() {
    let [paused, plain] = ["paused: true,", ""].map(|more| deployment(more, "", ""));
    assert_eq!(reasons(&[("server-side", &paused)], "server-side", &plain), ["spec.paused: left the file"]);
    let handed_over = "spec.paused: client-side apply owned it, and the file omits it";
    assert_eq!(reasons(&[("apply", &paused)], "server-side", &plain), [handed_over]);
}
