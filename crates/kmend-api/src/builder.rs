//! Setting a server up.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::SystemTime;

use ipnet::Ipv4Net;
use kmend_schema::Release;

use crate::access::AuthorizationMode;
use crate::admission::Plugin;
use crate::api::Api;
use crate::cluster::{Cluster, release_of};
use crate::discovery::openapi::Describe;
use crate::dispatch;
use crate::request::Status;
use crate::sources::{Clock, Sources};
use crate::state::{Server, Settings};
use crate::store::{Memory, Shared};

/// The settings of an [`Api`]. With a clock and a seed, the same requests always get the same answers, but for the
/// signatures of tokens.
///
/// ```
/// use std::time::{Duration, UNIX_EPOCH};
/// use kmend_api::{Api, Request};
///
/// let create = || {
///     let api = Api::builder().clock(|| UNIX_EPOCH + Duration::from_secs(86_400)).seed(7).in_memory();
///     let object = serde_json::json!({"metadata": {"generateName": "web-"}});
///     api.call(Request::post("/api/v1/namespaces/default/configmaps", object)).into_result()
/// };
/// assert_eq!(create()?["metadata"]["creationTimestamp"], "1970-01-02T00:00:00Z");
/// assert_eq!(create()?, create()?);
/// # Ok::<(), kmend_api::Status>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Builder {
    settings: Settings,
    release: Option<Release>,
    describe: Option<fn(Release) -> Describe>,
    clock: Option<Clock>,
    seed: Option<u64>,
    collects_garbage: bool,
    #[cfg(feature = "sqlite")]
    skips_syncs: bool,
}

impl Api {
    /// Starts to set a server up.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// A server whose objects last as long as it does.
    pub fn in_memory() -> Api {
        Api::builder().in_memory()
    }

    /// A server on the store in this folder, which is made if it is missing. Other processes may use it meanwhile.
    #[cfg(feature = "sqlite")]
    pub fn open(folder: &std::path::Path) -> Result<Api, crate::StoreError> {
        Api::builder().open(folder)
    }

    /// A copy of another cluster to try writes on. It reads each object from there when it first needs it, and never
    /// writes there.
    pub fn scratch(source: Arc<dyn Cluster>) -> Api {
        Api::builder().scratch(source)
    }
}

impl Builder {
    /// Sets the Kubernetes release, with its feature gates. The default is the newest; a store on disk has its own, and
    /// a [scratch](Api::scratch) copy has that of its cluster.
    pub fn release(self, release: Release) -> Builder {
        Builder { release: Some(release), ..self }
    }

    /// Sets where the time comes from, in place of the system's clock.
    pub fn clock(self, now: impl Fn() -> SystemTime + Send + Sync + 'static) -> Builder {
        Builder { clock: Some(Arc::new(now)), ..self }
    }

    /// Seeds the dice that choose UIDs, generated names, cluster IPs and node ports. Two servers with one seed give out
    /// the same UIDs, so a store on disk should not be opened twice with it.
    pub fn seed(self, seed: u64) -> Builder {
        Builder { seed: Some(seed), ..self }
    }

    /// See [`Api::set_collect_garbage`].
    pub fn collect_garbage(self, collect: bool) -> Builder {
        Builder { collects_garbage: collect, ..self }
    }

    /// Adds an admission plug-in. It runs after the built-in ones and those added before it, where a webhook would.
    pub fn plugin(mut self, plugin: impl Plugin + 'static) -> Builder {
        self.settings.admission.add(plugin);
        self
    }

    /// Sets how it is decided who may do what. It is by RBAC otherwise.
    pub fn authorization(mut self, mode: AuthorizationMode) -> Builder {
        self.settings.authorization = mode;
        self
    }

    /// Sets the issuer of service-account tokens, which is also the server's own audience.
    pub fn service_account_issuer(mut self, issuer: &str) -> Builder {
        self.settings.authentication.issuer = issuer.into();
        self
    }

    /// Sets the key that signs and verifies service-account tokens. Otherwise the store makes one for its first token.
    #[cfg(feature = "tokens")]
    pub fn service_account_key(mut self, key: crate::SigningKey) -> Builder {
        self.settings.authentication.key = Some(Arc::new(key));
        self
    }

    /// Whether an admission plug-in has this name, such as `PodSecurity`.
    pub fn has_plugin(&self, name: &str) -> bool {
        self.settings.admission.has(name)
    }

