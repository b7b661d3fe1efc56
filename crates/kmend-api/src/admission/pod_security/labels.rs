//! The labels by which a namespace asks for a Pod Security standard.

use std::fmt;

use kmend_merge::tree::Value;

use crate::request::Cause;
use crate::validation::Fault;

pub(super) const PREFIX: &str = "pod-security.kubernetes.io/";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Privileged,
    Baseline,
    Restricted,
}

const LEVELS: [(&str, Level); 3] =
    [("privileged", Level::Privileged), ("baseline", Level::Baseline), ("restricted", Level::Restricted)];

/// A standard, as it was in one release.
#[derive(Clone, Copy)]
pub(super) struct Policy {
    pub(super) level: Level,
    /// The `x` of `v1.x`; `None` for `latest`.
    pub(super) minor: Option<u64>,
}

impl Policy {
    pub(super) fn enforced(labels: &Value) -> Policy {
        Policy::of_mode(labels, "enforce", Policy { level: Level::Privileged, minor: None })
    }

    /// Unless the labels say otherwise, what is enforced is warned of too.
    pub(super) fn warned_of(labels: &Value) -> Policy {
        let (enforced, has_own_level) = (Policy::enforced(labels), label(labels, "warn").is_some());
        Policy::of_mode(labels, "warn", Policy { minor: enforced.minor.filter(|_| !has_own_level), ..enforced })
    }

    fn of_mode(labels: &Value, mode: &str, otherwise: Policy) -> Policy {
        Policy {
            level: label(labels, mode).map_or(otherwise.level, |name| level(name).unwrap_or(Level::Restricted)),
            minor: label(labels, &[mode, "-version"].concat()).map_or(otherwise.minor, minor),
        }
    }
}

impl fmt::Display for Policy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = LEVELS[self.level as usize].0;
        match self.minor {
            Some(minor) => write!(f, "{name}:v1.{minor}"),
            None => write!(f, "{name}:latest"),
        }
    }
}

/// The labels whose values cannot be understood.
pub(super) fn faults(labels: &Value) -> Vec<Cause> {
    let fault = |name: &str, is_valid: fn(&str) -> bool, detail: &str| {
        let value = label(labels, name).filter(|value| !is_valid(value))?;
        Some(Fault::Invalid.at(format!("metadata.labels[{PREFIX}{name}]"), Some(&value.into()), detail))
    };
    let is_version = |text: &str| text == "latest" || minor(text).is_some();
    let of_mode = |mode| {
        [
            fault(mode, |name| level(name).is_some(), "must be one of privileged, baseline, restricted"),
            fault(&format!("{mode}-version"), is_version, r#"must be "latest" or "v1.x""#),
        ]
    };
    ["enforce", "audit", "warn"].into_iter().flat_map(of_mode).flatten().collect()
}

fn label<'a>(labels: &'a Value, name: &str) -> Option<&'a str> {
    labels.get([PREFIX, name].concat())?.as_str()
}

fn level(name: &str) -> Option<Level> {
    LEVELS.iter().find(|(known, _)| *known == name).map(|(_, level)| *level)
}

fn minor(version: &str) -> Option<u64> {
    version.strip_prefix("v1.").and_then(|digits| digits.parse().ok().filter(|minor: &u64| minor.to_string() == digits))
}
