//! The cursor through which every rule looks at an object.

mod checks;

use std::cell::RefCell;
use std::fmt::Write;

use kmend_merge::tree::{Map, Value};
use kmend_schema::{Release, Type};

use crate::object::Erased;
use crate::object::Read;
use crate::request::Cause;
use crate::sources::Sources;
use crate::trace::Warning;

/// Gathers the faults and warnings of one write.
pub(crate) struct Report<'a> {
    /// The `apiVersion` that the request used, which may differ from the stored object's.
    api_version: &'a str,
    release: Release,
    clock: Option<&'a Sources>,
    erased: Option<&'a Erased>,
    /// Each step of each path walked, after the number of the step before it. A path is spelt only for a fault.
    steps: RefCell<Vec<(u32, Step)>>,
    faults: RefCell<Vec<Cause>>,
    warnings: RefCell<Vec<Warning>>,
}

enum Step {
    Root,
    Field(&'static str),
    Index(usize),
    Key(Box<str>),
    Name(Box<str>),
}

impl<'a> Report<'a> {
    pub(crate) fn new(api_version: &'a str) -> Report<'a> {
        let mut steps = Vec::with_capacity(512);
        steps.push((0, Step::Root));
        Report {
            api_version,
            release: Release::NEWEST,
            clock: None,
            erased: None,
            steps: steps.into(),
            faults: RefCell::default(),
            warnings: RefCell::default(),
        }
    }

    /// For an object of which decoding has erased this.
    pub(crate) fn of_decoded(api_version: &'a str, erased: &'a Erased) -> Report<'a> {
        Report { erased: Some(erased), ..Report::new(api_version) }
    }

    /// For rules that depend on the release.
    pub(crate) fn under(self, release: Release) -> Report<'a> {
        Report { release, ..self }
    }

    /// For rules that depend on the time.
    pub(crate) fn timed_by(self, clock: &'a Sources) -> Report<'a> {
        Report { clock: Some(clock), ..self }
    }

    /// A cursor on a whole object. `old` is the stored one, on an update.
    pub(crate) fn root(&'a self, value: &'a Value, old: Option<&'a Value>, ty: &'a Type) -> At<'a> {
        At { value, names: Names::of(value), place: Place { old, ty, step: 0 }, pending: None, report: self }
    }

    fn after<'p>(&self, place: Place<'p>, step: Step) -> Place<'p> {
        let mut steps = self.steps.borrow_mut();
        steps.push((place.step, step));
        Place { step: steps.len() as u32 - 1, ..place }
    }

    #[inline(never)]
    fn enter<'p>(&self, parent: Place<'p>, name: &'static str) -> Place<'p> {
        self.after(parent.child(name), Step::Field(name))
    }

    /// The faults, and the warnings.
    pub(crate) fn finish(self) -> (Vec<Cause>, Vec<Warning>) {
        (self.faults.into_inner(), self.warnings.into_inner())
    }
}

/// A place in an object: its value, its old value, its type and its path.
///
/// An absent field is null, and passes every check but [`required`](At::required) and [`immutable`](At::immutable).
/// Checks return the cursor, so that they chain.
#[derive(Clone, Copy)]
pub(crate) struct At<'a> {
    value: &'a Value,
    names: Names,
    place: Place<'a>,
    /// Most fields are absent or plain, and pass on their value alone. For those, `place` stays the parent's until a
    /// rule needs more, and this is the step that is left to take.
    pending: Option<&'static str>,
    report: &'a Report<'a>,
}

/// A bit for each name in an object; names may share one. Rules ask mostly for absent fields, and this spares the search.
#[derive(Clone, Copy)]
struct Names(u64);

impl Names {
    fn of(value: &Value) -> Names {
        Names(match value {
            Value::Object(fields) if fields.len() > 32 => u64::MAX,
            Value::Object(fields) => fields.keys().fold(0, |bits, name| bits | Names::bit(name)),
            _ => 0,
        })
    }

    fn bit(name: &str) -> u64 {
        1 << ((name.len() * 11 + usize::from(name.as_bytes().first().copied().unwrap_or(0))) % 64)
    }

    fn may_have(self, name: &str) -> bool {
        self.0 & Names::bit(name) != 0
    }
}

