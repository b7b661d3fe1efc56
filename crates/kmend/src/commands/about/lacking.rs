//! The commands that kubectl has and kmend lacks.

use clap::error::{ContextKind, ContextValue};
use kmend_client::Error;

const ON_A_CLUSTER: &str = "use kubectl, on a cluster that runs Pods";
const FROM_A_FILE: &str = "write the object in a file, and use `kmend create -f`";
const BY_A_PATCH: &str = "use `kmend patch` or `kmend edit`";
const BY_KUBECTL: &str = "use kubectl, which also works against `kmend serve`";

/// The words before them, their names with spaces between, and what to do instead.
const LACKING: [(&str, &str, &str); 10] = [
    ("", "attach cp debug drain exec logs port-forward top", ON_A_CLUSTER),
    ("", "alpha certificate cluster-info config kuberc options plugin proxy wait", BY_KUBECTL),
    ("", "autoscale", FROM_A_FILE),
    ("", "describe", "use `kmend get -o yaml`, or `kmend blame`"),
    ("", "events", "use `kmend get events`"),
    ("", "kustomize", "use `kustomize build`, or give the folder to -k"),
    ("set", "selector subject", BY_A_PATCH),
    ("rollout", "history status undo", ON_A_CLUSTER),
    ("auth", "reconcile", "use `kmend apply`"),
    ("create", "cronjob cj ingress ing poddisruptionbudget pdb priorityclass pc quota resourcequota", FROM_A_FILE),
];

/// One line in place of clap's usage, if that is about such a command. `parent` gives the first word that was known.
pub(crate) fn lacking(usage: &clap::Error, parent: impl FnOnce() -> Option<String>) -> Option<Error> {
    let ContextValue::String(name) = usage.get(ContextKind::InvalidSubcommand)? else { return None };
    let parent = parent().unwrap_or_default();
    let is_meant = |before: &str, names: &str| {
        before.split(' ').next() == Some(&parent) && names.split(' ').any(|one| one == name)
    };
    let (before, _, instead) = LACKING.iter().find(|(before, names, _)| is_meant(before, names))?;
    let command = format!("{before} {name}");
    Some(Error::new(format!("kmend does not have kubectl's `{}`: {instead}", command.trim_start())))
}
