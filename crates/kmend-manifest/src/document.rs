//! A document of a file: its value, and where that came from.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use crate::node::{Excerpt, Node};
use crate::position::Position;

/// One document of a file.
#[derive(Debug, Clone)]
pub struct Document {
    value: Value,
    origin: Origin,
}

impl Document {
    pub(crate) fn new(value: Value, excerpt: Excerpt, intact: bool) -> Self {
        Self { value, origin: Origin { excerpt: Arc::new(excerpt), items: Vec::new(), intact } }
    }

    /// What it holds.
    pub fn value(&self) -> &Value {
        &self.value
    }

    /// Where it was written.
    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// What it holds.
    pub fn into_value(self) -> Value {
        self.value
    }

    /// What it holds, and where that was written.
    pub fn into_parts(self) -> (Value, Origin) {
        (self.value, self.origin)
    }
}

/// Where a value was written. It is cheap to keep and to clone: positions are worked out when first asked for.
///
/// ```
/// let list = kmend_manifest::read(b"kind: List\nitems:\n- kind: Pod\n- kind: Job\n").remove(0)?;
/// let job = list.origin().item(1);
/// assert_eq!(job.root().locate("kind").span().start.to_string(), "4:9");
/// # Ok::<(), kmend_manifest::Error>(())
/// ```
#[derive(Clone)]
pub struct Origin {
    excerpt: Arc<Excerpt>,
    /// The way down through the `items` of lists.
    items: Vec<usize>,
    intact: bool,
}

impl Origin {
    /// The top of the value.
    pub fn root(&self) -> Node<'_> {
        self.items.iter().fold(self.excerpt.root(), |list, &index| {
            list.get("items").and_then(|items| items.item(index)).unwrap_or(list)
        })
    }

    /// The origin of one of a `List`'s `items`.
    #[must_use]
    pub fn item(&self, index: usize) -> Self {
        Self { excerpt: Arc::clone(&self.excerpt), items: [&self.items[..], &[index]].concat(), intact: self.intact }
    }

    /// A clone to keep for long. It does not hold on to the positions that have been worked out, unless the other items
    /// of a `List` share them.
    #[must_use]
    pub fn unparsed(&self) -> Self {
        if self.items.is_empty() {
            Self { excerpt: Arc::new(self.excerpt.unparsed()), ..self.clone() }
        } else {
            self.clone()
        }
    }

    /// The text of the whole file, in which positions count. It always ends with a line feed.
    pub fn source(&self) -> &str {
        self.excerpt.source()
    }

    /// Whether the document surely has no repeated key, no key that was read as another type, and no
    /// [unread](Self::unread) text. Unlike a look at the nodes, this costs nothing.
    pub fn is_intact(&self) -> bool {
        self.intact
    }

    /// Where text begins that Kubernetes silently drops: after a `...`, or left of the document's first key.
    pub fn unread(&self) -> Option<Position> {
        self.excerpt.unread()
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Origin({})", self.root().position())
    }
}
