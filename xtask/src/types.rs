//! Writes one table of types for all releases. A line that only some have says which.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::Result;
use crate::sources::SOURCES;

struct Line {
    text: String,
    since: u8,
    until: u8,
}

#[derive(Default)]
pub(crate) struct Table {
    types: BTreeMap<String, Vec<Line>>,
    /// The name of each kind's type, by kind and API version.
    pub(crate) kinds: BTreeMap<(String, String), String>,
}

impl Table {
    /// Adds the release after those that it has.
    pub(crate) fn add(&mut self, minor: u8, types: BTreeMap<String, Vec<String>>) {
        for (name, texts) in types {
            let (lines, mut at) = (self.types.entry(name).or_default(), 0);
            for text in texts {
                match lines[at..].iter().position(|line| line.text == text && line.until + 1 == minor) {
                    Some(ahead) => at += ahead,
                    None => {
                        let name = text.split(' ').next();
                        at += lines[at..].iter().take_while(|line| line.text.split(' ').next() == name).count();
                        lines.insert(at, Line { text, since: minor, until: minor });
                    }
                }
                lines[at].until = minor;
                at += 1;
            }
        }
    }

    /// The name of every field, sorted, on a line each.
    pub(crate) fn code_of_names(&self) -> String {
        let names = self.types.values().flatten().filter_map(|line| line.text.split(' ').next());
        let names: BTreeSet<&str> = names.filter(|name| *name != "=").collect();
        let lines: String = names.into_iter().flat_map(|name| [name, "\n"]).collect();
        format!("pub(crate) static NAMES: &str = \"\\\n{lines}\";\n")
    }

    pub(crate) fn code(&self) -> Result<String> {
        let (oldest, newest) = (SOURCES[0].minor, SOURCES[SOURCES.len() - 1].minor);
        let mut code = format!("pub(crate) static TYPES: [&str; {}] = [\n", self.types.len());
        for (name, lines) in &self.types {
            write!(code, "r#\"{name}")?;
            for Line { text, since, until } in lines {
                write!(code, "\n {text}")?;
                if *since != oldest || *until != newest {
                    let end = |minor: u8, open: u8| if minor == open { String::new() } else { minor.to_string() };
                    write!(code, " @{}-{}", end(*since, oldest), end(*until, newest))?;
                }
            }
            code += "\n\"#,\n";
        }
        writeln!(code, "];\n\npub(crate) static KINDS: [(&str, &str, u16); {}] = [", self.kinds.len())?;
        for ((kind, api_version), name) in &self.kinds {
            let index = self.types.keys().position(|known| known == name).ok_or(format!("no type {name}"))?;
            writeln!(code, "    ({kind:?}, {api_version:?}, {index}),")?;
        }
        Ok(code + "];\n")
    }
}
