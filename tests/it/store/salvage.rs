//! What a repair saves of an index that is damaged, page by page, and of its log.

use std::collections::BTreeSet;

use irmod::store::{Collect, Verified, Version};

use super::*;

const INDEX: &str = "index.sqlite";
const LOG: &str = "index.sqlite-wal";
const PAGE: usize = 4096;
const FRAME: usize = 24 + PAGE;
const NAMES: u64 = 40;

/// Long enough that a few names need interior pages.
fn name(index: u64) -> String {
    format!("{index:02}{}", "-".repeat(120))
}

/// Gives each name a version, with the seed that is `round` hundreds more than its index.
fn put_round(store: &Store, round: u64, tags: &[&str]) {
    let batch = tags.iter().fold(store.batch(), |batch, tag| batch.tagged(tag).unwrap());
    for index in 1..NAMES {
        batch.put(&name(index), &module(100 * round + index)).unwrap();
    }
    batch.commit().unwrap();
}

/// The files of a store, and all that it should go on saying.
struct Sample {
    files: BTreeMap<PathBuf, Vec<u8>>,
    versions: Vec<Version>,
}

fn versions(store: &Store) -> Vec<Version> {
    store.list("").flat_map(Result::unwrap).collect()
}

/// Each name has lost its first version, has "release" on its second, and "stable" has moved on to
/// its third. With `is_killed`, that third is only in the log.
fn sample(is_killed: bool) -> Sample {
    let (folder, store) = new_store();
    put_round(&store, 1, &[]);
    put_round(&store, 2, &["release", "stable"]);
    store.insert(&[(key(9), module(9))]).unwrap();
    store.collect(Collect::default().keep_versions(1)).unwrap();
    put_round(&store, 3, &["stable"]);
    store.tag(&name(1), Select::Latest, "last").unwrap();
    let (versions, open_files) = (versions(&store), files(&folder));
    drop(store);
    let mut files = if is_killed { open_files } else { files(&folder) };
    files.remove(Path::new("index.sqlite-shm"));
    Sample { files, versions }
}

impl Sample {
    fn file(&self, file: &str) -> &[u8] {
        &self.files[Path::new(file)]
    }

    fn damaged(&self, file: &str, damage: impl FnOnce(&mut Vec<u8>)) -> (TempDir, Store) {
        let mut files = self.files.clone();
        damage(files.get_mut(Path::new(file)).unwrap());
        let folder = folder_of(&files);
        let store = listening().0.open(&folder).unwrap();
        (folder, store)
    }

    /// Flips a bit, and checks that this misleads no get and costs nothing.
    fn assert_survives_flip(&self, file: &str, at: usize, bit: usize) {
        println!("bit {bit} at {at} of {file}");
        let (_folder, store) = self.damaged(file, |bytes| bytes[at] ^= 1 << bit);
        assert_nothing_is_stale(&store);
        let report = store.repair().unwrap();
        assert_eq!(versions(&store), self.versions);
        assert!(store.cached(key(9)).is_some());
        assert!(report.damage.iter().all(|damage| damage.versions.is_empty()), "{report:?}");
        assert!(report.spared.is_empty() && report.unlisted.is_none(), "{report:?}");
    }
}

fn assert_nothing_is_stale(store: &Store) {
    for index in 1..NAMES {
        for (version, round) in [("latest", 3), ("stable", 3), ("release", 2)] {
            if let Ok(module) = store.get(&name(index), Select::parse(version)) {
                assert_eq!(seed_of(&module), 100 * round + index, "{index}@{version}");
            }
        }
    }
}

fn random(seed: usize) -> usize {
    u32::from_le_bytes(*blake3::hash(&seed.to_le_bytes()).as_bytes().first_chunk().unwrap())
        as usize
}

