//! The way to real clusters: the counterpart of client-go's `rest` package and its transport.

mod address;
mod cache;
mod connector;
mod credentials;
mod download;
mod exec;
mod kubeconfig;
mod login;
mod no_proxy;
mod proxy;
mod redirect;
mod tls;
mod trouble;
mod wire;

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use kmend_api::{Cluster, ClusterError, Method, Request, Response};
use kmend_client::Error;

use self::cache::Cache;
pub(crate) use self::cache::file_name;
pub(crate) use self::download::{Download, is_url};
use self::kubeconfig::Settings;
use self::trouble::Trouble;
use self::wire::{Listener, Wire, header};
use crate::syntax;

/// How many requests are in flight at once, each on a connection of its own.
const CONNECTIONS: usize = 12;

/// How often a request is sent to a cluster that asks to be tried later.
const MOST_TRIES: u32 = 10;

/// How often a read is sent if its connection breaks.
const MOST_READS: u32 = 3;

/// A cluster that asks for more patience than this is not waited for.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The flags that choose a real cluster, and say how to reach it.
#[derive(Args, Clone)]
#[group(id = "remote")]
pub(crate) struct Options {
    /// Work on the real cluster in this kubeconfig, instead of the local store
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// Work on the real cluster of this kubeconfig context, instead of the local store
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,

    /// Act as this user, such as system:serviceaccount:NAMESPACE:NAME
    #[arg(long = "as", global = true, value_name = "USER", value_parser = NonEmptyStringValueParser::new())]
    as_user: Option<String>,

    /// Act as a member of this group, with --as. May be repeated
    #[arg(long = "as-group", global = true, value_name = "GROUP")]
    as_groups: Vec<String>,

    /// Act as the user with this UID, with --as
    #[arg(long = "as-uid", global = true, value_name = "UID")]
    as_uid: Option<String>,

    /// Give up on a request to a real cluster, or end a watch, after this long, such as 30s [default: never]
    #[arg(long, global = true, value_name = "DURATION", value_parser = timeout)]
    request_timeout: Option<Duration>,
}

/// A duration, or a number of seconds.
fn timeout(text: &str) -> Result<Duration, &'static str> {
    text.parse::<u32>().map(|seconds| Duration::from_secs(seconds.into())).or_else(|_| syntax::duration(text))
}

impl Options {
    pub(crate) fn names_a_cluster(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some()
    }

    /// The value of `--request-timeout`, unless that is 0.
    pub(crate) fn timeout(&self) -> Option<Duration> {
        self.request_timeout.filter(|timeout| !timeout.is_zero())
    }

    pub(crate) fn impersonates(&self) -> bool {
        self.as_user.is_some() || !self.as_groups.is_empty() || self.as_uid.is_some()
    }

    /// Whom the flags alone impersonate, for a target that has no kubeconfig.
    pub(crate) fn impersonated(&self) -> Result<Option<kmend_api::User>, Error> {
        match &self.as_user {
            Some(name) => {
                let mut user = kmend_api::User::new(name, &self.as_groups);
                user.uid = self.as_uid.clone().unwrap_or_default();
                Ok(Some(user))
            }
            None if self.impersonates() => {
                Err(Error::new("a group or a UID can be impersonated only with a user").with_hint("give --as USER"))
            }
            None => Ok(None),
        }
    }

    /// The flags that were given to name the cluster and the user, with their values.
    pub(crate) fn naming(&self) -> Vec<(&'static str, String)> {
        let kubeconfig = self.kubeconfig.as_ref().map(|path| path.to_string_lossy().into_owned());
        let single = [
            ("--kubeconfig", kubeconfig),
            ("--context", self.context.clone()),
            ("--as", self.as_user.clone()),
            ("--as-uid", self.as_uid.clone()),
        ];
        let groups = self.as_groups.iter().map(|group| ("--as-group", group.clone()));
        single.into_iter().filter_map(|(flag, value)| Some((flag, value?))).chain(groups).collect()
    }

