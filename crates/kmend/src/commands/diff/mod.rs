//! `kmend diff`.

mod align;
mod external;
mod unified;

use std::env;

use clap::Args;
use kmend_client::{Error, diff};

use crate::context::Context;
use crate::exit::Exit;
use crate::flags::MergeFlags;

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

    /// Ask a real cluster about no more than this many objects at once
    #[arg(long, value_name = "COUNT")]
    concurrency: Option<usize>,
}

/// An object's YAML before and after. A side on which it does not exist is empty.
struct Pair {
    name: String,
    live: String,
    merged: String,
}

impl Diff {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        let (selection, options) = (self.flags.selection()?, self.flags.options(context.console)?);
        let differences = context.with_copy(|session, _| {
            diff::diff(&session.with_concurrency(self.concurrency.unwrap_or(usize::MAX)), &selection, &options)
        })?;
        let pairs = differences.into_iter().map(|mut difference| {
            difference.mask_secrets();
            // kubectl shows the owners of what it would prune, and `null` for a Secret that is not there yet.
            let is_secret = difference.name.starts_with("v1.Secret.");
            if !self.show_managed_fields && difference.merged.is_some() {
                difference.hide_managed_fields();
            }
            let sides = [&difference.live, &difference.merged];
            let [live, merged] = sides.map(|side| side.as_ref().map(kmend_manifest::to_yaml).unwrap_or_default());
            let live = if is_secret && live.is_empty() { "null\n".to_owned() } else { live };
            Pair { name: difference.name, live, merged }
        });
        if let Some(program) = env::var("KUBECTL_EXTERNAL_DIFF").ok().filter(|program| !program.trim().is_empty()) {
            return external::compare(&program, pairs.map(|pair| (pair.name, [pair.live, pair.merged])));
        }
        // The names are those of the files that kubectl compares, so that what reads its output reads this too.
        let folders = ["LIVE", "MERGED"].map(|side| env::temp_dir().join(format!("{side}-{}", std::process::id())));
        let mut exit = Exit::Success;
        for Pair { name, live, merged } in pairs.filter(|pair| pair.live != pair.merged) {
            let [from, to] = folders.each_ref().map(|folder| folder.join(&name).display().to_string());
            context.console.print_styled(&unified::render([&from, &to], &live, &merged));
            exit = Exit::Found;
        }
        Ok(exit)
    }
}
