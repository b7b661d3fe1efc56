//! Objects as values: reading, changing, normalising and comparing them, whatever their kind.
//!
//! In Kubernetes, Go's types and the codecs of `apimachinery` do this.

mod defaults;
pub(crate) mod equality;
mod erased;
pub(crate) mod fields;
mod image;
pub(crate) mod normalize;
pub(crate) mod protobuf;
pub(crate) mod quantity;
pub(crate) mod stored_form;

pub(crate) use defaults::{Defaulter, Defaults};
pub(crate) use erased::{Erased, RawData};
pub(crate) use fields::{Fields, Read, is_zero, take_managers};
pub use image::ImageReference;
pub(crate) use quantity::Quantity;