    /// The same flags, for this context of this kubeconfig.
    pub(crate) fn aimed_at(&self, kubeconfig: PathBuf, context: &str) -> Options {
        Options { kubeconfig: Some(kubeconfig), context: Some(context.to_owned()), ..self.clone() }
    }
}

/// A connection to a real cluster.
pub(crate) struct Remote {
    wire: Wire,
    cache: Cache,
    namespace: String,
    authority: Vec<u8>,
    timeout: Option<Duration>,
}

/// Reads the kubeconfig and gets the credentials. Nothing is sent yet.
pub(crate) fn connect(options: &Options) -> Result<Remote, Error> {
    let Settings { cluster, mut user, namespace } =
        kubeconfig::load(options.kubeconfig.as_deref(), options.context.as_deref())?;
    // Each flag takes the place of one setting, and leaves the others.
    user.as_user = options.as_user.clone().unwrap_or(user.as_user);
    user.as_uid = options.as_uid.clone().unwrap_or(user.as_uid);
    if !options.as_groups.is_empty() {
        user.as_groups.clone_from(&options.as_groups);
    }
    let wire = Wire::new(&cluster, user)?;
    let timeout = options.timeout();
    let authority = cluster.authority().ok().flatten().unwrap_or_default();
    Ok(Remote { cache: Cache::of(&wire.server.to_string()), wire, namespace, authority, timeout })
}

impl Remote {
    /// The context's namespace, or `default`.
    pub(crate) fn namespace(&self) -> &str {
        if self.namespace.is_empty() { "default" } else { &self.namespace }
    }

    /// The cluster's URL.
    pub(crate) fn server(&self) -> String {
        self.wire.server.to_string()
    }

    /// The certificate authority that the kubeconfig names; empty if it names none.
    pub(crate) fn authority(&self) -> &[u8] {
        &self.authority
    }

    /// Sends a request until the answer is final. A `listener` gets the body of a success as it comes.
    fn persist(&self, mut request: Request, listener: Option<&Listener>) -> Result<Response, Trouble> {
        let deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        if let Some(timeout) = self.timeout {
            request = request.with_param("timeout", format!("{}ms", timeout.as_millis().max(1)));
        }
        request.body = request.body.into_bytes().into();
        let mut tries = 0;
        loop {
            tries += 1;
            let answer = self.wire.exchange(&request, deadline, listener);
            let wait = match &answer {
                Ok(response) if tries < MOST_TRIES => asked_wait(response),
                Err(Trouble::Dropped) if request.method == Method::Get && tries < MOST_READS => {
                    Some(Duration::from_millis(100) * tries)
                }
                _ => None,
            };
            match wait.filter(|&wait| wait <= LONGEST_WAIT && deadline.is_none_or(|end| Instant::now() + wait < end)) {
                Some(wait) => self.pause(wait),
                None => return answer,
            }
        }
    }
}

/// How long a busy cluster wants to be left alone before the request is sent again.
fn asked_wait(response: &Response) -> Option<Duration> {
    let asked = header(response, "retry-after").and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
    match response.code {
        429 => asked.or(Some(Duration::from_secs(1))),
        500.. => asked,
        _ => None,
    }
}

impl Cluster for Remote {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        let writes = request.method != Method::Get && request.param("dryRun").is_none();
        let answer = self.cache.through(request, |request| self.persist(request, None));
        answer.map_err(|trouble| ClusterError::new(trouble.told(&self.wire.server, writes)))
    }

    fn watch(
        &self,
        request: Request,
        hear: &mut dyn FnMut(&[u8]) -> ControlFlow<()>,
    ) -> Result<Response, ClusterError> {
        let hear = RefCell::new(hear);
        let answer = self.persist(request, Some(&|bytes| hear.borrow_mut()(bytes)));
        answer.map_err(|trouble| ClusterError::new(trouble.told(&self.wire.server, false)))
    }

    fn concurrency(&self) -> usize {
        CONNECTIONS
    }
}
