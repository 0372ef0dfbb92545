//! Follows `docs/guide.md` in a folder outside the checkout.

#![cfg(unix)]

use std::fs;
use std::path::Path;

use snapbox::cmd::Command;

use crate::docs::steps;
use crate::support::repository;
use crate::support::rustc::Crate;

/// Writes and changes the files that the guide shows. `cargo` stands in for its Cargo commands.
fn follow(cargo: impl Fn(&Path, &str) -> Command) {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    fs::create_dir(folder.join("src")).unwrap();
    let guide = fs::read_to_string(repository("docs/guide.md")).unwrap();
    let pieces: Vec<_> = guide.split("```").collect();
    let mut commands = 0;
    for [prose, block] in pieces.as_chunks().0 {
        let file = folder.join(prose.lines().last().unwrap().trim_matches('`'));
        match block.split_once('\n').unwrap() {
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
            (_, text) => {
                let checkout = format!("path = {:?}, version = \"0.1\",", repository(""));
                fs::write(file, text.replace("version = \"0.1\",", &checkout)).unwrap();
            }
        }
    }
    assert!(commands >= 10);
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
    Command::new("sh").args(["-c", &format!("exec 2>&1; {line}")]).env_remove("IRMOD_STORE")
}

#[test]
fn the_guide_compiles_and_prints_what_it_shows() {
    follow(|folder, arguments| match arguments.strip_prefix("run -q --") {
        Some(arguments) => {
            shell(&format!("\"$0\" {arguments}")).arg(Crate::at(folder).build(false))
        }
        None => shell("\"$0\"").arg(Crate::at(folder).build(true)),
    });
}

#[test]
#[ignore = "needs minutes, to build irmod again without its default features"]
fn the_guide_works_with_cargo() {
    follow(|folder, arguments| {
        if !folder.join("Cargo.lock").exists() {
            fs::copy(repository("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        }
        shell(&format!("\"$0\" --offline {arguments}"))
            .arg(env!("CARGO"))
            .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("guide"))
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
    });
}
