//! Links the command so that it starts quickly on Linux, where a build starts it for each compile.
//!
//! Each way is used only if a small program that is linked so runs. With a `relocation-model` or a
//! `crt-static` among the flags for rustc, the choice is the builder's, and nothing is added.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// At a fixed address, 25,000 pointers in 100 pages need not be rewritten at each start.
const FIXED_ADDRESS: &[&str] = &["-no-pie"];
/// With the unwinder inside, there is one library less to load.
const OWN_UNWINDER: &[&str] = &["-Wl,--whole-archive", "-lgcc_eh", "-Wl,--no-whole-archive"];

const PROBE: &str = "fn main() { assert!(std::panic::catch_unwind(|| panic!()).is_err()) }";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let has_command = env::var_os("CARGO_FEATURE_CLI").is_some();
    let target = variable("TARGET");
    let can_probe = target.ends_with("-linux-gnu") && target == variable("HOST");
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let builder_has_chosen = flags.contains("relocation-model") || flags.contains("crt-static");
    if !has_command || !can_probe || builder_has_chosen {
        return;
    }
    let choices = [[FIXED_ADDRESS, OWN_UNWINDER].concat(), FIXED_ADDRESS.to_vec()];
    let working = choices.into_iter().find(|arguments| works(arguments, &flags) == Some(true));
    for argument in working.unwrap_or_default() {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

fn works(link_arguments: &[&str], flags: &str) -> Option<bool> {
    let program = PathBuf::from(env::var_os("OUT_DIR")?).join("probe");
    let source = program.with_extension("rs");
    fs::write(&source, PROBE).ok()?;
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    rustc.arg(&source).arg("-o").arg(&program);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(flags.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(link_arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    let succeeds = |command: &mut Command| command.output().is_ok_and(|it| it.status.success());
    Some(succeeds(&mut rustc) && succeeds(&mut Command::new(&program)))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
