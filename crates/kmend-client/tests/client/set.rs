//! `patch --set` and `--unset`.

use std::sync::Mutex;

use kmend_api::{Api, Method, PatchType, Request};
use kmend_client::advice::{self, Op};
use kmend_client::patch::{self, Changed, Changes};
use kmend_client::{Error, Selection, Session};
use serde_json::{Value, json};

use crate::advice::{after, deployment, files, object, plan, write};
use crate::cluster::Scripted;

/// An edit that begins with `-` removes the path after that.
fn changes(edits: &[&str]) -> Result<Changes, Error> {
    let (unset, set): (Vec<_>, Vec<_>) =
        edits.iter().map(|&edit| edit.to_owned()).partition(|edit| edit.starts_with('-'));
    Changes::parse(&set, &unset.iter().map(|path| path[1..].to_owned()).collect::<Vec<_>>())
}

fn local(text: &str, edits: &[&str]) -> Result<Changed, Error> {
    changes(edits)?.apply_to(&files(text).local()?.remove(0)?)
}

fn live(session: &Session, kind: &str, edits: &[&str]) -> Result<Changed, Error> {
    patch::set(session, &Selection::named([kind, "it"]), &changes(edits)?, &Default::default())?.remove(0)
}

fn yaml(text: &str) -> Value {
    kmend_manifest::parse_yaml(text.as_bytes()).unwrap().value
}

