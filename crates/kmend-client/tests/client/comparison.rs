//! Plans from old manifests to new ones.

use kmend_api::Api;
use kmend_client::advice::{Action, Comparison, Plan, Snapshot, plan, plan_from};
use kmend_client::{Selection, Session, Source, Validation, apply};

fn files(documents: &[&str]) -> Selection {
    Selection::of([Source::new("a.yaml", documents.iter().map(|one| format!("---\n{one}\n")).collect::<String>())])
}

fn object(ty: &str, metadata: &str, rest: &str) -> String {
    let (api_version, kind) = ty.split_once(' ').unwrap_or(("v1", ty));
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {metadata}}}\n{rest}")
}

fn modes() -> [apply::Options; 2] {
    [apply::Mode::default(), apply::Mode::ServerSide(Default::default())].map(|mode| {
        let mut options = apply::Options::default();
        (options.mode, options.write.validation) = (mode, Some(Validation::Strict));
        options
    })
}

/// A line for each object, with its action and the paths that change.
fn outline(plan: &Plan) -> Vec<String> {
    let line = |one: &kmend_client::advice::Planned| {
        let changes = one.changes.iter().filter(|_| one.action != Action::Create);
        let paths: String = changes.map(|change| format!(" {}", change.path)).collect();
        format!("{} {}/{}{paths}", one.action, one.resource.kind, one.name)
    };
    plan.objects.iter().map(line).collect()
}

/// Both kinds of apply give this outline. Gives the client-side plan.
#[track_caller]
fn expect_of(comparison: &Comparison, expected: &[&str]) -> Plan {
    let plans = modes().map(|mode| plan_from(Api::builder(), comparison, &mode, &Default::default()).unwrap());
    plans.iter().for_each(|plan| assert_eq!(outline(plan), expected, "{plan:#?}"));
    plans.into_iter().next().unwrap()
}

fn comparison(old: &[&str], new: &[&str]) -> Comparison {
    let mut comparison = Comparison::default();
    (comparison.old, comparison.new) = (files(old), files(new));
    comparison
}

#[track_caller]
fn expect(old: &[&str], new: &[&str], expected: &[&str]) -> Plan {
    expect_of(&comparison(old, new), expected)
}

fn definition(version: &str, spec: &str) -> String {
    let schema = format!("{{openAPIV3Schema: {{type: object, properties: {{spec: {spec}}}}}}}");
    let rest = format!(
        "spec: {{group: example.com, scope: Namespaced, names: {{plural: policies, kind: Policy}}, \
         versions: [{{name: {version}, served: true, storage: true, schema: {schema}}}]}}"
    );
    object("apiextensions.k8s.io/v1 CustomResourceDefinition", "policies.example.com", &rest)
}

const SIZED: &str = "{type: object, properties: {size: {type: integer}}}";

fn job(annotations: &str, image: &str) -> String {
    let spec =
        format!("spec: {{template: {{spec: {{restartPolicy: Never, containers: [{{name: m, image: {image}}}]}}}}}}");
    object("batch/v1 Job", &format!("migrate, annotations: {{{annotations}}}"), &spec)
}

fn ingress(host: &str, class: &str) -> String {
    let spec = format!("spec: {{ingressClassName: {class}, rules: [{{host: '{host}'}}]}}");
    object("networking.k8s.io/v1 Ingress", "web", &spec)
}

#[test]
fn whatever_has_left_the_files_is_deleted() {
    let role = object("rbac.authorization.k8s.io/v1 ClusterRole", "reader", "");
    let (custom, invalid) =
        (object("a.example/v1 Thing", "t, namespace: far", ""), object("ConfigMap", "Not_valid", ""));
    let removed = object("policy/v1beta1 PodSecurityPolicy", "strict", "");
    let expected = [
        "delete ClusterRole/reader",
        "delete Thing/t",
        "delete ConfigMap/Not_valid",
        "delete PodSecurityPolicy/strict",
    ];
    assert!(!expect(&[&role, &custom, &invalid, &removed], &[], &expected).fails());
    let [here, there] = ["a, namespace: here", "a, namespace: there"].map(|at| object("ConfigMap", at, ""));
    expect(&[&here], &[&there], &["create ConfigMap/a", "delete ConfigMap/a"]);
}

#[test]
fn a_deleted_namespace_names_what_it_takes_along() {
    let (namespace, held) = (object("Namespace", "shop", ""), object("ConfigMap", "a, namespace: shop", ""));
    let plan = expect(&[&held, &namespace], &[&held], &["unchanged ConfigMap/a", "delete Namespace/shop"]);
    assert!(plan.objects[1].findings.iter().any(|finding| finding.message.ends_with("configmap/a")));
    expect(&[&held], &[&held, &namespace], &["unchanged ConfigMap/a", "create Namespace/shop"]);
}

