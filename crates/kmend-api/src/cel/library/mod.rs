//! CEL's operators and functions, and those that Kubernetes adds: for each its signatures, its cost and what it does.

mod amounts;
mod authorizer;
mod conversions;
mod formats;
mod list_extensions;
mod lists;
pub(super) mod messages;
mod network;
mod operators;
pub(super) mod printf;
mod strings;
mod time;

use std::sync::LazyLock;

use foldhash::HashMap;
use kmend_schema::Release;

pub(super) use self::list_extensions::{SORT_BY, is_ordered, sorted};
pub(super) use self::operators::{index, optional_index};
use super::ty::Ty;
use super::value::{NO_OVERLOAD, Outcome, Val};

/// The one function that only a mutation has.
pub(super) const ESCAPE_KEY: &str = "jsonpatch.escapeKey";

type Run = for<'a> fn(&[Val<'a>]) -> Outcome<'a>;

/// Of a function that is only declared, or that the interpreter runs itself, as it may leave an argument unevaluated.
const NO_BODY: Run = |_| Err(NO_OVERLOAD.into());

/// A name, its signatures, a cost and a body. Signatures are parted by `;`, and a method's starts with its receiver:
/// `(string) -> int; list(A).(A) -> bool`.
type Function = (&'static str, &'static str, Cost, Run);

pub(super) struct Overload {
    pub(super) is_method: bool,
    /// A method's receiver comes first.
    pub(super) params: Vec<Ty>,
    pub(super) result: Ty,
    pub(super) cost: Cost,
    pub(super) run: Run,
}

/// How a call's cost grows with its arguments. The estimator also knows by this how large the result can be.
#[derive(Clone, Copy)]
pub(super) enum Cost {
    Unit,
    /// It costs one unit too, though it goes through a list.
    Sweep,
    /// It reads its first argument so many times.
    Scan(u64),
    /// It reads a string, and gives one that is no longer.
    Copy,
    Encode,
    Quote,
    /// It reads its second argument.
    Affix,
    Compare,
    Equal,
    Concat,
    Append,
    Substring,
    Regex,
    Find,
    Replace,
    Split,
    Join,
    /// It looks at each item of its first argument, or at each character.
    Each,
    /// It looks at each item of its second argument.
    Member,
    /// It compares each item of one list with each of another, so many times.
    Pairs(u64),
    /// It costs so much, and reads its second argument if that is to be parsed.
    Fixed {
        cost: u64,
        parses: bool,
    },
    Validate,
    /// It parses its second argument as a selector.
    Selector,
    /// It makes a list from a part of its first argument.
    Slice,
    /// It makes a list as long as its argument says.
    Range,
    /// It makes a list from all of its first argument, which it goes through as often as its second says, or once.
    Rebuild,
    /// It makes a list, and compares each item of its first argument with each. A comparison costs so many tenths.
    Square(u64),
}

/// What a call that makes a list costs beside the items.
pub(super) const NEW_LIST: u64 = 11;

/// So many tenths of a size, rounded up as the server's floats round it.
pub(super) fn tenths(size: u64, count: u64) -> u64 {
    (size as f64 * (count as f64 * 0.1)).ceil() as u64
}

impl Cost {
    /// The cost of a call whose arguments have these sizes.
    pub(super) fn of(self, size: impl Fn(usize) -> u64) -> u64 {
        match self {
            Cost::Unit | Cost::Sweep | Cost::Append => 1,
            Cost::Scan(times) => tenths(size(0), times),
            Cost::Copy | Cost::Encode | Cost::Quote | Cost::Join => tenths(size(0), 1),
            Cost::Replace | Cost::Split => tenths(size(0), 2),
            Cost::Affix => tenths(size(1), 1),
            Cost::Compare | Cost::Equal => tenths(size(0).min(size(1)), 1),
            Cost::Concat => tenths(size(0).saturating_add(size(1)), 1),
            Cost::Substring => tenths(size(0), 1).saturating_mul(tenths(size(1), 1)),
            Cost::Regex | Cost::Find => tenths(size(0).saturating_add(1), 1).saturating_mul(size(1).div_ceil(4)),
            Cost::Each => size(0),
            Cost::Member => size(1),
            Cost::Pairs(times) => size(0).saturating_mul(size(1)).saturating_mul(times).saturating_add(1),
            Cost::Fixed { cost, parses } => cost.saturating_add(if parses { tenths(size(1), 1) } else { 0 }),
            Cost::Selector => size(1).saturating_mul(22),
            Cost::Validate => tenths(size(1), 1).saturating_mul(32),
            Cost::Slice | Cost::Range | Cost::Rebuild => size(0).saturating_add(NEW_LIST),
            Cost::Square(each) => {
                ((size(0).saturating_mul(size(0)) as f64 * (each as f64 / 10.0)).ceil() as u64).saturating_add(NEW_LIST)
            }
        }
    }
}

impl Overload {
    fn read(mut signature: &'static str, cost: Cost, run: Run) -> Overload {
        let is_method = !signature.starts_with('(');
        let mut params = Vec::from_iter(is_method.then(|| Ty::read(&mut signature)));
        signature = signature.trim_start_matches('.');
        params.extend(Ty::read_all(&mut signature));
        Overload { is_method, params, result: Ty::read(&mut signature.trim_start_matches(" ->")), cost, run }
    }

    /// Whether these values are of its types. Of a list, only the first item is looked at, unless it may be a list.
    pub(super) fn takes(&self, args: &[Val]) -> bool {
        let is_of = |ty: &Ty, value: &Val| ty.name().is_empty() || ty.name() == value.type_name();
        self.params.iter().zip(args).all(|(param, arg)| match (arg, param.params()) {
            (Val::List(list), [item @ Ty::Named(..)]) if param.name() == "list" && item.name() != "list" => {
                list.get(0).is_none_or(|first| first.is_err() || first.is_ok_and(|first| is_of(item, &first)))
            }
            _ => is_of(param, arg),
        })
    }
}

/// Whether a release takes a function in an expression that is new. It does so one release after it has learnt to run
/// the function, so that the cluster can be rolled back.
pub(super) fn is_in_new_expressions(name: &str, release: Release) -> bool {
    match name {
        "includes" => release.minor() >= 38,
        _ => release.minor() >= 35 || list_extensions::ALL.iter().all(|function| function.0 != name),
    }
}

/// A function's name as the library has it, and its overloads.
pub(super) fn find(name: &str) -> Option<(&'static str, &'static [Overload])> {
    static ALL: LazyLock<HashMap<&str, Vec<Overload>>> = LazyLock::new(|| {
        let libraries = [
            operators::ALL,
            conversions::ALL,
            time::ALL,
            strings::ALL,
            lists::ALL,
            list_extensions::ALL,
            network::ALL,
            amounts::ALL,
            formats::ALL,
            authorizer::ALL,
            messages::ALL,
        ];
        let mut all = HashMap::<_, Vec<_>>::default();
        for &(name, signatures, cost, run) in libraries.into_iter().flatten() {
            all.entry(name).or_default().extend(signatures.split("; ").map(|each| Overload::read(each, cost, run)));
        }
        all
    });
    ALL.get_key_value(name).map(|(name, overloads)| (*name, overloads.as_slice()))
}
