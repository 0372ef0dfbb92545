//! Follows the guides, and that of the first release, in a folder outside the checkout.

#![cfg(unix)]

use std::fs;
use std::path::Path;

use snapbox::cmd::Command;

use crate::docs::steps;
use crate::support::repository;
use crate::support::rustc::Crate;

const GUIDE: &str = "docs/guide.md";
const TOML_GUIDE: &str = "docs/toml-guide.md";
const RELEASED_GUIDE: &str = "compat-fixtures/frozen/guide-1.md";

/// Writes and changes the files that a guide shows. `cargo` stands in for its Cargo commands.
fn follow(guide: &str, cargo: impl Fn(&Path, &str) -> Command) {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    fs::create_dir(folder.join("src")).unwrap();
    let guide = fs::read_to_string(repository(guide)).unwrap();
    let pieces: Vec<_> = guide.split("```").collect();
    let mut commands = 0;
    for [prose, block] in pieces.as_chunks().0 {
        let file = folder.join(prose.lines().last().unwrap().trim_matches('`'));
        match with_paths(block).split_once('\n').unwrap() {
            ("diff", changes) => fs::write(&file, patch(&file, changes)).unwrap(),
            ("shell", session) => {
                for step in steps(&format!("```console\n{session}")) {
                    let command = match step.command.strip_prefix("cargo ") {
                        Some(arguments) => cargo(folder, arguments),
                        None => shell(&step.command.replacen("irmod", "\"$IRMOD\"", 1)),
                    };
                    let command = command.env("IRMOD", env!("CARGO_BIN_EXE_irmod"));
                    command.current_dir(folder).assert().stdout_eq(step.output).code(step.status);
                    commands += 1;
                }
            }
            (_, text) => fs::write(file, text).unwrap(),
        }
    }
    assert!(commands >= 10);
}

/// Makes each dependency on irmod one on this checkout.
fn with_paths(text: &str) -> String {
    let source = |folder: &str| format!("path = {:?}, version = \"0.1\"", repository(folder));
    let mut text = text.replace("version = \"0.1\",", &(source("") + ","));
    for name in ["irmod-core", "irmod-schema"] {
        let checkout = format!("{name} = {{ {} }}", source(&format!("crates/{name}")));
        text = text.replace(&format!("{name} = \"0.1\""), &checkout);
    }
    text
}

/// Replaces each `-` line by the `+` lines after it.
fn patch(file: &Path, changes: &str) -> String {
    let mut text = fs::read_to_string(file).unwrap();
    for change in format!("\n{changes}").split("\n-").skip(1) {
        let (old, new) = change.trim_end().split_once("\n+").unwrap();
        assert!(text.contains(old), "{old}");
        text = text.replacen(old, &new.replace("\n+", "\n"), 1);
    }
    text
}

fn shell(line: &str) -> Command {
    let command = Command::new("sh").args(["-c", &format!("exec 2>&1; {line}")]);
    // With `CI`, the release check would not write its schema.
    command.env_remove("IRMOD_STORE").env_remove("CI")
}

fn rustc_as_cargo(folder: &Path, arguments: &str) -> Command {
    match arguments.strip_prefix("run -q --") {
        Some(arguments) => {
            shell(&format!("\"$0\" {arguments}")).arg(Crate::at(folder).build(false))
        }
        None => shell("\"$0\"").arg(Crate::at(folder).build(true)),
    }
}

fn real_cargo(folder: &Path, arguments: &str) -> Command {
    // Cargo drops what a manifest does not need from the lock, and the guide's manifest grows.
    fs::copy(repository("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    shell(&format!("\"$0\" --offline {arguments}"))
        .arg(env!("CARGO"))
        .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("guide"))
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
}

#[test]
fn the_guide_compiles_and_prints_what_it_shows() {
    follow(GUIDE, rustc_as_cargo);
}

#[test]
fn the_toml_guide_compiles_and_prints_what_it_shows() {
    follow(TOML_GUIDE, rustc_as_cargo);
}

#[test]
fn the_released_guide_still_works() {
    follow(RELEASED_GUIDE, rustc_as_cargo);
}

#[test]
#[ignore = "needs minutes, to build irmod again without its default features"]
fn the_guides_work_with_cargo() {
    follow(GUIDE, real_cargo);
    follow(TOML_GUIDE, real_cargo);
    follow(RELEASED_GUIDE, real_cargo);
}
