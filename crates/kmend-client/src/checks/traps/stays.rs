//! The write succeeds, and the change does not happen.

use std::rc::Rc;

use kmend_merge::fields::{FieldSet, Path, Step};
use serde_json::Value;

use super::{Trap, Write, is_controller, named};
use crate::fields::spot::Side::{After, File};
use crate::fields::spot::Spot;
use crate::json::text;
use crate::object::last_applied;
use crate::session::Verb;

pub(super) const STRING_DATA: &str = "stringdata-not-pruned";

pub(super) fn find(write: &Write) -> Vec<Trap> {
    let rules = [string_data, service_account_alias, no_last_applied, co_owned, headless];
    rules.into_iter().filter_map(|rule| rule(write)).collect()
}

fn string_data(write: &Write) -> Option<Trap> {
    if !write.is("", &["Secret"]) || !matches!(write.verb, Verb::Apply | Verb::ServerSideApply) {
        return None;
    }
    let was_applied = |key: &str| {
        let path = Path::dotted("stringData").join(Step::field(key));
        write.last()["stringData"].get(key).is_some() || write.applier().is_some_and(|own| own.fields.contains(&path))
    };
    let is_dropped = |key: &str| write.file()["stringData"][key].is_null() && was_applied(key);
    write.live["data"].as_object()?.keys().find(|key| is_dropped(key))?;
    let mut kept = write.spot(&["data"]).children();
    kept.retain(|spot| spot.has(After) && !spot.has(File) && spot.key().is_some_and(is_dropped));
    let message = format!("a key that leaves `stringData` is never removed, so the Secret keeps {}", named(&kept)?);
    let fix = "remove it with a patch, and write the keys under `data`";
    Some(Trap::new(STRING_DATA, message, fix).about(write, &kept).run(write.unset(&kept)))
}

fn service_account_alias(write: &Write) -> Option<Trap> {
    let ways: [&[&str]; 2] = [&["spec", "template", "spec"], &["spec", "jobTemplate", "spec", "template", "spec"]];
    let way = ways[usize::from(write.is("batch", &["CronJob"]))];
    let names = |object: &Value| {
        let pod = way.iter().fold(object, |value, key| &value[key]);
        ["serviceAccountName", "serviceAccount"].map(|key| text(&pod[key]).to_owned())
    };
    let [account, _] = names(write.live);
    if account.is_empty() || write.is_custom() || names(write.file())[0] == account {
        return None;
    }
    let is_kept = names(write.merged()) == ["", &account] && (write.is_patch() || names(write.file())[1].is_empty());
    is_kept.then(|| {
        let message =
            format!("serviceAccountName is dropped, but comes back as {account} from its alias serviceAccount");
        let both = ["serviceAccountName", "serviceAccount"].map(|key| write.spot(way).child(key));
        let trap = Trap::new("service-account-alias", message, r#"set both fields to """#);
        trap.about(write, &both[..1]).run(write.unset(&both))
    })
}

fn no_last_applied(write: &Write) -> Option<Trap> {
    if write.verb != Verb::Apply || last_applied::of(write.live).is_some() {
        return None;
    }
    let mut omitted = write.omitted();
    omitted.retain(|spot| {
        write.managers().is_empty() || spot.owners(write.managers()).iter().any(|owner| !is_controller(owner))
    });
    let omitted = write.without_defaults(omitted);
    let message =
        format!("the object has no last-applied annotation, so what the file omits stays: {}", named(&omitted)?);
    let fix = "first run `kmend apply set-last-applied --create-annotation` with the old file";
    // What others have set would stay in any case.
    let mut from_a_file = omitted.clone();
    from_a_file.retain(|spot| {
        let owners = spot.owners(write.managers());
        let is_creator = |name: &str| matches!(name, "kubectl-create" | "kubectl-replace");
        !owners.is_empty() && owners.iter().all(|owner| is_creator(&owner.manager.name)) && !is_count(spot)
    });
    let fix = if from_a_file.is_empty() { fix.to_owned() } else { format!("{fix}, or remove what that file set") };
    Some(Trap::new("no-last-applied", message, fix).about(write, &omitted).run(write.unset(&from_a_file)))
}

fn co_owned(write: &Write) -> Option<Trap> {
    if write.verb != Verb::ServerSideApply || write.live["metadata"]["managedFields"][1].is_null() {
        return None;
    }
    let (own, mut kept, mut owners) = (write.applier()?, Vec::new(), Vec::new());
    let fields = write.former.iter().fold(FieldSet::clone(&own.fields), |all, entry| all.union(&entry.fields));
    write.root().walk(&mut |spot| {
        let path = spot.path();
        let is_ours = spot.has(After) && !spot.in_atom && fields.reaches(&path);
        // Whoever makes a map by an update owns it beside its keys, and each of those may go or stay by itself.
        let is_whole = if spot.key().is_some() { fields.ends_at(&path) } else { fields.contains(&path) };
        let is_dropped = is_ours && !spot.has(File) && is_whole && !write.is_string_data(spot);
        if is_dropped {
            let others = spot.owners(write.managers()).into_iter().filter(|owner| owner.manager != own.manager);
            let others: Vec<_> = others.map(|owner| owner.manager.name.as_str()).collect();
            kept.extend((!others.is_empty()).then(|| Rc::clone(spot)));
            owners.extend(others);
        }
        is_ours && !is_dropped
    });
    owners.sort_unstable();
    owners.dedup();
    let message =
        format!("the file drops {}, but that stays, since {} also owns it", named(&kept)?, owners.join(" or "));
    // A map that the file had empty is full of what others have put there.
    let is_others = |spot: &Spot| {
        let path = spot.path();
        spot.key().is_some() && spot.owners(write.managers()).iter().any(|owner| !owner.fields.ends_at(&path))
    };
    let removable: Vec<_> = kept.iter().filter(|spot| !is_count(spot) && !is_others(spot)).cloned().collect();
    let trap = Trap::new("co-owned-field-stays", message, "if it is to go, remove it with `kmend patch --unset`");
    Some(trap.about(write, &kept).run(write.unset(&removable)))
}

/// No command is suggested that removes a workload's replicas, since the default would scale it to 1.
fn is_count(spot: &Spot) -> bool {
    spot.keys() == ["spec", "replicas"]
}

fn headless(write: &Write) -> Option<Trap> {
    if !write.is("", &["Service"]) || write.live["spec"]["clusterIP"] != "None" || write.is_patch() {
        return None;
    }
    let spec = &write.file()["spec"];
    (text(&spec["clusterIP"]).is_empty() && spec["clusterIPs"][0].is_null() && spec["type"] != "ExternalName").then(
        || {
            let message = "the file has no `clusterIP: None`, but the Service stays headless".into();
            let fix = "delete it and create it again, as `kmend replace --force` does";
            Trap::new("stays-headless", message, fix).about(write, &[write.spot(&["spec", "clusterIP"])])
        },
    )
}
