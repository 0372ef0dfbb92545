use std::fs;

use snapbox::cmd::OutputAssert;
use tempfile::TempDir;

use super::*;
use crate::support::folders::{files_of, mixed_build, read_folder, write_folder};
use crate::support::{fixture_bytes, irmod};

struct Project(TempDir);

impl Project {
    fn with(folders: &[(&str, &Files)]) -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        folders.iter().for_each(|(name, files)| write_folder(&project.0.path().join(name), files));
        project
    }

    fn run(&self, arguments: &str) -> OutputAssert {
        irmod(arguments.split(' ')).current_dir(self.0.path()).assert()
    }

    fn printed(&self, arguments: &str) -> (Option<i32>, String) {
        let run = self.run(arguments);
        let output = run.get_output();
        let text = String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap();
        (output.status.code(), text)
    }

    fn file(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn folder(&self, name: &str) -> Files {
        read_folder(&self.0.path().join(name))
    }
}

fn next_build() -> Files {
    let mut files = mixed_build();
    files.insert("blur.spv".into(), fixture_bytes("spirv/cutout.frag.spv"));
    files.insert("new/file".into(), "new".into());
    files.remove("copies/blur.spv");
    files
}

#[test]
fn builds_are_packed_patched_and_unpacked() {
    let (first, second, third) = (mixed_build(), next_build(), files_of([("only", "this")]));
    let project = Project::with(&[("1", &first), ("2", &second), ("3", &third)]);
    project.run("pack 1 -o 1.irb").success().stdout_eq("packed 8 files in [..]\n");
    project
        .run("pack 2 -o 2.irb --base 1.irb")
        .stdout_eq("packed 8 files in [..], as a patch: 1 added, 1 changed, 1 removed\n");
    project.run("pack 3 -o 3.irb --base 1.irb --base 2.irb").success();
    for (arguments, files) in [
        ("1.irb", &first),
        ("2.irb --base 1.irb", &second),
        ("3.irb --base 1.irb --base 2.irb", &third),
        ("1.irb 2.irb", &second),
    ] {
        project.run(&format!("unpack {arguments} -o out")).success();
        assert!(project.folder("out") == *files, "{arguments}");
    }

    project
        .run("unpack 2.irb -o no")
        .code(2)
        .stderr_eq("error: 2.irb: this is a patch[..]--base\n");
    project.run("unpack 3.irb --base 1.irb -o no").code(2).stderr_eq("[..]another base[..]\n");
    project.run("pack 2 -o 1.irb --base 1.irb").code(2).stderr_eq("[..]its own base\n");
    project.run("unpack 1.irb -o 3").code(2).stderr_eq("error: 3: irmod did not write [..]\n");
    assert!(!project.0.path().join("no").exists() && project.folder("3") == third);

    project.run("verify 2.irb").success().stdout_eq("2.irb: ok\n");
    project.run("verify 3.irb --base 1.irb --base 2.irb").success().stdout_eq("3.irb: ok\n");
    project.run("info 2.irb").success().stdout_eq("2.irb\n  form            patch, [..]\n...");
    project.run("pack 2.irb --base 1.irb -o again.irb").success();
    assert!(project.file("again.irb") == project.file("2.irb"));
}

#[test]
fn the_current_folder_is_replaced_in_place() {
    let project =
        Project::with(&[("1", &mixed_build()), ("2", &next_build()), ("out", &Files::new())]);
    for (name, files) in [("1", mixed_build()), ("2", next_build())] {
        project.run(&format!("pack {name} -o a.irb")).success();
        let unpack = irmod(["unpack", "../a.irb", "-o", "."]);
        unpack.current_dir(project.0.path().join("out")).assert().success();
        assert!(project.folder("out") == files);
    }
}

