//! Which files each built object was made of.
//!
//! Kustomize tells an object's origin only in an annotation, and only if the top kustomization asks. So a second build
//! is made, of a temporary kustomization around the user's. No object is ever taken from it.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use kmend_manifest::{Document, Node, Style};
use serde_json::{Value, json};

use super::Kustomization;
use super::survey::{Layer, Walk, fields, is_inline};
use crate::input::pairing::{Draft, Ingredients, Provenance, Wanted, scalar_at};
use crate::input::paths::{cleaned, relative};
use crate::json::{from_token, text};
use crate::source::Source;

const ANNOTATION: &str = "config.kubernetes.io/origin";

pub(super) struct Origins {
    top: Kustomization,
    known: OnceLock<Option<Known>>,
    resources: Mutex<HashMap<PathBuf, Resources>>,
}

struct Known {
    /// The file that holds each object, or the kustomization that generates it.
    files: HashMap<[String; 4], PathBuf>,
    layers: Vec<Layer>,
    patches: Vec<Patch>,
}

struct Patch {
    /// The kind and the name that it is for. Either may be empty, and the name a pattern.
    target: [String; 2],
    draft: Draft,
}

/// The objects of a file, by kind, name and namespace, and again by kind and name alone.
#[derive(Default)]
struct Resources {
    drafts: HashMap<[String; 3], Draft>,
    lengths: BTreeSet<usize>,
}

impl Origins {
    pub(super) fn of(top: Kustomization) -> Origins {
        Origins { top, known: OnceLock::new(), resources: Mutex::default() }
    }

    fn learn(&self) -> Option<Known> {
        let scratch = tempfile::tempdir().ok()?;
        let folder = dunce::canonicalize(scratch.path()).ok()?;
        let base = relative(&folder, self.top.root.as_ref()?);
        let around = json!({"resources": [base.to_str()?], "buildMetadata": ["originAnnotations"]});
        fs::write(folder.join(Kustomization::FILE_NAMES[0]), around.to_string()).ok()?;
        let built = kmend_manifest::read(&super::build(&folder, "").ok()?.output);
        let file_of = |document: Document| {
            let origin = text(&document.value()["metadata"]["annotations"][ANNOTATION]);
            let origin = kmend_manifest::parse_plain(origin.as_bytes()).ok().filter(|one| one["repo"].is_null())?;
            let path = origin["path"].as_str().or(origin["configuredIn"].as_str())?;
            Some((identity(document.value()), cleaned(&folder.join(path))))
        };
        let (files, layers) = (built.into_iter().flatten().filter_map(file_of).collect(), Walk::over(&self.top).layers);
        Some(Known { files, patches: layers.iter().flat_map(|layer| self.patches(layer)).collect(), layers })
    }

    fn patches(&self, Layer { path, draft: Draft { file, written } }: &Layer) -> Vec<Patch> {
        let lists = fields(written.root()).filter(|(key, _)| key.starts_with("patches"));
        let of_entry = |entry: Node| {
            let drafts = match entry.get("patch").or(Some(entry).filter(|entry| is_inline(*entry))) {
                Some(inline) => drafts(file, &in_place(inline)),
                None => {
                    let path =
                        path.with_file_name("").join(entry.scalar().unwrap_or_else(|| scalar_at(entry, &["path"])));
                    self.top.read(&path).map_or(Vec::new(), |file| drafts(&file, file.bytes()))
                }
            };
            let aimed = |draft: Draft| {
                let target = match entry.get("target") {
                    Some(target) => [scalar_at(target, &["kind"]), scalar_at(target, &["name"])],
                    None => kind_and_name(draft.written.root()),
                };
                Patch { target: target.map(str::to_owned), draft }
            };
            drafts.into_iter().map(aimed).collect::<Vec<_>>()
        };
        lists.flat_map(|(_, list)| list.items()).flat_map(of_entry).collect()
    }
}

impl Provenance for Origins {
    fn of(&self, object: &Document) -> Option<Ingredients> {
        let known = self.known.get_or_init(|| self.learn()).as_ref()?;
        let id = identity(object.value());
        let (path, [_, kind, namespace, name]) = (known.files.get(&id)?, &id);
        let mut from = Ingredients::default();
        match known.layers.iter().find(|layer| layer.path == *path) {
            Some(Layer { draft, .. }) => {
                let entry =
                    generators(draft.written.root(), kind, name).max_by_key(|one| scalar_at(*one, &["name"]).len());
                from.home = Some(draft.file.place(entry.unwrap_or(draft.written.root()).position()));
            }
            None => {
                let mut resources = self.resources.lock().unwrap_or_else(PoisonError::into_inner);
                let read = || self.top.read(path).map(|file| Resources::of(&file)).unwrap_or_default();
                from.drafts.push(resources.entry(path.clone()).or_insert_with(read).find(kind, name, namespace)?);
            }
        }
        let is_aimed = |Patch { target: [its_kind, its_name], .. }: &&Patch| {
            (its_kind.is_empty() || its_kind == kind) && (name.contains(its_name) || its_name.contains(['*', '|', '(']))
        };
        for Patch { draft, .. } in known.patches.iter().filter(is_aimed) {
            let file = if kind == "Secret" { draft.file.meant_for(true) } else { Arc::clone(&draft.file) };
            let root = draft.written.root();
            for (path, value) in root.items().filter_map(|step| Some((step.get("path")?.scalar()?, step.get("value")?)))
            {
                let is_index = |token: &&str| *token == "-" || token.parse::<usize>().is_ok();
                let keys = path.split('/').filter(|token| !is_index(token)).map(from_token);
                set_all(&mut from, &keys.collect::<Vec<_>>().join("/"), value, &file);
            }
            from.drafts.extend(root.style().is_map().then(|| Draft { file, written: draft.written.clone() }));
        }
        known.layers.iter().for_each(|layer| transformations(&mut from, &layer.draft, kind, name));
        Some(from)
    }
}

