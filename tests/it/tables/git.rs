//! Baselines from git.

use std::fs;

use snapbox::cmd::Command;

use super::Project;
use super::importers::{INSTRUCTIONS, NAMES};
use crate::support::{fixture, fixture_bytes, irmod};

pub(super) fn git(project: &Project, arguments: &str, input: &str) {
    let command = Command::new("git").args(arguments.split(' ')).current_dir(project.path(""));
    command.env("GIT_CONFIG_GLOBAL", "/dev/null").stdin(input).assert().success();
}

/// Commits all that is in the folder, which becomes a repository if it is none.
pub(super) fn commit_as(project: &Project, tag: &str) {
    git(project, "init --quiet", "");
    git(project, "add --all", "");
    let identity = "-c user.name=Test -c user.email=test@example.com";
    git(project, &format!("{identity} commit --quiet --allow-empty --message {tag}"), "");
    git(project, &format!("tag {tag}"), "");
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

#[test]
#[ignore = "needs git"]
fn modules_folders_and_bundles_are_read_from_a_revision() {
    let project = Project::with(&[("shaders/notes.txt", "No module."), ("shaders/ui/.keep", "")]);
    let copy = |from: &str, to: &str| fs::copy(fixture(from), project.path(to)).unwrap();
    copy("spirv/blur.comp.spv", "shaders/blur");
    copy("spirv/cutout.frag.spv", "shaders/ui/icon@2x.spv");
    #[cfg(unix)]
    std::os::unix::fs::symlink("ui/icon@2x.spv", project.path("shaders/link.spv")).unwrap();
    project.run("pack shaders -o all.irb").success();
    commit_as(&project, "v1");

    for sides in [
        "v1:shaders shaders",
        "v1:shaders/ all.irb",
        "v1:all.irb v1:shaders",
        "v1:shaders/blur shaders/blur",
        "v1:shaders/ui/icon@2x.spv shaders/ui/icon@2x.spv",
    ] {
        project.run(&format!("diff {sides}")).success().stdout_eq("equal: [..]\n...");
    }
    copy("spirv/cutout.frag.spv", "shaders/blur");
    project.run("diff v1:shaders/blur shaders/blur").code(1);
    project.run("diff v1:shaders shaders").code(1);
    project.run("diff v1:shaders shaders --exclude blur").success();
    let in_subfolder = irmod(["diff", "v1:./ui", "ui"]).current_dir(project.path("shaders"));
    in_subfolder.assert().success();

    project.run("unpack v1:shaders/blur -o first.spv").success();
    assert_eq!(fs::read(project.path("first.spv")).unwrap(), fixture_bytes("spirv/blur.comp.spv"));
    project.run("verify v1:shaders").success().stdout_eq("v1:shaders/blur: ok\n...");
    project.run("info v1:absent.spv").code(2).stderr_eq("error: v1:absent.spv: no such file[..]\n");
}

#[test]
#[ignore = "needs git"]
fn a_baseline_may_be_yet_to_come_but_its_revision_must_exist() {
    let project = Project::with(&[("README", "")]);
    commit_as(&project, "v1");
    project.write("ir.toml", "dialect = 'x'\nops.a = {}");
    project.write("twice.toml", "dialect = 'x'\nops.a.id = 1\nops.b.id = 1");
    project.write("damaged/a.spv", "No module.");
    fs::create_dir(project.path("shaders")).unwrap();
    fs::copy(fixture("spirv/blur.comp.spv"), project.path("shaders/a.spv")).unwrap();
    let diff = |sides: &str| project.run(&format!("diff {sides} --allow-no-baseline --store none"));
    for sides in [
        "v1:ir.toml ir.toml",
        "ir.toml@released ir.toml",
        "v1:shaders shaders",
        "v1:shaders/a.spv shaders/a.spv",
        "shipped shaders",
        "store:shaders shaders",
    ] {
        project.run(&format!("diff {sides} --store none")).code(2);
        diff(sides).success().stdout_eq("skipped: the comparison, as [..]\nsound: [..]\n");
    }
    diff("v1:twice.toml twice.toml").code(1);
    for sides in [
        "v2:ir.toml ir.toml",
        "v2:shaders shaders",
        "v1:ir.toml absent.toml",
        "ir.toml@1 ir.toml",
        "v1:damaged damaged",
    ] {
        diff(sides).code(2);
    }
}

#[test]
#[ignore = "needs git"]
fn a_baseline_that_is_there_never_passes_for_one_to_come() {
    let project = Project::with(&[("src/ops.h", "enum Op { A, B };")]);
    commit_as(&project, "v1");
    let hash = "1".repeat(40);
    git(&project, "update-index --index-info", &format!("160000 {hash}\tvm\n"));
    git(&project, "-c user.name=Test -c user.email=test@example.com commit --quiet -m v2", "");
    for (old, cause) in [
        ("v1", "for the git revision, write `v1:` or `v1:PATH`"),
        ("HEAD:vm", "HEAD:vm: this is a submodule[..]"),
        ("HEAD:vm/src/ops.h", "HEAD:vm: this is a submodule[..]"),
        ("HEAD:src/ops.h/ops.h", "HEAD:src/ops.h: this is no folder; if it is a link[..]"),
    ] {
        let diff = project.run(&format!("diff {old} src/ops.h --allow-no-baseline"));
        diff.code(2).stderr_eq(format!("error: [..]{cause}\n"));
    }
    project.run("diff HEAD:new/deep/ops.h src/ops.h --allow-no-baseline").success();
}
