//! Three machines use one remote at random, and a model says what must hold.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicI32, Ordering};

use irmod::store::Version;

use super::mending::{DAMAGE, damage};
use super::*;

const NAMES: [&str; 2] = ["x", "y"];

#[derive(Clone, Debug)]
enum Action {
    Put,
    Tag(Index, bool),
    Untag(bool),
    Remove(Index),
    Collect,
    /// Killed at that step, if it has so many.
    Push(i32),
    Pull(i32),
    ReadThrough,
    DamageRecord(Index, Index),
    DamageModule(Index),
}

fn actions() -> impl Strategy<Value = Action> {
    let kill_at = || prop_oneof![3 => Just(i32::MAX), 1 => 0..3];
    prop_oneof![
        8 => Just(Action::Put),
        3 => any::<(Index, bool)>().prop_map(|(version, tag)| Action::Tag(version, tag)),
        1 => any::<bool>().prop_map(Action::Untag),
        2 => any::<Index>().prop_map(Action::Remove),
        2 => Just(Action::Collect),
        5 => kill_at().prop_map(Action::Push),
        4 => kill_at().prop_map(Action::Pull),
        2 => Just(Action::ReadThrough),
    ]
}

/// Some steps, each a machine, a name and an action. Mostly one, but sometimes a push that is damaged
/// before the next machine reads it, which chance alone would seldom bring about.
fn episodes() -> impl Strategy<Value = Vec<(usize, usize, Action)>> {
    let name = prop_oneof![3 => Just(0), 1 => Just(1)];
    let damage = prop_oneof![
        any::<(Index, Index)>().prop_map(|(record, how)| Action::DamageRecord(record, how)),
        any::<Index>().prop_map(Action::DamageModule),
    ];
    let read = prop_oneof![Just(Action::Pull(i32::MAX)), Just(Action::ReadThrough)];
    let mishap = proptest::option::weighted(0.1, (damage, read));
    (0..3usize, name, actions(), mishap).prop_map(|(machine, name, action, mishap)| {
        let Some((damage, read)) = mishap else { return vec![(machine, name, action)] };
        let own = [Action::Put, Action::Put, Action::Push(i32::MAX), damage];
        let own = own.map(|action| (machine, name, action));
        [&own[..], &[((machine + 1) % 3, name, read)]].concat()
    })
}

/// Versions, by their seeds. Each but the first of a name has its own.
type Seeds = BTreeSet<u64>;

/// What is known of one name.
#[derive(Default)]
struct Model {
    /// The versions that each certainly descends from.
    ancestors: BTreeMap<u64, Seeds>,
    /// The versions that were put after a latest that was gone, and so may descend from any.
    of_unknown_descent: Seeds,
    /// For each machine, whether its latest has been removed since its last put.
    has_removed_latest: [bool; 3],
    /// For each machine, what it has held and the user has not removed.
    held: [Seeds; 3],
    pushed: Seeds,
}

impl Model {
    fn descends(&self, version: u64, ancestor: u64) -> bool {
        self.ancestors.get(&version).is_some_and(|all| all.contains(&ancestor))
    }

    fn may_descend(&self, version: u64, ancestor: u64) -> bool {
        let is_unknown = |seed: &u64| *seed == version || self.descends(version, *seed);
        self.descends(version, ancestor) || self.of_unknown_descent.iter().any(is_unknown)
    }
}

struct World {
    machines: [(TempDir, Store); 3],
    shared: TempDir,
    remote: Remote,
    models: [Model; 2],
    last_seed: u64,
}

/// The versions of a name, oldest first, each with its seed.
fn log(store: &Store, name: &str) -> Vec<(u64, Version)> {
    let versions = match store.log(name) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        versions => versions.unwrap(),
    };
    let seed =
        |version: &Version| seed_of(&store.get(name, Select::Number(version.number)).unwrap());
    versions.into_iter().map(|version| (seed(&version), version)).collect()
}

fn held(store: &Store, name: &str) -> Seeds {
    log(store, name).into_iter().map(|(seed, _)| seed).collect()
}

