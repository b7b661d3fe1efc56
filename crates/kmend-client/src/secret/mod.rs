//! Keeps a Secret's values out of what is shown. This module alone decides what is secret, for each of the four ways
//! in which a value could get out:
//!
//! - An object or a patch that is shown goes through [`mask`].
//! - The words of a cluster or of a merge go through [`Values`]. `Session` does that for every answer.
//! - A line of a file is quoted only if [`may_be_in`] denies that its document holds a Secret.
//! - A Secret that the journal records goes through [`withhold`].

mod files;
mod journal;
mod messages;
mod objects;
mod urls;

pub(crate) use self::files::may_be_in;
pub(crate) use self::journal::{WITHHOLDING, is_withheld, show_withheld, withhold};
pub(crate) use self::messages::{Values, is_written_by};
pub(crate) use self::objects::{StandIns, is_secret, mask, mask_at};
pub use self::urls::mask_url;

/// What is shown in place of a value.
const STARS: &str = "***";
