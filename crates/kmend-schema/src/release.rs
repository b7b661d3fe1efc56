//! A Kubernetes release, as a value.

use std::fmt;
use std::str::FromStr;

use crate::{Gate, Resource, Type, table};

/// A Kubernetes release: its types, its resources and its feature gates. The default is [`Release::NEWEST`].
///
/// ```
/// use kmend_schema::{Gate, Release};
///
/// let release: Release = "1.34".parse()?;
/// assert!(!release.has(Gate::ImageVolume));
/// assert!(release.with_gates("ImageVolume=true")?.has(Gate::ImageVolume));
/// assert!(release.kind("resource.k8s.io/v1", "DeviceTaintRule").is_none());
/// # Ok::<(), kmend_schema::ReleaseError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Release {
    minor: u8,
    patch: u16,
    gates: u128,
}

/// Why a release cannot be chosen.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReleaseError {
    /// The text is no version.
    #[error("{0:?} is no Kubernetes version; write it as in {newest}", newest = Release::NEWEST)]
    Malformed(String),
    /// The version is older or newer than those that kmend knows.
    #[error("kmend knows Kubernetes {} to {}, and not {version}", Release::ALL[0], Release::NEWEST)]
    OutOfRange {
        /// The major and minor version that was asked for.
        version: String,
        /// The known release that is closest to it.
        nearest: Release,
    },
    /// A part of the list of gates is not `NAME=true` or `NAME=false`.
    #[error("{0:?} does not set a feature gate; write NAME=true or NAME=false")]
    MalformedGate(String),
    /// kmend knows no gate of this name.
    #[error("kmend does not know the feature gate {0:?}")]
    UnknownGate(String),
    /// The gate came with a later release.
    #[error("Kubernetes {release} has no feature gate {}; it came with 1.{}", gate.name(), gate.life().known_from)]
    LaterGate {
        /// The gate that was set.
        gate: Gate,
        /// The release that lacks it.
        release: Release,
    },
    /// The gate is always on in this release.
    #[error("the feature gate {} cannot be turned off since Kubernetes 1.{}", .0.name(), .0.life().locked_from)]
    LockedGate(Gate),
    /// kmend lacks the rules that the gate turns on.
    #[error("kmend cannot turn the feature gate {} on: it lacks the rules of that feature", .0.name())]
    UnbuiltGate(Gate),
}

impl ReleaseError {
    /// The release to go on with: the nearest to a version that is out of range, and else the newest.
    pub fn nearest(&self) -> Release {
        if let ReleaseError::OutOfRange { nearest, .. } = self { *nearest } else { Release::NEWEST }
    }
}

impl Release {
    /// Kubernetes 1.34.
    pub const V1_34: Release = Release::new(34, 3);
    /// Kubernetes 1.35.
    pub const V1_35: Release = Release::new(35, 7);
    /// Kubernetes 1.36.
    pub const V1_36: Release = Release::new(36, 3);
    /// Kubernetes 1.37.
    pub const V1_37: Release = Release::new(37, 0);
    /// Every release with its own gates, from the oldest.
    pub const ALL: &[Release] = &[Release::V1_34, Release::V1_35, Release::V1_36, Release::V1_37];
    /// The newest release that kmend knows.
    pub const NEWEST: Release = Release::ALL[Release::ALL.len() - 1];

    const fn new(minor: u8, patch: u16) -> Release {
        let (mut gates, mut at) = (0, 0);
        while at < Gate::ALL.len() {
            if Gate::ALL[at].life().on_from <= minor {
                gates |= Gate::ALL[at].bit();
            }
            at += 1;
        }
        // The only default that a patch release has changed.
        if minor == 35 && patch < 4 {
            gates |= Gate::MaxUnavailableStatefulSet.bit();
        }
        Release { minor, patch, gates }
    }

    /// The second number of its version: 37 for 1.37.
    #[inline]
    pub const fn minor(self) -> u8 {
        self.minor
    }

    /// Its whole version, such as `1.37.0`. `Display` leaves out the last number.
    pub fn version(self) -> String {
        format!("{self}.{}", self.patch)
    }

    /// Whether a gate is on.
    #[inline]
    pub const fn has(self, gate: Gate) -> bool {
        self.gates & gate.bit() != 0
    }

