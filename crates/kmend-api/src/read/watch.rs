//! A watch: a reader of the store's history, which writers never wait for.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Poll, Waker};
use std::time::{Duration, Instant};

use bytes::Bytes;
use kmend_merge::tree::{Value, json};

use super::{Options, Presenter};
use crate::read;
use crate::request::{Body, Request, Response, Status, write_document};
use crate::resource::Target;
use crate::state::{Server, State};
use crate::store::{Change, Interest, Record};

/// So many changes are read from the store at a time.
const CHUNK: usize = 128;

/// How long a thread that follows a watch sleeps between its looks at the store. No other process could wake it.
const LOOK_EVERY: Duration = Duration::from_millis(50);

/// The changes to a resource's objects, in order, each once. Each event is a line of JSON, as on the wire.
///
/// ```
/// use std::task::{Poll, Waker};
/// use kmend_api::{Api, Method, Request};
///
/// let api = Api::in_memory();
/// let mut watch = api.watch(&Request::from_url(Method::Get, "/api/v1/configmaps?watch=true"))?;
/// assert!(watch.poll_next(Waker::noop()).is_pending());
///
/// api.call(Request::post("/api/v1/namespaces/default/configmaps", serde_json::json!({"metadata": {"name": "a"}})));
/// let Poll::Ready(Some(line)) = watch.poll_next(Waker::noop()) else { panic!("no event") };
/// assert!(line.starts_with(br#"{"type":"ADDED""#));
/// # Ok::<(), kmend_api::Status>(())
/// ```
pub struct Watch {
    server: Arc<Server>,
    number: u64,
    target: Target,
    options: Options,
    interest: Arc<dyn Interest>,
    presenter: Presenter,
    /// The revision up to which changes have become events.
    position: u64,
    /// The revision up to which it has just been handed its changes, so that it need not look at the store.
    handed: Option<u64>,
    events: VecDeque<Event>,
    has_sent: bool,
    is_over: bool,
}

