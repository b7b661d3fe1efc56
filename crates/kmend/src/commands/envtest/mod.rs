//! `kmend envtest`, and kmend under the names of the programs that controller-runtime's envtest starts.

mod api_server;
mod etcd;
mod flags;
mod release;

use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use clap::{Args, CommandFactory, FromArgMatches};
use etcetera::BaseStrategy;
use kmend_client::Error;

use self::api_server::ApiServer;
use self::etcd::Etcd;
use crate::console::Console;
use crate::context::Context;
use crate::exit::Exit;
use crate::syntax::Invocation;

const EXAMPLES: &str = "\
The folder gets links to this kmend named etcd, kube-apiserver and kubectl. Its path is printed.

Examples:
  KUBEBUILDER_ASSETS=$(kmend envtest) go test ./...
  KUBEBUILDER_ASSETS=$(kmend envtest --kubernetes-version 1.35) go test ./...";

const PROGRAMS: [&str; 3] = ["etcd", "kube-apiserver", "kubectl"];

/// Make a folder from which controller-runtime's envtest starts kmend
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Envtest {
    /// The folder, which is made if it is missing [default: one in the user's cache folder]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Envtest {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        if context.names_a_cluster() || context.store_flag().is_some() || context.impersonates() {
            return Err(Error::new(
                "envtest only makes a folder, and takes no --store, --kubeconfig, --context or --as",
            ));
        }
        context.without_namespace("with envtest");
        let own = env::current_exe().map_err(|cause| Error::new(format!("cannot find kmend's own file: {cause}")))?;
        let chosen = context.release().map(|_| release::text(context.choice()))?;
        let folder = self.folder.map_or_else(|| usual_folder(&own, &chosen), Ok)?;
        let failed = |cause: io::Error| Error::new(format!("cannot fill the folder {folder:?}: {cause}"));
        // `go test` runs each package in its own folder.
        let whole = path::absolute(&folder).map_err(failed)?;
        let links = PROGRAMS.map(|name| whole.join(name.to_owned() + env::consts::EXE_SUFFIX));
        if let Some(foreign) = links.iter().find(|link| !may_replace(link, &own)) {
            return Err(Error::new(format!("refusing to overwrite {foreign:?}: it is not a link to kmend"))
                .with_hint("give a new or empty folder"));
        }
        fs::create_dir_all(&whole).map_err(failed)?;
        release::record(&whole, &chosen).map_err(failed)?;
        links.iter().try_for_each(|link| make_link(&own, link, &whole)).map_err(failed)?;
        context.console.line(&whole.to_string_lossy());
        Ok(Exit::Success)
    }
}

/// Each installation and each chosen release has a folder of its own, so that one never redirects the tests of another.
fn usual_folder(own: &Path, chosen: &str) -> Result<PathBuf, Error> {
    let home = etcetera::choose_base_strategy()
        .map_err(|_| Error::new("there is no home folder to put the links in").with_hint("give a folder"))?;
    let mark = crc32fast::hash(&[own.as_os_str().as_encoded_bytes(), chosen.as_bytes()].concat());
    Ok(home.cache_dir().join("kmend").join(format!("envtest-{mark:08x}")))
}

fn may_replace(link: &Path, own: &Path) -> bool {
    match fs::read_link(link) {
        Ok(target) => target == own || target.file_stem().is_some_and(|name| name == "kmend"),
        Err(cause) => matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory),
    }
}

/// The link appears in one step, since other tests may be starting it.
fn make_link(own: &Path, link: &Path, folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    use std::os::unix::fs::symlink;
    #[cfg(windows)]
    use std::os::windows::fs::symlink_file as symlink;

    if fs::read_link(link).is_ok_and(|target| target == own) {
        return Ok(());
    }
    Ok(tempfile::Builder::new().make_in(folder, |draft| symlink(own, draft))?.persist(link)?)
}

/// Runs as `etcd` or `kube-apiserver`, if the process was started under that name.
pub(crate) fn stand_in(invocation: &Invocation, console: &Console) -> Option<Result<Exit, Error>> {
    match invocation.program()? {
        "etcd" => Some(with_flags(Etcd::command(), invocation, Etcd::run)),
        "kube-apiserver" => {
            Some(with_flags(ApiServer::command_line(), invocation, |flags: ApiServer| flags.run(console)))
        }
        _ => None,
    }
}

fn with_flags<T: FromArgMatches>(
    mut command: clap::Command,
    invocation: &Invocation,
    run: impl FnOnce(T) -> Result<Exit, Error>,
) -> Result<Exit, Error> {
    match command.try_get_matches_from_mut(invocation.words()).and_then(|matches| T::from_arg_matches(&matches)) {
        Ok(flags) => run(flags),
        Err(usage) => flags::refuse(usage, command.get_name()),
    }
}
