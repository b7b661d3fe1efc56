//! Reading: which objects a request wants, and in what form.

mod filter;
mod options;
mod page;
mod present;
mod table;
mod token;
mod watch;

pub(crate) use options::Options;
pub(crate) use page::{Page, page};
pub(crate) use present::Presenter;
pub use watch::Watch;
