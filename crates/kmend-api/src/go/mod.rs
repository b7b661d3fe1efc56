//! Go's dialects: how its standard library reads and writes strings, times, durations, URLs, regular expressions and
//! certificates.
//!
//! The server's answers depend on these, and the Rust crates for the same jobs answer differently.

pub(crate) mod duration;
pub(crate) mod matcher;
pub(crate) mod quote;
pub(crate) mod regexp;
pub(crate) mod time;
pub(crate) mod types;
pub(crate) mod url;
pub(crate) mod x509;

pub(crate) use quote::Quoted;
