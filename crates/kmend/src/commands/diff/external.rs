//! Comparing with the program that `KUBECTL_EXTERNAL_DIFF` names.

use std::process::Command;
use std::{fs, io};

use kmend_client::Error;

use crate::exit::Exit;

/// Writes each named pair of texts into two folders, and runs the program on those.
pub(super) fn compare(program: &str, pairs: impl Iterator<Item = (String, [String; 2])>) -> Result<Exit, Error> {
    let unwritable = |cause: io::Error| Error::new(format!("cannot write the files to compare: {cause}"));
    let folder = |prefix| tempfile::Builder::new().prefix(prefix).tempdir().map_err(unwritable);
    let folders = [folder("LIVE-")?, folder("MERGED-")?];
    for (name, texts) in pairs {
        for (folder, text) in folders.iter().zip(texts) {
            fs::write(folder.path().join(&name), text).map_err(unwritable)?;
        }
    }
    let mut words = program.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    let status = command.args(folders.iter().map(|folder| folder.path())).args(words).status();
    match status.map_err(|cause| Error::new(format!("cannot start {program:?}: {cause}")))?.code() {
        Some(code) => Ok(Exit::Child(code.try_into().unwrap_or(u8::MAX))),
        None => Err(Error::new(format!("{program:?} was ended by a signal"))),
    }
}
