//! The bounds that a namespace's LimitRanges set.

use std::collections::HashSet;

use kmend_merge::tree::Value;

use crate::admission::Attributes;
use crate::object::{Quantity, Read};
use crate::request::Status;

/// Refuses a write with what `problems` finds against the entries of the first LimitRange that it breaks.
pub(super) fn enforce(attributes: &Attributes, problems: impl Fn(&Value) -> Vec<String>) -> Result<(), Status> {
    for range in attributes.all_stored("limitranges", attributes.namespace())? {
        let mut found: Vec<String> = range.at("spec.limits").items().iter().flat_map(&problems).collect();
        let mut seen = HashSet::new();
        found.retain(|problem| seen.insert(problem.clone()));
        match &found[..] {
            [] => {}
            [only] => return Err(attributes.forbidden(only)),
            all => return Err(attributes.forbidden(format_args!("[{}]", all.join(", ")))),
        }
    }
    Ok(())
}

/// How the `resources` of a PersistentVolumeClaim break an entry.
pub(super) fn breaches_of_claim(entry: &Value, resources: &Value) -> Vec<String> {
    let sides = [("request", &resources["requests"])];
    bounds(entry, "min", &sides).chain(bounds(entry, "max", &sides)).collect()
}

/// How the `requests` and `limits` of a container or a Pod break an entry.
pub(super) fn breaches(entry: &Value, resources: &Value) -> Vec<String> {
    let (requests, limits) = (("request", &resources["requests"]), ("limit", &resources["limits"]));
    let (from_below, from_above) = ([requests, limits], [limits, requests]);
    let ratios = entry["maxLimitRequestRatio"].entries().filter_map(|(name, most)| {
        let [request, limit] = [requests, limits].map(|(_, side)| Quantity::of(&side[name]).to_f64());
        let found = match () {
            () if request == 0.0 => "no request is specified or request is 0".to_owned(),
            () if limit == 0.0 => "no limit is specified or limit is 0".to_owned(),
            () if limit / request > Quantity::of(most).to_f64() * (1.0 + f64::EPSILON) => {
                format!("provided ratio is {:.6}", limit / request)
            }
            () => return None,
        };
        Some(format!("{name} max limit to request ratio per {} is {}, but {found}", entry["type"].text(), most.text()))
    });
    bounds(entry, "min", &from_below).chain(bounds(entry, "max", &from_above)).chain(ratios).collect()
}

/// The first of the `sides` must be given; each that is given must keep to the bound, which is `min` or `max`.
fn bounds<'a>(entry: &'a Value, bound: &'a str, sides: &'a [(&str, &Value)]) -> impl Iterator<Item = String> + 'a {
    entry[bound].entries().filter_map(move |(name, amount)| {
        let rule = format!("{bound}imum {name} usage per {} is {}", entry["type"].text(), amount.text());
        if sides[0].1[name].is_null() {
            return Some(format!("{rule}.  No {} is specified", sides[0].0));
        }
        let breaks = |given: &Value| {
            let order = Quantity::of(given).cmp(&Quantity::of(amount));
            !given.is_null() && if bound == "min" { order.is_lt() } else { order.is_gt() }
        };
        let (word, side) = sides.iter().find(|(_, side)| breaks(&side[name]))?;
        Some(format!("{rule}, but {word} is {}", side[name].text()))
    })
}
