//! `kmend serve` as a process: its kubeconfig, its command, signals and kills.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use http_body_util::BodyExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ObjectMeta, PostParams};
use kube::config::{Config, KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, ResourceExt};
use rustix::process::{Pid, Signal, kill_process};
use tokio::sync::mpsc;

use crate::sandbox::{KMEND, Sandbox};

const MANIFESTS: &str = "\
apiVersion: example.com/v1
kind: Widget
metadata: {name: first, namespace: shop, resourceVersion: '41'}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
";

/// A server that has printed its first line, and is killed when this is dropped.
struct Running {
    process: Child,
    first_line: String,
}

impl Running {
    fn start(sandbox: &Sandbox, arguments: &[&str]) -> Running {
        let mut command = sandbox.command(KMEND);
        command.args(["serve", "--write-kubeconfig", "config"]).args(arguments);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let first_line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Running { process, first_line }
    }

    fn end_by(mut self, signal: Signal) -> Option<i32> {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
        self.process.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

async fn client(sandbox: &Sandbox) -> Client {
    let kubeconfig = Kubeconfig::read_from(sandbox.path("config")).unwrap();
    let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap();
    config.proxy_url = None;
    config.try_into().unwrap()
}

#[test]
fn a_command_gets_the_server_and_gives_its_status() {
    Sandbox::new().play(
        r#"
$ kmend serve -n shop -- sh -c 'cd /; kmend --kubeconfig "$KUBECONFIG" create configmap a -o jsonpath={.metadata.namespace}'
shop
$ kmend serve -- sh -c 'exit 7'
[exit 7]
$ kmend serve -- sh -c 'kill -KILL $$'
[exit 137]
$ kmend serve -- no-such-program
error: cannot run "no-such-program": [..]
[exit 127]
$ test ! -e "$(kmend serve -- printenv KUBECONFIG)" && test ! -e "$KMEND_STORE"
"#,
    );
}

#[test]
fn files_are_loaded_in_any_order_and_again() {
    Sandbox::new().file("all.yaml", MANIFESTS).play(
        "
$ kmend serve --store s -f all.yaml --write-kubeconfig config -- kmend --kubeconfig config get widgets -n shop -o name
widget.example.com/first
$ kmend serve --store s -f all.yaml -- true
",
    );
}

#[test]
fn a_refused_file_stops_the_start() {
    let sandbox = Sandbox::new();
    sandbox.file("bad.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: Not_Valid\n");
    let printed = sandbox.run("kmend serve -f bad.yaml --write-kubeconfig config -- touch ran");
    assert!(printed.contains("bad.yaml:4:9") && printed.ends_with("[exit 1]\n"), "{printed}");
    assert!(!sandbox.path("config").exists() && !sandbox.path("ran").exists());
}

#[test]
fn only_an_empty_file_or_its_own_is_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.file("theirs", "clusters: [{name: kmend}]\n").play(
        r#"
$ touch config; chmod 666 config; kmend serve --write-kubeconfig config -- ls -l config
-rw-------[..]
$ ln -s config link; cp config before; kmend serve --write-kubeconfig link -- cmp -s config before
[exit 1]
$ ln -s theirs their-link; kmend serve --write-kubeconfig their-link -- true
error: refusing to overwrite "[..]/theirs": it holds something that kmend did not write
...
[exit 1]
$ cat theirs
clusters: [{name: kmend}]
$ echo '- name: added-since' >> config; kmend serve --write-kubeconfig config -- true
error: refusing to overwrite "[..]/config": it holds something that kmend did not write
...
[exit 1]
$ kmend serve --write-kubeconfig . -- true
error: refusing to overwrite "[..]": it is not a regular file
...
[exit 1]
"#,
    );
}

#[test]
fn garbage_is_collected_only_on_request() {
    let script = r#"k() { kmend --kubeconfig "$KUBECONFIG" "$@"; }
k create namespace a > /dev/null; k delete namespace a --wait=false > /dev/null
k get namespace a --ignore-not-found -o jsonpath={.status.phase}"#;
    Sandbox::new()
        .file("script", script)
        .play("$ kmend serve -- sh script\nTerminating\n$ kmend serve --collect-garbage -- sh script");
}

#[test]
fn signals_stop_it_cleanly() {
    let sandbox = Sandbox::new();
    for signal in [Signal::TERM, Signal::INT] {
        let server = Running::start(&sandbox, &[]);
        let config = fs::canonicalize(sandbox.path("config")).unwrap();
        assert_eq!(server.first_line, format!("export KUBECONFIG='{}'", config.display()));
        assert_eq!(server.end_by(signal), Some(0));
    }
}

#[test]
fn a_command_hears_the_signal_and_keeps_the_server_until_it_ends() {
    let sandbox = Sandbox::new();
    let script = "trap 'kmend --kubeconfig config get ns default > tidied; exit 5' TERM; echo ready
while :; do sleep 0.05; done";
    assert_eq!(Running::start(&sandbox, &["--", "sh", "-c", script]).end_by(Signal::TERM), Some(5));
    assert!(fs::read_to_string(sandbox.path("tidied")).unwrap().contains("Active"));
}

#[tokio::test]
async fn watchers_see_what_commands_write_to_the_store() {
    let sandbox = Sandbox::new();
    let _server = Running::start(&sandbox, &["--store", "s"]);
    let watch = http::Request::get("/api/v1/namespaces/default/configmaps?watch=1").body(Vec::new().into()).unwrap();
    let mut events = client(&sandbox).await.send(watch).await.unwrap().into_body();

    sandbox.run("kmend --store s create configmap a; kmend --store s label cm a b=c; kmend --store s delete cm a");
    let mut text = String::new();
    while text.matches('\n').count() < 3 {
        text += str::from_utf8(events.frame().await.unwrap().unwrap().data_ref().unwrap()).unwrap();
    }
    let types = text.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()["type"].clone());
    assert_eq!(types.collect::<Vec<_>>(), ["ADDED", "MODIFIED", "DELETED"]);
}

