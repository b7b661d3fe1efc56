//! The clock only spreads the kills over a run. What is checked holds whenever they fall.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{config_map, get};
use crate::sandbox::{KMEND, Sandbox};

const OBJECTS: usize = 30;

/// A store, and every version of an object that it has shown.
struct Witness {
    sandbox: Sandbox,
    versions: HashMap<String, Value>,
    rounds: HashMap<String, u32>,
}

impl Witness {
    fn new() -> Witness {
        Witness { sandbox: Sandbox::new(), versions: HashMap::new(), rounds: HashMap::new() }
    }

    /// Applies a round's objects, and kills the command after `delay`, or else at its first report.
    fn apply(&mut self, round: u32, delay: Option<Duration>) -> Duration {
        let data = format!("{{round: '{round}', filling: '{}'}}", format!("{round} ").repeat(500));
        self.sandbox.file("a.yaml", (0..OBJECTS).map(|n| config_map(&format!("c{n}"), &data)).collect::<String>());
        let started = Instant::now();
        let mut child =
            self.sandbox.command(KMEND).args(["apply", "-f", "a.yaml"]).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, mut reported) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        match delay {
            Some(delay) => std::thread::sleep(delay),
            None => assert_ne!(output.read_line(&mut reported).unwrap(), 0),
        }
        child.kill().unwrap();
        let lived = started.elapsed();
        child.wait().unwrap();
        output.read_to_string(&mut reported).unwrap();
        self.check(round, &reported);
        lived
    }

    fn check(&mut self, round: u32, reported: &str) {
        let mut rounds = HashMap::new();
        for object in get(&self.sandbox, "configmaps")["items"].as_array().unwrap() {
            let [name, version] = ["name", "resourceVersion"].map(|key| object["metadata"][key].as_str().unwrap());
            let last = object["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"].as_str();
            assert_eq!(serde_json::from_str::<Value>(last.unwrap()).unwrap()["data"], object["data"], "{name} is torn");
            let first_seen = self.versions.entry(version.to_owned()).or_insert_with(|| object.clone());
            assert_eq!(first_seen, object, "resource version {version} was given out twice");
            rounds.insert(name.to_owned(), object["data"]["round"].as_str().unwrap().parse().unwrap());
        }
        for (name, _) in reported.lines().filter_map(|line| line.strip_prefix("configmap/")?.split_once(' ')) {
            assert_eq!(rounds.get(name), Some(&round), "{name} was reported");
        }
        assert!(self.rounds.iter().all(|(name, earlier)| rounds.get(name) >= Some(earlier)), "an object went back");
        self.rounds = rounds;
    }

    fn still_works(&mut self) {
        let printed = self.sandbox.run("kmend apply -f a.yaml");
        assert_eq!(printed.lines().filter(|line| line.starts_with("configmap/")).count(), OBJECTS, "{printed}");
    }
}

#[test]
fn a_killed_apply_keeps_what_it_reported_and_tears_nothing() {
    let (mut witness, mut dice) = (Witness::new(), fastrand::Rng::with_seed(7));
    witness.apply(0, None);
    let whole = witness.apply(1, None);
    for round in 2..18 {
        witness.apply(round, Some(whole.mul_f64(0.2 + dice.f64())));
    }
    witness.still_works();
}

#[test]
fn so_does_the_first_which_makes_the_store() {
    let (whole, mut dice) = (Witness::new().apply(0, None), fastrand::Rng::with_seed(8));
    for _ in 0..12 {
        let mut witness = Witness::new();
        // The store is made early in the run.
        witness.apply(0, Some(whole.mul_f64(dice.f64().powi(2))));
        witness.still_works();
    }
}
