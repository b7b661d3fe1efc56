//! The checks of a spec as a whole, and of the template around it.

use foldhash::HashSet;

use super::{annotations, containers, env, network, placement, resources, security, systems, volumes};
use crate::kinds::common::{forms, go_form};
use crate::validation::{At, meta, names};

/// A `PodTemplateSpec`.
pub(crate) fn template(template: At) {
    let (meta, spec) = (template.field_as("metadata", ""), template.field("spec"));
    template_metadata(template);
    validate(spec, None);
    annotations::agree_with_fields(meta.field("annotations"), spec);
    spec.field("ephemeralContainers").check(|list| list.forbidden("ephemeral containers not allowed in pod template"));
}

pub(crate) fn template_metadata(template: At) {
    let meta = template.field_as("metadata", "");
    meta.field("labels").check(meta::labels);
    meta.field("annotations").check(meta::annotations).check(|all| annotations::validate(all, template.field("spec")));
}

/// A `PodSpec`. Only a Pod's own has `metadata` to go with it.
pub(crate) fn validate(spec: At, meta: Option<At>) {
    let volumes = volumes::validate(spec.field("volumes"), meta.map(|meta| meta.field("name").str()));
    let claims = spec.field("resourceClaims").check(resource_claims);
    if claims.exists() && meta.is_some_and(annotations::is_static) {
        annotations::refuse_pod(spec, "static pods do not support resource claims");
    }
    containers::validate(spec, &volumes);
    spec.field("resources").check(|_| resources::of_pod(spec));
    network::host_ports_match(spec, meta.is_some());
    spec.field("restartPolicy").one_of(&["Always", "OnFailure", "Never"]);
    spec.field("dnsPolicy").one_of(&["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"]);
    spec.field("nodeSelector").check(meta::labels);
    security::of_pod(spec);
    spec.field("affinity").check(placement::affinity);
    network::dns(spec);
    spec.field("readinessGates").each(|gate| forms::even_if_empty(gate.field("conditionType"), names::qualified));
    spec.field("schedulingGates").check(placement::gates);
    spec.field("topologySpreadConstraints").check(placement::spread);
    systems::host_process(spec);
    security::user_namespace(spec);
    spec.field("hostnameOverride").check(|name| hostname_override(name, spec));
    spec.field("serviceAccountName").format(names::dns_subdomain);
    spec.field("nodeName").format(names::dns_subdomain);
    spec.field("activeDeadlineSeconds").between(1, i32::MAX.into());
    spec.field("hostname").format(names::dns_label);
    spec.field("subdomain").format(names::dns_label);
    spec.field("tolerations").each(placement::toleration);
    spec.field("hostAliases").each(network::host_alias);
    spec.field("priorityClassName").format(names::dns_subdomain);
    spec.field("runtimeClassName").format(names::dns_subdomain);
    spec.field("preemptionPolicy").check(placement::preemption_policy);
    spec.field("overhead").check(resources::overhead);
    spec.field("os").check(|_| systems::validate(spec));
    env::file_volumes(spec);
}

fn hostname_override(name: At, spec: At) {
    for rival in ["setHostnameAsFQDN", "hostNetwork"].into_iter().filter(|rival| spec.field(rival).flag()) {
        name.forbidden(format_args!("may not be specified when {rival} is true"));
    }
    name.max_bytes(64).format(names::dns_subdomain);
}

fn resource_claims(claims: At) {
    let mut seen = HashSet::default();
    for claim in claims.items() {
        let name = claim.field("name").required();
        if name.exists() && !seen.insert(name.str()) {
            name.duplicate();
        } else {
            name.format(names::dns_label);
        }
        let sources = [claim.field("resourceClaimName"), claim.field("resourceClaimTemplateName")];
        let problem = match sources.map(At::exists) {
            [true, true] => Some("at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified"),
            [false, false] => Some("must specify one of: `resourceClaimName`, `resourceClaimTemplateName`"),
            _ => None,
        };
        problem.into_iter().for_each(|problem| go_form::invalid(claim, problem));
        sources.into_iter().for_each(|source| _ = source.format(names::dns_subdomain));
    }
}
