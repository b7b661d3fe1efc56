//! Exit codes, all of them.

use std::process::ExitCode;

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// It did its work. An error that it printed on the way still makes it a failure.
    Success,
    /// It found what it looks for: differences, changes or findings.
    Found,
    /// It found what `--fail-on` names.
    Flawed,
    /// It failed, and has said why.
    Failure,
    /// It passes on the status of a program that it ran.
    Child(u8),
}

impl Exit {
    /// `diff` and `plan` keep 1 for what they find, and so fail with 2.
    pub(crate) fn code(self, printed_an_error: bool, command: impl FnOnce() -> Option<String>) -> ExitCode {
        let failure = || if matches!(command().as_deref(), Some("diff" | "plan")) { 2 } else { 1 };
        ExitCode::from(match self {
            Exit::Child(code) => code,
            Exit::Failure => failure(),
            _ if printed_an_error => failure(),
            Exit::Flawed => 3,
            Exit::Found => 1,
            Exit::Success => 0,
        })
    }
}
