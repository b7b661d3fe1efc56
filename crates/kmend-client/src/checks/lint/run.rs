//! Linting an input under each release, and mending its files.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use kmend_manifest::read_past_errors;
use kmend_schema::Release;

use super::comments::Comments;
use super::file::{Content, File};
use super::input::Input;
use super::report::{self, Report, file_of, tally};
use super::{builds, mend};
use crate::checks::finding::{Finding, Severity};
use crate::source::{Place, Source};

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
    /// The Kubernetes releases to check under, or none for the newest. A finding that only some give says which.
    pub releases: Vec<Release>,
}

/// Finds what is wrong with files that are applied together. [`Input`] takes folders too.
///
/// ```
/// use kmend_client::{Source, lint};
///
/// let file = Source::new("a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {land: no}\n");
/// let report = lint::check(&[file], &lint::Options::default());
/// assert_eq!(report.findings[0].id, "boolean-like-scalar");
/// ```
pub fn check(sources: &[Arc<Source>], options: &Options) -> Report {
    Input::of(sources).check(options)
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
    let mut input = Input::of(sources);
    let report = input.fix(options, |_, _| true);
    (input.sources().cloned().collect(), report)
}

impl Input {
    fn of(sources: &[Arc<Source>]) -> Input {
        let mut input = Input::default();
        sources.iter().for_each(|source| input.add(source));
        input
    }

    fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.plain.iter().map(|plain| &plain.file.source)
    }

    /// Finds what is wrong with each build.
    pub fn check(&self, options: &Options) -> Report {
        let mut report = self.counts();
        let (mut comments, mut ignored, mut by_release) = (Comments::default(), Vec::new(), Vec::new());
        let stray: Vec<Finding> = self.sources().flat_map(|source| comments.read(source)).collect();
        let mut seen = HashSet::new();
        let mut releases = Vec::from_iter(options.releases.iter().copied().filter(|release| seen.insert(*release)));
        releases.extend(releases.is_empty().then_some(Release::NEWEST));
        for &release in &releases {
            let mut pass = builds::check(self, options, release);
            pass.findings.push((None, stray.clone()));
            for (build, findings) in &mut pass.findings {
                report::drop_explained(findings);
                ignored.extend(findings.extract_if(.., |one| comments.silence(one) || self.ignores(one, *build)));
            }
            let findings = tally(pass.findings).into_iter().map(|(finding, builds)| with_builds(finding, &builds));
            by_release.push((release, findings.collect()));
            report.undefined.extend(pass.undefined);
        }
        let with_releases = |(finding, own): (Finding, Vec<Release>)| {
            let names = Vec::from_iter(own.iter().map(Release::to_string)).join(", ");
            if own.len() < releases.len() { noted(finding, &format!("on Kubernetes {names}")) } else { finding }
        };
        report.findings = tally(by_release).into_iter().map(with_releases).collect();
        report.ignored = tally(vec![((), ignored)]).len();
        let named = self.plain.iter().filter(|plain| plain.folder.is_none());
        report::sort(&mut report.findings, named.map(|plain| plain.file.source.name()));
        report::fold_webhooks(&mut report.findings);
        if report.objects + report.findings.len() + report.ignored == 0 {
            report.findings.extend(self.no_objects(&report));
        }
        report
    }

    /// Mends what has one right answer, in plain manifests only, and reports what is still wrong.
    ///
    /// `save` is given each file that changes, as it was and as it is to be. If it gives `false`, the old one counts.
    pub fn fix(&mut self, options: &Options, mut save: impl FnMut(&Source, &Source) -> bool) -> Report {
        let before: Vec<Arc<Source>> = self.sources().cloned().collect();
        let mut report = self.check(options);
        for _ in 0..MOST_PASSES {
            if !self.mend(&report.findings) {
                break;
            }
            report = self.check(options);
        }
        let mut all_saved = true;
        for (old, plain) in before.iter().zip(&mut self.plain) {
            if !Arc::ptr_eq(old, &plain.file.source) && !save(old, &plain.file.source) {
                (plain.file, all_saved) = (File::read(old), false);
            }
        }
        if !all_saved {
            return self.check(options);
        }
        report.findings.iter_mut().for_each(|finding| finding.edits.clear());
        report
    }

    /// Makes the findings' edits. Gives whether any file has changed.
    fn mend(&mut self, findings: &[Finding]) -> bool {
        let mut by_file: HashMap<_, Vec<&Finding>> = HashMap::new();
        for finding in findings.iter().filter(|finding| finding.is_fixable()) {
            by_file.entry(finding.place.as_ref().map(|place| Arc::as_ptr(&place.source))).or_default().push(finding);
        }
        let mut changed = false;
        for file in self.plain.iter_mut().map(|plain| &mut plain.file) {
            let (source, findings) = (&file.source, by_file.remove(&Some(Arc::as_ptr(&file.source))));
            let faults = |bytes: &[u8]| read_past_errors(bytes).iter().filter(|outcome| outcome.is_err()).count();
            let mended = mend::edited(source.bytes(), findings.into_iter().flatten());
            if let Some(bytes) = mended.filter(|bytes| faults(bytes) <= faults(source.bytes())) {
                (*file, changed) = (File::read(&Source::new(source.name(), bytes)), true);
            }
        }
        changed
    }

    fn counts(&self) -> Report {
        let mut report = Report { passed_over: self.passed_over, ..Report::default() };
        for file in self.plain.iter().map(|plain| &plain.file).chain(self.built.iter().map(|(_, file)| file)) {
            report.objects += file.manifests.len();
            match file.content {
                _ if file.source.is_printed() => report.builds += 1,
                Content::Encrypted => report.passed_over.encrypted += 1,
                _ => report.files += 1,
            }
        }
        report
    }

    /// Whether the settings silence a finding, by its file or by the folder of its build.
    fn ignores(&self, finding: &Finding, build: Option<&Path>) -> bool {
        let file = file_of(finding).map(Path::new);
        // An excluded base is somebody else's to improve, but an error there still stops the overlay.
        let is_foreign = || build.is_some() && file.is_some_and(|file| self.settings.is_excluded(file));
        file.into_iter().chain(build).any(|path| self.settings.ignores(finding.id, path))
            || finding.severity == Severity::Warning && is_foreign()
    }

    fn no_objects(&self, report: &Report) -> Option<Finding> {
        let finding = Finding::warning("no-objects", "the input holds no object, so apply refuses it");
        let finding = match self.sources().chain(self.built.iter().map(|(_, file)| &file.source)).next() {
            _ if report.passed_over.encrypted > 0 => return None,
            Some(first) => finding.at(Place::new(first, 1, 1)),
            None if report.passed_over.templates > 0 => {
                finding.with_fix("to check a chart, give --render 'helm template …'")
            }
            None => Some(finding).filter(|_| report.passed_over != Default::default())?,
        };
        Some(finding).filter(|finding| !self.settings.ignores(finding.id, Path::new(".")))
    }
}

/// Names the builds that have a finding, unless its file tells which that is.
fn with_builds(finding: Finding, builds: &[Option<&Path>]) -> Finding {
    let builds: Vec<&Path> = builds.iter().flatten().copied().collect();
    let is_plain =
        |build: &Path| build == "." || file_of(&finding).is_some_and(|file| Path::new(file).starts_with(build));
    let note = match builds[..] {
        [] => return finding,
        [only] if is_plain(only) => return finding,
        [only] => format!("as {} builds it", only.display()),
        [first, second] => format!("as {} and {} build it", first.display(), second.display()),
        [first, ..] => format!("as {} and {} others build it", first.display(), builds.len() - 1),
    };
    noted(finding, &note)
}

fn noted(mut finding: Finding, note: &str) -> Finding {
    finding.message += &format!(" ({note})");
    finding
}
