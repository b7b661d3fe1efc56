//! A case's file, in the format that `conformance/README.md` describes.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use sha2::{Digest, Sha256};

pub(crate) struct Case {
    /// `apply/one-bad-document`.
    pub(crate) name: String,
    pub(crate) namespace: String,
    pub(crate) digest: String,
    pub(crate) steps: Vec<String>,
    pub(crate) files: BTreeMap<String, String>,
}

impl Case {
    pub(crate) fn read(path: &Path) -> Case {
        let source = with_newlines(&fs::read_to_string(path).unwrap());
        let folder = path.parent().and_then(Path::file_name).unwrap();
        let name = format!("{}/{}", folder.display(), path.file_stem().unwrap().display());
        let (mut steps, mut files) = (Vec::new(), Vec::<(String, String)>::new());
        for line in source.split_inclusive('\n') {
            let heading = line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --\n"));
            match (heading.filter(|name| !name.contains(' ')), files.last_mut()) {
                (Some(name), _) => files.push((name.to_owned(), String::new())),
                (None, Some((_, text))) => text.push_str(line),
                (None, None) => steps.push(line.trim().to_owned()),
            }
        }
        steps.retain(|step| !step.is_empty() && !step.starts_with('#'));
        let (namespace, digest) = (format!("c{}", &digest(&name)[..8]), digest(&source));
        Case { name, namespace, digest, steps, files: files.into_iter().collect() }
    }

    pub(crate) fn is_gated(&self) -> bool {
        self.steps.iter().any(|step| step == "gated")
    }
}

pub(crate) fn digest(text: &str) -> String {
    Sha256::digest(text)[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Text as the harness reads it, with each line end as LF.
pub(crate) fn with_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
