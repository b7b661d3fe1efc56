//! Warnings of files in one volume that would hide each other.

use kmend_merge::tree::Value;

use crate::go::Quoted;
use crate::object::Read;
use crate::validation::At;

/// Each file is compared with this many before it: a warning names each pair.
const COMPARED: usize = 256;

struct File<'a> {
    path: &'a str,
    /// What it is projected from, if it is.
    source: String,
}

impl File<'_> {
    fn overlaps(&self, other: &File) -> bool {
        let is_inside = |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
        self.path == other.path || is_inside(self.path, other.path) || is_inside(other.path, self.path)
    }

    fn shown(&self) -> String {
        if self.source.is_empty() {
            Quoted(self.path).to_string()
        } else {
            format!("{} ({})", Quoted(self.path), self.source)
        }
    }
}

pub(super) fn warn(volume: At) {
    let value = volume.value();
    let (title, files) = if let Some(source) = value.get("configMap") {
        (named("ConfigMap", &source["name"]), files(source, ""))
    } else if let Some(source) = value.get("secret") {
        (named("Secret", &source["secretName"]), files(source, ""))
    } else if let Some(source) = value.get("downwardAPI") {
        ("DownwardAPI".to_owned(), files(source, ""))
    } else {
        let sources = value["projected"]["sources"].items();
        for _ in sources.iter().filter(|source| source.is_blank()) {
            volume.warn_plainly(format!("volume {} (Projected) has no sources provided", Quoted(value["name"].text())));
        }
        ("Projected".to_owned(), sources.iter().flat_map(projected).collect())
    };
    for (index, file) in files.iter().enumerate() {
        for earlier in files[..index].iter().take(COMPARED).filter(|earlier| earlier.overlaps(file)) {
            let (name, first, second) = (Quoted(value["name"].text()), file.shown(), earlier.shown());
            volume.warn_plainly(format!("volume {name} ({title}): overlapping paths: {first} with {second}"));
        }
    }
}

fn named(kind: &str, name: &Value) -> String {
    format!("{kind} {}", Quoted(name.text()))
}

fn file<'a>(path: &'a Value, source: &str) -> File<'a> {
    File { path: path.text().trim_end_matches('/'), source: source.to_owned() }
}

fn files<'a>(holder: &'a Value, source: &str) -> Vec<File<'a>> {
    holder["items"].items().iter().map(|item| file(&item["path"], source)).collect()
}

fn projected(source: &Value) -> Vec<File<'_>> {
    match source.entries().next().map(|(name, source)| (name.as_str(), source)) {
        Some(("configMap", source)) => files(source, &named("ConfigMap", &source["name"])),
        Some(("secret", source)) => files(source, &named("Secret", &source["name"])),
        Some(("downwardAPI", source)) => files(source, "DownwardAPI"),
        Some(("serviceAccountToken", source)) => vec![file(&source["path"], "ServiceAccountToken")],
        Some(("clusterTrustBundle", source)) => {
            let name = source.get("name").unwrap_or(&source["signerName"]);
            vec![file(&source["path"], &named("ClusterTrustBundle", name))]
        }
        Some(("podCertificate", source)) => {
            let parts =
                [("certificateChainPath", "chain"), ("keyPath", "key"), ("credentialBundlePath", "credential bundle")];
            let part = |(name, part): (&str, &str)| Some(file(source.get(name)?, &format!("PodCertificate {part}")));
            parts.into_iter().filter_map(part).collect()
        }
        _ => Vec::new(),
    }
}
