//! `kmend lint`.

mod rewrite;
mod sarif;
mod text;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, ValueEnum};
use kmend_client::lint::{self, Finding, Options, Report, Severity};
use kmend_client::{Error, Source};
use kmend_manifest::to_json_pretty;
use serde_json::{Value, json};

use crate::console::Console;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::Files;

const EXAMPLES: &str = "\
Examples:
  kmend lint -R -f deploy/                      Check a folder
  kmend lint --fix web.yaml                     Mend what has one right answer
  helm template . | kmend lint --strict -f -    Fail on a warning too";

/// Find what is wrong with manifests, with no store or cluster
///
/// Reports faults of YAML, unknown and misplaced fields, known traps, and all that the server would refuse. Custom
/// resources are checked against the definitions among the files. Exits 1 on an error.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Lint {
    /// Files or folders, as with -f
    #[arg(value_name = "PATH")]
    more_paths: Vec<PathBuf>,

    #[command(flatten)]
    files: Files,

    /// Mend what has one right answer, in place. Comments and layout are kept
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
        context.without_target("lint")?;
        let console = context.console;
        self.files.paths.append(&mut self.more_paths);
        if self.fix && self.files.paths.iter().any(|path| path == Path::new("-")) {
            return Err(Error::new("--fix cannot rewrite standard input").with_hint("save it to a file first"));
        }
        let sources = self.files.required()?.sources.into_iter();
        let sources: Vec<_> = sources.filter_map(|source| source.map_err(|error| console.error(&error)).ok()).collect();
        let mut options = Options::default();
        (options.namespace, options.show_secrets) = (context.local_namespace(), self.show_secrets);
        let report = if self.fix { mend(&sources, &options, console) } else { lint::check(&sources, &options) };

        match self.output {
            Format::Text => console.print_styled(&text::render(&report, sources.len())),
            Format::Json => {
                let findings: Value = report.findings.iter().map(Finding::to_value).collect();
                console.print(&to_json_pretty(&json!({"findings": findings})));
            }
            Format::Sarif => console.print(&to_json_pretty(&sarif::log(&report.findings))),
        }
        let fails = report.count(Severity::Error) > 0 || (self.strict && !report.findings.is_empty());
        Ok(if fails { Exit::Found } else { Exit::Success })
    }
}

/// Rewrites the files that can be mended. The report is of the files as they then are.
fn mend(sources: &[Arc<Source>], options: &Options, console: &Console) -> Report {
    let (mut mended, report) = lint::fix(sources, options);
    let mut all_written = true;
    for (old, new) in sources.iter().zip(&mut mended).filter(|(old, new)| !Arc::ptr_eq(old, new)) {
        match rewrite::replace(Path::new(old.name()), old.bytes(), new.bytes()) {
            Ok(()) => console.note(&format!("mended {}", old.name())),
            Err(cause) => {
                console.error(&Error::new(format!("cannot mend {}, which is left as it was: {cause}", old.name())));
                (*new, all_written) = (Arc::clone(old), false);
            }
        }
    }
    if all_written { report } else { lint::check(&mended, options) }
}
