//! Running the user's own programs: Kustomize, git, and the command of `--render`.

use std::io;
use std::process::Command;

use crate::error::Error;

/// No more lines than this are kept of a program's complaint. The cause comes last.
const MOST_LINES: usize = 20;

/// What a program printed.
pub(super) struct Printed {
    pub(super) output: Vec<u8>,
    /// The lines on its standard error.
    pub(super) remarks: Vec<String>,
}

/// Runs a program to its end, with no input unless `command` has some. Gives nothing if it is not installed.
/// `failure` begins the error, which goes on to quote the program.
pub(super) fn run(command: &mut Command, failure: &str) -> Result<Option<Printed>, Error> {
    let program = command.get_program().to_string_lossy().into_owned();
    let done = match command.output() {
        Ok(done) => done,
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(cause) => return Err(Error::new(format!("{failure}: cannot run {program}: {cause}"))),
    };
    let said = String::from_utf8_lossy(&done.stderr);
    let remarks: Vec<_> = said.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned).collect();
    if done.status.success() {
        return Ok(Some(Printed { output: done.stdout, remarks }));
    }
    let error = Error::new(format!("{failure}: {program} ended with {}", done.status));
    Err(remarks[remarks.len().saturating_sub(MOST_LINES)..].iter().fold(error, Error::with_note))
}
