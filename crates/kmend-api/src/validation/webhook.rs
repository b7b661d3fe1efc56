//! How a webhook is reached, for admission and for conversion alike.

use std::collections::HashSet;

use super::{At, Fault, names};
use crate::go::url::{Url, unescape};

const FORM: &str = "desired format: https://host[/path]";

/// A `WebhookClientConfig`.
pub(crate) fn client_config(config: At) {
    let (url, service) = (config.field("url"), config.field("service"));
    match (url.exists(), service.exists()) {
        (true, false) => https_url(url),
        (false, true) => service_reference(service),
        _ => config.missing("exactly one of url or service is required"),
    }
}

fn https_url(text: At) {
    let url = match Url::parse(text.str()) {
        Ok(url) => url,
        Err(problem) => return text.missing(format_args!("url must be a valid URL: {problem}; {FORM}")),
    };
    let refuse = |part: &str, problem: &str| text.fault_showing(Fault::Invalid, part, problem);
    if url.scheme != "https" {
        refuse(&url.scheme, &format!("'https' is the only allowed URL scheme; {FORM}"));
    }
    if url.host.is_empty() {
        refuse("", &format!("host must be specified; {FORM}"));
    }
    if let Some(user) = &url.user {
        refuse(user, "user information is not permitted in the URL");
    }
    if !url.fragment.is_empty() {
        refuse(&unescape(&url.fragment), "fragments are not permitted in the URL");
    }
    if !url.query.is_empty() {
        refuse(&url.query, "query parameters are not permitted in the URL");
    }
}

fn service_reference(service: At) {
    // The server reports each of these under the other's name.
    service.field_as("namespace", "name").required();
    service.field_as("name", "namespace").required();
    let port = service.field("port");
    if !(1..=65535).contains(&port.int()) {
        port.invalid("port is not valid: must be between 1 and 65535, inclusive");
    }
    let path = service.field("path");
    if matches!(path.str(), "" | "/") {
        return;
    }
    if !path.str().starts_with('/') {
        path.invalid("must start with a '/'");
    }
    let segments = &path.str()[path.str().ceil_char_boundary(1)..];
    for (index, segment) in segments.strip_suffix('/').unwrap_or(segments).split('/').enumerate() {
        if segment.is_empty() {
            path.invalid(format_args!("segment[{index}] may not be empty"));
        } else {
            names::dns_subdomain(segment).iter().for_each(|bad| path.invalid(format_args!("segment[{index}]: {bad}")));
        }
    }
}

/// The versions of a review that a webhook takes, when it names any. One must be known, unless none was before.
pub(crate) fn review_versions(versions: At) {
    let mut seen = HashSet::new();
    for version in versions.items() {
        if seen.insert(version.str()) {
            version.format(names::dns_1035_label);
        } else {
            version.invalid("duplicate version");
        }
    }
    let none_is_known = |list: &kmend_merge::tree::Value| {
        list.as_array()
            .is_some_and(|list| !list.is_empty() && !list.iter().any(|name| name == "v1" || name == "v1beta1"))
    };
    if none_is_known(versions.value()) && !versions.old().is_some_and(none_is_known) {
        versions.invalid("must include at least one of v1, v1beta1");
    }
}