#[test]
fn a_command_says_of_a_bundle_what_it_says_of_its_folder() {
    let project = Project::with(&[("old", &mixed_build()), ("new", &next_build())]);
    project.run("pack old -o old.irb").success();
    project.run("pack new -o new.irb --base old.irb").success();
    for command in [
        "verify old@",
        "check old@ --against spirv@latest --against slang@2025.19.1 --exclude irm/",
        "check old@ new@ --against spirv@latest --format json",
        "info old@ --format json",
        "diff old@ new@",
        "diff old@ old@ --exclude damaged.*",
        "pack old@ -o irms",
    ] {
        let (status, text) =
            project.printed(&command.replace("old@", "old.irb").replace("new@", "new.irb"));
        let of_folders = project.printed(&command.replace("old@", "old").replace("new@", "new"));
        assert_eq!((status, text.replace(".irb", "")), of_folders, "{command}");
    }
}

#[test]
fn what_is_passed_over_is_counted() {
    let project = Project::with(&[("in", &mixed_build())]);
    let note = |count| format!("note: passed over {count} files (excluded)\n");
    project.run("pack in -o in/a.irb --exclude *.irm --exclude empty").stderr_eq(note(3));
    let first = project.file("in/a.irb");
    project.run("pack in -o in/a.irb --exclude *.irm --exclude empty").stderr_eq(note(4));
    assert!(project.file("in/a.irb") == first);
    project.run("unpack in/a.irb -o out --exclude *.spv").success().stderr_eq(note(3));
    assert_eq!(project.folder("out").len(), 2);
}

#[test]
fn the_bytes_depend_on_neither_threads_nor_the_order_or_times_of_files() {
    let build = |extra| -> Files {
        let shaders = (0..150).map(|it| (format!("{it}.spv"), shader(it, 40, extra)));
        shaders.chain(if extra { next_build() } else { mixed_build() }).collect()
    };
    let packed_with = |threads: &str| {
        let project = Project::with(&[]);
        for (folder, files) in [("1", build(false)), ("2", build(true))] {
            let mut files = Vec::from_iter(files);
            files.rotate_left(threads.parse::<usize>().unwrap() * 10);
            for file in files {
                write_folder(&project.0.path().join(folder), &Files::from([file]));
            }
        }
        for arguments in ["pack 1 -o 1.irb", "pack 2 -o 2.irb --base 1.irb"] {
            let pack = irmod(arguments.split(' ')).env("IRMOD_THREADS", threads);
            pack.current_dir(project.0.path()).assert().success();
        }
        (project.file("1.irb"), project.file("2.irb"))
    };
    assert!(packed_with("1") == packed_with("7"));
}

#[test]
fn a_store_exports_a_folder_and_pulls_from_a_bundle() {
    let project = Project::with(&[("in", &mixed_build())]);
    for command in [
        "pack in -o packed.irb",
        "store put game packed.irb --store a",
        "store export game@1 -o exported.irb --store a",
        "store export -o all.irb --store a",
        "store pull all.irb --store b",
        "store get game@1 -o out --store b",
    ] {
        project.run(command).success();
    }
    assert!(project.file("exported.irb") == project.file("packed.irb"));
    assert!(project.folder("out") == mixed_build());
    project.run("store export game@2 -o no.irb --store a").code(2);
    project.run("store pull packed.irb --store c").stdout_eq("pulled 8 versions [..]\n");
    project.run("store pull missing.irb --store d").code(2);
    assert!(!project.0.path().join("d").exists());
}

#[test]
fn no_name_in_a_bundle_leads_out_of_the_folder() {
    let project = Project::with(&[]);
    for name in ["../up.spv", "a/../../up.spv", &format!("{}/up.spv", project.0.path().display())] {
        let bundle = pack(&Files::from([(name.to_owned(), shader(1, 1, false))]));
        fs::write(project.0.path().join("a.irb"), bundle).unwrap();
        project.run("unpack a.irb -o out").code(2);
        project.run("pack a.irb -o out/").code(2);
        assert_eq!(project.folder("").len(), 1);
    }
}
