//! The public sources that each release's types are read from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use crate::go::{Body, Declaration, Declarations, Field, Marks};
use crate::{Result, run};

/// Repositories of `github.com/kubernetes`.
pub(crate) const REPOSITORIES: [&str; 4] = ["api", "apimachinery", "apiextensions-apiserver", "kube-aggregator"];

pub(crate) struct Source {
    pub(crate) minor: u8,
    /// A revision of each of the [`REPOSITORIES`].
    revisions: [&'static str; 4],
    /// Adds what the release has and these revisions lack.
    complete: fn(&mut Declarations) -> Result<()>,
}

pub(crate) const SOURCES: [Source; 4] = [
    Source { minor: 34, revisions: ["v0.34.3"; 4], complete: |_| Ok(()) },
    Source { minor: 35, revisions: ["v0.35.7", "v0.35.7", "v0.35.7", "v0.35.6"], complete: |_| Ok(()) },
    Source { minor: 36, revisions: ["v0.36.3", "v0.36.3", "v0.36.3", "v0.36.2"], complete: |_| Ok(()) },
    Source {
        minor: 37,
        revisions: [
            "10b39a39bcee995dfe7cd5e8e7b922be5e46f1e2",
            "eed236ceee2c19c2753a3d93ac0631dc20750454",
            "1aa2717a552ee6ca1e2a18f1f8ffccde981db923",
            "232ca687ab24bc9f9a378cba74716b5f7d6b82eb",
        ],
        complete: last_fields_of_1_37,
    },
];

impl Source {
    /// Adds the declarations of a package, such as `k8s.io/api/core/v1`. `clones` holds the [`REPOSITORIES`].
    fn read(&self, clones: &Path, package: &str, into: &mut Declarations) -> Result<()> {
        let (repository, folder) = package.trim_start_matches("k8s.io/").split_once('/').unwrap_or_default();
        let at =
            REPOSITORIES.iter().position(|known| *known == repository).ok_or(format!("no source for {package}"))?;
        let git = |arguments: &[&str]| run(Command::new("git").arg("-C").arg(clones.join(repository)).args(arguments));
        let tree = format!("{}:{folder}", self.revisions[at]);
        let is_written =
            |name: &&str| name.ends_with(".go") && !name.ends_with("_test.go") && !name.contains("generated");
        for name in git(&["ls-tree", "--name-only", &tree])?.lines().filter(is_written) {
            into.read(package, &git(&["show", &format!("{tree}/{name}")])?);
        }
        Ok(())
    }

    /// The declarations of these packages, and of those in `k8s.io/api` that they import.
    pub(crate) fn declarations(&self, clones: &Path, mut wanted: BTreeSet<String>) -> Result<Declarations> {
        let (mut declarations, mut read) = (Declarations::default(), BTreeSet::new());
        while let Some(package) = wanted.difference(&read).next().cloned() {
            self.read(clones, &package, &mut declarations)?;
            wanted.extend(declarations.imports.iter().filter(|path| path.starts_with("k8s.io/api/")).cloned());
            read.insert(package);
        }
        (self.complete)(&mut declarations)?;
        Ok(declarations)
    }
}

/// The commits above are of the last days before 1.37 was frozen. These fields came later, and are in its OpenAPI
/// document, which has no protobuf numbers: each is given the next one that is free.
fn last_fields_of_1_37(declarations: &mut Declarations) -> Result<()> {
    let (core, resource) = ("k8s.io/api/core/v1", "k8s.io/api/resource/v1");
    let field = |json: &str, ty: &str, number: u8, marks: &[&str]| Field {
        ty: ty.to_owned(),
        tags: BTreeMap::from([("json".into(), json.into()), ("protobuf".into(), format!(",{number}"))]),
        marks: Marks::of(marks),
    };
    let attribute = format!("{resource}.DeviceDerivedAttribute");
    let derived =
        field("derivedAttributes,omitempty", &format!("[]{attribute}"), 8, &["featureGate=DRADerivedAttributes"]);
    let groups = field("compatibilityGroups,omitempty", "[]string", 3, &["featureGate=DRADeviceCompatibilityGroups"]);
    let body = Body::Struct(vec![field("name", "string", 1, &[]), field("expression", "string", 2, &[])]);
    declarations.types.insert(attribute, Declaration { body, marks: Marks::default() });
    for (name, field) in [
        (format!("{core}.NodeSystemInfo"), field("runningInUserNamespace,omitempty", "*bool", 12, &[])),
        (format!("{resource}.DeviceCounterConsumption"), groups),
        (format!("{resource}.DeviceSubRequest"), derived.clone()),
        (format!("{resource}.ExactDeviceRequest"), derived),
    ] {
        match declarations.types.get_mut(&name) {
            Some(Declaration { body: Body::Struct(fields), .. }) => fields.push(field),
            _ => return Err(format!("{name} is no struct").into()),
        }
    }
    Ok(())
}
