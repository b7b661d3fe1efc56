//! Reading a command line as kubectl does, where that differs from clap's ways.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Command, Parser};

/// The words that the process was started with.
pub(crate) struct Invocation(Vec<OsString>);

impl Invocation {
    pub(crate) fn of_this_process() -> Invocation {
        Invocation(std::env::args_os().collect())
    }

    /// Whether kubectl started this as its plug-in, for `kubectl mend …`.
    pub(crate) fn is_plugin(&self) -> bool {
        self.program() == Some("kubectl-mend")
    }

    /// The name that it was started under, without a folder or an extension.
    pub(crate) fn program(&self) -> Option<&str> {
        Path::new(self.0.first()?).file_stem()?.to_str()
    }

    pub(crate) fn words(&self) -> &[OsString] {
        &self.0
    }

    /// Whether `-` is given for a file, so that standard input is not free for a credential program to ask on.
    pub(crate) fn names_standard_input(&self) -> bool {
        self.0.iter().any(|word| ["-", "-f-", "-f=-", "--filename=-", "-e-", "--env=-"].iter().any(|form| word == form))
    }

    /// Whether the line may be `create secret` or `patch --set`, whose values stand on it.
    pub(crate) fn takes_secrets(&self) -> bool {
        ["create", "secret"].iter().all(|wanted| self.0.iter().any(|word| word == wanted)) || self.0.iter().any(is_set)
    }

    /// Whether some of these arguments stand before `--set` and some after it, as when a shell has split its value.
    pub(crate) fn has_set_among(&self, arguments: &[String]) -> bool {
        let is_before =
            |argument: &String| self.0.iter().take_while(|word| !is_set(word)).any(|word| *word == **argument);
        arguments.first().is_some_and(is_before) && !arguments.iter().all(is_before)
    }

    /// The parsed line, and its words as the history may keep them.
    pub(crate) fn parse<T: Parser>(&self) -> Result<(T, String), clap::Error> {
        let (command, mut matches) = self.plain_matches::<T>().map_or_else(|| self.any_matches::<T>(), Ok)?;
        let words = crate::words::recorded(&command, &matches);
        Ok((T::from_arg_matches_mut(&mut matches)?, words))
    }

    /// The subcommand's name, even if the rest cannot be parsed.
    pub(crate) fn command<T: Parser>(&self) -> Option<String> {
        let root = self.whole::<T>();
        Some(root.find_subcommand(subcommands_first(&root, &self.0).get(1)?)?.get_name().to_owned())
    }

    /// Most lines are one subcommand and then its flags, and need no other subcommand to be built.
    fn plain_matches<T: Parser>(&self) -> Option<(Command, ArgMatches)> {
        let root = T::command();
        let chosen = root.find_subcommand(self.0.get(1)?)?.clone();
        let mut narrow = Command::new("kmend").args_override_self(true).args(root.get_arguments()).subcommand(chosen);
        let matches = narrow.try_get_matches_from_mut(&self.0).ok()?;
        matches.subcommand()?.1.subcommand().is_none().then_some((narrow, matches))
    }

    fn any_matches<T: Parser>(&self) -> Result<(Command, ArgMatches), clap::Error> {
        let root = self.whole::<T>();
        let words = subcommands_first(&root, &self.0);
        let try_with = |mut root: Command| root.try_get_matches_from_mut(&words).map(|matches| (root, matches));
        try_with(root).or_else(|error| match error.kind() {
            // Left to a second try, so that help and completions show switches without a value.
            ErrorKind::TooManyValues => try_with(with_valued_switches(self.whole::<T>())),
            _ => Err(with_tip(error)),
        })
    }

    fn whole<T: Parser>(&self) -> Command {
        let mut root = if self.is_plugin() { T::command().bin_name("kubectl mend") } else { T::command() };
        root.build();
        root
    }
}

fn is_set(word: &OsString) -> bool {
    word == "--set" || word.as_encoded_bytes().starts_with(b"--set=")
}

