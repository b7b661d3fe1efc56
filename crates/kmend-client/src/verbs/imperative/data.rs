//! `create configmap` and `create secret generic`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::pairs::{VARIABLES, is_key, key_and_value, variable};
use super::typed::named;
use crate::error::Error;
use crate::source::Source;

const LONGEST_KEY: usize = 253;

const KEYS: &str = "a key has up to 253 letters, digits, '-', '_' and '.'";

const LINE_ENDS: &str = "end the lines with LF or CRLF";

/// The digits of a name's hash, which can spell no word.
const HASH_DIGITS: &[u8; 16] = b"gh2k456789mbcdtf";

/// The keys and values of a ConfigMap or a Secret.
///
/// ```
/// let mut data = kmend_client::imperative::Data::default();
/// data.add_literal("colour=green")?;
/// assert_eq!(data.config_map("prefs", false)["data"]["colour"], "green");
/// assert_eq!(data.secret("prefs", "", false)["data"]["colour"], "Z3JlZW4=");
/// # Ok::<(), kmend_client::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Data(BTreeMap<String, Vec<u8>>);

impl Data {
    /// Adds `KEY=VALUE`. If that is malformed, any part of it may be the value, so an error quotes none.
    pub fn add_literal(&mut self, literal: &str) -> Result<(), Error> {
        let (key, value) = key_and_value(literal).ok_or_else(|| Error::new("--from-literal takes KEY=VALUE"))?;
        if !can_be_key(key) {
            return Err(Error::new("what stands before the = cannot be a key").with_hint(KEYS));
        }
        self.add(key, value.into())
    }

    /// Adds `FILE` under its name, `KEY=FILE`, or each plain file in `FOLDER`.
    pub fn add_file(&mut self, source: &str) -> Result<(), Error> {
        let (key, path) = match source.split('=').collect::<Vec<_>>()[..] {
            [path] => (None, Path::new(path)),
            [key, path] if !key.is_empty() && !path.is_empty() => (Some(key), Path::new(path)),
            _ => return Err(Error::new("--from-file takes FILE, KEY=FILE or FOLDER, with no other =")),
        };
        if !path.is_dir() {
            return self.read(key, path);
        }
        if key.is_some() {
            return Err(Error::new(format!("{path:?} is a folder, whose files are their own keys")));
        }
        let unreadable = |cause| Error::new(format!("cannot read {path:?}: {cause}"));
        for entry in fs::read_dir(path).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            if entry.file_type().map_err(unreadable)?.is_file() {
                self.read(None, &entry.path())?;
            }
        }
        Ok(())
    }

    /// Adds a file's lines of `KEY=VALUE`, and gives the warnings. A key alone takes its value from `look_up`.
    pub fn add_env_file(&mut self, file: &Arc<Source>, look_up: impl Fn(&str) -> String) -> Result<Vec<Error>, Error> {
        let mut warnings = Vec::new();
        for (number, line) in (1..).zip(file.text()?.split('\n')) {
            // Only LF ends a line, and one CR before it is dropped (case commands/env-files-and-their-line-ends).
            let line = line.strip_suffix('\r').unwrap_or(line).trim_start();
            // The line is named and not shown, for it may hold a secret.
            let place = || format!("line {number} of {}", file.name());
            let has_bare_cr = line.contains('\r');
            if has_bare_cr && warnings.is_empty() {
                let message = format!(
                    "{} has a bare CR: as with kubectl, that ends no line, and what follows it is no new key",
                    place()
                );
                warnings.push(Error::new(message).with_hint(LINE_ENDS));
            }
            if !line.is_empty() && !line.starts_with('#') {
                self.add_variable(line, &look_up).map_err(|error| {
                    has_bare_cr
                        .then_some(LINE_ENDS)
                        .into_iter()
                        .fold(error.with_note(format!("in {}", place())), Error::with_hint)
                })?;
            }
        }
        Ok(warnings)
    }

    fn add_variable(&mut self, line: &str, look_up: impl Fn(&str) -> String) -> Result<(), Error> {
        let is_variable = |name| variable(name).is_ok() && can_be_key(name);
        match line.split_once('=') {
            Some((key, value)) if is_variable(key) => self.add(key, value.into()),
            Some(_) => {
                Err(Error::new("what stands before the = cannot be the name of a variable").with_hint(VARIABLES))
            }
            None if is_variable(line) => self.add(line, look_up(line).into()),
            None => Err(Error::new("this is neither KEY=VALUE nor the name of a variable")),
        }
    }

    /// The ConfigMap, with whatever is not UTF-8 in `binaryData`. If `hashed`, its name ends in a hash of its content.
    pub fn config_map(&self, name: &str, hashed: bool) -> Value {
        let mut content = json!({"kind": "ConfigMap", "name": name, "data": {}});
        for (key, bytes) in &self.0 {
            match str::from_utf8(bytes) {
                Ok(text) => content["data"][key] = text.into(),
                Err(_) => content["binaryData"][key] = STANDARD.encode(bytes).into(),
            }
        }
        object("ConfigMap", name, content, hashed)
    }

    /// The Secret of type `ty`, which may be empty. If `hashed`, its name ends in a hash of its content.
    pub fn secret(&self, name: &str, ty: &str, hashed: bool) -> Value {
        let data: Value = self.0.iter().map(|(key, bytes)| (key, STANDARD.encode(bytes))).collect();
        object("Secret", name, json!({"kind": "Secret", "name": name, "type": ty, "data": data}), hashed)
    }

    fn read(&mut self, key: Option<&str>, path: &Path) -> Result<(), Error> {
        let bytes = Source::read(path)?.bytes().to_vec();
        self.add(key.unwrap_or(&path.file_name().unwrap_or_default().to_string_lossy()), bytes)
    }

    pub(super) fn add(&mut self, key: &str, value: Vec<u8>) -> Result<(), Error> {
        if !can_be_key(key) {
            let error = Error::new(format!("{key:?} cannot be a key")).with_hint(KEYS);
            return Err(error.with_hint("give a file another by --from-file=KEY=FILE"));
        }
        match self.0.insert(key.to_owned(), value) {
            Some(_) => Err(Error::new(format!("the key {key:?} is given twice"))),
            None => Ok(()),
        }
    }
}

fn can_be_key(text: &str) -> bool {
    is_key(text) && text.len() <= LONGEST_KEY
}

/// The values are left out: they may be secret.
impl std::fmt::Debug for Data {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// The object with these fields. `content` also has the kind and the name, since they count for the hash.
fn object(kind: &str, name: &str, mut content: Value, hashed: bool) -> Value {
    let mut name = name.to_owned();
    if hashed {
        let hash = Sha256::digest(kmend_manifest::to_json(&content));
        let digits = hash[..5].iter().flat_map(|byte| [byte >> 4, byte & 15]);
        name.push('-');
        name.extend(digits.map(|digit| char::from(HASH_DIGITS[usize::from(digit)])));
    }
    let mut object = named("v1", kind, &name);
    for field in ["data", "binaryData", "type"] {
        if let Some(value) = content.get_mut(field) {
            object[field] = value.take();
        }
    }
    object
}
