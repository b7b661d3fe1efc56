//! One write on its way, and what its stages hand to each other.

use std::cell::Cell;

use kmend_merge::server_side::Managers;
use kmend_merge::tree::Value;

use super::options::Options;
use crate::object::{Erased, Fields};
use crate::request::{Status, User};
use crate::resource::{Carried, Target};
use crate::state::State;
use crate::store::{DEFINITIONS, Key, Record, Transaction};
use crate::strategy::{Context, Hook, Subresource};
use crate::trace::Stage;

pub(super) struct Writer<'a> {
    pub(super) state: &'a State<'a>,
    pub(super) transaction: Transaction<'a>,
    pub(super) user: &'a User,
    pub(super) target: &'a Target,
    pub(super) options: Options,
    pub(super) warnings: &'a mut Vec<String>,
    /// Other objects that the hooks want written, or with `None` removed, along with this one.
    pub(super) side_effects: Vec<(Key, Option<Value>)>,
}

/// An object as a request would have it, and who would own what.
pub(super) struct Proposal {
    pub(super) object: Value,
    pub(super) managers: Managers,
    pub(super) erased: Erased,
    /// Whether all but its `metadata` and `status` is as decoding has left it, and so needs no defaults again.
    pub(super) is_as_decoded: bool,
}

impl Proposal {
    /// An object that has no managers, and was not decoded from the request.
    pub(super) fn bare(object: Value) -> Proposal {
        Proposal { object, managers: Managers::default(), erased: Erased::default(), is_as_decoded: false }
    }
}

/// The stored object, and its internal form.
pub(super) struct Live {
    pub(super) record: Record,
    pub(super) object: Value,
}

pub(crate) enum Answer {
    Object(Record),
    /// Something that is not stored: a Scale, a review or a `Status`.
    Document(Value),
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        state: &'a State<'a>,
        target: &'a Target,
        user: &'a User,
        options: Options,
        warnings: &'a mut Vec<String>,
    ) -> Writer<'a> {
        let transaction = Transaction::new(&state.store);
        if let Some(revision) = target.served.defined_at() {
            let definition = Key::new(DEFINITIONS, "", &target.served.group_resource);
            transaction.require(move |store| Ok(store.revision_of(&definition)? == Some(revision)));
        }
        Writer { state, transaction, user, target, options, warnings, side_effects: Vec::new() }
    }

    pub(super) fn carried(&self) -> Carried<'a> {
        self.target.carried()
    }

    /// The rules of the subresource, if it is one that carries the whole object.
    pub(super) fn subresource(&self) -> Option<&'static Subresource> {
        let name = self.target.subresource.as_str();
        let listed = self.target.served.strategy.subresources.iter().find(|subresource| subresource.name == name);
        listed.or((name == "status").then_some(&Subresource::STATUS))
    }

    /// The object that the URL names, if it is there.
    pub(super) fn live(&self) -> Result<Option<Live>, Status> {
        let load = |record: Record| Ok(Live { object: self.target.served.load(&record)?, record });
        self.transaction.get(&self.target.key())?.map(load).transpose()
    }

    pub(super) fn existing(&self) -> Result<Live, Status> {
        self.live()?.ok_or_else(|| self.target.not_found())
    }

    /// Notes in the trace what a stage has made of the object that the URL carries, given in its internal form.
    pub(super) fn trace(&self, stage: Stage, object: &Value) {
        self.state.tracer.record(stage, || self.target.external(object));
    }

    /// Notes the object as it reads once it is stored.
    pub(super) fn trace_stored(&self, record: &Record) {
        let served = &self.target.served;
        self.state.tracer.record(Stage::Storage, || self.target.external(&served.load(record).unwrap_or_default()));
    }

    /// Runs one of the kind's hooks on an object in its internal form.
    pub(super) fn hook(&mut self, hook: Hook, new: &mut Proposal, old: Option<&Value>) -> Result<(), Status> {
        let Proposal { object, erased, .. } = new;
        let served = &self.target.served;
        let mut context = Context {
            release: served.release,
            old,
            api_version: served.api_version(),
            resource: served.resource(),
            kind: served.kind(),
            namespace: &self.target.namespace,
            name: object["metadata"]["name"].as_str().unwrap_or_default().to_owned(),
            dry_run: self.options.dry_run,
            erased,
            sources: self.state.sources,
            service_range: self.state.settings.service_range,
            warnings: self.warnings,
            transaction: &self.transaction,
            user: self.user,
            side_effects: std::mem::take(&mut self.side_effects),
        };
        let changed = Cell::new(false);
        let mut fields = Fields::of(object, served.internal_ty()).under(&served.release).watched(Some(&changed));
        let outcome = hook(&mut fields, &mut context);
        self.side_effects = context.side_effects;
        new.is_as_decoded &= !changed.get();
        outcome
    }
}
