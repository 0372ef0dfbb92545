//! Puts the `irmod` command in `OUT_DIR`, from where maturin adds it to the wheel's scripts.
//!
//! maturin builds either a module or an executable. A command that is a Python entry point would
//! start an interpreter for each cache hit, which takes several times as long as the hit.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// The path of the command, if `backend/irmod_backend.py` has built it already.
const BUILT_COMMAND: &str = "IRMOD_BUILT_COMMAND";
/// maturin sets it. No other build needs the command.
const IS_FOR_WHEEL: &str = "PYO3_BUILD_EXTENSION_MODULE";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed={BUILT_COMMAND}");
    println!("cargo::rerun-if-env-changed={IS_FOR_WHEEL}");
    let out = PathBuf::from(variable("OUT_DIR"));
    let command = match env::var_os(BUILT_COMMAND) {
        Some(built) => PathBuf::from(built),
        None if env::var_os(IS_FOR_WHEEL).is_some() => build_command(&out)?,
        None => return Ok(()),
    };
    println!("cargo::rerun-if-changed={}", command.display());
    fs::copy(&command, out.join(command.file_name().unwrap_or_default())).map(drop)
}

/// The cargo that runs this has locked its target folder, so all is compiled again in another.
fn build_command(out: &Path) -> io::Result<PathBuf> {
    // There is no such file, so this runs every time, and the inner cargo sees what has changed.
    println!("cargo::rerun-if-changed=always");
    let profile = if variable("PROFILE") == "debug" { "dev" } else { "release" };
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["install", "--locked", "--force", "--no-track", "--path", "../.."]);
    cargo.args(["--profile", profile]).arg("--target").arg(variable("TARGET"));
    cargo.arg("--root").arg(out).arg("--target-dir").arg(out.join("target"));
    if !cargo.status()?.success() {
        return Err(io::Error::other("the irmod command could not be built"));
    }
    let is_for_windows = env::var_os("CARGO_CFG_WINDOWS").is_some();
    Ok(out.join("bin").join(if is_for_windows { "irmod.exe" } else { "irmod" }))
}

fn variable(name: &str) -> std::ffi::OsString {
    env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}"))
}
