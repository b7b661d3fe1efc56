//! `kmend history`.

use clap::Args;
use kmend_client::Error;
use kmend_client::advice::short_path;
use kmend_client::history::{self, Command, Deed, Query, State, Touched};
use serde_json::json;

use crate::context::Context;
use crate::exit::Exit;
use crate::printer::Grid;
use crate::prose::one_line;

const EXAMPLES: &str = "\
Only kmend's own writes from this machine are listed. `kmend blame` says who owns each field now.

Examples:
  kmend history
  kmend history deployment/web
  kmend --context prod history --limit=1 -o yaml";

/// The table has no more objects of a command than this, and no more fields of an object.
const MOST_OBJECTS: usize = 10;
const MOST_FIELDS: usize = 4;

/// List kmend's own writes to this target: when, which command, which fields
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct History {
    /// Only the writes of this object
    #[arg(value_name = "TYPE/NAME")]
    names: Vec<String>,

    /// How many of the latest commands to list; 0 for all
    #[arg(long, value_name = "COUNT", default_value_t = 20)]
    limit: usize,

    /// Print every object and field, with its values
    #[arg(short, long, value_name = "FORMAT", value_parser = ["json", "yaml"])]
    output: Option<String>,
}

impl History {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        let (console, mut query) = (context.console, Query::default());
        (query.names, query.limit) = (self.names, Some(self.limit).filter(|&limit| limit > 0));
        let (commands, namespace) = context.with_history(|session, journal| {
            Ok((history::list(&session, journal, &query)?, session.namespace().to_owned()))
        })?;
        let all = || json!({"commands": commands.iter().map(Command::to_value).collect::<Vec<_>>()});
        match self.output.as_deref() {
            Some("json") => console.print(&kmend_manifest::to_json_pretty(&all())),
            Some(_) => console.print(&kmend_manifest::to_yaml(&all())),
            None if commands.is_empty() => console.note("No writes are recorded."),
            None => console.print(&table(&commands, &namespace).to_string()),
        }
        Ok(Exit::Success)
    }
}

fn table(commands: &[Command], namespace: &str) -> Grid {
    let mut grid = Grid::default();
    grid.push(["ID", "TIME", "COMMAND", "OBJECT", "CHANGE"]);
    for command in commands {
        let row = |object: &Touched| match object.item.namespace.as_str() {
            own if own.is_empty() || own == namespace => [object.item.to_string(), change(object)],
            own => [format!("{} -n {own}", object.item), change(object)],
        };
        let mut rows: Vec<_> = command.objects.iter().take(MOST_OBJECTS).map(row).collect();
        if let Some(more @ 1..) = command.objects.len().checked_sub(MOST_OBJECTS) {
            rows.push([format!("and {more} more"), "-o yaml has all".to_owned()]);
        }
        rows.extend(remark(command.state).map(|remark| [String::new(), remark.to_owned()]));
        let words = command.undoes.map_or_else(|| command.command.clone(), |id| format!("undo {id}"));
        let mut first = [command.id.to_string(), command.time.clone(), words];
        for row in rows {
            grid.push(std::mem::take(&mut first).iter().chain(&row).map(|cell| one_line(cell).replace('\t', "\\t")));
        }
    }
    grid
}

fn remark(state: State) -> Option<&'static str> {
    Some(match state {
        State::Finished => return None,
        State::Running => "(still running)",
        State::Interrupted => "(interrupted)",
        State::Abandoned => "(not recorded: there was no room)",
        State::Newer => "(recorded by a newer kmend)",
        _ => "(the record is damaged)",
    })
}

fn change(object: &Touched) -> String {
    let mut fields: Vec<_> =
        object.changes.iter().take(MOST_FIELDS).map(|it| short_path(&it.path).to_owned()).collect();
    if let Some(more @ 1..) = object.changes.len().checked_sub(MOST_FIELDS) {
        fields.push(format!("and {more} more"));
    }
    match (object.deed, object.changes_last_applied, object.changes_owners) {
        (Deed::Unknown, ..) => "sent; the outcome is not known".to_owned(),
        (Deed::Changed, ..) if !fields.is_empty() => fields.join(", "),
        (Deed::Changed, true, true) => "last-applied, owners".to_owned(),
        (Deed::Changed, true, false) => "last-applied".to_owned(),
        (Deed::Changed, false, true) => "owners".to_owned(),
        (deed, ..) => deed.as_str().to_owned(),
    }
}
