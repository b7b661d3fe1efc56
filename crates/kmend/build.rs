//! Links a release build on Linux so that it starts quickly, and touches few of its pages.
//!
//! A fixed address spares every start some 70,000 relocations, and an unwinder of its own a shared library. `layout.ld` puts
//! the functions that a short command or an idle server runs side by side. A linker that cannot do one of these goes without.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

const OWN_UNWINDER: &str = "-Wl,--whole-archive,-lgcc_eh,--no-whole-archive";

fn main() {
    println!("cargo::rerun-if-changed=layout.ld");
    if variable("PROFILE") != "release" || variable("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    // For `cargo xtask layout`.
    println!("cargo::rerun-if-env-changed=KMEND_LINK_MAP");
    if let Ok(map) = env::var("KMEND_LINK_MAP") {
        println!("cargo::rustc-link-arg-bins=-Wl,--no-demangle,-Map={map}");
    }
    let layout = Path::new(&variable("CARGO_MANIFEST_DIR")).join("layout.ld");
    for argument in ["-no-pie", OWN_UNWINDER, &format!("-T{}", layout.display())] {
        if works_with(argument).unwrap_or(false) {
            println!("cargo::rustc-link-arg-bins={argument}");
        }
    }
}

/// Whether an empty program links with this argument, and then runs. One for another machine does not.
fn works_with(argument: &str) -> std::io::Result<bool> {
    let program = Path::new(&variable("OUT_DIR")).join("probe");
    let source = program.with_extension("rs");
    std::fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(source).arg("-o").arg(&program).args(["--target", &variable("TARGET")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={argument}")).stderr(Stdio::null());
    Ok(rustc.status()?.success() && Command::new(program).status()?.success())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
