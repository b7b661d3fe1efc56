//! The command that runs beside the server.

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::Path;
use std::process::ExitStatus;

use kmend_client::Error;
use tokio::process::Command;

use super::signals::Signals;
use crate::console::Console;
use crate::context::SERVED_KUBECONFIG;
use crate::exit::Exit;

/// Runs a program to its end, and gives the status that a shell would. Signals are its to act on, so that it still has
/// the server while it tidies up.
pub(super) async fn run(
    program: &OsStr,
    arguments: &[OsString],
    kubeconfig: &Path,
    signals: &mut Signals,
    console: &Console,
) -> Result<Exit, Error> {
    let mut command = Command::new(program);
    command.args(arguments).env("KUBECONFIG", kubeconfig);
    // A `kmend` within the command goes to this server, unless the command itself names a store.
    command.env(SERVED_KUBECONFIG, kubeconfig).env_remove("KMEND_STORE");
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(cause) => {
            console.error(&Error::new(format!("cannot run {program:?}: {cause}")));
            return Ok(Exit::Child(if cause.kind() == ErrorKind::NotFound { 127 } else { 126 }));
        }
    };
    // Only now, so that the program has the limit that it would have had: some count on a low one.
    super::open_files::raise_limit();
    let status = loop {
        tokio::select! {
            status = child.wait() => break status,
            signal = signals.next() => Signals::pass_on(signal, &child),
        }
    };
    status.map(exit).map_err(|cause| Error::new(format!("cannot wait for {program:?}: {cause}")))
}

fn exit(status: ExitStatus) -> Exit {
    let code = status.code();
    #[cfg(unix)]
    let code = code.or_else(|| std::os::unix::process::ExitStatusExt::signal(&status).map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok()).map_or(Exit::Failure, Exit::Child)
}
