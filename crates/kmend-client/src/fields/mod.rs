//! An object field by field, across the versions of it that bear on a write. `plan`, `blame` and the checks read these.

pub(crate) mod change;
pub(crate) mod defaults;
pub(crate) mod options;
pub(crate) mod path;
pub(crate) mod spot;
