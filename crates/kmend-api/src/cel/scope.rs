//! Compiles the expressions of webhooks, admission policies and device selectors. The last are checked, and never run.

use kmend_schema::{Gate, Release};

use super::check::{Checker, Records};
use super::evaluation::Expression;
use super::expression::{COST_LIMIT, Environment, Role};
use super::tree::Node;
use super::ty::{self, Ty};
use super::{device, estimate, literals, syntax};
use crate::validation::Fault;

const VARIABLES: &str = "kubernetes.variables";

/// The types of object that the server declares, with their fields. One without a type is a string.
const RECORDS: &[(&str, &str)] = &[
    (
        "kubernetes.AdmissionRequest",
        "name; namespace; operation; subResource; requestSubResource; dryRun bool; options dyn; \
         kind kubernetes.GroupVersionKind; requestKind kubernetes.GroupVersionKind; userInfo kubernetes.UserInfo; \
         resource kubernetes.GroupVersionResource; requestResource kubernetes.GroupVersionResource",
    ),
    ("kubernetes.GroupVersionKind", "group; version; kind"),
    ("kubernetes.GroupVersionResource", "group; version; resource"),
    ("kubernetes.UserInfo", "username; uid; groups list(string); extra map(string, list(string))"),
    (
        "kubernetes.Namespace",
        "metadata kubernetes.NamespaceMetadata; spec kubernetes.NamespaceSpec; status kubernetes.NamespaceStatus",
    ),
    (
        "kubernetes.NamespaceMetadata",
        "name; generateName; namespace; UID; resourceVersion; generation int; labels map(string, string); \
         annotations map(string, string); finalizers list(string); creationTimestamp timestamp; \
         deletionTimestamp timestamp; deletionGracePeriodSeconds int",
    ),
    ("kubernetes.NamespaceSpec", "finalizers list(string)"),
    ("kubernetes.NamespaceStatus", "phase; conditions list(kubernetes.NamespaceCondition)"),
    ("kubernetes.NamespaceCondition", "type; status; reason; message; lastTransitionTime timestamp"),
    (device::TYPE, device::FIELDS),
];

/// Why the server refuses an expression.
type Problem = (Fault, String);

/// What the expressions of one object can name.
pub(crate) struct Scope {
    has_parameters: bool,
    records: Records,
}

