//! `kmend patch`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use kmend_client::{DryRun, Error, Item, Session, Source, patch};

use super::advice::{Compare, Guard, Patching};
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::{self, Objects, PatchType, Write};
use crate::printer::Output;

const EXAMPLES: &str = r#"Examples:
  kmend patch deployment web -p '{"spec":{"replicas":5}}'
  kmend patch deployment web --type=json -p '[{"op":"remove","path":"/spec/strategy"}]'
  kmend patch --local -f web.yaml --patch-file sidecar.yaml -o yaml
  kmend patch --plain -f settings.json --type=merge -p '{"debug":null}'"#;

/// Change objects by a strategic merge patch, a merge patch or a JSON Patch
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Patch {
    #[command(flatten)]
    objects: Objects,

    /// The patch, as JSON or YAML
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    patch: Option<String>,

    /// A file with the patch, or - for standard input
    #[arg(long, value_name = "FILE")]
    patch_file: Option<PathBuf>,

    /// How the patch is read
    #[arg(long = "type", value_name = "TYPE", ignore_case = true, default_value = "strategic")]
    patch_type: PatchType,

    /// Patch this subresource, such as status or scale
    #[arg(long, value_name = "NAME")]
    subresource: Option<String>,

    /// Patch the objects in the files, with no store or cluster. The files stay as they are
    #[arg(long, conflicts_with = "safe")]
    local: bool,

    /// Patch any JSON or YAML document exactly by RFC 6902 or RFC 7386, and print it
    #[arg(long, conflicts_with_all = ["arguments", "subresource", "compare", "safe", "field_manager"])]
    plain: bool,

    #[command(flatten)]
    compare: Compare,

    #[command(flatten)]
    write: Write,

    #[command(flatten)]
    guard: Guard,

    #[command(flatten)]
    output: Output,
}

impl Patch {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        let text = self.text()?;
        if self.plain {
            return self.run_plain(context, &text);
        }
        if self.local {
            self.write.check_local(context)?;
            context.console.warn_of_idle("with --local", &[("--subresource", self.subresource.is_some())]);
        }
        let selection = self.objects.selection()?;
        let mut options = patch::Options::default();
        options.write = self.write.options();
        options.subresource = self.subresource.clone().filter(|name| !name.is_empty());
        let subresource = options.subresource.as_deref();
        if self.compare.compare {
            let compare = |session: Option<&Session>, items: Vec<Result<Item, Error>>| {
                let items = items.into_iter().collect::<Result<_, _>>()?;
                self.compare
                    .run(context, Patching { session, items, patch: &text, options: &options, output: &self.output })
            };
            return match self.local {
                true => compare(None, selection.local()?),
                false => {
                    context.with_copy(|session, _| compare(Some(&session), session.fetch(&selection, subresource)?))
                }
            };
        }
        let patch = patch::Patch::parse(Arc::clone(&text), self.patch_type.into())?;
        if patch.value().is_null() {
            context.console.warn("the patch is empty");
        }
        // kubectl does not say here that a run was dry.
        let mut printer = self.output.printer(context.console, DryRun::None)?.unseparated();
        if self.local {
            let items = selection.local()?;
            if items.is_empty() {
                return Err(Error::new("there is no object in the files"));
            }
            printer.report(items.into_iter().map(|item| patch.apply_to(item?)));
            return Ok(Exit::Success);
        }
        let reviewer = self.guard.reviewer(context.console)?;
        printer.report(
            context.with_session(|session| {
                patch::patch(&session.with_reviewer(&reviewer), &selection, &patch, &options)
            })?,
        );
        Ok(Exit::Success)
    }

    fn text(&self) -> Result<Arc<Source>, Error> {
        match (self.patch.as_deref().filter(|text| !text.is_empty()), &self.patch_file) {
            (Some(text), None) => Ok(Source::new("--patch", text)),
            (None, Some(path)) => flags::read(path),
            (None, None) => Err(Error::new("no patch is given").with_hint("give -p TEXT or --patch-file FILE")),
            (Some(_), Some(_)) => Err(Error::new("--patch cannot be used with --patch-file")),
        }
    }

    /// Prints the document in the form that its file has, unless `-o` asks for the other.
    fn run_plain(&self, context: &Context, patch: &Arc<Source>) -> Result<Exit, Error> {
        context.without_target("patch --plain")?;
        context.without_namespace("with --plain");
        let [path] = &self.objects.files.paths[..] else {
            return Err(Error::new("--plain patches one document").with_hint("give -f FILE once"));
        };
        let document = flags::read(path)?;
        let is_json = || document.text().is_ok_and(|text| is_json(&text));
        let as_json = match self.output.format.as_deref() {
            None => is_json(),
            Some(format @ ("json" | "yaml")) => format == "json",
            Some(other) => return Err(Error::new(format!("--plain prints json or yaml, not {other:?}"))),
        };
        let patched = patch::plain(&document, patch, self.patch_type.into())?;
        context.console.print(&if as_json { format!("{patched:#}\n") } else { kmend_manifest::to_yaml(&patched) });
        Ok(Exit::Success)
    }
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}
