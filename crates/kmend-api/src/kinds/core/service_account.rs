//! ServiceAccount.

use crate::object::Fields;
use crate::request::Status;
use crate::strategy::{Context, Strategy};
use crate::validation::At;
use kmend_merge::tree::Value;

pub(crate) const SERVICE_ACCOUNT: Strategy =
    Strategy { prepare: keep_secret_names, validate: warn_of_account, delete_returns_object: true, ..Strategy::PLAIN };

fn keep_secret_names(account: &mut Fields, _: &mut Context) -> Result<(), Status> {
    account.each("secrets").for_each(|mut secret| secret.retain(|field| field == "name"));
    Ok(())
}

fn warn_of_account(account: At) {
    let enforced = account.field("metadata").field("annotations").key("kubernetes.io/enforce-mountable-secrets");
    if enforced.exists() && enforced.old().is_none_or(Value::is_null) {
        enforced.warn("deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets");
    }
}
