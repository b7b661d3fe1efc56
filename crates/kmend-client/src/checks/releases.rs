//! What the chosen release drops or refuses of an object, and the first release that takes it.
//!
//! No list of fields says so. The object is created on an empty server of that release and of each later one.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::{LazyLock, Mutex};

use kmend_api::trace::Stage;
use kmend_api::{Api, Cause, Gate, Release, Request};
use kmend_schema::{Resource, Shape, Type};
use serde_json::{Value, json};

use super::finding::{Finding, Severity};
use crate::fields::change::short_path;
use crate::fields::spot::Side::{self, After, Before, File};
use crate::fields::spot::Spot;
use crate::json::{remove_metadata, text};
use crate::object::resource::Resource as Served;
use crate::session::lock;
use crate::source::Origin;

const NEEDS_NEWER: &str = "needs-newer-release";
const DROPPED: &str = "dropped-field";

/// `stored` is what the write would store, or `None` if it is refused. `ty` is the type that the target has for it.
pub(crate) fn find(
    release: Release,
    file: &Value,
    ty: &Type,
    origin: Option<&Origin>,
    stored: Option<&Value>,
) -> Vec<Finding> {
    if stored.is_some_and(|stored| !lacks_something(file, stored, ty, true)) {
        return Vec::new();
    }
    let later = Release::ALL.iter().copied().filter(|later| later.minor() > release.minor());
    let mut check = Check { release, file, origin, later: later.map(|later| (later, None)).collect() };
    match (Trial::of(release, file), stored) {
        (Some(trial), _) => check.explain(&trial, stored),
        (None, Some(stored)) => check.pruned(ty, stored),
        (None, None) => Vec::from_iter(check.later_kind()),
    }
}

/// Takes out the findings that one of [`find`]'s tells better.
pub(crate) fn supersede(findings: &mut Vec<Finding>, better: Vec<Finding>) {
    let places: HashSet<_> = better.iter().filter(|finding| finding.id == NEEDS_NEWER).map(Finding::position).collect();
    findings.retain(|finding| match finding.id {
        "unknown-field" => !places.contains(&finding.position()),
        "unknown-kind" => places.is_empty(),
        _ => true,
    });
    findings.extend(better);
}

/// A quick look that most objects pass. It may say yes for nothing.
fn lacks_something(file: &Value, stored: &Value, ty: &Type, is_top: bool) -> bool {
    let lacks_field = |(key, value): (&String, &Value)| match (stored.get(key), ty.field(key)) {
        _ if value.is_null() || is_top && ["metadata", "status", "stringData"].contains(&key.as_str()) => false,
        (Some(kept), _) => lacks_something(value, kept, ty.child(key).unwrap_or(Type::any()), false),
        // Go leaves out a zero, unless it is behind a pointer.
        (None, Some(field)) if !field.is_pointer() => !is_zero(value),
        (None, _) => true,
    };
    match file {
        Value::Object(fields) => fields.iter().any(lacks_field),
        Value::Array(items) => items.iter().enumerate().any(|(at, item)| {
            stored.get(at).is_none_or(|kept| lacks_something(item, kept, ty.item().unwrap_or(Type::any()), false))
        }),
        _ => false,
    }
}

fn is_zero(value: &Value) -> bool {
    [json!(false), json!(0), json!(""), json!([]), json!({})].contains(value)
}

/// What an empty server makes of the object.
struct Trial {
    ty: &'static Type,
    /// The object before and after the rules of its kind, or null if the write did not get that far.
    unprepared: Value,
    prepared: Value,
    is_accepted: bool,
    faults: Vec<Cause>,
}

impl Trial {
    /// `None` if the release does not serve the kind.
    fn of(release: Release, file: &Value) -> Option<Trial> {
        let resource = resource(release, file)?;
        let mut object = file.clone();
        remove_metadata(&mut object, &["namespace", "resourceVersion", "uid", "managedFields"]);
        let request = Request::post(Served::from(resource).collection_path("default"), object);
        let mut answer = server(release).call(request.with_param("dryRun", "All").with_trace());
        let mut steps = answer.trace.take().map(|trace| trace.steps).unwrap_or_default();
        let read =
            steps.iter().rposition(|step| matches!(step.stage, Stage::Request | Stage::Decoding | Stage::Defaults));
        let ends = read.zip(steps.iter().rposition(|step| step.stage == Stage::Strategy));
        let [unprepared, prepared] =
            ends.map(|(from, to)| [from, to].map(|at| steps[at].object.take())).unwrap_or_default();
        let refusal = answer.into_result().err();
        let faults = refusal.as_ref().map(|status| status.causes().to_vec()).unwrap_or_default();
        Some(Trial { ty: resource.ty, unprepared, prepared, is_accepted: refusal.is_none(), faults })
    }

