//! A file's text, and places in it.

use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, OnceLock};

use kmend_manifest::{Node, Position};

use crate::secret;

/// A file's name and content.
pub struct Source {
    name: String,
    bytes: Vec<u8>,
    /// Its lines, once an error has asked for one. Those of Secrets are left out.
    quotable: OnceLock<Vec<Option<String>>>,
    printed: Option<Printed>,
}

/// What is known of a text that a program printed.
struct Printed {
    remarks: Vec<String>,
    locator: Locator,
}

/// Finds the spot in the user's files from which a spot in a program's output came.
pub(crate) type Locator = Box<dyn Fn(&Source, Position) -> Option<Place> + Send + Sync + UnwindSafe + RefUnwindSafe>;

/// Where an object was written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Origin {
    /// The file.
    pub source: Arc<Source>,
    /// The object's text within it.
    pub(crate) written: kmend_manifest::Origin,
}

/// A spot in a file that an [`Error`](crate::Error) points at.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Place {
    /// The file.
    pub source: Arc<Source>,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// What is wrong there. May be empty.
    pub label: String,
}

impl Place {
    /// A spot without a label.
    pub(crate) fn new(source: &Arc<Source>, line: usize, column: usize) -> Place {
        Place { source: Arc::clone(source), line, column, label: String::new() }
    }

    /// The text of its line, unless that may be part of a Secret, and so must stay out of logs.
    pub fn quotable_line(&self) -> Option<&str> {
        self.source.quotable_line(self.line)
    }

    /// Says what is wrong there.
    pub(crate) fn labelled(self, label: impl Into<String>) -> Place {
        Place { label: label.into(), ..self }
    }
}

impl Source {
    /// A file that is already in memory.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Arc<Source> {
        Arc::new(Source { name: name.into(), bytes: bytes.into(), quotable: OnceLock::new(), printed: None })
    }

    /// What a program printed.
    pub(crate) fn printed(
        name: impl Into<String>,
        bytes: Vec<u8>,
        remarks: Vec<String>,
        locator: Locator,
    ) -> Arc<Source> {
        let printed = Some(Printed { remarks, locator });
        Arc::new(Source { name: name.into(), bytes, quotable: OnceLock::new(), printed })
    }

    /// Whether a program printed it. It is then no file, and a [`Place`] in it lies in another source where it can.
    pub fn is_printed(&self) -> bool {
        self.printed.is_some()
    }

    /// The lines that the program which printed it wrote on standard error, such as warnings.
    pub fn remarks(&self) -> &[String] {
        self.printed.as_ref().map_or(&[], |printed| &printed.remarks)
    }

    /// Its name, as the user gave it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same file, once it is known whether it is meant for a Secret.
    pub(crate) fn meant_for(&self, a_secret: bool) -> Arc<Source> {
        let quotable = if a_secret { Vec::new() } else { self.quotable_lines(true) };
        Arc::new(Source {
            name: self.name.clone(),
            bytes: self.bytes.clone(),
            quotable: quotable.into(),
            printed: None,
        })
    }

    fn quotable_line(&self, number: usize) -> Option<&str> {
        self.quotable.get_or_init(|| self.quotable_lines(false)).get(number.checked_sub(1)?)?.as_deref()
    }

    fn quotable_lines(&self, has_other_kind: bool) -> Vec<Option<String>> {
        let text = kmend_manifest::decode(&self.bytes).unwrap_or_default();
        let lines: Vec<&str> = text.lines().collect();
        // A document may begin on the line of its marker.
        let documents = lines.chunk_by(|_, next| !next.starts_with("---"));
        let quoted = documents.flat_map(|document| {
            let is_secret = secret::may_be_in(document, has_other_kind);
            document.iter().map(move |&line| (!is_secret).then(|| line.to_owned()))
        });
        quoted.collect()
    }

    /// A spot in this file, or in the one from which a program made this part of it.
    pub(crate) fn place(self: &Arc<Self>, position: Position) -> Place {
        let origin = self.printed.as_ref().and_then(|printed| (printed.locator)(self, position));
        origin.unwrap_or_else(|| Place::new(self, position.line, position.column))
    }
}

/// The content is left out: it may be long, or secret.
impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.name).finish()
    }
}

impl Origin {
    /// The spot of a field such as `spec.containers[0].image`, or of the nearest thing that was written.
    pub fn place_of(&self, field: &str) -> Place {
        self.place(self.written.root().locate(field))
    }

    /// The spot of a node: a scalar's value, or else its key.
    pub(crate) fn place(&self, node: Node) -> Place {
        let is_written = node.scalar().is_some() && !node.text().is_empty();
        self.source.place(if is_written { node.span().start } else { node.position() })
    }

    /// See [`kmend_manifest::Origin::unparsed`].
    pub(crate) fn unparsed(&self) -> Origin {
        Origin { source: Arc::clone(&self.source), written: self.written.unparsed() }
    }

    pub(crate) fn item(&self, index: usize) -> Origin {
        Origin { source: Arc::clone(&self.source), written: self.written.item(index) }
    }
}
