//! A kind's strategy: what sets it apart from the others. It holds no admission.
//!
//! In Kubernetes these are `RESTCreateStrategy`, `RESTUpdateStrategy` and `RESTDeleteStrategy`.

mod context;

pub(crate) use context::Context;
use kmend_merge::tree::Value;
use kmend_schema::Release;

use crate::object::Fields;
use crate::request::Status;
use crate::sources::Sources;
use crate::validation::{At, names};

/// Changes an object on its way to the store, and leaves it normalised. The stored object is [`Context::old`].
pub(crate) type Hook = fn(&mut Fields, &mut Context) -> Result<(), Status>;

/// Fills in the defaults of the type with this OpenAPI name, wherever it occurs. A parent is done before its children,
/// so whatever it adds gets its own defaults. What the server's conversions do to an object belongs here too.
pub(crate) type TypeDefaults = (&'static str, fn(&mut Fields));

/// A kind's rules, in the order in which a write meets them. All see the object in its stored version.
///
/// Metadata is checked for every kind, and `status` is kept out of ordinary writes for every kind that has the
/// subresource, so neither needs a rule.
pub(crate) struct Strategy {
    pub(crate) status: StatusWriters,
    /// Fills in the defaults that need the clock, right after those of the types.
    pub(crate) default_times: fn(&mut Fields, &Sources),
    /// `PrepareForCreate` and `PrepareForUpdate`: resets, generates and allocates. The name and the UID are set by now.
    pub(crate) prepare: Hook,
    pub(crate) generation: Generation,
    pub(crate) name: names::Rule,
    /// Whether a finalizer must have a domain. Other kinds only warn.
    pub(crate) strict_finalizers: bool,
    /// Whether an update meets the metadata checks of a create too, and so is told of a fault there once more.
    pub(crate) rechecks_meta: bool,
    pub(crate) validate: fn(At),
    /// Runs on a valid object: `Canonicalize`, and the checks that need a look at other objects.
    pub(crate) confirm: Hook,
    /// Runs after admission: what a real server's controllers write a moment after the object.
    pub(crate) before_commit: Hook,
    /// What an ordinary write never owns, as dotted paths, besides `status`.
    pub(crate) unowned: &'static [&'static str],
    /// The subresources that carry the whole object. `status` is [`Subresource::STATUS`] unless it is listed.
    pub(crate) subresources: &'static [Subresource],
    /// Whether a PUT makes an object that is missing.
    pub(crate) put_creates: bool,
    /// Whether a PUT must bring a resource version.
    pub(crate) put_needs_version: bool,
    /// Runs before a delete, and may refuse it. If it sets `deletionTimestamp`, the delete stores that and ends.
    pub(crate) before_delete: Hook,
    /// For a kind that is deleted gracefully: the seconds that this object gets, given those asked for.
    pub(crate) grace_period: Option<fn(&Value, Option<i64>) -> i64>,
    /// Whether something besides `metadata.finalizers` still holds an object that is being deleted.
    pub(crate) is_held: fn(&Value) -> bool,
    pub(crate) dependents: Dependents,
    /// Frees what a removed object held, such as a Service's node ports and cluster IP.
    pub(crate) release: Hook,
    /// Whether a delete answers with the object instead of a `Status`.
    pub(crate) delete_returns_object: bool,
    /// What field selectors know besides the name and the namespace.
    pub(crate) selectable: &'static [Selectable],
    pub(crate) hidden: Option<Hidden>,
    /// Set where this version is a view of objects that are stored in another.
    pub(crate) view: Option<View>,
    pub(crate) successor: Option<Successor>,
}

/// The strategy that takes another's place in each release that passes the test. It is for what no hook can decide.
pub(crate) type Successor = (fn(Release) -> bool, &'static Strategy);

/// Which writes may set `status`, for a kind that has the subresource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StatusWriters {
    Subresource,
    /// A create too keeps the status that it brings, or what `prepare` leaves of it.
    AlsoCreate,
    /// Every write keeps it, and owns it.
    All,
}

/// When `metadata.generation` moves. Unless it never does, it starts at 1.
#[derive(Clone, Copy)]
pub(crate) enum Generation {
    Never,
    /// When any of these dotted paths changes.
    On(&'static [&'static str]),
    /// When anything outside `metadata` changes.
    OnContent,
}

/// What becomes of an object's dependents when a delete names no policy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dependents {
    Collected,
    Orphaned,
    /// The kind takes no part in garbage collection, whatever the policy.
    Ignored,
}

/// A subresource that carries the whole object, and writes a part of it.
pub(crate) struct Subresource {
    pub(crate) name: &'static str,
    /// What keeps its stored value, as dotted paths.
    pub(crate) restored: &'static [&'static str],
    /// What a write here never owns, as dotted paths.
    pub(crate) unowned: &'static [&'static str],
    pub(crate) prepare: Hook,
    pub(crate) validate: fn(At),
}

/// A name in a field selector, and how to read it from a stored object.
pub(crate) type Selectable = (&'static str, fn(&Value) -> String);

/// What is stored, and seen by a patch, but left out of every answer.
pub(crate) struct Hidden {
    /// A word without which an object has nothing to hide.
    pub(crate) word: &'static str,
    pub(crate) hide: fn(&mut Value),
}

/// How a version's objects map to the stored version's. Both functions take and give normalised objects; `apiVersion`
/// is set for them.
pub(crate) struct View {
    pub(crate) stored_as: &'static str,
    pub(crate) to_stored: fn(Value) -> Value,
    pub(crate) from_stored: fn(Value) -> Value,
}

impl Strategy {
    pub(crate) const PLAIN: Strategy = Strategy {
        status: StatusWriters::Subresource,
        default_times: |_, _| {},
        prepare: nothing,
        generation: Generation::Never,
        name: names::dns_subdomain,
        strict_finalizers: true,
        rechecks_meta: true,
        validate: |_| {},
        confirm: nothing,
        before_commit: nothing,
        unowned: &[],
        subresources: &[],
        put_creates: false,
        put_needs_version: false,
        before_delete: nothing,
        grace_period: None,
        is_held: |_| false,
        dependents: Dependents::Collected,
        release: nothing,
        delete_returns_object: false,
        selectable: &[],
        hidden: None,
        view: None,
        successor: None,
    };
}

impl Generation {
    pub(crate) const ON_SPEC: Generation = Generation::On(&["spec"]);
}

impl Subresource {
    pub(crate) const STATUS: Subresource =
        Subresource { name: "status", restored: &["spec"], unowned: &["spec"], prepare: nothing, validate: |_| {} };
}

fn nothing(_: &mut Fields, _: &mut Context) -> Result<(), Status> {
    Ok(())
}
