//! Security contexts.

use foldhash::HashSet;
use kmend_schema::Gate;

use super::lists::all_containers;
use super::{profiles, systems};
use crate::kinds::common::go_form;
use crate::object::Read;
use crate::validation::At;

fn id(id: At) {
    id.between(0, i32::MAX.into());
}

pub(super) fn of_container(context: At, spec: At) {
    id(context.field("runAsUser"));
    id(context.field("runAsGroup"));
    let mount = context.field("procMount").one_of(&["Default", "Unmasked"]);
    if mount.str() == "Unmasked" && spec.value()["hostUsers"] != false {
        mount.invalid("`hostUsers` must be false to use `Unmasked`");
    }
    context.field("seccompProfile").check(profiles::seccomp);
    if context.value()["allowPrivilegeEscalation"] == false {
        if context.field("privileged").flag() {
            go_form::invalid(context, "cannot set `allowPrivilegeEscalation` to false and `privileged` to true");
        }
        for _ in context.value().at("capabilities.add").items().iter().filter(|added| *added == "CAP_SYS_ADMIN") {
            go_form::invalid(
                context,
                "cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN",
            );
        }
    }
    context.field("windowsOptions").check(systems::windows_options);
    context.field("appArmorProfile").check(profiles::app_armor);
}

pub(super) fn of_pod(spec: At) {
    let context = spec.field("securityContext");
    for name in ["fsGroup", "runAsUser", "runAsGroup"] {
        id(context.field(name));
    }
    context.field("supplementalGroups").each(id);
    let shares = spec.reported_at(context).field("shareProcessNamespace");
    if shares.flag() && spec.field("hostPID").flag() {
        shares.invalid("ShareProcessNamespace and HostPID cannot both be enabled");
    }
    context.field("sysctls").check(|list| sysctls(list, spec));
    context.field("fsGroupChangePolicy").one_of(&["Always", "OnRootMismatch"]);
    context.field("seccompProfile").check(profiles::seccomp);
    context.field("windowsOptions").check(systems::windows_options);
    context.field("appArmorProfile").check(profiles::app_armor);
    context.field("supplementalGroupsPolicy").one_of(&["Merge", "Strict"]);
    let relabeling = context.field("seLinuxChangePolicy");
    let may_mount = spec.release().has(Gate::SELinuxMount) || relabeling.old().is_some_and(|old| !old.is_null());
    relabeling.one_of(if may_mount { &["MountOption", "Recursive"] } else { &["Recursive"] });
}

fn sysctls(sysctls: At, spec: At) {
    const PATTERN: &str = r"^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$";
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    let is_segment = |segment: &str| {
        segment.starts_with(is_plain)
            && segment.ends_with(is_plain)
            && segment.chars().all(|letter| is_plain(letter) || "-_".contains(letter))
    };
    let mut seen = HashSet::default();
    for name in sysctls.items().map(|sysctl| sysctl.field("name")) {
        if name.is_empty() {
            name.missing("");
        } else if name.str().len() > 253 || !name.str().split(['.', '/']).all(is_segment) {
            name.invalid(format_args!("must have at most 253 characters and match regex {PATTERN}"));
        } else if !seen.insert(name.str()) {
            name.duplicate();
        }
        if let Some(host) = host_namespace(name.str()).filter(|host| spec.field(host).flag()) {
            name.invalid(format_args!("may not be specified when '{host}' is true"));
        }
    }
}

/// The field that would make this sysctl the host's.
fn host_namespace(sysctl: &str) -> Option<&'static str> {
    const OF_IPC: [&str; 10] =
        ["sem", "shm", "shmall", "shmmax", "shmmni", "shm_rmid_forced", "msg", "msgmax", "msgmnb", "msgmni"];
    match sysctl.split(['.', '/']).collect::<Vec<_>>()[..] {
        ["net", _, ..] => Some("hostNetwork"),
        ["fs", "mqueue", _, ..] => Some("hostIPC"),
        ["kernel", name] if OF_IPC.contains(&name) => Some("hostIPC"),
        _ => None,
    }
}

/// A Pod with users of its own shares nothing else with the host.
pub(super) fn user_namespace(spec: At) {
    const WHEN: &str = "when `hostUsers` is false";
    if spec.value()["hostUsers"] != false {
        return;
    }
    for (name, shown) in [("hostNetwork", "hostNetwork"), ("hostPID", "HostPID"), ("hostIPC", "HostIPC")] {
        spec.field_as(name, shown).check(|shared| shared.forbidden(WHEN));
    }
    for container in all_containers(spec) {
        container.field("volumeDevices").check(|devices| devices.forbidden(WHEN));
    }
}
