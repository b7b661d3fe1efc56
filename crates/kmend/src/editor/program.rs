//! Starting the user's editor.

use std::env;
use std::path::Path;
use std::process::Command;

use kmend_client::Error;

/// Runs the editor on a file, and waits until it ends.
pub(super) fn run(path: &Path) -> Result<(), Error> {
    let chosen = ["KUBE_EDITOR", "EDITOR"].into_iter().flat_map(env::var).find(|editor| !editor.trim().is_empty());
    let editor = chosen.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.to_owned());
    match command(&editor, path).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(Error::new(format!("the editor {editor:?} failed, with {status}"))),
        Err(cause) => Err(Error::new(format!("cannot start the editor {editor:?}: {cause}"))
            .with_hint("name yours in KUBE_EDITOR or EDITOR")),
    }
}

/// As with kubectl, only a command line with quotes or backslashes goes through a shell.
#[cfg(not(windows))]
fn command(editor: &str, path: &Path) -> Command {
    if editor.contains(' ') && editor.contains(['"', '\'', '\\']) {
        let mut shell = Command::new(if Path::new("/bin/bash").exists() { "/bin/bash" } else { "sh" });
        shell.arg("-c").arg(format!("{editor} \"$0\"")).arg(path);
        return shell;
    }
    let mut words = editor.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).arg(path);
    command
}

/// Only cmd reads quotes as users write them here, and finds an editor that is a script, as `code` is.
#[cfg(windows)]
fn command(editor: &str, path: &Path) -> Command {
    use std::os::windows::process::CommandExt;

    let mut shell = Command::new("cmd");
    // As a variable's value, the path stays text even if it holds a `%`.
    shell.raw_arg(format!(r#"/D /S /C "{editor} "%KMEND_EDITED_FILE%"""#)).env("KMEND_EDITED_FILE", path);
    shell
}
