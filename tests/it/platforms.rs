//! What tends to differ between systems: files in use, the spelling of paths, and line ends.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use irmod::bundle::Bundle;
use irmod::compat::table::{Decisions, check};
use irmod::store::{Blob, Collect, Select};
use irmod::{Encoding, Module, Registry, Schema, Store};
use tempfile::tempdir;

use crate::support::folders::{files_of, in_memory, mixed_build, read_folder, write_folder};
use crate::support::{fixture, fixture_bytes, fixture_module, irmod};

/// Runs `irmod` in `folder`, and gives what it printed.
#[track_caller]
fn run(folder: &Path, arguments: &[&str]) -> String {
    let ran = irmod(arguments).current_dir(folder).assert().success();
    String::from_utf8(ran.get_output().stdout.clone()).unwrap()
}

#[test]
#[expect(unsafe_code)]
fn a_module_that_is_mapped_can_be_replaced() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.irm");
    let [old, new] = ["spirv/blur.comp.spv", "spirv/cutout.frag.spv"];
    fs::write(&path, fixture_module(old).to_bytes(Encoding::Plain).unwrap()).unwrap();
    // SAFETY: irmod replaces a file only by rename.
    let mapped = unsafe { Module::map(&path) }.unwrap();
    run(folder.path(), &["pack", fixture(new).to_str().unwrap(), "-o", "a.irm"]);
    let registry = Registry::new();
    assert!(registry.to_native(&mapped).unwrap() == fixture_bytes(old));
    assert!(registry.to_native(&Module::open(&path).unwrap()).unwrap() == fixture_bytes(new));
}

#[test]
fn a_bundle_that_is_open_can_be_packed_again() {
    let folder = tempdir().unwrap();
    let pack = |text: &str| {
        write_folder(&folder.path().join("build"), &files_of([("a", text)]));
        run(folder.path(), &["pack", "build", "-o", "a.irb"]);
        let path = folder.path().join("a.irb");
        (File::open(&path).unwrap(), Bundle::open(&path).unwrap())
    };
    let (first, second) = (pack("first"), pack("second"));
    assert_eq!(first.1.read("a").unwrap(), b"first"[..]);
    assert_eq!(second.1.read("a").unwrap(), b"second"[..]);
    drop((first, second));
    assert!(read_folder(folder.path()).keys().eq(["a.irb", "build/a"]));
}

#[test]
fn a_pack_that_another_process_has_mapped_is_collected_and_stays_readable() {
    let folder = tempdir().unwrap();
    let store = Store::open(folder.path()).unwrap();
    let packs = || read_folder(&folder.path().join("packs"));
    store.put("a", &Blob::wrap(vec![1; 100_000])).unwrap();
    let held = store.get("a", Select::Latest).unwrap();
    let (old_pack, _) = packs().pop_first().unwrap();
    store.put("a", &Blob::wrap(vec![2; 100])).unwrap();

    run(folder.path(), &["store", "gc", "--keep", "1", "--store", "."]);
    assert!(!folder.path().join("packs").join(old_pack).exists());
    run(folder.path(), &["store", "verify", "--repair", "--store", "."]);
    assert!(*Blob::of(&held).unwrap() == [1; 100_000]);

    drop((held, store));
    let store = Store::open(folder.path()).unwrap();
    store.collect(Collect::default()).unwrap();
    assert!(packs().values().map(Vec::len).sum::<usize>() < 10_000);
    store.compact(Duration::ZERO).unwrap();
    assert!(store.verify().unwrap().damage.is_empty());
}

#[test]
fn a_build_with_a_file_in_use_is_replaced_whole_or_not_at_all() {
    let parent = tempdir().unwrap();
    let out = parent.path().join("out");
    let [old, new] = ["1", "2"].map(|text| files_of([("a", text), ("b/c", text)]));
    in_memory(&old).write(&Registry::new(), &out).unwrap();
    let reader = File::open(out.join("b").join("c")).unwrap();
    // Windows does not move a folder in which a file is open.
    let is_replaced = in_memory(&new).write(&Registry::new(), &out).is_ok();
    assert!(is_replaced || cfg!(windows));
    let found = read_folder(&out);
    assert!(found == new || !is_replaced && found == old, "{found:?}");
    assert_eq!(std::io::read_to_string(reader).unwrap(), "1");
}