#[test]
fn files_against_themselves_are_unchanged_however_they_apply() {
    let pod =
        "spec: {tolerations: [{operator: Exists, key: a}], containers: [{name: a, image: a}], priorityClassName: x}";
    let all = [
        object("Service", "web", "spec: {type: NodePort, clusterIP: 172.20.0.10, ports: [{port: 80}]}"),
        object("networking.k8s.io/v1 NetworkPolicy", "deny", "spec: {podSelector: {}, ingress: []}"),
        object("Pod", "bare", pod),
        object("Secret", "plain", "stringData: {a: b}"),
        object("ConfigMap", "twice", "data: {a: one}"),
        object("ConfigMap", "twice", "data: {a: two}"),
        object("ConfigMap", "refused-last", "data: {a: one}"),
        object("ConfigMap", "refused-last", "data: {'a b': two}"),
        object("ConfigMap", "refused-first", "data: {'a b': one}"),
        object("ConfigMap", "refused-first", "data: {a: two}"),
        object("ConfigMap", "refused-twice", "data: {'a b': one}"),
        object("ConfigMap", "refused-twice", "dta: {}"),
        object("ConfigMap", "exported, resourceVersion: '7', uid: abc", ""),
        object("ConfigMap", "large", &format!("data: {{a: {}}}", "x".repeat(300_000))),
        object("ConfigMap", "misspelt", "dta: {}"),
        object("example.com/v1 Policy", "early", "spec: {size: 1}"),
        definition("v1", SIZED),
        job("argocd.argoproj.io/hook: PreSync", "a").replace("name: migrate", "generateName: migrate-"),
    ];
    let all = Vec::from_iter(all.iter().map(String::as_str));
    for mode in modes() {
        let plan = plan_from(Api::builder(), &comparison(&all, &all), &mode, &Default::default()).unwrap();
        assert_eq!((plan.count(Action::Unchanged), plan.objects.len()), (18, 18), "{:?}", outline(&plan));
        assert!(plan.objects.iter().all(|one| one.findings.is_empty()), "{plan:#?}");
        assert!(!plan.fails() && plan.objects[14].notes[0].contains("`dta`"));
    }
}

#[test]
fn a_kind_with_no_definition_is_merged_without_a_schema() {
    let [old, new] = [("v1beta1", 2), ("v1", 3)].map(|(version, size)| {
        object(&format!("example.com/{version} Policy"), "p", &format!("spec: {{size: {size}}}"))
    });
    let plan = expect(&[&old], &[&new], &["update Policy/p spec.size"]);
    assert!(plan.objects[0].unconfirmed.as_ref().unwrap().contains("without a schema"));
    assert!(plan.objects[0].notes.iter().any(|note| note.ends_with("example.com/v1beta1 to example.com/v1")));

    let created = "create CustomResourceDefinition/policies.example.com";
    let plan =
        expect(&[&new.replace('3', "2")], &[&new, &definition("v1", SIZED)], &["update Policy/p spec.size", created]);
    assert_eq!(plan.objects[0].unconfirmed, None);
    expect(&[], &[&object("apps/v1 Deploymnt", "a", "")], &["refused Deploymnt/a"]);
}

#[test]
fn an_untouched_object_is_refused_once_its_version_is_dropped() {
    let policy = object("example.com/v1 Policy", "p", "spec: {size: 1}");
    let unserved = definition("v1", SIZED).replace("served: true", "served: false");
    let changed = "update CustomResourceDefinition/policies.example.com spec.versions[v1].served";
    expect(&[&definition("v1", SIZED), &policy], &[&unserved, &policy], &[changed, "refused Policy/p"]);
}

#[test]
fn other_objects_count_and_are_not_planned() {
    let [old, new] =
        ["1", "large"].map(|size| object("example.com/v1 Policy", "p", &format!("spec: {{size: {size}}}")));
    let mut files = comparison(&[&old], &[&new]);
    expect_of(&files, &["update Policy/p spec.size"]);
    files.with = self::files(&[&definition("v1", SIZED), "replicaCount: 1"]);
    expect_of(&files, &["refused Policy/p"]);
}

#[test]
fn a_hook_is_recreated_and_another_job_refused() {
    let hook = "helm.sh/hook: pre-upgrade";
    let image = "recreate Job/migrate spec.template.spec.containers[m].image";
    assert!(!expect(&[&job(hook, "a")], &[&job(hook, "b")], &[image]).fails());
    expect(&[&job(hook, "a")], &[&job(hook, "''")], &["refused Job/migrate"]);
    expect(&[&job("", "a")], &[&job("", "b, args: ['${HOME}']")], &["refused Job/migrate"]);
}

