//! Reads the declarations of a Go package: its types, their fields and marks, and its string constants.
//!
//! It relies on `gofmt`, which gives each declaration and each field a line of its own.

use std::collections::{BTreeMap, BTreeSet};

/// The `+name=value` lines of the comments above a declaration.
#[derive(Clone, Default)]
pub(crate) struct Marks(Vec<String>);

impl Marks {
    pub(crate) fn of(marks: &[&str]) -> Marks {
        Marks(marks.iter().map(|&mark| mark.to_owned()).collect())
    }

    pub(crate) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter_map(move |mark| {
            let (key, value) = mark.split_once('=').unwrap_or((mark, ""));
            (key == name).then_some(value)
        })
    }

    pub(crate) fn get<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        self.all(name).next()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }
}

#[derive(Clone)]
pub(crate) struct Field {
    /// Such as `*[]k8s.io/api/core/v1.Volume`: each name has its package's path.
    pub(crate) ty: String,
    pub(crate) tags: BTreeMap<String, String>,
    pub(crate) marks: Marks,
}

#[derive(Clone)]
pub(crate) enum Body {
    Struct(Vec<Field>),
    /// `type Name Other`.
    Named(String),
    /// `type Name = Other`.
    Alias(String),
}

#[derive(Clone)]
pub(crate) struct Declaration {
    pub(crate) body: Body,
    pub(crate) marks: Marks,
}

/// What some packages declare, by qualified name.
#[derive(Default)]
pub(crate) struct Declarations {
    pub(crate) types: BTreeMap<String, Declaration>,
    /// Each constant's type, and its text or the name of the constant that has it.
    pub(crate) constants: BTreeMap<String, (String, String)>,
    pub(crate) imports: BTreeSet<String>,
}

struct File<'a> {
    package: &'a str,
    imports: BTreeMap<&'a str, &'a str>,
}

impl Declarations {
    pub(crate) fn read(&mut self, package: &str, source: &str) {
        let mut file = File { package, imports: BTreeMap::new() };
        let (mut lines, mut marks, mut block) = (source.lines().map(str::trim), Marks::default(), "");
        while let Some(line) = lines.next() {
            if note_mark(line, &mut marks) {
                continue;
            }
            let (marks, line) = (std::mem::take(&mut marks), without_comment(line));
            let (keyword, rest) =
                if block.is_empty() { line.split_once(' ').unwrap_or_default() } else { (block, line) };
            match (keyword, rest) {
                (_, ")") => block = "",
                ("import" | "const", "(") => block = keyword,
                ("import", _) => file.import(rest),
                ("const", _) => self.constants.extend(file.constant(rest)),
                ("type", _) => {
                    let (name, definition) = rest.split_once(' ').unwrap_or_default();
                    let body = match definition {
                        "struct {" => Body::Struct(file.fields(&mut lines)),
                        "struct{}" => Body::Struct(Vec::new()),
                        _ if definition.starts_with("= ") => Body::Alias(file.qualify(&definition[2..])),
                        _ => Body::Named(file.qualify(definition)),
                    };
                    self.types.insert(file.qualify(name), Declaration { body, marks });
                }
                _ => {}
            }
        }
        self.imports.extend(file.imports.into_values().map(str::to_owned));
    }
}

impl<'a> File<'a> {
    fn import(&mut self, line: &'a str) {
        let (alias, path) = line.split_once('"').unwrap_or_default();
        let path = path.trim_end_matches('"');
        let name = Some(alias.trim()).filter(|alias| !alias.is_empty()).or(path.rsplit('/').next());
        self.imports.extend(name.map(|name| (name, path)));
    }

    /// Reads `Name Type = "value"`, `Name = Type("value")` and `Name = Type(Other)`.
    fn constant(&self, line: &str) -> Option<(String, (String, String))> {
        let (left, right) = line.split_once(" = ")?;
        let mut left = left.split_whitespace();
        let name = left.next()?;
        let (ty, value) = left.next().map(|ty| (ty, right)).or(right.trim_end_matches(')').split_once('('))?;
        let value = value.split('"').nth(1).map_or_else(|| self.qualify(value), str::to_owned);
        Some((self.qualify(name), (self.qualify(ty), value)))
    }

    fn fields(&self, lines: &mut dyn Iterator<Item = &str>) -> Vec<Field> {
        let (mut fields, mut marks) = (Vec::new(), Marks::default());
        for line in lines.take_while(|line| *line != "}") {
            if line.is_empty() {
                marks = Marks::default();
            }
            if note_mark(line, &mut marks) {
                continue;
            }
            let mut parts = line.split('`');
            let ty = parts.next().and_then(|declared| declared.split_whitespace().last()).unwrap_or_default();
            let quoted: Vec<&str> = parts.next().unwrap_or_default().split('"').collect();
            let tags = quoted.chunks_exact(2).map(|tag| (tag[0].trim_matches([' ', ':']).into(), tag[1].into()));
            fields.push(Field { ty: self.qualify(ty), tags: tags.collect(), marks: std::mem::take(&mut marks) });
        }
        fields
    }

    /// A map's key is left out, since JSON's are all strings.
    fn qualify(&self, ty: &str) -> String {
        if let Some((_, values)) = ty.strip_prefix("map[").and_then(|rest| rest.split_once(']')) {
            return format!("map[]{}", self.qualify(values));
        }
        for prefix in ["*", "[]"] {
            if let Some(inner) = ty.strip_prefix(prefix) {
                return format!("{prefix}{}", self.qualify(inner));
            }
        }
        match ty.split_once('.') {
            Some((alias, name)) => format!("{}.{name}", self.imports.get(alias).unwrap_or(&alias)),
            None if ty.starts_with(char::is_lowercase) => ty.to_owned(),
            None => format!("{}.{ty}", self.package),
        }
    }
}

/// Whether the line is blank or a comment.
fn note_mark(line: &str, marks: &mut Marks) -> bool {
    let comment = line.strip_prefix("//");
    marks.0.extend(comment.and_then(|text| text.trim().strip_prefix('+')).map(str::to_owned));
    line.is_empty() || comment.is_some()
}

fn without_comment(line: &str) -> &str {
    line.split_once(" //").map_or(line, |(code, _)| code.trim_end())
}
