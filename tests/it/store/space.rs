use std::time::Duration;

use irmod::store::Collect;

use super::*;
use crate::support::forest::Forest;

fn cached(store: &Store, seeds: std::ops::Range<u64>) -> Vec<u64> {
    seeds.filter(|&seed| store.cached(key(seed)).is_some()).collect()
}

#[test]
fn gc_evicts_the_least_recently_used_and_a_dry_run_says_the_same() {
    let (folder, store) = new_store();
    store.put("kept", &noise(0, 50_000)).unwrap();
    (0..10).for_each(|seed| store.insert(&[(key(seed), noise(seed, 50_000))]).unwrap());
    open(&folder).cached(key(1)).unwrap();
    let (rule, before) =
        (Collect::default().max_bytes(160_000), files(folder.path().join("packs")));
    let planned = store.collect(rule.dry_run(true)).unwrap();
    assert_eq!((store.stats().unwrap().entries, files(folder.path().join("packs"))), (10, before));

    let done = store.collect(rule).unwrap();
    assert_eq!((&done.entries, done.bytes), (&planned.entries, planned.bytes));
    assert_eq!(cached(&store, 0..10), [1, 8, 9]);
    assert!(disk_bytes(folder.path().join("packs")) < 50_500 + 160_000);
    assert_eq!(seeds(&store, "kept"), [(1, 0)]);
    assert_sound(&store);
}

#[test]
fn gc_evicts_by_age() {
    let (_folder, store) = new_store();
    store.insert(&[1, 2].map(|seed| (key(seed), module(seed)))).unwrap();
    let after_insert = std::time::Instant::now();
    assert!(
        store
            .collect(Collect::default().max_age(Duration::from_secs(3600)))
            .unwrap()
            .entries
            .is_empty()
    );
    std::thread::sleep(Duration::from_millis(1000));
    store.cached(key(2)).unwrap();
    let age = after_insert.elapsed();
    assert_eq!(store.collect(Collect::default().max_age(age)).unwrap().entries, [key(1)]);
}

#[test]
fn named_versions_go_only_by_a_retention_rule() {
    let (_folder, store) = new_store();
    (1..=5).for_each(|seed| drop(store.put("a", &module(seed)).unwrap()));
    store.tag("a", Select::Number(2), "shipped").unwrap();
    store.collect(Collect::default().max_bytes(0).max_age(Duration::ZERO)).unwrap();
    assert_eq!(
        store.collect(Collect::default().keep_versions(2).dry_run(true)).unwrap().versions.len(),
        2
    );
    assert_eq!(store.log("a").unwrap().len(), 5);
    store.collect(Collect::default().keep_versions(2)).unwrap();
    assert_eq!(seeds(&store, "a"), [(2, 2), (4, 4), (5, 5)]);
}

#[test]
fn the_cache_keeps_itself_under_its_cap_in_bytes_on_disk() {
    const CAP: u64 = 200_000;
    let folder = scratch();
    let store = strict().cache_bytes(CAP).open(&folder).unwrap();
    for seed in 0..150 {
        store.insert(&[(key(seed), noise(seed, [100, 20_000, 5000][seed as usize % 3]))]).unwrap();
        assert!(store.cached(key(0)).is_some() && store.cached(key(seed)).is_some());
        let packs = fs::read_dir(folder.path().join("packs")).unwrap();
        let blocks =
            packs.map(|pack| pack.unwrap().metadata().unwrap().len().next_multiple_of(4096));
        assert!(blocks.sum::<u64>() <= CAP);
    }
    assert!(store.stats().unwrap().cache_bytes > CAP / 2);
    // One that is larger than the whole cache is still handed back.
    let huge = store.get_or_insert_with(key(999), || Ok::<_, ()>(noise(999, 300_000)));
    assert_eq!(seed_of(&huge.unwrap()), 999);
    assert!(disk_bytes(folder.path().join("packs")) <= CAP);
    assert!(store.cached(key(0)).is_some(), "and it does not push out the others");
}

#[test]
fn compact_gives_the_space_back_and_a_module_in_hand_stays_valid() {
    let (folder, store) = new_store();
    let forest = Forest::functions(400);
    store.put("cold", &forest.build(false)).unwrap();
    store.put("gone", &noise(1, 1 << 20)).unwrap();
    let in_hand = ["cold", "gone"].map(|name| store.get(name, Select::Latest).unwrap());
    assert_eq!(store.compact(Duration::from_secs(3600)).unwrap().compressed, 0);

    command(&folder, &["rm", "gone"]).assert().success();
    command(&folder, &["compact"]).assert().success();
    // Windows keeps a file while it is mapped.
    assert!(cfg!(windows) || disk_bytes(&folder) < 150_000, "{}", disk_bytes(&folder));
    assert_eq!(store.stats().unwrap().packs, 1);
    let cold = store.get("cold", Select::Latest).unwrap();
    assert!(cold.is_compressed() && !in_hand[0].is_compressed());
    assert!(Forest::of(&cold).unwrap() == forest && Forest::of(&in_hand[0]).unwrap() == forest);
    assert_eq!(seed_of(&in_hand[1]), 1);
    assert_sound(&store);

    drop(in_hand);
    command(&folder, &["gc"]).assert().success();
    assert!(disk_bytes(&folder) < 150_000, "{}", disk_bytes(&folder));
}

#[test]
fn entries_that_were_used_while_the_clock_was_ahead_age_like_the_rest() {
    const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
    let folder = scratch();
    let store = strict().cache_bytes(1_000_000).open(&folder).unwrap();
    let insert = |seed| store.insert(&[(key(seed), noise(seed, 50_000))]).unwrap();
    let post_date = || {
        let index = rusqlite::Connection::open(folder.path().join("index.sqlite")).unwrap();
        index.execute("UPDATE entries SET used = used + ?", [YEAR.as_micros() as i64]).unwrap();
    };
    (100..115).for_each(insert);
    post_date();
    let then = std::time::UNIX_EPOCH.elapsed().unwrap() + YEAR;
    fs::write(folder.path().join("lock"), then.as_nanos().to_le_bytes()).unwrap();
    (0..10).for_each(insert);
    assert_eq!(cached(&store, 0..10).len(), 10);

    store.stats().unwrap();
    post_date();
    assert!(store.collect(Collect::default().max_age(YEAR)).unwrap().entries.is_empty());
    store.collect(Collect::default().max_age(Duration::ZERO)).unwrap();
    assert_eq!(store.stats().unwrap().entries, 0);
}
