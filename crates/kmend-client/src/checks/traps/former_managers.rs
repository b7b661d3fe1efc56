//! Another tool deployed the object before, and what it set stays for good although the file omits it.

use kmend_merge::fields::FieldSet;
use kmend_merge::server_side::Entry;

use super::{Trap, Write, is_controller, named};
use crate::session::Verb;
use crate::verbs::apply::server_side;

pub(super) fn keeps_fields(write: &Write) -> Option<Trap> {
    if write.verb != Verb::ServerSideApply || write.managers().is_empty() {
        return None;
    }
    // An updater owns no names, and what is in the metadata says little of who deployed the object.
    let in_content = |fields: &FieldSet| {
        let is_content = |name: Option<&str>| !matches!(name, Some("apiVersion" | "kind" | "metadata"));
        fields.paths().iter().filter(|path| is_content(path.steps()[0].name())).count()
    };
    let file = FieldSet::of(write.file(), write.ty);
    let mut afterwards = write.managers().clone();
    afterwards.hand_over_client_side(write.manager());
    // A sidecar's injector or an autoscaler owns little of what the file sets. Whoever owns most of it had the same file.
    let is_former = |entry: &&Entry| {
        let is_applier = write.applier().is_some_and(|own| own.manager == entry.manager);
        let is_other = !is_applier && !is_controller(entry) && write.managers().iter().any(|one| one == *entry);
        is_other && 2 * in_content(&entry.fields.intersection(&file)) > in_content(&file)
    };
    let former = &afterwards.iter().find(is_former)?.manager.name;
    let mut stale = write.omitted();
    stale.retain(|spot| {
        let owners = spot.owners(write.managers());
        !owners.is_empty() && owners.iter().all(|owner| owner.manager.name == *former && !is_controller(owner))
    });
    let stale = write.without_defaults(stale);
    let message = format!("{former} wrote this object before, and keeps what the file omits: {}", named(&stale)?);
    let fix = format!("if {former} no longer writes to it, take over all that it owns");
    let flags = [format!("--take-over={former}"), format!("--field-manager={}", write.manager())];
    let flags = flags.iter().take(if write.manager() == server_side::MANAGER { 1 } else { 2 }).map(String::as_str);
    let flags: Vec<_> = ["--server-side"].into_iter().chain(flags).collect();
    let mut trap = Trap::new("former-manager-keeps-fields", message, fix);
    trap.finding.place = write.origin().map(|origin| origin.place_of("metadata.name"));
    Some(trap.run(write.session.and_then(|session| session.apply_command(write.item, &flags))))
}
