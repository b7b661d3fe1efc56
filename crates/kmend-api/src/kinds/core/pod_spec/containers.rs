//! Containers of all three sorts.

use foldhash::HashSet;

use super::lists::is_sidecar;
use super::volumes::Volumes;
use super::{env, mounts, network, probes, resources, security};
use crate::object::Read;
use crate::validation::{At, Fault, names};

pub(super) fn validate(spec: At, volumes: &Volumes) {
    let mut taken = HashSet::default();
    let regular = spec.field("containers");
    for container in regular.required().items() {
        common(container, spec, volumes);
        if !taken.insert(container.field("name").str()) {
            container.field("name").duplicate();
        }
        probes::validate(container, spec);
    }
    network::host_ports_differ(regular.items());

    let init = spec.field("initContainers");
    for container in init.items() {
        common(container, spec, volumes);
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
        }
    }

    let targets = taken.clone();
    for container in spec.field("ephemeralContainers").items() {
        common(container, spec, volumes);
        image_is_trimmed(container);
        if !taken.insert(container.field("name").str()) {
            container.field("name").duplicate();
        }
        ephemeral(container, &targets);
    }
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
            restart.reported_at(policies).invalid("must be 'NotRequired' when `restartPolicy` is 'Never'");
        }
    }
}

fn ephemeral(container: At, targets: &HashSet<&str>) {
    const FORBIDDEN: [&str; 7] =
        ["ports", "resources", "resizePolicy", "livenessProbe", "readinessProbe", "startupProbe", "lifecycle"];
    const DETAIL: &str = "cannot be set for an Ephemeral Container";
    let target = container.field("targetContainerName");
    if target.exists() && !targets.contains(target.str()) {
        target.fault(Fault::NotFound, "");
    }
    for name in FORBIDDEN {
        let field = container.field(name);
        if field.exists() && !(name == "resources" && field.value().is_blank()) {
            field.forbidden(DETAIL);
        }
    }
    for mount in container.field("volumeMounts").items() {
        for name in ["subPath", "subPathExpr"] {
            mount.field(name).check(|path| path.forbidden(DETAIL));
        }
    }
}
