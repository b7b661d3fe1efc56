//! The types of patch, as flags name them.

use clap::ValueEnum;

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum PatchType {
    Strategic,
    Merge,
    Json,
}

impl From<PatchType> for kmend_api::PatchType {
    fn from(named: PatchType) -> Self {
        match named {
            PatchType::Strategic => Self::Strategic,
            PatchType::Merge => Self::Merge,
            PatchType::Json => Self::Json,
        }
    }
}
