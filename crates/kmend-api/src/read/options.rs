//! The query of a list or a watch.

use super::filter::Filter;
use crate::request::{Request, Status};
use crate::resource::Target;
use crate::validation::Fault;

const MATCH: &str = "resourceVersionMatch";
const NOT_OLDER: &str = "NotOlderThan";

pub(crate) struct Options {
    pub(crate) filter: Filter,
    /// 0 stands for any, or the latest.
    pub(crate) revision: u64,
    /// Whether the list is to be as it was at that revision, and not later.
    pub(crate) exact: bool,
    pub(crate) limit: usize,
    pub(crate) resume: Option<String>,
    /// Whether a watch starts with the objects that exist.
    pub(crate) initial_events: bool,
    pub(crate) bookmarks: bool,
    pub(crate) timeout_seconds: Option<u64>,
}

impl Options {
    pub(crate) fn parse(target: &Target, request: &Request) -> Result<Options, Status> {
        let text = |name| request.param(name).unwrap_or_default();
        let (version, matching, resume) = (text("resourceVersion"), text(MATCH), text("continue"));
        let limit = request.number("limit")?.and_then(|limit| usize::try_from(limit).ok()).filter(|limit| *limit > 0);
        let timeout_seconds = request.number("timeoutSeconds")?.and_then(|seconds| u64::try_from(seconds).ok());
        let filter = Filter::parse(target, request)?;
        check(request)?;
        let is_any = matches!(version, "" | "0");
        if !resume.is_empty() && !is_any {
            return Err(Status::bad_request("specifying resource version is not allowed when using continue"));
        }
        let revision = if is_any { Ok(0) } else { version.parse() }.map_err(|_| {
            let cause = format!(
                "resourceVersion: Invalid value: {version:?}: strconv.ParseUint: parsing {version:?}: invalid syntax"
            );
            if request.is_watch() {
                Status::unexplained(cause)
            } else {
                Status::bad_request(format!("invalid resource version: {cause}"))
            }
        })?;
        Ok(Options {
            filter,
            revision,
            exact: !is_any && (matching == "Exact" || matching.is_empty() && limit.is_some()),
            limit: limit.unwrap_or(usize::MAX),
            resume: Some(resume.to_owned()).filter(|token| !token.is_empty()),
            initial_events: request.flag("sendInitialEvents").unwrap_or(is_any),
            bookmarks: request.flag("allowWatchBookmarks") == Some(true),
            timeout_seconds: timeout_seconds.filter(|seconds| *seconds > 0),
        })
    }
}

/// Refuses parameters that do not go together.
fn check(request: &Request) -> Result<(), Status> {
    let text = |name| request.param(name).unwrap_or_default();
    let (version, matching, watches) = (text("resourceVersion"), text(MATCH), request.is_watch());
    let (matches, streams) = (!matching.is_empty(), request.param("sendInitialEvents").is_some());
    let clashes = [
        (
            watches && streams && matching != NOT_OLDER,
            MATCH,
            "sendInitialEvents requires setting resourceVersionMatch to NotOlderThan",
        ),
        (
            watches && matches && !streams,
            MATCH,
            "resourceVersionMatch is forbidden for watch unless sendInitialEvents is provided",
        ),
        (
            !watches && matches && version.is_empty(),
            MATCH,
            "resourceVersionMatch is forbidden unless resourceVersion is provided",
        ),
        (matches && !text("continue").is_empty(), MATCH, "resourceVersionMatch is forbidden when continue is provided"),
        (
            !watches && matching == "Exact" && version == "0",
            MATCH,
            "resourceVersionMatch \"exact\" is forbidden for resourceVersion \"0\"",
        ),
        (!watches && streams, "sendInitialEvents", "sendInitialEvents is forbidden for list"),
    ];
    let found = clashes.into_iter().filter(|(holds, ..)| *holds);
    let mut faults: Vec<_> = found.map(|(_, field, detail)| Fault::Forbidden.at(field, None, detail)).collect();
    let supported: &[&str] = if watches { &[NOT_OLDER] } else { &["Exact", NOT_OLDER, ""] };
    if matches && !supported.contains(&matching) {
        faults.push(Fault::unsupported(MATCH, matching, supported));
    }
    Status::check_options("ListOptions", faults)
}