#[test]
fn long_paths_and_any_letters_work_and_names_have_slashes() {
    let scratch = tempdir().unwrap();
    let deep = scratch.path().join(["é 日本", &"long".repeat(30), &"more".repeat(40)].join("/"));
    let path = |name: &str| deep.join(name).to_str().unwrap().to_owned();
    let (build, store, bundle, out) = (path("build"), path("store"), path("a.irb"), path("out"));
    let mut files = mixed_build();
    files.extend(files_of([("Ünï/代码 1.txt", "text")]));
    write_folder(build.as_ref(), &files);

    run(scratch.path(), &["pack", &build, "-o", &bundle]);
    let names =
        Vec::from_iter(Bundle::open(Path::new(&bundle)).unwrap().names().map(Result::unwrap));
    assert!(names.iter().eq(files.keys()), "{names:?}");
    run(scratch.path(), &["unpack", &bundle, "-o", &out]);
    assert!(read_folder(out.as_ref()) == files);

    files.remove("empty");
    fs::remove_file(Path::new(&build).join("empty")).unwrap();
    run(scratch.path(), &["store", "put", "game", &build, "--store", &store]);
    run(scratch.path(), &["store", "verify", "--repair", "--store", &store]);
    run(scratch.path(), &["store", "get", "game", "-o", &out, "--store", &store]);
    assert!(read_folder(out.as_ref()) == files);
}

#[test]
fn text_files_mean_the_same_with_either_line_end() {
    let folder = tempdir().unwrap();
    let with_crlf = |text: &str| text.replace('\n', "\r\n");
    let schema = String::from_utf8(fixture_bytes("frozen/schema-1.toml")).unwrap();
    let report = check(&Schema::parse(&with_crlf(&schema)).unwrap(), &Decisions::default());
    assert!(report.findings.is_empty(), "{report}");

    let module = "spirv/blur.comp.spv";
    let dump = run(folder.path(), &["dump", fixture(module).to_str().unwrap()]);
    fs::write(folder.path().join("a.irt"), with_crlf(&dump)).unwrap();
    run(folder.path(), &["unpack", "a.irt", "-o", "a.spv"]);
    assert!(fs::read(folder.path().join("a.spv")).unwrap() == fixture_bytes(module));
}

#[cfg(windows)]
mod windows {
    use super::*;

    /// Other ways to write the absolute path of a folder, for a process on the same drive.
    fn spellings(folder: &Path) -> [String; 6] {
        let path = folder.to_str().unwrap();
        [
            path.to_uppercase(),
            path.to_lowercase().replace('\\', "/"),
            format!(r"{path}\"),
            format!(r"{path}\missing\.."),
            format!(r"\\?\{path}"),
            path["C:".len()..].to_owned(),
        ]
    }

    #[test]
    fn a_folder_is_the_same_however_it_is_spelt() {
        let scratch = tempdir().unwrap();
        let here = scratch.path();
        let files = files_of([("a", "1"), ("Sub/B", "2")]);
        write_folder(&here.join("Build"), &files);
        run(here, &["pack", "Build", "-o", "first.irb"]);
        let packed = fs::read(here.join("first.irb")).unwrap();
        run(here, &["store", "put", "game", "Build", "--store", "Store"]);
        let [builds, stores, outs] = ["Build", "Store", "Out"].map(|it| spellings(&here.join(it)));
        run(here, &["unpack", "first.irb", "-o", "Out"]);
        for ((build, store), out) in builds.iter().zip(&stores).zip(&outs) {
            run(here, &["pack", build, "-o", "again.IRB"]);
            assert!(fs::read(here.join("again.irb")).unwrap() == packed, "{build}");
            run(here, &["store", "get", "game@1", "-o", out, "--store", store]);
            assert_eq!(read_folder(&here.join("Out")), files, "{out}");
            let into_store = irmod(["unpack", "first.irb", "-o"]).arg(Path::new(store).join("x"));
            into_store.current_dir(here).assert().code(2);
        }
    }

    #[test]
    fn an_output_among_the_inputs_is_left_out_in_any_case() {
        let folder = tempdir().unwrap();
        write_folder(folder.path(), &files_of([("a", "1"), ("debug/b", "2")]));
        for output in ["Own.irb", "OWN.irb"] {
            run(folder.path(), &["pack", ".", "-o", output, "--exclude", r"debug\"]);
            let bundle = Bundle::open(&folder.path().join(output)).unwrap();
            assert_eq!(Vec::from_iter(bundle.names().map(Result::unwrap)), ["a"]);
        }
    }

    #[test]
    fn a_name_that_windows_would_take_for_another_is_refused() {
        let parent = tempdir().unwrap();
        for name in ["aux", "a/Nul.spv", "a.", "a ", "ab:c", r"a\b", "C:a", "FILE", "file/../a"] {
            let files = files_of([("file", "1"), (name, "2")]);
            let written = in_memory(&files).write(&Registry::new(), parent.path().join("out"));
            assert_eq!(written.unwrap_err().kind(), irmod::ErrorKind::Invalid, "{name}");
            assert!(read_folder(parent.path()).is_empty());
        }
    }

    #[test]
    fn an_output_can_be_discarded() {
        let folder = tempdir().unwrap();
        run(
            folder.path(),
            &["pack", fixture("spirv/blur.comp.spv").to_str().unwrap(), "-o", "NUL"],
        );
        assert!(read_folder(folder.path()).is_empty());
    }
}
