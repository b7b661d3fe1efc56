//! Requests, limits and claims, of a container and of a whole Pod.

use foldhash::HashSet;

use super::totals;
use crate::kinds::common::forms;
use crate::kinds::common::resource_names::{self, can_overcommit, is_huge_pages};
use crate::object::{Quantity, Read};
use crate::validation::{At, Fault, names};

pub(super) fn of_container(resources: At, spec: At) {
    if !resources.value().is_blank() {
        requirements(resources, |name, amount| forms::part(amount, name, resource_names::of_container));
        resources.field("claims").check(|list| claims(list, spec));
    }
}

/// An overhead is checked as if it were a container's limits.
pub(crate) fn overhead(overhead: At) {
    for (name, amount) in overhead.under("limits").entries() {
        resource_names::entry(name, amount, resource_names::of_container);
        whole_pages(name, amount);
    }
    pages_need_company(overhead, overhead.value().entries().map(|(name, _)| name.as_str()));
}

fn requirements(resources: At, check_name: impl Fn(&str, At)) {
    let (limits, requests) = (resources.field("limits"), resources.field("requests"));
    for (name, limit) in limits.entries() {
        check_name(name, limit);
        resource_names::amount_of(name, limit);
        whole_pages(name, limit);
    }
    for (name, request) in requests.entries() {
        check_name(name, request);
        resource_names::amount_of(name, request);
        let limit = &limits.value()[name];
        let order = Quantity::of(request.value()).cmp(&Quantity::of(limit));
        let refuse = |relation: &str| {
            request.reported_at(requests).invalid(format_args!("must be {relation} {name} limit of {}", limit.text()));
        };
        match (limit.is_null(), can_overcommit(name)) {
            (true, false) => limits.missing("Limit must be set for non overcommitable resources"),
            (false, false) if order.is_ne() => refuse("equal to"),
            (false, true) if order.is_gt() => refuse("less than or equal to"),
            _ => {}
        }
        whole_pages(name, request);
    }
    pages_need_company(
        resources,
        limits.value().entries().chain(requests.value().entries()).map(|(name, _)| name.as_str()),
    );
}

fn whole_pages(name: &str, amount: At) {
    let Some(size) = name.strip_prefix("hugepages-") else { return };
    let size = size.parse::<Quantity>().ok().filter(|size| size.signum() > 0 && size.is_whole());
    let units = size.and_then(|size| size.to_units(0)).zip(Quantity::of(amount.value()).to_units(0));
    if units.is_none_or(|(size, amount)| amount % size != 0) {
        amount.invalid(format_args!("{} is not positive integer multiple of {name}", amount.str()));
    }
}

fn pages_need_company<'a>(resources: At, names: impl Iterator<Item = &'a str>) {
    let (pages, company) = names.fold((false, false), |(pages, company), name| {
        (pages || is_huge_pages(name), company || matches!(name, "cpu" | "memory"))
    });
    if pages && !company {
        resources.forbidden("HugePages require cpu or memory");
    }
}

fn claims(claims: At, spec: At) {
    let mut offered: Vec<&str> =
        spec.value()["resourceClaims"].items().iter().map(|claim| claim["name"].text()).collect();
    offered.retain(|name| !name.is_empty());
    offered.sort_unstable();
    offered.dedup();
    let (mut whole, mut in_part, mut parts) = (HashSet::default(), HashSet::default(), HashSet::default());
    for claim in claims.items() {
        let (name, request) = (claim.field("name").str(), claim.field("request"));
        if name.is_empty() {
            claim.missing("");
        } else if whole.contains(name) {
            claim.fault_showing(Fault::Duplicate, name, "");
        } else if request.format(names::dns_label).exists() {
            in_part.insert(name);
            if !parts.insert((name, request.str())) {
                claim.fault_showing(Fault::Duplicate, format!("{name}/{}", request.str()), "");
            }
        } else if whole.insert(name) && in_part.contains(name) {
            claim.fault_showing(Fault::Duplicate, name, "");
        }
        if !name.is_empty() && offered.binary_search(&name).is_err() {
            let known =
                if offered.is_empty() { " which is empty".to_owned() } else { format!(": {}", offered.join(", ")) };
            let detail = format_args!("must be one of the names in pod.spec.resourceClaims{known}");
            claim.fault_showing(Fault::NotFound, name, detail);
        }
    }
}

/// `spec.resources`, which must leave room for the containers.
pub(super) fn of_pod(spec: At) {
    let resources = spec.field("resources");
    if spec.field("os").field("name").str() == "windows" {
        return resources.forbidden("may not be set for a windows pod");
    }
    resources.field("claims").check(|claims| claims.forbidden("claims may not be set for Resources at pod-level"));
    requirements(resources, pod_level_name);
    claims(resources.field("claims"), spec);

    let (limits, requests) = (resources.field("limits"), resources.field("requests"));
    let at_least = |own: At, side: &str, applies: fn(&str) -> bool| {
        for (name, total) in totals::of_containers(spec.value(), side).iter().filter(|(name, _)| applies(name)) {
            let amount = own.key(name);
            if amount.exists() && Quantity::of(amount.value()) < *total {
                amount.invalid(format_args!("must be greater than or equal to aggregate container {side} of {total}"));
            }
        }
    };
    at_least(requests, "requests", |_| true);
    at_least(limits, "limits", is_huge_pages);
    for (index, container) in spec.field("containers").items().enumerate() {
        for (name, limit) in container.field("resources").field("limits").entries() {
            let most = &limits.value()[name];
            if !most.is_null() && Quantity::of(limit.value()) > Quantity::of(most) {
                let place = resources.under("containers").under_key(&index.to_string()).under_key(name).under("limits");
                limit
                    .reported_at(place)
                    .invalid(format_args!("must be less than or equal to pod limits of {}", most.text()));
            }
        }
    }
}

fn pod_level_name(name: &str, amount: At) {
    if !resource_names::any(name).is_empty() {
        forms::part(amount, name, resource_names::any);
    } else if !resource_names::is_pod_level(name) {
        amount.holding(&name.into(), None).unsupported(&["cpu", "hugepages-", "memory"]);
    }
}
