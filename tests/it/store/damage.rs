use irmod::ErrorKind;

use super::*;

/// A closed store with the versions `a@1`, `a@2` and `b@1`, a tag, and a cache entry.
fn sample() -> TempDir {
    let (folder, store) = new_store();
    store.insert(&[(key(4), module(4))]).unwrap();
    let batch = store.batch();
    for (name, seed) in [("a", 1), ("a", 2), ("b", 3), ("gone", 5)] {
        batch.put(name, &module(seed)).unwrap();
    }
    batch.commit().unwrap();
    store.tag("a", Select::Number(1), "first").unwrap();
    store.remove_all("gone").unwrap();
    folder
}

/// How many of the sample's modules can be had. None of them may be wrong.
fn readable(store: &Store) -> usize {
    let gets = [("a", "1", 1), ("a", "first", 1), ("a", "2", 2), ("b", "latest", 3)];
    let named =
        gets.map(|(name, version, seed)| (store.get(name, Select::parse(version)).ok(), seed));
    let all = named.into_iter().chain([(store.cached(key(4)), 4)]);
    all.filter_map(|(module, seed)| module.map(|module| assert_eq!(seed_of(&module), seed))).count()
}

#[test]
fn a_damaged_version_is_an_error_until_it_is_put_again() {
    let folder = sample();
    spoil(&folder, 2);
    let store = open(&folder);
    let error = store.get("a", Select::Latest).unwrap_err();
    assert_eq!((error.kind(), error.file()), (ErrorKind::Malformed, Some("store:a@2")));
    assert_eq!(store.verify().unwrap().damage[0].versions, [("a".to_owned(), 2)]);
    assert!(!store.put("a", &module(2)).unwrap().is_new);
    assert_eq!(readable(&store), 5);
    assert_sound(&store);
}

#[test]
fn repair_removes_only_what_is_damaged_and_never_reuses_its_number() {
    let folder = sample();
    spoil(&folder, 2);
    let store = open(&folder);
    assert_eq!(store.repair().unwrap().damage.len(), 1);
    assert_sound(&store);
    store.put("a", &module(9)).unwrap();
    assert_eq!(seeds(&store, "a"), [(1, 1), (3, 9)]);
    assert_eq!(readable(&store), 4);
}

#[test]
fn verify_finds_any_damage_to_a_pack() {
    let sound = files(sample());
    for (path, bytes) in sound.iter().filter(|(path, _)| path.starts_with("packs")) {
        let flipped = (0..bytes.len()).step_by(23).map(|at| {
            let mut bytes = bytes.clone();
            bytes[at] ^= 0x10;
            (Some(bytes), 3)
        });
        let reshaped =
            [None, Some(Vec::new()), Some(bytes[..bytes.len() / 2].into())].map(|bytes| (bytes, 1));
        for (damaged, least) in
            flipped.chain(reshaped).chain([(Some([bytes, &b"x"[..]].concat()), 5)])
        {
            let mut content = sound.clone();
            content.remove(path);
            content.extend(damaged.map(|bytes| (path.clone(), bytes)));
            let folder = folder_of(&content);
            let store = listening().0.open(&folder).unwrap();
            let before = readable(&store);
            assert!(before >= least && !store.verify().unwrap().damage.is_empty());
            store.repair().unwrap();
            assert_sound(&store);
            assert_eq!(readable(&store), before);
        }
    }
}

/// Whether each named module of the sample is in the store, under whatever name.
fn has_every_module(store: &Store) -> bool {
    let kept: Vec<_> = store.list("").flat_map(|log| seeds(store, &log.unwrap()[0].name)).collect();
    [1, 2, 3].iter().all(|seed| kept.iter().any(|version| version.1 == *seed))
}

#[test]
fn damage_to_the_index_never_gives_the_wrong_module_and_repair_loses_none() {
    let (sound, index) = (files(sample()), Path::new("index.sqlite"));
    // Most of the file is empty, and most of its first page is the text of the schema.
    let used = sound[index].iter().enumerate().filter(|&(_, &byte)| byte != 0).map(|(at, _)| at);
    let (schema, rows): (Vec<_>, Vec<_>) = used.partition(|at| (100..4096).contains(at));
    // Byte 18 decides whether SQLite will write the file.
    for at in rows.into_iter().step_by(9).chain(schema.into_iter().step_by(180)).chain([18]) {
        let mut content = sound.clone();
        content.get_mut(index).unwrap()[at] ^= 1 << (at % 8);
        let folder = folder_of(&content);
        let store = listening().0.open(&folder).unwrap();
        let is_reported =
            !store.verify().unwrap_or_else(|error| panic!("{at}: {error}")).damage.is_empty();
        assert!(readable(&store) == 5 || is_reported, "{at}");
        store.repair().unwrap_or_else(|error| panic!("{at}: {error}"));
        assert_sound(&store);
        assert!(has_every_module(&store), "{at}");
        store.put("new", &module(6)).unwrap_or_else(|error| panic!("{at}: {error}"));
    }
}

