//! `kmend diff`.

mod align;
mod external;
mod unified;

use std::env;

use clap::Args;
use kmend_client::Error;
use kmend_client::diff::{self, Difference};
use kmend_manifest::parallel;

use crate::context::Context;
use crate::exit::Exit;
use crate::flags::MergeFlags;

/// So many objects are written out before any of them is printed.
const AT_ONCE: usize = 1024;

const EXAMPLES: &str = "\
Exits 0 if nothing would change, 1 if something would, and 2 on an error.
KUBECTL_EXTERNAL_DIFF names a program to compare with instead.

Examples:
  kmend diff -f web.yaml
  kmend diff -R -f deploy/ --server-side --field-manager=ci";

/// Show the lines that an apply would change
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Diff {
    #[command(flatten)]
    flags: MergeFlags,

    /// Also compare managedFields
    #[arg(long)]
    show_managed_fields: bool,

    /// Compare no more than this many objects at once
    #[arg(long, value_name = "COUNT")]
    concurrency: Option<usize>,
}

impl Diff {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        let (selection, mut options) =
            (context.console.checked(self.flags.selection()?), self.flags.options(context.console)?);
        options.hides_managed_fields = !self.show_managed_fields;
        let concurrency = self.concurrency.unwrap_or(usize::MAX);
        let differences = context
            .with_dry_runs(|session| diff::diff(&session.with_concurrency(concurrency), &selection, &options))?;
        let shown = |mut difference: Difference| {
            difference.mask_secrets();
            // kubectl shows the owners of what it would prune.
            if !self.show_managed_fields && difference.merged.is_some() {
                difference.hide_managed_fields();
            }
            let texts = texts(&difference);
            (difference.name, texts)
        };
        if let Some(program) = env::var("KUBECTL_EXTERNAL_DIFF").ok().filter(|program| !program.trim().is_empty()) {
            return external::compare(&program, differences.into_iter().map(shown));
        }
        // The names are those of the files that kubectl compares, so that what reads its output reads this too.
        let folders = ["LIVE", "MERGED"].map(|side| env::temp_dir().join(format!("{side}-{}", std::process::id())));
        let console = context.console;
        let render = |difference| {
            let (name, [live, merged]) = shown(difference);
            let [from, to] = folders.each_ref().map(|folder| folder.join(&name).display().to_string());
            (live != merged).then(|| console.fit(unified::render([&from, &to], &live, &merged)))
        };
        let (mut waiting, mut exit) = (differences.into_iter(), Exit::Success);
        while waiting.len() > 0 {
            let some: Vec<_> = waiting.by_ref().take(AT_ONCE).collect();
            let threads = concurrency.min(parallel::cores()).min(some.len() / parallel::LEAST_SHARE);
            for text in parallel::map(some, threads, render).into_iter().flatten() {
                console.print_fitted(&text);
                exit = Exit::Found;
            }
        }
        Ok(exit)
    }
}

/// An object's YAML before and after. A side on which it does not exist is empty, but kubectl shows `null` for a Secret
/// that is not there yet.
fn texts(Difference { name, live, merged, .. }: &Difference) -> [String; 2] {
    let absent = if name.starts_with("v1.Secret.") { "null\n" } else { "" };
    [(live, absent), (merged, "")].map(|(side, absent)| side.as_ref().map_or(absent.into(), kmend_manifest::to_yaml))
}
