//! The `kmend` binary, run as a user runs it.

mod about;
mod advice;
mod apply_set;
mod architecture;
mod commands;
mod envtest;
mod forgery;
mod history;
mod imperative;
mod inputs;
mod inspect;
mod large;
mod lint;
mod lint_repository;
mod manual;
mod releases;
mod remote;
mod repairs;
mod review;
mod safety;
mod sandbox;
mod secrets;
mod serve;
mod traps;
mod verbs;
mod watch;