#[tokio::test]
async fn a_kill_loses_no_write_that_was_reported() {
    let sandbox = Sandbox::new();
    let mut reported = BTreeMap::new();
    for patience in [1, 5, 12, 30] {
        let server = Running::start(&sandbox, &["--store", "s"]);
        let maps = Api::<ConfigMap>::default_namespaced(client(&sandbox).await);
        let (report, mut reports) = mpsc::unbounded_channel();
        for _ in 0..4 {
            tokio::spawn(create_until_refused(maps.clone(), report.clone()));
        }
        drop(report);
        let (mut server, mut heard) = (Some(server), 0);
        while let Some(map) = reports.recv().await {
            assert!(reported.insert(map.resource_version(), map).is_none(), "a version was given out twice");
            heard += 1;
            drop(server.take_if(|_| heard == patience));
        }
        assert!(heard >= patience);
    }

    let _server = Running::start(&sandbox, &["--store", "s"]);
    let stored = Api::<ConfigMap>::default_namespaced(client(&sandbox).await).list(&Default::default()).await.unwrap();
    assert!(reported.values().all(|map| stored.items.contains(map)));
    assert!(stored.iter().all(|map| map.data == payload()));
}

async fn create_until_refused(maps: Api<ConfigMap>, report: mpsc::UnboundedSender<ConfigMap>) {
    let metadata = ObjectMeta { generate_name: Some("map-".into()), ..ObjectMeta::default() };
    let map = ConfigMap { metadata, data: payload(), ..ConfigMap::default() };
    while let Ok(created) = maps.create(&PostParams::default(), &map).await {
        report.send(created).unwrap();
    }
}

/// Several of the store's pages long.
fn payload() -> Option<BTreeMap<String, String>> {
    Some([("ballast".into(), "x".repeat(20_000))].into())
}

#[test]
fn a_nested_kmend_goes_to_the_server_unless_it_names_a_target() {
    let script = "
        kmend create configmap served
        KMEND_STORE=own kmend create configmap stored 2> /dev/null
        kmend --kubeconfig $KUBECONFIG get configmaps -o name
        kmend --store own get configmaps -o name
        sed 's/^current-context: .*/current-context: prod/' $KUBECONFIG > moved && cat moved > $KUBECONFIG
        KUBECONFIG=elsewhere kmend get configmaps -o name
    ";
    Sandbox::new().file("script", script).play(
        "
$ kmend serve -- sh script
configmap/served created
configmap/stored created
configmap/served
configmap/stored
configmap/served
$ kmend get configmaps -o name
",
    );
}

#[test]
fn the_soft_limit_on_open_files_is_raised_and_the_hard_one_is_reported() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("sh");
    command.args(["-c", "ulimit -Sn 40 && ulimit -Hn 200 && exec \"$0\" serve", KMEND]);
    let mut process = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
    let running = Running { process, first_line: lines.next().unwrap() };
    let address = running.first_line.split(' ').find_map(|word| word.strip_prefix("https://")).unwrap();
    let _clients: Vec<TcpStream> = (0..220).map(|_| TcpStream::connect(address).unwrap()).collect();

    let warning = lines.next().unwrap();
    let rest = warning.strip_prefix("warning: new clients must wait until one of the ").expect(&warning);
    let (count, cause) = rest.split_once(" open connections closes: ").unwrap();
    assert!(count.parse::<u32>().unwrap() > 150 && cause.starts_with("Too many open files"), "{warning}");
    assert_eq!(sandbox.run("ulimit -Sn 40; kmend serve -- sh -c 'ulimit -Sn'").trim(), "40");
}
