//! Errors in the command line, which clap words and prints.

use clap::error::{ContextKind, ContextValue, ErrorKind};

use crate::prose::one_line;

/// Makes the words that an error repeats safe to print. Where the command `takes_secrets`, a stray word is most likely
/// part of a value that the shell has split, and is masked.
pub(crate) fn harmless(mut error: clap::Error, takes_secrets: bool) -> clap::Error {
    let is_stray = takes_secrets && error.kind() == ErrorKind::UnknownArgument;
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand] {
        let Some(ContextValue::String(word)) = error.get(kind) else { continue };
        let shown = if is_stray && !word.starts_with("--") {
            "***".to_owned()
        } else {
            one_line(&kmend_client::mask_url(word))
        };
        if shown != *word {
            error.insert(kind, ContextValue::String(shown));
            // A tip repeats the word.
            error.remove(ContextKind::Suggested);
        }
    }
    error
}
