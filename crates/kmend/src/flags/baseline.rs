//! The flags that give `plan` old manifests in place of a cluster.

use std::path::{Path, PathBuf};

use clap::Args;
use kmend_client::advice::Comparison;
use kmend_client::kustomize::Kustomization;
use kmend_client::{Error, Input, Selection, Source, Versions};

use super::Files;
use super::files::find;
use crate::console::Console;
use crate::remote::is_url;

/// `--from`, `--from-rev` and `--with`.
#[derive(Args)]
pub(crate) struct Baseline {
    /// Plan against these old manifests, with no store or cluster. With -k, a kustomization is built. May be repeated
    #[arg(long, value_name = "PATH", group = "old")]
    from: Vec<PathBuf>,

    /// Plan against the same -f, -k or --render at this git revision, with no store or cluster
    #[arg(long, value_name = "REV", group = "old")]
    from_rev: Option<String>,

    /// With --from or --from-rev, objects that count but are not planned, such as CRDs and policies. May be repeated
    #[arg(long, value_name = "PATH", requires = "old")]
    with: Vec<PathBuf>,
}

impl Baseline {
    /// The flag that gives old manifests, if one does.
    pub(crate) fn flag(&self) -> Option<&'static str> {
        self.from_rev.as_ref().map(|_| "--from-rev").or((!self.from.is_empty()).then_some("--from"))
    }

    /// Reads the old manifests, and the new ones that `files` names.
    pub(crate) fn comparison(&self, files: &Files, console: &Console) -> Result<Comparison, Error> {
        files.check_given()?;
        files.check([&self.from[..], &self.with].concat().iter())?;
        let mut comparison = Comparison::default();
        (comparison.old, comparison.new) = match &self.from_rev {
            Some(revision) => {
                let versions = Versions::read(revision, &inputs(files)?)?;
                let remarks = versions.new.sources.iter().flatten().flat_map(|source| source.remarks());
                remarks.for_each(|remark| console.note(remark));
                versions.remarks.iter().for_each(|remark| console.warn(remark));
                (versions.old, versions.new)
            }
            None => (selection(&self.from, files.recursive, files.kustomize.is_some())?, files.selection()?),
        };
        comparison.with = selection(&self.with, true, true)?;
        Ok(comparison)
    }
}

/// If it `builds`, a folder with a kustomization gives what that builds.
fn selection(paths: &[PathBuf], recursive: bool, builds: bool) -> Result<Selection, Error> {
    let mut selection = Selection::default();
    for path in paths {
        let found = match Kustomization::at(path) {
            Ok(kustomization) if builds && path.is_dir() => vec![Ok(kustomization.build()?)],
            _ => find(path, recursive)?,
        };
        // An empty folder is a fair baseline, but one whose files lie deeper would hide every deletion.
        if found.is_empty() && !Source::find(path, true)?.is_empty() {
            return Err(Source::none_in(path, recursive));
        }
        selection.sources.extend(found);
    }
    Ok(selection)
}

fn inputs(files: &Files) -> Result<Vec<Input>, Error> {
    if files.paths.iter().any(|path| path == Path::new("-")) {
        let error = Error::new("standard input has no revisions");
        return Err(error.with_hint("give the command to --render, which runs it at both"));
    }
    if files.paths.iter().any(|path| is_url(path)) {
        return Err(Error::new("a URL has no revisions").with_hint("give the URL of the old manifests to --from"));
    }
    let paths = files.paths.iter().map(|path| Input::Files { path: path.clone(), recursive: files.recursive });
    let built = files.kustomize.clone().map(Input::Kustomization);
    Ok(paths.chain(built).chain(files.render.iter().cloned().map(Input::Command)).collect())
}
