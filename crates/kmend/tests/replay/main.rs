//! Plays the conformance cases, and compares each step with the answer that real Kubernetes gave.
//!
//! `conformance/conform record` writes those answers. A case is a test of its own name: `cargo test --test replay apply/`.

mod case;
#[path = "../../src/descriptions.rs"]
mod descriptions;
mod normalize;
mod player;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use glob::Pattern;
use libtest_mimic::{Arguments, Failed, Trial};
use serde::Deserialize;
use serde_json::{Value, json};
use similar::TextDiff;

use crate::case::{Case, digest};
use crate::player::Player;

#[derive(Deserialize)]
struct Recording {
    digest: String,
    /// The answer to each step, up to the first that needs the real kubectl, another program or a webhook.
    states: Vec<Value>,
}

impl Recording {
    /// Steps such as `guarded` and `settle` have an empty state, and alone would make a test of nothing.
    fn has_answers(&self) -> bool {
        self.states.iter().any(|state| *state != json!({}))
    }
}

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance");
    let awaited = fs::read_to_string(root.join("awaited.txt")).unwrap();
    let awaited: Vec<_> = awaited.lines().filter(|line| !line.starts_with('#')).flat_map(Pattern::new).collect();
    let mut trials = Vec::new();
    for folder in children(&root.join("cases")) {
        let mut recordings = recordings(&root.join("answers").join(folder.file_name().unwrap()));
        for file in children(&folder).into_iter().filter(|file| file.extension().is_some_and(|end| end == "txt")) {
            let (case, recording) = (Case::read(&file), recordings.remove(file.file_stem().unwrap().to_str().unwrap()));
            let is_playable = recording.as_ref().is_none_or(|own| own.has_answers() || own.digest != case.digest);
            if is_playable && !awaited.iter().any(|pattern| pattern.matches(&case.name)) {
                // The cases' command lines are written for GNU's sed.
                let trial = Trial::test(case.name.clone(), move || replay(&case, recording));
                trials.push(trial.with_ignored_flag(!cfg!(target_os = "linux")));
            }
        }
    }
    assert!(!trials.is_empty(), "there are no cases in {root:?}");
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn recordings(stem: &Path) -> BTreeMap<String, Recording> {
    let Ok(file) = File::open(stem.with_extension("json.gz")) else { return BTreeMap::new() };
    serde_json::from_str(&io::read_to_string(GzDecoder::new(file)).unwrap()).unwrap()
}

fn replay(case: &Case, recording: Option<Recording>) -> Result<(), Failed> {
    let recording = recording.filter(|recording| recording.digest == case.digest);
    let recording = recording.ok_or("this case is new or has changed; run `conformance/conform record`")?;
    let mut player = Player::new(case);
    for (number, (step, expected)) in (1..).zip(case.steps.iter().zip(&recording.states)) {
        let (state, said) = player.step(step);
        if !is_same(expected, &state) {
            let [expected, state] = [expected, &state].map(kmend_manifest::to_yaml);
            let difference = TextDiff::from_lines(&expected, &state);
            let difference = difference.unified_diff().header("Kubernetes", "kmend").to_string();
            return Err(format!("step {number}: {step}\n{difference}{}", said.concat()).into());
        }
    }
    Ok(())
}

/// JSON has one kind of number, so 1 is 1.0. A description is recorded only as its digest.
fn is_same(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => a.as_f64() == b.as_f64(),
        (Value::String(a), Value::String(b)) if a.starts_with("<sha256 ") => *a == format!("<sha256 {}>", digest(b)),
        _ => expected == actual,
    }
}
