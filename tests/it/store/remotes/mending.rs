//! A push from a machine that has the data mends a remote, and no other hides the damage.

use super::*;

pub(super) const DAMAGE: [fn(&mut Vec<u8>); 6] = [
    |bytes| bytes.push(b'x'),
    |bytes| bytes.iter_mut().take(1).for_each(|byte| *byte ^= 1),
    |bytes| bytes.iter_mut().skip(40).take(1).for_each(|byte| *byte ^= 1),
    |bytes| bytes.truncate(bytes.len() / 2),
    |bytes| bytes.fill(0),
    Vec::clear,
];

pub(super) fn damage(path: &Path, change: fn(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    // As a new file, since the clock of a file system may not have moved since the last write.
    let new = path.with_extension("new");
    fs::write(&new, bytes).unwrap();
    fs::rename(new, path).unwrap();
}

/// A remote with three records of one version each, and the store that pushed them.
fn three_pushes() -> ((TempDir, Remote), (TempDir, Store)) {
    let ((shared, remote), (folder, store)) = (new_remote(), new_store());
    for seed in 1..=3 {
        store.put("x", &module(seed)).unwrap();
        store.tag("x", Select::Latest, &format!("v{seed}")).unwrap();
        moved(store.push(&remote, &[]));
    }
    ((shared, remote), (folder, store))
}

fn assert_mends(store: &Store, remote: &Remote) {
    let pushed = store.push(remote, &[]).unwrap();
    assert_eq!((pushed.mended, pushed.failures.len()), (1, 0), "{pushed:?}");
    assert_eq!(store.push(remote, &[]).unwrap().mended, 0);
    let (_folder, fresh) = new_store();
    moved(fresh.pull(remote, &[]));
    assert_eq!(fresh.log("x").unwrap(), store.log("x").unwrap());
}

#[test]
fn any_record_or_module_is_mended_by_whoever_pushed_or_pulled_it() {
    let ((shared, remote), (_folder, pusher)) = three_pushes();
    let (_folder, puller) = new_store();
    moved(puller.pull(&remote, &[]));
    let sound = files(&shared);
    for path in records(shared.path()).into_iter().chain([module_path(shared.path(), 2)]) {
        for (change, store) in DAMAGE.into_iter().zip([&pusher, &puller].into_iter().cycle()) {
            damage(&path, change);
            assert_mends(store, &remote);
            assert!(files(&shared) == sound);
        }
    }
}

#[test]
fn a_store_with_the_versions_and_no_copy_of_the_record_mends_it_too() {
    let ((shared, remote), (folder, store)) = three_pushes();
    for path in records(shared.path()) {
        for change in DAMAGE {
            run_sql(&folder, "DELETE FROM fetched");
            damage(&path, change);
            assert_mends(&store, &remote);
        }
    }
}

#[test]
fn a_store_that_lacks_the_versions_leaves_the_name_partial() {
    for change in DAMAGE {
        let ((shared, remote), (_folder, owner)) = three_pushes();
        damage(&records(shared.path())[2], change);
        let (_folder, other) = new_store();
        assert_eq!(other.pull(&remote, &[]).unwrap().failures.len(), 1);
        assert_eq!(latest(&other, "x"), Err(ErrorKind::NotFound));
        assert!(other.get("x", Select::Tag("v1")).is_err(), "the tag may have moved");
        assert_eq!(seeds(&other, "x"), [(1, 1), (2, 2)]);

        other.put("x", &module(4)).unwrap();
        assert_eq!(latest(&other, "x"), Ok(4));
        let pushed = other.push(&remote, &[]).unwrap();
        assert_eq!((pushed.versions, pushed.mended, pushed.failures.len()), (1, 0, 1));

        assert_eq!(owner.push(&remote, &[]).unwrap().mended, 1);
        assert_eq!(other.pull(&remote, &[]).unwrap().diverged, ["x"]);
        assert_eq!((latest(&other, "x"), other.log("x").unwrap().len()), (Ok(4), 4));
    }
}

#[test]
fn a_push_of_one_name_finds_rot_that_has_left_a_file_its_size_and_time() {
    let ((shared, remote), (folder, _store)) = three_pushes();
    for path in [&records(shared.path())[0], &module_path(shared.path(), 1)] {
        let time = fs::metadata(path).unwrap().modified().unwrap();
        let mut file = fs::File::options().write(true).open(path).unwrap();
        file.write_all(b"rot").unwrap();
        file.set_modified(time).unwrap();
    }
    command(&folder, &["push", &url_of(shared.path()), "--name", "x"])
        .assert()
        .success()
        .stdout_eq(
            "mended 2 damaged files\npushed 0 versions and 0 tags; 1 module travelled, [..]\n",
        );
    assert_eq!(moved(new_store().1.pull(&remote, &[])), [3, 3]);
}

#[test]
fn a_record_that_nobody_can_mend_is_given_up_by_deleting_it() {
    let ((shared, remote), _pusher) = three_pushes();
    let last = records(shared.path()).into_iter().max().unwrap();
    damage(&last, Vec::clear);
    let (_folder, store) = new_store();
    assert_eq!(store.pull(&remote, &[]).unwrap().failures.len(), 1);
    let error = store.get("x", Select::Tag("v3")).unwrap_err();
    assert!(error.message().contains("only a part"), "{error}");
    fs::remove_file(last).unwrap();
    moved(store.pull(&remote, &[]));
    assert_eq!(seed_of(&store.get("x", Select::Latest).unwrap()), 2);
}

#[test]
fn a_record_that_is_missing_before_others_leaves_the_name_partial_until_it_is_restored() {
    for deleted in [0..1, 1..2, 0..2] {
        let ((shared, remote), (_folder, owner)) = three_pushes();
        let sound = files(&shared);
        records(shared.path())[deleted.clone()].iter().for_each(|it| fs::remove_file(it).unwrap());
        let (_folder, other) = new_store();
        let failures = other.pull(&remote, &[]).unwrap().failures;
        assert!(failures.len() == 1 && failures[0].message().contains("missing"), "{failures:?}");
        assert_eq!(latest(&other, "x"), Err(ErrorKind::NotFound));
        assert!(other.get("x", Select::Tag("v3")).is_err(), "the tag may have moved");
        assert_eq!(other.push(&remote, &[]).unwrap().mended, 0);

        assert_eq!(owner.push(&remote, &[]).unwrap().mended, deleted.len() as u64);
        assert!(files(&shared) == sound);
        assert!(other.pull(&remote, &[]).unwrap().failures.is_empty());
        assert_eq!(latest(&other, "x"), Ok(3));
    }
}

#[test]
fn missing_records_are_given_up_with_the_file_that_the_error_names() {
    let ((shared, remote), _pusher) = three_pushes();
    let records = records(shared.path());
    fs::remove_file(&records[0]).unwrap();
    fs::rename(&records[2], records[2].with_file_name("9999999998")).unwrap();
    let (_folder, store) = new_store();
    for file in ["given-up-1-1", "given-up-3-9999999997"] {
        let error = store.pull(&remote, &[]).unwrap().failures.remove(0);
        assert!(error.message().contains(file), "{error}");
        fs::write(records[0].with_file_name(file), "").unwrap();
    }
    moved(store.pull(&remote, &[]));
    assert_eq!(latest(&store, "x"), Ok(3));
}

#[test]
fn a_record_that_the_first_release_said_to_delete_is_not_missed() {
    let ((shared, remote), (_folder, owner)) = three_pushes();
    fs::write(shared.path().join("irmod-remote"), "irmod remote, format 1\n").unwrap();
    fs::remove_file(&records(shared.path())[0]).unwrap();
    assert_eq!(moved(new_store().1.pull(&remote, &[])), [2, 2]);
    owner.put("other", &module(4)).unwrap();
    assert_eq!(moved(owner.push(&remote, &["other"])), [1, 1]);
    assert_eq!(moved(new_store().1.pull(&remote, &[])), [3, 3]);
}
