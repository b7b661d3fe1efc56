//! `kmend patch`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{ArgGroup, Args};
use kmend_client::{DryRun, Error, Item, Selection, Session, Source, patch};

use super::advice::{Compare, Guard, Patching};
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::{self, Objects, PatchType, Write};
use crate::printer::Output;
use crate::remote::{Download, is_url};
use crate::syntax::Invocation;

const EXAMPLES: &str = r#"Examples:
  kmend patch deployment web --set 'containers[web].env[MODE].value=1.10' --unset 'containers[web].env[OLD]'
  kmend patch deployment web -p '{"spec":{"replicas":5}}'
  kmend patch deployment web --type=json -p '[{"op":"remove","path":"/spec/strategy"}]'
  kmend patch --local -f web.yaml --patch-file sidecar.yaml -o yaml
  kmend patch --plain -f settings.json --type=merge -p '{"debug":null}'"#;

/// Change objects field by field, or by a strategic merge patch, a merge patch or a JSON Patch
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(group = ArgGroup::new("by_path").multiple(true).conflicts_with_all(["patch", "patch_file", "patch_type", "plain", "compare"]))]
pub(crate) struct Patch {
    #[command(flatten)]
    objects: Objects,

    /// Set a field, by its path as `plan` prints it. The schema says how the value is read. May be repeated
    #[arg(long, value_name = "PATH=VALUE", group = "by_path")]
    set: Vec<String>,

    /// Remove a field or an item of a list. May be repeated
    #[arg(long, value_name = "PATH", group = "by_path")]
    unset: Vec<String>,

    /// Print the patch that --set and --unset come to
    #[arg(long, group = "shown", requires = "by_path")]
    output_patch: bool,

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
        let is_by_path = !self.set.is_empty() || !self.unset.is_empty();
        let text = (!is_by_path).then(|| self.text()).transpose()?;
        if let Some(text) = text.as_ref().filter(|_| self.plain) {
            return self.run_plain(context, text);
        }
        if self.local {
            self.write.check_local(context)?;
            context.console.warn_of_idle("with --local", &[("--subresource", self.subresource.is_some())]);
        }
        let selection = context.console.checked(self.objects.selection()?);
        let mut options = patch::Options::default();
        options.write = self.write.options();
        options.subresource = self.subresource.clone().filter(|name| !name.is_empty());
        let Some(text) = text else { return self.run_by_path(context, &selection, &options) };
        let subresource = options.subresource.as_deref();
        if self.compare.compare {
            let compare = |session: Option<&Session>, items: Vec<Result<Item, Error>>| {
                let items = items.into_iter().collect::<Result<_, _>>()?;
                self.compare
                    .run(context, Patching { session, items, patch: &text, options: &options, output: &self.output })
            };
            return match self.local {
                true => compare(None, selection.local_under(context.choice().one()?)?),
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
            let items = selection.local_under(context.choice().one()?)?;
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

    fn run_by_path(&self, context: &Context, selection: &Selection, options: &patch::Options) -> Result<Exit, Error> {
        // Otherwise half of a password would be stored, and the other half shown as a name that is not found.
        if Invocation::of_this_process().has_set_among(&selection.arguments) {
            let error = Error::new("a word after --set is neither a flag nor part of its value");
            return Err(error.with_hint("put a value with spaces in quotes, and name all the objects together"));
        }
        let (changes, console) = (patch::Changes::parse(&self.set, &self.unset)?, context.console);
        let mut printer = self.output.printer(console, options.write.dry_run)?.unseparated();
        let results: Vec<_> = if self.local {
            selection.local_under(context.choice().one()?)?.into_iter().map(|item| changes.apply_to(&item?)).collect()
        } else {
            let reviewer = self.guard.reviewer(console)?;
            context
                .with_session(|session| patch::set(&session.with_reviewer(&reviewer), selection, &changes, options))?
        };
        if results.is_empty() {
            return Err(Error::new("there is no object in the files"));
        }
        let shown = |changed: patch::Changed| {
            changed.warnings.iter().for_each(|warning| console.warn(warning));
            if self.output_patch {
                let name = match changed.patch_type {
                    kmend_api::PatchType::Strategic => "strategic",
                    kmend_api::PatchType::Merge => "merge",
                    _ => "json",
                };
                console.line(&format!("Type: {name}"));
                console.line(&format!("Patch: {}", kmend_manifest::to_json(&changed.patch(&self.compare.showing()))));
            }
            changed.outcome
        };
        printer.report(results.into_iter().map(|result| result.map(shown)));
        Ok(Exit::Success)
    }

    fn text(&self) -> Result<Arc<Source>, Error> {
        match (self.patch.as_deref().filter(|text| !text.is_empty()), &self.patch_file) {
            (Some(text), None) => Ok(Source::new("--patch", text)),
            (None, Some(path)) => flags::read(path),
            (None, None) => {
                Err(Error::new("no patch is given").with_hint("give -p TEXT or --patch-file FILE, or --set PATH=VALUE"))
            }
            (Some(_), Some(_)) => Err(Error::new("--patch cannot be used with --patch-file")),
        }
    }

    /// Prints the document in the form that its file has, unless `-o` asks for the other.
    fn run_plain(&self, context: &Context, patch: &Arc<Source>) -> Result<Exit, Error> {
        context.without_target("patch --plain")?;
        context.without_namespace("with --plain");
        let ([path], false) = (&self.objects.files.paths[..], self.objects.files.runs_a_program()) else {
            return Err(Error::new("--plain patches one document").with_hint("give -f FILE once"));
        };
        let document = if is_url(path) { Download::of(path)?.read() } else { flags::read(path) }?;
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
