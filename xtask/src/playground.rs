//! `cargo xtask playground`: builds the engine as WebAssembly, and the page around it, into `target/playground/`.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::Result;

const TARGET: &str = "wasm32-unknown-unknown";

pub(crate) fn build(root: &Path) -> Result<()> {
    let (target, page) = (root.join("target"), root.join("playground"));
    let path = path_with_wasm_rust(&target)?;
    if Command::new("npm").arg("--version").output().is_err() {
        return Err("the playground needs Node.js 20 or later, and npm is not on the PATH".into());
    }

    // A folder of its own, since this Rust may be another than the one that builds the rest.
    let built = target.join("wasm-build");
    let mut cargo = Command::new("cargo");
    cargo.current_dir(root).env("PATH", path).env_remove("RUSTC").env_remove("CARGO");
    cargo.args(["build", "--locked", "--package", "kmend-playground", "--profile", "wasm", "--target", TARGET]);
    let bindgen = |verb: &str| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(root).args([verb, "--quiet", "--locked", "--package", "xtask"]);
        cargo.args(["--features", "bindgen", "--bin", "bindgen"]);
        cargo
    };
    // The engine's build leaves a core idle for long stretches. If this build fails, so does the run below.
    let mut beside = bindgen("build").spawn()?;
    let outcome = run(cargo.arg("--target-dir").arg(&built));
    beside.wait()?;
    outcome?;

    let (module, bound) = (built.join(TARGET).join("wasm/kmend_playground.wasm"), target.join("playground-engine"));
    if is_stale(&bound.join("engine_bg.wasm"), &module) {
        run(bindgen("run").arg("--").args([&module, &bound]))?;
    }

    if is_stale(&page.join("node_modules/.package-lock.json"), &page.join("package-lock.json")) {
        run(Command::new("npm").current_dir(&page).args(["ci", "--no-audit", "--no-fund", "--ignore-scripts"]))?;
    }
    run(Command::new("npm").current_dir(&page).args(["run", "--silent", "build"]))
}

/// A `PATH` whose Rust can build for WebAssembly: the user's own, or one with what `playground/check` has installed.
fn path_with_wasm_rust(target: &Path) -> Result<OsString> {
    let own = env::var_os("PATH").unwrap_or_default();
    let installed = env::join_paths([target.join("ci-tools/rust/bin")].into_iter().chain(env::split_paths(&own)))?;
    let has_target = |path: &OsString| {
        let asked =
            Command::new("rustc").env("PATH", path).args(["--print", "target-libdir", "--target", TARGET]).output();
        asked.is_ok_and(|said| Path::new(String::from_utf8_lossy(&said.stdout).trim()).is_dir())
    };
    let missing = format!(
        "the playground needs Rust's standard library for {TARGET}\n\
         With rustup, run `rustup target add {TARGET}`. Otherwise `playground/check` installs one from conda-forge."
    );
    Ok([own, installed].into_iter().find(has_target).ok_or(missing)?)
}

fn is_stale(made: &Path, source: &Path) -> bool {
    let time = |path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
    time(made) < time(source)
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status()?;
    let program = command.get_program().display();
    if status.success() { Ok(()) } else { Err(format!("{program} failed: {status}").into()) }
}
