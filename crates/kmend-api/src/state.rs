//! What all requests to a server share, and what each has of its own.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use jiff::Timestamp;
use kmend_schema::{Gate, Release};

use crate::access::{Authentication, Authenticator, AuthorizationMode, Authorizer};
use crate::admission::Chain;
use crate::discovery::debug_pages::Facts;
use crate::discovery::openapi::Describe;
use crate::request::{Method, Request, Route, Status, Uncalled};
use crate::resource::{RestMapper, Target};
use crate::sources::Sources;
use crate::store::{Change, Handle, Key, Record, Shared, StoreError};
use crate::trace::Tracer;
use crate::webhook::{Caller, Outlet};

pub(crate) type Log = Arc<dyn Fn(&str) + Send + Sync>;

/// For the UID of each owner that waits for its dependents, the last one that was seen to hold it up.
type Blockers = Mutex<HashMap<String, Key>>;

/// What a server is given when it is built.
#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) release: Release,
    pub(crate) sources: Arc<Sources>,
    pub(crate) authentication: Authentication,
    pub(crate) authorization: AuthorizationMode,
    pub(crate) admission: Chain,
    pub(crate) caller: Option<Arc<dyn Caller>>,
    pub(crate) service_range: ipnet::Ipv4Net,
    pub(crate) describe: Describe,
    pub(crate) log: Option<Log>,
}

pub(crate) struct Server {
    pub(crate) store: Arc<Shared>,
    pub(crate) settings: Settings,
    pub(crate) collects_garbage: AtomicBool,
    pub(crate) outlet: Arc<Outlet>,
    mapper: RestMapper,
    blockers: Blockers,
    started: Timestamp,
    /// Lines for the log. They are not written in a batch, where a slow reader would hold up other processes.
    unlogged: Mutex<Vec<String>>,
}

/// One request's view of the server.
pub(crate) struct State<'a> {
    pub(crate) store: Handle<'a>,
    pub(crate) mapper: &'a RestMapper,
    pub(crate) outlet: &'a Outlet,
    /// The webhooks that matched and were not called.
    pub(crate) uncalled: RefCell<Vec<Uncalled>>,
    pub(crate) sources: &'a Sources,
    pub(crate) settings: &'a Settings,
    pub(crate) collects_garbage: bool,
    /// The writes that the garbage collector has not seen yet.
    pub(crate) unswept: RefCell<Vec<Change>>,
    pub(crate) blockers: &'a Blockers,
    pub(crate) tracer: Tracer,
    pub(crate) has_paid_quota: Cell<bool>,
    unlogged: RefCell<Vec<String>>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            release: Release::NEWEST,
            sources: Arc::default(),
            authentication: Authentication::default(),
            authorization: AuthorizationMode::default(),
            admission: Chain::default(),
            caller: None,
            service_range: crate::kinds::DEFAULT_SERVICE_RANGE,
            describe: |_, _| None,
            log: None,
        }
    }
}

impl Server {
    pub(crate) fn new(store: Arc<Shared>, settings: Settings) -> Server {
        let (collects_garbage, blockers, unlogged) = Default::default();
        let outlet = Arc::new(Outlet::new(settings.caller.clone(), Arc::clone(&store), Arc::clone(&settings.sources)));
        let mapper = RestMapper::new(Arc::clone(&outlet));
        Server {
            started: settings.sources.now(),
            store,
            settings,
            collects_garbage,
            outlet,
            mapper,
            blockers,
            unlogged,
        }
    }

    /// What `/flagz` and `/statusz` tell.
    pub(crate) fn facts(&self) -> Facts {
        let Settings { release, authorization, authentication, service_range, sources, .. } = &self.settings;
        let gates: Vec<String> =
            Gate::ALL.iter().filter(|gate| release.has(**gate)).map(|gate| format!("{}=true", gate.name())).collect();
        let mode = if *authorization == AuthorizationMode::Rbac { "[RBAC]" } else { "[AlwaysAllow]" };
        let flags = [
            ("authorization-mode", mode.to_owned()),
            ("feature-gates", gates.join(",")),
            ("service-account-issuer", format!("[{}]", authentication.issuer)),
            ("service-cluster-ip-range", service_range.to_string()),
        ];
        Facts { flags: flags.into(), started: self.started, now: sources.now() }
    }

    /// Runs one request's work. Outside a batch, what it wrote or read is on disk when this returns.
    pub(crate) fn run<T>(&self, may_write: bool, work: impl FnOnce(&State) -> Result<T, Status>) -> Result<T, Status> {
        let state = State {
            store: Handle::new(&self.store, may_write),
            mapper: &self.mapper,
            outlet: &self.outlet,
            uncalled: RefCell::default(),
            sources: &self.settings.sources,
            settings: &self.settings,
            collects_garbage: self.collects_garbage.load(Ordering::Relaxed),
            unswept: RefCell::default(),
            blockers: &self.blockers,
            tracer: Tracer::default(),
            has_paid_quota: Cell::default(),
            unlogged: RefCell::default(),
        };
        let result = catch_unwind(AssertUnwindSafe(|| work(&state)));
        state.store.finish().inspect_err(|_| self.mapper.forget())?;
        let lines = state.unlogged.take();
        if !lines.is_empty() {
            self.log(lines);
        }
        result.unwrap_or_else(|_| Err(Status::internal("kmend met a bug of its own; please report the request")))
    }

    /// See [`Shared::batch`].
    pub(crate) fn batch(&self, work: &mut dyn FnMut()) -> Result<(), StoreError> {
        self.store.batch(work).inspect_err(|_| self.mapper.forget())?;
        self.log(Vec::new());
        Ok(())
    }

    fn log(&self, lines: Vec<String>) {
        let Some(log) = &self.settings.log else { return };
        let must_wait = self.store.is_in_batch();
        let mut unlogged = self.unlogged.lock().unwrap_or_else(PoisonError::into_inner);
        unlogged.extend(lines);
        let due = if must_wait { Vec::new() } else { std::mem::take(&mut *unlogged) };
        drop(unlogged);
        due.iter().for_each(|line| log(line));
    }
}

impl State<'_> {
    pub(crate) fn target(&self, request: &Request) -> Result<Target, Status> {
        let route = Route::parse(&request.path).ok_or_else(Status::no_such_path)?;
        let served = self.mapper.find(&self.store, route.group, route.version, route.plural)?;
        let target = Target::of(&route, served.ok_or_else(Status::no_such_path)?)?;
        // Whatever its method, such a URL has been authorized as a watch.
        if route.watches && request.method != Method::Get {
            return Err(Status::method_not_allowed());
        }
        // A list or a watch notes the store's revision before it reads.
        self.store.bootstrap(&target.served.group_resource, &target.namespace)?;
        Ok(target)
    }

    pub(crate) fn authenticator(&self) -> Authenticator<'_> {
        Authenticator { settings: &self.settings.authentication, store: &self.store, sources: self.sources }
    }

    pub(crate) fn authorizer(&self) -> Authorizer<'_> {
        Authorizer { store: &self.store, mode: self.settings.authorization }
    }

    /// The stored object that a request names.
    pub(crate) fn existing(&self, target: &Target) -> Result<Record, Status> {
        self.store.get(&target.key())?.ok_or_else(|| target.not_found())
    }

    /// Tells the server's log what no answer says.
    pub(crate) fn log(&self, line: String) {
        self.unlogged.borrow_mut().push(line);
    }
}
