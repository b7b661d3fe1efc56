//! A command line as the history keeps it. A value stays only where it is known to be no secret, so a new flag's is
//! masked until it is listed here.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};

const STARS: &str = "***";

/// The flags whose values are names, numbers or choices.
const HARMLESS: &str = "applyset as cascade clusterrole containers current-replicas dry-run field-manager \
    force-conflicts grace-period image name namespace output port protocol prune-allowlist replicas resource role safe \
    selector serviceaccount subresource take-over target-port timeout type unset validate verb";

/// Those whose values are files, or else URLs, which may hold a password or a token.
const FILES: &str = "filename from-env-file kustomize patch-file";

/// Those that say nothing of what was written.
const LEFT_OUT: &str = "context history kubeconfig store";

/// The commands whose `KEY=VALUE` cannot be a Secret's.
const PLAIN_PAIRS: [&str; 3] = ["label", "set image", "taint"];

/// A command with a thousand names is cut off after this many words.
const MOST_WORDS: usize = 40;

/// The subcommand, its arguments and then its flags.
pub(crate) fn recorded(mut command: &Command, mut matches: &ArgMatches) -> String {
    let mut words = Vec::new();
    while let Some((name, inner)) = matches.subcommand()
        && let Some(subcommand) = command.find_subcommand(name)
    {
        (command, matches) = (subcommand, inner);
        words.push(name.to_owned());
    }
    let has_plain_pairs = PLAIN_PAIRS.contains(&words.join(" ").as_str());
    let is_given = |arg: &&Arg| matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine);
    let mut given: Vec<_> = command.get_arguments().filter(is_given).filter(|arg| !is_among(arg, LEFT_OUT)).collect();
    let place = |arg: &Arg| matches.index_of(arg.get_id().as_str());
    given.sort_by_key(|arg| (!arg.is_positional(), arg.is_global_set(), place(arg)));
    for arg in given {
        for value in matches.get_raw(arg.get_id().as_str()).into_iter().flatten().take(MOST_WORDS) {
            words.push(word(arg, &value.to_string_lossy(), has_plain_pairs));
        }
    }
    if words.len() > MOST_WORDS {
        words.splice(MOST_WORDS.., ["…".to_owned()]);
    }
    words.join(" ")
}

fn word(arg: &Arg, value: &str, has_plain_pairs: bool) -> String {
    let is_switch = arg.is_require_equals_set() && arg.get_value_names().is_none_or(|names| names == ["BOOL"]);
    let long = arg.get_long().unwrap_or_default();
    if !arg.get_action().takes_values() || is_switch && matches!(value, "true" | "false") {
        return if value == "true" { format!("--{long}") } else { format!("--{long}={value}") };
    }
    let is_name = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./,:".contains(c));
    let shown = match value.split_once('=') {
        _ if arg.is_positional() && !names_things(arg) || value.contains("://") => STARS.to_owned(),
        None if arg.is_positional() && is_name(value) => value.to_owned(),
        Some(_) if arg.is_positional() && has_plain_pairs => value.to_owned(),
        Some((key, _)) if arg.is_positional() && is_name(key) => format!("{key}={STARS}"),
        _ if is_among(arg, HARMLESS) || is_among(arg, FILES) && !value.contains([':', '@', '?']) => value.to_owned(),
        _ => STARS.to_owned(),
    };
    match arg.get_short() {
        _ if arg.is_positional() => shown,
        Some(short) => format!("-{short} {shown}"),
        None => format!("--{long}={shown}"),
    }
}

/// Whether an argument names objects or fields, unlike the words of a container's command.
fn names_things(arg: &Arg) -> bool {
    let placeholder = arg.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str());
    placeholder == "ID" || ["NAME", "NODE", "OBJECT", "PATH"].iter().any(|word| placeholder.contains(word))
}

fn is_among(arg: &Arg, flags: &str) -> bool {
    arg.get_long().is_some_and(|long| flags.split(' ').any(|flag| flag == long))
}
