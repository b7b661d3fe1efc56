//! What every command is given: the console, and the way to its target.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use etcetera::BaseStrategy;
use kmend_api::{Api, Builder, Cluster, Release, StoreError};
use kmend_client::history::{Journal, Recorder};
use kmend_client::{Error, Invocation, Session};
use kmend_manifest::parallel::cores;

use crate::console::Console;
use crate::hushed::Hushed;
use crate::journal::{self, Recording};
use crate::release::Choice;
use crate::remote;

/// The variable in which `kmend serve` tells its command where its kubeconfig is. `KUBECONFIG` would not do, since
/// the command may point that at a real cluster.
pub(crate) const SERVED_KUBECONFIG: &str = "KMEND_SERVE_KUBECONFIG";

/// The context in that kubeconfig. Another may have been added and made current since it was written.
const SERVED_CONTEXT: &str = "kmend";

/// The flags that work before and after any subcommand.
#[derive(Args)]
#[command(next_help_heading = "Target")]
pub(crate) struct Globals {
    /// The namespace to work in [default: $KMEND_NAMESPACE, or the context's]
    #[arg(short, long, global = true, value_name = "NAME")]
    namespace: Option<String>,

    /// The folder of the local store [default: $KMEND_STORE, or `kmend` in the user's data folder]
    #[arg(long, global = true, value_name = "DIR")]
    store: Option<PathBuf>,

    #[command(flatten)]
    release: Choice,

    #[command(flatten)]
    remote: remote::Options,

    #[command(flatten)]
    recording: Recording,
}

