//! Probes and lifecycle hooks.

use crate::kinds::common::forms;
use crate::validation::{At, Fault, names};

pub(super) fn validate(container: At, spec: At) {
    container.field("lifecycle").check(|lifecycle| {
        for name in ["postStart", "preStop"] {
            lifecycle.field(name).check(|hook| handler(hook, "sleep", spec));
        }
    });
    for name in ["livenessProbe", "readinessProbe", "startupProbe"] {
        container.field(name).check(|field| probe(field, name == "readinessProbe", spec));
    }
}

fn probe(probe: At, is_readiness: bool, spec: At) {
    handler(probe, "grpc", spec);
    for name in ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"] {
        probe.field(name).at_least(0);
    }
    let (grace, successes) = (probe.field("terminationGracePeriodSeconds"), probe.field("successThreshold"));
    if grace.exists() && grace.int() <= 0 {
        grace.invalid("must be greater than 0");
    }
    if is_readiness {
        grace.check(|grace| grace.invalid("must not be set for readinessProbes"));
    } else if successes.int() != 1 {
        successes.invalid("must be 1");
    }
}

/// Probes and hooks differ in their `last` sort of action.
fn handler(handler: At, last: &'static str, spec: At) {
    let mut given =
        ["exec", "httpGet", "tcpSocket", last].into_iter().filter(|name| handler.value().get(name).is_some());
    let Some(name) = given.next() else { return handler.missing("must specify a handler type") };
    let action = handler.field(name);
    match name {
        "exec" => _ = action.field("command").required(),
        "httpGet" => http_get(action),
        "sleep" => sleep(action, spec.field("terminationGracePeriodSeconds").int()),
        _ => port(action.field("port")),
    }
    given.for_each(|name| handler.field(name).forbidden("may not specify more than 1 handler type"));
}

fn port(port: At) {
    port.between(1, 65535).format(names::port_name);
}

fn http_get(action: At) {
    port(action.field("port"));
    action.field("scheme").one_of(&["HTTP", "HTTPS"]);
    let headers = action.field("httpHeaders");
    headers.each(|header| forms::part(headers, header.field("name").str(), header_name));
}

fn header_name(text: &str) -> Vec<String> {
    if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Vec::new();
    }
    let problem = "a valid HTTP header must consist of alphanumeric characters or '-'";
    vec![names::pattern_problem(problem, "[-A-Za-z0-9]+", &["X-Header-Name"])]
}

fn sleep(action: At, grace: i64) {
    let seconds = action.field("seconds").int();
    if !(0..=grace).contains(&seconds) {
        let detail = format_args!("must be non-negative and less than terminationGracePeriodSeconds ({grace})");
        action.fault_showing(Fault::Invalid, seconds, detail);
    }
}