impl Scope {
    pub(crate) fn new(has_parameters: bool) -> Scope {
        let field = |declared: &'static str| {
            let (name, mut ty) = declared.split_once(' ').unwrap_or((declared, "string"));
            (name.to_owned(), Ty::read(&mut ty))
        };
        let records = RECORDS.iter().map(|(name, fields)| (*name, fields.split("; ").map(field).collect()));
        Scope { has_parameters, records: records.collect() }
    }

    /// Tells why the server would refuse a new expression.
    pub(crate) fn check(&mut self, source: &str, role: Role, release: Release) -> Result<(), Problem> {
        let selects_devices = role == Role::DeviceSelector;
        if selects_devices && release.has(Gate::DRAConsumableCapacity) {
            self.records.entry(device::TYPE).or_default().insert(device::SHARED.to_owned(), ty::BOOL);
        }
        let root = self.declare(source, role, Environment::New(release))?;
        if selects_devices && estimate::of_device_selector(&root) > COST_LIMIT {
            return Err((Fault::Forbidden, "too complex, exceeds cost limit".to_owned()));
        }
        Ok(())
    }

    /// Makes an expression ready to run. If it is unfit, running it fails.
    pub(crate) fn compile(&mut self, source: &str, role: Role) -> Expression {
        let root = self.declare(source, role, Environment::Stored).map_err(|(_, problem)| problem);
        Expression { source: source.to_owned(), root }
    }

    /// The expressions that follow a variable's can name it.
    fn declare(&mut self, source: &str, role: Role, environment: Environment) -> Result<Node, Problem> {
        if matches!(role, Role::Variable(_) | Role::ApplyConfiguration | Role::JsonPatch) {
            self.records.entry(VARIABLES).or_default();
        }
        let outcome = self.tree(source, role, environment);
        let Role::Variable(name) = role else { return outcome };
        let ty = outcome.as_ref().map_or(Ty::Dyn, |root| remembered(&root.ty));
        self.records.entry(VARIABLES).or_default().insert(name.to_owned(), ty);
        outcome
    }

    fn tree(&self, source: &str, role: Role, environment: Environment) -> Result<Node, Problem> {
        let checked = syntax::parsed(source, |parsed| {
            self.checker(role, environment).whole(parsed, source).map(|root| (literals::unusable(&root), root))
        });
        let (unusable, root) = checked.map_err(|problem| (Fault::Invalid, format!("compilation failed: {problem}")))?;
        match (misfit(&root.ty.clone().unwrapped(), role), unusable) {
            (Some(problem), _) => Err((Fault::Invalid, problem)),
            (_, Some(problem)) => Err((Fault::Internal, format!("program instantiation failed: {problem}"))),
            _ => Ok(root),
        }
    }

    fn checker(&self, role: Role, environment: Environment) -> Checker<'_> {
        let mut checker = Checker::knowing(&self.records);
        checker.environment = environment;
        checker.has_patch_types = matches!(role, Role::ApplyConfiguration | Role::JsonPatch);
        if role == Role::DeviceSelector {
            checker.has_bind = true;
            checker.declare("device", Ty::plain(device::TYPE));
            return checker;
        }

        for (name, ty, is_offered) in [
            ("object", Ty::Dyn, true),
            ("oldObject", Ty::Dyn, true),
            ("params", Ty::Dyn, self.has_parameters),
            ("request", Ty::plain("kubernetes.AdmissionRequest"), true),
            ("namespaceObject", Ty::plain("kubernetes.Namespace"), true),
            ("authorizer", Ty::plain("kubernetes.authorization.Authorizer"), role != Role::Message),
            ("authorizer.requestResource", Ty::plain("kubernetes.authorization.ResourceCheck"), role != Role::Message),
            ("variables", Ty::plain(VARIABLES), self.records.contains_key(VARIABLES)),
        ] {
            // One that is not offered still takes its place among the values that an `Evaluation` gives.
            checker.declare(if is_offered { name } else { "" }, ty);
        }
        checker
    }
}

/// Why a role has no use for a type. A field of `object` is `dyn`, and so is neither a bool nor a string.
fn misfit(ty: &Ty, role: Role) -> Option<String> {
    let (fits, wanted) = match role {
        Role::Variable(_) => return None,
        Role::MatchCondition | Role::Validation => (*ty == ty::BOOL, "bool but got"),
        Role::Message => (*ty == ty::STRING, "string but got"),
        Role::AuditAnnotation => (*ty == ty::STRING || ty.name() == ty::NULL, "one of [string null_type] but got"),
        Role::ApplyConfiguration => (*ty == Ty::Struct(ty::OBJECT.into()), "Object but got"),
        Role::JsonPatch => (*ty == Ty::list(Ty::Struct(ty::JSON_PATCH.into())), "list(JSONPatch) but got"),
        Role::DeviceSelector => (*ty == ty::BOOL || ty.name() == ty::ANY, "bool or the unknown type, not"),
    };
    (!fits).then(|| format!("must evaluate to {wanted} {}", in_full(ty)))
}

/// A type without the short names that other errors use.
fn in_full(ty: &Ty) -> String {
    match ty {
        Ty::Named(name, params) if params.is_empty() => (*name).to_owned(),
        Ty::Named(name, params) => format!("{name}({})", params.iter().map(in_full).collect::<Vec<_>>().join(", ")),
        _ => ty.to_string(),
    }
}

/// A variable keeps only those parts of its type that CEL has built in.
fn remembered(ty: &Ty) -> Ty {
    match ty.name() {
        _ if matches!(ty, Ty::Wrapper(_)) => Ty::Dyn,
        name @ ("list" | "map") => Ty::Named(name, ty.params().iter().map(remembered).collect()),
        "bool" | "bytes" | "double" | "int" | "uint" | "string" | ty::NULL | ty::DURATION | ty::TIMESTAMP => ty.clone(),
        _ => Ty::Dyn,
    }
}
