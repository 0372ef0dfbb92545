//! Which version is the latest, when versions arrive out of order, in part, or from two sides.

use irmod::store::Export;

use super::*;

fn keep_one(store: &Store) {
    store.collect(Collect::default().keep_versions(1)).unwrap();
}

fn put_all(store: &Store, seeds: impl IntoIterator<Item = u64>) {
    let batch = store.batch();
    seeds.into_iter().for_each(|seed| batch.put("x", &module(seed)).unwrap());
    batch.commit().unwrap();
}

fn export(store: &Store, which: Export<'_>) -> irmod::Result<(TempDir, Store)> {
    let folder = scratch();
    store.export(folder.path().join("bundle"), which)?;
    let bundle = open(folder.path().join("bundle"));
    Ok((folder, bundle))
}

/// Makes a store what the first release would have left.
fn drop_additions(store: &TempDir) {
    let sql = "DROP TRIGGER version_added; DROP TRIGGER version_removed;
        DROP TRIGGER number_reserved; DROP TABLE ancestry; DROP TABLE latest";
    run_sql(store, sql);
}

/// A remote that got `module(newest)` first and its ancestor `module(0)` last, with nothing of what
/// lay between, and a store that pulled them in that order.
fn ancestor_last(newest: u64) -> ((TempDir, Remote), (TempDir, Store)) {
    let ([(_a, a), (_b, b)], (shared, remote)) = (twins(&["x"]), new_remote());
    put_all(&a, 1..=newest);
    keep_one(&a);
    let (folder, store) = new_store();
    for pusher in [a, b] {
        assert_eq!([pusher.push(&remote, &[]), store.pull(&remote, &[])].map(moved), [[1, 1]; 2]);
    }
    ((shared, remote), (folder, store))
}

#[test]
fn an_ancestor_that_arrives_last_is_the_latest_nowhere() {
    for newest in [1, 3] {
        let ((_shared, remote), (folder, store)) = ancestor_last(newest);
        let (_folder, fresh) = new_store();
        moved(fresh.pull(&remote, &[]));
        assert_eq!(seeds(&fresh, "x"), [(1, 0), (2, newest)]);

        let (_bundle, bundle) = export(&store, Export::default()).unwrap();
        for store in [&store, &bundle] {
            assert_eq!(seeds(store, "x"), [(2, 0), (1, newest)]);
            assert_eq!(latest(store, "x"), Ok(newest));
            let (_folder, only) = export(store, Export::default().latest_only(true)).unwrap();
            assert_eq!(seeds(&only, "x"), [(1, newest)]);
        }
        command(&folder, &["list"]).assert().stdout_eq("[..]  x@1\n");
        command(&folder, &["log", "x"]).assert().stdout_eq("1  [..]\n2  [..]\n");
        assert_eq!(store.tag("x", Select::Latest, "new").unwrap().number, 1);
        store.untag("x", "new").unwrap();
        assert!(!store.put("x", &module(newest)).unwrap().is_new);

        put_all(&store, [9]);
        assert_eq!([store.push(&remote, &[]), fresh.pull(&remote, &[])].map(moved), [[1, 1]; 2]);
        keep_one(&store);
        assert_eq!(seeds(&store, "x"), [(3, 9)]);
        assert_sound(&store);
    }
}

#[test]
fn a_store_of_the_first_release_gives_the_child_and_not_its_late_parent() {
    let (_remote, (folder, store)) = ancestor_last(1);
    drop(store);
    drop_additions(&folder);
    let store = open(&folder);
    assert_eq!((latest(&store, "x"), seeds(&store, "x")), (Ok(1), vec![(2, 0), (1, 1)]));
    assert_sound(&store);
    store.put("other", &module(5)).unwrap();
    assert_eq!(latest(&store, "x"), Ok(1));
    assert_sound(&store);
}

#[test]
fn a_gap_that_the_first_release_left_by_removing_is_no_divergence() {
    let (folder, store) = new_store();
    put_all(&store, 1..=3);
    store.remove("x", Select::Number(2)).unwrap();
    drop(store);
    drop_additions(&folder);
    let store = open(&folder);
    keep_one(&store);
    assert_eq!(seeds(&store, "x"), [(3, 3)]);
}

#[test]
fn a_remote_of_the_first_release_has_no_links_and_still_gives_the_descendant() {
    let ((shared, remote), _store) = ancestor_last(3);
    let names = shared.path().join("names");
    let links = files(&names).into_iter().filter(|(_, bytes)| bytes.is_empty());
    assert_eq!(links.map(|(path, _)| fs::remove_file(names.join(path)).unwrap()).count(), 3);
    let (_folder, fresh) = new_store();
    assert!(fresh.pull(&remote, &[]).unwrap().failures.is_empty());
    assert_eq!(seeds(&fresh, "x"), [(1, 0), (2, 3)]);
}

#[test]
fn the_side_that_was_put_to_last_wins_and_gc_keeps_the_end_of_each() {
    let ([(_a, a), (_b, b)], (_shared, remote)) = (twins(&["x"]), new_remote());
    put_all(&a, [1, 2]);
    std::thread::sleep(Duration::from_secs(1));
    put_all(&b, [3, 4]);
    moved(b.push(&remote, &[]));
    assert_eq!(a.push(&remote, &[]).unwrap().diverged, ["x"]);
    for store in [&a, &b] {
        assert_eq!(store.pull(&remote, &[]).unwrap().diverged, ["x"]);
        keep_one(store);
        assert_eq!(latest(store, "x"), Ok(4));
    }
    assert_eq!((seeds(&a, "x"), seeds(&b, "x")), (vec![(3, 2), (5, 4)], vec![(5, 2), (3, 4)]));
}

