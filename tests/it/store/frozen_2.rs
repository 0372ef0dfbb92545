//! A store, a remote, bundles and a patch of version 2, which every later release must open.
//! Nothing may rewrite these files.

use std::time::Duration;

use irmod::Registry;
use irmod::bundle::Bundle;
use irmod::fileset::FileSet;
use irmod::store::{Collect, Remote};

use super::*;
use crate::support::{fixture, fixture_bytes};

/// The two versions of the folder `build`: each file's name, and the fixture that it equals.
const BUILDS: [&[(&str, &str)]; 2] = [
    &[
        ("blur.spv", "spirv/blur.comp.spv"),
        ("debug/blur.spv", "spirv/blur-debug.comp.spv"),
        ("cutout.spv", "spirv/cutout.frag.spv"),
        ("lighting.slang-module", "slang/2026.14.1/lighting.slang-module"),
        ("notes é.txt", "frozen/schema-1.toml"),
        ("tint.dxil", "dxil/tint.dxil"),
    ],
    &[
        ("blur.spv", "spirv/blur-debug.comp.spv"),
        ("lighting.slang-module", "slang/2025.19.1/lighting.slang-module"),
        ("moved/cutout.spv", "spirv/cutout.frag.spv"),
        ("notes é.txt", "frozen/generated-1/ops.toml"),
        ("tint.dxil", "dxil/tint.dxil"),
    ],
];

/// Each version's name, number and tags, and the start of its digest.
const VERSIONS: &str = r#"blur@1 ["stable"] f2538228abfa72c4
blur@2 [] 1b9878888cf98223
build@1 ["shipped"] 665028fe2293fffd
build@2 [] 108082bfbd83f4f0
own/code@1 [] d970c03de202fc01
"#;

fn assert_is_build(files: &FileSet<'_>, index: usize) {
    let registry = Registry::new();
    let read = files
        .files()
        .map(|file| (file.stored_name().unwrap(), file.bytes(&registry).unwrap().to_vec()));
    let expected = BUILDS[index].iter().map(|&(name, path)| (name, fixture_bytes(path)));
    assert!(BTreeMap::from_iter(read) == BTreeMap::from_iter(expected));
}

fn assert_holds_the_versions(store: &Store) {
    let mut found = String::new();
    for version in store.list("").flat_map(Result::unwrap) {
        let (name, number) = (&version.name, version.number);
        found += &format!("{name}@{number} {:?} {:.16}\n", version.tags, version.digest);
        if name == "build" {
            let folder = store.get_folder(name, Select::Number(number)).unwrap();
            assert_is_build(&folder.files().unwrap(), number as usize - 1);
        } else {
            let module = store.get(name, Select::Number(number)).unwrap();
            assert_eq!(module.digest().unwrap(), version.digest);
        }
    }
    assert_eq!(found, VERSIONS);
    assert_sound(store);
}

#[test]
fn the_store_opens_takes_more_and_outlasts_upkeep() {
    let copy = folder_of(&files(fixture("frozen/store-2")));
    let store = open(&copy);
    assert_holds_the_versions(&store);
    store.compact(Duration::ZERO).unwrap();
    store.collect(Collect::default().max_bytes(0)).unwrap();
    store.repair().unwrap();
    assert_holds_the_versions(&store);
    assert_eq!(store.put("blur", &module(1)).unwrap().version.number, 3);
}

#[test]
fn the_remote_can_be_pulled_and_lacks_nothing_of_the_store() {
    let copy = folder_of(&files(fixture("frozen/remote-2")));
    let remote = Remote::new(&super::remotes::url_of(copy.path())).unwrap();
    let (_folder, store) = new_store();
    assert!(store.pull(&remote, &[]).unwrap().failures.is_empty());
    assert_holds_the_versions(&store);
    let original = folder_of(&files(fixture("frozen/store-2")));
    assert_eq!(open(&original).push(&remote, &[]).unwrap().versions, 0);
}

#[test]
fn the_exported_store_opens() {
    assert_holds_the_versions(&open(fixture("frozen/bundle-2.irb")));
}

#[test]
fn the_packed_folder_opens_and_takes_its_patch() {
    let base = Bundle::open(fixture("frozen/folder-2.irb")).unwrap();
    assert_is_build(&FileSet::of_bundle(&base).unwrap(), 0);
    let patched = base.patched(fixture("frozen/patch-2.irb")).unwrap();
    assert_is_build(&FileSet::of_bundle(&patched).unwrap(), 1);
}
