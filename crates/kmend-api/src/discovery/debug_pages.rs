//! `/flagz` and `/statusz`: how the server was set up, and for how long it has run.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kmend_schema::{Gate, Release};
use serde_json::{Value, json};

use super::{Form, HEALTH, accept, documents, text};
use crate::request::{JSON, Request, Response, Status, YAML};

const PAGES: [(&str, &str, Gate); 2] =
    [("/flagz", "Flagz", Gate::ComponentFlagz), ("/statusz", "Statusz", Gate::ComponentStatusz)];
const CAUTION: &str = "Warning: This endpoint is not meant to be machine parseable, has no formatting compatibility \
    guarantees and is for debugging purposes only.";

/// What the pages tell.
pub(crate) struct Facts {
    /// The server's settings, under the names of kube-apiserver's flags.
    pub(crate) flags: BTreeMap<&'static str, String>,
    pub(crate) started: Timestamp,
    pub(crate) now: Timestamp,
}

/// The pages that a release serves.
pub(super) fn paths(release: Release) -> impl Iterator<Item = &'static str> {
    PAGES.into_iter().filter(move |page| release.has(page.2)).map(|page| page.0)
}

/// The answer to a request for one of the pages, by any method; `None` for any other.
pub(crate) fn answer(
    request: &Request,
    release: Release,
    facts: impl FnOnce() -> Facts,
) -> Option<Result<Response, Status>> {
    let (path, kind, _) = PAGES.into_iter().find(|page| page.0 == request.path && release.has(page.2))?;
    let (name, facts) = (&path[1..], facts());
    let (mut document, lines) = if kind == "Flagz" { flags(&facts) } else { status(&facts, release) };
    let versions = &["v1alpha1", "v1beta1"][..usize::from(release.minor().min(36) - 34)];
    for choice in accept::choices(&request.accept) {
        let form = match ["g", "v", "as"].map(|name| choice.param(name)) {
            ["", "", ""] if choice.covers("text/plain") => {
                return Some(Ok(text(200, format!("\napiserver {name}\n{CAUTION}\n\n{lines}"))));
            }
            [group, version, asked] if (group, asked) != ("config.k8s.io", kind) || !versions.contains(&version) => {
                continue;
            }
            _ if choice.covers(JSON) => Form::Json,
            _ if choice.covers(YAML) => Form::Yaml,
            _ => continue,
        };
        let version = choice.param("v");
        (document["apiVersion"], document["kind"]) = (format!("config.k8s.io/{version}").into(), kind.into());
        document["metadata"] = json!({"name": "apiserver"});
        let outdated = format!("This version of the {name} endpoint is deprecated. Please use a newer version.");
        let warnings = (versions.last() != Some(&version)).then_some(outdated).into_iter().collect();
        return Some(form.write(&document).map(|response| Response { warnings, ..response }));
    }
    let message = format!("only the following media types are accepted: {JSON}, {YAML}, text/plain");
    Some(Err(accept::not_acceptable(message)))
}

/// A page's fields, and its lines of text.
type Page = (Value, String);

fn flags(facts: &Facts) -> Page {
    (json!({"flags": facts.flags}), facts.flags.iter().map(|(name, value)| format!("{name}={value}\n")).collect())
}

fn status(facts: &Facts, release: Release) -> Page {
    let mut paths: Vec<String> = HEALTH.iter().chain(&["version"]).map(|path| format!("/{path}")).collect();
    paths.extend(self::paths(release).map(str::to_owned));
    paths.sort();
    let (seconds, build) =
        (facts.now.duration_since(facts.started).as_secs().max(0), json!(documents::version(release)));
    let [go, binary] = ["goVersion", "gitVersion"].map(|name| build[name].as_str().unwrap_or_default());
    let binary = binary.trim_start_matches('v');
    let emulated = release.to_string();
    let lines = format!(
        "Started: {}\nUp: {} hr {:02} min {:02} sec\nGo version: {go}\nBinary version: {binary}\n\
         Emulation version: {emulated}\nPaths: {}\n",
        facts.started.strftime("%a %b %e %H:%M:%S UTC %Y"),
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60,
        paths.join(" ")
    );
    let fields = json!({
        "startTime": crate::go::time::text(facts.started), "uptimeSeconds": seconds, "goVersion": go,
        "binaryVersion": binary, "emulationVersion": emulated, "paths": paths,
    });
    (fields, lines)
}
