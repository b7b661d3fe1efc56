//! `kmend get --watch`.

use std::ops::ControlFlow;

use clap::Args;
use kmend_client::inspect::{self, GetOptions, WatchOptions, Watched};
use kmend_client::{Error, Selection};

use crate::context::Context;
use crate::printer::{Layout, Output, Rows};

#[derive(Args)]
pub(super) struct Watch {
    /// After the objects, print each change to them as it comes, until Ctrl-C or --request-timeout
    #[arg(short, long)]
    watch: bool,

    /// Print only the changes
    #[arg(long)]
    watch_only: bool,

    /// In a watch, also print whether each object was ADDED, MODIFIED or DELETED
    #[arg(long)]
    output_watch_events: bool,
}

impl Watch {
    pub(super) fn is_wanted(&self) -> Result<bool, Error> {
        match self.watch || self.watch_only {
            false if self.output_watch_events => Err(Error::new("--output-watch-events needs --watch or --watch-only")),
            is_wanted => Ok(is_wanted),
        }
    }

    pub(super) fn run(
        &self,
        context: &Context,
        selection: &Selection,
        get: GetOptions,
        output: &Output,
        layout: Layout,
    ) -> Result<(), Error> {
        let (console, as_tables) = (context.console, output.wants_tables());
        console.warn_of_idle("in a watch", &[("--subresource", get.subresource.is_some())]);
        let when = if as_tables { "on the changes in a watch" } else { "in a watch with this --output" };
        console.warn_of_idle(when, &[("--sort-by", get.order.is_some())]);
        let mut options = WatchOptions::default();
        (options.get, options.as_tables) = (get, as_tables);
        (options.only_changes, options.timeout) = (self.watch_only, context.request_timeout());
        let mut printer = (!as_tables).then(|| output.list_printer(console, layout.headers)).transpose()?;
        let (mut rows, mut printed) = (Rows::new(layout), Ok(()));
        context.with_watcher(|session| {
            inspect::watch(&session, selection, &options, |event, watched| {
                let event = self.output_watch_events.then_some(event);
                match (watched, &mut printer) {
                    (Watched::Table(table), _) => console.print(&rows.render(&table, event)),
                    (Watched::Objects(objects), Some(printer)) => printed = printer.print_watched(objects, event),
                    (Watched::Objects(_), None) => {}
                }
                console.flush();
                if printed.is_ok() && console.is_read() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        })?;
        printed
    }
}
