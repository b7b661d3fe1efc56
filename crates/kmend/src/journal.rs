//! Whether writes are recorded, and in which folder. `docs/history.md` describes the places.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Args;
use etcetera::BaseStrategy;
use kmend_client::Error;

use crate::remote::file_name;
use crate::syntax::boolean;

/// So many stores, and as many clusters, keep their history. Each test server has an address of its own.
const MOST_TARGETS: usize = 100;

/// `--history`.
#[derive(Args)]
pub(crate) struct Recording {
    /// With =false, record none of this command's writes for `history` and `undo` [default: $KMEND_HISTORY, or true]
    #[arg(long, global = true, value_name = "true|false", value_parser = boolean)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    history: Option<bool>,
}

impl Recording {
    pub(crate) fn is_on(&self) -> Result<bool, Error> {
        match (self.history, std::env::var_os("KMEND_HISTORY").filter(|text| !text.is_empty())) {
            (None, Some(text)) => boolean(&text.to_string_lossy())
                .map_err(|cause| Error::new(format!("KMEND_HISTORY is {text:?}, and {cause}"))),
            (flag, _) => Ok(flag.unwrap_or(true)),
        }
    }
}

/// The folder of the journal of a real cluster, by its URL.
pub(crate) fn of_cluster(server: &str) -> Option<PathBuf> {
    Some(root()?.join("clusters").join(file_name(server)))
}

/// That of a local store. It is not in the store, whose files keep no value that has been deleted.
pub(crate) fn of_store(store: &Path) -> Option<PathBuf> {
    let store = fs::canonicalize(store).unwrap_or_else(|_| store.to_owned());
    Some(root()?.join("stores").join(file_name(&store.to_string_lossy())))
}

fn root() -> Option<PathBuf> {
    let base = etcetera::choose_base_strategy().ok()?;
    Some(base.state_dir().unwrap_or_else(|| base.data_dir()).join("kmend").join("history"))
}

/// Removes the journals beside a `new` one that have gone unwritten the longest, until few enough are left.
pub(crate) fn make_room_beside(new: &Path) {
    let listing = new.parent().and_then(|folder| fs::read_dir(folder).ok());
    let dated = |folder: fs::DirEntry| Some((folder.metadata().ok()?.modified().ok()?, folder.path()));
    let mut folders: Vec<_> = listing.into_iter().flatten().flatten().filter_map(dated).collect();
    folders.sort();
    for (_, folder) in folders.iter().rev().skip(MOST_TARGETS) {
        let _ = fs::remove_dir_all(folder);
    }
}
