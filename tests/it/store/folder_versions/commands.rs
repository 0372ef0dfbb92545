//! Folder versions on the command line.

use snapbox::cmd::Command;

use super::*;
use crate::support::fixture_bytes;

/// A working folder with a store, in which `game@1` is the mixed build.
struct Work(TempDir);

impl Work {
    fn new() -> Self {
        let work = Self(scratch());
        work.put(&mixed_build());
        work
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn irmod(&self, line: &str) -> Command {
        let command = crate::support::irmod(line.split(' ')).current_dir(&self.0);
        command.env("IRMOD_STORE", self.path("store")).env_remove("IRMOD_REMOTE")
    }

    fn put(&self, files: &Files) {
        let _ = fs::remove_dir_all(self.path("in"));
        write_folder(&self.path("in"), files);
        self.irmod("store put game in").assert().success();
    }
}

#[test]
fn a_get_rolls_a_folder_back_and_never_mixes_with_other_files() {
    let work = Work::new();
    let mut second = mixed_build();
    second.remove("empty");
    second.insert("added/a.spv".into(), fixture_bytes("spirv/cutout.frag.spv"));
    work.put(&second);
    for (version, files) in [("game", second), ("game@1", mixed_build())] {
        work.irmod(&format!("store get {version} -o out")).assert().success().stdout_eq("");
        assert_eq!(read_folder(&work.path("out")), files);
    }
    fs::write(work.path("out/mine"), "notes").unwrap();
    work.irmod("store get game@2 -o out").assert().code(2).stderr_eq("error: out: [..]mine[..]\n");
    assert_eq!(read_folder(&work.path("out")).len(), mixed_build().len() + 1);
    work.irmod("store get game -o store/packs/out").assert().code(2);
    work.irmod("store get game -o -").assert().code(2).stderr_eq("error: [..]--path[..]\n");

    work.irmod("store put game store:game@1").assert().stdout_eq("game@3  [..]  8 files\n");
    work.irmod("store put game in").assert().stdout_eq("game@4  [..]  8 files\n");
    work.irmod("store put game in").assert().stdout_eq("game@4  [..]  8 files  unchanged\n");
    work.irmod("store list").assert().stdout_eq("[..]  folder  game@4\n");
}

#[test]
fn one_path_comes_back_byte_for_byte_under_its_own_extension() {
    let work = Work::new();
    for (path, bytes) in mixed_build() {
        let out = path.replace('/', "_");
        for line in [format!("game --path {path}"), format!("game@1/{path}")] {
            work.irmod(&format!("store get {line} -o {out}")).assert().success();
            assert_eq!(fs::read(work.path(&out)).unwrap(), bytes, "{path}");
        }
    }
    work.irmod("store get game --path irm -o some").assert().success();
    assert_eq!(
        Vec::from_iter(read_folder(&work.path("some")).keys()),
        ["compressed.irm", "plain.irm"]
    );
    let missing = "error: store:game@1/nothing: the version has no such file or folder\n";
    work.irmod("store get game --path nothing -o x").assert().code(2).stderr_eq(missing);
    work.irmod("verify store:game@1/irm/plain.irm").assert().success();
    work.irmod("dump store:game@1").assert().code(2).stderr_eq("error: [..]is a folder[..]\n");
}

#[test]
fn a_put_counts_what_it_leaves_out_which_includes_its_own_store() {
    let work = Work::new();
    let put = work.irmod("store put all . --exclude *.irm --exclude reflection/").assert();
    put.success()
        .stdout_eq("all@1  [..]  5 files\n")
        .stderr_eq("note: passed over [..] (excluded)\n");
    let put = work.irmod("store put --dir in --exclude *.spv --exclude *.irm").assert().success();
    put.stdout_eq("lighting.slang-module@1  [..]\n")
        .stderr_eq("note: passed over 5 files (excluded)\nnote: passed over 2 files (no module)\n");
}

#[test]
fn check_and_diff_say_of_stored_folders_what_they_say_of_those_on_disk() {
    let work = Work::new();
    let mut builds = [mixed_build(), mixed_build()];
    builds[1].insert("blur.spv".into(), fixture_bytes("spirv/cutout.frag.spv"));
    builds[1].remove("copies/blur.spv");
    for (name, mut files) in ["two", "three"].into_iter().zip(builds) {
        files.remove("damaged.spv");
        work.put(&files);
        write_folder(&work.path(name), &files);
    }
    let check = "--against spirv@1.3.268.0 --against slang@2025.19.1";
    for line in ["diff two three", "diff two two", &format!("check three {check}"), "verify two"] {
        let stored = line.replace("two", "store:game@2").replace("three", "store:game@3");
        let [on_disk, stored] = [line, &stored].map(|line| work.irmod(line).output().unwrap());
        let text = String::from_utf8(stored.stdout).unwrap();
        let text = text.replace("store:game@2", "two").replace("store:game@3", "three");
        assert_eq!(text, String::from_utf8(on_disk.stdout).unwrap().replace('\\', "/"));
        assert_eq!(stored.status.code(), Some(i32::from(line == "diff two three")));
        assert_eq!(stored.stderr, on_disk.stderr);
    }
    work.irmod("diff store:game@3 three").assert().success();
    let missing = "error: \"game\" has no version 9\n";
    work.irmod("diff store:game@9 store:game@2").assert().code(2).stderr_eq(missing);
}

#[test]
fn a_get_for_a_release_gives_the_newest_folder_that_it_accepts_whole() {
    let work = Work::new();
    for release in ["2025.19.1", "2026.14.1"] {
        let module = fixture_bytes(&format!("slang/{release}/lighting.slang-module"));
        let shader = fixture_bytes("spirv/blur.comp.spv");
        work.put(&Files::from([("a.slang-module".into(), module), ("b.spv".into(), shader)]));
    }
    work.irmod("store get game --for slang@2025.19.1 -o out").assert().stdout_eq("game@2\n");
    work.irmod("store get game --for slang@2026.14.1 -o out").assert().stdout_eq("game@3\n");
}
