//! The changes that `set env` makes to a container's variables.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde_json::{Value, json};

use super::pairs::{split_where, variable};
use super::setting::typed;
use crate::error::Error;
use crate::input::selection::Selection;
use crate::json::{entries, take_entries, text};
use crate::object::item::Item;
use crate::session::Session;
use crate::source::Source;

/// Variables to set and to remove.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Variables {
    /// The names of the containers to change, in which `*` stands for any text. All of them, at first.
    pub containers: String,
    /// Whether a variable that has another value may be changed. True at first.
    pub overwrite: bool,
    /// Of two with one name, the first counts.
    set: Vec<Value>,
    removed: Vec<String>,
    has_arguments: bool,
}

impl Variables {
    /// Parts the words that name objects from the changes after them, which are `NAME=VALUE`, `NAME-` or `-`.
    pub fn split_arguments(words: &[String]) -> Result<(&[String], &[String]), Error> {
        split_where(
            words,
            |word| word.ends_with('-') || word.rfind('=').is_some_and(|at| at > 0),
            "NAME=VALUE nor NAME-",
        )
    }

    /// Reads the values of `-e`, and then the arguments. A `-` among them stands for the lines that `input` gives.
    pub fn parse(
        flags: &[String],
        arguments: &[String],
        mut input: impl FnMut() -> Result<Arc<Source>, Error>,
        warn: &dyn Fn(&str),
    ) -> Result<Variables, Error> {
        let (mut set, mut removed, mut given) = (Vec::new(), Vec::new(), HashSet::new());
        let plain = |(name, value): (&str, &str)| json!({"name": name, "value": value});
        for word in flags.iter().chain(arguments) {
            match (word.split_once('='), word.strip_suffix('-')) {
                (Some((name, value)), _) => {
                    given.insert(variable(name)?);
                    set.push(plain((name, value)));
                }
                (None, Some("")) => set.extend(lines(&input()?.text()?, warn).map(plain)),
                (None, Some(name)) => removed.push(name.to_owned()),
                (None, None) => return Err(Error::new(format!("{word:?} is neither NAME=VALUE nor NAME-"))),
            }
        }
        if let Some(both) = removed.iter().find(|name| given.contains(name.as_str())) {
            return Err(Error::new(format!("{both} cannot be both set and removed")));
        }
        Ok(Variables { containers: "*".into(), overwrite: true, set, removed, has_arguments: !arguments.is_empty() })
    }

    /// Adds a reference to each key of the selected ConfigMaps or Secrets, in order of key. If `keys` has any, only
    /// those count.
    pub fn import(&mut self, session: &Session, from: &Selection, keys: &[String]) -> Result<(), Error> {
        for source in typed(session.fetch(from, None)?)? {
            let reference = match (source.resource.group.as_str(), source.resource.kind.as_str()) {
                ("", "ConfigMap") => "configMapKeyRef",
                ("", "Secret") => "secretKeyRef",
                _ => return Err(Error::new(format!("--from takes a ConfigMap or a Secret, and not {source}"))),
            };
            let data = &source.object["data"];
            for absent in keys.iter().filter(|key| data.get(key).is_none()) {
                session.warn(&format!("{source} has no key {absent:?} in its data"));
            }
            let mut own: Vec<&String> = data.as_object().into_iter().flat_map(|data| data.keys()).collect();
            own.sort();
            for key in own.into_iter().filter(|key| keys.is_empty() || keys.contains(key)) {
                let name = key.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_ascii_uppercase();
                if name != *key {
                    session.warn(&format!("the key {key} becomes the variable {name}"));
                }
                self.set.push(json!({"name": name, "valueFrom": {reference: {"name": source.name, "key": key}}}));
            }
        }
        Ok(())
    }

    /// Puts a text before the name of each variable that is set so far.
    pub fn add_prefix(&mut self, prefix: &str) {
        for variable in &mut self.set {
            variable["name"] = format!("{prefix}{}", text(&variable["name"])).into();
        }
    }

    /// Whether it sets and removes nothing.
    pub fn is_empty(&self) -> bool {
        self.set.is_empty() && self.removed.is_empty()
    }

    /// Whether kubectl would call the command empty, which it notices only after its first write.
    pub(super) fn fails_late(&self) -> bool {
        self.set.is_empty() && !self.has_arguments
    }

    /// A variable that is set again keeps its place and loses its twins, and a new one goes last.
    pub(super) fn change(&self, item: &Item, container: &mut Value) -> Result<(), Error> {
        if !self.overwrite {
            let present = first_by_name(entries(&container["env"]));
            let differs =
                |new: &&Value| present.get(name(new)).is_some_and(|old| text(&old["value"]) != text(&new["value"]));
            if let Some(new) = self.set.iter().find(differs) {
                let (variable, container) = (name(new), name(container));
                let error = Error::new(format!("{variable} has another value in the container {container} of {item}"));
                return Err(error.with_hint("to change it, leave --overwrite=false out"));
            }
        }
        let (old, new) = (take_entries(container, "env"), first_by_name(&self.set));
        let mut done: HashSet<&str> = self.removed.iter().map(String::as_str).collect();
        let kept = old.iter().chain(&self.set).filter_map(|variable| match new.get(name(variable)) {
            Some(&new) => done.insert(name(new)).then_some(new),
            None => (!done.contains(name(variable))).then_some(variable),
        });
        container["env"] = kept.cloned().collect();
        Ok(())
    }
}

/// The names and values in some lines. As with kubectl, a `#` begins a comment even within a value, and a line without
/// `=` is passed over. A warning names a line and does not show it, for it may hold a secret.
fn lines<'t>(text: &'t str, warn: &dyn Fn(&str)) -> impl Iterator<Item = (&'t str, &'t str)> {
    (1..).zip(text.lines()).filter_map(move |(number, line)| {
        if line.contains('\r') {
            warn(&format!("line {number} of the variables has a bare CR: as with kubectl, that ends no line"));
        }
        let (kept, has_comment) = line.split_once('#').map_or((line, false), |(kept, _)| (kept, true));
        let pair = kept.split_once('=')?;
        if has_comment && !kept.ends_with(char::is_whitespace) {
            warn(&format!("as with kubectl, the value in line {number} ends at its #; give it as an argument instead"));
        }
        Some(pair)
    })
}

fn name(named: &Value) -> &str {
    text(&named["name"])
}

fn first_by_name(variables: &[Value]) -> HashMap<&str, &Value> {
    variables.iter().rev().map(|variable| (name(variable), variable)).collect()
}
