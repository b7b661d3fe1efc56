use std::collections::HashSet;
use std::thread;

use super::{config_map, get};
use crate::sandbox::Sandbox;

/// What each of eight shells prints, all running at once.
fn eight(sandbox: &Sandbox, line: impl Fn(usize) -> String) -> Vec<String> {
    thread::scope(|scope| {
        let shells: Vec<_> = (0..8).map(line).map(|line| scope.spawn(move || sandbox.run(&line))).collect();
        shells.into_iter().map(|shell| shell.join().unwrap()).collect()
    })
}

#[test]
fn eight_processes_patch_one_object() {
    let sandbox = Sandbox::new();
    sandbox.file("a.yaml", config_map("shared", "{}")).play("$ kmend create -f a.yaml\nconfigmap/shared created");
    let printed = eight(&sandbox, |who| {
        let ty = ["merge", "strategic"][who % 2];
        let patch = format!(r#"kmend patch configmap shared --type {ty} -p "data: {{k{who}-$n: v}}""#);
        format!(r#"for n in 1 2 3 4 5; do {patch} -o 'jsonpath={{.metadata.resourceVersion}}{{"\n"}}' || exit; done"#)
    });
    let printed = printed.concat();
    let versions: HashSet<u64> = printed.lines().map(|line| line.parse().expect(&printed)).collect();
    assert_eq!(versions.len(), 40);
    assert_eq!(get(&sandbox, "configmap shared")["data"].as_object().unwrap().len(), 40);
}

#[test]
fn eight_processes_make_the_store_and_apply_one_object() {
    let sandbox = Sandbox::new();
    for who in 0..8 {
        sandbox.file(&format!("{who}.yaml"), config_map("shared", &format!("{{k{who}: v}}")));
    }
    let printed = eight(&sandbox, |who| format!("kmend apply --server-side --field-manager m{who} -f {who}.yaml"));
    assert_eq!(printed, ["configmap/shared serverside-applied\n"; 8]);
    assert_eq!(get(&sandbox, "configmap shared")["data"].as_object().unwrap().len(), 8);
}

#[test]
fn a_reader_that_stalls_keeps_no_transaction_open() {
    use std::io::Read;

    let sandbox = Sandbox::new();
    // Together these warnings are more than a pipe holds.
    let unknown = |number| config_map(&format!("c{number}"), &format!("{{}}\nunknown{number}{}: 1", "x".repeat(900)));
    sandbox.file("all.yaml", (0..200).map(unknown).collect::<String>());
    let mut apply = sandbox.command("sh");
    apply.args(["-c", "kmend apply --validate=warn -f all.yaml 2>&1"]).stdout(std::process::Stdio::piped());
    let mut apply = apply.spawn().unwrap();
    let mut output = apply.stdout.take().unwrap();
    output.read_exact(&mut [0; 500]).unwrap();
    assert_eq!(get(&sandbox, "configmaps")["items"].as_array().unwrap().len(), 200);
    assert_eq!(sandbox.run("kmend create configmap beside"), "configmap/beside created\n");
    drop(output);
    apply.wait().unwrap();
}
