//! The one place where writes are recorded: a cluster in front of the real one, so that no verb has code for it.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fmt, io};

use kmend_api::{Capabilities, Cluster, ClusterError, Method, Request, Response};
use kmend_manifest::{ordinary_run, to_json};
use serde_json::{Value, json};

use super::address::Address;
use super::journal::{Draft, Journal};
use super::seen::{Seen, Sight};
use crate::json::{body, entries, text};
use crate::secret;
use crate::session::lock;

/// A list that was read before a batch serves its deletes, unless the command has since waited longer than this.
const FRESH: Duration = Duration::from_secs(2);

/// Passes requests on to a cluster, and records the writes among them as one command. That ends when this is dropped.
pub struct Recorder<'a> {
    cluster: &'a dyn Cluster,
    journal: &'a Journal<'a>,
    command: String,
    on_warning: &'a (dyn Fn(&str) + Sync),
    reads: Mutex<Reads>,
    log: Mutex<Log>,
}

/// Between batches a command may wait for a person, as `edit` does. So only what a batch has read itself is trusted.
#[derive(Default)]
struct Reads {
    /// How many batches are open.
    depth: usize,
    in_batch: Seen,
    earlier: Seen,
    earlier_at: Option<Instant>,
}

#[derive(Default)]
struct Log {
    draft: Option<Draft>,
    is_abandoned: bool,
    /// How many writes the file has.
    count: usize,
    /// How many of those have changed something, or may have.
    kept: usize,
    /// How many of those wait for a commit.
    pending: usize,
    /// Whether a write takes effect only with the commit of its batch. Its lines can wait until just before that.
    awaits_commit: bool,
    has_deleted: bool,
}

/// A write that is in the journal, and has no answer there yet.
struct Sent {
    number: usize,
    line: Range<u64>,
}

