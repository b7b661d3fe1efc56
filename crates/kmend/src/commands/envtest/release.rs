//! The release that a folder of `kmend envtest` stands for, which a file in it records.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::{env, fs};

use clap::Parser;
use kmend_api::Release;
use kmend_client::Error;

use super::flags::refused;
use crate::release::Choice;

const FILE: &str = "kmend-flags";

#[derive(Parser)]
#[command(no_binary_name = true)]
struct Recorded {
    #[command(flatten)]
    choice: Choice,
}

/// One flag a line. Empty if nothing is chosen.
pub(super) fn text(choice: &Choice) -> String {
    choice.naming().map(|(flag, value)| format!("{flag}={}\n", value.replace(char::is_whitespace, ""))).collect()
}

/// The file changes in one step, since other tests may be starting from it.
pub(super) fn record(folder: &Path, text: &str) -> io::Result<()> {
    if text.is_empty() {
        return fs::remove_file(folder.join(FILE)).or_else(|error| absent_as(error, ()));
    }
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    Ok(draft.persist(folder.join(FILE)).map(drop)?)
}

fn absent_as<T>(error: io::Error, value: T) -> io::Result<T> {
    if error.kind() == ErrorKind::NotFound { Ok(value) } else { Err(error) }
}

/// What the folder of this program's link records, or else what the environment says, and then these further gates.
pub(super) fn chosen(gates: &[String]) -> Result<Release, Error> {
    let file = Path::new(&env::args_os().next().unwrap_or_default()).with_file_name(FILE);
    let unreadable = |cause: &dyn std::fmt::Display| Error::new(format!("cannot read {file:?}: {cause}"));
    let text = fs::read_to_string(&file).or_else(|error| absent_as(error, String::new()));
    let recorded = Recorded::try_parse_from(text.map_err(|cause| unreadable(&cause))?.lines());
    let release = recorded.map_err(|usage| unreadable(&usage.kind()))?.choice.or_else(|| Ok(Release::NEWEST))?;
    release.with_gates(&gates.join(",")).map_err(|why| crate::release::refusal("--feature-gates", &why))
}

/// `--runtime-config` may only ask for API versions that the release and its gates serve anyway.
pub(super) fn check_runtime_config(release: Release, settings: &[String]) -> Result<(), Error> {
    let is_served = |setting: &&String| {
        let wanted = setting.strip_suffix("=true").unwrap_or(setting);
        release.resources().any(|resource| {
            [resource.api_version, &format!("{}/{}", resource.api_version, resource.plural), ""].contains(&wanted)
        })
    };
    match settings.iter().find(|setting| !is_served(setting)) {
        Some(setting) => Err(refused("kube-apiserver", &format!("--runtime-config={setting}"))),
        None => Ok(()),
    }
}
