//! The traps that show only in a whole plan. Each is met and missed narrowly, on the local store and on a real cluster.

use std::sync::Arc;

use kmend_api::{Api, Method, PatchType, Request, Response, Status};
use kmend_client::advice::{self, Plan};
use kmend_client::{Selection, Session, apply};
use serde_json::json;

use crate::advice::{BED, deployment, files, object, options, write};
use crate::cluster::Scripted;

/// A cluster that has had these applies, and that fails the test if anything more is written.
fn cluster(history: &[&str], script: impl Fn(&Api, Request) -> Response + Send + Sync + 'static) -> Arc<Scripted> {
    let cluster = Scripted::new(move |api, request| {
        assert!(request.method == Method::Get || request.param("dryRun").is_some(), "a plan writes nothing");
        script(api, request)
    });
    history.iter().for_each(|text| assert!(write(&Session::new(&cluster.api), "apply", text), "{text}"));
    Arc::new(cluster)
}

/// Each finding with this id, after the name of its object.
fn told(plan: &Plan, id: &str) -> String {
    let all = plan.objects.iter().flat_map(|object| object.findings.iter().map(move |one| (object, one)));
    all.filter(|(_, one)| one.id == id).map(|(object, one)| format!("{object}: {}\n", one.message)).collect()
}

fn remotely(cluster: &Arc<Scripted>, files: &Selection, options: &apply::Options) -> Plan {
    let copy = Api::scratch(cluster.clone());
    advice::plan(&Session::new(&**cluster), &copy, files, options, &Default::default()).unwrap()
}

/// What a plan says under this id, which must be the same on both targets.
#[track_caller]
fn on_both(id: &str, cluster: &Arc<Scripted>, files: &Selection, options: &apply::Options) -> String {
    let local = advice::plan(&Session::new(&cluster.api), &cluster.api.fork(), files, options, &Default::default());
    let local = told(&local.unwrap(), id);
    assert_eq!(told(&remotely(cluster, files, options), id), local);
    local
}

/// Holds that the findings with this id have these words, or with no words that there are none.
#[track_caller]
fn tells(id: &str, history: &[&str], new: &[&str], words: &str) {
    let told = on_both(id, &cluster(history, Api::call), &files(&new.join("\n---\n")), &options("apply"));
    assert!(told.contains(words) && told.is_empty() == words.is_empty(), "{told}");
}

fn forbidden(message: &str) -> Response {
    Status::new(403, "Forbidden", message).into()
}

const PODS: &str = "pods-would-be-refused";
const CLASS: &str = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}";

#[test]
fn pods_meet_what_the_plan_leaves() {
    let (web, quota) = (deployment("", "", ""), object("ResourceQuota", "spec: {hard: {requests.cpu: '2'}}"));
    let range = object("LimitRange", "spec: {limits: [{type: Container, defaultRequest: {cpu: 100m}}]}");
    tells(PODS, &[&quota], &[&web], "deployment.apps/it: this Deployment is accepted, but its Pods would be refused");
    tells(PODS, &[], &[&web, &quota], "must specify requests.cpu");
    tells(PODS, &[&quota], &[&web, &range], "");
    tells(PODS, &[&web], &[&quota], "resourcequota/it: the running Pods of deployment/it stay");
    tells(PODS, &[&web, &range], &[&quota], "");

    let urgent = deployment("", "priorityClassName: high,", "");
    tells(PODS, &[], &[&urgent], "no PriorityClass with name high");
    tells(PODS, &[], &[&urgent, CLASS], "");
    let (api, mut partial) = (Api::in_memory(), advice::Options::default());
    partial.is_partial = true;
    let plan = advice::plan(&Session::new(&api), &api.fork(), &files(&urgent), &options("apply"), &partial);
    assert_eq!(told(&plan.unwrap(), PODS), "");
}

#[test]
fn new_replicas_must_fit_beside_what_runs() {
    let sized = |replicas, cpu| {
        deployment(&format!("replicas: {replicas},"), "", &format!("resources: {{requests: {{cpu: {cpu}}}}},"))
    };
    let quota = object("ResourceQuota", "spec: {hard: {requests.cpu: '4'}}");
    let cluster = cluster(&[&quota, &sized(2, "500m")], Api::call);
    let counted = json!({"status": {"hard": {"requests.cpu": "4"}, "used": {"requests.cpu": "3500m"}}});
    let path = "/api/v1/namespaces/default/resourcequotas/it/status";
    assert!(cluster.api.call(Request::patch(path, PatchType::Merge, counted)).is_success());
    let told = |new: String| on_both(PODS, &cluster, &files(&new), &options("apply"));
    assert!(told(sized(4, "500m")).contains("only 3 of its 4 Pods"));
    assert_eq!(told(sized(3, "500m")) + &told(sized(2, "700m")) + &told(sized(4, "250m")), "");
}

