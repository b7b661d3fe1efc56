//! Markdown fits a comment, and what must not be missed is the last to go.

use serde_json::{Value, json};

use super::{config_map, deployment, file};
use crate::sandbox::Sandbox;

/// The comment for a change, which is checked to fit, and to have nothing of the user's outside code.
#[track_caller]
fn comment(old: Vec<Value>, new: Vec<Value>, flags: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.file("old.yaml", file(old)).file("new.yaml", file(new)).run("kmend apply -f old.yaml");
    let said = sandbox.run(&format!("kmend plan -f new.yaml --prune --all -o markdown {flags} 2> /dev/null; true"));
    assert_eq!(said.len() <= 65_536, !flags.contains("--full"), "{} bytes", said.len());
    let mut fence = None;
    for line in said.lines().filter(|line| !line.is_empty()) {
        match fence {
            Some(open) => fence = Some(open).filter(|open| !line.trim().starts_with(open)),
            None if line.starts_with("```") => fence = line.strip_suffix("diff"),
            None => {
                assert!(["###", "**", "<details>", "</details>", "This plan"].iter().any(|own| line.starts_with(own)))
            }
        }
    }
    assert_eq!((fence, said.matches("\n<details>").count()), (None, said.matches("\n</details>").count()));
    said
}

fn random_name(dice: &mut fastrand::Rng, length: usize) -> String {
    std::iter::repeat_with(|| dice.lowercase()).take(length).collect()
}

fn claim() -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "the-data"}, "spec": spec})
}

#[test]
fn long_diffs_give_way_to_deletions_and_to_small_changes() {
    let version = |word: &str| -> Vec<Value> {
        let text = |at| (0..300).map(|line| format!("設定{at}の{line}行目 = {word} ```\n")).collect::<String>();
        let long = (0..30).map(|at| config_map(&format!("long-{at}"), json!({"file": text(at)})));
        long.chain([deployment("web", &format!("web:{word}"), word)]).collect()
    };
    let doomed: Vec<_> = (0..300).map(|at| format!("doomed-{at}")).collect();
    let old: Vec<_> = version("old").into_iter().chain(doomed.iter().map(|name| config_map(name, json!({})))).collect();
    let said = comment(old.clone(), version("new"), "");
    assert!(doomed.iter().all(|name| said.contains(&format!("\n- configmap/{name}\n"))));
    for part in ["web:old → web:new", "[helm.sh/chart]  old → new", "more lines", "long-29", "--full"] {
        assert!(said.contains(part), "{part}");
    }
    assert!(comment(old, version("new"), "--full").contains("設定29の299行目 = new"));
}

#[test]
fn names_share_their_start_before_any_is_left_out() {
    let start = "a-very-long-prefix-".repeat(10);
    let old = (0..600).map(|at| config_map(&format!("{start}n{at}x"), json!({}))).collect();
    let said = comment(old, vec![deployment("web", "web:1", "c")], "");
    assert!(said.contains(&format!("{start}{{n0x,")) && (0..600).all(|at| said.contains(&format!("n{at}x"))), "{said}");
}

#[test]
fn deletions_that_no_comment_can_name_are_counted_and_hide_nothing_else() {
    let mut dice = fastrand::Rng::with_seed(1);
    let names: Vec<_> = (0..400).map(|_| random_name(&mut dice, 250)).collect();
    let old = names.iter().map(|name| config_map(name, json!({}))).chain([claim(), deployment("web", "web:1", "c")]);
    let said = comment(old.collect(), vec![deployment("web", "web:2", "c")], "");
    let named = names.iter().filter(|name| said.contains(*name)).count();
    assert!(named > 230 && said.replace("\n      ", " ").contains(&format!("… and {} more", 400 - named)), "{said}");
    for part in ["#### Deleted (401)", "the-data", "deletes its data", "web:1 → web:2", "#### Pods that restart (1)"]
    {
        assert!(said.contains(part), "{part}");
    }
}

#[test]
fn huge_names_and_many_refusals_fit() {
    let mut dice = fastrand::Rng::with_seed(2);
    let huge = ["`".repeat(70_000), "\u{200b}".repeat(70_000), "😀 ".repeat(30_000)];
    let huge = huge.iter().map(|name| config_map(name, json!({})));
    let many = (0..400).map(|at| config_map(&format!("bad-{at}-x"), json!({random_name(&mut dice, 300): "v"})));
    let said = comment(vec![claim()], huge.chain(many).collect(), "");
    assert!(said.contains("#### Refused (403)") && (0..400).all(|at| said.contains(&format!("{at}-x"))), "{said}");
}

#[test]
fn a_name_is_no_markup_where_a_section_is_folded() {
    let role = |word: &str| {
        let labels: Value = (0..20).map(|at| (format!("l{at}"), word)).collect();
        let metadata = json!({"name": "<img src=x> & `@all`", "labels": labels});
        vec![json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": metadata})]
    };
    let said = comment(role("old"), role("new"), "");
    assert!(said.contains("/&lt;img src=x&gt; &amp; `@all`</code>: 20 changes</summary>\n\n```diff\n"), "{said}");
}
