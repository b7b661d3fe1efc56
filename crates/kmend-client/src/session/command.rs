//! The shell lines that advice suggests. Each names the session's target and the object's namespace, and quotes every
//! word, so that it can be pasted.

use super::Session;
use crate::object::item::Item;

/// How a shell line reaches a session's target.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Invocation {
    /// The words before the verb, such as `kmend`, or `kubectl` and `mend`.
    pub program: Vec<String>,
    /// The flags that name the target, each with its value: `("--context", "prod")`.
    pub target: Vec<(&'static str, String)>,
}

impl<'a> Session<'a> {
    /// Says by which flags a shell line applies the same files, such as `-f` and `deploy/`. Without them, advice
    /// suggests no apply.
    pub fn with_apply_flags(self, flags: Vec<String>) -> Session<'a> {
        Session { apply_flags: flags, ..self }
    }

    /// The line that applies the files, of which `item` is one object, with further flags.
    pub(crate) fn apply_command(&self, item: &Item, rest: &[&str]) -> Option<String> {
        let flags = Some(&self.apply_flags).filter(|flags| !flags.is_empty())?.iter().map(String::as_str);
        // With `-n`, a file may name no other namespace.
        let is_needed = self.enforces_namespace() || item.namespace == self.namespace() && item.namespace != "default";
        let words: Vec<_> = ["apply"].into_iter().chain(flags).chain(rest.iter().copied()).collect();
        self.command(&words, Some(("-n", self.namespace())).filter(|_| is_needed))
    }

    /// The line that runs `verb` on an object. A word of `rest` that begins with `-` is taken for a flag.
    pub(crate) fn command_on(&self, item: &Item, verb: &str, rest: &[&str]) -> Option<String> {
        let name = item.to_string();
        let namespace = Some(("-n", item.namespace.as_str())).filter(|_| item.resource.namespaced);
        self.command(&[&verb.split(' ').collect::<Vec<_>>(), &[name.as_str()][..], rest].concat(), namespace)
    }

    /// The line with these words. There is none if the target is not known, or if a word has a character that a
    /// terminal would not show as it is.
    pub(crate) fn command(&self, words: &[&str], flag: Option<(&str, &str)>) -> Option<String> {
        let Invocation { program, target } = self.invocation.as_ref()?;
        let flags = flag.into_iter().chain(target.iter().map(|(flag, value)| (*flag, value.as_str())));
        let flags = flags.map(|(flag, value)| {
            let joint = if value.starts_with('-') { '=' } else { ' ' };
            Some(format!("{flag}{joint}{}", quoted(value)?))
        });
        let words = program.iter().map(String::as_str).chain(words.iter().copied()).map(|word| {
            // shlex would put the whole of `--type=merge` in quotes.
            match word.split_once('=').filter(|(flag, _)| flag.bytes().all(|c| c == b'-' || c.is_ascii_alphabetic())) {
                Some((flag, value)) if flag.starts_with("--") => Some(format!("{flag}={}", quoted(value)?)),
                _ => quoted(word),
            }
        });
        Some(words.chain(flags).collect::<Option<Vec<_>>>()?.join(" "))
    }
}

fn quoted(word: &str) -> Option<String> {
    let is_unseen = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    shlex::try_quote(word).ok().filter(|_| !word.contains(is_unseen)).map(Into::into)
}