    /// Leaves the admission plug-in of this name out.
    pub fn without_plugin(mut self, name: &str) -> Builder {
        self.settings.admission.remove(name);
        self
    }

    /// Sets the range of cluster IPs, in place of 10.96.0.0/12. A store on disk should always be given the same one.
    pub fn service_range(mut self, network: Ipv4Addr, prefix_length: u8) -> Result<Builder, Status> {
        let range = Ipv4Net::new(network, prefix_length).ok().filter(|_| prefix_length <= 30);
        let cause = || Status::bad_request(format!("{network}/{prefix_length} is no range with room for a Service"));
        self.settings.service_range = range.ok_or_else(cause)?.trunc();
        Ok(self)
    }

    /// Whether a write to a store on disk waits for the disk, as it does at first. If not, it outlives a kill of the
    /// process, and a crash of the machine may damage the store.
    #[cfg(feature = "sqlite")]
    pub fn sync_to_disk(self, syncs: bool) -> Builder {
        Builder { skips_syncs: !syncs, ..self }
    }

    /// Sets the way out to webhooks. Without one, none is called.
    pub fn webhooks(mut self, caller: impl crate::webhook::Caller + 'static) -> Builder {
        self.settings.caller = Some(Arc::new(caller));
        self
    }

    /// Sets who is told what no answer says: why a real server would [hang up](crate::Response::hangs_up).
    pub fn log(mut self, log: impl Fn(&str) + Send + Sync + 'static) -> Builder {
        self.settings.log = Some(Arc::new(log));
        self
    }

    /// Sets where OpenAPI documents and Tables get their descriptions, given the release.
    pub fn describe(mut self, of_release: fn(Release) -> Describe) -> Builder {
        self.describe = Some(of_release);
        self
    }

    /// See [`Api::in_memory`].
    pub fn in_memory(mut self) -> Api {
        let store = Arc::new(Shared::new(Box::new(Memory::default()), None, self.release.unwrap_or_default()));
        let outcome = bootstrap(&store, self.bare_settings());
        debug_assert!(outcome.is_ok(), "{outcome:?}");
        self.serve(store)
    }

    /// See [`Api::open`].
    #[cfg(feature = "sqlite")]
    pub fn open(mut self, folder: &std::path::Path) -> Result<Api, crate::StoreError> {
        let settings = self.bare_settings();
        let wanted = settings.release;
        let fill = |store| bootstrap(&Arc::new(Shared::new(Box::new(store), None, wanted)), settings);
        let store = crate::store::Sqlite::open(folder, !self.skips_syncs, wanted, fill)?;
        let release = store.release_for(self.release)?;
        Ok(self.serve(Arc::new(Shared::new(Box::new(store), None, release))))
    }

    /// See [`Api::scratch`].
    pub fn scratch(mut self, source: Arc<dyn Cluster>) -> Api {
        self.sources();
        let release = self.release.unwrap_or_else(|| release_of(&*source).unwrap_or_else(|error| error.nearest()));
        self.serve(Arc::new(Shared::new(Box::new(Memory::default()), Some(Box::new(source)), release)))
    }

    /// What fills a new store. No plug-in of the user's has a say in that.
    fn bare_settings(&mut self) -> Settings {
        let (release, service_range) = (self.release.unwrap_or_default(), self.settings.service_range);
        Settings { release, sources: self.sources(), service_range, ..Settings::default() }
    }

    fn sources(&mut self) -> Arc<Sources> {
        self.settings.sources = Arc::new(Sources::new(self.clock.take(), self.seed));
        Arc::clone(&self.settings.sources)
    }

    fn serve(self, store: Arc<Shared>) -> Api {
        let release = store.release;
        let describe = self.describe.map_or(self.settings.describe, |of_release| of_release(release));
        let api = Api::new(Server::new(store, Settings { release, describe, ..self.settings }));
        api.set_collect_garbage(self.collects_garbage);
        api
    }
}

/// Fills an empty store with what a new cluster holds.
fn bootstrap(store: &Arc<Shared>, settings: Settings) -> Result<(), crate::StoreError> {
    let server = Server::new(Arc::clone(store), settings);
    // If the store fails meanwhile, the batch says so.
    server.batch(&mut || {
        let outcome = server.run(true, dispatch::bootstrap);
        debug_assert!(outcome.as_ref().err().is_none_or(|status| status.code == 500), "{outcome:?}");
    })
}

impl std::fmt::Debug for Builder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Builder").field("seed", &self.seed).finish_non_exhaustive()
    }
}
