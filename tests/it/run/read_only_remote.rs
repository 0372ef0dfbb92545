//! Developers' machines that read what CI has put on a remote.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;

use super::project::{HIT, Project, Ran};

const FILES: &[&str] = &["--portable", "--input", "in", "--output", "out"];
const COPY: &[&str] = &["cp", "in", "out"];

/// Another checkout, with a store of its own.
fn machine(project: &Project, name: &str) -> Project {
    Project {
        store: project.outside(&format!("{name}/store")),
        ..project.copy_to(&format!("{name}/checkout"))
    }
}

/// Whether it was a hit, and how many warnings there were.
fn build(project: &Project, source: &str, run: impl Fn(&Project) -> Ran) -> (bool, usize) {
    project.write("in", source);
    let Ran { verdict, output } = run(project);
    assert!(output.status.success() && !verdict.starts_with("not cached"), "{verdict}: {output:?}");
    assert_eq!(project.read("out"), source);
    project.remove("out");
    (verdict == HIT, String::from_utf8(output.stderr).unwrap().lines().count())
}

fn copy(project: &Project) -> Ran {
    project.run(FILES, COPY)
}

fn the_setting_keeps_everything_from_the_remote(ci: &Project) {
    assert_eq!(build(ci, "shared", copy), (false, 0));
    let by_variable = machine(ci, "variable").with_variable("IRMOD_REMOTE_READ_ONLY", "1");
    let by_option = machine(ci, "option").with_variable("IRMOD_REMOTE_READ_ONLY", "0");
    for (developer, option) in [(by_variable, &[][..]), (by_option, &["--remote-read-only"])] {
        let run = |project: &Project| project.run(&[FILES, option].concat(), COPY);
        let builds = ["shared", "own", "own"].map(|source| build(&developer, source, run));
        assert_eq!(builds, [(true, 0), (false, 0), (true, 0)]);
        let push = developer.irmod(&["store", "push"]).args(option).output().unwrap();
        assert_eq!(push.status.code(), Some(2));
        assert!(push.stderr.ends_with(b"the remote is set to be read-only\n"), "{push:?}");
    }
    assert_eq!(build(ci, "own", copy), (false, 0));
}

fn a_refusal_warns_once_and_reading_goes_on(
    ci: &Project,
    developer: &Project,
    run: impl Fn(&Project) -> Ran,
) {
    let builds = ["a", "b", "shared", "c"].map(|source| build(developer, source, &run));
    assert_eq!(builds, [(false, 1), (false, 0), (true, 0), (false, 0)]);
    assert!(!build(ci, "a", copy).0);
}

fn with_folder_remote() -> Project {
    let project = Project::new(&[("in", "")]);
    project.with_variable("IRMOD_REMOTE", format!("file://{}", project.outside("remote").display()))
}

#[test]
fn a_folder_that_is_set_to_be_read_only() {
    let ci = with_folder_remote();
    build(&machine(&ci, "early").with_variable("IRMOD_REMOTE_READ_ONLY", "true"), "early", copy);
    assert!(!ci.outside("remote").exists());
    the_setting_keeps_everything_from_the_remote(&ci);
}

#[test]
fn a_folder_that_refuses_writes() {
    const NOBODY: u32 = 65534;
    let ci = with_folder_remote();
    build(&ci, "shared", copy);
    let developer = machine(&ci, "developer").with_variable("PATH", "/usr/bin:/bin");
    let set_mode =
        |path: &Path, mode| fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    set_mode(ci.scratch.path(), 0o755);
    set_mode(&ci.outside("developer"), 0o777);
    set_mode(&developer.root, 0o777);
    // Another user may have no way to where the program was built.
    let irmod = ci.outside("irmod").display().to_string();
    ci.direct(&["cp", env!("CARGO_BIN_EXE_irmod"), &irmod]);
    let run = |project: &Project| {
        let mut command =
            project.command(&[&[&irmod, "run", "--explain"], FILES, &["--"], COPY].concat());
        if project.root.metadata().unwrap().uid() == 0 {
            command.uid(NOBODY);
        }
        set_mode(&ci.outside("remote/cache"), 0o555);
        let output = command.output().unwrap();
        set_mode(&ci.outside("remote/cache"), 0o755);
        Ran::from(output)
    };
    a_refusal_warns_once_and_reading_goes_on(&ci, &developer, run);
}

#[test]
#[ignore = "needs an S3 server, at IRMOD_TEST_S3"]
fn a_bucket_that_is_set_to_be_read_only_or_refuses_writes() {
    let project = Project::new(&[("in", "")]);
    let prefix = project.scratch.path().file_name().unwrap().display();
    let ci = project
        .with_variable("IRMOD_REMOTE", format!("s3://irmod-test/{prefix}"))
        .with_variable("AWS_ENDPOINT_URL", std::env::var("IRMOD_TEST_S3").unwrap())
        .with_variable("AWS_ACCESS_KEY_ID", "dummykey")
        .with_variable("AWS_SECRET_ACCESS_KEY", "dummysecret");
    the_setting_keeps_everything_from_the_remote(&ci);

    let developer = machine(&ci, "developer");
    let reader = developer.with_variable("AWS_ACCESS_KEY_ID", "readerkey");
    a_refusal_warns_once_and_reading_goes_on(&ci, &reader, copy);
    // Other credentials are tried at once.
    build(&developer, "d", copy);
    assert!(build(&ci, "d", copy).0);
}