impl<'a> Recorder<'a> {
    /// Records under the name `command`, which must hold no secret.
    pub fn new(cluster: &'a dyn Cluster, journal: &'a Journal<'a>, command: impl Into<String>) -> Recorder<'a> {
        let (reads, log) = Default::default();
        Recorder { cluster, journal, command: command.into(), on_warning: &|_| (), reads, log }
    }

    /// Hears if the command cannot be recorded. Its writes are made all the same.
    pub fn on_warning(mut self, on_warning: &'a (dyn Fn(&str) + Sync)) -> Recorder<'a> {
        self.on_warning = on_warning;
        self
    }

    fn read(&self, address: Address, request: Request) -> Result<Response, ClusterError> {
        let (is_plain, asks_for_all) = (request.accept.is_empty(), Seen::asks_for_all(&request));
        let list = address.name.is_empty().then(|| request.path.clone());
        let response = self.cluster.call(request)?;
        let reads = &mut *lock(&self.reads);
        match list {
            _ if !is_plain || !address.gives_the_object() => {}
            Some(path) if reads.depth > 0 => reads.in_batch.note_list(path, asks_for_all, Sight::of(&response)),
            Some(path) if !self.capabilities().has_free_requests => {
                reads.earlier_at.get_or_insert_with(Instant::now);
                reads.earlier.note_list(path, false, Sight::of(&response));
            }
            // A subresource may be missing from an object that exists.
            None if reads.depth > 0 && (response.is_success() || address.subresource.is_empty()) => {
                reads.in_batch.note(address.object_path(), Sight::of(&response));
            }
            _ => {}
        }
        Ok(response)
    }

    fn write(&self, address: Address, request: Request) -> Result<Response, ClusterError> {
        let (method, user_agent) = (request.method, request.user_agent.clone());
        let sent = (method == Method::Post).then(|| body(&request));
        let [name, kind] = ["/metadata/name", "/kind"]
            .map(|field| sent.as_ref().and_then(|sent| sent.pointer(field)).map_or("", text).to_owned());
        let path = Address { name: if sent.is_some() { &name } else { address.name }, ..address }.object_path();
        let look = || {
            let mut read = Request::get(&path);
            read.user_agent.clone_from(&user_agent);
            self.cluster.call(read).map_or(Sight::Unknown, |answer| Sight::of(&answer))
        };
        let before = if sent.is_some() { Sight::Absent } else { self.recall(&path, method).unwrap_or_else(look) };
        let is_own = self.capabilities().answers_like_a_copy;
        let (old, manager) = (before.version(is_own), request.param("fieldManager").or(user_agent.split('/').next()));
        let fields = json!({
            "method": method.as_str(), "path": path, "subresource": address.subresource, "manager": manager,
            "kind": kind, "unread": old.is_none() && !matches!(before, Sight::Absent),
        });
        let shown = old.as_ref().and_then(|_| kept_of(address, &before, &Sight::Absent));
        let sent = self.announce(fields, shown.as_deref());

        let answer = self.cluster.call(request);
        // Without an answer, the write stays in the journal as one whose outcome is not known.
        let after = match (&answer, sent) {
            (Ok(response), Some(sent)) if response.is_success() && method == Method::Delete => {
                self.confirm(&sent, response.code, None);
                Sight::Unknown
            }
            (Ok(response), Some(sent)) if response.is_success() => {
                let after = if address.gives_the_object() { Sight::of(response) } else { look() };
                match (&old, after.version(is_own)) {
                    (Some(old), Some(new)) if old.is(&new) => self.cancel(&sent),
                    (_, Some(_)) => self.confirm(&sent, response.code, kept_of(address, &after, &before).as_deref()),
                    (_, None) => {}
                }
                after
            }
            // It has gone with its namespace or its owner, which this command has just deleted.
            (Ok(Response { code: 404, .. }), Some(sent)) if method == Method::Delete && self.collects(&before) => {
                self.confirm(&sent, 404, None);
                Sight::Absent
            }
            (Ok(response), Some(sent)) => {
                // A server that fails may have stored the write first, and one that times out may yet store it.
                let is_untouched = || match (look(), &old) {
                    (Sight::Absent, None) => !path.ends_with('/'),
                    (now, old) => now.version(is_own).zip(old.as_ref()).is_some_and(|(new, old)| old.is(&new)),
                };
                if is_own || response.code < 500 || response.code != 504 && is_untouched() {
                    self.cancel(&sent);
                }
                Sight::Unknown
            }
            _ => Sight::Unknown,
        };
        let mut reads = lock(&self.reads);
        if reads.depth > 0 {
            // To read it again, should it be written twice, then costs less than to keep every answer.
            let is_cheap = self.capabilities().has_free_requests;
            reads.in_batch.note(path.clone(), if is_cheap { Sight::Unknown } else { after });
        }
        answer
    }

    /// The object as this command has last seen it.
    fn recall(&self, path: &str, method: Method) -> Option<Sight> {
        let mut reads = Some(lock(&self.reads)).filter(|reads| reads.depth > 0)?;
        let sight = reads.in_batch.get(path).or_else(|| reads.earlier.get(path).filter(|_| method == Method::Delete));
        sight.filter(|sight| !matches!(sight, Sight::Unknown))
    }

    fn collects(&self, before: &Sight) -> bool {
        before.json().is_some() && self.capabilities().settles_at_once && lock(&self.log).has_deleted
    }

    /// Notes a write that is about to be sent.
    fn announce(&self, mut fields: Value, before: Option<&[u8]>) -> Option<Sent> {
        let mut log = lock(&self.log);
        if log.draft.is_none() && !log.is_abandoned {
            match self.journal.begin(&self.command) {
                Ok(draft) => log.draft = Some(draft),
                Err(cause) => self.abandon(&mut log, &cause),
            }
        }
        let (number, start) = (log.count, log.draft.as_ref()?.length);
        fields["write"] = number.into();
        let end = self.append(&mut log, &line(&fields, "before", before))?;
        (log.count, log.kept) = (number + 1, log.kept + 1);
        Some(Sent { number, line: start..end })
    }

    /// Notes that a write has changed its object. A delete leaves none.
    fn confirm(&self, sent: &Sent, code: u16, after: Option<&[u8]>) {
        let mut log = lock(&self.log);
        let is_pending = log.awaits_commit;
        let line = line(&json!({"answer": sent.number, "code": code, "pending": is_pending}), "after", after);
        log.pending += usize::from(is_pending);
        log.has_deleted |= after.is_none();
        self.append(&mut log, &line);
    }

    /// Takes back a write that was refused, or has changed nothing.
    fn cancel(&self, sent: &Sent) {
        let mut log = lock(&self.log);
        log.kept -= 1;
        match log.draft.as_mut().filter(|draft| draft.length == sent.line.end).map(|it| it.rewind(sent.line.start)) {
            Some(Ok(())) => log.count -= 1,
            Some(Err(cause)) => self.abandon(&mut log, &cause),
            None => _ = self.append(&mut log, &line(&json!({"void": sent.number}), "", None)),
        }
    }

    /// Gives the file's new length, unless the command is not being recorded.
    fn append(&self, log: &mut Log, line: &[u8]) -> Option<u64> {
        let draft = log.draft.as_mut().filter(|_| !log.is_abandoned)?;
        let appended = draft.append(line, log.awaits_commit).map(|()| draft.length);
        appended.map_err(|cause| self.abandon(log, &cause)).ok()
    }

    /// Half a record would undo half a command, so only the header stays.
    fn abandon(&self, log: &mut Log, cause: &io::Error) {
        log.is_abandoned = true;
        if let Some(mut draft) = log.draft.take() {
            let marked = draft.start_over(b"{\"end\":\"abandoned\"}\n");
            self.journal.finish(draft, marked.is_ok());
        }
        let folder = self.journal.folder().display();
        (self.on_warning)(&format!("this command cannot be undone, since it cannot be recorded in {folder}: {cause}"));
    }
}

impl Cluster for Recorder<'_> {
    fn call(&self, request: Request) -> Result<Response, ClusterError> {
        let path = request.path.clone();
        match Address::of(&path) {
            Some(address) if request.method == Method::Get => self.read(address, request),
            Some(address) if !stores(address, &request) || lock(&self.log).is_abandoned => self.cluster.call(request),
            Some(address) if address.name.is_empty() && request.method != Method::Post => {
                (self.on_warning)("a write of a whole collection is not recorded, and cannot be undone");
                self.cluster.call(request)
            }
            Some(address) => self.write(address, request),
            None => self.cluster.call(request),
        }
    }

    fn watch(
        &self,
        request: Request,
        hear: &mut dyn FnMut(&[u8]) -> ControlFlow<()>,
    ) -> Result<Response, ClusterError> {
        self.cluster.watch(request, hear)
    }

    fn batch(&self, work: &mut dyn FnMut()) -> Result<(), ClusterError> {
        let mut reads = lock(&self.reads);
        reads.depth += 1;
        if reads.earlier_at.take().is_some_and(|read_at| read_at.elapsed() > FRESH) {
            reads.earlier = Seen::default();
        }
        drop(reads);
        lock(&self.log).awaits_commit = self.capabilities().has_exclusive_batches;
        let result = self.cluster.batch(&mut || {
            work();
            let mut log = lock(&self.log);
            if let Some(Err(cause)) = log.draft.as_mut().map(Draft::flush) {
                self.abandon(&mut log, &cause);
            }
        });
        let mut reads = lock(&self.reads);
        reads.depth -= 1;
        if reads.depth == 0 {
            *reads = Reads::default();
            drop(reads);
            let mut log = lock(&self.log);
            log.awaits_commit = false;
            let pending = std::mem::take(&mut log.pending);
            if pending > 0 {
                log.kept -= if result.is_ok() { 0 } else { pending };
                self.append(&mut log, &line(&json!({"committed": result.is_ok()}), "", None));
            }
        }
        result
    }

    fn capabilities(&self) -> Capabilities {
        self.cluster.capabilities()
    }

    fn concurrency(&self) -> usize {
        self.cluster.concurrency()
    }

    fn pause(&self, duration: Duration) {
        self.cluster.pause(duration);
    }
}

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        let mut log = lock(&self.log);
        if log.kept > 0 {
            self.append(&mut log, b"{\"end\":\"finished\"}\n");
        }
        if let Some(draft) = log.draft.take() {
            self.journal.finish(draft, log.kept > 0);
        }
    }
}