#[test]
fn a_lost_index_is_damage_and_no_command_then_deletes_a_pack() {
    for replacement in [None, Some(Vec::new()), Some(vec![0x55; 9000])] {
        let mut content = files(sample());
        content.retain(|path, _| !path.to_string_lossy().starts_with("index"));
        content.extend(replacement.map(|bytes| ("index.sqlite".into(), bytes)));
        let folder = folder_of(&content);
        let packs = files(folder.path().join("packs"));
        for arguments in [&["gc"][..], &["compact"], &["list"]] {
            command(&folder, arguments)
                .assert()
                .code(2)
                .stderr_eq("error: [..] the index is damaged [..]\n");
        }
        command(&folder, &["verify"]).assert().code(1);
        assert_eq!(files(folder.path().join("packs")), packs);
        let store = open(&folder);
        assert_eq!(store.repair().unwrap().recovered.len(), 5);
        assert!(has_every_module(&store));
        assert_sound(&store);
    }
}

#[test]
fn a_bad_page_in_the_index_costs_only_the_names_on_it() {
    let (folder, store) = new_store();
    let batch = store.batch();
    (0..600).for_each(|seed| batch.put(&format!("name {seed:03}"), &module(seed)).unwrap());
    batch.commit().unwrap();
    drop(store);
    let mut content = files(&folder);
    let pages = content.get_mut(Path::new("index.sqlite")).unwrap().chunks_mut(4096);
    let is_leaf_with =
        |page: &[u8], name: &[u8]| page[0] == 10 && page.windows(8).any(|text| text == name);
    pages.filter(|page| is_leaf_with(page, b"name 300")).for_each(|page| page.fill(0));
    let folder = folder_of(&content);
    let store = open(&folder);
    let recovered = store.repair().unwrap().recovered.len();
    assert!((1..120).contains(&recovered), "{recovered}");
    let named = store.list("name").map(|log| log.unwrap().remove(0).name);
    let named =
        named.inspect(|name| assert_eq!(seeds(&store, name), [(1, name[5..].parse().unwrap())]));
    assert_eq!(named.count() + recovered, 600);
}

#[test]
fn an_index_that_has_gone_back_in_time_costs_no_module() {
    let folder = sample();
    let old = files(&folder);
    open(&folder).put("late", &module(8)).unwrap();
    let mut content = files(&folder);
    content.extend(old.into_iter().filter(|(path, _)| path.to_string_lossy().starts_with("index")));
    let folder = folder_of(&content);
    let store = open(&folder);
    assert!(store.collect(Default::default()).is_err());
    assert_eq!(store.verify().unwrap().damage.len(), 1);
    store.repair().unwrap();
    assert_eq!(seeds(&store, &format!("recovered/{}", module(8).digest().unwrap())), [(1, 8)]);
    assert_eq!(readable(&store), 5);
    assert_sound(&store);
}

#[test]
fn only_the_command_line_says_how_to_repair_an_index() {
    let (folder, store) = new_store();
    store.put("x", &module(1)).unwrap();
    drop(store);
    fs::write(folder.path().join("index.sqlite"), [7; 8192]).unwrap();

    let error = open(&folder).log("x").unwrap_err();
    assert!(irmod::store::is_index_damage(&error) && !error.message().contains("--"), "{error}");
    assert!(std::error::Error::source(&error).unwrap().is::<rusqlite::Error>());

    let advice = "); `irmod store verify --repair` keeps what is sound";
    let scratch = scratch();
    fs::write(scratch.path().join("in"), "").unwrap();
    let copy = if cfg!(windows) { "cmd /c copy" } else { "cp" };
    let run = &format!("run --output out -- {copy} in out");
    for line in ["store log x", "store verify", "store put y store:x", "info store:x", run] {
        let command = crate::support::irmod(line.split(' ')).current_dir(scratch.path());
        let output = command.env("IRMOD_STORE", folder.path()).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let count = text.matches("the index is damaged").count();
        assert!(count > 0 && text.matches(advice).count() == count, "{line}: {text}");
        assert_eq!(text.matches("--repair").count(), count, "{line}: {text}");
    }
}
