//! The parameters that all writes share: the field manager, the dry run and the field validation.

use kmend_api::Request;

/// How far a write goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DryRun {
    /// All the way.
    #[default]
    None,
    /// It is not sent.
    Client,
    /// The cluster answers, and stores nothing.
    Server,
}

impl DryRun {
    /// What kubectl adds to a line about such a write: ` (dry run)`, ` (server dry run)` or nothing.
    pub fn suffix(self) -> &'static str {
        match self {
            DryRun::None => "",
            DryRun::Client => " (dry run)",
            DryRun::Server => " (server dry run)",
        }
    }
}

/// What the cluster does about unknown and duplicate fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Validation {
    /// It refuses the object.
    Strict,
    /// It drops them, and warns.
    Warn,
    /// It drops them.
    Ignore,
}

/// The parameters of a write.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WriteOptions {
    /// Who comes to own the fields. Each verb has its own default, which is kubectl's.
    pub field_manager: Option<String>,
    /// How far the write goes.
    pub dry_run: DryRun,
    /// What to do about unknown fields. If none is given, the cluster warns.
    pub validation: Option<Validation>,
}

impl WriteOptions {
    /// Adds the parameters to a request. `manager` is the verb's own field manager, or empty if it sends none.
    pub fn on(&self, mut request: Request, manager: &str) -> Request {
        let manager = self.field_manager.as_deref().unwrap_or(manager);
        if !manager.is_empty() {
            request = request.with_param("fieldManager", manager);
        }
        if self.dry_run != DryRun::None {
            request = request.with_param("dryRun", "All");
        }
        match self.validation {
            Some(Validation::Strict) => request.with_param("fieldValidation", "Strict"),
            Some(Validation::Warn) => request.with_param("fieldValidation", "Warn"),
            Some(Validation::Ignore) => request.with_param("fieldValidation", "Ignore"),
            None => request,
        }
    }
}
