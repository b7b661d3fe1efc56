//! Which mutating policies and webhooks run once more when the row of plug-ins does: `reinvocationPolicy: IfNeeded`.

use kmend_merge::tree::Value;

/// What one plug-in remembers of its first run. `K` names a policy's invocation, or a webhook.
pub(super) struct Reinvocation<K> {
    pub(super) has_run: bool,
    /// Those that may run again, and have run since the last change.
    invoked: Vec<K>,
    /// Those that ran before it.
    due: Vec<K>,
    /// The object as the last run left it.
    output: Option<Value>,
}

impl<K> Default for Reinvocation<K> {
    fn default() -> Reinvocation<K> {
        Reinvocation { has_run: false, invoked: Vec::new(), due: Vec::new(), output: None }
    }
}

impl<K: PartialEq> Reinvocation<K> {
    /// Begins a run. What other plug-ins have done to the object since the last one counts as a change.
    pub(super) fn begin(&mut self, object: &Value) {
        if self.output.take().is_some_and(|output| output != *object) {
            self.note_change();
        }
    }

    pub(super) fn is_due(&self, key: &K) -> bool {
        !self.has_run || self.due.contains(key)
    }

    pub(super) fn note_change(&mut self) {
        self.due.append(&mut self.invoked);
    }

    /// Notes that one which is marked `IfNeeded` has run.
    pub(super) fn note_invoked(&mut self, key: K) {
        self.invoked.push(key);
    }

    pub(super) fn end(self, object: &Value) -> Reinvocation<K> {
        Reinvocation { has_run: true, output: (!self.invoked.is_empty()).then(|| object.clone()), ..self }
    }
}
