//! The flags that narrow or widen a list, beside its labels.

use clap::Args;
use kmend_client::Selection;

/// `--field-selector` and `-A`.
#[derive(Args)]
pub(crate) struct Scope {
    /// Only objects with these fields, such as status.phase=Running
    #[arg(long, value_name = "SELECTOR")]
    field_selector: Option<String>,

    /// Look in every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
}

impl Scope {
    pub(crate) fn of(&self, mut selection: Selection) -> Selection {
        (selection.fields, selection.all_namespaces) = (self.field_selector.clone(), self.all_namespaces);
        selection
    }
}
