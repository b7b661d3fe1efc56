//! What depends on a Pod's operating system.

use super::lists::all_containers;
use crate::validation::{At, Fault, names};

pub(super) fn validate(spec: At) {
    let (os, shared) = (spec.field("os"), spec.field("securityContext"));
    let contexts = all_containers(spec).map(|container| container.field("securityContext"));
    let name = os.field("name");
    match name.str() {
        "" => name.missing(""),
        "linux" => {
            for context in [shared].into_iter().chain(contexts) {
                let options = context.field("windowsOptions");
                options.check(|options| options.forbidden("windows options cannot be set for a linux pod"));
            }
        }
        "windows" => {
            refuse(shared, &["appArmorProfile", "seLinuxOptions"]);
            refuse(spec, &["hostUsers", "hostPID", "hostIPC"]);
            refuse(shared, &["seccompProfile", "fsGroup", "fsGroupChangePolicy", "sysctls"]);
            refuse(spec, &["shareProcessNamespace"]);
            refuse(
                shared,
                &["runAsUser", "runAsGroup", "supplementalGroups", "supplementalGroupsPolicy", "seLinuxChangePolicy"],
            );
            for context in contexts {
                refuse(
                    context,
                    &["appArmorProfile", "seLinuxOptions", "seccompProfile", "capabilities", "readOnlyRootFilesystem"],
                );
                refuse(context, &["privileged", "allowPrivilegeEscalation", "procMount", "runAsUser", "runAsGroup"]);
            }
        }
        _ => name.reported_at(os).unsupported(&["linux", "windows"]),
    }
}

fn refuse(holder: At, names: &[&'static str]) {
    for name in names {
        holder.field(name).check(|field| field.forbidden("cannot be set for a windows pod"));
    }
}

pub(super) fn windows_options(options: At) {
    options.field("gmsaCredentialSpecName").format(names::dns_subdomain);
    let credentials = options.field("gmsaCredentialSpec");
    if credentials.value() == "" {
        credentials.invalid("gmsaCredentialSpec cannot be an empty string");
    } else if credentials.str().len() > 64 * 1024 {
        credentials.invalid("gmsaCredentialSpec size must be under 64 KiB");
    }
    options.field("runAsUserName").format(user_name);
}

/// `user` or `domain\user`.
fn user_name(text: &str) -> Vec<String> {
    let only = |problem: &str| vec![format!("runAsUserName {problem}")];
    let (domain, user) = text.split_once('\\').map_or((None, text), |(domain, user)| (Some(domain), user));
    if text.is_empty() {
        return only("cannot be an empty string");
    } else if text.contains(|letter: char| letter.is_ascii_control()) {
        return only("cannot contain control characters");
    } else if user.contains('\\') {
        return only("cannot contain more than one backslash");
    }
    let rules = [
        (domain.is_some_and(|domain| domain.len() >= 256), "Domain length must be under 256 characters"),
        (domain.is_some_and(|domain| !is_domain(domain)), "Domain doesn't match the NetBios nor the DNS format"),
        (user.is_empty(), "User cannot be empty"),
        (user.len() > 104, "User length must not be longer than 104 characters"),
        (!user.is_empty() && user.trim_matches(['.', ' ']).is_empty(), "User cannot contain only periods or spaces"),
        (
            user.contains(|letter| r#""/\:;|=,+*?<>@[]"#.contains(letter)),
            r#"User cannot contain the following characters: "/\:;|=,+*?<>@[]"#,
        ),
    ];
    rules.iter().filter(|(broken, _)| *broken).map(|(_, problem)| format!("runAsUserName's {problem}")).collect()
}

fn is_domain(text: &str) -> bool {
    let is_net_bios = (1..=15).contains(&text.chars().count())
        && !text.starts_with('.')
        && !text.contains(|letter| r#"\/:*?"<>|"#.contains(letter));
    is_net_bios || text.split('.').all(|label| names::dns_label(&label.to_ascii_lowercase()).is_empty())
}

/// Either all containers are processes of a Windows host, or none is.
pub(super) fn host_process(spec: At) {
    let setting = |holder: At| holder.value()["securityContext"]["windowsOptions"]["hostProcess"].as_bool();
    let (shared, mut on_host, mut others) = (setting(spec), false, false);
    for container in all_containers(spec) {
        let own = setting(container);
        if let Some((own, shared)) = own.zip(shared).filter(|(own, shared)| own != shared) {
            let place = container.under("securityContext.windowsOptions.hostProcess");
            let detail = format_args!("pod hostProcess value must be identical if both are specified, was {shared}");
            place.fault_showing(Fault::Invalid, own, detail);
        }
        *(if own.or(shared) == Some(true) { &mut on_host } else { &mut others }) = true;
    }
    if on_host && others {
        let detail = "If pod contains any hostProcess containers then all containers must be HostProcess containers";
        spec.fault_showing(Fault::Invalid, "", detail);
    }
    if on_host && !spec.field("hostNetwork").flag() {
        spec.field("hostNetwork").invalid("hostNetwork must be true if pod contains any hostProcess containers");
    }
}