/// Moves the names of subcommands before all flags, so that `create --dry-run secret …` gives the flag to `secret`.
fn subcommands_first<'a>(root: &Command, words: &'a [OsString]) -> Vec<&'a OsString> {
    let (mut words, mut command, mut flags) = (words.iter().peekable(), root, Vec::new());
    let mut sorted = Vec::from_iter(words.next());
    while let Some(word) = words.next_if(|word| command.has_subcommands() && *word != "--") {
        if let Some(subcommand) = command.find_subcommand(word) {
            command = subcommand;
            sorted.push(word);
            continue;
        }
        flags.push(word);
        match word.to_str().filter(|word| word.starts_with('-')) {
            Some(flag) if takes_next_word(command, flag) => flags.extend(words.next()),
            Some(_) => {}
            None => break,
        }
    }
    sorted.into_iter().chain(flags).chain(words).collect()
}

/// A flag that `command` does not know belongs to another, and is taken to have a value.
fn takes_next_word(command: &Command, flag: &str) -> bool {
    let is_named = |arg: &&Arg| match flag.strip_prefix("--") {
        Some(long) => arg.get_long() == Some(long),
        None => arg.get_short() == flag.chars().nth(1),
    };
    let is_bare = if flag.starts_with("--") { !flag.contains('=') } else { flag.len() == 2 };
    let wants_a_value = |arg: &Arg| arg.get_action().takes_values() && !arg.is_require_equals_set();
    is_bare && !matches!(flag, "-h" | "--help") && command.get_arguments().find(is_named).is_none_or(wants_a_value)
}

/// Says what to do instead of using a flag of kubectl's that kmend lacks.
fn with_tip(mut error: clap::Error) -> clap::Error {
    let flag = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    let meant = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string);
    let tip = match flag.as_str() {
        _ if [".yaml", ".yml", ".json", "/"].iter().any(|end| meant.as_ref().unwrap_or(&flag).ends_with(end)) => {
            "a file or a folder goes after -f"
        }
        "--record" => "set the annotation kubernetes.io/change-cause instead",
        "--raw" => "kmend sends no raw write; `kmend serve` answers them",
        "--edit" => "edit the file first, or the object afterwards with `kmend edit`",
        _ => return error,
    };
    error.remove(ContextKind::SuggestedArg);
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}

/// Lets every switch be written as `--switch=true` or `--switch=false`.
fn with_valued_switches(command: Command) -> Command {
    let widen = |arg: Arg| match arg.get_action() {
        ArgAction::SetTrue => arg.on_by_default(false),
        _ => arg,
    };
    command.mut_args(widen).mut_subcommands(with_valued_switches)
}

/// Makes a flag that takes `=true` or `=false`, and is true without either.
pub(crate) fn switch(arg: Arg) -> Arg {
    let arg = arg.action(ArgAction::Set).num_args(0..=1).require_equals(true).default_missing_value("true");
    arg.value_name("BOOL").value_parser(boolean)
}

/// Lets `#[arg(on_by_default = true)]` declare a switch that `=false` turns off.
pub(crate) trait Switch {
    fn on_by_default(self, is_on: bool) -> Arg;
}

impl Switch for Arg {
    fn on_by_default(self, is_on: bool) -> Arg {
        switch(self).required(false).default_value(if is_on { "true" } else { "false" })
    }
}

/// A boolean as Go's flags spell it.
pub(crate) fn boolean(text: &str) -> Result<bool, &'static str> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(false),
        _ => Err("must be true or false"),
    }
}

/// A duration as Go's flags spell it: `90s`, `1m30s`, `1.5h`, `0`.
pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    const EXPECTED: &str = "must be a duration such as 30s, 5m or 1h30m";
    const UNITS: [(&str, f64); 7] =
        [("ns", 1e-9), ("us", 1e-6), ("µs", 1e-6), ("ms", 1e-3), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    let (mut rest, mut seconds) = (text, 0.0);
    if text == "0" {
        return Ok(Duration::ZERO);
    }
    loop {
        let unit = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let count: f64 = rest[..rest.len() - unit.len()].parse().map_err(|_| EXPECTED)?;
        let (name, length) = UNITS.iter().find(|(name, _)| unit.starts_with(name)).ok_or(EXPECTED)?;
        (rest, seconds) = (&unit[name.len()..], seconds + count * length);
        if rest.is_empty() {
            return Duration::try_from_secs_f64(seconds).map_err(|_| EXPECTED);
        }
    }
}
