//! Ownership after any write that is not a server-side apply.

use super::entry::Operation;
use super::error::{Error, Role};
use super::manager::FieldManager;
use super::managers::Managers;
use crate::json::{Entries, Json, View};

impl<V: Json> FieldManager<'_, V> {
    /// The entries that an update starts from, given the `managedFields` that it sent.
    ///
    /// `[]` and `[{}]` clear them. None at all, or entries that cannot be read, keep the stored ones, and so does any
    /// write to a subresource.
    pub fn starting_from(&self, stored: Managers, sent: Option<&V>) -> Managers {
        let Some(sent) = sent.filter(|_| self.subresource.is_empty()) else { return stored };
        let is_blank = |entry: &V| match entry.view() {
            View::Object(fields) => fields.iter().all(|(_, value)| value.is_null() || value.as_str() == Some("")),
            view => matches!(view, View::Null),
        };
        match sent.as_array() {
            None => stored,
            Some([]) => Managers::default(),
            Some([only]) if is_blank(only) => Managers::default(),
            Some(_) => Managers::of(sent).unwrap_or(stored),
        }
    }

    /// Records that `name` turned `live` into `new`, or created `new`. It gets each field that it added or changed,
    /// and never meets a conflict. An object whose entries were cleared gets none until its next apply.
    ///
    /// A server that meets an error here lets the write through, and stores no entries.
    ///
    /// ```
    /// use kmend_merge::server_side::{FieldManager, Managers};
    /// use serde_json::json;
    ///
    /// let server = FieldManager::new(kmend_merge::schema::builtin::kind("v1", "ConfigMap").unwrap(), "v1");
    /// let managers = server.update(None, &json!({"data": {"size": "small"}}), Managers::default(), "me")?;
    /// assert_eq!(managers.to_value()[0]["fieldsV1"], json!({"f:data": {".": {}, "f:size": {}}}));
    /// # Ok::<(), kmend_merge::server_side::Error>(())
    /// ```
    pub fn update(&self, live: Option<&V>, new: &V, mut managers: Managers, name: &str) -> Result<Managers, Error> {
        if live.is_some() && managers.is_empty() {
            return Ok(managers);
        }
        self.check_stored(new, Role::New)?;
        self.reconcile(&mut managers);
        let (written, _) = match live {
            Some(live) => {
                self.check_stored(live, Role::Old)?;
                self.dispossess(live, new, &mut managers)?
            }
            None => self.dispossess(&self.blank(new), new, &mut managers)?,
        };
        let written = Self::recorded(&written);
        if !written.is_empty() {
            managers.grant(self.manager(name, Operation::Update), &written, self.time.map(Into::into));
        }
        managers.cap_updaters();
        managers.sort();
        Ok(managers)
    }
}
