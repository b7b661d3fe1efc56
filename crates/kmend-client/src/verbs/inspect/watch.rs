//! `get --watch`: the selected objects, and then each change to them.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use kmend_api::{Request, Response};
use serde_json::Value;

use super::get::{AS_TABLE, GetOptions, sort_rows};
use super::table::{Column, Table};
use crate::error::Error;
use crate::input::selection::{Selection, Wanted};
use crate::json::text;
use crate::object::resource::Resource;
use crate::session::Session;

/// How to watch.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WatchOptions {
    /// How the objects are first read. Its order holds only for that first table, and its subresource is not used.
    pub get: GetOptions,
    /// Whether objects come as the rows of tables.
    pub as_tables: bool,
    /// Whether the objects as they are at first are left out.
    pub only_changes: bool,
    /// When to end, in whole seconds and rounded up. A real cluster ends a watch after 30 to 60 minutes anyway.
    pub timeout: Option<Duration>,
}

/// The objects of an event: all that there are at first, and later the one that has changed.
#[derive(Clone, Debug)]
pub enum Watched {
    /// Their rows.
    Table(Table),
    /// The objects themselves.
    Objects(Vec<Value>),
}

/// Watches one object, or the objects of one resource. `hear` is given `ADDED`, `MODIFIED` or `DELETED` with the
/// objects, until it breaks or the cluster ends the watch. As with kubectl, a watch that breaks off is no failure.
///
/// ```
/// use std::ops::ControlFlow;
///
/// use kmend_client::inspect::{self, Watched};
/// use kmend_client::{Selection, Session, imperative};
///
/// let (api, mut namespaces) = (kmend_api::Api::in_memory(), Selection::named(["namespaces"]));
/// namespaces.all = true;
/// let session = Session::new(&api);
/// inspect::watch(&session, &namespaces, &Default::default(), |_, watched| match watched {
///     Watched::Objects(objects) if objects[0]["metadata"]["name"] == "shop" => ControlFlow::Break(()),
///     _ => {
///         imperative::create(&session, imperative::named("v1", "Namespace", "shop"), &Default::default()).unwrap();
///         ControlFlow::Continue(())
///     }
/// })?;
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn watch(
    session: &Session,
    selection: &Selection,
    options: &WatchOptions,
    mut hear: impl FnMut(&str, Watched) -> ControlFlow<()>,
) -> Result<(), Error> {
    let wanted = session.resolve(selection)?.into_iter().collect::<Result<Vec<_>, _>>()?;
    let resource = the_resource(&wanted)?;
    let pages = match read(session, &wanted, options) {
        Err(error) if error.is_not_found() && options.get.ignore_not_found => return Ok(()),
        pages => pages?,
    };
    let (request, mut known) = match &wanted[..] {
        [Wanted::Many(_, list)] => (Ok(list.clone().with_param("resourceVersion", version(&pages[0]))), None),
        // Its own version may be too old to watch from, so the watch begins with the object as it is then.
        [Wanted::One(item)] => {
            let name = item.name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
            let request = Request::get(item.collection_path()?);
            (Ok(request.with_param("fieldSelector", format!("metadata.name={name}"))), Some(identity(&pages[0])))
        }
        _ => {
            (Err(Error::new("a watch is of one object, or of a type").with_hint("choose several by a selector")), None)
        }
    };
    let mut shaper = Shaper { resource, as_tables: options.as_tables, columns: Vec::new() };
    let mut first = shaper.shape(pages, matches!(wanted[0], Wanted::Many(..)));
    if !options.only_changes {
        if let (Watched::Table(table), Some(order)) = (&mut first, &options.get.order) {
            sort_rows(session, table, order)?;
        }
        if hear("ADDED", first).is_break() {
            return Ok(());
        }
    }
    let mut request = accepting(request?, options).with_param("watch", "true");
    if let Some(timeout) = options.timeout {
        request = request.with_param("timeoutSeconds", timeout.as_millis().div_ceil(1000).max(1).to_string());
    }
    session.watch(request, &mut |line| {
        let mut event = Response::new(200, line.to_vec()).into_result().unwrap_or_default();
        let object = event.get_mut("object").map(Value::take).unwrap_or_default();
        let kind = match (text(&event["type"]), known.take()) {
            ("ADDED", Some(known)) if known == identity(&object) => return ControlFlow::Continue(()),
            ("ADDED", Some([uid, _])) if uid == identity(&object)[0] => "MODIFIED",
            (kind @ ("ADDED" | "MODIFIED" | "DELETED"), _) => kind,
            ("BOOKMARK", _) => return ControlFlow::Continue(()),
            _ => {
                let cause = object["message"].as_str().unwrap_or("the cluster sent something that is no event");
                session.warn(&format!("the watch ends early: {cause}"));
                return ControlFlow::Break(());
            }
        };
        hear(kind, shaper.shape(vec![object], false))
    })
}

fn the_resource(wanted: &[Wanted]) -> Result<Arc<Resource>, Error> {
    let mut resources = wanted.iter().map(|wanted| match wanted {
        Wanted::One(item) => &item.resource,
        Wanted::Many(resource, _) => resource,
    });
    let first = resources.next().ok_or_else(|| Error::new("there is no object to watch"))?;
    match resources.find(|other| *other != first) {
        Some(other) => Err(Error::new(format!("a watch is of one type, not of {} and {}", first.plural, other.plural))),
        None => Ok(Arc::clone(first)),
    }
}

/// The named objects, or the pages of the list. There is at least one.
fn read(session: &Session, wanted: &[Wanted], options: &WatchOptions) -> Result<Vec<Value>, Error> {
    let mut pages = Vec::new();
    for wanted in wanted {
        match wanted {
            Wanted::One(item) => pages.push(session.send(accepting(Request::get(item.path()?), options))?),
            Wanted::Many(_, list) => {
                let mut list = accepting(list.clone(), options);
                list.query.extend(options.get.page_size.map(|size| ("limit".into(), size.to_string())));
                list.query.extend(options.get.order.as_ref().map(|_| ("includeObject".into(), "Object".into())));
                pages.extend(session.pages(&list)?);
            }
        }
    }
    Ok(pages)
}

fn accepting(request: Request, options: &WatchOptions) -> Request {
    if options.as_tables { request.with_accept(AS_TABLE) } else { request }
}

fn version(page: &Value) -> &str {
    text(&page["metadata"]["resourceVersion"])
}

/// The UID and the resource version of an object, or of the one in a table.
fn identity(page: &Value) -> [String; 2] {
    let object = page.pointer("/rows/0/object").filter(|_| page["kind"] == "Table").unwrap_or(page);
    [text(&object["metadata"]["uid"]), version(object)].map(str::to_owned)
}

struct Shaper {
    resource: Arc<Resource>,
    as_tables: bool,
    /// Only the first event of a watch repeats these.
    columns: Vec<Column>,
}

impl Shaper {
    fn shape(&mut self, pages: Vec<Value>, is_list: bool) -> Watched {
        match (self.as_tables, is_list) {
            (false, false) => Watched::Objects(pages),
            (false, true) => {
                Watched::Objects(pages.into_iter().flat_map(|page| self.resource.objects_in(page)).collect())
            }
            (true, _) => {
                let table = Table::of(Arc::clone(&self.resource), pages);
                if !table.columns.is_empty() {
                    self.columns.clone_from(&table.columns);
                }
                Watched::Table(Table { columns: self.columns.clone(), ..table })
            }
        }
    }
}