/// Runs a transfer, which stops dead at one of its steps. None if it got so far.
fn killed_at(
    step: i32,
    store: &TempDir,
    transfer: impl Fn(&Store) -> Transfer,
) -> Option<Transfer> {
    let steps_left = AtomicI32::new(step);
    let count = move |_, _| {
        if steps_left.fetch_sub(1, Ordering::Relaxed) <= 0 {
            resume_unwind(Box::new(()));
        }
    };
    let store = strict().on_progress(count).open(store).unwrap();
    let outcome = catch_unwind(AssertUnwindSafe(|| transfer(&store)));
    outcome.map_err(|panic| assert!(panic.is::<()>(), "a real panic")).ok()
}

impl World {
    fn new() -> Self {
        let (shared, remote) = new_remote();
        Self { machines: twins(&NAMES), shared, remote, models: Default::default(), last_seed: 0 }
    }

    fn act(&mut self, machine: usize, name_index: usize, action: Action) {
        let ((folder, store), remote) = (&self.machines[machine], &self.remote);
        let (name, model) = (NAMES[name_index], &mut self.models[name_index]);
        let versions = log(store, name);
        let tag = |is_first| if is_first { "stable" } else { "beta" };
        match action {
            Action::Put => {
                self.last_seed += 1;
                let has_removed_latest = std::mem::take(&mut model.has_removed_latest[machine]);
                if let Some(parent) = latest(store, name).ok().filter(|_| !has_removed_latest) {
                    let mut ancestors = model.ancestors.get(&parent).cloned().unwrap_or_default();
                    ancestors.insert(parent);
                    model.ancestors.insert(self.last_seed, ancestors);
                } else {
                    model.of_unknown_descent.insert(self.last_seed);
                }
                store.put(name, &module(self.last_seed)).unwrap();
                assert_eq!(latest(store, name), Ok(self.last_seed));
            }
            Action::Tag(version, which) if !versions.is_empty() => {
                store
                    .tag(name, Select::Number(version.get(&versions).1.number), tag(which))
                    .unwrap();
            }
            Action::Untag(which) => drop(store.untag(name, tag(which))),
            Action::Remove(version) if !versions.is_empty() => {
                let (seed, version) = version.get(&versions);
                store.remove(name, Select::Number(version.number)).unwrap();
                model.has_removed_latest[machine] |= versions.last().unwrap().0 == *seed;
                model.held[machine].remove(seed);
            }
            Action::Collect => self.collect(machine),
            Action::Push(step) => {
                let pushed = killed_at(step, folder, |store| store.push(remote, &[]).unwrap());
                if pushed.is_some() {
                    for (name, model) in NAMES.iter().zip(&mut self.models) {
                        model.pushed.extend(held(store, name));
                    }
                }
            }
            Action::Pull(step) if self.shared.path().join("irmod-remote").exists() => {
                let pulled = killed_at(step, folder, |store| store.pull(remote, &[]).unwrap());
                let is_whole = pulled.is_some_and(|pulled| pulled.failures.is_empty());
                assert!(!is_whole || held(store, name).is_superset(&model.pushed));
                if is_whole || log(store, name) != versions {
                    self.assert_latest_is_current(machine, name_index);
                }
            }
            Action::ReadThrough => {
                let is_here = latest(store, name).is_ok();
                let through = listening().0.remote(remote.clone()).open(folder).unwrap();
                assert_eq!(latest(&through, name).ok(), latest(store, name).ok());
                if !is_here {
                    self.assert_latest_is_current(machine, name_index);
                }
            }
            Action::DamageRecord(record, how) => {
                let records = records(self.shared.path());
                if !records.is_empty() {
                    damage(&records[record.index(records.len())], *how.get(&DAMAGE));
                }
            }
            Action::DamageModule(how) => {
                let seed = versions.last().map_or(0, |(seed, _)| *seed);
                let path = module_path(self.shared.path(), seed);
                if path.exists() {
                    damage(&path, *how.get(&DAMAGE));
                }
            }
            _ => {}
        }
    }