#[derive(Clone, Copy)]
struct Place<'a> {
    old: Option<&'a Value>,
    ty: &'a Type,
    step: u32,
}

impl<'a> Place<'a> {
    /// Under the same path.
    fn child(self, name: &str) -> Place<'a> {
        let ty = self.ty.child(name);
        debug_assert!(ty.is_some() || self.ty.ever_has(name), "{:?} has no field {name}", self.ty);
        Place { old: self.old.map(|old| &old[name]), ty: ty.unwrap_or(Type::any()), ..self }
    }
}

/// Moving.
impl<'a> At<'a> {
    #[inline]
    fn place(self) -> Place<'a> {
        self.pending.map_or(self.place, |name| self.report.enter(self.place, name))
    }

    fn moved_to(self, place: Place<'a>) -> At<'a> {
        At { place, pending: None, ..self }
    }

    fn after(self, step: Step) -> At<'a> {
        self.moved_to(self.report.after(self.place(), step))
    }

    fn child(self, name: &str) -> At<'a> {
        self.moved_to(self.place().child(name)).with(&self.value[name])
    }

    fn with(self, value: &'a Value) -> At<'a> {
        At { value, names: Names::of(value), ..self }
    }

    /// A struct's field.
    // Inlined at its thousand calls, it would crowd the rules out of the instruction cache.
    #[inline(never)]
    pub(crate) fn field(self, name: &'static str) -> At<'a> {
        let absent = At { value: &Value::Null, names: Names(0), place: self.place(), pending: Some(name), ..self };
        if cfg!(debug_assertions) {
            absent.place.child(name);
        }
        if self.names.may_have(name) { absent.found_in(self.value, name) } else { absent }
    }

    #[inline(never)]
    fn found_in(self, parent: &'a Value, name: &str) -> At<'a> {
        let value = parent.as_object().and_then(|fields| fields.get(name)).unwrap_or(&Value::Null);
        if value.is_object() || value.is_array() {
            self.moved_to(self.place()).with(value)
        } else {
            At { value, ..self }
        }
    }

    /// A field that the server's messages call by another name, or by none if `shown` is empty.
    pub(crate) fn field_as(self, name: &str, shown: &'static str) -> At<'a> {
        self.child(name).under(shown)
    }

    /// The same value under a longer path, where the server's messages have a step that the object lacks.
    pub(crate) fn under(self, shown: &'static str) -> At<'a> {
        if shown.is_empty() { self } else { self.after(Step::Field(shown)) }
    }

    /// The same value under a path that ends in `[key]`.
    pub(crate) fn under_key(self, key: &str) -> At<'a> {
        self.after(Step::Key(key.into()))
    }

    /// The same value under a path that ends in `.name`.
    pub(crate) fn under_name(self, name: &str) -> At<'a> {
        self.after(Step::Name(name.into()))
    }

    /// The same value under the path of `other`.
    pub(crate) fn reported_at(self, other: At) -> At<'a> {
        self.moved_to(Place { step: other.place().step, ..self.place() })
    }

    /// The same value under a path that starts afresh with `shown`.
    pub(crate) fn reported_as(self, shown: &'static str) -> At<'a> {
        self.moved_to(Place { step: 0, ..self.place() }).under(shown)
    }

    /// A map's value.
    pub(crate) fn key(self, key: &str) -> At<'a> {
        self.child(key).under_key(key)
    }

    /// A list's item. Its old value is the item that had the same index.
    pub(crate) fn index(self, index: usize) -> At<'a> {
        let Place { old, ty, step } = self.place();
        debug_assert!(ty.item().is_some(), "{ty:?} is no list");
        let item = Place { old: old.map(|old| &old[index]), ty: ty.item().unwrap_or(Type::any()), step };
        self.moved_to(item).with(&self.value[index]).after(Step::Index(index))
    }

    /// Each item of a list.
    pub(crate) fn items(self) -> impl ExactSizeIterator<Item = At<'a>> + Clone {
        (0..self.value.items().len()).map(move |index| self.index(index))
    }

    /// Each key of a map, with its value.
    pub(crate) fn entries(self) -> impl Iterator<Item = (&'a str, At<'a>)> {
        let entry = move |key: &str, value| self.moved_to(self.place().child(key)).with(value).under_key(key);
        self.value.entries().map(move |(key, value)| (key.as_str(), entry(key, value)))
    }

    /// The same place, holding other values: a part of this one, or something worked out from it.
    pub(crate) fn holding<'b>(self, value: &'b Value, old: Option<&'b Value>) -> At<'b>
    where
        'a: 'b,
    {
        At { value, names: Names::of(value), place: Place { old, ..self.place() }, pending: None, report: self.report }
    }
}

