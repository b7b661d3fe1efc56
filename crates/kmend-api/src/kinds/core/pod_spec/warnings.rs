//! What the server accepts in a Pod or a template, but warns of.

use foldhash::{HashMap, HashSet};
use kmend_merge::tree::Value;

use super::lists::all_containers;
use super::overlaps;
use super::placement::{PREFERRED, REQUIRED};
use super::profiles::{APP_ARMOR_ADVICE, APP_ARMOR_PREFIX, POD_SECCOMP, SECCOMP_PREFIX};
use crate::go::Quoted;
use crate::kinds::common::{amounts, claims, ip, node_labels, node_selector, repeats};
use crate::object::Read;
use crate::trace::Concern;
use crate::validation::{At, names};

const NO_SELECTOR: &str = "a null labelSelector results in matching no pod";

const OLD_ANNOTATIONS: &[(&str, &str, &str)] = &[
    ("scheduler.alpha.kubernetes.io/critical-pod", "1.16", "priorityClassName"),
    ("security.alpha.kubernetes.io/sysctls", "1.11", "sysctls"),
    ("security.alpha.kubernetes.io/unsafe-sysctls", "1.11", "sysctls"),
];

const OLD_SOURCES: &[(&str, &str, &str)] = &[
    ("photonPersistentDisk", "photonPersistentDisk", "deprecated in v1.11, non-functional in v1.16+"),
    ("gitRepo", "gitRepo", "deprecated in v1.11, and disabled by default in v1.33+"),
    ("scaleIO", "scaleIO", "deprecated in v1.16, non-functional in v1.22+"),
    ("flocker", "flocker", "deprecated in v1.22, non-functional in v1.25+"),
    ("storageos", "storageOS", "deprecated in v1.22, non-functional in v1.25+"),
    ("quobyte", "quobyte", "deprecated in v1.22, non-functional in v1.25+"),
    ("glusterfs", "glusterfs", "deprecated in v1.25, non-functional in v1.26+"),
    ("cephfs", "cephfs", "deprecated in v1.28, non-functional in v1.31+"),
    ("rbd", "rbd", "deprecated in v1.28, non-functional in v1.31+"),
];

/// `pod` is a Pod or a template.
pub(crate) fn warn(pod: At, is_template: bool) {
    let (annotations, spec) = (pod.field("metadata").field("annotations"), pod.field("spec"));
    placement(spec);
    for (key, version, field) in OLD_ANNOTATIONS {
        superseded(annotations, key, version, field);
    }
    spec.field("volumes").each(volume).each(overlaps::warn);
    for alias in repeats::repeats(spec.field("hostAliases"), |alias| alias.field("ip").str()) {
        alias
            .field("ip")
            .warn_of(Concern::RepeatedKey, format_args!("duplicate ip {}", Quoted(alias.field("ip").str())));
    }
    pull_secrets(spec.field("imagePullSecrets"));
    whole_bytes(spec.field("overhead"));
    seccomp(annotations, POD_SECCOMP, spec);
    for container in all_containers(spec) {
        annotations.check(|annotations| profiles(annotations, container, is_template));
        for side in ["limits", "requests"] {
            whole_bytes(container.field("resources").field(side));
        }
        hidden_variables(container.field("env"));
    }
    ports(spec);
    let grace = spec.field("terminationGracePeriodSeconds");
    if grace.int() < 0 {
        grace.warn("must be >= 0; negative values are invalid and will be treated as 1");
    }
    spec.field("affinity").check(pod_affinity);
    spec.field("dnsConfig").field("nameservers").each(ip::warn);
    spec.field("hostAliases").each(|alias| ip::warn(alias.field("ip")));
}

fn placement(spec: At) {
    for (key, value) in spec.field("nodeSelector").entries() {
        node_labels::advice(key).into_iter().for_each(|advice| value.warn(advice));
    }
    let affinity = spec.field("affinity").field("nodeAffinity");
    affinity.field(REQUIRED).field("nodeSelectorTerms").each(node_selector::warn_of_keys);
    for term in affinity.field(PREFERRED).items().map(|preferred| preferred.field("preference")) {
        node_selector::warn_of_keys(term);
        for value in term.field("matchExpressions").items().flat_map(|requirement| requirement.field("values").items())
        {
            for problem in names::label_value(value.str()) {
                value.warn(format_args!("{} is invalid, {problem}", value.str()));
            }
        }
    }
    for constraint in spec.field("topologySpreadConstraints").items() {
        node_selector::warn_of_key(constraint.field("topologyKey"));
        has_selector(constraint);
    }
}

fn pod_affinity(affinity: At) {
    for terms in [affinity.field("podAffinity"), affinity.field("podAntiAffinity")] {
        terms.field(REQUIRED).each(has_selector);
        terms.field(PREFERRED).each(|preferred| has_selector(preferred.field("podAffinityTerm")));
    }
}

