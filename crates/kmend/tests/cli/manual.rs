//! Every transcript in the README and in `docs/` is true.
//!
//! A page is played from top to bottom in a sandbox of its own, beside a copy of `examples/`. A `console` block is a
//! transcript, and a block that is opened as `yaml title=NAME` becomes the file `NAME`.

use std::path::{Path, PathBuf};
use std::{fs, thread};

use crate::sandbox::Sandbox;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

/// Each fenced block's opening words and text.
fn blocks(page: &str) -> Vec<(&str, String)> {
    let (mut lines, mut blocks) = (page.lines(), Vec::new());
    while let Some(opening) = lines.find_map(|line| line.strip_prefix("```")) {
        let inside = lines.by_ref().take_while(|line| *line != "```");
        blocks.push((opening, inside.flat_map(|line| [line, "\n"]).collect()));
    }
    blocks
}

/// Plays a page, and counts its transcripts.
pub(crate) fn play(page: &Path) -> usize {
    let (sandbox, text, mut count) = (Sandbox::new(), fs::read_to_string(page).unwrap(), 0);
    for example in files_in(&root().join("examples")) {
        sandbox.file(example.strip_prefix(root()).unwrap().to_str().unwrap(), fs::read(&example).unwrap());
    }
    for (opening, content) in blocks(&text) {
        if opening == "console" {
            sandbox.play(&content);
            count += 1;
        } else if let Some((_, name)) = opening.split_once(" title=") {
            sandbox.file(name.trim_matches('"'), content);
        }
    }
    count
}

#[test]
fn every_transcript_is_true() {
    let mut pages = files_in(&root().join("docs"));
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.push(root().join("README.md"));
    // A failure is told under its thread's name.
    let start = |page: PathBuf| thread::Builder::new().name(page.display().to_string()).spawn(move || play(&page));
    let players: Vec<_> = pages.into_iter().filter(|page| page.exists()).map(|page| start(page).unwrap()).collect();
    let counts: Vec<_> = players.into_iter().map(|player| player.join().ok()).collect();
    let count: Option<usize> = counts.into_iter().sum();
    assert!(count.expect("a page is wrong") > 10, "the transcripts were not found");
}
