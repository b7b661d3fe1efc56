//! Linting a set of files, and mending them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use kmend_manifest::{Document, read_past_errors};
use serde_json::Value;

use super::answers::{REFUSED, no_such_namespace};
use super::kinds::Kinds;
use super::server::Server;
use super::traps::{self, Write};
use super::walk::Subject;
use super::{folded, identity, keys, mend, misfit, policies, syntax, verdict};
use crate::checks::finding::{Finding, Severity};
use crate::input::manifest::{Manifest, flatten};
use crate::json::text;
use crate::object::resource::{is_segment, split_api_version};
use crate::source::{Origin, Place, Source};

/// One fault can hide another, so mending takes some passes.
const MOST_PASSES: usize = 16;

/// How to lint.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The namespace of objects that name none.
    pub namespace: Option<String>,
    /// Lets messages quote a Secret's values.
    pub show_secrets: bool,
}

/// What lint found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The findings, file by file and from the top down.
    pub findings: Vec<Finding>,
    /// How many objects the files hold.
    pub objects: usize,
    /// How many objects there are of each kind that the files use but do not define, as `Kind.group`.
    /// Only their YAML and their metadata were checked.
    pub undefined: BTreeMap<String, usize>,
}

impl Report {
    /// How many findings are this bad.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}

/// Finds what is wrong with files. A definition, a policy or a Namespace in any of them counts for all.
///
/// ```
/// use kmend_client::{Source, lint};
///
/// let file = Source::new("a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {land: no}\n");
/// let report = lint::check(&[file], &lint::Options::default());
/// assert_eq!(report.findings[0].id, "boolean-like-scalar");
/// ```
pub fn check(sources: &[Arc<Source>], options: &Options) -> Report {
    let files: Vec<_> = sources.iter().map(read).collect();
    let mut linter = Linter { kinds: Kinds::built_in(), server: Server::new(), options, report: Report::default() };
    let namespace = options.namespace.as_deref().unwrap_or_default();
    if !namespace.is_empty() && !linter.server.work_in(namespace) {
        linter.report.findings.push(no_such_namespace(&format!("`{namespace}`")));
    }
    let all: Vec<_> = files.iter().flat_map(|(manifests, _)| manifests).collect();
    all.iter().for_each(|manifest| linter.learn_from(manifest));
    let mut unchecked = policies::enforce(&mut linter.server, &linter.kinds, &all);
    for (source, (manifests, mut findings)) in sources.iter().zip(files) {
        let is_here = |finding: &mut Finding| finding.place.as_ref().is_some_and(|at| Arc::ptr_eq(&at.source, source));
        findings.extend(unchecked.extract_if(.., is_here));
        findings.extend(identity::repeated(&manifests, namespace));
        findings.extend(manifests.iter().flat_map(|manifest| linter.examine(manifest)));
        linter.report.objects += manifests.len();
        linter.report.findings.extend(tidied(findings));
    }
    let mut report = linter.report;
    if let ([first, ..], 0, []) = (sources, report.objects, &report.findings[..]) {
        let finding = Finding::warning("no-objects", "the input holds no object, so apply refuses it");
        report.findings.push(finding.at(Place::new(first, 1, 1)));
    }
    report
}

/// Mends what has one right answer. Gives each file, the very same if it needed nothing, and what is still wrong.
///
/// Comments, layout, line ends and encoding are kept. Nothing is written to disk.
///
/// ```
/// use kmend_client::{Source, lint};
///
/// let file = Source::new("a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {port: 80} # web\n");
/// let (mended, report) = lint::fix(&[file], &lint::Options::default());
/// assert!(mended[0].bytes().ends_with(b"{port: \"80\"} # web\n") && report.findings.is_empty());
/// ```
pub fn fix(sources: &[Arc<Source>], options: &Options) -> (Vec<Arc<Source>>, Report) {
    let mut sources = sources.to_vec();
    let mut report = check(&sources, options);
    for _ in 0..MOST_PASSES {
        let mut by_file: HashMap<_, Vec<&Finding>> = HashMap::new();
        for finding in report.findings.iter().filter(|finding| finding.is_fixable()) {
            by_file.entry(finding.place.as_ref().map(|place| Arc::as_ptr(&place.source))).or_default().push(finding);
        }
        let mut changed = false;
        for source in &mut sources {
            let findings = by_file.remove(&Some(Arc::as_ptr(source))).unwrap_or_default();
            let faults = |bytes: &[u8]| read_past_errors(bytes).iter().filter(|outcome| outcome.is_err()).count();
            let mended = mend::edited(source.bytes(), findings.into_iter());
            if let Some(bytes) = mended.filter(|bytes| faults(bytes) <= faults(source.bytes())) {
                (*source, changed) = (Source::new(source.name(), bytes), true);
            }
        }
        if !changed {
            break;
        }
        report = check(&sources, options);
    }
    report.findings.iter_mut().for_each(|finding| finding.edits.clear());
    (sources, report)
}

/// A file's objects, and what is wrong with its text.
fn read(source: &Arc<Source>) -> (Vec<Manifest>, Vec<Finding>) {
    let (mut outcomes, mut findings) = (Vec::new(), Vec::new());
    for document in read_past_errors(source.bytes()) {
        match document.map(Document::into_parts) {
            Ok((value, written)) => {
                let origin = Origin { source: Arc::clone(source), written };
                let misspelt = identity::misspelt_type(&value, &origin);
                findings.extend(keys::find(&origin));
                if misspelt.is_empty() {
                    flatten(value, origin, &mut outcomes);
                }
                findings.extend(misspelt);
            }
            Err(fault) => findings.push(syntax::unreadable(source, &fault)),
        }
    }
    syntax::mend_tabs(source, &mut findings);
    findings.extend(outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).map(identity::not_an_object));
    (outcomes.into_iter().flatten().collect(), findings)
}

