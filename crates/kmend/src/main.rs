//! The `kmend` command.

fn main() {}
