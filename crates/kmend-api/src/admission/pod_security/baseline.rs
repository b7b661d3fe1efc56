//! The baseline standard, which closes the known ways to a node.

use std::collections::BTreeSet;

use kmend_merge::tree::Value;

use super::subject::{Breach, Subject, is_loose_profile, listed, named, plural, quoted, uses};
use crate::go::Quoted;
use crate::kinds::core::pod_spec::containers_of;
use crate::kinds::core::pod_spec::profiles::{APP_ARMOR_PREFIX, POD_SECCOMP, SECCOMP_PREFIX};
use crate::object::Read;

const CAPABILITIES: &str =
    "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";

/// The sysctls that are safe, each with the release since which it is.
const SYSCTLS: &[(&str, u64)] = &[
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_notsent_lowat", 37),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
];

/// Under the restricted standard, the rules that it has stricter forms of are left to it.
pub(super) fn breaches(pod: &Subject, is_restricted: bool) -> Vec<Breach> {
    let stands = |stricter_since: u64| !is_restricted || pod.minor < stricter_since;
    let is_on = |value: &Value| value.flag();
    let capabilities: Vec<&str> = CAPABILITIES.split(' ').collect();
    let (app_armor_title, app_armor) = app_armor(pod);
    listed([
        (app_armor_title.as_str(), app_armor),
        ("non-default capabilities", pod.added_capabilities(&capabilities).filter(|_| stands(22))),
        ("host namespaces", host_namespaces(pod.spec)),
        ("hostPath volumes", host_paths(pod.spec).filter(|_| stands(0))),
        ("hostPort", host_ports(pod)),
        ("probe or lifecycle host", probed_hosts(pod).filter(|_| pod.minor >= 34)),
        (
            "privileged",
            pod.containers_setting("privileged", is_on).says("must not set securityContext.privileged=true"),
        ),
        ("procMount", pod.unmasked().filter(|_| stands(35) && !pod.is_contained)),
        ("seLinuxOptions", se_linux(pod)),
        (
            "seccompProfile",
            if pod.minor < 19 { seccomp_annotations(pod) } else { pod.unconfined().filter(|_| stands(19)) },
        ),
        ("forbidden sysctls", sysctls(pod)),
        (
            "hostProcess",
            pod.anyone_setting("windowsOptions.hostProcess", is_on)
                .says("must not set securityContext.windowsOptions.hostProcess=true"),
        ),
    ])
}

fn any_of(words: Vec<&str>) -> Option<String> {
    (!words.is_empty()).then(|| words.join(", "))
}

fn app_armor(pod: &Subject) -> (String, Option<String>) {
    let offence = pod.anyone_setting("appArmorProfile.type", is_loose_profile);
    let is_loose = |profile: &str| !matches!(profile, "" | "runtime/default") && !profile.starts_with("localhost/");
    let mut annotations: Vec<String> = (pod.metadata["annotations"].entries())
        .filter(|(key, profile)| key.starts_with(APP_ARMOR_PREFIX) && is_loose(profile.text()))
        .map(|(key, profile)| format!("{key}={}", Quoted(profile.text())))
        .collect();
    annotations.sort_unstable();
    let mut offenders = offence.offenders();
    offenders.extend(annotations.first().map(|_| plural("annotation", annotations.len())));
    let values: Vec<&String> = offence.values.iter().chain(&annotations).collect();
    let title = plural("forbidden AppArmor profile", values.len());
    let detail = format!("{} must not set AppArmor profile type to {}", offenders.join(" and "), quoted(values));
    (title, offenders.first().map(|_| detail))
}

fn seccomp_annotations(pod: &Subject) -> Option<String> {
    let of_containers =
        containers_of(pod.spec).map(|container| format!("{SECCOMP_PREFIX}{}", container["name"].text()));
    let loose = |key: String| {
        let profile = pod.metadata["annotations"][&key].as_str()?;
        let confines = matches!(profile, "runtime/default" | "docker/default") || profile.starts_with("localhost/");
        (!confines).then(|| format!("{key}={}", Quoted(profile)))
    };
    let found: BTreeSet<String> = of_containers.chain([POD_SECCOMP.to_owned()]).filter_map(loose).collect();
    let listed = any_of(found.iter().map(String::as_str).collect())?;
    Some(format!("forbidden {} {listed}", plural("annotation", found.len())))
}

fn host_namespaces(spec: &Value) -> Option<String> {
    let shared = [("hostNetwork", "hostNetwork=true"), ("hostPID", "hostPID=true"), ("hostIPC", "hostIPC=true")];
    any_of(shared.into_iter().filter(|(name, _)| spec[name].flag()).map(|(_, words)| words).collect())
}

fn host_paths(spec: &Value) -> Option<String> {
    let volumes = spec["volumes"].items().iter().filter(|volume| volume.get("hostPath").is_some());
    let names: Vec<String> = volumes.map(|volume| volume["name"].text().to_owned()).collect();
    names.first().map(|_| named("volume", &names))
}

fn host_ports(pod: &Subject) -> Option<String> {
    let offence = pod.in_containers(|container| {
        container["ports"].items().iter().filter_map(|port| port.get("hostPort")).map(Value::to_string).collect()
    });
    let ports: Vec<&str> = offence.values.iter().map(String::as_str).collect();
    offence.says(format!("{} {} {}", uses(offence.containers.len()), plural("hostPort", ports.len()), ports.join(", ")))
}

fn probed_hosts(pod: &Subject) -> Option<String> {
    const HANDLERS: [&str; 5] =
        ["livenessProbe", "readinessProbe", "startupProbe", "lifecycle.postStart", "lifecycle.preStop"];
    let mut offence = pod.in_containers(|container| {
        let hosts = HANDLERS
            .iter()
            .flat_map(|handler| ["httpGet", "tcpSocket"].map(|action| &container.at(handler)[action]["host"]));
        hosts.filter_map(Value::as_str).map(str::to_owned).collect()
    });
    offence.containers.sort_unstable();
    let noun = plural("probe or lifecycle host", offence.values.len());
    offence.says(format!("{} {noun} {}", uses(offence.containers.len()), quoted(&offence.values)))
}

fn se_linux(pod: &Subject) -> Option<String> {
    let is_odd_type = |kind: &Value| match kind.text() {
        "" | "container_t" | "container_init_t" | "container_kvm_t" => false,
        other => other != "container_engine_t" || pod.minor < 31,
    };
    let is_set = |value: &Value| !value.is_null();
    let types = pod.anyone_setting("seLinuxOptions.type", is_odd_type).values;
    let mut details: Vec<String> =
        types.first().map(|_| format!("{} {}", plural("type", types.len()), quoted(&types))).into_iter().collect();
    for name in ["user", "role"] {
        if !pod.anyone_setting(&format!("seLinuxOptions.{name}"), is_set).values.is_empty() {
            details.push(format!("{name} may not be set"));
        }
    }
    let is_bad =
        |options: &Value| is_odd_type(&options["type"]) || is_set(&options["user"]) || is_set(&options["role"]);
    pod.anyone_setting("seLinuxOptions", is_bad)
        .says(format!("set forbidden securityContext.seLinuxOptions: {}", details.join("; ")))
}

fn sysctls(pod: &Subject) -> Option<String> {
    let is_safe = |name: &str| SYSCTLS.iter().any(|(safe, since)| *safe == name && pod.minor >= *since);
    let names = pod.spec.at("securityContext.sysctls").items().iter().map(|sysctl| sysctl["name"].text());
    any_of(names.filter(|name| !is_safe(name)).collect())
}
