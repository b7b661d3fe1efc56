//! `kmend set env`.

use std::path::Path;

use clap::Args;
use kmend_client::imperative::{Environment, Setting, Variable, Variables};
use kmend_client::{Error, Selection, Session};

use super::setting::{Containers, Workloads};
use crate::console::Console;
use crate::context::Context;
use crate::flags;
use crate::syntax::Switch;

const EXAMPLES: &str = "\
Examples:
  kmend set env deployment/web MODE=fast DEBUG-
  kmend set env deployment/web --from=secret/db --keys=password --prefix=DB_
  kmend set env deployments --all --list
  env | grep ^SHOP_ | kmend set env deployment/web -c app -e -";

/// Set, remove or list the environment variables of a Pod's or a workload's containers
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Env {
    /// The objects as TYPE NAME… or TYPE/NAME…; then NAME=VALUE to set a variable, or NAME- to remove one
    #[arg(value_name = "OBJECTS AND CHANGES")]
    words: Vec<String>,

    #[command(flatten)]
    containers: Containers,

    /// A variable to set, or - for the lines of standard input. May be repeated
    #[arg(short, long, value_name = "NAME=VALUE", allow_hyphen_values = true)]
    env: Vec<String>,

    /// Add a reference to each key of this ConfigMap or Secret, such as secret/db
    #[arg(long, value_name = "TYPE/NAME")]
    from: Option<String>,

    /// With --from, only these keys
    #[arg(long, value_name = "KEYS", value_delimiter = ',')]
    keys: Vec<String>,

    /// Put this before the name of each variable that is set
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prefix: Option<String>,

    /// If false, an object in which a variable has another value is refused
    #[arg(long, on_by_default = true)]
    overwrite: bool,

    /// Print the variables as they would be, and write nothing
    #[arg(long)]
    list: bool,

    /// With --list, print the values that references lead to, those of Secrets too
    #[arg(long)]
    resolve: bool,

    #[command(flatten)]
    workloads: Workloads,
}

impl Env {
    pub(super) fn run(self, context: &Context) -> Result<(), Error> {
        if self.list && self.workloads.output.format.as_ref().is_some_and(|format| !format.is_empty()) {
            return Err(Error::new("--list cannot be used with --output"));
        }
        let (objects, changes) = Variables::split_arguments(&self.words)?;
        let mut variables = self.variables(changes, context.console)?;
        let selection = self.workloads.selection(context, objects)?;
        let keys: Vec<String> = self.keys.iter().filter(|key| !key.is_empty()).cloned().collect();
        match self.from.as_deref().filter(|from| !from.is_empty()) {
            Some(_) if !selection.sources.is_empty() => {
                return Err(Error::new("--from cannot be used with files").with_hint("name the objects as TYPE/NAME"));
            }
            Some(from) if !self.workloads.targets.local => {
                let mut from = Selection::named([from]);
                (from.labels, from.all) = (selection.labels.clone(), selection.all);
                return context.with_session(|session| {
                    variables.import(&session, &from, &keys)?;
                    self.finish(context, Some(session), &selection, variables)
                });
            }
            None if !keys.is_empty() => return Err(Error::new("--keys needs --from, with a ConfigMap or a Secret")),
            _ => {}
        }
        match self.workloads.targets.local && !(self.list && self.resolve) {
            true => self.finish(context, None, &selection, variables),
            false => context.with_session(|session| self.finish(context, Some(session), &selection, variables)),
        }
    }

    fn variables(&self, changes: &[String], console: &Console) -> Result<Variables, Error> {
        let input = Path::new("-");
        let read = || match self.workloads.targets.files.paths.iter().any(|path| path == input) {
            true => Err(Error::new("standard input can be read only once")),
            false => flags::read(input),
        };
        let mut variables = Variables::parse(&self.env, changes, read, &|warning| console.warn(warning))?;
        (variables.containers, variables.overwrite) = (self.containers.pattern.clone(), self.overwrite);
        Ok(variables)
    }

    fn finish(
        &self,
        context: &Context,
        session: Option<Session>,
        selection: &Selection,
        mut variables: Variables,
    ) -> Result<(), Error> {
        let console = context.console;
        variables.add_prefix(self.prefix.as_deref().unwrap_or_default());
        if !self.list {
            console.warn_of_idle("without --list", &[("--resolve", self.resolve)]);
            if variables.is_empty() {
                console.warn("no variable is given, so nothing changes");
            }
            return self.workloads.change(context, session, selection, &Setting::Variables(variables));
        }
        let items = match session.as_ref().filter(|_| !self.workloads.targets.local) {
            Some(session) => session.fetch(selection, None)?,
            None => selection.local()?,
        };
        let listed = variables.list(items, session.as_ref().filter(|_| self.resolve), &|text| console.warn(text))?;
        listed.iter().for_each(|environment| print(console, environment));
        Ok(())
    }
}

fn print(console: &Console, Environment { kind, name, container, variables, .. }: &Environment) {
    console.say(&format!("# {kind} {name}, container {container}"));
    for Variable { name, value, source, .. } in variables {
        match value {
            Some(value) => console.line(&format!("{name}={value}")),
            None => console.say(&format!("# {name} from {}", source.as_deref().unwrap_or_default())),
        }
    }
}
