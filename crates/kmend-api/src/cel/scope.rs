//! Compiles the expressions of webhooks, admission policies and device selectors. The last are checked, and never run.

use super::check::{Checker, Records};
use super::evaluation::Expression;
use super::expression::Role;
use super::tree::Node;
use super::ty::{self, Ty};
use super::{literals, syntax};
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
    (
        "kubernetes.DRADevice",
        "driver; attributes map(string, map(string, dyn)); capacity map(string, map(string, Quantity))",
    ),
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

    /// Tells why the server would refuse an expression.
    pub(crate) fn check(&mut self, source: &str, role: Role) -> Result<(), Problem> {
        self.declare(source, role).map(drop)
    }

    /// Makes an expression ready to run. If it is unfit, running it fails.
    pub(crate) fn compile(&mut self, source: &str, role: Role) -> Expression {
        Expression { source: source.to_owned(), root: self.declare(source, role).map_err(|(_, problem)| problem) }
    }

    /// The expressions that follow a variable's can name it.
    fn declare(&mut self, source: &str, role: Role) -> Result<Node, Problem> {
        let Role::Variable(name) = role else { return self.tree(source, role) };
        self.records.entry(VARIABLES).or_default();
        let outcome = self.tree(source, role);
        let ty = outcome.as_ref().map_or(Ty::Dyn, |root| remembered(&root.ty));
        self.records.entry(VARIABLES).or_default().insert(name.to_owned(), ty);
        outcome
    }

    fn tree(&self, source: &str, role: Role) -> Result<Node, Problem> {
        let checked = syntax::parsed(source, |parsed| {
            self.checker(role).whole(parsed, source).map(|root| (literals::unusable(&root), root))
        });
        let (unusable, root) = checked.map_err(|problem| (Fault::Invalid, format!("compilation failed: {problem}")))?;
        match (misfit(&root.ty, role), unusable) {
            (Some(problem), _) => Err((Fault::Invalid, problem)),
            (_, Some(problem)) => Err((Fault::Internal, format!("program instantiation failed: {problem}"))),
            _ => Ok(root),
        }
    }

    fn checker(&self, role: Role) -> Checker<'_> {
        let mut checker = Checker::knowing(&self.records);
        if role == Role::DeviceSelector {
            checker.has_bind = true;
            checker.declare("device", Ty::plain("kubernetes.DRADevice"));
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
        Role::DeviceSelector => (*ty == ty::BOOL || *ty == Ty::Dyn, "bool or the unknown type, not"),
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
        name @ ("list" | "map") => Ty::Named(name, ty.params().iter().map(remembered).collect()),
        "bool" | "bytes" | "double" | "int" | "uint" | "string" | ty::NULL | ty::DURATION | ty::TIMESTAMP => ty.clone(),
        _ => Ty::Dyn,
    }
}
