//! The invariants of `ARCHITECTURE.md` that the compiler does not hold.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// Each crate may use those before it, and none of the packages beside it.
const CRATES: [(&str, &str); 7] = [
    ("kmend-schema", "rusqlite tokio hyper rustls kube k8s-openapi clap jiff"),
    ("kmend-manifest", "kmend-schema rusqlite tokio hyper rustls kube k8s-openapi clap jiff"),
    ("kmend-merge", "rusqlite tokio hyper rustls kube k8s-openapi clap jiff"),
    ("kmend-api", "tokio hyper rustls kube k8s-openapi clap anstream"),
    ("kmend-client", "rusqlite tokio hyper rustls kube k8s-openapi clap anstream"),
    ("kmend-server", "kmend-client kmend-merge rusqlite kube k8s-openapi clap"),
    ("kmend", "rusqlite kube"),
];

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(name)
}

fn dependencies(name: &str) -> BTreeSet<String> {
    let manifest = fs::read_to_string(folder(name).join("Cargo.toml")).unwrap();
    let tables =
        manifest.split("\n[").filter(|table| table.starts_with("dependencies]") || table.contains(".dependencies]"));
    let lines = tables.flat_map(|table| table.lines().skip(1)).filter(|line| line.starts_with(char::is_alphabetic));
    lines.map(|line| line.split(['.', ' ']).next().unwrap().to_owned()).collect()
}

/// The code of a file, or of all the files in a folder, without comments.
fn code(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code(&entry.unwrap().path())).collect(),
        Err(_) => {
            let text = fs::read_to_string(path).unwrap();
            text.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
        }
    }
}

#[test]
fn each_crate_knows_only_what_it_may() {
    for (place, (name, barred)) in CRATES.iter().enumerate() {
        let later = CRATES[place..].iter().map(|(name, _)| *name);
        let used = dependencies(name);
        let found: Vec<_> = barred.split(' ').chain(later).filter(|barred| used.contains(*barred)).collect();
        assert!(!used.is_empty() && found.is_empty(), "{name} depends on {found:?}");
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    // A type and its fields are one graph, so the modules of kmend-schema cannot but name each other.
    for (name, _) in &CRATES[1..] {
        let mut imports = BTreeMap::new();
        for path in fs::read_dir(folder(name).join("src")).unwrap().map(|entry| entry.unwrap().path()) {
            let (module, code) = (path.file_stem().unwrap().to_str().unwrap().to_owned(), code(&path));
            let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
                Some(group) => group.split('}').next().unwrap().split(',').map(str::trim).collect(),
                None => vec![rest],
            });
            let first_word = |path: &str| {
                path.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap().to_owned()
            };
            let others: BTreeSet<String> = paths.map(first_word).filter(|other| *other != module).collect();
            imports.insert(module, others);
        }
        // What stays when modules that import nothing, or that nothing imports, are taken away again and again.
        while let Some(end) = imports.iter().find_map(|(module, used)| {
            let is_imported = imports.values().any(|others| others.contains(module));
            (!is_imported || !used.iter().any(|other| imports.contains_key(other))).then(|| module.clone())
        }) {
            imports.remove(&end);
        }
        assert!(imports.is_empty(), "a circle in {name}: {imports:?}");
    }
}
