//! kubectl's dialect of JSONPath, which is not that of RFC 9535.

mod error;
mod eval;
mod parse;
mod text;

use serde_json::Value;

pub use error::JsonPathError;
use eval::{Found, Search};
use parse::Part;
pub use text::to_go_text;

use crate::json::write::{to_json, to_json_pretty};

/// How many values a search may pass through: unions and ranges multiply, so a short template could fill all memory.
/// A large document allows more, for each byte of its JSON.
const USUAL_VALUES: usize = 100_000;
const VALUES_PER_BYTE: usize = 100;
const MOST_VALUES: usize = 20_000_000;

/// A template for `kubectl get -o jsonpath`: text, with expressions in braces.
///
/// Where kubectl visits a map's entries in a random order, this visits them by key.
///
/// ```
/// use kmend_manifest::JsonPath;
///
/// let pod = serde_json::json!({"containers": [{"name": "web", "port": 80}, {"name": "log"}]});
/// let names = JsonPath::parse(r#"{range .containers[*]}{.name}{"\n"}{end}"#)?;
/// assert_eq!(names.render(&pod)?, "web\nlog\n");
/// assert_eq!(JsonPath::parse("{.containers[?(@.port>1)].name}")?.find(&pod)?[0], "web");
/// # Ok::<(), kmend_manifest::JsonPathError>(())
/// ```
#[derive(Debug, Clone)]
pub struct JsonPath {
    parts: Vec<Part>,
    allow_missing_keys: bool,
}

impl JsonPath {
    /// Parses a template.
    pub fn parse(template: &str) -> Result<Self, JsonPathError> {
        Ok(Self { parts: parse::template(template)?, allow_missing_keys: true })
    }

    /// Parses one expression as `--sort-by` and `-o custom-columns` take it: its braces and first dot are optional.
    ///
    /// ```
    /// let name = kmend_manifest::JsonPath::parse_relaxed("metadata.name")?;
    /// assert_eq!(name.render(&serde_json::json!({"metadata": {"name": "web"}}))?, "web");
    /// # Ok::<(), kmend_manifest::JsonPathError>(())
    /// ```
    pub fn parse_relaxed(expression: &str) -> Result<Self, JsonPathError> {
        let inside = expression.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or(expression);
        if expression.is_empty() {
            return Self::parse("");
        }
        if inside.is_empty() || inside.contains(['{', '}']) {
            return Err(JsonPathError::Syntax(
                "unexpected path string, expected a 'name1.name2' or '.name1.name2' or '{name1.name2}' or '{.name1.name2}'"
                    .to_owned(),
            ));
        }
        Self::parse(&format!("{{.{}}}", inside.strip_prefix('.').filter(|rest| !rest.is_empty()).unwrap_or(inside)))
    }

    /// Sets whether a key that no object has gives nothing, as it does unless told otherwise, or an error.
    #[must_use]
    pub fn allow_missing_keys(self, allow: bool) -> Self {
        Self { allow_missing_keys: allow, ..self }
    }

    /// Every value that the template gives, in order, its own text included.
    pub fn find<'a>(&'a self, value: &'a Value) -> Result<Vec<&'a Value>, JsonPathError> {
        Ok(self.groups(value)?.into_iter().flatten().collect())
    }

    /// What `-o jsonpath` prints. An expression's values are parted by spaces; lists and maps are compact JSON.
    pub fn render(&self, value: &Value) -> Result<String, JsonPathError> {
        let spell = |value: &Value| match value {
            Value::Null | Value::Array(_) | Value::Object(_) => to_json(value),
            scalar => to_go_text(scalar),
        };
        Ok(self
            .groups(value)?
            .into_iter()
            .map(|group| group.into_iter().map(spell).collect::<Vec<_>>().join(" "))
            .collect())
    }

    /// What `-o jsonpath-as-json` prints: each expression's values as an indented list.
    pub fn render_json(&self, value: &Value) -> Result<String, JsonPathError> {
        Ok(self.groups(value)?.into_iter().map(|group| to_json_pretty(&group.into_iter().cloned().collect())).collect())
    }

    /// The values of each expression and piece of text, with ranges unrolled.
    fn groups<'a>(&'a self, value: &'a Value) -> Result<Vec<Found<'a>>, JsonPathError> {
        let search = |allowance| {
            let mut groups = Vec::new();
            Search::new(self.allow_missing_keys, allowance).parts(&self.parts, value, &mut groups).map(|()| groups)
        };
        match search(USUAL_VALUES) {
            Err(JsonPathError::TooMany) => {
                search((USUAL_VALUES + VALUES_PER_BYTE * to_json(value).len()).min(MOST_VALUES))
            }
            outcome => outcome,
        }
    }
}