#[test]
fn the_schema_types_the_value() {
    let start = deployment("", "", "args: [a], env: [{name: A, value: x}], ports: [{containerPort: 53}],");
    for (edit, pointer, wanted) in [
        ("containers[app].env[A].value=1.10", "/containers/0/env/0", "{name: A, value: '1.10'}"),
        ("containers[app].env[A]=null", "/containers/0/env/0", "{name: A, value: 'null'}"),
        ("containers[app].env[B]=a=b,c", "/containers/0/env/1", "{name: B, value: 'a=b,c'}"),
        ("containers[app].env[B].value=", "/containers/0/env/1", "{name: B, value: ''}"),
        ("containers[0].env[A]={value: 010}", "/containers/0/env/0", "{name: A, value: '010'}"),
        (r#".spec.template.spec.containers[name="app"].image=5"#, "/containers/0/image", "'5'"),
        ("containers[app].args=[no, 1.10, '']", "/containers/0/args", "['no', '1.10', '']"),
        ("containers[app].args[1]=true", "/containers/0/args", "[a, 'true']"),
        ("containers[app].ports[53].name=dns", "/containers/0/ports", "[{containerPort: 53, name: dns}]"),
        ("containers[app].ports[53/UDP]={}", "/containers/0/ports/1", "{containerPort: 53, protocol: UDP}"),
        ("containers[app].livenessProbe.tcpSocket.port=80", "/containers/0/livenessProbe/tcpSocket/port", "80"),
        ("containers[app].livenessProbe.tcpSocket.port=web", "/containers/0/livenessProbe/tcpSocket/port", "web"),
        (
            "containers[app].resources.limits.example.com/gpu=1",
            "/containers/0/resources/limits",
            "{example.com/gpu: '1'}",
        ),
        ("containers[side]={image: i}", "/containers/1", "{name: side, image: i}"),
        ("hostNetwork=true", "/hostNetwork", "true"),
        ("nodeSelector={on: yes}", "/nodeSelector", "{'on': 'yes'}"),
        ("volumes[v].secret.defaultMode=0644", "/volumes", "[{name: v, secret: {defaultMode: 420}}]"),
        ("tolerations[0].key=k", "/tolerations", "[{key: k}]"),
        (
            "topologySpreadConstraints[a.io/zone/DoNotSchedule].maxSkew=1",
            "/topologySpreadConstraints/0",
            "{topologyKey: a.io/zone, whenUnsatisfiable: DoNotSchedule, maxSkew: 1}",
        ),
    ] {
        let object = local(&start, &[edit]).unwrap_or_else(|error| panic!("{error}")).outcome.object;
        assert_eq!(object["spec"]["template"]["spec"].pointer(pointer), Some(&yaml(wanted)), "{edit}");
    }
}

#[test]
fn without_a_schema_only_an_exact_number_is_one() {
    let bed = object("Bed", "spec: {text: a, count: 1, env: [{name: A, value: x}]}");
    let edits = [
        "spec.text=5",
        "spec.count=2",
        "spec.a=1.10",
        "spec.b=true",
        "spec.c=\"7\"",
        "spec.env[B]=3",
        "spec.d[a.b].e=no",
    ];
    let wanted = "{text: '5', count: 2, a: '1.10', b: true, c: '7', d: {a.b: {e: 'no'}}, env: [{name: A, value: x}, {name: B, value: '3'}]}";
    assert_eq!(local(&bed, &edits).unwrap().outcome.object["spec"], yaml(wanted));
}

#[test]
fn a_mistake_is_named() {
    let start = deployment("replicas: 1,", "", "args: [a], env: [{name: D, value: x}, {name: D, value: z}],");
    for (edits, words) in [
        (&["spec.replicas=two"][..], "must be a whole number"),
        (&["spec.replicas=3000000000"], "of 32 bits"),
        (&["spec.paused=yes"], "must be true or false"),
        (&["spec.replcas=1"], r#"did you mean "replicas""#),
        (&["-spec.replcas"], r#"did you mean "replicas""#),
        (&["spec.replicas.a=1"], "has no parts"),
        (&["spec.strategy=Recreate"], "must be a map"),
        (&["spec.strategy={tpye: Recreate}"], r#"did you mean "type""#),
        (&["spec.strategy={"], "not valid YAML"),
        (&["containers[ap].image=i"], "has no item [ap]"),
        (&["containers[7].image=i"], "called by its name"),
        (&["containers.image=i"], "goes in brackets"),
        (&["containers[app].args[5]=i"], "a new one would be [1]"),
        (&["-containers[app].env[D]"], "stands 2 times"),
        (&["spec.strategy.type=Recreate", "-spec.strategy"], "--set writes there too"),
        (&["spec..replicas=1"], "is not a field's path"),
        (&["-containers[app"], "is not a field's path"),
        (&["=1"], "is not a field's path"),
        (&["hunter2"], "--set number 1 is not"),
        (&["-kind"], "has no kind"),
    ] {
        let error = local(&start, edits).unwrap_err();
        assert!(error.message().contains(words), "{edits:?}: {error}");
    }
}

#[test]
fn the_type_is_the_one_that_changes_nothing_else() {
    let twins = "args: [a, b, c], ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}], env: [{name: A}],";
    let (web, bed) =
        (deployment("", "tolerations: [{key: k}],", twins), object("Bed", "spec: {a: 1, list: [{name: x}]}"));
    for (kind, edits, patch_type) in [
        ("deployment", &["containers[app].env[B]=1", "metadata.labels.a.io/b=c"][..], PatchType::Strategic),
        ("deployment", &["-containers[app].ports[53/UDP]"], PatchType::Json),
        ("deployment", &["tolerations[0].value=v"], PatchType::Json),
        ("deployment", &["-containers[app].args[0]", "-containers[app].args[1]"], PatchType::Json),
        ("bed", &["spec.b.c=2", "-spec.a"], PatchType::Merge),
        ("bed", &["spec.list[x].size=2", "spec.list[z].size=3", "spec.b.c=2"], PatchType::Json),
    ] {
        let api = after(&[("create", &web), ("create", &bed)]);
        let session = Session::new(&api);
        let before = session.fetch(&Selection::named([kind, "it"]), None).unwrap().remove(0).unwrap();
        let (wanted, changed) =
            (changes(edits).unwrap().apply_to(&before).unwrap(), live(&session, kind, edits).unwrap());
        assert_eq!(changed.patch_type, patch_type, "{edits:?}");
        assert_eq!(changed.outcome.object["spec"], wanted.outcome.object["spec"], "{edits:?}");
        assert_ne!(changed.outcome.object["spec"], before.object["spec"], "{edits:?}");
    }
    let left = local(&web, &["-containers[app].args[0]", "-containers[app].args[1]"]).unwrap().outcome.object;
    assert_eq!(left["spec"]["template"]["spec"]["containers"][0]["args"], json!(["c"]));
}

#[test]
fn an_item_that_moves_meanwhile_is_found_again() {
    let shift = Mutex::new(Some(json!([{"op": "add", "path": "/spec/list/0", "value": {"name": "theirs"}}])));
    let cluster = Scripted::new(move |api: &Api, request: Request| {
        if let Some(shift) = shift.lock().unwrap().take_if(|_| request.method == Method::Patch) {
            api.call(Request::patch(&request.path, PatchType::Json, shift)).into_result().unwrap();
        }
        api.call(request)
    });
    for text in [crate::advice::BED, &object("Bed", "spec: {list: [{name: old}, {name: kept}]}")] {
        assert!(write(&Session::new(&cluster.api), "create", text));
    }
    let changed = live(&Session::new(&cluster), "bed", &["-spec.list[old]"]).unwrap();
    assert_eq!(changed.outcome.object["spec"]["list"], json!([{"name": "theirs"}, {"name": "kept"}]));
}

#[test]
fn a_secrets_values_are_masked_in_every_type_of_patch() {
    let secret = object("Secret", "metadata: {name: it, managedFields: [{manager: m}]}, data: {a: YQ==}");
    for also in ["metadata.labels.a=b", "-metadata.managedFields[0]"] {
        let changed = local(&secret, &["stringData.b=hunter2", "data.a=aHVudGVyMg==", also]).unwrap();
        let mut options = advice::Options::default();
        let shown = changed.patch(&options).to_string();
        assert!(shown.contains("***") && !shown.contains("hunter2") && !shown.contains("aHVud"), "{shown}");
        options.show_secrets = true;
        assert!(changed.patch(&options).to_string().contains("hunter2"));
    }
}

/// Each change of a plan, made by its printed path, gives the plan's result.
#[test]
fn every_path_of_a_plan_can_be_set_or_removed() {
    let old = deployment(
        "replicas: 2,",
        "tolerations: [{key: a}, {key: b}], volumes: [{name: v, emptyDir: {}}], nodeSelector: {a.io/b: c, d: e},",
        "args: [a], env: [{name: A.b, value: '1'}, {name: 'B[0]', value: x}], ports: [{containerPort: 80}], \
         volumeMounts: [{name: v, mountPath: /a/b.c}],",
    );
    let new = deployment(
        "replicas: 3, minReadySeconds: 5,",
        "tolerations: [{key: a}, {key: c}], volumes: [{name: v, secret: {secretName: s}}], nodeSelector: {d: '1.10', f.io/g: h},",
        "args: [a, b], env: [{name: A.b, value: '1.10'}, {name: C, value: 'no'}], \
         ports: [{containerPort: 80, name: http}, {containerPort: 53, protocol: UDP}], \
         volumeMounts: [{name: v, mountPath: /a/b.c, readOnly: true}, {name: v, mountPath: /d}],",
    );
    let beds = [
        "{a=b: 1, 'c d': x, list: [{name: x, size: 1}, {name: z}], rows: [{a: 1}]}",
        "{a=b: 2, e.f: [1], list: [{name: x, size: 2}], rows: [{a: 1}, {a: 2}]}",
    ];
    let [old_bed, new_bed] = beds.map(|spec| object("Bed", &format!("spec: {spec}")));
    for (kind, old, new) in [("deployment", old, new), ("bed", old_bed, new_bed)] {
        let spellings: [fn(&str) -> &str; 2] = [advice::short_path, |path| path];
        for spell in spellings {
            let api = after(&[("apply", &old)]);
            let planned = plan(&api, "apply", &new);
            let edit = |change: &advice::Change| match (change.op, change.after.as_str()) {
                (Op::Remove, _) => format!("-{}", spell(&change.path)),
                (_, Some(text)) => format!("{}={text}", spell(&change.path)),
                (_, None) => format!("{}={}", spell(&change.path), change.after),
            };
            let edits: Vec<_> = planned.changes.iter().map(edit).collect();
            let changed = live(&Session::new(&api), kind, &edits.iter().map(String::as_str).collect::<Vec<_>>());
            let changed = changed.unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(changed.outcome.object["spec"], planned.result.unwrap()["spec"], "{edits:#?}");
        }
    }
}