enum Event {
    Object(&'static str, Record),
    Other(&'static str, Value),
}

impl Watch {
    pub(crate) fn start(server: Arc<Server>, request: &Request) -> Result<Watch, Status> {
        static STARTED: AtomicU64 = AtomicU64::new(0);
        Arc::clone(&server).run(false, |state| {
            let target = state.target(request)?;
            if !target.served.verbs(&target.subresource).is_some_and(|verbs| verbs.contains(&"watch")) {
                return Err(Status::method_not_allowed());
            }
            let presenter = Presenter::negotiate(state, &target, request)?;
            let options = Options { limit: usize::MAX, ..Options::parse(&target, request)? };
            let (mut position, mut events) = (options.revision, VecDeque::new());
            if options.initial_events {
                let page = read::page(state, &target, &options)?;
                position = page.revision;
                events.extend(page.items.into_iter().map(|(_, record)| Event::Object("ADDED", record)));
                if options.bookmarks {
                    let ended = json!({"k8s.io/initial-events-end": "true"});
                    let metadata = json!({"resourceVersion": position.to_string(), "annotations": ended});
                    events.push_back(Event::Other("BOOKMARK", presenter.bookmark(metadata)));
                }
            } else if position == 0 {
                position = state.store.revision()?;
            }
            let number = STARTED.fetch_add(1, Ordering::Relaxed);
            let interest = Arc::new(options.filter.clone());
            server.store.sleepers.join(&target.served.group_resource, target.served.as_custom().is_some());
            let (handed, has_sent, is_over) = Default::default();
            Ok(Watch {
                server,
                number,
                target,
                options,
                interest,
                presenter,
                position,
                handed,
                events,
                has_sent,
                is_over,
            })
        })
    }

    /// The next event, or `None` at the end. If there is none yet, `waker` is woken when there may be.
    pub fn poll_next(&mut self, waker: &Waker) -> Poll<Option<Bytes>> {
        loop {
            let outcome = match self.events.pop_front() {
                Some(event) => match self.line(event) {
                    Ok(line) => return Poll::Ready(Some(line)),
                    Err(status) => Err(status),
                },
                None if self.is_over => return Poll::Ready(None),
                None => self.read_on(waker),
            };
            match outcome {
                Ok(Poll::Pending) => return Poll::Pending,
                Ok(Poll::Ready(())) => {}
                Err(status) => (self.is_over, self.events) = (true, [Event::Other("ERROR", status.to_tree())].into()),
            }
        }
    }

    /// Gives `hear` each event on this thread, until that breaks or the watch is over.
    pub(crate) fn follow(mut self, hear: &mut dyn FnMut(&[u8]) -> ControlFlow<()>) -> Response {
        let end = self.timeout().and_then(|timeout| Instant::now().checked_add(timeout));
        while end.is_none_or(|end| Instant::now() < end) {
            match self.poll_next(Waker::noop()) {
                Poll::Pending => std::thread::sleep(LOOK_EVERY),
                Poll::Ready(Some(line)) if hear(&line).is_continue() => {}
                Poll::Ready(_) => break,
            }
        }
        Response::new(200, Body::Empty)
    }

    /// A bookmark of how far the watch has come, if the client asked for them and has had every event up to there.
    pub fn bookmark(&mut self) -> Option<Bytes> {
        if !self.options.bookmarks || !self.events.is_empty() || self.is_over {
            return None;
        }
        let object = self.presenter.bookmark(json!({"resourceVersion": self.position.to_string()}));
        self.line(Event::Other("BOOKMARK", object)).ok()
    }

    /// Whether [`poll_next`](Self::poll_next) may have to wait for a conversion webhook.
    pub fn may_wait(&self) -> bool {
        self.target.served.has_converter()
    }

    /// How long the client wants the watch to last. Ending it then is the caller's part.
    pub fn timeout(&self) -> Option<Duration> {
        self.options.timeout_seconds.map(Duration::from_secs)
    }

    fn read_on(&mut self, waker: &Waker) -> Result<Poll<()>, Status> {
        if self.handed.take().is_some_and(|revision| self.sleep(revision, waker)) {
            return Ok(Poll::Pending);
        }
        let (server, group_resource) = (Arc::clone(&self.server), Arc::clone(&self.target.served.group_resource));
        self.presenter.now = server.settings.sources.now();
        let news = server.store.sleepers.wake_up(&group_resource, self.number);
        if !news.changes.is_empty() {
            let start = self.position;
            news.changes
                .into_iter()
                .filter(|change| change.revision > start)
                .try_for_each(|change| self.take(change))?;
            (self.position, self.handed) = (start.max(news.revision), Some(news.revision));
            return Ok(Poll::Ready(()));
        }
        self.position = self.position.max(news.revision);
        let (latest, is_outdated, changes) = server.run(false, |state| {
            let too_old = || Status::new(410, "Expired", format!("too old resource version: {}", self.position));
            // Both are looked at first, so that every change up to them is among those read next.
            let (latest, is_outdated) = (state.store.revision()?, self.is_outdated(state)?);
            Ok((latest, is_outdated, state.store.changes(&group_resource, self.position, CHUNK)?.ok_or_else(too_old)?))
        })?;
        if !changes.is_empty() {
            return changes.into_iter().try_for_each(|change| self.take(change)).map(Poll::Ready);
        }
        (self.position, self.is_over) = (self.position.max(latest), is_outdated);
        if !self.is_over && !self.sleep(latest, waker) {
            // There has been a write since it looked.
            waker.wake_by_ref();
        }
        Ok(if self.is_over { Poll::Ready(()) } else { Poll::Pending })
    }

    fn sleep(&self, revision: u64, waker: &Waker) -> bool {
        let sleeper = (Arc::clone(&self.interest), waker.clone());
        self.server.store.sleepers.sleep(&self.target.served.group_resource, self.number, revision, sleeper)
    }

    /// Whether a custom resource has gone or is served differently now, which ends its watches.
    fn is_outdated(&self, state: &State) -> Result<bool, Status> {
        let Some((definition, _)) = self.target.served.as_custom() else { return Ok(false) };
        let now = state.mapper.stored_as(&state.store, &definition.name)?;
        Ok(!now.is_some_and(|now| now.as_custom().is_some_and(|(now, _)| now.serves_as(definition))))
    }

    /// An object that starts or stops passing the selectors is added or deleted, for this watch.
    fn take(&mut self, Change { revision, key, before, after }: Change) -> Result<(), Status> {
        let passing = |record: Option<Record>| match record {
            Some(record) if self.options.filter.passes(&key, &record)? => Ok::<_, Status>(Some(record)),
            _ => Ok(None),
        };
        let event = match (passing(before)?, passing(after)?) {
            (None, Some(after)) => Some(Event::Object("ADDED", after)),
            (Some(_), Some(after)) => Some(Event::Object("MODIFIED", after)),
            (Some(before), None) => Some(Event::Object("DELETED", before.content.at(revision))),
            (None, None) => None,
        };
        self.events.extend(event);
        self.position = revision;
        Ok(())
    }

    fn line(&mut self, event: Event) -> Result<Bytes, Status> {
        let (Event::Object(kind, _) | Event::Other(kind, _)) = event;
        let mut line = format!("{{\"type\":\"{kind}\",\"object\":").into_bytes();
        match event {
            Event::Object(_, record) => {
                self.presenter.write(&mut line, &record, !std::mem::replace(&mut self.has_sent, true))?
            }
            Event::Other(_, object) => write_document(&mut line, &object),
        }
        line.extend_from_slice(b"}\n");
        Ok(line.into())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.server.store.sleepers.leave(&self.target.served.group_resource, self.number);
    }
}

impl std::fmt::Debug for Watch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Watch")
            .field("resource", &self.target.served.group_resource)
            .field("position", &self.position)
            .finish_non_exhaustive()
    }
}