/// How many times each page is damaged. Raise it to search for longer.
fn rounds() -> usize {
    std::env::var("IRMOD_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())
}

#[test]
fn a_flipped_bit_in_any_page_serves_nothing_old_and_costs_nothing() {
    let sample = sample(false);
    let pages: Vec<_> = sample.file(INDEX).chunks(PAGE).collect();
    assert!(pages.iter().filter(|page| page[0] == 2).count() >= 4, "there are interior pages");
    for (number, page) in pages.iter().enumerate() {
        // The padding of the names would otherwise take most of the flips.
        let used: Vec<_> = (0..PAGE).filter(|&at| ![0, b'-'].contains(&page[at])).collect();
        for round in 0..rounds() {
            let [start, anywhere, bit] = [0, 1, 2].map(|n| random(n + 3 * (number + 999 * round)));
            let in_a_row = used.get(anywhere % used.len().max(1)).copied();
            for at in [start % 16].into_iter().chain(in_a_row) {
                sample.assert_survives_flip(INDEX, number * PAGE + at, bit % 8);
            }
        }
    }
}

#[test]
fn a_flipped_bit_in_the_files_header_costs_nothing() {
    let (folder, store) = new_store();
    store
        .batch()
        .tagged("t")
        .and_then(|batch| batch.put("a", &module(1)).and(batch.commit()))
        .unwrap();
    let versions = versions(&store);
    drop(store);
    let sample = Sample { files: files(&folder), versions };
    let flips =
        (0..108).flat_map(|at| (0..rounds().min(8)).map(move |round| (at, (at + round) % 8)));
    // The last makes the text UTF-16.
    for (at, bit) in flips.chain([(59, 1)]) {
        let (_folder, store) = sample.damaged(INDEX, |bytes| bytes[at] ^= 1 << bit);
        store.repair().unwrap_or_else(|error| panic!("{at}, {bit}: {error}"));
        assert_eq!(self::versions(&store), sample.versions, "{at}, {bit}");
        store.put("b", &module(2)).unwrap_or_else(|error| panic!("{at}, {bit}: {error}"));
    }
}

#[test]
fn a_flipped_bit_in_any_frame_of_the_log_serves_nothing_old_and_costs_nothing() {
    let sample = sample(true);
    let frames = sample.file(LOG).len() / FRAME;
    assert!(frames > 10);
    for round in 0..rounds() {
        sample.assert_survives_flip(LOG, random(round) % 32, round % 8);
        for frame in 0..frames {
            let choice = random(frame + 999 * round);
            let at = if frame % 2 == round % 2 { choice % 24 } else { FRAME - 1 - choice % 400 };
            sample.assert_survives_flip(LOG, 32 + frame * FRAME + at, choice / 400 % 8);
        }
    }
}

#[test]
fn a_log_that_is_cut_short_is_an_error_even_if_only_a_tag_is_lost() {
    let sample = sample(true);
    for len in [0, sample.file(LOG).len() - 1] {
        let (_folder, store) = sample.damaged(LOG, |bytes| bytes.truncate(len));
        let error = store.get(&name(1), Select::Latest).unwrap_err();
        assert!(error.message().contains("lost its latest changes"), "{error}");
        let report = store.repair().unwrap();
        assert!(report.unlisted.is_some());
        assert_eq!(report.spared.iter().filter(|(name, _)| name.ends_with('-')).count(), 39);
    }
}

/// Checks that the report has every loss, and that collection then takes no version that had a tag.
fn assert_accounts_for_all(sample: &Sample, store: &Store, report: &Verified) {
    let reference = |version: &Version| (version.name.clone(), version.number);
    let kept: BTreeMap<_, _> =
        versions(store).into_iter().map(|version| (reference(&version), version)).collect();
    let (found, lost): (Vec<_>, Vec<_>) =
        sample.versions.iter().partition(|version| kept.contains_key(&reference(version)));
    let listed = report.damage.iter().flat_map(|damage| damage.versions.clone());
    assert_eq!(BTreeSet::from_iter(listed), lost.iter().copied().map(reference).collect());
    assert_eq!(report.recovered.len(), lost.len());
    assert_eq!(kept.len(), sample.versions.len());

    store.collect(Collect::default().keep_versions(1)).unwrap();
    for version in found.into_iter().filter(|version| !version.tags.is_empty()) {
        store.get(&version.name, Select::Number(version.number)).unwrap();
        let is_spared = report.spared.iter().any(|(name, _)| *name == version.name);
        assert!(is_spared || kept[&reference(version)].tags == version.tags, "{report:?}");
    }
}

#[test]
fn a_page_that_is_destroyed_costs_only_its_rows_and_they_are_reported() {
    let sample = sample(false);
    let mut spared_counts = BTreeSet::new();
    for start in (0..sample.file(INDEX).len()).step_by(PAGE) {
        println!("the page at {start}");
        let (_folder, store) = sample.damaged(INDEX, |bytes| bytes[start..][..PAGE].fill(0));
        assert_nothing_is_stale(&store);
        let report = store.repair().unwrap();
        assert_nothing_is_stale(&store);
        assert_accounts_for_all(&sample, &store, &report);
        spared_counts.insert(report.spared.len());
    }
    assert!(spared_counts.contains(&0) && spared_counts.range(1..20).next().is_some());
}

#[test]
fn a_frame_that_is_destroyed_does_not_put_a_tag_back_on_an_old_version() {
    let sample = sample(true);
    let mut lost_tags = 0;
    for (frame, bytes) in sample.file(LOG)[32..].chunks(FRAME).enumerate() {
        if bytes.windows(6).any(|text| text == b"stable") {
            let page = 32 + frame * FRAME + 24;
            let (_folder, store) = sample.damaged(LOG, |bytes| bytes[page..][..PAGE].fill(0));
            let report = store.repair().unwrap();
            assert_nothing_is_stale(&store);
            assert_accounts_for_all(&sample, &store, &report);
            lost_tags += report.lost_tags.len();
        }
    }
    assert!(lost_tags > 0);
}

#[test]
fn another_stores_index_costs_no_module() {
    let [own, other] = [1..3, 3..9].map(|seeds| {
        let (folder, store) = new_store();
        seeds.for_each(|seed| drop(store.put("a", &module(seed)).unwrap()));
        drop(store);
        files(&folder)
    });
    let is_pack = |(path, _): &(PathBuf, _)| path.starts_with("packs");
    let all_but_packs = other.into_iter().filter(|file| !is_pack(file));
    let folder = folder_of(&own.into_iter().filter(is_pack).chain(all_but_packs).collect());
    let store = open(&folder);
    let recovered = store.repair().unwrap().recovered;
    let seed = |name: &String| seed_of(&store.get(name, Select::Latest).unwrap());
    assert_eq!(recovered.iter().map(seed).collect::<BTreeSet<_>>(), [1, 2].into());
}

#[test]
fn a_version_that_a_repair_removes_still_keeps_the_sides_apart() {
    let shared = scratch();
    let remote = irmod::store::Remote::new(&super::remotes::url_of(shared.path())).unwrap();
    let ((folder, store), (_other_folder, other)) = (new_store(), new_store());
    other.put("a", &module(1)).unwrap();
    assert_eq!(other.push(&remote, &[]).unwrap().versions, 1);
    store.put("a", &module(2)).unwrap();
    assert_eq!(store.pull(&remote, &[]).unwrap().diverged, ["a"]);
    let packs = folder.path().join("packs");
    let older_packs = files(&packs);
    store.put("a", &module(3)).unwrap();
    let lost = files(&packs).into_keys().find(|pack| !older_packs.contains_key(pack)).unwrap();
    store.put("a", &module(4)).unwrap();
    fs::remove_file(packs.join(lost)).unwrap();
    store.repair().unwrap();
    store.collect(Collect::default().keep_versions(1)).unwrap();
    assert_eq!(seeds(&store, "a"), [(2, 1), (4, 4)]);
}

#[test]
fn the_longest_name_and_tag_are_saved() {
    let (folder, store) = new_store();
    let (name, tag) = ("n".repeat(4096), "t".repeat(4096));
    store.put(&name, &module(1)).unwrap();
    store.tag(&name, Select::Latest, &tag).unwrap();
    drop(store);
    let sample = Sample { files: files(&folder), versions: Vec::new() };
    let (_folder, store) = sample.damaged(INDEX, |bytes| bytes[..2 * PAGE].fill(0));
    store.repair().unwrap();
    assert_eq!(seed_of(&store.get(&name, Select::Tag(&tag)).unwrap()), 1);
}

#[test]
fn a_repair_says_what_it_lost_and_gc_spares_that_until_it_is_told_otherwise() {
    let (folder, store) = new_store();
    for (seed, name) in [(1, "a"), (2, "a"), (3, "b"), (4, "b"), (5, "c"), (6, "c")] {
        store.put(name, &module(seed)).unwrap();
    }
    store.tag("a", Select::Number(1), "release").unwrap();
    store.tag("b", Select::Latest, "other").unwrap();
    drop(store);
    let path = folder.path().join(INDEX);
    let mut index = fs::read(&path).unwrap();
    let at = index.windows(7).position(|text| text == b"release").unwrap();
    index[at - 1..at + 7].fill(b'?');
    fs::write(&path, &index).unwrap();

    command(&folder, &["gc", "--keep", "1"]).assert().code(2);
    command(&folder, &["verify", "--repair"]).assert().success().stdout_eq(
        "damaged: [..]
a may have lost a tag, so gc spares its versions up to 2
b may have lost a tag, so gc spares its versions up to 2
once the tags are right, delete spared.json in the store
the index as it was is in [..]
6 sound modules; repaired 1 fault
",
    );
    assert_eq!(fs::read(folder.path().join("damaged/1").join(INDEX)).unwrap(), index);
    let gc = || command(&folder, &["gc", "--keep", "1"]).assert().success();
    gc().stdout_eq("removed c@1\nspared 2 versions that may have lost a tag; [..]\n...");
    fs::remove_file(folder.path().join("spared.json")).unwrap();
    gc().stdout_eq("removed a@1\nremoved b@1\n...");
}

#[test]
fn an_older_version_does_not_take_the_place_of_one_whose_rows_are_destroyed() {
    let (folder, store) = new_store();
    store.put("a", &module(1)).unwrap();
    store.put("a", &module(2)).unwrap();
    drop(store);
    let path = folder.path().join(INDEX);
    let parent: Vec<u8> = rusqlite::Connection::open(&path)
        .and_then(|index| index.query_row("SELECT parent FROM latest", [], |row| row.get(0)))
        .unwrap();
    let mut index = fs::read(&path).unwrap();
    while let Some(at) = index.windows(parent.len()).position(|bytes| bytes == parent) {
        index[at..][..parent.len()].fill(0xff);
    }
    fs::write(&path, index).unwrap();

    let store = open(&folder);
    let report = store.repair().unwrap();
    assert_eq!(report.damage[0].versions, [("a".to_owned(), 2)]);
    assert!(store.get("a", Select::Latest).is_err());
    store.put("a", &store.get(&report.recovered[0], Select::Latest).unwrap()).unwrap();
    assert_eq!(seeds(&store, "a"), [(1, 1), (3, 2)]);
    assert_eq!(seed_of(&store.get("a", Select::Latest).unwrap()), 2);
}

#[test]
fn damage_of_any_size_leaves_a_sound_store_and_no_unreported_loss() {
    let sample = sample(false);
    let len = sample.file(INDEX).len();
    for round in 0..12 * rounds() {
        let (at, extent) = (random(round) % len, 2 << (round % 13));
        println!("{extent} bytes at {at}");
        let (_folder, store) = sample.damaged(INDEX, |bytes| match round % 4 {
            0 => bytes.truncate(at),
            1 => bytes[at..len.min(at + extent)].fill(0),
            _ => (at..len.min(at + extent)).for_each(|at| bytes[at] = random(at) as u8),
        });
        assert_nothing_is_stale(&store);
        let report = store.repair().unwrap();
        assert_sound(&store);
        if report.unlisted.is_none() {
            assert_nothing_is_stale(&store);
            assert_accounts_for_all(&sample, &store, &report);
        }
    }
}