    /// The same release with a gate on or off.
    pub fn with_gate(self, gate: Gate, is_on: bool) -> Result<Release, ReleaseError> {
        match is_on {
            _ if gate.life().known_from > self.minor => Err(ReleaseError::LaterGate { gate, release: self }),
            true if !gate.can_be_on() => Err(ReleaseError::UnbuiltGate(gate)),
            false if gate.life().locked_from <= self.minor => Err(ReleaseError::LockedGate(gate)),
            true => Ok(Release { gates: self.gates | gate.bit(), ..self }),
            false => Ok(Release { gates: self.gates & !gate.bit(), ..self }),
        }
    }

    /// The same release with the gates of a list such as `ImageVolume=true,EnvFiles=false`, as kube-apiserver takes it.
    pub fn with_gates(self, list: &str) -> Result<Release, ReleaseError> {
        list.split(',').map(str::trim).filter(|setting| !setting.is_empty()).try_fold(self, |release, setting| {
            let (name, is_on) = match setting.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
                Some((name, "true" | "True" | "TRUE" | "t" | "T" | "1")) => (name, true),
                Some((name, "false" | "False" | "FALSE" | "f" | "F" | "0")) => (name, false),
                _ => return Err(ReleaseError::MalformedGate(setting.to_owned())),
            };
            let name = name.strip_prefix("kube:").unwrap_or(name);
            release.with_gate(Gate::named(name).ok_or_else(|| ReleaseError::UnknownGate(name.to_owned()))?, is_on)
        })
    }

    /// The type with this OpenAPI name, such as `io.k8s.api.core.v1.PodSpec`.
    pub fn named(self, name: &str) -> Option<&'static Type> {
        table::named(self.minor, name)
    }

    /// The type of the objects with this `apiVersion` and `kind`.
    pub fn kind(self, api_version: &str, kind: &str) -> Option<&'static Type> {
        table::kind(self.minor, api_version, kind)
    }

    /// Every `apiVersion` and `kind` that has a type, lists and options among them.
    pub fn kinds(self) -> impl Iterator<Item = (&'static str, &'static str, &'static Type)> {
        table::kinds(self.minor)
    }

    /// Every named type, sorted by name.
    pub fn types(self) -> impl Iterator<Item = &'static Type> {
        table::types(self.minor)
    }

    /// Every resource that it serves, with groups and versions in discovery's order of preference.
    pub fn resources(self) -> impl Iterator<Item = &'static Resource> + Clone {
        table::resources(self.minor).iter().filter(move |resource| resource.gate.is_none_or(|gate| self.has(gate)))
    }

    /// The resource that serves this `apiVersion` and `kind`.
    pub fn resource(self, api_version: &str, kind: &str) -> Option<&'static Resource> {
        self.resources().find(|resource| resource.kind == kind && resource.api_version == api_version)
    }
}

impl Default for Release {
    fn default() -> Release {
        Release::NEWEST
    }
}

/// Reads `1.36`, `v1.36.2`, and what a cluster says of itself, such as `v1.36.2-gke.100` or `1.36+`.
impl FromStr for Release {
    type Err = ReleaseError;

    fn from_str(text: &str) -> Result<Release, ReleaseError> {
        let numbers = text.trim().strip_prefix('v').unwrap_or(text.trim()).split(['-', '+']).next().unwrap_or_default();
        let numbers: Option<Vec<u16>> = numbers.split('.').map(|number| number.parse().ok()).collect();
        let (major, minor, patch) = match numbers.as_deref() {
            Some(&[major, minor]) => (major, minor, None),
            Some(&[major, minor, patch]) => (major, minor, Some(patch)),
            _ => return Err(ReleaseError::Malformed(text.to_owned())),
        };
        let number = |release: &Release| (1, u16::from(release.minor));
        let nearest = *Release::ALL.iter().find(|known| number(known) >= (major, minor)).unwrap_or(&Release::NEWEST);
        match number(&nearest) == (major, minor) {
            true => Ok(patch.map_or(nearest, |patch| Release::new(nearest.minor, patch))),
            false => Err(ReleaseError::OutOfRange { version: format!("{major}.{minor}"), nearest }),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor)
    }
}

/// Shows the version, and the gates that differ from its defaults.
impl fmt::Debug for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = Release::new(self.minor, self.patch);
        f.write_str(&self.version())?;
        let mut changed = Gate::ALL.iter().filter(|&&gate| self.has(gate) != plain.has(gate));
        changed.try_for_each(|&gate| write!(f, " {}={}", gate.name(), self.has(gate)))
    }
}
