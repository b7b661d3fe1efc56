//! What the playground's page asks of kmend.
//!
//! The page sends a [`Scenario`]: a live object, and the writes that follow. Each write becomes kmend commands, which
//! are run on an API server in memory and also written out as a shell script. The answer tells of the last write.

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod answer;
#[cfg(target_family = "wasm")]
pub mod browser;
mod command;
mod listing;
mod player;
mod recorder;
mod saved;
mod scenario;
mod shell;
mod stages;
mod world;

pub use answer::Answer;
pub use player::Player;
pub use scenario::Scenario;