#[test]
fn a_second_push_from_a_machine_that_never_pulls_is_no_revert() {
    let ([(_a, a), (_b, b)], (_shared, remote)) = ([new_store(), new_store()], new_remote());
    put_all(&a, [1]);
    moved(a.push(&remote, &[]));
    std::thread::sleep(Duration::from_secs(1));
    put_all(&b, [1]);
    assert_eq!(moved(b.push(&remote, &[])), [0, 0]);
    put_all(&a, [2]);
    assert_eq!([a.push(&remote, &[]), b.push(&remote, &[])].map(moved), [[1, 1], [0, 0]]);
}

#[test]
fn no_older_version_stands_in_for_one_that_has_not_arrived() {
    let ((_a, a), (shared, remote)) = (new_store(), new_remote());
    put_all(&a, 1..=3);
    a.tag("x", Select::Number(2), "old").unwrap();
    a.tag("x", Select::Number(3), "new").unwrap();
    moved(a.push(&remote, &[]));
    fs::remove_file(module_path(shared.path(), 3)).unwrap();

    let folder = scratch();
    let through = strict().remote(remote.clone()).open(&folder).unwrap();
    assert_eq!([latest(&through, "x"), latest(&through, "x")], [Err(ErrorKind::Malformed); 2]);
    let store = open(&folder);
    assert_eq!(latest(&store, "x"), Err(ErrorKind::NotFound));
    assert_eq!(seeds(&store, "x"), [(1, 1), (2, 2)]);
    assert_eq!(seed_of(&store.get("x", Select::Tag("old")).unwrap()), 2);
    assert!(store.get("x", Select::Tag("new")).is_err());
    assert!(export(&store, Export::default()).is_err());
    command(&folder, &["list"])
        .assert()
        .stdout_eq("[..]x@2  [old]  (a newer one has not arrived)\n");
    assert_sound(&store);

    let copy = folder_of(&files(&folder));
    assert_eq!(open(&copy).put("x", &module(2)).unwrap().version.number, 4);
    assert_eq!(latest(&open(&copy), "x"), Ok(2));

    moved(a.push(&remote, &[]));
    assert_eq!(latest(&through, "x"), Ok(3));
    assert_eq!(store.log("x").unwrap(), a.log("x").unwrap());
}

#[test]
fn the_newest_version_that_a_release_accepts_may_be_one_that_has_not_arrived() {
    let ((_a, a), (shared, remote)) = (new_store(), new_remote());
    a.put("x", &fixture_module("spirv/blur.comp.spv")).unwrap();
    let newer = a.put("x", &fixture_module("spirv/cutout.frag.spv")).unwrap().version.digest;
    put_all(&a, [1]);
    moved(a.push(&remote, &[]));
    fs::remove_file(shared.path().join(format!("modules/{newer}.irm"))).unwrap();
    let (_b, b) = new_store();
    assert_eq!(b.pull(&remote, &[]).unwrap().failures.len(), 1);
    assert_eq!(latest(&b, "x"), Ok(1));
    assert_eq!(b.get_readable("x", "spirv@latest").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!([a.push(&remote, &[]), b.pull(&remote, &[])].map(moved), [[0, 1], [1, 1]]);
    assert_eq!(b.get_readable("x", "spirv@latest").unwrap().0.digest, newer);
}

#[test]
fn a_get_during_a_long_pull_finds_the_latest() {
    let ((_a, a), (_shared, remote)) = (new_store(), new_remote());
    put_all(&a, 1..=150);
    moved(a.push(&remote, &[]));
    let (folder, reader) = new_store();
    let seen = Arc::new(Mutex::new(Vec::new()));
    let sink = seen.clone();
    let look = move |_, _| sink.lock().unwrap().push(latest(&reader, "x"));
    let store = strict().on_progress(look).open(&folder).unwrap();
    assert_eq!(moved(store.pull(&remote, &[])), [150, 150]);
    assert_eq!(*seen.lock().unwrap(), [Ok(150); 3]);
    assert_eq!(store.log("x").unwrap(), a.log("x").unwrap());
}

#[test]
fn builds_that_each_start_from_an_empty_store_do_not_pile_up() {
    let ((_folder, store), (_shared, remote)) = (new_store(), new_remote());
    put_all(&store, [0]);
    for seed in 1..=10 {
        let (_folder, job) = new_store();
        put_all(&job, [seed]);
        assert!(job.push(&remote, &[]).unwrap().failures.is_empty());
    }
    assert_eq!(store.pull(&remote, &[]).unwrap().versions, 10);
    keep_one(&store);
    let mut kept: Vec<_> = seeds(&store, "x").into_iter().map(|(_, seed)| seed).collect();
    kept.sort_unstable();
    assert_eq!(kept, [0, 3, 4, 5, 6, 7, 8, 9, 10], "the first is on no remote");
}

#[test]
fn an_old_bundle_does_not_move_a_tag_back_on_a_remote() {
    let ([(_a, a), (_b, b)], (_shared, remote)) = ([new_store(), new_store()], new_remote());
    let folder = scratch();
    let path = folder.path().join("old.irb");
    for seed in [1, 2] {
        put_all(&a, [seed]);
        a.tag("x", Select::Latest, "stable").unwrap();
        if seed == 1 {
            a.export(&path, Export::default()).unwrap();
        }
    }
    moved(a.push(&remote, &[]));
    assert_eq!(b.pull_bundle(&irmod::bundle::Bundle::open(path).unwrap(), &[]).unwrap().tags, 1);
    assert_eq!(b.push(&remote, &[]).unwrap().tags, 0);
    moved(b.pull(&remote, &[]));
    assert_eq!(seed_of(&b.get("x", Select::Tag("stable")).unwrap()), 2);
}
