//! Finding the top-most kustomizations, and building those that need nothing but their files.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::folders::{Entry, folder_of, real};
use crate::checks::finding::Finding;
use crate::error::{Error, ErrorKind};
use crate::input::kustomize::{Kustomization, Reach, Survey};
use crate::source::{Place, Source};

const FAILED: &str = "build-failed";
const NOT_CHECKED: &str = "build-not-checked";

/// What Kustomize printed, or why it did not.
type Outcome = Result<Arc<Source>, Box<Finding>>;

/// The kustomizations among some files.
#[derive(Default)]
pub(super) struct Trees {
    tops: Vec<Tree>,
    /// The folder of each, top-most or not.
    folders: HashSet<PathBuf>,
    /// Every file that the top-most ones name.
    used: HashSet<PathBuf>,
    /// Every file that an idle component names, or a line that is commented out.
    idle: HashSet<PathBuf>,
    /// How many components no kustomization includes. Such a one cannot be built alone, and Flux may add it to any.
    pub idle_components: usize,
}

struct Tree {
    folder: PathBuf,
    file: Arc<Source>,
    /// An error if its folder cannot be read.
    surveyed: Result<(Kustomization, Survey), Error>,
}

impl Trees {
    pub(super) fn among(entries: &[Entry]) -> Trees {
        let mut trees = Trees::default();
        let files = entries.iter().filter(|entry| entry.is_kustomization());
        let files = files.filter(|entry| trees.folders.insert(folder_of(&entry.real).to_owned()));
        let mut all: Vec<Tree> = files.map(|entry| Tree::at(&entry.path)).collect();
        trees.idle.extend(all.iter().flat_map(Tree::commented_out));
        // An overlay reaches more folders than any of its bases, and so comes first. So does one member of a cycle.
        all.sort_by_cached_key(|tree| (tree.is_component(), Reverse(tree.survey().map(|survey| survey.folders.len()))));
        let mut included = HashSet::new();
        for tree in all {
            if dunce::canonicalize(&tree.folder).is_ok_and(|folder| included.contains(&folder)) {
                continue;
            }
            let folders = tree.survey().into_iter().flat_map(|survey| &survey.folders);
            included.extend(folders.filter_map(|folder| dunce::canonicalize(folder).ok()));
            let files = tree.survey().into_iter().flat_map(|survey| &survey.files).map(|file| real(file));
            if tree.is_component() {
                trees.idle.extend(files);
                trees.idle_components += 1;
            } else {
                trees.used.extend(files);
                trees.tops.push(tree);
            }
        }
        trees.tops.sort_by(|a, b| a.folder.cmp(&b.folder));
        trees
    }

    pub(super) fn uses(&self, entry: &Entry) -> bool {
        self.used.contains(&entry.real)
    }

    /// Whether a file that no build uses is meant for one, or lies below a kustomization and is called a patch.
    pub(super) fn is_idle_patch(&self, entry: &Entry) -> bool {
        let home = entry.real.ancestors().find(|folder| self.folders.contains(*folder));
        let name = home.and_then(|folder| entry.real.strip_prefix(folder).ok());
        let is_patch = |word: &str| matches!(word, "patch" | "patches") || word.contains("Patch");
        let is_called_so = |name: &Path| name.to_string_lossy().split(|c: char| !c.is_alphabetic()).any(is_patch);
        self.idle.contains(&entry.real) || name.is_some_and(is_called_so)
    }

    /// Builds the top-most ones, on every core.
    pub(super) fn build(self) -> Vec<(PathBuf, Outcome)> {
        let next = AtomicUsize::new(0);
        let work = || {
            let turns = std::iter::from_fn(|| self.tops.get(next.fetch_add(1, Ordering::Relaxed)));
            turns.map(|tree| (tree.folder.clone(), tree.build())).collect::<Vec<_>>()
        };
        let cores = thread::available_parallelism().map_or(1, usize::from).min(self.tops.len());
        let mut outcomes: Vec<_> = thread::scope(|scope| {
            let workers = Vec::from_iter((0..cores).map(|_| scope.spawn(work)));
            let done = workers.into_iter().map(|worker| worker.join());
            done.flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
        });
        outcomes.sort_by(|a, b| a.0.cmp(&b.0));
        outcomes
    }
}

impl Tree {
    fn at(path: &Path) -> Tree {
        let folder = folder_of(path);
        let folder = folder.strip_prefix(".").ok().filter(|rest| rest.iter().next().is_some()).unwrap_or(folder);
        // With `./` before it, no folder's name can pass for a URL.
        let surveyed = Kustomization::at(&Path::new(".").join(folder)).map(|top| (top.survey(), top));
        let path = &folder.join(path.file_name().unwrap_or_default());
        let file = Source::read(path).unwrap_or_else(|_| Source::new(path.to_string_lossy(), ""));
        Tree { folder: folder.to_owned(), file, surveyed: surveyed.map(|(survey, top)| (top, survey)) }
    }

    fn survey(&self) -> Option<&Survey> {
        self.surveyed.as_ref().ok().map(|(_, survey)| survey)
    }

    fn is_component(&self) -> bool {
        self.file.documents().flatten().any(|(document, _)| document["kind"] == "Component")
    }

