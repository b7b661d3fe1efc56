//! `lint`: each finding, and a near miss that stays quiet.

mod across;
mod fields;
mod mending;
pub(crate) mod policies;
mod refusals;
mod repository;
mod text;
mod traps;
mod workloads;

use kmend_client::Source;
use kmend_client::lint::{self, Finding, Options};

const WIDGETS: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties: {size: {type: integer, minimum: 1}, colour: {type: string}}
";

/// An object named `a`. `rest` starts on line 4.
fn object(api_version: &str, kind: &str, rest: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n{rest}\n")
}

fn config_map(rest: &str) -> String {
    object("v1", "ConfigMap", rest)
}

/// A ConfigMap whose metadata has these entries, on line 3.
fn with_metadata(entries: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{{entries}}}\n")
}

/// A Pod whose container goes on with `rest`, from line 8.
fn pod(rest: &str) -> String {
    object("v1", "Pod", &format!("spec:\n  containers:\n  - name: app\n    image: app:1\n{rest}"))
}

fn findings(text: &str) -> Vec<Finding> {
    lint::check(&[Source::new("a.yaml", text)], &Options::default()).findings
}

/// Holds that the findings are just these, each as `line severity id`, and gives their messages and fixes.
#[track_caller]
fn finds(text: &str, expected: &[&str]) -> String {
    let found = findings(text);
    let outline = |one: &Finding| format!("{} {} {}", one.place.as_ref().unwrap().line, one.severity, one.id);
    assert_eq!(found.iter().map(outline).collect::<Vec<_>>(), expected, "{found:#?}");
    let told = found.iter().flat_map(|one| [Some(one.message.as_str()), one.fix.as_deref()]).flatten();
    told.collect::<Vec<_>>().join("\n")
}

/// Holds that there is just one finding, and that it says these words.
#[track_caller]
fn tells(text: &str, expected: &str, words: &str) {
    let told = finds(text, &[expected]);
    assert!(told.contains(words), "{told}");
}

#[track_caller]
fn is_quiet(text: &str) {
    finds(text, &[]);
}
