//! `kmend get`.

use clap::Args;
use kmend_api::{Method, Request};
use kmend_client::inspect::{self, GetOptions, Order};
use kmend_client::{Error, Selection, Session};
use serde_json::{Value, json};

use super::watch::Watch;
use crate::context::Context;
use crate::flags::{Scope, Selected};
use crate::printer::{Layout, Output};

const EXAMPLES: &str = "\
Examples:
  kmend get deployments,services -l app=web -o wide
  kmend get deployment web -o yaml --show-managed-fields
  kmend get pods -A --sort-by=.metadata.creationTimestamp
  kmend get deployments -w --output-watch-events
  kmend get -f web.yaml -o jsonpath='{.spec.replicas}'
  kmend get pods -o custom-columns='NAME:.metadata.name,IMAGES:.spec.containers[*].image'";

const FORMATS: &str = "How to print: wide, json, yaml, name, jsonpath=TEMPLATE, jsonpath-as-json=TEMPLATE, \
    jsonpath-file=FILE, custom-columns=HEADING:PATH,… or custom-columns-file=FILE [default: a table]";

/// Show objects, as a table or whole
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("format", |arg| arg.help(FORMATS)))]
#[command(mut_arg("arguments", |arg| arg.help("TYPE[,TYPE…] [NAME…], or TYPE/NAME…")))]
pub(crate) struct Get {
    #[command(flatten)]
    selected: Selected,

    #[command(flatten)]
    scope: Scope,

    /// Show this part of the object, such as status or scale
    #[arg(long, value_name = "NAME")]
    subresource: Option<String>,

    /// Pass over a named object that is not there
    #[arg(long)]
    ignore_not_found: bool,

    /// Sort by the value at this JSONPath, such as .metadata.name
    #[arg(long, value_name = "PATH")]
    sort_by: Option<String>,

    #[command(flatten)]
    output: Output,

    /// Leave out the line of headings
    #[arg(long)]
    no_headers: bool,

    /// Put the kind before each name
    #[arg(long)]
    show_kind: bool,

    /// Add a column with all the labels
    #[arg(long)]
    show_labels: bool,

    /// Add a column for each of these labels
    #[arg(short = 'L', long, value_name = "KEYS", value_delimiter = ',')]
    label_columns: Vec<String>,

    #[command(flatten)]
    watch: Watch,

    /// Ask for this many objects at a time, or with 0 for all at once [default: 500 from a real cluster]
    #[arg(long, value_name = "COUNT", hide_short_help = true)]
    chunk_size: Option<u32>,

    /// Print the answer to a GET of this path, as it comes
    #[arg(long, value_name = "PATH", conflicts_with_all = ["arguments", "paths", "kustomize", "render", "format", "labels"])]
    raw: Option<String>,
}

impl Get {
    pub(crate) fn run(self, context: &Context) -> Result<(), Error> {
        let watches = self.watch.is_wanted()?;
        if let Some(url) = &self.raw {
            if watches {
                return Err(Error::new("--raw cannot be used with --watch or --watch-only"));
            }
            return context.with_session(|session| raw(context, &session, url));
        }
        if self.selected.objects.arguments.is_empty() && self.selected.objects.files.is_empty() {
            return Err(Error::new("no type of object is named")
                .with_hint("try `kmend get deployments`; `kmend api-resources` lists the types"));
        }
        if self.show_labels && !self.output.wants_tables() {
            return Err(Error::new("--show-labels adds a column to a table, and goes with no -o but wide"));
        }
        let selection = self.scope.of(context.console.checked(self.selected.selection(true)?), context.console);
        let mut options = GetOptions::default();
        options.subresource = self.subresource.clone().filter(|name| !name.is_empty());
        options.order = self.sort_by.as_deref().filter(|path| !path.is_empty()).map(Order::by).transpose()?;
        (options.ignore_not_found, options.page_size) = (self.ignore_not_found, self.chunk_size);
        if !self.output.wants_tables() {
            let given = [("--show-kind", self.show_kind), ("--label-columns", !self.label_columns.is_empty())];
            context.console.warn_of_idle("with this --output", &given);
        }
        if watches {
            self.watch.run(context, &selection, options, &self.output, self.layout(&selection))
        } else if self.output.wants_tables() {
            context.with_session(|session| self.tables(context, &session, &selection, &options))
        } else {
            self.objects(context, &selection, &options)
        }
    }

    fn layout(&self, selection: &Selection) -> Layout {
        Layout {
            wide: self.output.format.as_deref() == Some("wide"),
            headers: !self.no_headers,
            namespaces: selection.all_namespaces,
            kinds: self.show_kind,
            label_columns: self.label_columns.clone(),
            labels: self.show_labels,
        }
    }

    fn tables(
        &self,
        context: &Context,
        session: &Session,
        selection: &Selection,
        options: &GetOptions,
    ) -> Result<(), Error> {
        let (tables, errors) = inspect::tables(session, selection, options)?;
        let mut layout = self.layout(selection);
        layout.kinds |= tables.iter().any(|table| table.resource != tables[0].resource);
        let text = layout.render(&tables);
        context.console.print(&text);
        errors.iter().for_each(|error| context.console.error(error));
        if text.is_empty() && errors.is_empty() && !self.ignore_not_found {
            context.console.note(&match !selection.all_namespaces
                && tables.iter().all(|table| table.resource.namespaced)
            {
                true => format!("No resources found in {} namespace.", session.namespace()),
                false => "No resources found".to_owned(),
            });
        }
        Ok(())
    }

    fn objects(&self, context: &Context, selection: &Selection, options: &GetOptions) -> Result<(), Error> {
        let mut printer = self.output.list_printer(context.console, !self.no_headers)?;
        let (mut objects, errors) = context.with_session(|session| inspect::objects(&session, selection, options))?;
        let asks_for_one = self.selected.objects.files.names_one(&self.selected.objects.arguments);
        let printed = match objects.len() {
            _ if asks_for_one && !errors.is_empty() => Ok(()),
            0 if self.ignore_not_found => Ok(()),
            1 if asks_for_one => printer.print(objects.remove(0), ""),
            _ => printer.print(list_of(objects), ""),
        };
        errors.iter().for_each(|error| context.console.error(error));
        printed
    }
}

fn list_of(objects: Vec<Value>) -> Value {
    let mut list = json!({"apiVersion": "v1", "kind": "List", "metadata": {"resourceVersion": ""}});
    list["items"] = objects.into();
    list
}

fn raw(context: &Context, session: &Session, url: &str) -> Result<(), Error> {
    if !url.starts_with('/') {
        return Err(Error::new(format!("--raw takes a path on the target, such as /version, and not {url:?}")));
    }
    let response = session.call(Request::from_url(Method::Get, url))?;
    if !response.is_success() {
        return response.into_result().map(drop).map_err(Error::from);
    }
    let is_unwritten = matches!(response.body, kmend_api::Body::Json(_));
    context.console.print(&String::from_utf8_lossy(&response.body.into_bytes()));
    context.console.print(if is_unwritten { "\n" } else { "" });
    Ok(())
}
