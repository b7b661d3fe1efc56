//! What went wrong, where, and what to try.

use std::fmt;

use kmend_api::{Cause, ClusterError, Refusal, Status};

use crate::secret::Values;
use crate::source::Place;

/// Why a verb failed, for one object or altogether. Its texts may hold any character of the user's input.
#[derive(Clone, Debug)]
pub struct Error(Box<Parts>);

#[derive(Clone, Debug)]
struct Parts {
    kind: ErrorKind,
    message: String,
    status: Option<Status>,
    places: Vec<Place>,
    notes: Vec<String>,
    hints: Vec<String>,
    command: Option<String>,
    withheld: Withheld,
}

/// Each text that had a Secret's values in it: masked, and as it was.
#[derive(Clone, Default)]
struct Withheld(Vec<(String, String)>);

impl fmt::Debug for Withheld {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("***")
    }
}

/// The sorts of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The arguments or the files cannot be used as they are.
    Input,
    /// The cluster serves no such resource or kind.
    UnknownResource,
    /// The cluster refused a request; see [`Error::status`].
    Refused,
    /// No answer came: the cluster is out of reach, or the store cannot be used.
    Unreachable,
    /// What was asked for has not come about: a finalizer holds the object, or a timeout has passed.
    Unfinished,
    /// The write would lose data, and a [`Reviewer`](crate::advice::Reviewer) has held it back.
    Unsafe,
}

impl Error {
    /// An error in what the user gave.
    pub fn new(message: impl fmt::Display) -> Error {
        Error::of(ErrorKind::Input, message)
    }

    pub(crate) fn of(kind: ErrorKind, message: impl fmt::Display) -> Error {
        let message = message.to_string();
        Error(Box::new(Parts {
            kind,
            message,
            status: None,
            places: Vec::new(),
            notes: Vec::new(),
            hints: Vec::new(),
            command: None,
            withheld: Withheld::default(),
        }))
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Error {
        self.0.kind = kind;
        self
    }

    /// Masks a Secret's values in the message, and in the cluster's refusal.
    pub(crate) fn masked(mut self, values: &Values) -> Error {
        let Parts { message, status, withheld, .. } = &mut *self.0;
        let said = status.iter_mut().flat_map(Status::messages_mut);
        for text in [message].into_iter().chain(said) {
            let masked = values.mask(text);
            if masked != *text {
                withheld.0.push((masked.clone(), std::mem::replace(text, masked)));
            }
        }
        self
    }

    /// Puts back what [`Error::masked`] took out.
    pub(crate) fn unmasked(mut self) -> Error {
        let Parts { message, places, notes, withheld, .. } = &mut *self.0;
        for text in [message].into_iter().chain(notes).chain(places.iter_mut().map(|place| &mut place.label)) {
            if let Some((masked, clear)) = withheld.0.iter().find(|(masked, _)| text.contains(masked)) {
                *text = text.replacen(masked, clear, 1);
            }
        }
        self
    }

    /// Puts other words in place of the message.
    pub(crate) fn with_message(mut self, message: impl fmt::Display) -> Error {
        self.0.message = message.to_string();
        self
    }

    /// Adds a spot to point at.
    pub fn with_place(mut self, place: impl Into<Option<Place>>) -> Error {
        self.0.places.extend(place.into());
        self
    }

    /// Adds a fact that has no spot in a file.
    pub fn with_note(mut self, note: impl fmt::Display) -> Error {
        self.0.notes.push(note.to_string());
        self
    }

    /// Adds something to try, unless it is there already.
    pub fn with_hint(mut self, hint: impl fmt::Display) -> Error {
        let hint = hint.to_string();
        if !self.0.hints.contains(&hint) {
            self.0.hints.push(hint);
        }
        self
    }

    /// Adds something to try, and the shell line that does it if there is one.
    pub(crate) fn with_advice(mut self, hint: impl fmt::Display, command: Option<String>) -> Error {
        self.0.command = command;
        self.with_hint(hint)
    }

    /// Its sort.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the places, notes and hints.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The cluster's refusal, word for word, but for the values of the Secret that was to be written.
    pub fn status(&self) -> Option<&Status> {
        self.0.status.as_ref()
    }

    /// The spots at fault.
    pub fn places(&self) -> &[Place] {
        &self.0.places
    }

    /// Further facts.
    pub fn notes(&self) -> &[String] {
        &self.0.notes
    }

    /// What to try.
    pub fn hints(&self) -> &[String] {
        &self.0.hints
    }

    /// A shell line that does what the hints suggest. Every word of it is quoted, and it names the target.
    pub fn command(&self) -> Option<&str> {
        self.0.command.as_deref()
    }

    /// Whether the cluster answered 404.
    pub fn is_not_found(&self) -> bool {
        self.has_code(404)
    }

    pub(crate) fn has_code(&self, code: u16) -> bool {
        self.status().is_some_and(|status| status.code == code)
    }
}

/// Plain text: the message, then a line for each place, note and hint.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        for Place { source, line, column, label } in self.places() {
            write!(f, "\n{}:{line}:{column}", source.name())?;
            if !label.is_empty() {
                write!(f, ": {label}")?;
            }
        }
        self.notes().iter().try_for_each(|note| write!(f, "\nnote: {note}"))?;
        self.hints().iter().try_for_each(|hint| write!(f, "\nhelp: {hint}"))?;
        self.command().iter().try_for_each(|command| write!(f, "\nrun: {command}"))
    }
}

impl std::error::Error for Error {}

impl From<Status> for Error {
    fn from(status: Status) -> Error {
        let mut error = Error::of(ErrorKind::Refused, &status.message);
        if let Some(Refusal::Authorization { unfilled_roles, .. }) = status.refusal() {
            for role in unfilled_roles {
                error = error.with_hint(format!(
                    "the ClusterRole {role:?} is empty, since no controller aggregates roles here: apply a cluster's \
                     copy of it, or bind the roles that it gathers"
                ));
            }
        }
        error.0.status = Some(status);
        error
    }
}

impl From<ClusterError> for Error {
    fn from(cause: ClusterError) -> Error {
        Error::of(ErrorKind::Unreachable, cause)
    }
}

/// Whether a cause names no field, in any of the ways in which a server spells that.
pub(crate) fn is_about_the_whole(cause: &Cause) -> bool {
    matches!(cause.field.as_str(), "" | "<nil>" | "[]")
}
