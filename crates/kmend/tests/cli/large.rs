//! The answers of commands that take another way, to save time or memory on large inputs.

use serde_json::Value;

use crate::sandbox::Sandbox;

#[test]
fn a_diff_too_long_to_search_still_shows_only_the_block_that_moved() {
    let file = |numbers: &mut dyn Iterator<Item = usize>| {
        let lines: String = numbers.map(|number| format!("    line {number}\n")).collect();
        format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata:\n  text: |\n{lines}")
    };
    let sandbox = Sandbox::new();
    sandbox.file("old.yaml", file(&mut (0..8500))).file("new.yaml", file(&mut (4200..8500).chain(0..4200)));
    let printed = sandbox.run("kmend apply --server-side -f old.yaml && kmend diff --server-side -f new.yaml");
    for mark in ["-    line ", "+    line "] {
        let numbers = printed.lines().filter_map(|line| line.strip_prefix(mark)?.parse::<usize>().ok());
        assert!(numbers.eq(0..4200), "{mark}");
    }
}

#[test]
fn each_conflict_has_the_values_and_the_line_of_its_own_item() {
    let file = |ports: &str| format!("apiVersion: v1\nkind: Service\nmetadata: {{name: a}}\nspec:\n  ports:\n{ports}");
    let theirs = "  - {name: a, port: 53, targetPort: 1}\n  - {name: b, port: 53, protocol: UDP, targetPort: 2}\n";
    let ours = "  - {name: b, port: 53, protocol: UDP, targetPort: 4}\n  - {name: a, port: 53, targetPort: 3}\n";
    let sandbox = Sandbox::new();
    sandbox.file("theirs.yaml", file(theirs)).file("ours.yaml", file(ours));
    sandbox.run("kmend apply --server-side --field-manager=other -f theirs.yaml");
    let printed = sandbox.run("kmend plan --server-side -f ours.yaml -o json");
    for (line, protocol, [theirs, ours]) in [(7, "TCP", [1, 3]), (6, "UDP", [2, 4])] {
        let field = format!(r#"line {line}: .spec.ports[port=53,protocol=\"{protocol}\"].targetPort"#);
        let said = format!(r#"{field}: conflict with \"other\", which has {theirs}; the file has {ours}"#);
        assert!(printed.contains(&said), "{said} in {printed}");
    }
}

#[test]
fn a_plan_that_is_printed_in_pieces_is_the_json_of_the_whole() {
    let web = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: 'nginx:1.27'}]}\n";
    let sandbox = Sandbox::new();
    sandbox.file("old.yaml", web).file("new.yaml", web.replace("1.27", "1.28"));
    for (new, image) in [("old.yaml", "nginx:1.27"), ("new.yaml", "nginx:1.28")] {
        let printed = sandbox.run(&format!("kmend plan --from old.yaml -f {new} -o json; true"));
        let plan: Value = serde_json::from_str(&printed).unwrap();
        assert_eq!(printed, kmend_manifest::to_json_pretty(&plan));
        assert_eq!(plan["objects"][0]["result"]["spec"]["containers"][0]["image"], image);
    }
}