impl fmt::Debug for Recorder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("journal", self.journal).finish_non_exhaustive()
    }
}

/// Whether a request that is no read may store something. A dry run, a review and a request for a token do not.
fn stores(address: Address, request: &Request) -> bool {
    let is_dry = match request.method {
        Method::Delete if !entries(&body(request)["dryRun"]).is_empty() => true,
        _ => request.param("dryRun").is_some(),
    };
    let is_question = matches!(address.group, "authentication.k8s.io" | "authorization.k8s.io")
        || request.method == Method::Post && !address.name.is_empty();
    !is_dry && !is_question
}

/// What the journal keeps of an object: all of it, but for a Secret's values.
fn kept_of<'s>(address: Address, object: &'s Sight, earlier: &Sight) -> Option<Cow<'s, [u8]>> {
    if !address.is_of_secrets() {
        return object.json().map(Into::into);
    }
    let parse = |sight: &Sight| kmend_manifest::parse_json(sight.json()?).ok().map(|parsed| parsed.value);
    let withheld = secret::withhold(&parse(object).unwrap_or_default(), &parse(earlier).unwrap_or_default());
    Some(to_json(&withheld).into_bytes().into())
}

/// A line of these fields, and of an object under `key`. The object's text is copied, and not parsed.
fn line(fields: &Value, key: &str, object: Option<&[u8]>) -> Vec<u8> {
    let mut line = to_json(fields).into_bytes();
    if let Some(object) = object.map(<[u8]>::trim_ascii) {
        line.pop();
        line.reserve(object.len() + 16);
        line.extend_from_slice(format!(",\"{key}\":").as_bytes());
        // In JSON a line can break only between tokens.
        match ordinary_run(object, []) < object.len() {
            true => line.extend(object.iter().filter(|&&byte| byte != b'\n')),
            false => line.extend_from_slice(object),
        }
        line.push(b'}');
    }
    line.push(b'\n');
    line
}
