//! `set env`, `set resources` and `set serviceaccount`, which change one setting in the spec of a workload's Pods.

use kmend_api::{PatchType, Quantity};
use serde_json::{Map, Value};

use super::image::pod_spec;
use super::typed::{change_request, normalized};
use super::variables::Variables;
use crate::error::Error;
use crate::input::selection::Selection;
use crate::json::{entries, text};
use crate::object::item::Item;
use crate::object::outcome::{Action, Outcome};
use crate::options::{DryRun, WriteOptions};
use crate::session::{Intent, Session, Verb};

/// The lists of containers, in the order in which kubectl goes through them.
const LISTS: [&str; 2] = ["containers", "initContainers"];

/// A change to the spec of a Pod, or of a workload's Pods.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Setting {
    /// Sets and removes environment variables.
    Variables(Variables),
    /// Sets requests and limits.
    Resources(Resources),
    /// Sets `serviceAccountName`.
    ServiceAccount(String),
}

/// The flags of `set resources`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resources {
    /// The names of the containers to change, in which `*` stands for any text. All of them, at first.
    pub containers: String,
    amounts: [(&'static str, Map<String, Value>); 2],
}

/// Makes a change in the selected objects, by strategic patches. An object that does not change has no result, unless
/// the setting is its ServiceAccount. As with kubectl, an object that cannot be read is an error for all.
///
/// ```
/// use kmend_client::imperative::{self, DeploymentSpec, Resources, Setting};
/// use kmend_client::{Selection, Session};
///
/// let api = kmend_api::Api::in_memory();
/// let (session, web) = (Session::new(&api), Selection::named(["deploy/web"]));
/// imperative::create(&session, DeploymentSpec::new("web", vec!["nginx".into()]).object()?, &Default::default())?;
/// let setting = Setting::Resources(Resources::parse("cpu=0.5", "")?);
/// let outcome = imperative::set(&session, &web, &setting, &Default::default())?.remove(0)?;
/// assert_eq!(outcome.object["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["cpu"], "500m");
/// # Ok::<(), kmend_client::Error>(())
/// ```
pub fn set(
    session: &Session,
    selection: &Selection,
    setting: &Setting,
    options: &WriteOptions,
) -> Result<Vec<Result<Outcome, Error>>, Error> {
    let change = |item: Item| {
        let changed = setting.changed(&item, &|warning| session.warn(warning))?;
        changed.map(|changed| send(session, &item, changed, options)).transpose()
    };
    session.commit(options.dry_run, || {
        let items = typed(session.fetch(selection, None)?)?;
        Ok(setting.outcomes(match setting {
            Setting::Variables(variables) if variables.fails_late() && options.dry_run != DryRun::Client => {
                up_to_the_first_write(items, change)
            }
            _ => session.each_item(items.into_iter().map(Ok).collect(), options.dry_run, change),
        }))
    })
}

fn send(session: &Session, item: &Item, changed: Value, options: &WriteOptions) -> Result<Value, Error> {
    if options.dry_run == DryRun::Client {
        return Ok(changed);
    }
    let request = change_request(item, &changed, options, "kubectl-set")?;
    session.review(&Intent {
        verb: Verb::Patch(PatchType::Strategic),
        item,
        live: Some(&item.object),
        request: Some(&request),
    })?;
    session.write(item, request)
}

/// Where `-e NAME-` is the only change, kubectl patches one object and then fails (case commands/set-env).
fn up_to_the_first_write(
    items: Vec<Item>,
    change: impl Fn(Item) -> Result<Option<Value>, Error>,
) -> Vec<Result<Option<Value>, Error>> {
    let mut results = Vec::new();
    for item in items {
        let name = item.to_string();
        match change(item) {
            Ok(Some(_)) => {
                let error = Error::new(format!("as with kubectl, a removal by -e alone fails once {name} is patched"));
                results.push(Err(error.with_hint("give NAME- as an argument, without -e")));
                break;
            }
            other => results.push(other),
        }
    }
    results
}

/// The objects as their Go types hold them.
pub(super) fn typed(items: Vec<Result<Item, Error>>) -> Result<Vec<Item>, Error> {
    items.into_iter().map(|item| normalized(item?)).collect()
}

impl Setting {
    /// As [`set`], on the objects in the selection's files and with no cluster asked: kubectl's `--local`.
    pub fn local(&self, selection: &Selection, warn: &dyn Fn(&str)) -> Result<Vec<Result<Outcome, Error>>, Error> {
        Ok(self.outcomes(typed(selection.local()?)?.iter().map(|item| self.changed(item, warn)).collect()))
    }

    fn outcomes(&self, results: Vec<Result<Option<Value>, Error>>) -> Vec<Result<Outcome, Error>> {
        let action = match self {
            Setting::Variables(_) => Action::EnvUpdated,
            Setting::Resources(_) => Action::ResourcesUpdated,
            Setting::ServiceAccount(_) => Action::ServiceAccountUpdated,
        };
        results.into_iter().filter_map(Result::transpose).map(|object| Ok(Outcome::new(object?, action))).collect()
    }

    /// The object as it is to be, if anything is to be sent.
    fn changed(&self, item: &Item, warn: &dyn Fn(&str)) -> Result<Option<Value>, Error> {
        let mut changed = item.clone();
        let spec = spec_of(&mut changed)?;
        match self {
            Setting::Variables(variables) => match containers(item, spec, &variables.containers) {
                Ok(chosen) => chosen.into_iter().try_for_each(|container| variables.change(item, container))?,
                Err(none) => warn(none.message()),
            },
            Setting::Resources(resources) => {
                containers(item, spec, &resources.containers)?.into_iter().for_each(|one| resources.change(one));
            }
            Setting::ServiceAccount(name) => spec["serviceAccountName"] = name.as_str().into(),
        }
        let changed = normalized(changed)?.object;
        Ok((changed != item.object || matches!(self, Setting::ServiceAccount(_))).then_some(changed))
    }
}

/// The Pod spec of a normalised object. A ReplicationController without a template is given an empty one.
pub(super) fn spec_of(item: &mut Item) -> Result<&mut Value, Error> {
    let spec = pod_spec(item)?.split('/').skip(1).fold(&mut item.object, |value, key| &mut value[key]);
    if spec.is_null() {
        *spec = Map::new().into();
    }
    Ok(spec)
}

/// The containers and then the init containers whose names fit a pattern. To find none is an error.
pub(super) fn containers<'s>(item: &Item, spec: &'s mut Value, pattern: &str) -> Result<Vec<&'s mut Value>, Error> {
    let names: Vec<&str> = LISTS.iter().flat_map(|list| entries(&spec[list])).map(|one| text(&one["name"])).collect();
    if !names.iter().any(|name| fits(name, pattern)) {
        let error = Error::new(format!("{item} has no container that matches {pattern:?}"));
        return Err(error.with_note(format!("its containers are: {}", names.join(", "))));
    }
    let mut lists: Vec<_> =
        spec.as_object_mut().into_iter().flatten().filter(|(key, _)| LISTS.contains(&key.as_str())).collect();
    lists.sort_by_key(|(key, _)| *key != LISTS[0]);
    let all = lists.into_iter().filter_map(|(_, list)| list.as_array_mut()).flatten();
    Ok(all.filter(|container| fits(text(&container["name"]), pattern)).collect())
}

