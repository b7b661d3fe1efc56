//! Containers of all three sorts.

use foldhash::HashSet;
use kmend_merge::tree::Value;
use kmend_schema::Gate;

use super::lists::is_sidecar;
use super::restarts::Restarts;
use super::volumes::Volumes;
use super::{env, mounts, network, probes, resources, security};
use crate::object::Read;
use crate::validation::{At, Fault, names};

pub(super) fn validate(spec: At, volumes: &Volumes) {
    let mut taken = HashSet::default();
    let (regular, restarts) = (spec.field("containers"), Restarts::of(spec));
    for container in regular.required().items() {
        common(container, spec, volumes);
        if !taken.insert(container.field("name").str()) {
            container.field("name").duplicate();
        }
        probes::validate(container, spec);
        restarts.of_container(container);
    }
    network::host_ports_differ(regular.items());

    let init = spec.field("initContainers");
    let may_restart_on_resize =
        spec.release().minor() < 36 || init.old().is_some_and(|old| old.items().iter().any(restarts_on_resize));
    for container in init.items() {
        common(container, spec, volumes);
        restarts.of_init_container(container);
        let name = container.field("name");
        if taken.contains(name.str()) {
            name.duplicate();
        } else if !name.is_empty() {
            taken.insert(name.str());
        }
        // Init containers run one by one, and the server counts each as the first.
        network::host_ports_differ([container.reported_at(init.index(0))]);
        if is_sidecar(container.value()) {
            probes::validate(container, spec);
        } else {
            for name in ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] {
                let detail = "may not be set for init containers without restartPolicy=Always";
                container.field(name).check(|field| field.forbidden(detail));
            }
            for policy in container.field("resizePolicy").items().map(|policy| policy.field("restartPolicy")) {
                if policy.str() == "RestartContainer" && !may_restart_on_resize {
                    policy.invalid("must not be set to 'RestartContainer' for non-sidecar initContainers");
                }
            }
        }
    }

    let targets = taken.clone();
    let emptied = spec.erased().into_iter().flat_map(|erased| erased.empty_in_items("spec.ephemeralContainers"));
    let emptied: HashSet<(usize, &str)> = emptied.collect();
    for (index, container) in spec.field("ephemeralContainers").items().enumerate() {
        common(container, spec, volumes);
        image_is_trimmed(container);
        if !taken.insert(container.field("name").str()) {
            container.field("name").duplicate();
        }
        ephemeral(container, &targets, |name| emptied.contains(&(index, name)));
    }
}

/// Whether an init container that runs once asks to be restarted when it is resized.
fn restarts_on_resize(init: &Value) -> bool {
    !is_sidecar(init) && init["resizePolicy"].items().iter().any(|policy| policy["restartPolicy"] == "RestartContainer")
}

fn common(container: At, spec: At, volumes: &Volumes) {
    container.field("name").required().format(names::dns_label);
    container.field("image").required();
    container.field("terminationMessagePolicy").one_of(&["File", "FallbackToLogsOnError"]);
    container.field("ports").check(network::ports);
    container.field("env").each(env::variable);
    container.field("envFrom").check(env::sources);
    mounts::validate(container, volumes);
    container.field("imagePullPolicy").one_of(&["Always", "IfNotPresent", "Never"]);
    resources::of_container(container.field("resources"), spec);
    container.field("resizePolicy").check(|policies| resize_policies(policies, spec));
    container.field("securityContext").check(|context| security::of_container(context, spec));
}

/// A template may have an image that no Pod could.
pub(crate) fn image_is_trimmed(container: At) {
    let image = container.field("image");
    if image.str().trim() != image.str() {
        image.invalid("must not have leading or trailing whitespace");
    }
}

fn resize_policies(policies: At, spec: At) {
    let mut seen = HashSet::default();
    for policy in policies.items() {
        let (resource, restart) = (policy.field("resourceName"), policy.field("restartPolicy"));
        if !seen.insert(resource.str()) {
            resource.reported_at(policy).duplicate();
        }
        resource.reported_at(policies).required().one_of(&["cpu", "memory"]);
        restart.reported_at(policies).required().one_of(&["NotRequired", "RestartContainer"]);
        if spec.field("restartPolicy").str() == "Never" && restart.str() != "NotRequired" {
            let whose = if spec.release().minor() >= 36 { "pod " } else { "" };
            let detail = format_args!("must be 'NotRequired' when {whose}`restartPolicy` is 'Never'");
            restart.reported_at(policies).invalid(detail);
        }
    }
}

fn ephemeral(container: At, targets: &HashSet<&str>, was_sent_empty: impl Fn(&'static str) -> bool) {
    const FORBIDDEN: [&str; 9] = [
        "ports",
        "resources",
        "resizePolicy",
        "restartPolicy",
        "restartPolicyRules",
        "livenessProbe",
        "readinessProbe",
        "startupProbe",
        "lifecycle",
    ];
    const DETAIL: &str = "cannot be set for an Ephemeral Container";
    let target = container.field("targetContainerName");
    if target.exists() && !targets.contains(target.str()) {
        target.fault(Fault::NotFound, "");
    }
    for name in FORBIDDEN {
        let field = container.field(name);
        let is_set = field.exists() && !(name == "resources" && field.value().is_blank());
        // An empty list or map counts too, unless a feature gate has dropped it.
        let is_dropped = name == "restartPolicyRules" && !container.release().has(Gate::ContainerRestartRules);
        if is_set || was_sent_empty(name) && !is_dropped {
            field.forbidden(DETAIL);
        }
    }
    for mount in container.field("volumeMounts").items() {
        for name in ["subPath", "subPathExpr"] {
            mount.field(name).check(|path| path.forbidden(DETAIL));
        }
    }
}
