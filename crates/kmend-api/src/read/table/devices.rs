//! The columns of claims on devices, of slices, and of the rules that taint devices.

use super::column::{AGE, Column, NAME};
use super::words;

pub(super) const RESOURCE_CLAIM: &[Column] = &[
    NAME,
    Column::new("State", "How far it has come.", |row| {
        let allocated = row.has("status.allocation");
        let states = [
            ("deleted", row.is_deleted()),
            ("allocated", allocated),
            ("reserved", allocated && !row.items("status.reservedFor").is_empty()),
        ];
        words::or(words::joined(states.into_iter().filter_map(|(state, is)| is.then_some(state)), ","), "pending")
    }),
    AGE,
];

pub(super) const RESOURCE_SLICE: &[Column] = &[
    NAME,
    Column::new("Node", "The node that has the devices.", |row| row.text("spec.nodeName").into()),
    Column::new("Driver", "The devices' driver.", |row| row.text("spec.driver").into()),
    Column::new("Pool", "The pool that it is part of.", |row| row.text("spec.pool.name").into()),
    AGE,
];

pub(super) const TAINT_RULE: &[Column] = &[
    NAME,
    Column::new("Key", "The taint's key.", |row| row.text("spec.taint.key").into()),
    Column::new("Value", "The taint's value.", |row| row.text("spec.taint.value").into()),
    Column::new("Effect", "What it does to claims that do not tolerate it.", |row| {
        row.text("spec.taint.effect").into()
    }),
    Column::new("TimeAdded", "How long ago it took effect.", |row| row.since("spec.taint.timeAdded").into()),
    AGE,
];
