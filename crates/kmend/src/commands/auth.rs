//! `kmend auth`.

use clap::{Args, Subcommand};
use kmend_client::auth::{self, Permission, Question};
use kmend_client::{DryRun, Error};
use serde_json::Value;

use crate::context::Context;
use crate::exit::Exit;
use crate::printer::{Grid, Output};

const CAN_I_EXAMPLES: &str = "\
Examples:
  kmend auth can-i patch deployments --as system:serviceaccount:ci:deployer
  kmend auth can-i get pods/web --subresource=log --as ada
  kmend auth can-i --list --as ada -n shop";

const WHOAMI_EXAMPLES: &str = "\
Examples:
  kmend auth whoami --as system:serviceaccount:ci:deployer
  kmend --context prod auth whoami -o yaml";

/// Ask who a user is, and what they may do
#[derive(Subcommand)]
#[command(defer = true, after_help = CAN_I_EXAMPLES)]
pub(crate) enum Auth {
    /// Say whether something is allowed, and exit with 1 if it is not
    #[command(after_help = CAN_I_EXAMPLES)]
    CanI(CanI),
    /// Show the user's name and groups
    #[command(after_help = WHOAMI_EXAMPLES)]
    Whoami(Output),
}

#[derive(Args)]
pub(crate) struct CanI {
    /// Such as get, list, create, patch or delete; * stands for all
    #[arg(required_unless_present = "list")]
    verb: Option<String>,

    /// A type, TYPE/NAME, or a URL that starts with /
    #[arg(required_unless_present = "list", value_name = "TYPE")]
    object: Option<String>,

    /// Ask about this subresource, such as scale or log
    #[arg(long, value_name = "NAME")]
    subresource: Option<String>,

    /// Ask about all namespaces at once
    #[arg(short = 'A', long)]
    all_namespaces: bool,

    /// Answer by the exit status alone
    #[arg(short, long)]
    quiet: bool,

    /// List all that is allowed in the namespace
    #[arg(long, conflicts_with_all = ["verb", "object", "subresource", "all_namespaces", "quiet"])]
    list: bool,

    /// Leave out the line of headings, with --list
    #[arg(long, conflicts_with = "verb")]
    no_headers: bool,
}

impl Auth {
    pub(crate) fn run(self, context: &Context) -> Result<Exit, Error> {
        match self {
            Auth::CanI(command) if command.list => command.list(context),
            Auth::CanI(command) => return command.ask(context),
            Auth::Whoami(output) => whoami(&output, context),
        }?;
        Ok(Exit::Success)
    }
}

impl CanI {
    fn ask(self, context: &Context) -> Result<Exit, Error> {
        let mut question = Question::new(self.verb.unwrap_or_default(), self.object.unwrap_or_default());
        (question.subresource, question.all_namespaces) = (self.subresource.unwrap_or_default(), self.all_namespaces);
        let answer = context.with_copy(|session, _| auth::can_i(&session, &question))?;
        if !self.quiet {
            let no = || answer.reasons.iter().fold("no".to_owned(), |line, reason| line + " - " + reason);
            context.console.say(&if answer.allowed { "yes".to_owned() } else { no() });
        }
        Ok(if answer.allowed { Exit::Success } else { Exit::Found })
    }

    fn list(&self, context: &Context) -> Result<(), Error> {
        let mut grid = Grid::default();
        if !self.no_headers {
            grid.push(["Resources", "Non-Resource URLs", "Resource Names", "Verbs"]);
        }
        for Permission { verbs, group, resource, name, url, .. } in
            context.with_copy(|session, _| auth::permissions(&session))?
        {
            let (plural, subresource) = resource.split_at(resource.find('/').unwrap_or(resource.len()));
            let dot = if group.is_empty() { "" } else { "." };
            let [url, name, verbs] =
                [url, name, Some(verbs.join(" "))].map(|words| format!("[{}]", words.unwrap_or_default()));
            grid.push([format!("{plural}{dot}{group}{subresource}"), url, name, verbs]);
        }
        context.console.print(&grid.to_string());
        Ok(())
    }
}

fn whoami(output: &Output, context: &Context) -> Result<(), Error> {
    let mut printer = output.printer(context.console, DryRun::None)?.typed();
    let review = context.with_copy(|session, _| auth::whoami(&session))?;
    if output.format.as_deref().is_some_and(|format| !format.is_empty()) {
        return printer.print(review, "");
    }
    let user = &review["status"]["userInfo"];
    let shown = |value: &Value| match value {
        Value::Array(words) => {
            Some(format!("[{}]", words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")))
        }
        word => word.as_str().map(String::from),
    };
    let own = [("Username", "username"), ("UID", "uid"), ("Groups", "groups")]
        .map(|(label, key)| (label.to_owned(), &user[key]));
    let mut extra: Vec<_> =
        user["extra"].as_object().into_iter().flatten().map(|(key, words)| (format!("Extra: {key}"), words)).collect();
    extra.sort_by(|one, other| one.0.cmp(&other.0));
    let mut grid = Grid::default();
    grid.push(["ATTRIBUTE", "VALUE"]);
    own.into_iter()
        .chain(extra)
        .filter_map(|(label, value)| Some([label, shown(value)?]))
        .for_each(|row| grid.push(row));
    context.console.print(&grid.to_string());
    Ok(())
}
