//! Walking a folder, and writing one.

use std::fs;
use std::path::Path;

use irmod::fileset::{Content, Exclude, FileSet, Source};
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
    for (link, target) in [("same", "a"), ("nowhere", "missing"), ("circle", "."), ("own", "own")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    let exclude = Exclude::default().and_path(folder.path().join("output"));
    let set = FileSet::on_disk(folder.path(), &exclude).unwrap();
    assert_eq!(set.files().map(|file| file.name()).collect::<Vec<_>>(), ["a", "same"]);
    assert_eq!((set.passed_over().excluded, set.passed_over().special), (1, 3));
}

#[cfg(unix)]
#[test]
fn a_link_that_cannot_be_followed_fails_a_put() {
    let (folder, store) = (tempdir().unwrap(), tempdir().unwrap());
    // Unlike a lack of permission, this also stops root.
    std::os::unix::fs::symlink("x".repeat(300), folder.path().join("link")).unwrap();
    let set = FileSet::on_disk(folder.path(), &Exclude::default()).unwrap();
    let error = Store::open(store.path()).unwrap().put_file_set("build", &set).unwrap_err();
    assert!(error.to_string().contains("link"), "{error}");
}

/// Writes a folder of one file, and calls `meanwhile` when it is about to write that.
fn write_with_pause(folder: &Path, meanwhile: impl Fn() + Send + Sync) -> Result<()> {
    struct Pausing<F>(F);
    impl<F: Fn() + Send + Sync> Source for Pausing<F> {
        fn read(&self, _: usize) -> Result<Content> {
            self.0();
            Ok(Content::Bytes("paused".into()))
        }
    }
    FileSet::new("build", ["paused".into()], Pausing(meanwhile)).write(&Registry::new(), folder)
}

fn scratch_in(folder: &Path) -> std::path::PathBuf {
    let mut entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.find(|it| it.file_name().to_string_lossy().starts_with(".irmod-")).unwrap().path()
}

#[test]
fn a_write_clears_away_what_a_killed_one_left_but_not_the_work_of_a_running_one() {
    let parent = tempdir().unwrap();
    let (out, build) = (parent.path().join("out"), files_of([("a/b", "1")]));
    let scratch = std::sync::OnceLock::new();
    write_with_pause(&out, || {
        let own = scratch.get_or_init(|| scratch_in(parent.path()));
        assert!(write(&files_of([("a", "unreadable")]), &out).is_err());
        assert!(own.join("new").exists());
    })
    .unwrap();

    let beside = scratch.into_inner().unwrap();
    let leave_as_if_killed = |scratch: &Path| {
        write_folder(scratch, &files_of([("lock", ""), ("new/half", "written")]));
        write(&build, &scratch.join("old")).unwrap();
    };
    for scratch in [&beside, &out.join(beside.file_name().unwrap())] {
        leave_as_if_killed(scratch);
        write(&build, &out).unwrap();
        assert_eq!(
            (read_folder(&out), entries(&out), entries(parent.path())),
            (build.clone(), 1, 1)
        );
    }
    leave_as_if_killed(&beside);
    fs::write(beside.join("old/saved meanwhile"), "mine").unwrap();
    write(&build, &out).unwrap();
    assert_eq!(read_folder(&beside), files_of([("old/saved meanwhile", "mine")]));
}

#[cfg(unix)]
#[test]
fn what_is_replaced_keeps_its_owner_group_and_mode_and_is_never_open_to_others() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let access = |path: &Path| path.metadata().map(|it| (it.uid(), it.gid(), it.mode())).unwrap();
    let parent = tempdir().unwrap();
    let (out, file) = (parent.path().join("out"), parent.path().join("file"));
    fs::create_dir(&out).unwrap();
    fs::write(&file, "").unwrap();
    for (path, mode) in [(&out, 0o2750), (&file, 0o640)] {
        // Only root may, and for others the rest still holds.
        let _ = chown(path, Some(1234), Some(4321));
        fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    }
    let before = [access(&out), access(&file)];
    write_with_pause(&out, || assert_eq!(access(&scratch_in(parent.path())).2 & 0o077, 0)).unwrap();
    let set = in_memory(&Files::new());
    irmod::bundle::Packer::new(&Registry::new()).write(&set, &file).unwrap();
    assert_eq!([access(&out), access(&file)], before);
    assert_eq!(access(&out.join("paused")).1, before[0].1, "the folder hands its group down");
}

#[cfg(target_os = "linux")]
#[test]
fn a_folder_that_is_replaced_keeps_its_access_lists_and_gains_none() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    const LISTS: [&str; 2] = ["system.posix_acl_access", "system.posix_acl_default"];
    // Version 2, and then a kind, permissions and an ID for the owner, user 7, the group, the mask and others.
    let rules: [[u16; 4]; 5] =
        [[1, 7, !0, !0], [2, 5, 7, 0], [4, 0, !0, !0], [16, 5, !0, !0], [32, 0, !0, !0]];
    let list = [&[2, 0], rules.as_flattened()].concat();
    let list: Vec<_> = list.into_iter().flat_map(u16::to_le_bytes).collect();
    let lists_of = |path: &Path| {
        LISTS.map(|name| {
            let mut value = [0; 64];
            getxattr(path, name, &mut value).ok().map(|len| value[..len].to_vec())
        })
    };
    for with_lists in ["out", "."] {
        let parent = tempdir().unwrap();
        let out = parent.path().join("out");
        fs::create_dir(&out).unwrap();
        for name in LISTS {
            // Not every file system has them.
            let _ = setxattr(parent.path().join(with_lists), name, &list, XattrFlags::empty());
        }
        let before = lists_of(&out);
        write(&files_of([("a", "1")]), &out).unwrap();
        assert_eq!(lists_of(&out), before);
        assert_eq!(lists_of(&out.join("a"))[0].is_some(), before[1].is_some());
    }
}
