//! `kmend mkpatch`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use kmend_client::{Error, advice};

use super::secrets::SecretsFlag;
use crate::context::Context;
use crate::exit::Exit;
use crate::flags::{self, PatchType};

const EXAMPLES: &str = "\
Examples:
  kmend mkpatch old.yaml new.yaml > change.json && kmend patch -f old.yaml --patch-file change.json
  kmend get deployment web -o yaml | kmend mkpatch - edited.yaml --type=json -o yaml";

/// Print the smallest patch that turns one document into another
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Mkpatch {
    /// The document as it is, or - for standard input
    old: PathBuf,

    /// The document as it is to be, or - for standard input
    new: PathBuf,

    /// The type of patch. A JSON Patch tests each list item that it names by index
    #[arg(long = "type", value_name = "TYPE", default_value = "strategic")]
    patch_type: PatchType,

    /// The form of the patch
    #[arg(short, long, value_name = "FORMAT", default_value = "json")]
    output: Format,

    #[command(flatten)]
    secrets: SecretsFlag,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Json,
    Yaml,
}

impl Mkpatch {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        context.without_target("mkpatch")?;
        context.without_namespace("on mkpatch");
        if self.old == self.new && self.old.as_os_str() == "-" {
            return Err(Error::new("standard input can be read only once"));
        }
        let mut options = self.secrets.options();
        options.release = context.choice().one()?;
        let made =
            advice::make_patch(&flags::read(&self.old)?, &flags::read(&self.new)?, self.patch_type.into(), &options)?;
        if made.is_masked {
            let warning = Error::new("a Secret's values are masked, so this patch is not one to apply");
            context.console.warning(&warning.with_hint("pass --show-secrets"));
        }
        context.console.print(&match self.output {
            Format::Json => format!("{}\n", made.patch),
            Format::Yaml => kmend_manifest::to_yaml(&made.patch),
        });
        Ok(Exit::Success)
    }
}
