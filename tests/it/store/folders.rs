//! Putting a folder through the library.

use irmod::store::Naming;
use irmod::{ErrorKind, Registry};

use super::*;
use crate::support::fixture;

#[test]
fn a_bad_file_is_listed_and_the_rest_are_put() {
    let shader = fs::read(fixture("spirv/blur.comp.spv")).unwrap();
    let inputs = folder_of(&BTreeMap::from([
        ("deep/b.spv".into(), shader.clone()),
        ("a.spv".into(), shader.clone()),
        ("cut.spv".into(), shader[..101].to_vec()),
    ]));
    let (folder, progress) = (scratch(), Arc::new(Mutex::new((0, 0))));
    let last = progress.clone();
    let options = strict().on_progress(move |done, total| *last.lock().unwrap() = (done, total));
    let store = options.open(&folder).unwrap();

    let naming = Naming::default().prefix("game/").tagged("v1");
    let outcome = store.put_folder(&inputs, &naming).unwrap();
    let names: Vec<_> = outcome.puts.iter().map(|put| put.version.name.as_str()).collect();
    assert_eq!(names, ["game/a.spv", "game/deep/b.spv"]);
    let failed: Vec<_> = outcome.failures.iter().map(|failure| &failure.path).collect();
    assert_eq!(failed, [&inputs.path().join("cut.spv")]);
    assert_eq!(outcome.failures[0].error.kind(), ErrorKind::Malformed);
    assert_eq!(*progress.lock().unwrap(), (3, 3));

    let stored = store.get("game/deep/b.spv", Select::Tag("v1")).unwrap();
    assert_eq!(Registry::new().to_native(&stored).unwrap(), shader);
    assert!(store.put_folder(&inputs, &naming).unwrap().puts.iter().all(|put| !put.is_new));
}

#[test]
fn each_batch_is_committed_before_the_next_is_read() {
    let irm = |seed| noise(seed, 3 << 20).to_bytes(irmod::Encoding::Plain).unwrap();
    let inputs = folder_of(&(0..3).map(|seed| (format!("{seed}.irm").into(), irm(seed))).collect());
    let files = Registry::new().inputs(&[&inputs], |_| {}).unwrap();
    let (_folder, store) = new_store();
    let naming = Naming::default();
    let batches = store.put_files(&files, &naming);
    let so_far = batches.map(|batch| (batch.unwrap().puts.len(), store.list("").count()));
    assert_eq!(so_far.collect::<Vec<_>>(), [(2, 2), (1, 3)]);
}