    /// The fields of the file that its type lacks, or that its kind's rules drop.
    fn lost<'v>(&'v self, file: &'v Value, stored: &'v Value) -> Vec<Rc<Spot<'v>>> {
        let sides = [(File, file), (Before, &self.unprepared), (After, &self.prepared), (STORED, stored)];
        outermost(&Spot::root(self.ty, sides), |spot| is_unknown(spot) || spot.has(Before) && !spot.has(After))
    }
}

/// The side for what the target would store.
const STORED: Side = Side::Modelled;

fn resource(release: Release, file: &Value) -> Option<&'static Resource> {
    release.resource(text(&file["apiVersion"]), text(&file["kind"]))
}

/// It only ever sees dry runs. The plug-ins that need other objects are left out.
fn server(release: Release) -> Api {
    static SERVERS: LazyLock<Mutex<HashMap<Release, Api>>> = LazyLock::new(Mutex::default);
    let empty =
        || Api::builder().release(release).without_plugin("Priority").without_plugin("RuntimeClass").in_memory();
    lock(&SERVERS).entry(release).or_insert_with(empty).clone()
}

/// The outermost spots of the file's content that are lost.
fn outermost<'v>(root: &Rc<Spot<'v>>, is_lost: impl Fn(&Spot) -> bool) -> Vec<Rc<Spot<'v>>> {
    let mut lost = Vec::new();
    root.walk(&mut |spot| {
        let counts = spot.has(File) && !spot.is_status() && spot.keys()[..] != ["metadata"];
        let is_lost = counts && is_lost(spot);
        lost.extend(is_lost.then(|| Rc::clone(spot)));
        counts && !is_lost
    });
    lost
}

fn is_unknown(spot: &Spot) -> bool {
    let holder = spot.parent.as_ref().map(|parent| parent.ty).filter(|ty| matches!(ty.shape(), Shape::Object(_)));
    holder.zip(spot.key()).is_some_and(|(holder, key)| holder.child(key).is_none())
}

/// What a later release makes of the object.
struct Later {
    trial: Trial,
    /// JSON Pointers into the file.
    lost: HashSet<String>,
    faults: HashSet<(String, String)>,
}

struct Check<'a> {
    release: Release,
    file: &'a Value,
    origin: Option<&'a Origin>,
    /// Each is tried when it is first needed.
    later: Vec<(Release, Option<Option<Later>>)>,
}

