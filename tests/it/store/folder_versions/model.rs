//! Two stores and a remote, against maps of what each should hold.

use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::store::remotes::new_remote;
use crate::support::seeded;

/// The files that a version may have.
const PATHS: u64 = 330;

#[derive(Clone, Debug)]
enum Step {
    /// Sets or removes some paths of the working folder, and puts that.
    Put(Vec<(u64, Option<u64>)>),
    /// Puts the start of it, whose listing has another depth.
    PutSome(usize),
    /// Stores a folder's files, and makes no version.
    Abandon(u64),
    /// Uses a file's module in the other two ways.
    Share(u64),
    Remove(prop::sample::Index),
    Collect(Option<usize>),
    Compact,
    Push,
    Pull,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => vec((0..PATHS, prop::option::of(0..2 * PATHS)), 0..12).prop_map(Step::Put),
        1 => (0..PATHS as usize).prop_map(Step::PutSome),
        1 => (0..2 * PATHS).prop_map(Step::Abandon),
        1 => (0..PATHS).prop_map(Step::Share),
        2 => any::<prop::sample::Index>().prop_map(Step::Remove),
        3 => prop::option::of(1..3usize).prop_map(Step::Collect),
        1 => Just(Step::Compact),
        2 => Just(Step::Push),
        2 => Just(Step::Pull),
    ]
}

fn digests(store: &Store) -> Vec<irmod::Digest> {
    store.log("game").unwrap_or_default().iter().map(|version| version.digest).collect()
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn each_version_is_what_was_put_and_a_collection_leaves_nothing_else(
        steps in vec((0..2usize, step()), 1..20),
    ) {
        let (machines, (_shared, remote)) = ([new_store(), new_store()], new_remote());
        let mut working = build(0..PATHS - 40);
        let mut folders = BTreeMap::new();
        let mut pushed = Vec::new();
        for (machine, step) in steps {
            let store = &machines[machine].1;
            let mut put_and_note = |files: Files| {
                let digest = put(store, "game", &files).version.digest;
                assert_eq!(*folders.entry(digest).or_insert(files.clone()), files);
                assert_eq!(get(store, "game"), files);
            };
            match step {
                Step::Put(changes) => {
                    for (path, seed) in changes {
                        match seed {
                            Some(seed) => working.insert(path_of(path), content(seed)),
                            None => working.remove(&path_of(path)),
                        };
                    }
                    put_and_note(working.clone());
                }
                Step::PutSome(count) => put_and_note(working.clone().into_iter().take(count).collect()),
                Step::Abandon(first) => {
                    store.batch().put_file_set("game", &set_of(&build(first..first + 20))).unwrap();
                }
                Step::Share(seed) => {
                    let module = Module::opaque(content(seed)).unwrap();
                    store.insert(&[(key(seed), module.clone())]).unwrap();
                    store.put("one", &module).unwrap();
                    store.remove_all("one").unwrap();
                }
                Step::Remove(which) => {
                    if let Ok(log) = store.log("game") {
                        store.remove("game", Select::Number(which.get(&log).number)).unwrap();
                    }
                }
                Step::Collect(keep) => {
                    let rule = Collect::default().max_bytes(0);
                    store.collect(keep.map_or(rule, |keep| rule.keep_versions(keep))).unwrap();
                    let (_fresh, fresh) = new_store();
                    digests(store).iter().for_each(|it| drop(put(&fresh, "game", &folders[it])));
                    prop_assert_eq!(modules(store), modules(&fresh));
                }
                Step::Compact => drop(store.compact(Duration::ZERO).unwrap()),
                Step::Push => {
                    prop_assert!(store.push(&remote, &[]).unwrap().failures.is_empty());
                    pushed.extend(digests(store));
                }
                Step::Pull if pushed.is_empty() => {}
                Step::Pull => {
                    prop_assert!(store.pull(&remote, &[]).unwrap().failures.is_empty());
                    let here = digests(store);
                    prop_assert!(pushed.iter().all(|digest| here.contains(digest)));
                }
            }
        }
        for (_, store) in &machines {
            for digest in digests(store) {
                prop_assert_eq!(&get(store, &format!("game@{digest}")), &folders[&digest]);
            }
            assert_sound(store);
        }
    }
}
