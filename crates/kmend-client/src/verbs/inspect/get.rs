//! `get`: the selected objects, whole or as tables.

use kmend_api::Request;
use serde_json::Value;

use super::order::Order;
use super::table::Table;
use crate::error::Error;
use crate::input::selection::{Selection, Wanted};
use crate::session::Session;

pub(super) const AS_TABLE: &str = "application/json;as=Table;v=v1;g=meta.k8s.io,application/json";

/// How to get.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GetOptions {
    /// The subresource to read in place of each named object, such as `status` or `scale`.
    pub subresource: Option<String>,
    /// How to sort. Without it, named objects come as they were asked for, and lists as the cluster has them.
    pub order: Option<Order>,
    /// Whether a named object that is not there is passed over.
    pub ignore_not_found: bool,
    /// How many objects to ask for at a time; 0 for all at once.
    pub page_size: Option<u32>,
}

/// The selected objects, and an error for each that could not be read.
///
/// ```
/// use kmend_client::inspect::{self, GetOptions};
/// use kmend_client::{Selection, Session};
///
/// let api = kmend_api::Api::in_memory();
/// let selection = Selection::named(["namespace", "default", "absent"]);
/// let (objects, errors) = inspect::objects(&Session::new(&api), &selection, &GetOptions::default())?;
/// assert_eq!(objects[0]["status"]["phase"], "Active");
/// assert!(errors[0].is_not_found());
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn objects(
    session: &Session,
    selection: &Selection,
    options: &GetOptions,
) -> Result<(Vec<Value>, Vec<Error>), Error> {
    let (found, errors) = read(session, selection, options, |wanted, request| match wanted {
        Wanted::One(_) => Ok(vec![session.send(request)?]),
        Wanted::Many(resource, _) => session.list(&resource, &request),
    })?;
    let mut objects: Vec<Value> = found.into_iter().flatten().collect();
    if let Some(order) = options.order.as_ref().filter(|_| objects.len() > 1 || selection.has_selector()) {
        order.check(&objects)?;
        objects = order.sort(objects, |object| object)?;
    }
    Ok((objects, errors))
}

/// A table for each selected resource or named object, and an error for each that could not be read.
///
/// ```
/// use kmend_client::inspect::{self, GetOptions};
/// use kmend_client::{Selection, Session};
///
/// let api = kmend_api::Api::in_memory();
/// let (tables, _) = inspect::tables(&Session::new(&api), &Selection::named(["ns/default"]), &GetOptions::default())?;
/// assert_eq!((tables[0].columns[1].name.as_str(), &tables[0].rows[0].cells[1]), ("Status", &"Active".into()));
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn tables(
    session: &Session,
    selection: &Selection,
    options: &GetOptions,
) -> Result<(Vec<Table>, Vec<Error>), Error> {
    let (mut tables, errors) = read(session, selection, options, |wanted, request| {
        let mut request = request.with_accept(AS_TABLE);
        if options.order.is_some() {
            request = request.with_param("includeObject", "Object");
        }
        Ok(match wanted {
            Wanted::One(item) => Table::of(item.resource, vec![session.send(request)?]),
            Wanted::Many(resource, _) => Table::of(resource, session.pages(&request)?),
        })
    })?;
    match (&options.order, &mut tables[..]) {
        (Some(order), [table]) => sort_rows(session, table, order)?,
        (Some(_), [_, _, ..]) => {
            return Err(Error::new("--sort-by sorts a single table, and each type or name gives one of its own")
                .with_hint("ask for one type, or add -o name or -o custom-columns"));
        }
        _ => {}
    }
    Ok((tables, errors))
}

pub(super) fn sort_rows(session: &Session, table: &mut Table, order: &Order) -> Result<(), Error> {
    if table.rows.len() > 1 {
        // kubectl then shows no rows, and does not fail (case commands/get-sorts-and-joins-tables).
        if let Err(error) = order.check(table.rows.iter().map(|row| &row.object)) {
            session.warn(error.message());
            table.rows.clear();
        }
        table.rows = order.sort(std::mem::take(&mut table.rows), |row| &row.object)?;
    }
    Ok(())
}

fn read<T: Send>(
    session: &Session,
    selection: &Selection,
    options: &GetOptions,
    send: impl Fn(Wanted, Request) -> Result<T, Error> + Sync,
) -> Result<(Vec<T>, Vec<Error>), Error> {
    let wanted = session.resolve(selection)?;
    if options.subresource.is_some() && wanted.iter().any(|wanted| matches!(wanted, Ok(Wanted::Many(..)))) {
        return Err(Error::new("--subresource needs objects that are named").with_hint("give TYPE NAME, or -f FILE"));
    }
    let answers = session.each(wanted, |wanted| {
        let wanted = wanted?;
        let request = match (&wanted, options.page_size) {
            (Wanted::One(item), _) => Request::get(item.subresource_path(options.subresource.as_deref())?),
            (Wanted::Many(_, request), Some(size)) => request.clone().with_param("limit", size.to_string()),
            (Wanted::Many(_, request), None) => request.clone(),
        };
        send(wanted, request)
    });
    let (mut found, mut errors) = (Vec::new(), Vec::new());
    for answer in answers {
        match answer {
            Ok(one) => found.push(one),
            Err(error) if options.ignore_not_found && error.is_not_found() => {}
            Err(error) => errors.push(error),
        }
    }
    Ok((found, errors))
}
