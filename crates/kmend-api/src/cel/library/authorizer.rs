//! The questions that admission can put to the authorizer. A schema's rules have none to ask, so these never run.

use super::{Cost, Function, NO_BODY};

const NARROW: &str = "ResourceCheck.(string) -> ResourceCheck";

pub(super) const ALL: &[Function] = &[
    ("serviceAccount", "Authorizer.(string, string) -> Authorizer", Cost::Unit, NO_BODY),
    ("path", "Authorizer.(string) -> PathCheck", Cost::Unit, NO_BODY),
    ("group", "Authorizer.(string) -> GroupCheck", Cost::Unit, NO_BODY),
    ("resource", "GroupCheck.(string) -> ResourceCheck", Cost::Unit, NO_BODY),
    ("subresource", NARROW, Cost::Unit, NO_BODY),
    ("namespace", NARROW, Cost::Unit, NO_BODY),
    ("name", NARROW, Cost::Unit, NO_BODY),
    ("fieldSelector", NARROW, Cost::Unit, NO_BODY),
    ("labelSelector", NARROW, Cost::Unit, NO_BODY),
    ("check", "PathCheck.(string) -> Decision; ResourceCheck.(string) -> Decision", Cost::Unit, NO_BODY),
    ("allowed", "Decision.() -> bool", Cost::Unit, NO_BODY),
    ("errored", "Decision.() -> bool", Cost::Unit, NO_BODY),
    ("reason", "Decision.() -> string", Cost::Unit, NO_BODY),
    ("error", "Decision.() -> string", Cost::Unit, NO_BODY),
];
