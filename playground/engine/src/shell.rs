//! Commands as a script for a POSIX shell, in which the user's text stays text.

use std::fmt::Write as _;

use kmend_api::Release;
use kmend_client::{Item, Source};

use crate::command::{Command, address};

/// Runs the commands on a new store in a new folder, and prints the object. The subshell leaves the user's own folder
/// and variables as they are.
pub(crate) fn script(release: Release, commands: &[Command], shown: Option<&Item>) -> String {
    let mut script =
        "(\ncd \"$(mktemp -d)\" || exit\nunset KMEND_NAMESPACE KMEND_SAFE KMEND_FEATURE_GATES\n".to_owned();
    let _ = writeln!(script, "export KMEND_STORE=\"$PWD/store\" KMEND_KUBERNETES_VERSION={release}");
    for command in commands {
        let saving = command.file().map(|file| saving(file)).unwrap_or_default();
        let _ = writeln!(script, "\n{saving}{}", command.line());
    }
    if let Some(item) = shown {
        let _ = writeln!(script, "\nkmend get {} -o yaml --show-managed-fields", address(item));
    }
    script + ")\n"
}

/// The lines that write a file.
fn saving(file: &Source) -> String {
    let (name, text) = (file.name(), String::from_utf8_lossy(file.bytes()));
    if text.contains(is_unseen) {
        return format!("{} > {name}\n", printing(&text));
    }
    let mut end = "EOF".to_owned();
    while text.lines().any(|line| line.starts_with(&end)) {
        end.insert(0, '_');
    }
    format!("cat > {name} <<'{end}'\n{text}{end}\n")
}

/// One word.
pub(crate) fn quoted(word: &str) -> String {
    match shlex::try_quote(word) {
        Ok(quoted) if !word.contains(is_unseen) => quoted.into_owned(),
        _ => format!("\"$({})\"", printing(word)),
    }
}

/// A command that prints the text, and has none of its unseen characters.
fn printing(text: &str) -> String {
    let spelt = |letter: char| match letter {
        _ if is_unseen(letter) || matches!(letter, '\\' | '\'') => {
            letter.to_string().bytes().map(|byte| format!("\\0{byte:03o}")).collect()
        }
        _ => letter.to_string(),
    };
    format!("printf %b '{}'", text.chars().map(spelt).collect::<String>())
}

/// Whether a terminal would act on the character, or would not show it as it is.
fn is_unseen(letter: char) -> bool {
    letter.is_control() && letter != '\n'
        || matches!(letter, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}