#[test]
fn a_real_cluster_has_the_last_word_on_a_pod() {
    let answering = |answer: fn() -> Response, text: &str| {
        let script = move |api: &Api, request: Request| {
            if request.path.ends_with("/pods") { answer() } else { api.call(request) }
        };
        told(&remotely(&cluster(&[], script), &files(text), &options("apply")), PODS)
    };
    let (sound, spaced) = (deployment("", "", ""), deployment("", "", "").replace("i:1", "'i:1 '"));
    let denial = || forbidden("admission webhook \"gate\" denied the request: no");
    assert!(answering(denial, &sound).contains("webhook \"gate\" denied"));
    assert_eq!(answering(|| Response::new(201, json!({})), &spaced), "");
    let no_right = || forbidden("pods is forbidden: User \"ci\" cannot create resource \"pods\"");
    assert!(answering(no_right, &sound).is_empty() && answering(no_right, &spaced).contains("whitespace"));
}

#[test]
fn what_may_not_be_read_is_no_finding() {
    let quota = object("ResourceQuota", "spec: {hard: {requests.cpu: '2'}}");
    let range = object("LimitRange", "spec: {limits: [{type: Container, defaultRequest: {cpu: 100m}}]}");
    let limited = cluster(&[CLASS, &quota, &range], |api, request| {
        match ["priorityclasses", "limitranges", "pods"].into_iter().find(|closed| request.path.contains(closed)) {
            Some(closed) => {
                forbidden(&format!("{closed} is forbidden: User \"ci\" cannot create resource \"{closed}\""))
            }
            None => api.call(request),
        }
    });
    let plan = remotely(&limited, &files(&deployment("", "priorityClassName: high,", "")), &options("apply"));
    assert!(plan.objects[0].findings.is_empty(), "{plan:?}");
}

#[test]
fn config_change_restarts_nothing() {
    let id = "config-change-restarts-nothing";
    let [old, new] = ["x", "z"].map(|value| object("ConfigMap", &format!("data: {{a: {value}, b: x}}")));
    let keyed = |key| {
        deployment("", "", &format!("env: [{{name: A, valueFrom: {{configMapKeyRef: {{name: it, key: {key}}}}}}}],"))
    };
    let mounted = |source: &str, path| {
        deployment(
            "",
            &format!("volumes: [{{name: v, {source}}}],"),
            &format!("volumeMounts: [{{name: v, mountPath: /v, {path}}}],"),
        )
    };
    let whole = deployment("", "", "envFrom: [{configMapRef: {name: it}}],");
    let projected = "projected: {sources: [{configMap: {name: it, items: [{key: a, path: etc/a}]}}]}";
    for reader in
        [&whole, &keyed("a"), &mounted("configMap: {name: it}", "subPath: a"), &mounted(projected, "subPath: etc")]
    {
        tells(
            id,
            &[&old, reader],
            &[&new, reader],
            "configmap/it: the Pods of deployment/it read a only as they start",
        );
    }
    tells(id, &[&old, &whole], &[&new], "deployment/it");
    tells(id, &[&old, &whole], &[&new, &whole.replace("i:1", "i:2")], "");
    let reloaded = whole.replacen("name: it", "name: it, annotations: {reloader.stakater.com/auto: 'true'}", 1);
    for reader in
        [keyed("b"), mounted("configMap: {name: it}", ""), whole.replace("configMapRef", "secretRef"), reloaded]
    {
        tells(id, &[&old, &reader], &[&new, &reader], "");
    }
    let [old, new] = ["x", "z"].map(|value| object("Secret", &format!("stringData: {{a: {value}}}")));
    tells(
        id,
        &[&old, &mounted("secret: {secretName: it}", "subPath: a")],
        &[&new],
        "secret/it: the Pods of deployment/it",
    );
}

#[test]
fn replicas_beside_autoscaler() {
    let spec = "spec: {scaleTargetRef: {apiVersion: apps/V1, kind: Deployment, name: it}, maxReplicas: 9}";
    let autoscaler = object("HorizontalPodAutoscaler", spec).replace("v1", "autoscaling/v2").replace("V1", "v1");
    tells("replicas-beside-autoscaler", &[], &[&deployment("replicas: 2,", "", ""), &autoscaler], "back to 2");
    tells("replicas-beside-autoscaler", &[], &[&deployment("", "", ""), &autoscaler], "");
}

