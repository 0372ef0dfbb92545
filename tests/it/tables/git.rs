//! Baselines from git.

use snapbox::cmd::Command;

use super::Project;
use super::importers::{INSTRUCTIONS, NAMES};
use crate::support::irmod;

fn git(project: &Project, arguments: &str, input: &str) {
    let command = Command::new("git").args(arguments.split(' ')).current_dir(project.path(""));
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").stdin(input).assert().success();
}

/// `origin` has 101 commits, of which only the first has the op `Type.Record`.
fn project() -> Project {
    let file = |path: &str, text: &str| {
        format!("M 644 inline source/slang/{path}\ndata {}\n{text}\n", text.len())
    };
    let commit = "commit refs/heads/main\ncommitter Test <test@example.com> 0 +0000\ndata 0\n";
    let script = [
        commit,
        &file("slang-ir-insts.lua", INSTRUCTIONS),
        &file("slang-ir-insts-stable-names.lua", NAMES),
        "tag v1\nfrom refs/heads/main\ntagger Test <test@example.com> 0 +0000\ndata 0\n",
        "reset refs/heads/stable\nfrom refs/heads/main\n",
        commit,
        &file("slang-ir-insts.lua", &INSTRUCTIONS.replace("{ Record", "-- ")),
        &commit.repeat(99),
    ];
    let project = Project::with(&[]);
    git(&project, "init --quiet --bare --initial-branch main origin", "");
    git(&project, "-C origin fast-import --quiet", &script.concat());
    project
}

#[test]
#[ignore = "needs git"]
fn any_kind_of_revision_is_a_baseline() {
    let project = project();
    git(&project, "clone --quiet origin clone", "");
    let diff = |folder: &str, old: &str, new: &str| {
        irmod(["diff", old, new]).current_dir(project.path(folder)).assert()
    };
    let removed =
        "...\nerror[removed]: `Type.Record` (3) was removed, though its ID is still listed\n...";
    for revision in ["origin/stable", "HEAD~100", "v1"] {
        diff("clone", &format!("{revision}:"), ".").code(1).stdout_eq(removed);
    }
    for path in [
        "source/slang/slang-ir-insts.lua",
        "slang/slang-ir-insts-stable-names.lua",
        "./slang",
        "../source",
    ] {
        diff("clone/source", &format!("v1:{path}"), "slang").code(1).stdout_eq(removed);
    }
    diff("clone", "HEAD@{0}:", ".").success();
    diff("clone", "v1:missing.lua", ".")
        .code(2)
        .stderr_eq("error: v1:missing.lua: no such file or folder\n");
    diff("clone", "v9:", ".")
        .code(2)
        .stderr_eq("error: v9:: git has no `v9`: check its spelling[..]\n");
}

#[test]
#[ignore = "needs git"]
#[cfg(unix)]
fn a_shallow_clone_says_what_to_fetch_and_that_works() {
    let project = project();
    let url = format!("file://{}", project.path("origin").display());
    for (clone, old) in [("a", "origin/stable:"), ("b", "HEAD~100:"), ("c", "v1:")] {
        git(&project, &format!("clone --quiet --depth 1 {url} {clone}"), "");
        let diff = || irmod(["diff", old, "."]).current_dir(project.path(clone)).assert();
        let message = String::from_utf8(diff().code(2).get_output().stderr.clone()).unwrap();
        let advice = message.split_once("this clone is shallow, so run `git ").unwrap().1;
        git(&project, &format!("-C {clone} {}", advice.split_once('`').unwrap().0), "");
        diff().code(1);
    }
}
