//! Checking each build under one release. A build is a set of objects that go to a cluster together.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use kmend_schema::Release;

use super::across::{self, Index};
use super::file::{File, group_kind};
use super::input::Input;
use super::linter::Linter;
use super::run::Options;
use crate::checks::finding::Finding;
use crate::input::manifest::Manifest;
use crate::json::text;

/// What one release makes of the input.
#[derive(Default)]
pub(super) struct Pass<'a> {
    /// The findings of each build, with the folder of its kustomization if it has one.
    pub findings: Vec<(Option<&'a Path>, Vec<Finding>)>,
    pub undefined: BTreeMap<String, usize>,
}

pub(super) fn check<'a>(input: &'a Input, options: &'a Options, release: Release) -> Pass<'a> {
    let usual = options.namespace.as_deref().filter(|name| !name.is_empty()).unwrap_or("default");
    let plain = manifests(input.plain.iter().map(|plain| &plain.file));
    let built = manifests(input.built.iter().map(|(_, file)| file));
    let (given, unbuilt) = (manifests(&input.given), manifests(&input.unbuilt));
    let (mut pass, mut general) = (Pass::default(), input.findings.clone());

    let all = [&plain[..], &built, &given, &unbuilt].concat();
    let mut shared = Linter::new(options, release, &all, &mut general).beside(&given);
    let is_settled = shared.enforce(&given).is_empty();
    // A build's own policies, or its parameters, may complete those that are given.
    let enforce = |linter: &mut Linter, own: &[&Manifest]| {
        let is_admission = |one: &&Manifest| group_kind(&one.object).0 == "admissionregistration.k8s.io";
        if is_settled && !own.iter().any(is_admission) { Vec::new() } else { linter.enforce(&[&given, own].concat()) }
    };

    // Folders of plain files may be alternatives, as dev/ and prod/ are, or parts of one whole.
    let mut folders = BTreeMap::<_, Vec<&File>>::new();
    input.plain.iter().for_each(|plain| folders.entry(&plain.folder).or_default().push(&plain.file));
    if !folders.is_empty() {
        let mut whole = shared.beside(&agreed_namespaces(&plain));
        general.extend(enforce(&mut whole, &plain));
        let around = (folders.len() > 1).then(|| Index::of(&plain, usual));
        for files in folders.into_values() {
            let mut linter = whole.beside(&manifests(files.iter().copied()));
            let mut findings = pass.examine(&mut linter, &files, around.as_ref(), usual);
            linter.rehearse(&manifests(files), &given, usual, &mut findings);
            pass.findings.push((None, findings));
        }
    }
    for (folder, file) in &input.built {
        let own = manifests([file]);
        let mut linter = shared.beside(&own);
        let mut findings = enforce(&mut linter, &own);
        findings.extend(pass.examine(&mut linter, &[file], None, usual));
        linter.rehearse(&own, &given, usual, &mut findings);
        pass.findings.push((Some(folder), findings));
    }
    pass.findings.push((None, general));
    pass
}

impl Pass<'_> {
    fn examine(&mut self, linter: &mut Linter, files: &[&File], around: Option<&Index>, usual: &str) -> Vec<Finding> {
        let mut findings = Vec::new();
        for file in files {
            let start = findings.len();
            findings.extend(file.findings.iter().cloned());
            findings.extend(file.manifests.iter().flat_map(|manifest| linter.examine(manifest)));
            if !file.is_mendable() {
                findings[start..].iter_mut().for_each(|finding| finding.edits.clear());
            }
        }
        findings.extend(across::find(&manifests(files.iter().copied()), around, usual));
        for (kind, count) in std::mem::take(&mut linter.undefined) {
            *self.undefined.entry(kind).or_default() += count;
        }
        findings
    }
}

fn manifests<'a>(files: impl IntoIterator<Item = &'a File>) -> Vec<&'a Manifest> {
    files.into_iter().flat_map(|file| &file.manifests).collect()
}

/// The Namespaces that have the same labels wherever they are written, each once.
fn agreed_namespaces<'a>(manifests: &[&'a Manifest]) -> Vec<&'a Manifest> {
    let mut agreed = HashMap::<&str, Option<&Manifest>>::new();
    for manifest in manifests.iter().filter(|one| group_kind(&one.object) == ("", "Namespace")) {
        let metadata = &manifest.object["metadata"];
        let first = agreed.entry(text(&metadata["name"])).or_insert(Some(manifest));
        *first = first.filter(|first| first.object["metadata"]["labels"] == metadata["labels"]);
    }
    agreed.into_values().flatten().collect()
}
