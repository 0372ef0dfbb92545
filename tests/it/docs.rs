//! Runs every `console` block of the documentation, and compares what it prints.

#![cfg(unix)]

use std::fs;
use std::path::Path;

use snapbox::cmd::Command;

use crate::support::repository;

pub struct Step {
    pub command: String,
    pub output: String,
    pub status: i32,
}

pub fn steps(page: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            let status = line.strip_prefix("[exit ").and_then(|rest| rest.strip_suffix(']'));
            match (line.strip_prefix("$ "), steps.last_mut(), status) {
                (Some(command), ..) => {
                    steps.push(Step { command: command.into(), output: String::new(), status: 0 })
                }
                (None, Some(step), _) if step.command.ends_with('\\') => {
                    step.command += &format!("\n{line}")
                }
                (None, Some(step), Some(status)) => step.status = status.parse().unwrap(),
                (None, Some(step), None) => step.output += &format!("{line}\n"),
                (None, None, _) => panic!("a console block starts with a command"),
            }
        }
    }
    steps
}

fn run_page(page: &Path) -> usize {
    let steps = steps(&fs::read_to_string(page).unwrap());
    let scratch = tempfile::tempdir().unwrap();
    let folders = ["compat-fixtures", "schemas", "examples"].map(repository);
    Command::new("cp")
        .arg("-R")
        .args(folders.iter().filter(|it| it.exists()))
        .arg(scratch.path())
        .assert()
        .success();
    let binaries = Path::new(env!("CARGO_BIN_EXE_irmod")).parent().unwrap();
    let path = format!("{0}:{0}/examples:{1}", binaries.display(), std::env::var("PATH").unwrap());
    for step in &steps {
        println!("{}: $ {}", page.display(), step.command);
        // snapbox gives a pipe, and closes it at a moment that `irmod run` would notice.
        Command::new("sh")
            .args(["-c", &format!("exec 2>&1 </dev/null; {}", step.command)])
            .current_dir(scratch.path())
            .env("PATH", &path)
            .env("IRMOD_STORE", scratch.path().join("store"))
            .assert()
            .stdout_eq(&step.output)
            .code(step.status);
    }
    steps.len()
}

#[test]
fn the_commands_in_the_docs_print_what_is_shown() {
    let pages = fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    assert!(
        pages
            .chain(["README.md", "examples/tally/README.md"].map(repository))
            .map(|page| run_page(&page))
            .sum::<usize>()
            > 0
    );
}
