//! Plays a case's steps, as `conformance/harness/cases.py` does, on a store of its own.
//!
//! A request is answered in this process. A command line goes to bash, where `kubectl` is the `kmend` binary.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use kmend_api::Release;
use kmend_server::{Api, Service};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};
use tower::ServiceExt;

use crate::case::{Case, with_newlines};
use crate::normalize::{Normalizer, without_wording};

/// The release that gave the answers.
const RELEASE: &str = "1.34";

const GATES: &str = include_str!("../../../../conformance/gates.txt");

const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/// `show` as a function that bash finds in its environment.
const SHOW: (&str, &str) = ("BASH_FUNC_show%%", r#"() { kubectl get "$@" -o json --show-managed-fields; }"#);

/// What is compared, and the words that come with it, which only help to explain a failure.
type Answer = (Value, Vec<String>);

pub(crate) struct Player<'a> {
    case: &'a Case,
    variables: BTreeMap<String, String>,
    normalizer: Normalizer,
    service: Service,
    runtime: Runtime,
    home: TempDir,
}

impl<'a> Player<'a> {
    pub(crate) fn new(case: &'a Case) -> Player<'a> {
        let home = TempDir::with_prefix("case-").unwrap();
        ["bin", "work"].iter().for_each(|folder| fs::create_dir(home.path().join(folder)).unwrap());
        symlink(env!("CARGO_BIN_EXE_kmend"), home.path().join("bin/kubectl")).unwrap();
        let release = RELEASE.parse::<Release>().unwrap().with_gates(&gates(case)).unwrap();
        let builder = Api::builder().release(release).describe(crate::descriptions::describe);
        let api = builder.open(&home.path().join("store")).unwrap();
        let player = Player {
            case,
            variables: [("NS".to_owned(), case.namespace.clone())].into(),
            normalizer: Normalizer::default(),
            service: Service::new(api),
            runtime: Builder::new_current_thread().enable_time().build().unwrap(),
            home,
        };
        let namespace = json!({"metadata": {"name": case.namespace}}).to_string();
        assert_eq!(player.send("POST", "/api/v1/namespaces", Some("json"), Some(namespace)).status(), 201);
        player
    }

    pub(crate) fn step(&mut self, line: &str) -> Answer {
        let command = line.strip_prefix("! ").unwrap_or(line);
        match first_word(command) {
            ("guarded" | "gated" | "settle", None) => (json!({}), Vec::new()),
            ("save", Some(name)) => {
                self.variables.insert(name.to_owned(), self.variables.get("RV").cloned().unwrap_or_default());
                (json!({}), Vec::new())
            }
            (method, Some(rest)) if METHODS.contains(&method) => self.request(method, &self.fill(rest)),
            _ => self.shell(command),
        }
    }

    /// `rest` is the path, then a media type or its short name, and then the body or the name of its file.
    fn request(&mut self, method: &str, rest: &str) -> Answer {
        let (path, rest) = first_word(rest);
        let (format, body) = rest.map(first_word).unzip();
        let body = body.flatten().map(|body| self.fill(self.case.files.get(body).map_or(body, String::as_str)));
        let (head, bytes) = self.send(method, path, format, body).into_parts();
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let (answer, wording) = without_wording(serde_json::from_str(&text).unwrap_or(text.into()));
        let state = json!({"status": head.status.as_u16(), "body": self.remember(answer)});
        (state, wording.iter().map(|words| self.normalizer.text(words)).collect())
    }

    fn send(&self, method: &str, path: &str, format: Option<&str>, body: Option<String>) -> http::Response<Bytes> {
        let accept = format.filter(|_| method == "GET").unwrap_or("application/json");
        let mut request = http::Request::builder().method(method).uri(path);
        request = request.header("user-agent", "conform").header("accept", accept);
        if body.is_some() {
            request = request.header("content-type", media_type(format.unwrap_or("json")));
        }
        let request = request.body(Full::<Bytes>::from(body.unwrap_or_default())).unwrap();
        self.runtime.block_on(async {
            let (head, body) = self.service.clone().oneshot(request).await.unwrap().into_parts();
            http::Response::from_parts(head, body.collect().await.unwrap().to_bytes())
        })
    }

    fn shell(&mut self, command: &str) -> Answer {
        for (name, text) in &self.case.files {
            let path = self.path("work").join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, self.fill(text)).unwrap();
        }
        let mut bash = Command::new("bash");
        bash.args(["-o", "pipefail", "-c", command]).current_dir(self.path("work")).stdin(Stdio::null()).env_clear();
        bash.env("PATH", format!("{}:{}", self.path("bin").display(), std::env::var("PATH").unwrap()));
        bash.env("HOME", self.home.path()).env("TMPDIR", self.home.path()).env("KMEND_STORE", self.path("store"));
        bash.envs([SHOW, ("LANG", "C.UTF-8"), ("TZ", "UTC"), ("KMEND_NAMESPACE", &self.case.namespace)]);
        bash.envs([("KMEND_SAFE", "false"), ("KMEND_KUBERNETES_VERSION", RELEASE)]).envs(&self.variables);
        bash.env("KMEND_FEATURE_GATES", gates(self.case));
        let done = bash.output().expect("bash is installed");
        let [out, errors] = [done.stdout, done.stderr].map(|bytes| with_newlines(&String::from_utf8_lossy(&bytes)));
        // The harness's homes are in /tmp, and its patterns rely on that.
        let out = out.replace(self.home.path().to_str().unwrap(), "/tmp/case");
        let output = match out.starts_with('{').then(|| serde_json::from_str(&out)) {
            Some(Ok(object)) => self.remember(object),
            _ => self.normalizer.text(&out).into(),
        };
        (json!({"exit": done.status.code(), "stdout": output}), vec![self.normalizer.text(&errors)])
    }

    fn remember(&mut self, answer: Value) -> Value {
        for (variable, field) in [("RV", "resourceVersion"), ("UID_", "uid"), ("CONTINUE", "continue")] {
            let value = answer["metadata"][field].as_str().filter(|value| !value.is_empty());
            self.variables.extend(value.map(|value| (variable.to_owned(), value.to_owned())));
        }
        self.normalizer.value(answer, "")
    }

    fn fill(&self, text: &str) -> String {
        self.variables.iter().fold(text.to_owned(), |text, (name, value)| text.replace(&format!("${{{name}}}"), value))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }
}

fn first_word(text: &str) -> (&str, Option<&str>) {
    text.split_once(' ').map_or((text, None), |(word, rest)| (word, Some(rest.trim_start_matches(' '))))
}

fn media_type(format: &str) -> &str {
    match format {
        "json" => "application/json",
        "yaml" => "application/yaml",
        "json-patch" => "application/json-patch+json",
        "merge" => "application/merge-patch+json",
        "strategic" => "application/strategic-merge-patch+json",
        "apply" => "application/apply-patch+yaml",
        other => other,
    }
}

/// The gates that the reference had on for this case, as `--feature-gates` takes them.
fn gates(case: &Case) -> String {
    let on = GATES.split_whitespace().filter(|_| case.is_gated());
    on.map(|gate| format!("{gate}=true")).collect::<Vec<_>>().join(",")
}
