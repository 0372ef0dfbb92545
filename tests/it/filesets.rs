//! Walking a folder, and writing one.

use std::fs;
use std::path::Path;

use irmod::fileset::{Exclude, FileSet};
use irmod::store::Select;
use irmod::{ErrorKind, Registry, Result, Store};
use tempfile::tempdir;

use crate::support::folders::{Files, files_of, in_memory, mixed_build, read_folder, write_folder};

fn write(files: &Files, folder: &Path) -> Result<()> {
    in_memory(files).write(&Registry::new(), folder)
}

fn entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn any_file_comes_back_from_a_store_byte_for_byte() {
    let (registry, folder) = (Registry::new(), tempdir().unwrap());
    let store = Store::open(folder.path()).unwrap();
    for (name, bytes) in mixed_build() {
        let module = registry.store_file(bytes.clone()).unwrap();
        let is_native = name.ends_with("blur.spv") || name.ends_with(".slang-module");
        assert_eq!(module.is_opaque(), !is_native, "{name}");
        let likely = registry.likely_digest(&bytes.clone().into()).unwrap();
        assert_eq!(likely == module.digest().unwrap(), name != "damaged.spv", "{name}");
        store.put(&name, &module).unwrap();
        assert_eq!(registry.to_file(&store.get(&name, Select::Latest).unwrap()).unwrap(), bytes);
    }
    assert!(store.verify().unwrap().damage.is_empty());
}

#[test]
fn globs_exclude_as_in_gitignore() {
    let folder = tempdir().unwrap();
    let names = ["a.json", "debug", "ui/a.json", "ui/b.spv", "ui/debug/a.json"];
    write_folder(folder.path(), &files_of(names.map(|name| (name, ""))));
    for (glob, kept) in [
        ("*.json", "debug ui/b.spv"),
        ("/a.json", "debug ui/a.json ui/b.spv ui/debug/a.json"),
        ("debug", "a.json ui/a.json ui/b.spv"),
        ("debug/", "a.json debug ui/a.json ui/b.spv"),
        ("ui/*.json", "a.json debug ui/b.spv ui/debug/a.json"),
        ("ui/**/*.json", "a.json debug ui/b.spv"),
        ("./ui/*", "a.json debug"),
        ("ui/**", "a.json debug"),
        ("**/debug/**", "a.json debug ui/a.json ui/b.spv"),
    ] {
        let set = FileSet::on_disk(folder.path(), &Exclude::globs([glob]).unwrap()).unwrap();
        let found: Vec<_> = set.files().map(|file| file.stored_name().unwrap()).collect();
        assert_eq!(found.join(" "), kept, "{glob}");
        assert_eq!(set.passed_over().excluded as usize, names.len() - found.len());
    }
    assert_eq!(Exclude::globs(["a["]).unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn a_build_replaces_an_earlier_one_and_nothing_else() {
    let parent = tempdir().unwrap();
    let out = parent.path().join("out");
    let first = files_of([("a", "1"), ("b/c", "1"), ("gone/d", "1")]);
    let second = files_of([("a/in", "2"), ("b", "2")]);
    for files in [&first, &second, &Files::new(), &first] {
        write(files, &out).unwrap();
        assert_eq!(&read_folder(&out), files);
        assert_eq!(entries(parent.path()), 1);
    }

    for own in [("notes", "mine"), ("b/c", "edited")] {
        write_folder(&out, &files_of([own]));
        let before = read_folder(&out);
        let error = write(&second, &out).unwrap_err();
        assert!(error.message().contains(own.0.rsplit('/').next().unwrap()), "{error}");
        assert_eq!(read_folder(&out), before);
        fs::remove_file(out.join(own.0)).unwrap();
    }
    fs::rename(out.join("a"), out.join("kept")).unwrap();
    assert!(write(&second, &out).is_err());
    fs::remove_file(out.join("kept")).unwrap();

    let before = read_folder(&out);
    assert!(write(&files_of([("a", "3"), ("z", "unreadable")]), &out).is_err());
    assert_eq!((read_folder(&out), entries(parent.path())), (before, 1));
}

#[test]
fn a_copy_of_the_same_build_may_be_replaced() {
    let out = tempdir().unwrap();
    write_folder(out.path(), &files_of([("a", "1")]));
    write(&files_of([("a", "1"), ("b", "2")]), out.path()).unwrap();
    assert_eq!(read_folder(out.path()).len(), 2);
}

#[test]
fn no_name_leads_out_of_the_folder() {
    let parent = tempdir().unwrap();
    let out = parent.path().join("deep/out");
    let absolute = parent.path().join("absolute").display().to_string();
    for name in ["../up", "a/../../up", &absolute, "", ".", "a//b", "file/below", "nul\0"] {
        let error = write(&files_of([("file", ""), ("file.x", ""), (name, "")]), &out).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Invalid, "{name}");
        assert_eq!(entries(parent.path()), 0);
    }
    // Each system either takes these literally, or refuses them.
    for names in [[r"..\up", "b"], ["C:/a", r"C:\b"], ["a", "A"], ["d/a", "D/b"]] {
        let files = files_of(names.map(|name| (name, name)));
        if write(&files, &out).is_ok() {
            assert_eq!(read_folder(&out), files);
            fs::remove_dir_all(&out).unwrap();
        }
        assert!(read_folder(parent.path()).is_empty());
    }
}

#[cfg(unix)]
#[test]
fn a_link_in_the_target_is_neither_followed_nor_deleted() {
    let (out, elsewhere) = (tempdir().unwrap(), tempdir().unwrap());
    std::os::unix::fs::symlink(elsewhere.path(), out.path().join("link")).unwrap();
    assert!(write(&files_of([("link/a", "1")]), out.path()).is_err());
    assert!(out.path().join("link").is_symlink());
    assert_eq!(entries(elsewhere.path()), 0);
}

#[cfg(unix)]
#[test]
fn a_walk_follows_links_and_counts_what_is_no_file() {
    let folder = tempdir().unwrap();
    write_folder(folder.path(), &files_of([("a", "1"), ("output", "")]));
    for (link, target) in [("same", "a"), ("nowhere", "missing"), ("circle", ".")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    let exclude = Exclude::default().and_path(folder.path().join("output"));
    let set = FileSet::on_disk(folder.path(), &exclude).unwrap();
    assert_eq!(set.files().map(|file| file.name()).collect::<Vec<_>>(), ["a", "same"]);
    assert_eq!((set.passed_over().excluded, set.passed_over().special), (1, 2));
}
