//! Where a write meets the admission chain.

use std::cell::{Cell, RefCell};

use jiff::Timestamp;
use kmend_merge::tree::{Value, json};
use kmend_schema::Gate;

use super::options::Options;
use super::writer::{Live, Proposal, Writer};
use crate::admission::{Attributes, Calls, Loopback, Mutated, Operation};
use crate::object::Read;
use crate::request::{Request, Status, User};
use crate::resource::Target;
use crate::state::State;
use crate::store::Record;
use crate::trace::Stage;

/// The object that an update or a delete meets, and what holds its `managedFields` if it is stored as it is.
pub(super) type Old<'a> = (&'a Value, Option<&'a Record>);

impl Live {
    pub(super) fn as_old(&self) -> Old<'_> {
        (&self.object, Some(&self.record))
    }
}

impl Loopback for State<'_> {
    fn write(&self, mut request: Request) -> Result<(), Status> {
        request.user_agent = "kube-apiserver".into();
        let request = request.with_user(User::new("system:apiserver", ["system:authenticated", "system:masters"]));
        self.tracer.aside(|| super::run(self, &self.target(&request)?, &request, &mut Vec::new()).map(drop))
    }

    fn now(&self) -> Timestamp {
        self.sources.now()
    }

    fn has_paid_quota(&self) -> &Cell<bool> {
        &self.has_paid_quota
    }
}

/// The mutating phase of a create or, with `old`, of an update.
pub(super) fn mutate(writer: &mut Writer, new: &mut Proposal, old: Option<Old>) -> Result<(), Status> {
    let chain = &writer.state.settings.admission;
    writer.trace(Stage::Strategy, &new.object);
    let was_touched = chain.admit(&mut attributes(writer, operation(old), new, old))?;
    new.is_as_decoded &= !was_touched;
    Ok(())
}

/// The validating phase of a create or, with `old`, of an update.
pub(super) fn validate(writer: &mut Writer, new: &mut Proposal, old: Option<Old>) -> Result<(), Status> {
    let chain = &writer.state.settings.admission;
    chain.validate(&attributes(writer, operation(old), new, old))
}

/// Both phases, for an object that is sent and never stored: a Binding or an Eviction.
pub(super) fn unstored(writer: &mut Writer, new: &mut Proposal) -> Result<(), Status> {
    mutate(writer, new, None)?;
    validate(writer, new, None)
}

/// Both phases of a delete. The objects of a collection come without their names.
pub(super) fn deletion(writer: &mut Writer, live: &Live, is_named: bool) -> Result<(), Status> {
    let (chain, mut nothing) = (&writer.state.settings.admission, Proposal::bare(Value::Null));
    let mut attributes = attributes(writer, Operation::Delete, &mut nothing, Some(live.as_old()));
    if !is_named {
        attributes.name.clear();
    }
    chain.admit(&mut attributes)?;
    chain.validate(&attributes)
}

/// Both phases of `attach`, `exec`, `portforward` or `proxy`, whose object is their options.
pub(crate) fn admit_connection(
    state: &State,
    target: &Target,
    request: &Request,
    warnings: &mut Vec<String>,
) -> Result<(), Status> {
    let mut writer = Writer::new(state, target, request.user(), Options::of_delete(false, Value::Null), warnings);
    let mut options = Proposal::bare(connect_options(target, request));
    let mut attributes = attributes(&mut writer, Operation::Connect, &mut options, None);
    state.settings.admission.admit(&mut attributes)?;
    state.settings.admission.validate(&attributes)?;
    if target.subresource != "proxy" && state.settings.release.has(Gate::AuthorizePodWebsocketUpgradeCreatePermission) {
        state.authorizer().require_create_to_connect(request, target)?;
    }
    Ok(())
}

fn connect_options(target: &Target, request: &Request) -> Value {
    let verb = match target.subresource.as_str() {
        "attach" => "Attach",
        "exec" => "Exec",
        "portforward" => "PortForward",
        _ => "Proxy",
    };
    let mut options = json!({"apiVersion": "v1", "kind": format!("{}{verb}Options", target.served.kind().name)});
    let all = |wanted: &'static str| request.query.iter().filter(move |(name, _)| name == wanted).map(|(_, text)| text);
    if matches!(verb, "Attach" | "Exec") {
        for stream in ["stdin", "stdout", "stderr", "tty"].into_iter().filter(|name| request.flag(name) == Some(true)) {
            options[stream] = true.into();
        }
    }
    let container = json!(request.param("container"));
    let more = match verb {
        "Attach" => vec![("container", container)],
        "Exec" => vec![("container", container), ("command", all("command").cloned().collect())],
        "PortForward" => {
            let ports = all("ports").flat_map(|list| list.split(',')).filter_map(|port| port.parse::<i32>().ok());
            vec![("ports", ports.collect())]
        }
        _ => vec![("path", json!(request.path.split_once("/proxy/").map(|(_, rest)| format!("/{rest}"))))],
    };
    more.into_iter().filter(|(_, value)| !value.is_blank()).for_each(|(name, value)| options[name] = value);
    options
}

fn operation(old: Option<Old>) -> Operation {
    if old.is_some() { Operation::Update } else { Operation::Create }
}

fn attributes<'a>(
    writer: &'a mut Writer,
    operation: Operation,
    new: &'a mut Proposal,
    old: Option<Old<'a>>,
) -> Attributes<'a> {
    let name = match writer.target.name.as_str() {
        "" => new.object["metadata"]["name"].text(),
        name => name,
    };
    Attributes {
        user: writer.user,
        authorizer: writer.state.authorizer(),
        operation,
        target: writer.target,
        name: name.to_owned(),
        new: &mut new.object,
        managers: &mut new.managers,
        old: old.map(|(object, _)| object),
        old_record: old.and_then(|(_, record)| record),
        dry_run: writer.options.dry_run,
        options: &writer.options.sent,
        warnings: RefCell::new(writer.warnings),
        calls: Calls::new(writer.state.outlet, &writer.state.uncalled),
        mutated: Mutated::default(),
        mapper: writer.state.mapper,
        server: writer.state,
        store: &writer.state.store,
        transaction: &writer.transaction,
        tracer: &writer.state.tracer,
        was_replaced: false,
        was_touched: false,
    }
}