impl Check<'_> {
    fn first_that(&mut self, takes: impl Fn(&Later) -> bool) -> Option<Release> {
        let file = self.file;
        let attempt = |release| {
            let trial = Trial::of(release, file)?;
            let lost = trial.lost(file, &Value::Null).iter().filter_map(|spot| spot.pointer(File)).collect();
            let faults = trial.faults.iter().map(|fault| (fault.field.clone(), fault.reason.clone())).collect();
            Some(Later { trial, lost, faults })
        };
        self.later.iter_mut().find_map(|(release, later)| {
            later.get_or_insert_with(|| attempt(*release)).as_ref().is_some_and(&takes).then_some(*release)
        })
    }

    fn explain(&mut self, trial: &Trial, stored: Option<&Value>) -> Vec<Finding> {
        // A cluster with other gates has the last word.
        let lost = trial.lost(self.file, stored.unwrap_or(&Value::Null));
        let lost = lost.iter().filter(|spot| !spot.has(STORED));
        let mut findings = Vec::from_iter(lost.filter_map(|spot| self.of_field(spot, stored.is_some())));
        // A refusal often comes of a dropped field, whose finding has told of the release.
        if stored.is_none() && findings.iter().all(|finding| finding.id != NEEDS_NEWER) {
            findings.extend(trial.faults.iter().filter_map(|fault| self.of_fault(fault)));
        }
        findings
    }

    fn of_field(&mut self, spot: &Spot, is_accepted: bool) -> Option<Finding> {
        let (release, label) = (self.release, spot.label());
        let (field, pointers) = (short_path(&label), Vec::from_iter(spot.lineage().filter_map(|at| at.pointer(File))));
        let keeps = |later: &Later| {
            (is_unknown(spot) || later.trial.prepared.is_object()) && pointers.iter().all(|at| !later.lost.contains(at))
        };
        let gates =
            Vec::from_iter(spot.field().into_iter().flat_map(|field| field.feature_gates()).filter_map(Gate::named));
        let finding = match (self.first_that(keeps), gates.iter().find(|gate| !release.has(**gate))) {
            (Some(first), _) => {
                let message = match is_unknown(spot) {
                    true => format!("there is no field {field} before Kubernetes {first}"),
                    false => format!("the server drops {field} before Kubernetes {first}"),
                };
                let severity = if is_unknown(spot) && !is_accepted { Severity::Error } else { Severity::Warning };
                Finding { severity, ..Finding::warning(NEEDS_NEWER, message) }.with_fix(fix(spot, first))
            }
            // The refusal says that the field is unknown.
            (None, _) if is_unknown(spot) && !is_accepted => return None,
            (None, Some(gate)) => {
                let message = format!("the server drops {field}, since the feature gate {} is off", gate.name());
                Finding::warning(DROPPED, message).with_fix("remove it, unless your cluster has that gate on")
            }
            (None, None) => Finding::warning(DROPPED, format!("the server drops {field}")).with_fix("remove it"),
        };
        Some(finding.at(spot.place(self.origin)))
    }

    fn of_fault(&mut self, fault: &Cause) -> Option<Finding> {
        let known = (fault.field.clone(), fault.reason.clone());
        // A write that fails in another way has not been checked.
        let is_checked = |later: &Later| later.trial.is_accepted || !later.faults.is_empty();
        let first = self.first_that(|later| is_checked(later) && !later.faults.contains(&known))?;
        let Cause { field, message, .. } = fault;
        let message = format!("{field} is refused before Kubernetes {first}: {message}");
        let place = self.origin.map(|origin| origin.place_of(field));
        Some(Finding::error(NEEDS_NEWER, message).with_fix(name_the_release(first)).at(place))
    }

    fn later_kind(&self) -> Option<Finding> {
        let (first, served) = self.later.iter().find_map(|(later, _)| Some((*later, resource(*later, self.file)?)))?;
        let Resource { kind, api_version, .. } = served;
        let message = format!("there is no kind `{kind}` in `{api_version}` before Kubernetes {first}");
        let place = self.origin.map(|origin| origin.place_of("apiVersion"));
        Some(Finding::error(NEEDS_NEWER, message).with_fix(name_the_release(first)).at(place))
    }

    /// The fields that a custom resource's schema lacks, where the write does not refuse them.
    fn pruned(&self, ty: &Type, stored: &Value) -> Vec<Finding> {
        let root = Spot::root(ty, [(File, self.file), (STORED, stored)]);
        let finding = |spot: &Rc<Spot>| {
            Finding::warning(DROPPED, format!("the server drops {}, since the definition lacks it", spot.label()))
                .with_fix("remove it, or add it to the definition's schema")
                .at(spot.place(self.origin))
        };
        outermost(&root, |spot| is_unknown(spot) && !spot.has(STORED)).iter().map(finding).collect()
    }
}

fn name_the_release(first: Release) -> String {
    format!("do without it, or give --kubernetes-version {first} if your cluster is that new")
}

/// A field may only be one level too deep, as a container's `restartPolicy` often is.
fn fix(spot: &Spot, first: Release) -> String {
    let has_room =
        |outer: &&Spot| spot.key().is_some_and(|key| outer.ty.field(key).is_some() && outer.at(File)[key].is_null());
    match spot.lineage().skip(2).take(2).find(has_room) {
        Some(home) => {
            format!("move it up to {} if it was meant there; otherwise {}", home.label(), name_the_release(first))
        }
        None => name_the_release(first),
    }
}
