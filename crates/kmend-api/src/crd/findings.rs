//! What the checks of a custom resource or of a schema have to say.

use std::fmt::Display;

use crate::request::Cause;
use crate::validation::At;

#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) faults: Vec<Cause>,
    pub(crate) warnings: Vec<String>,
}

impl Findings {
    pub(crate) fn report(self, to: At) {
        self.faults.into_iter().for_each(|fault| to.add(fault));
        self.warnings.into_iter().for_each(|warning| to.warn_plainly(warning));
    }

    /// Says that kmend let something pass which a real server checks.
    pub(crate) fn unchecked(&mut self, field: &str, what: impl Display, why: impl Display) {
        let field = if field.is_empty() { "the object" } else { field };
        self.warnings.push(format!("{field}: kmend did not check {what}, as a cluster would: {why}"));
    }
}
