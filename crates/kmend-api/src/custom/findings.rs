//! What the checks of a custom resource or of a schema have to say.

use std::fmt::Display;

use crate::check::At;
use crate::message::Cause;

#[derive(Default)]
pub(super) struct Findings {
    pub(super) faults: Vec<Cause>,
    pub(super) warnings: Vec<String>,
}

impl Findings {
    pub(super) fn report(self, to: At) {
        self.faults.into_iter().for_each(|fault| to.add(fault));
        self.warnings.into_iter().for_each(|warning| to.warn_plainly(warning));
    }

    /// Says that kmend let something pass which a real server checks.
    pub(super) fn unchecked(&mut self, field: &str, what: impl Display, why: impl Display) {
        let field = if field.is_empty() { "the object" } else { field };
        self.warnings.push(format!("{field}: kmend did not check {what}, as a cluster would: {why}"));
    }
}