/// Puts a file's findings in order, and drops the server's word on a place that lint has explained itself.
fn tidied(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| (finding.position(), finding.id == REFUSED, finding.severity));
    findings.dedup_by(|later, earlier| {
        let is_explained = later.id == REFUSED && earlier.id != REFUSED && earlier.severity == Severity::Error;
        later.position() == earlier.position() && (is_explained || later.message == earlier.message)
    });
    findings
}

struct Linter<'a> {
    kinds: Kinds,
    server: Server,
    options: &'a Options,
    report: Report,
}

impl Linter<'_> {
    fn learn_from(&mut self, Manifest { object, .. }: &Manifest) {
        let definition = self.kinds.of(object).filter(|kind| kind.ty.short_name() == "CustomResourceDefinition");
        if definition.is_some_and(|kind| self.server.keep(&kind.resource, object)) {
            self.kinds.learn(object);
        }
        let Value::String(name) = &object["metadata"]["name"] else { return };
        if object["apiVersion"] == "v1" && object["kind"] == "Namespace" && is_segment(name) {
            self.server.label(name, &object["metadata"]["labels"]);
        }
    }

    fn examine(&mut self, Manifest { object, origin }: &Manifest) -> Vec<Finding> {
        let kind = self.kinds.of(object);
        let mut subject = Subject::new(object, kind.map(|kind| &kind.ty), Some(origin));
        subject.masked &= !self.options.show_secrets;
        let mut findings = traps::find(&subject, Write::Apply);
        findings.extend(folded::find(&subject));
        findings.extend(identity::missing_name(&subject));

        let misfits = misfit::find(&subject);
        let mut judged = match kind {
            Some(kind) => verdict::judge(&mut self.server, &subject, &kind.resource, misfits),
            None => verdict::judge_metadata(&mut self.server, &subject, misfits),
        };
        judged.retain(|finding| !findings.iter().any(|own| Some(own.id) == finding.told_by));
        findings.append(&mut judged);

        if kind.is_none() {
            let group = split_api_version(text(&object["apiVersion"])).0;
            match self.kinds.unserved(&subject) {
                Some(finding) => findings.push(finding),
                None => *self.report.undefined.entry(format!("{}.{group}", text(&object["kind"]))).or_default() += 1,
            }
        }
        findings
    }
}