fn has_selector(term: At) {
    if !term.field("labelSelector").exists() {
        term.field("labelSelector").warn(NO_SELECTOR);
    }
}

fn superseded(annotations: At, key: &str, version: &str, field: &str) {
    if annotations.value().get(key).is_some() {
        annotations.key(key).warn(format_args!("non-functional in v{version}+; use the \"{field}\" field instead"));
    }
}

fn seccomp(annotations: At, key: &str, holder: At) {
    if holder.value()["securityContext"]["seccompProfile"].is_null() {
        superseded(annotations, key, "1.27", "seccompProfile");
    }
}

/// A Pod is told of its AppArmor annotations as they are made into fields.
fn profiles(annotations: At, container: At, is_template: bool) {
    let name = container.field("name").str();
    seccomp(annotations, &format!("{SECCOMP_PREFIX}{name}"), container);
    let key = format!("{APP_ARMOR_PREFIX}{name}");
    let has_field = !container.value()["securityContext"]["appArmorProfile"].is_null();
    if is_template && !has_field {
        annotations.key(&key).check(|annotation| annotation.warn(APP_ARMOR_ADVICE));
    }
}

fn volume(volume: At) {
    for (_, shown, fate) in OLD_SOURCES.iter().filter(|source| volume.value().get(source.0).is_some()) {
        volume.under(shown).warn(fate);
    }
    volume
        .field("ephemeral")
        .check(|source| claims::warn_of_fractions(source.field("volumeClaimTemplate").field("spec")));
}

fn pull_secrets(secrets: At) {
    for secret in repeats::repeats(secrets, |secret| secret.field("name").str()) {
        secret
            .field("name")
            .warn_of(Concern::RepeatedKey, format_args!("duplicate name {}", Quoted(secret.field("name").str())));
    }
    for name in secrets.items().map(|secret| secret.field("name")).filter(|name| name.is_empty()) {
        name.warn("invalid empty name \"\"");
    }
}

fn whole_bytes(list: At) {
    for name in ["memory", "ephemeral-storage"].into_iter().filter(|name| list.value().get(name).is_some()) {
        amounts::warn_of_fraction(list.key(name));
    }
}

/// A variable may be given again to extend its earlier value.
fn hidden_variables(variables: At) {
    let mut seen = HashSet::default();
    for (index, variable) in variables.value().items().iter().enumerate() {
        let (name, value) = (variable["name"].text(), variable["value"].text());
        if !seen.insert(name) {
            let reference = format!("$({name})");
            if value == reference || !value.contains(&reference) {
                let name = Quoted(name);
                variables.index(index).warn_of(
                    Concern::RepeatedKey,
                    format_args!("hides previous definition of {name}, which may be dropped when using apply"),
                );
            }
        }
    }
}

fn ports(spec: At) {
    /// A warning names each pair of ports, so only the first few of one number are compared.
    const COMPARED: usize = 64;
    let (mut by_number, mut by_name) = (HashMap::<_, Vec<At>>::default(), HashMap::default());
    for port in all_containers(spec).flat_map(|container| container.field("ports").items()) {
        let this = port.value();
        if this.get("hostIP").is_some() && this.get("hostPort").is_none() {
            port.warn(format_args!(
                "hostIP set without hostPort: {{Name:{} HostPort:0 ContainerPort:{} Protocol:{} HostIP:{}}}",
                this["name"].text(),
                this["containerPort"],
                this["protocol"].text(),
                this["hostIP"].text()
            ));
        }
        let earlier = by_number.entry((this["containerPort"].int(), this["protocol"].text())).or_default();
        for other in earlier.iter().take(COMPARED) {
            if let Some(clash) = clash(this, other.value()) {
                let concern = if clash == "duplicate" { Concern::RepeatedKey } else { Concern::Other };
                port.warn_of(concern, format_args!("{clash} port definition with {}", other.path()));
            }
        }
        earlier.push(port);
        if let Some(name) = this["name"].as_str() {
            match by_name.get(name).copied().map(At::path) {
                Some(first) => port.warn(format_args!(
                    "duplicate port name {} with {first}, services and probes that select ports by name will \
                     use {first}",
                    Quoted(name)
                )),
                None => _ = by_name.insert(name, port),
            }
        }
    }
}

fn clash(a: &Value, b: &Value) -> Option<&'static str> {
    let same = |name: &str| a[name] == b[name];
    let one_lacks = |name: &str| a[name].is_null() || b[name].is_null();
    match () {
        () if same("hostIP") && same("hostPort") => Some("duplicate"),
        () if one_lacks("hostPort") => Some("overlapping"),
        () if same("hostPort") && one_lacks("hostIP") => Some("dangerously ambiguous"),
        () => None,
    }
}