/// Reading. As in Go, what is absent reads as zero.
impl<'a> At<'a> {
    pub(crate) fn value(self) -> &'a Value {
        self.value
    }

    /// The stored value, null if the field was absent; `None` on a create.
    pub(crate) fn old(self) -> Option<&'a Value> {
        self.place().old
    }

    pub(crate) fn ty(self) -> &'a Type {
        self.place().ty
    }

    pub(crate) fn release(self) -> Release {
        self.report.release
    }

    pub(crate) fn now(self) -> Option<jiff::Timestamp> {
        self.report.clock.map(Sources::now)
    }

    pub(crate) fn str(self) -> &'a str {
        self.value.text()
    }

    pub(crate) fn int(self) -> i64 {
        self.value.int()
    }

    pub(crate) fn flag(self) -> bool {
        self.value.flag()
    }

    /// How many items a list has, or entries a map.
    pub(crate) fn len(self) -> usize {
        self.value.as_object().map_or(self.value.items().len(), Map::len)
    }

    /// Whether the field is there, even if empty.
    pub(crate) fn exists(self) -> bool {
        !self.value.is_null()
    }

    /// Whether the field is absent, or an empty string, list or map. A struct that is there is never empty.
    pub(crate) fn is_empty(self) -> bool {
        self.value.is_null() || self.value.is_blank() && self.ty().fields().is_empty()
    }

    pub(crate) fn is_update(self) -> bool {
        self.place.old.is_some()
    }

    /// Whether this is an update that changes the value. Quantities are compared by amount, and no list is an empty
    /// one.
    pub(crate) fn changed(self) -> bool {
        self.old().is_some_and(|old| !crate::object::equality::same(self.value, old, self.ty()))
    }

    /// As [`changed`](At::changed), but values that only mean the same differ too.
    pub(crate) fn differs(self) -> bool {
        self.old().is_some_and(|old| old != self.value)
    }

    /// Whether an update has sent this map empty, or with null bytes in it. Go tells that from every stored map.
    pub(crate) fn was_sent_empty(self) -> bool {
        let is_erased = |erased: &Erased| erased.has_empty(&self.path());
        let is_still_blank = || self.value.is_blank() || self.value.entries().any(|(_, value)| value.is_blank());
        self.old().is_some() && self.report.erased.is_some_and(is_erased) && is_still_blank()
    }

    /// What decoding has erased from the object, if it came in a request.
    pub(crate) fn erased(self) -> Option<&'a Erased> {
        self.report.erased
    }

    /// The `apiVersion` that the request used.
    pub(crate) fn api_version(self) -> &'a str {
        self.report.api_version
    }

    /// How many faults the write has so far, to tell whether some checks found any.
    pub(crate) fn faults(self) -> usize {
        self.report.faults.borrow().len()
    }

    /// Whether the write has such a fault so far.
    pub(crate) fn has_fault(self, is_such: impl Fn(&Cause) -> bool) -> bool {
        self.report.faults.borrow().iter().any(is_such)
    }

    pub(crate) fn path(self) -> String {
        let last = self.place().step;
        let steps = self.report.steps.borrow();
        let back = std::iter::successors(Some(&steps[last as usize]), |(before, step)| {
            (!matches!(step, Step::Root)).then(|| &steps[*before as usize])
        });
        let mut path = String::new();
        for (_, step) in back.collect::<Vec<_>>().into_iter().rev() {
            let _ = match step {
                Step::Root => Ok(()),
                Step::Field(name) if path.is_empty() => write!(path, "{name}"),
                Step::Field(name) => write!(path, ".{name}"),
                Step::Name(name) => write!(path, ".{name}"),
                Step::Index(index) => write!(path, "[{index}]"),
                Step::Key(key) => write!(path, "[{key}]"),
            };
        }
        path
    }
}
