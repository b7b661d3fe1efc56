//! The journal of kmend's own writes, and taking a command back. kubectl has no counterpart.
//!
//! A [`Recorder`] stands in front of a cluster, and notes in a [`Journal`] each object before and after it is written.
//! [`list`] reads that, and [`undo`] reverses one command. `docs/history.md` describes the files.
//!
//! ```
//! use kmend_client::history::{self, Journal, Recorder, Reversal};
//! use kmend_client::{Selection, Session, Source, create};
//!
//! let (api, folder) = (kmend_api::Api::in_memory(), tempfile::tempdir()?);
//! let journal = Journal::new(folder.path(), &api);
//! let files = Selection::of([Source::new("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")]);
//! create::create(&Session::new(&Recorder::new(&api, &journal, "create")), &files, &Default::default())?;
//!
//! let recorder = Recorder::new(&api, &journal, "undo");
//! let mut undoing = history::undo(&Session::new(&recorder), &journal, &Default::default())?;
//! assert_eq!(undoing.results.remove(0)?.reversal, Reversal::Deleted);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod carry_out;
mod decide;
mod format;
mod journal;
mod list;
mod merge;
mod owners;
mod recorder;
mod running;
mod seen;
mod undo;

pub use self::format::State;
pub use self::journal::Journal;
pub use self::list::{Command, Deed, Query, Touched, list};
pub use self::recorder::Recorder;
pub use self::undo::{Options, Reversal, Undoing, Undone, undo};