pub(crate) struct Context<'a> {
    pub(crate) console: &'a Console,
    globals: Globals,
    is_plugin: bool,
    /// The command line, as the history keeps it.
    words: String,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        globals: Globals,
        is_plugin: bool,
        words: String,
        console: &'a Console,
    ) -> Result<Context<'a>, Error> {
        let context = Context { console, globals, is_plugin, words };
        if !context.is_remote() {
            context.globals.remote.impersonated()?;
        }
        context.choice().check()?;
        Ok(context)
    }

    /// What `--kubernetes-version` and `--feature-gates` say.
    pub(crate) fn choice(&self) -> &Choice {
        &self.globals.release
    }

    /// The release where there is no target to have its own.
    pub(crate) fn release(&self) -> Result<Release, Error> {
        self.choice().or_else(|| Ok(Release::NEWEST))
    }

    /// A server of that release, in memory.
    pub(crate) fn empty_server(&self) -> Result<Api, Error> {
        Ok(Api::builder().describe(crate::descriptions::describe).release(self.release()?).in_memory())
    }

    /// The value of `--store`, whatever the environment says.
    pub(crate) fn store_flag(&self) -> Option<&Path> {
        self.globals.store.as_deref()
    }

    /// The value of `--namespace`.
    pub(crate) fn namespace_flag(&self) -> Option<&str> {
        self.globals.namespace.as_deref().filter(|name| !name.is_empty())
    }

    /// The namespace that is chosen where there is no kubeconfig to ask: by `--namespace`, or by `KMEND_NAMESPACE`.
    pub(crate) fn local_namespace(&self) -> Option<String> {
        let usual = || variable("KMEND_NAMESPACE").map(|name| name.to_string_lossy().into_owned());
        self.namespace_flag().map(str::to_owned).or_else(usual)
    }

    /// The value of `--request-timeout`.
    pub(crate) fn request_timeout(&self) -> Option<std::time::Duration> {
        self.globals.remote.timeout()
    }

    /// Whether `--kubeconfig` or `--context` is given.
    pub(crate) fn names_a_cluster(&self) -> bool {
        self.globals.remote.names_a_cluster()
    }

    /// Whether `--as`, `--as-group` or `--as-uid` is given.
    pub(crate) fn impersonates(&self) -> bool {
        self.globals.remote.impersonates()
    }

    /// Whether the target is a real cluster or a server. `KUBECONFIG` alone never makes it so.
    pub(crate) fn is_remote(&self) -> bool {
        self.names_a_cluster() || self.is_plugin && self.globals.store.is_none() || self.served().is_some()
    }

    /// The kubeconfig of the `kmend serve` that this command runs under, unless something names another target.
    fn served(&self) -> Option<PathBuf> {
        let names_a_store = self.globals.store.is_some() || variable("KMEND_STORE").is_some();
        let is_named = self.names_a_cluster() || self.is_plugin || names_a_store;
        variable(SERVED_KUBECONFIG).filter(|_| !is_named).map(PathBuf::from)
    }

    /// Refuses a target for a command of kmend's own that works on files alone.
    pub(crate) fn without_target(&self, command: &str) -> Result<(), Error> {
        match self.names_a_cluster() || self.globals.store.is_some() {
            true => {
                Err(Error::new(format!("{command} reads only files, and takes no --store, --kubeconfig or --context")))
            }
            false if self.impersonates() => {
                Err(Error::new(format!("{command} reads only files, and takes no --as, --as-group or --as-uid")))
            }
            false => Ok(()),
        }
    }

    /// Warns of `--namespace` where objects stay as their files have them.
    pub(crate) fn without_namespace(&self, when: &str) {
        self.console.warn_of_idle(when, &[("--namespace", self.namespace_flag().is_some())]);
    }

    /// Opens the target, and runs `work` in a session with it.
    pub(crate) fn with_session<T>(&self, work: impl FnOnce(Session) -> Result<T, Error>) -> Result<T, Error> {
        self.with_collector(false, work)
    }

    /// As [`Context::with_session`]. If it `collects`, the local store also deletes what a deleted object owns or holds.
    pub(crate) fn with_collector<T>(
        &self,
        collects: bool,
        work: impl FnOnce(Session) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.with_target(collects, |session, _| work(session))
    }

    /// As [`Context::with_session`], with the target's journal. The local store collects, as for `delete`.
    pub(crate) fn with_history<T>(&self, work: impl FnOnce(Session, &Journal) -> Result<T, Error>) -> Result<T, Error> {
        let homeless = || Error::new("there is no home folder for the history");
        self.with_target(true, |session, journal| work(session, journal.ok_or_else(homeless)?))
    }

    fn with_target<T>(
        &self,
        collects: bool,
        work: impl FnOnce(Session, Option<&Journal>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.is_remote() {
            let cluster = self.connect()?;
            let journal = journal::of_cluster(&cluster.server())
                .map(|folder| Journal::new(folder, &cluster).with_authority(cluster.authority().to_vec()));
            return self.recorded(&cluster, cluster.namespace(), journal.as_ref(), work);
        }
        let api = self.open_store(true)?;
        api.set_collect_garbage(collects);
        // Whoever is impersonated may not be allowed to read what tells this store from another.
        let unrestricted = api.impersonating(None);
        let journal = journal::of_store(&self.store_folder()?).map(|folder| Journal::new(folder, &unrestricted));
        let cluster = Hushed { cluster: &api, console: self.console, concurrency: 1 };
        self.recorded(&cluster, self.local_namespace().as_deref().unwrap_or("default"), journal.as_ref(), work)
    }

    /// Runs `work` in a session whose writes go into the journal, unless that is turned off.
    fn recorded<T>(
        &self,
        cluster: &dyn Cluster,
        usual_namespace: &str,
        journal: Option<&Journal>,
        work: impl FnOnce(Session, Option<&Journal>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let work = |session: Session| work(session.with_invocation(self.invocation()), journal);
        let (true, Some(journal)) = (self.globals.recording.is_on()?, journal) else {
            return self.converse(cluster, usual_namespace, work);
        };
        let (is_new, warn) = (!journal.folder().exists(), |text: &str| self.console.warn(text));
        let recorder = Recorder::new(cluster, journal, &self.words).on_warning(&warn);
        let result = self.converse(&recorder, usual_namespace, work);
        if is_new && journal.folder().exists() {
            journal::make_room_beside(journal.folder());
        }
        result
    }

    /// Runs `work` in a session that only reads the target, and gives it a copy of that to write on. Makes no store.
    pub(crate) fn with_copy<T>(&self, work: impl FnOnce(Session, Api) -> Result<T, Error>) -> Result<T, Error> {
        let work = |session: Session, copy| work(session.with_invocation(self.invocation()), copy);
        if self.is_remote() {
            let cluster = Arc::new(self.connect()?);
            return self.converse(&*cluster, cluster.namespace(), |session| {
                let release = self.choice().or_else(|| Ok(session.release()))?;
                work(session, Api::builder().release(release).scratch(cluster.clone()))
            });
        }
        let api = self.open_store(false)?;
        // The first look at the roles stores the bootstrap ones, which only a copy may do here.
        let read = if self.impersonates() { api.fork() } else { api.clone() };
        self.with_cluster(&read, |session| work(session, api.fork()))
    }

    /// Runs `work` in a session that reads the target and makes dry runs. Makes no store.
    pub(crate) fn with_dry_runs<T>(&self, work: impl FnOnce(Session) -> Result<T, Error>) -> Result<T, Error> {
        if self.is_remote() {
            return self.with_copy(|session, _| work(session));
        }
        // A copy reads the store's policies and quotas once, and not for each dry run.
        let copy = Hushed { cluster: &self.open_store(false)?.fork(), console: self.console, concurrency: cores() };
        let namespace = self.local_namespace();
        self.converse(&copy, namespace.as_deref().unwrap_or("default"), |session| {
            work(session.with_invocation(self.invocation()))
        })
    }

    /// Runs `work` in a session with a cluster in this process, instead of the target.
    pub(crate) fn with_cluster<T>(&self, cluster: &dyn Cluster, work: impl FnOnce(Session) -> T) -> T {
        let cluster = Hushed { cluster, console: self.console, concurrency: cluster.concurrency() };
        self.converse(&cluster, self.local_namespace().as_deref().unwrap_or("default"), work)
    }

    /// Runs `work` in a session that watches the target. The store is made if need be, so that later writes are seen.
    pub(crate) fn with_watcher<T>(&self, work: impl FnOnce(Session) -> Result<T, Error>) -> Result<T, Error> {
        if !self.is_remote() {
            return self.with_cluster(&self.open_store(true)?, work);
        }
        let cluster = self.connect()?;
        self.converse(&cluster, cluster.namespace(), work)
    }

    /// How a suggested command reaches this target, even from a shell with other variables.
    fn invocation(&self) -> Invocation {
        let (mut line, text) = (Invocation::default(), |path: &Path| path.to_string_lossy().into_owned());
        let program: &[&str] = if self.is_plugin { &["kubectl", "mend"] } else { &["kmend"] };
        line.program = program.iter().map(|&word| word.to_owned()).collect();
        if !self.is_remote() {
            let store = self.globals.store.clone().or_else(|| variable("KMEND_STORE").map(PathBuf::from));
            line.target.extend(store.map(|folder| ("--store", text(&folder))));
            line.target.extend(self.choice().naming().filter(|(flag, _)| *flag == "--feature-gates"));
            line.target.extend(self.globals.remote.naming());
            return line;
        }
        let served = self.served().map(|kubeconfig| self.globals.remote.aimed_at(kubeconfig, SERVED_CONTEXT));
        line.target = served.as_ref().unwrap_or(&self.globals.remote).naming();
        match variable("KUBECONFIG").filter(|_| line.target.iter().all(|(flag, _)| *flag != "--kubeconfig")) {
            Some(file) if std::env::split_paths(&file).count() == 1 => {
                line.target.insert(0, ("--kubeconfig", text(Path::new(&file))));
            }
            Some(files) => _ = line.program.splice(..0, ["env".to_owned(), format!("KUBECONFIG={}", files.display())]),
            None => {}
        }
        line
    }

    fn converse<T>(&self, cluster: &dyn Cluster, usual_namespace: &str, work: impl FnOnce(Session) -> T) -> T {
        let (console, given) = (self.console, self.namespace_flag());
        let (warn, progress) = (|text: &str| console.warn(text), |done, total| console.progress(done, total));
        let session = Session::new(cluster).with_namespace(given.unwrap_or(usual_namespace), given.is_some());
        work(session.on_warning(&warn).on_progress(&progress))
    }

    fn connect(&self) -> Result<remote::Remote, Error> {
        if self.globals.store.is_some() {
            return Err(Error::new("--store names the local store, and --kubeconfig or --context a real cluster")
                .with_hint("give only one of them"));
        }
        match self.served() {
            Some(kubeconfig) => remote::connect(&self.globals.remote.aimed_at(kubeconfig, SERVED_CONTEXT)),
            None => remote::connect(&self.globals.remote),
        }
    }

    /// The release of the local store, if that is the target and can be read.
    pub(crate) fn release_of_store(&self) -> Option<Release> {
        let folder = self.store_folder().ok().filter(|folder| !self.is_remote() && Api::has_store(folder))?;
        Some(Api::open(&folder).ok()?.release())
    }

    /// The folder of the local store.
    pub(crate) fn store_folder(&self) -> Result<PathBuf, Error> {
        if let Some(folder) = self.globals.store.clone().or_else(|| variable("KMEND_STORE").map(PathBuf::from)) {
            return Ok(folder);
        }
        let homeless = |_| Error::new("there is no home folder for the local store").with_hint("give --store DIR");
        Ok(etcetera::choose_base_strategy().map_err(homeless)?.data_dir().join("kmend"))
    }

    /// Unless it `may_make` one, a store that does not exist is stood in for by an empty one in memory.
    fn open_store(&self, may_make: bool) -> Result<Api, Error> {
        let folder = self.store_folder()?;
        // A script that was written for kubectl would otherwise read of success, and have touched no cluster.
        let may_mean_a_cluster = variable("KUBECONFIG").is_some() && self.globals.store.is_none();
        if may_mean_a_cluster || io::stderr().is_terminal() {
            self.console.note(&format!("Using the local store in {}, not a cluster.", folder.display()));
        }
        let is_on_disk = may_make || Api::has_store(&folder);
        let builder = Api::builder().describe(crate::descriptions::describe);
        let api = if is_on_disk { open(builder, &folder, self.choice())? } else { self.empty_server()? };
        Ok(match self.globals.remote.impersonated()? {
            Some(user) => api.impersonating(user),
            None => api,
        })
    }
}

/// Opens or makes a store. It keeps its own release, and takes the chosen gates.
pub(crate) fn open(builder: Builder, folder: &Path, choice: &Choice) -> Result<Api, Error> {
    let own = || match Api::has_store(folder) {
        true => Api::open(folder).map(|api| api.release()).map_err(Error::new),
        false => Ok(Release::NEWEST),
    };
    let is_chosen = choice.one()?.is_some() || choice.sets_gates();
    let builder = if is_chosen { builder.release(choice.or_else(own)?) } else { builder };
    builder.open(folder).map_err(|error| match error {
        StoreError::OtherRelease { found, wanted, .. } if found.minor() < wanted.minor() => Error::new(error)
            .with_hint(format!(
                "`kmend store upgrade --kubernetes-version {wanted}` moves it for good; --store DIR names another"
            )),
        StoreError::OtherRelease { .. } => Error::new(error).with_hint("--store DIR names another store"),
        _ => Error::new(error),
    })
}

fn variable(name: &str) -> Option<std::ffi::OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