#[test]
fn prune_leaves_behind() {
    let member = |kind, name, namespace, set| {
        object(kind, &format!("metadata: {{name: {name}, namespace: {namespace}, labels: {{set: {set}}}}}"))
    };
    let (near, far) = (member("ConfigMap", "near", "default", "a"), member("ConfigMap", "far", "kube-public", "a"));
    let (account, other) =
        (member("ServiceAccount", "robot", "default", "a"), member("ServiceAccount", "other", "default", "b"));
    let (mut files, mut options) = (files(&near), options("apply"));
    (files.labels, options.prune) = (Some("set=a".into()), Some(apply::Prune::default()));
    let told = |history: &[&str]| on_both("prune-leaves-behind", &cluster(history, Api::call), &files, &options);
    let both = told(&[&near, &far, &account]);
    assert!(
        both.contains("configmap/far") && both.contains("kube-public is none") && both.contains("account/robot"),
        "{both}"
    );
    assert_eq!(told(&[&near, &other]), "");

    let confined = cluster(&[&near, &far, &account], |api, request| {
        match request.param("labelSelector").is_some()
            && request.path.matches('/').count() < 5
            && request.path.contains("accounts")
        {
            true => forbidden("no"),
            false => api.call(request),
        }
    });
    assert_eq!(self::told(&remotely(&confined, &files, &options), "prune-leaves-behind"), both);
}

#[test]
fn definition_breaks_objects() {
    let id = "definition-breaks-objects";
    let with = |schema: &str| BED.replace("x-kubernetes-preserve-unknown-fields: true", schema);
    let old = with("properties: {a: {type: string}, b: {type: string}}");
    let (bed, mended) = (object("Bed", "a: x"), object("Bed", "a: z, b: z"));
    let narrower = with("properties: {a: {type: string, enum: [z]}, b: {type: string}}");
    let demanding = with("required: [b], properties: {a: {type: string}, b: {type: string}}");
    let retyped = with("properties: {a: {type: integer}, b: {type: string}}");
    for (new, fault) in
        [(&narrower, "a: Unsupported value"), (&demanding, "b: Required value"), (&retyped, "a: Invalid value")]
    {
        let words = format!("no longer accepts bed/it in default: {fault}");
        tells(id, &[&old, &bed], &[new], &words);
        tells(id, &[&old], &[new, &bed], &words);
        tells(id, &[&old], &[&bed, new], &words);
        tells(id, &[&old], &[new], "");
    }
    tells(id, &[&old, &bed], &[&narrower, &mended], "");
    tells(
        id,
        &[&old, &bed],
        &[&with("required: [b], properties: {a: {type: string}, b: {type: string, default: x}}")],
        "",
    );
    tells(id, &[&old, &bed, &narrower], &[&narrower.replace("[z]", "[z, w]")], "");

    let version = |name, served| {
        format!(
            "  - {{name: {name}, served: {served}, storage: false, schema: {{openAPIV3Schema: {{type: object}}}}}}\n"
        )
    };
    let (both, beta) = (old.clone() + &version("v1beta1", true), object("Bed", "").replace("/v1", "/v1beta1"));
    let words = "does not serve v1beta1, which is the version of bed/it";
    tells(id, &[&both, &beta], &[&old], words);
    tells(id, &[&both], &[&(old.clone() + &version("v1beta1", false)), &beta], words);
    tells(id, &[&both, &beta], &[&old, &bed], "");
    tells(id, &[&both, &bed], &[&old], "");
    tells(id, &[&old, &bed], &[&old.replace("name: v1", "name: v2")], "does not serve v1,");
}

#[test]
fn between_two_sets_of_files_only_what_the_change_brings_about_is_told() {
    let compared = |old: &[&str], new: &[&str], id| {
        let mut sets = advice::Comparison::default();
        [sets.old, sets.new] = [old, new].map(|texts| files(&texts.join("\n---\n")));
        told(&advice::plan_from(Api::builder(), &sets, &options("apply"), &Default::default()).unwrap(), id)
    };
    let (web, quota) = (deployment("", "", ""), object("ResourceQuota", "spec: {hard: {requests.cpu: '2'}}"));
    assert!(compared(&[&web], &[&web, &quota], PODS).contains("must specify requests.cpu"));
    assert_eq!(compared(&[&web, &quota], &[&web, &quota], PODS), "");
    let urgent = deployment("", "priorityClassName: high,", "");
    assert!(compared(&[&urgent, CLASS], &[&urgent], PODS).contains("no PriorityClass with name high"));
    assert_eq!(compared(&[&web], &[&urgent], PODS), "");

    let (bed, id) = (object("Bed", "a: x"), "definition-breaks-objects");
    let demanding = BED.replace("type: object,", "type: object, required: [b],");
    assert!(compared(&[BED, &bed], &[&demanding, &bed], id).contains("bed/it in default: b: Required value"));
    assert!(compared(&[BED, &bed], &[&demanding], id).contains("bed/it"));
    assert_eq!(compared(&[BED, &bed], &[&demanding, &object("Bed", "b: x")], id), "");
}
