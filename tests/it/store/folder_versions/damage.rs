//! Finding and mending damage to folder versions.

use super::*;

/// Three builds, of which the last two have the file with the seed 350.
fn three_builds() -> TempDir {
    let (folder, store) = new_store();
    for seeds in [0..300, 100..400, 200..500] {
        put(&store, "game", &build(seeds));
    }
    store.tag("game", Select::Number(2), "stable").unwrap();
    folder
}

fn spoiled(found: &irmod::store::Verified) -> Vec<u64> {
    found.damage.iter().flat_map(|it| &it.versions).map(|(_, number)| *number).collect()
}

#[test]
fn a_damaged_file_spoils_the_versions_that_have_it_until_any_put_brings_it_again() {
    let folder = three_builds();
    spoil(&folder, 350);
    let store = open(&folder);
    assert_eq!(spoiled(&store.verify().unwrap()), [2, 3]);
    assert_eq!(try_get(&store, "game@2").unwrap_err().kind(), ErrorKind::Malformed);
    assert_eq!(get(&store, "game@1"), build(0..300));

    put(&store, "game", &build(340..700));
    assert_eq!(get(&store, "game@2"), build(100..400));
    assert_sound(&store);
}

#[test]
fn a_repair_removes_a_version_that_lacks_a_file_and_keeps_its_other_files() {
    let folder = three_builds();
    spoil(&folder, 350);
    let store = open(&folder);
    let repaired = store.repair().unwrap();
    assert_eq!((repaired.damage.len(), spoiled(&repaired)), (1, vec![2, 3]));
    assert_eq!(repaired.lost_tags, [("game".into(), "stable".into())]);
    assert!(repaired.recovered.is_empty());
    collect(&store);
    assert_sound(&store);
    assert_eq!(store.log("game").unwrap().len(), 1);
    for (remnant, seeds) in repaired.remnants.iter().zip([100..400, 200..500]) {
        let mut left = build(seeds);
        left.remove(&path_of(350));
        assert_eq!(get(&store, &format!("recovered/game@{}", remnant.version.number)), left);
    }
    assert_eq!(repaired.remnants.len(), 2);
}

#[test]
fn no_sound_file_is_lost_with_a_listing() {
    // The root is the only listing of the first.
    for count in [10, 600] {
        let (folder, store) = new_store();
        put(&store, "game", &build(0..count));
        drop(store);
        let (path, packs) = (path_of(9), folder.path().join("packs"));
        for (file, mut bytes) in files(&packs) {
            if let Some(at) = bytes.windows(path.len()).position(|it| it == path.as_bytes()) {
                bytes[at] ^= 1;
                fs::write(packs.join(file), bytes).unwrap();
            }
        }
        let (options, warnings) = listening();
        let store = options.open(&folder).unwrap();
        assert_eq!(collect(&store), 0);
        assert!(warnings.lock().unwrap()[0].contains("damaged"));
        assert_eq!(spoiled(&store.verify().unwrap()), [1]);
        assert_eq!(spoiled(&store.repair().unwrap()), [1]);
        collect(&store);
        assert_sound(&store);

        let mut saved = Vec::new();
        for log in store.list("recovered/") {
            match store.get_item(&log.unwrap()[0].name, Select::Latest).unwrap() {
                Item::Folder(left) => {
                    saved.extend(contents(&left.files().unwrap()).unwrap().into_values())
                }
                file => {
                    saved.push(file.into_module().unwrap().opaque_bytes().unwrap().unwrap().into())
                }
            }
        }
        saved.sort();
        let mut all = Vec::from_iter(build(0..count).into_values());
        all.sort();
        assert_eq!(saved, all);
    }
}

#[test]
fn a_lost_index_costs_the_names_but_no_folder() {
    let folder = three_builds();
    fs::remove_file(folder.path().join("index.sqlite")).unwrap();
    let store = open(&folder);
    let recovered = store.repair().unwrap().recovered;
    let mut found: Vec<_> = recovered.iter().map(|name| get(&store, name)).collect();
    found.sort_by_key(|files| files.values().map(|it| u16::from_le_bytes([it[0], it[1]])).min());
    assert_eq!(found, [build(0..300), build(100..400), build(200..500)]);
    assert_sound(&store);
}

#[test]
fn whichever_page_of_the_index_is_destroyed_a_collection_and_a_repair_lose_no_file() {
    let start = files(three_builds());
    let pages = start[Path::new("index.sqlite")].len() / 4096;
    for page in 0..pages {
        let mut damaged = start.clone();
        damaged.get_mut(Path::new("index.sqlite")).unwrap()[page * 4096..][..4096].fill(0);
        let folder = folder_of(&damaged);
        let store = listening().0.open(&folder).unwrap();
        let _ = store.collect(Collect::default());
        store.repair().unwrap();
        collect(&store);
        assert_sound(&store);
        let versions = store.list("").flat_map(Result::unwrap);
        let found: Vec<_> =
            versions.map(|it| get(&store, &format!("{}@{}", it.name, it.number))).collect();
        for seeds in [0..300, 100..400, 200..500] {
            assert!(found.contains(&build(seeds)), "page {page}");
        }
    }
}

#[test]
fn a_file_that_has_lost_its_mark_is_damage_which_a_repair_mends() {
    let folder = three_builds();
    let index = rusqlite::Connection::open(folder.path().join("index.sqlite")).unwrap();
    assert!(index.execute_batch("DELETE FROM objects WHERE id = 5").is_err());
    index.execute_batch("DELETE FROM members WHERE object = 5").unwrap();
    drop(index);
    let store = open(&folder);
    assert!(irmod::store::is_index_damage(&store.verify().unwrap().damage[0].cause));
    assert_eq!(spoiled(&store.repair().unwrap()), [0; 0]);
    assert_sound(&store);
}
