//! JSON Patch, merge patch, strategic merge patch and server-side apply, as Kubernetes computes them.

pub mod fields;
pub mod server_side;
mod value;

pub use kmend_schema as schema;
