//! `kmend lint`.

mod rewrite;
mod sarif;
mod text;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use kmend_api::Release;
use kmend_client::lint::{Finding, Input, Options, PassedOver, Report, Settings, Severity};
use kmend_client::{Error, Source};
use kmend_manifest::to_json_pretty;
use serde_json::{Value, json};

use crate::console::Console;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::Files;
use crate::remote::is_url;

const EXAMPLES: &str = "\
Examples:
  kmend lint -R .                                  Check a repository
  kmend lint -k overlays/prod --with crds/         Check one build, and its custom resources
  kmend lint -R . --kubernetes-version 1.34,1.37   Check under two releases
  kmend lint --fix web.yaml                        Mend what has one right answer
  kmend lint --strict --render 'helm template .'   Fail on a warning too";

/// Find what is wrong with manifests, with no store or cluster
///
/// Reports YAML errors, unknown and misplaced fields, known pitfalls, and all that the server would refuse. In a folder
/// it skips files that are not manifests, and builds each top-most kustomization. Custom resources are checked against
/// the CRDs among the files, in --with, or in the cluster of --context. Exits 1 on an error.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Lint {
    /// Files or folders, as with -f
    #[arg(value_name = "PATH")]
    more_paths: Vec<PathBuf>,

    #[command(flatten)]
    files: Files,

    /// Definitions, namespaces and policies that count, and are not checked. May be repeated
    #[arg(long, value_name = "PATH")]
    with: Vec<PathBuf>,

    /// The settings to use [default: the nearest kmend.toml at or above the first path]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Fix what has one right answer, in place. Comments and layout are kept
    #[arg(long)]
    fix: bool,

    /// Exit 1 on a warning too
    #[arg(long)]
    strict: bool,

    /// How to print the findings
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value = "text")]
    output: Format,

    /// Let messages quote the values of Secrets
    #[arg(long)]
    show_secrets: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

impl Lint {
    pub(crate) fn run(mut self, context: &Context) -> Result<Exit, Error> {
        let console = context.console;
        if context.store_flag().is_some() {
            return Err(Error::new("lint takes no --store").with_hint("`kmend plan` checks files against the store"));
        }
        if context.impersonates() && !context.names_a_cluster() {
            return Err(Error::new("lint takes --as, --as-group and --as-uid only with --kubeconfig or --context"));
        }
        self.files.paths.append(&mut self.more_paths);
        let settings = self.settings()?;
        let mut options = Options::default();
        (options.namespace, options.show_secrets) = (context.local_namespace(), self.show_secrets);
        let (mut usual, with) = (settings.releases.clone(), [&settings.with[..], &self.with].concat());

        let mut input = self.input(settings)?;
        with.iter().try_for_each(|path| input.with_path(path))?;
        if context.names_a_cluster() {
            context.with_session(|session| {
                input.with_cluster(&session)?;
                (usual, options.namespace) = (vec![session.release()], Some(session.namespace().to_owned()));
                Ok(())
            })?;
        }
        options.releases = context.choice().all()?;
        if options.releases.is_empty() {
            usual.extend(usual.is_empty().then_some(Release::NEWEST));
            options.releases =
                usual.into_iter().map(|one| context.choice().with_gates(one)).collect::<Result<_, _>>()?;
        }
        input.errors().iter().for_each(|error| console.error(error));
        let report =
            if self.fix { input.fix(&options, |old, new| save(old, new, console)) } else { input.check(&options) };

        match self.output {
            Format::Text => console.print_styled(&text::render(&report)),
            Format::Json => console.print(&to_json_pretty(&to_value(&report))),
            Format::Sarif => console.print(&to_json_pretty(&sarif::log(&report.findings))),
        }
        let fails = report.count(Severity::Error) > 0 || (self.strict && !report.findings.is_empty());
        Ok(if fails { Exit::Found } else { Exit::Success })
    }

    /// The file that `--config` names, or else the nearest `kmend.toml` at or above the first path.
    fn settings(&self) -> Result<Settings, Error> {
        let first = self.files.paths.iter().chain(&self.files.kustomize).find(|path| path.exists());
        let file = self.config.clone().or_else(|| Settings::find(first.map_or(Path::new("."), PathBuf::as_path)));
        file.map_or(Ok(Settings::default()), |file| Settings::read(&file))
    }

    fn input(&mut self, settings: Settings) -> Result<Input, Error> {
        let is_piped = |path: &PathBuf| path == Path::new("-");
        if self.fix && self.files.paths.iter().any(is_piped) {
            return Err(Error::new("--fix cannot rewrite standard input").with_hint("save it to a file first"));
        }
        if self.fix && self.files.paths.iter().any(|path| is_url(path)) {
            return Err(Error::new("--fix cannot rewrite a URL").with_hint("save it to a file first"));
        }
        if self.fix && self.files.runs_a_program() {
            let error = Error::new("--fix cannot rewrite what -k or --render prints");
            return Err(error.with_hint("name the files to fix, or fix them by hand where the findings point"));
        }
        if self.files.is_empty() || self.files.kustomize.is_some() && !self.files.paths.is_empty() {
            self.files.required()?;
        }
        let paths: Vec<PathBuf> = self.files.paths.extract_if(.., |path| !is_piped(path) && !is_url(path)).collect();
        let mut input = Input::new(settings);
        input.add_paths(&paths, self.files.recursive)?;
        for source in self.files.selection()?.sources {
            input.add(&source?);
        }
        Ok(input)
    }
}

/// Writes a mended file in the place of the old one. Gives whether that has worked.
fn save(old: &Source, new: &Source, console: &Console) -> bool {
    let saved = rewrite::replace(Path::new(old.name()), old.bytes(), new.bytes());
    match &saved {
        Ok(()) => console.note(&format!("mended {}", old.name())),
        Err(cause) => {
            console.error(&Error::new(format!("cannot mend {}, which is left as it was: {cause}", old.name())));
        }
    }
    saved.is_ok()
}

fn to_value(report: &Report) -> Value {
    let PassedOver { others, templates, patches, encrypted, .. } = report.passed_over;
    json!({
        "findings": report.findings.iter().map(Finding::to_value).collect::<Value>(),
        "summary": {
            "objects": report.objects,
            "files": report.files,
            "builds": report.builds,
            "ignored": report.ignored,
            "undefined": report.undefined,
            "passedOver": {"others": others, "templates": templates, "patches": patches, "encrypted": encrypted},
        },
    })
}
