//! `kmend.toml`: what a repository excludes and ignores, its release, and what counts for its files.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use kmend_schema::Release;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::folders::{folder_of, real};
use super::rules::Rule;
use crate::error::Error;
use crate::source::{Place, Source};
use crate::suggestion::nearest;

const KEYS: [&str; 4] = ["exclude", "ignore", "kubernetes-version", "with"];

/// What a `kmend.toml` says.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The releases to check under. Empty if it names none.
    pub releases: Vec<Release>,
    /// The files and folders that count, and are not checked.
    pub with: Vec<PathBuf>,
    /// Its folder, from which its patterns start.
    root: PathBuf,
    exclude: Option<Gitignore>,
    ignore: Vec<(Gitignore, Vec<&'static str>)>,
}

impl Settings {
    /// The name of the file.
    pub const FILE_NAME: &str = "kmend.toml";

    /// The nearest `kmend.toml` at or above a path, within its git repository.
    pub fn find(path: &Path) -> Option<PathBuf> {
        let start = dunce::canonicalize(if path.is_dir() { path } else { folder_of(path) }).ok()?;
        let mut folders = start.ancestors();
        let end = folders.find(|folder| folder.join(Self::FILE_NAME).is_file() || folder.join(".git").exists())?;
        let file = Some(end.join(Self::FILE_NAME)).filter(|file| file.is_file())?;
        let here = dunce::canonicalize(".").ok();
        Some(here.and_then(|here| file.strip_prefix(here).ok()).unwrap_or(&file).to_owned())
    }

    /// Reads the file. Any key, id, pattern or version that it does not know is an error.
    pub fn read(path: &Path) -> Result<Settings, Error> {
        let source = Source::read(path)?.meant_for(false);
        let reader = Reader { source: &source, text: &source.text()? };
        let table = DeTable::parse(reader.text).map_err(|fault| {
            let error = Error::new(format!("this is not TOML: {}", fault.message()));
            reader.at(fault.span().unwrap_or_default(), error)
        })?;
        let mut settings = Settings { root: folder_of(&real(path)).to_owned(), ..Settings::default() };
        for (key, value) in table.get_ref() {
            match &**key.get_ref() {
                "exclude" => settings.exclude = Some(reader.patterns(&reader.texts("exclude", value)?)?),
                "ignore" => settings.ignore = reader.ignored(value)?,
                "kubernetes-version" => settings.releases = reader.releases(value)?,
                "with" => {
                    for (span, name) in reader.texts("with", value)? {
                        let path = path.with_file_name("").join(name);
                        if !path.exists() && !name.contains(['*', '?', '[']) {
                            return Err(reader.at(span, Error::new(format!("the path {path:?} does not exist"))));
                        }
                        settings.with.push(path);
                    }
                }
                other => {
                    let hint = nearest(other, KEYS).map(|near| format!("did you mean `{near}`?"));
                    let hint = hint.unwrap_or_else(|| format!("the keys are {}", KEYS.join(", ")));
                    return Err(reader.at(key.span(), Error::new(format!("unknown key `{other}`")).with_hint(hint)));
                }
            }
        }
        Ok(settings)
    }

    /// Whether a walk leaves this very file or folder out.
    pub(super) fn excludes(&self, path: &Path, is_folder: bool) -> bool {
        self.exclude.as_ref().is_some_and(|exclude| exclude.matched(self.within(path), is_folder).is_ignore())
    }

    /// Whether a file, or a folder above it, is excluded.
    pub(super) fn is_excluded(&self, file: &Path) -> bool {
        self.exclude.as_ref().is_some_and(|exclude| self.covers(exclude, file))
    }

    pub(super) fn ignores(&self, id: &str, path: &Path) -> bool {
        self.ignore.iter().any(|(pattern, ids)| ids.contains(&id) && self.covers(pattern, path))
    }

    fn covers(&self, patterns: &Gitignore, path: &Path) -> bool {
        patterns.matched_path_or_any_parents(self.within(path), path.is_dir()).is_ignore()
    }

    /// A path from the root. One that lies elsewhere has only its last name.
    fn within(&self, path: &Path) -> PathBuf {
        let real = real(path);
        let within = real.strip_prefix(&self.root).ok().filter(|rest| rest.is_relative() && rest.file_name().is_some());
        within.or(real.file_name().map(Path::new)).map(Path::to_owned).unwrap_or_default()
    }
}

type Text<'a> = (Range<usize>, &'a str);

struct Reader<'a> {
    source: &'a Arc<Source>,
    text: &'a str,
}

impl Reader<'_> {
    fn at(&self, span: Range<usize>, error: Error) -> Error {
        let before = self.text.get(..span.start).unwrap_or_default();
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        error.with_place(Place::new(self.source, before.matches('\n').count() + 1, column))
    }

    /// A string, or a list of them. A version may be written as a number.
    fn texts<'v>(&self, key: &str, value: &'v Spanned<DeValue>) -> Result<Vec<Text<'v>>, Error> {
        let one = |value: &'v Spanned<DeValue>| match value.get_ref() {
            DeValue::String(text) => Ok((value.span(), &**text)),
            DeValue::Float(number) if key == "kubernetes-version" => Ok((value.span(), number.as_str())),
            _ => Err(self.at(value.span(), Error::new(format!("`{key}` takes a string or a list of strings")))),
        };
        match value.get_ref() {
            DeValue::Array(items) => items.iter().map(one).collect(),
            _ => Ok(vec![one(value)?]),
        }
    }

    fn patterns(&self, patterns: &[Text]) -> Result<Gitignore, Error> {
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for (span, pattern) in patterns {
            // To git, neither of these would match anything.
            let pattern = pattern.strip_prefix("./").map_or(pattern.to_string(), |rest| format!("/{rest}"));
            let pattern = if matches!(&*pattern, "." | "/") { "*" } else { &pattern };
            builder.add_line(None, pattern).map_err(|fault| self.at(span.clone(), Error::new(fault)))?;
        }
        builder.build().map_err(Error::new)
    }

    fn ignored(&self, value: &Spanned<DeValue>) -> Result<Vec<(Gitignore, Vec<&'static str>)>, Error> {
        let Some(table) = value.get_ref().as_table() else {
            let error = Error::new("`ignore` is a table from paths to ids");
            return Err(self.at(value.span(), error.with_hint("write [ignore], and below it \"*\" = [\"null-label\"]")));
        };
        let mut ignored = Vec::new();
        for (path, ids) in table {
            let name = &**path.get_ref();
            let misread = |error: Error| match name {
                _ if KEYS.contains(&name) => error.with_hint(format!("move `{name}` above [ignore]")),
                _ if ids.get_ref().is_table() => error.with_hint("put a path with a dot in quotes"),
                _ => error,
            };
            let id = |(span, id): Text| Rule::named(id).map(|rule| rule.id).map_err(|error| self.at(span, error));
            let known = self.texts(name, ids).and_then(|ids| ids.into_iter().map(id).collect()).map_err(misread)?;
            ignored.push((self.patterns(&[(path.span(), name)])?, known));
        }
        Ok(ignored)
    }

    fn releases(&self, value: &Spanned<DeValue>) -> Result<Vec<Release>, Error> {
        let lists = self.texts("kubernetes-version", value)?;
        let versions = lists.iter().flat_map(|(span, list)| list.split(',').map(move |version| (span, version.trim())));
        versions.map(|(span, version)| version.parse().map_err(|why| self.at(span.clone(), Error::new(why)))).collect()
    }
}
