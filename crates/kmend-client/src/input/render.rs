//! The manifests that a command prints, and the way back to Helm's templates.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use kmend_manifest::Document;

use super::pairing::{self, Draft, Ingredients, Provenance, scalar_at};
use super::paths::cleaned;
use super::program::{self, Printed};
use crate::error::Error;
use crate::source::Source;

/// The command is no part of the name, since it may set a password.
pub(super) const NAME: &str = "RENDERED";

const SHELL: &str = if cfg!(windows) { "cmd" } else { "sh" };

impl Source {
    /// Runs a shell command, such as `helm template web charts/web`, and takes what it prints.
    /// Where that has Helm's `# Source:` lines, a [`Place`](crate::Place) in it is one in the template.
    pub fn render(command: &str) -> Result<Arc<Source>, Error> {
        let Printed { output, remarks } = run(command, Path::new("."))?;
        let charts = Charts { folders: [words(command), vec![".".into()]].concat(), templates: Mutex::default() };
        Ok(Source::printed(NAME, output, remarks, pairing::locator(charts)))
    }
}

pub(super) fn run(command: &str, folder: &Path) -> Result<Printed, Error> {
    let failure = "the command that renders the manifests has failed";
    let mut shell = Command::new(SHELL);
    #[cfg(not(windows))]
    shell.args(["-c", command]);
    // cmd does not understand the backslashes that `arg` puts before quotes.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut shell, format!(r#"/D /S /C "{command}""#));
    let printed = program::run(shell.current_dir(folder), failure)?;
    printed.ok_or_else(|| Error::new(format!("{failure}: {SHELL} is not installed")))
}

/// The words of a command, and the values of its `--flag=value`. Any may be a path.
pub(super) fn words(command: &str) -> Vec<PathBuf> {
    let words = shlex::split(command).unwrap_or_default();
    let values = words.iter().map(|word| word.split_once('=').map_or(word.as_str(), |(_, value)| value));
    values.map(|word| word.trim_end_matches(';')).filter(|word| !word.is_empty()).map(PathBuf::from).collect()
}

struct Charts {
    /// Any of them may be a chart's.
    folders: Vec<PathBuf>,
    /// The documents of each template, by its name in a `# Source:` line.
    templates: Mutex<HashMap<String, Arc<[Draft]>>>,
}

impl Provenance for Charts {
    fn of(&self, object: &Document) -> Option<Ingredients> {
        let (root, text) = (object.origin().root(), object.origin().source());
        let start = text[..root.position().offset].rfind("\n---").map_or(0, |at| at + 1);
        let before = &text[start..root.position().offset];
        let name = before.lines().find_map(|line| line.strip_prefix("# Source: "))?.trim();
        let mut templates = self.templates.lock().unwrap_or_else(PoisonError::into_inner);
        let drafts = templates.entry(name.to_owned()).or_insert_with(|| self.template(name).unwrap_or_default().into());
        let fits = |keys: &'static [&str]| {
            move |draft: &&Draft| scalar_at(draft.written.root(), keys) == scalar_at(root, keys)
        };
        let of_kind = || drafts.iter().filter(fits(&["kind"]));
        let draft = of_kind().find(fits(&["metadata", "name"])).or_else(|| of_kind().next()).cloned();
        let as_rendered = || {
            let own = &text[start..root.span().end.offset];
            let own = own.split_once("# Source: ").and_then(|(_, rest)| rest.split_once('\n'))?.1;
            let written = kmend_manifest::read(own.as_bytes()).into_iter().next()?.ok()?.into_parts().1;
            Some(Draft { file: Source::new(format!("{name} (rendered)"), own), written })
        };
        Some(Ingredients { drafts: vec![draft.or_else(as_rendered)?], ..Ingredients::default() })
    }
}

impl Charts {
    /// Helm begins a template's name with that of its chart, which need not be the folder's.
    fn template(&self, name: &str) -> Option<Vec<Draft>> {
        let (chart, within) = name.split_once('/').filter(|_| !name.contains(".."))?;
        let is_chart = |folder: &&PathBuf| {
            let file = std::fs::read(folder.join("Chart.yaml")).unwrap_or_default();
            kmend_manifest::parse_plain(&file).is_ok_and(|file| file["name"] == chart)
        };
        let within = Some(Path::new(within)).filter(|within| within.is_relative())?;
        let file = Source::read(&cleaned(&self.folders.iter().find(is_chart)?.join(within))).ok()?;
        let documents = kmend_manifest::read_past_errors(without_actions(&file.text().ok()?).as_bytes());
        let draft = |document: Document| Draft { file: Arc::clone(&file), written: document.into_parts().1 };
        Some(documents.into_iter().flatten().map(draft).collect())
    }
}

/// A template as YAML with the same lines and columns: an action that gives a word becomes one, and any other a gap.
fn without_actions(template: &str) -> String {
    const CONTROL: [&str; 7] = ["if", "else", "end", "range", "with", "define", "/*"];
    let (mut yaml, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once("{{") {
        yaml.push_str(before);
        let inside = after.trim_start_matches('-').trim_start();
        let end = after.find(if inside.starts_with("/*") { "*/" } else { "}}" });
        let end = end.and_then(|end| Some(end + after[end..].find("}}")? + 2)).unwrap_or(after.len());
        let action = &rest[before.len()..before.len() + 2 + end];
        rest = &after[end..];
        let begins_line = yaml.trim_end_matches(' ').bytes().next_back().is_none_or(|last| last == b'\n');
        let is_key = || rest.lines().next().is_some_and(|line| line.contains(": ") || line.ends_with(':'));
        let is_gap = CONTROL.iter().any(|word| inside.starts_with(word))
            || action.contains("indent")
            || action.contains('\n')
            || (begins_line && !is_key());
        yaml.extend(action.chars().map(|letter| match letter {
            '\n' => '\n',
            _ if is_gap => ' ',
            _ => 'x',
        }));
    }
    yaml + rest
}
