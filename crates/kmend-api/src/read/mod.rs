//! Reading: which objects a request wants, and in what form.

mod filter;
mod options;
mod page;
mod present;
mod token;

pub(crate) use options::Options;
pub(crate) use page::{Page, page};
pub(crate) use present::Presenter;
