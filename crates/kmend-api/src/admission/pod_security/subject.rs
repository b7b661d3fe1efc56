//! A Pod under judgement, and the phrases that name its parts.

use std::collections::BTreeSet;

use kmend_merge::tree::Value;

use crate::kinds::core::pod_spec::containers_of;
use crate::object::Read;

pub(super) struct Subject<'a> {
    pub(super) metadata: &'a Value,
    pub(super) spec: &'a Value,
    /// The release of the standard.
    pub(super) minor: u64,
    /// Whether the Pod has a user namespace of its own, and the standard trusts that to contain root.
    pub(super) is_contained: bool,
}

/// Who set something that is not allowed, and to what.
#[derive(Default)]
pub(super) struct Offence {
    pub(super) by_pod: bool,
    pub(super) containers: Vec<String>,
    pub(super) values: BTreeSet<String>,
}

impl Subject<'_> {
    /// What `find` holds against each container.
    pub(super) fn in_containers(&self, find: impl Fn(&Value) -> Vec<String>) -> Offence {
        let mut offence = Offence::default();
        for container in containers_of(self.spec) {
            let found = find(container);
            offence.containers.extend(found.first().map(|_| container["name"].text().to_owned()));
            offence.values.extend(found);
        }
        offence
    }

    /// The containers whose security context has a value at `path`, null if none, that `is_bad`.
    pub(super) fn containers_setting(&self, path: &str, is_bad: impl Fn(&Value) -> bool) -> Offence {
        self.in_containers(|container| bad_setting(container, path, &is_bad).into_iter().collect())
    }

    /// The same, and the Pod itself.
    pub(super) fn anyone_setting(&self, path: &str, is_bad: impl Fn(&Value) -> bool) -> Offence {
        let mut offence = self.containers_setting(path, &is_bad);
        let own = bad_setting(self.spec, path, &is_bad);
        offence.by_pod = own.is_some();
        offence.values.extend(own);
        offence
    }

    /// The containers that add a capability which is not among the `allowed`.
    pub(super) fn added_capabilities(&self, allowed: &[&str]) -> Option<String> {
        let offence = self.in_containers(|container| {
            let added = container.at("securityContext.capabilities.add").items().iter().map(Read::text);
            added.filter(|name| !allowed.contains(name)).map(str::to_owned).collect()
        });
        offence.says(format!("must not include {} in securityContext.capabilities.add", quoted(&offence.values)))
    }

    /// The containers that ask for `/proc` without its masks.
    pub(super) fn unmasked(&self) -> Option<String> {
        let offence = self.containers_setting("procMount", |mount| !mount.is_null() && mount != "Default");
        offence.says(format!("must not set securityContext.procMount to {}", quoted(&offence.values)))
    }

    /// Whoever asks for a seccomp profile that confines nothing.
    pub(super) fn unconfined(&self) -> Option<String> {
        let offence = self.anyone_setting("seccompProfile.type", is_loose_profile);
        offence.says(format!("must not set securityContext.seccompProfile.type to {}", quoted(&offence.values)))
    }
}

fn bad_setting(holder: &Value, path: &str, is_bad: impl Fn(&Value) -> bool) -> Option<String> {
    Some(holder["securityContext"].at(path)).filter(|value| is_bad(value)).map(|value| value.text().to_owned())
}

pub(super) fn is_loose_profile(kind: &Value) -> bool {
    !kind.is_null() && kind != "RuntimeDefault" && kind != "Localhost"
}

impl Offence {
    pub(super) fn offenders(&self) -> Vec<String> {
        let containers = (!self.containers.is_empty()).then(|| named("container", &self.containers));
        self.by_pod.then(|| "pod".to_owned()).into_iter().chain(containers).collect()
    }

    /// A sentence about the offenders, if there are any.
    pub(super) fn says(&self, predicate: impl AsRef<str>) -> Option<String> {
        let offenders = self.offenders();
        (!offenders.is_empty()).then(|| format!("{} {}", offenders.join(" and "), predicate.as_ref()))
    }
}

pub(super) fn quoted<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    words.into_iter().map(|word| format!("\"{word}\"")).collect::<Vec<_>>().join(", ")
}

pub(super) fn plural(noun: &str, count: usize) -> String {
    format!("{noun}{}", if count == 1 { "" } else { "s" })
}

/// As in `volumes "a", "b"`.
pub(super) fn named(noun: &str, names: &[String]) -> String {
    format!("{} {}", plural(noun, names.len()), quoted(names))
}

pub(super) fn uses(users: usize) -> &'static str {
    if users == 1 { "uses" } else { "use" }
}

/// The title of a rule that a Pod breaks, and how it does.
pub(super) type Breach = (String, String);

/// Each rule that has something to say.
pub(super) fn listed<'a>(rules: impl IntoIterator<Item = (&'a str, Option<String>)>) -> Vec<Breach> {
    rules.into_iter().filter_map(|(title, detail)| Some((title.to_owned(), detail?))).collect()
}