/// kubectl's wildcards are not a shell's: `log*` also takes `backlog`, and `*a` misses `alpha`. Each piece is looked for
/// from the offset that the piece before it was found at (case commands/set-chooses-containers).
fn fits(name: &str, pattern: &str) -> bool {
    let Some((_, tail)) = pattern.rsplit_once('*') else { return name == pattern };
    let mut pieces = pattern.split('*').filter(|piece| !piece.is_empty());
    let last = pieces.try_fold(0, |from, piece| name.get(from..)?.find(piece).filter(|&offset| offset >= from));
    last.is_some_and(|offset| tail.is_empty() || offset + tail.len() == name.len())
}

impl Resources {
    /// Reads two lists such as `cpu=200m,memory=1Gi`, of which one may be empty.
    pub fn parse(limits: &str, requests: &str) -> Result<Resources, Error> {
        if limits.is_empty() && requests.is_empty() {
            return Err(Error::new("no amount is given").with_hint("add --limits=cpu=500m, or --requests=memory=1Gi"));
        }
        let read = |field, list: &str| {
            let amounts = list.split(',').filter(|_| !list.is_empty()).map(|word| amount(word, field));
            amounts.collect::<Result<_, _>>().map(|amounts| (field, amounts))
        };
        Ok(Resources { containers: "*".into(), amounts: [read("limits", limits)?, read("requests", requests)?] })
    }

    fn change(&self, container: &mut Value) {
        for (field, amounts) in &self.amounts {
            amounts.iter().for_each(|(name, amount)| container["resources"][field][name] = amount.clone());
        }
    }
}

fn amount(word: &str, flag: &str) -> Result<(String, Value), Error> {
    let (name, amount) =
        word.split_once('=').ok_or_else(|| Error::new(format!("--{flag} takes NAME=AMOUNT, and not {word:?}")))?;
    match amount.parse::<Quantity>() {
        Ok(_) => Ok((name.to_owned(), amount.into())),
        Err(cause) => Err(Error::new(format!("{word:?} in --{flag} has no amount such as 500m or 1Gi: {cause}"))),
    }
}
