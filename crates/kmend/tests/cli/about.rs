//! version, completions, man pages, help, and the commands that kmend lacks.

use crate::sandbox::Sandbox;

#[test]
fn version_names_the_kubernetes_release_and_opens_no_store() {
    Sandbox::new().play(
        "
$ kmend version
kmend [..], which matches Kubernetes 1.37.0
$ kmend version -o yaml | grep kubernetes
kubernetesVersion: 1.37.0
$ ls ~
work
",
    );
}

#[test]
fn a_wrong_word_gets_a_tip() {
    Sandbox::new().play(
        "
$ kmend apply web.yaml 2>&1 | grep tip:
  tip: a file or a folder goes after -f
$ kmend scale deployment web --record 2>&1 | grep tip:
  tip: set the annotation kubernetes.io/change-cause instead
",
    );
}

#[test]
fn help_describes_each_command() {
    let help = Sandbox::new().run("kmend --help");
    let commands: Vec<_> =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty()).collect();
    assert!(commands.len() > 20 && commands.iter().all(|line| line.split_whitespace().count() > 1), "{help}");
    assert!(help.contains("remove labels") && help.contains("remove annotations"), "{help}");
}

#[test]
fn completions_know_commands_and_flags() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = sandbox.run(&format!("kmend completion {shell}"));
        assert!(script.contains("api-resources") && script.contains("force-conflicts"), "{shell}");
    }
}

#[test]
fn every_command_has_a_man_page_and_examples() {
    Sandbox::new().play(
        "
$ kmend man 'man pages' && LC_ALL=C ls 'man pages' | grep -e -set
kmend-apply-set-last-applied.1
kmend-set-env.1
kmend-set-image.1
kmend-set-resources.1
kmend-set-serviceaccount.1
kmend-set.1
$ grep -L Examples: 'man pages'/* | cat
",
    );
}

#[test]
fn what_kubectl_has_and_kmend_lacks_is_said_in_a_line() {
    Sandbox::new().play(
        "
$ kmend logs web -f
error: kmend does not have kubectl's `logs`: use kubectl, on a cluster that runs Pods
[exit 1]
$ kmend -n shop set selector service/web a=b
error: kmend does not have kubectl's `set selector`: use `kmend patch` or `kmend edit`
[exit 1]
$ kmend aply 2>&1 | grep -c \"'apply'\"
1
",
    );
}