#[test]
fn a_refused_old_manifest_hides_no_change() {
    let (invalid, class) = (ingress("A_B", "a"), "update Ingress/web spec.ingressClassName");
    expect(&[&invalid], &[&ingress("a.example", "a")], &["update Ingress/web spec.rules[0].host"]);
    let plan = expect(&[&invalid], &[&ingress("A_B", "b")], &[class]);
    assert!(!plan.fails() && plan.objects[0].findings[0].id == "refused-before");
    expect(&[&invalid], &[&ingress("A_B", "C_D")], &["refused Ingress/web spec.ingressClassName"]);

    let large = |word| object("ConfigMap", "a", &format!("data: {{a: {}, b: {word}}}", "x".repeat(300_000)));
    expect(&[&large("one")], &[&large("two")], &["update ConfigMap/a data.b"]);
}

#[test]
fn values_that_come_later_are_compared_as_written() {
    let plan = expect(&[], &[&ingress("a.${DOMAIN}", "a")], &["create Ingress/web"]);
    assert!(plan.objects[0].unconfirmed.as_ref().unwrap().contains("${VARIABLE}"));
    expect(&[], &[&ingress("a.${DOMAIN}", "C_D")], &["refused Ingress/web"]);
    let service =
        |port| object("Service", "a", &format!("spec: {{ports: [{{port: 80, nodePort: {port}}}], type: NodePort}}"));
    expect(&[&service("30001")], &[&service("'${PORT}'")], &["update Service/a spec.ports[80/TCP].nodePort"]);

    let secret = |word| object("Secret", "a", &format!("stringData: {{key: 'ENC[{word}]'}}\nsops: {{mac: m}}"));
    let plan = expect(&[&secret("first")], &[&secret("second")], &["update Secret/a stringData.key"]);
    let printed = plan.into_value().to_string();
    assert!(printed.contains("SOPS") && !printed.contains("first") && !printed.contains("second"), "{printed}");
}

#[test]
fn what_cannot_be_read_fails_the_plan() {
    let (a, broken) = (object("ConfigMap", "a", ""), "data: [");
    let plan = expect(&[&a, broken], &[], &["delete ConfigMap/a"]);
    assert!(plan.fails() && plan.errors[0].notes()[0].contains("its deletion would not show"));
    let plan = expect(&[&a], &[broken], &["delete ConfigMap/a"]);
    assert!(plan.fails() && plan.objects[0].unconfirmed.is_some());
}

#[test]
fn a_claim_is_bound_so_it_may_grow_and_not_shrink() {
    let claim = |size| {
        let spec = format!("spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: {size}}}}}}}");
        object("PersistentVolumeClaim", "data", &spec)
    };
    expect(&[&claim("2Gi")], &[&claim("3Gi")], &["update PersistentVolumeClaim/data spec.resources.requests.storage"]);
    expect(&[&claim("2Gi")], &[&claim("1Gi")], &["refused PersistentVolumeClaim/data"]);
}

#[test]
fn a_chosen_node_port_is_never_one_that_an_old_service_drew() {
    let service = |name: &str, ports: Vec<String>| {
        object("Service", name, &format!("spec: {{type: NodePort, ports: [{}]}}", ports.join(", ")))
    };
    let drawn = service("drawn", (1..=200).map(|n| format!("{{name: p{n}, port: {n}}}")).collect());
    let chosen =
        service("chosen", (1..=200).map(|n| format!("{{name: p{n}, port: {n}, nodePort: {}}}", 31_000 + n)).collect());
    expect(&[&drawn], &[&drawn, &chosen], &["unchanged Service/drawn", "create Service/chosen"]);
}

#[test]
fn a_selector_neither_deletes_nor_creates_what_is_only_relabelled() {
    let labelled = |name, app| object("ConfigMap", &format!("{name}, labels: {{app: {app}}}"), "");
    let old = [labelled("leaves", "web"), labelled("joins", "db"), labelled("other", "db"), labelled("gone", "web")];
    let mut files =
        comparison(&old.each_ref().map(String::as_str), &[&labelled("leaves", "db"), &labelled("joins", "web")]);
    files.new.labels = Some("app=web".into());
    expect_of(&files, &["update ConfigMap/joins metadata.labels.app", "delete ConfigMap/gone"]);
}

#[test]
fn a_manifest_or_a_trimmed_object_will_do_for_a_live_one() {
    let service = object("Service", "web", "spec: {ports: [{port: 80}]}");
    let trimmed = format!("{service}\nstatus: {{loadBalancer: {{}}}}");
    for mode in modes() {
        let action = |live: &str| {
            let new = files(&[&service]);
            let api = Snapshot::load_into(Api::in_memory(), &files(&[live]), &new, None, &mode).unwrap().api;
            plan(&Session::new(&api), &api.fork(), &new, &mode, &Default::default()).unwrap().objects[0].action
        };
        assert_eq!([action(&service), action(&trimmed)], [Action::Unchanged, Action::Update]);
    }
}
