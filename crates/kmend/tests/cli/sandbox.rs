//! A folder with a home and a store of its own, in which transcripts are played.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub(crate) const KMEND: &str = env!("CARGO_BIN_EXE_kmend");

pub(crate) struct Sandbox(TempDir);

impl Sandbox {
    pub(crate) fn new() -> Sandbox {
        let sandbox = Sandbox(TempDir::new().unwrap());
        fs::create_dir(sandbox.path("")).unwrap();
        sandbox
    }

    /// A path in the working folder.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    /// Writes a file into the working folder.
    pub(crate) fn file(&self, name: &str, content: impl AsRef<[u8]>) -> &Sandbox {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// A program that sees the sandbox, `kmend` on its path, and nothing else of the environment.
    pub(crate) fn command(&self, program: &str) -> Command {
        let path = format!("{}:{}", Path::new(KMEND).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new(program);
        command.current_dir(self.path("")).stdin(Stdio::null()).env_clear().env("PATH", path);
        command.env("HOME", self.0.path()).env("TMPDIR", self.0.path()).env("KMEND_STORE", self.0.path().join("store"));
        command
    }

    /// What a shell line prints on both streams, and then `[exit N]` if it fails.
    pub(crate) fn run(&self, line: &str) -> String {
        let done = self.command("sh").args(["-c", &format!("exec 2>&1\n{line}")]).output().unwrap();
        let mut printed = String::from_utf8_lossy(&done.stdout).into_owned();
        if !printed.is_empty() && !printed.ends_with('\n') {
            printed.push('\n');
        }
        match done.status.code() {
            Some(0) => printed,
            Some(code) => format!("{printed}[exit {code}]\n"),
            None => panic!("`{line}` was killed after printing:\n{printed}"),
        }
    }

    /// Runs each `$ line` of a transcript, and compares what it prints with the lines below it.
    /// There, `[..]` stands for any text within a line, and `...` for any lines. A `\` continues a command.
    #[track_caller]
    pub(crate) fn play(&self, transcript: &str) -> &Sandbox {
        let transcript = format!("\n{}", transcript.trim());
        for step in transcript.split("\n$ ").skip(1) {
            let continued = step.lines().take_while(|line| line.ends_with('\\')).count();
            let command = step.lines().take(continued + 1).collect::<Vec<_>>().join("\n");
            let expected = format!("$ {}\n", step.trim_end());
            let actual = format!("$ {command}\n{}", self.run(&command));
            let assert = snapbox::Assert::new().normalize_paths(false);
            assert.eq(format!("{}\n", actual.trim_end()), expected);
        }
        self
    }
}