    /// The files of entries such as `# - metrics.yaml`, which may lack what the kustomization would give them.
    fn commented_out(&self) -> Vec<PathBuf> {
        let text = self.file.text().unwrap_or_default();
        let comments = text.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
        let names = comments.filter_map(|comment| comment.trim_start_matches([' ', '#']).strip_prefix("- "));
        let names = names.filter_map(|entry| entry.trim_start_matches("path:").split_whitespace().next());
        names.map(|name| real(&self.folder.join(name))).collect()
    }

    fn build(&self) -> Outcome {
        let name = self.folder.display();
        let start = Place::new(&self.file, 1, 1);
        let failed = |cause: &str, place: Option<Place>| {
            let finding = Finding::error(FAILED, format!("the kustomization in {name} does not build: {cause}"));
            Box::new(finding.at(place.unwrap_or(start.clone())))
        };
        let unreadable = |error: &Error| {
            let finding = failed(error.message(), error.places().first().cloned());
            Box::new(Finding { fix: error.hints().first().cloned(), ..*finding })
        };
        let not_checked = |why: &str, fix: String, place: Place| {
            let finding = Finding::warning(NOT_CHECKED, format!("the kustomization in {name} is not checked: {why}"));
            Box::new(finding.with_fix(fix).at(place))
        };
        let render = |flags: &str| {
            let folder = self.folder.to_string_lossy();
            let command = format!("kustomize build {flags}{}", shlex::try_quote(&folder).unwrap_or_default());
            format!("if you trust it, lint --render {}", shlex::try_quote(&command).unwrap_or_default())
        };

        let (top, survey) = self.surveyed.as_ref().map_err(unreadable)?;
        if let Some(error) = survey.errors.first() {
            return Err(unreadable(error));
        }
        if let Some(beyond) = survey.beyond.first() {
            let flags = match beyond.reach {
                Reach::Remote => "",
                Reach::HelmChart => "--enable-helm ",
                Reach::Plugin => "--enable-alpha-plugins ",
            };
            return Err(not_checked(&format!("it needs {}", beyond.reach), render(flags), beyond.place.clone()));
        }
        top.build().map_err(|error| {
            let said = error.notes().iter().filter(|line| !line.starts_with("# Warning")).map(|line| line.trim());
            let said = Vec::from_iter(said).join(" ");
            let place = blamed_line(survey, &said);
            if error.kind() == ErrorKind::Unreachable {
                not_checked("neither kustomize nor kubectl is on the PATH", "install one of them".into(), start.clone())
            } else if said.contains("' is not in or below '") {
                // Flux allows that, so it need be no fault.
                let fix = render("--load-restrictor LoadRestrictionsNone ");
                not_checked("it reads a file outside its folder", fix, place.unwrap_or(start.clone()))
            } else if let Some(missing) = survey.missing.iter().find(|path| said.contains(&*path.to_string_lossy())) {
                failed(&format!("{} does not exist", missing.display()), place)
            } else {
                failed(&shortened(if said.is_empty() { error.message() } else { &said }), place)
            }
        })
    }
}

/// Kustomize's complaint, without the way down through the bases, and with paths from the working folder.
fn shortened(said: &str) -> String {
    // These go on to quote a generator's literals or a whole patch, which may be a Secret's.
    const QUOTING: [(&str, &str); 2] = [
        ("loading KV pairs", "a generator's literals, files or envs cannot be read as keys and values"),
        ("trouble configuring builtin", "a patch, or the settings of a generator or a transformer, cannot be read"),
    ];
    if let Some((_, instead)) = QUOTING.iter().find(|(words, _)| said.contains(words)) {
        return format!("{instead}; Kustomize's own words may quote a secret, and `lint -k` shows them");
    }
    let innermost = said.rsplit("accumulating resources: ").next().unwrap_or(said);
    let cause = innermost.trim_start_matches("Error: ").trim_start_matches("error: ");
    // After a file has failed, Kustomize tries it as a folder, and tells of that too.
    let of_a_file =
        cause.strip_prefix("accumulation err='").and_then(|rest| rest.split_once("': must build at directory"));
    let cause = of_a_file.map_or(cause, |(cause, _)| cause);
    match std::env::current_dir().and_then(dunce::canonicalize) {
        Ok(here) if here.parent().is_some() => cause.replace(&format!("{}/", here.display()), ""),
        _ => cause.to_owned(),
    }
}

/// The key or the entry of a kustomization that Kustomize's complaint quotes last.
fn blamed_line(survey: &Survey, said: &str) -> Option<Place> {
    let is_layer = |file: &&PathBuf| Kustomization::FILE_NAMES.iter().any(|name| file.ends_with(name));
    let mut quoted = Vec::new();
    for file in survey.files.iter().filter(is_layer).filter_map(|file| Source::read(file).ok()) {
        for (_, origin) in file.documents().flatten() {
            for (_, list) in origin.written.root().written_entries() {
                let entries = list.items().map(|item| item.get("path").unwrap_or(item));
                for (node, word) in entries.chain(list.key()).filter_map(|node| Some((node, node.scalar()?))) {
                    let spellings = [format!("'{word}'"), format!("\"{word}\""), format!("/{word}: no such file")];
                    let at = spellings.iter().filter_map(|spelling| said.rfind(spelling)).max();
                    quoted.extend(at.map(|at| (at, file.place(node.span().start))));
                }
            }
        }
    }
    // Several bases may have an entry of one name. The last folder that the complaint names tells which is meant.
    let named_at = |place: &Place| said.rfind(&*folder_of(Path::new(place.source.name())).to_string_lossy());
    quoted.into_iter().max_by_key(|(at, place)| (*at, named_at(place))).map(|(_, place)| place)
}