    /// Keeps one version. Any that goes has no tag, and a descendant that stays.
    fn collect(&mut self, machine: usize) {
        let store = &self.machines[machine].1;
        let before = NAMES.map(|name| log(store, name));
        store.collect(Collect::default().keep_versions(1)).unwrap();
        for ((name, model), before) in NAMES.iter().zip(&mut self.models).zip(before) {
            let after = held(store, name);
            for (seed, version) in before.iter().filter(|(seed, _)| !after.contains(seed)) {
                assert!(version.tags.is_empty() && *seed != before.last().unwrap().0);
                assert!(after.iter().any(|&kept| model.may_descend(kept, *seed)), "{seed}");
                model.held[machine].remove(seed);
            }
        }
    }

    /// The latest is an error, or nothing that has been pushed descends from it.
    fn assert_latest_is_current(&self, machine: usize, name_index: usize) {
        let model = &self.models[name_index];
        if let Ok(latest) = latest(&self.machines[machine].1, NAMES[name_index]) {
            assert!(!model.pushed.iter().any(|&pushed| model.descends(pushed, latest)));
        }
    }

    /// Nothing has been lost, ancestors come first, and a get agrees with the log.
    fn check(&mut self, machine: usize) {
        let store = &self.machines[machine].1;
        for (name, model) in NAMES.iter().zip(&mut self.models) {
            let versions = log(store, name);
            let seeds: Vec<_> = versions.iter().map(|(seed, _)| *seed).collect();
            assert!(model.held[machine].iter().all(|seed| seeds.contains(seed)));
            model.held[machine].extend(&seeds);
            for (index, &seed) in seeds.iter().enumerate() {
                assert!(!seeds[index..].iter().any(|&later| model.descends(seed, later)));
            }
            let last = versions.last().filter(|(_, version)| !version.newer_is_missing);
            assert_eq!(latest(store, name), last.map(|(seed, _)| *seed).ok_or(ErrorKind::NotFound));
        }
    }

    /// Each machine pushes and then pulls, after which all agree, with a new machine too.
    fn sync(&mut self) {
        // A module that was damaged, and that every machine has removed, comes from a backup.
        for seed in 0..=self.last_seed {
            let is_held = |model: &Model| model.held.iter().any(|held| held.contains(&seed));
            let path = module_path(self.shared.path(), seed);
            if path.exists() && !self.models.iter().any(is_held) {
                fs::write(path, module(seed).to_bytes(irmod::Encoding::Compressed).unwrap())
                    .unwrap();
            }
        }
        let (_folder, fresh) = new_store();
        let stores = self.machines.iter().map(|(_, store)| store);
        stores.clone().for_each(|store| drop(store.push(&self.remote, &[]).unwrap()));
        for store in stores.clone().chain([&fresh]) {
            let failures = store.pull(&self.remote, &[]).unwrap().failures;
            assert!(failures.is_empty(), "{failures:?}");
            assert_sound(store);
        }
        for (name, model) in NAMES.iter().zip(&self.models) {
            let view = |store| -> Vec<_> {
                log(store, name).into_iter().map(|(seed, version)| (seed, version.tags)).collect()
            };
            for store in stores.clone() {
                assert_eq!(
                    (view(store), latest(store, name)),
                    (view(&fresh), latest(&fresh, name))
                );
            }
            let all = held(&fresh, name);
            assert!(model.held.iter().chain([&model.pushed]).all(|seeds| seeds.is_subset(&all)));
            assert_eq!(latest(&fresh, name).is_ok(), !all.is_empty());
        }
        (0..3).for_each(|machine| self.check(machine));
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn three_machines_come_to_agree_and_lose_nothing(episodes in vec(episodes(), 0..50)) {
        let mut world = World::new();
        (0..3).for_each(|machine| world.check(machine));
        for (machine, name, action) in episodes.concat() {
            world.act(machine, name, action);
            world.check(machine);
        }
        world.sync();
    }
}
