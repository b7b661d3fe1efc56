//! The `kmend` command: flags, printing, exit codes, the editor, and the way to real clusters.

#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod commands;
mod console;
mod context;
mod descriptions;
mod diagnostic;
mod editor;
mod exit;
mod flags;
mod hushed;
mod journal;
mod printer;
mod prose;
mod release;
mod remote;
mod syntax;
mod usage;
mod words;

use std::process::ExitCode;

use kmend_client::Error;

use crate::console::Console;
use crate::context::Context;
use crate::exit::Exit;
use crate::syntax::Invocation;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    stacker::grow(kmend_manifest::parallel::STACK, run)
}

fn run() -> ExitCode {
    let invocation = Invocation::of_this_process();
    let console = Console::new();
    let exit = commands::stand_in(&invocation, &console).unwrap_or_else(|| run_command(&invocation, &console));
    let exit = exit.unwrap_or_else(|error: Error| {
        console.error(&error);
        Exit::Failure
    });
    exit.code(console.finish(), || invocation.command::<commands::Cli>())
}

fn run_command(invocation: &Invocation, console: &Console) -> Result<Exit, Error> {
    let parsed =
        invocation.parse::<commands::Cli>().map_err(|error| usage::harmless(error, invocation.takes_secrets()));
    match parsed {
        Ok((cli, words)) => Context::new(cli.globals, invocation.is_plugin(), words, console)
            .and_then(|context| cli.command.run(&context)),
        Err(usage) => match commands::lacking(&usage, || invocation.command::<commands::Cli>()) {
            Some(error) => Err(error),
            None if usage.print().is_err() || !usage.use_stderr() => Ok(Exit::Success),
            None => Ok(Exit::Failure),
        },
    }
}