/// Notes what a kustomization's own fields set in an object.
fn transformations(from: &mut Ingredients, Draft { file, written }: &Draft, kind: &str, name: &str) {
    let place = |node: Node| file.place(node.position());
    let exactly = |node: Node| Wanted::Exactly(node.scalar().unwrap_or_default().to_owned());
    for (key, value) in fields(written.root()) {
        let pairs: Vec<_> = match key.as_str() {
            "namespace" => vec![("namespace".into(), value)],
            "commonlabels" | "commonannotations" => value.entries(),
            "labels" => value.items().filter_map(|entry| entry.get("pairs")).flat_map(Node::entries).collect(),
            "replicas" => {
                let own = value.items().filter(|entry| name.contains(scalar_at(*entry, &["name"])));
                own.filter_map(|entry| Some(("/spec/replicas".into(), entry.get("count")?))).collect()
            }
            _ => Vec::new(),
        };
        pairs.into_iter().for_each(|(key, value)| from.set(key, exactly(value), place(value)));
        for entry in value.items().filter(|_| key == "images") {
            let new_name = entry.get("newName").or(entry.get("name")).and_then(Node::scalar).unwrap_or_default();
            for (mark, part) in [(":", "newTag"), ("@", "digest"), ("", "newName")] {
                let Some(node) = entry.get(part) else { continue };
                let version = if mark.is_empty() { "" } else { node.scalar().unwrap_or_default() };
                from.set("image", Wanted::Containing(format!("{new_name}{mark}{version}")), place(node));
            }
        }
    }
    let lists = generators(written.root(), kind, name).flat_map(|entry| [entry.get("literals"), entry.get("files")]);
    for entry in lists.flatten().flat_map(Node::items) {
        let line = entry.scalar().unwrap_or_default();
        let key = line.split_once('=').map_or_else(|| line.rsplit('/').next().unwrap_or(line), |(key, _)| key);
        from.set(format!("/data/{key}"), Wanted::Any, place(entry));
    }
}

/// The entries of a kustomization that may have generated an object.
fn generators<'a>(root: Node<'a>, kind: &str, name: &str) -> impl Iterator<Item = Node<'a>> {
    let wanted = format!("{}generator", kind.to_lowercase());
    let entries = fields(root).filter(move |(key, _)| *key == wanted).flat_map(|(_, list)| list.items());
    entries.filter(move |entry| name.contains(scalar_at(*entry, &["name"])))
}

/// Notes each part of the value of a JSON Patch's operation.
fn set_all(from: &mut Ingredients, path: &str, value: Node, file: &Arc<Source>) {
    let place = file.place(value.position());
    from.set(path, value.scalar().map_or(Wanted::Any, |scalar| Wanted::Exactly(scalar.to_owned())), place);
    value.entries().into_iter().for_each(|(key, child)| set_all(from, &format!("{path}/{key}"), child, file));
    value.items().for_each(|item| set_all(from, path, item, file));
}

/// The text under a `|`, on the lines and in the columns that it has in its file.
fn in_place(inline: Node) -> Vec<u8> {
    let lines = inline.text().split_once('\n').filter(|_| inline.style() == Style::Literal);
    lines.map_or(Vec::new(), |(_, lines)| ("\n".repeat(inline.span().start.line) + lines).into())
}

fn drafts(file: &Arc<Source>, text: &[u8]) -> Vec<Draft> {
    let draft = |document: Document| Draft { file: Arc::clone(file), written: document.into_parts().1 };
    kmend_manifest::read(text).into_iter().flatten().map(draft).collect()
}

impl Resources {
    fn of(file: &Arc<Source>) -> Resources {
        let mut resources = Resources::default();
        for manifest in file.validated(None).into_iter().flatten() {
            let [_, kind, namespace, name] = identity(&manifest.object);
            let draft = Draft { file: Arc::clone(file), written: manifest.origin.written };
            resources.lengths.extend([0, name.len()]);
            for key in [[name.clone(), namespace], [name, String::new()], Default::default()] {
                let [name, namespace] = key;
                resources.drafts.entry([kind.clone(), name, namespace]).or_insert_with(|| draft.clone());
            }
        }
        resources
    }

    /// A build may have put a prefix and a suffix on the name, so the longest that is part of it is the one.
    fn find(&self, kind: &str, name: &str, namespace: &str) -> Option<Draft> {
        let parts = self
            .lengths
            .iter()
            .rev()
            .flat_map(|length| (0..=name.len()).filter_map(move |at| name.get(at..at + length)));
        let mut keys = parts.flat_map(|part| [[kind, part, namespace], [kind, part, ""]]);
        keys.find_map(|key| self.drafts.get(&key.map(str::to_owned))).cloned()
    }
}

fn kind_and_name(root: Node<'_>) -> [&str; 2] {
    [scalar_at(root, &["kind"]), scalar_at(root, &["metadata", "name"])]
}

fn identity(object: &Value) -> [String; 4] {
    let metadata = &object["metadata"];
    [&object["apiVersion"], &object["kind"], &metadata["namespace"], &metadata["name"]]
        .map(|part| text(part).to_owned())
}
