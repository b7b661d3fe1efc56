//! `$(NAME)` in a variable's value, which the kubelet expands only from the variables before it.

use std::collections::HashMap;

use serde_json::Value;

use crate::checks::finding::Finding;
use crate::json::{entries, text};

/// A variable that refers to one after it.
#[derive(Clone, Copy)]
pub(crate) struct EarlyUse<'a> {
    /// Its index in `env`.
    pub(crate) index: usize,
    pub(crate) user: &'a str,
    pub(crate) used: &'a str,
}

impl EarlyUse<'_> {
    pub(crate) fn finding(&self, fix: &str) -> Finding {
        let EarlyUse { user, used, .. } = self;
        let message =
            format!("{user} uses {used}, which comes later in `env`, so the container gets the text `$({used})`");
        Finding::warning("variable-used-before-set", message).with_fix(fix)
    }
}

/// The first early use in each of a container's variables.
pub(crate) fn early_uses(container: &Value) -> Vec<EarlyUse<'_>> {
    let env = entries(&container["env"]);
    if !env.iter().any(refers) {
        return Vec::new();
    }
    let first_set: HashMap<&str, usize> =
        env.iter().enumerate().rev().map(|(at, one)| (text(&one["name"]), at)).collect();
    // What `envFrom` brings is set before all of `env`.
    let may_be_brought =
        |name: &str| entries(&container["envFrom"]).iter().any(|source| name.starts_with(text(&source["prefix"])));
    let uses = env.iter().enumerate().filter_map(|(index, variable)| {
        let is_later = |name: &&str| first_set.get(name).is_some_and(|&at| at > index) && !may_be_brought(name);
        let used = references(text(&variable["value"])).find(is_later)?;
        Some(EarlyUse { index, user: text(&variable["name"]), used })
    });
    uses.collect()
}

/// Whether a variable may refer to another.
pub(crate) fn refers(variable: &Value) -> bool {
    text(&variable["value"]).contains("$(")
}

/// The names in a value's `$(NAME)`s. `$$` stands for a dollar sign.
fn references(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        loop {
            rest = rest.split_once('$')?.1;
            if let Some(opened) = rest.strip_prefix('(') {
                let (name, after) = opened.split_once(')')?;
                rest = after;
                return Some(name);
            }
            rest = rest.strip_prefix('$').unwrap_or(rest);
        }
    })
}
