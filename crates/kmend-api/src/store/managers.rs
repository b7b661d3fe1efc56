//! `managedFields` between their text and their sets.

use std::collections::VecDeque;

use bytes::Bytes;
use kmend_merge::server_side::Managers;

use super::{Record, Result, StoreError};

const REMEMBERED: usize = 4;

/// The last few `managedFields` that were read or written, in both forms.
///
/// They are half of an object, and they repeat: from one write of it to the next, and among the objects that are made
/// from one template. Those also come to share one text.
#[derive(Default)]
pub(crate) struct RecentManagers(VecDeque<(Bytes, Managers)>);

impl RecentManagers {
    pub(crate) fn read(&mut self, record: &Record) -> Result<Managers> {
        let text = &record.content.managers;
        let make = || Ok((text.clone(), record.managers()?.unwrap_or_default()));
        Ok(self.find_or(|(known, _)| known == text, make)?.1.clone())
    }

    pub(crate) fn write(&mut self, managers: &Managers) -> Result<Bytes> {
        if managers.is_empty() {
            return Ok(Bytes::new());
        }
        let make = || {
            let text = serde_json::to_vec(managers).map_err(|cause| StoreError::Unreadable(cause.to_string()))?;
            Ok((Bytes::copy_from_slice(&text), managers.clone()))
        };
        Ok(self.find_or(|(_, known)| known == managers, make)?.0.clone())
    }

    fn find_or(
        &mut self,
        is_wanted: impl Fn(&(Bytes, Managers)) -> bool,
        make: impl FnOnce() -> Result<(Bytes, Managers)>,
    ) -> Result<&(Bytes, Managers)> {
        let known = self.0.iter().position(is_wanted).and_then(|at| self.0.remove(at));
        let pair = known.map_or_else(make, Ok)?;
        self.0.truncate(REMEMBERED - 1);
        self.0.push_front(pair);
        Ok(&self.0[0])
    }
}
