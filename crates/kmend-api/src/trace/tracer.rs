//! Gathers a trace while a write is on its way. For a request that has not asked for one, it keeps nothing.

use std::cell::RefCell;

use foldhash::HashMap;
use kmend_merge::fields::{Comparison, FieldSet};
use kmend_merge::server_side::Conflict;
use kmend_merge::tree::{Value, json};
use kmend_schema::Type;

use super::{Concern, Stage, Step, Trace, Warning, enclosing};

#[derive(Default)]
pub(crate) struct Tracer(RefCell<Option<Notes>>);

#[derive(Default)]
struct Notes {
    trace: Trace,
    before: Option<Value>,
    objects: Vec<(Stage, Value)>,
    pruned: FieldSet,
    /// The warnings that are known by more than their text.
    warnings: HashMap<String, Warning>,
}

impl Tracer {
    pub(crate) fn start(&self) {
        self.0.replace(Some(Notes::default()));
    }

    /// Forgets an attempt that was overtaken.
    pub(crate) fn start_again(&self) {
        self.note(|notes| *notes = Notes::default());
    }

    /// Runs a write of another object, which is no part of the trace.
    pub(crate) fn aside<T>(&self, write: impl FnOnce() -> T) -> T {
        let notes = self.0.take();
        let outcome = write();
        self.0.replace(notes);
        outcome
    }

    pub(crate) fn before(&self, object: impl FnOnce() -> Value) {
        self.note(|notes| notes.before = Some(object()));
    }

    pub(crate) fn is_on(&self) -> bool {
        self.0.borrow().is_some()
    }

    /// Notes the object as a stage leaves it.
    pub(crate) fn record(&self, stage: Stage, object: impl FnOnce() -> Value) {
        self.note(|notes| {
            let mut object = object();
            object.get_mut("metadata").and_then(Value::as_object_mut).map(|metadata| metadata.remove("managedFields"));
            match notes.objects.last_mut() {
                Some((_, last)) if *last == object => {}
                Some((last_stage, last)) if *last_stage == stage => *last = object,
                _ => notes.objects.push((stage, object)),
            }
        });
    }

    pub(crate) fn applied(&self, pruned: FieldSet, taken: Vec<Conflict>) {
        self.note(|notes| (notes.pruned, notes.trace.taken) = (pruned, taken));
    }

    pub(crate) fn unknown_fields(&self, paths: &[String]) {
        self.note(|notes| notes.trace.unknown_fields = paths.to_vec());
    }

    pub(crate) fn warnings(&self, warnings: &[Warning]) {
        self.note(|notes| {
            notes.warnings.extend(warnings.iter().map(|warning| (warning.text.clone(), warning.clone())))
        });
    }

    pub(crate) fn unchanged(&self) {
        self.note(|notes| notes.trace.is_unchanged = true);
    }

    /// The trace of a write to an object of type `ty` that was answered with `warnings`. Later writes are not noted.
    pub(crate) fn finish(&self, ty: &Type, warnings: &[String]) -> Option<Trace> {
        let Notes { mut trace, before, objects, pruned, warnings: mut known } = self.0.take()?;
        trace.before = before.as_ref().map(Into::into);
        let mut earlier = before.unwrap_or_else(|| json!({}));
        for (stage, object) in objects {
            let mut step = Step { stage, changes: earlier.compare(&object, ty), object: (&object).into() };
            earlier = object;
            let pruning = (step.stage == Stage::Request).then(|| split_off(&mut step, &pruned)).flatten();
            trace.steps.extend([step].into_iter().chain(pruning));
        }
        trace.warnings =
            warnings.iter().map(|text| known.remove(text).unwrap_or_else(|| Warning::plain(text))).collect();
        Some(trace)
    }

    fn note(&self, write: impl FnOnce(&mut Notes)) {
        self.0.borrow_mut().as_mut().map(write);
    }
}

/// Takes what pruning did out of the step of an apply: the fields that went, and the maps and lists that this emptied.
fn split_off(request: &mut Step, pruned: &FieldSet) -> Option<Step> {
    let is_pruned = |path: &_| pruned.reaches(path) || enclosing(path).any(|outer| pruned.contains(&outer));
    let mut changes = Comparison::default();
    changes.removed = request.changes.removed.paths().into_iter().filter(is_pruned).collect();
    if changes.removed.is_empty() {
        return None;
    }
    changes.modified = request.changes.modified.paths().into_iter().filter(|path| pruned.reaches(path)).collect();
    request.changes.removed = request.changes.removed.difference(&changes.removed);
    request.changes.modified = request.changes.modified.difference(&changes.modified);
    Some(Step { stage: Stage::Pruning, object: request.object.clone(), changes })
}

impl Warning {
    /// A warning of no special sort. By Kubernetes' convention, one about a field starts with its path and a colon.
    pub(crate) fn plain(text: impl Into<String>) -> Warning {
        let text: String = text.into();
        let field = text.split_once(": ").map(|(field, _)| field).filter(|field| !field.contains(' ')).map(Into::into);
        Warning { text, field, concern: Concern::Other }
    }
}
