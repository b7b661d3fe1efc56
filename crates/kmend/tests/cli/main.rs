//! The `kmend` binary, run as a user runs it.

mod about;
mod advice;
mod architecture;
mod commands;
mod envtest;
mod forgery;
mod imperative;
mod inspect;
mod lint;
mod manual;
mod remote;
mod safety;
mod sandbox;
mod secrets;
mod serve;
mod verbs;
