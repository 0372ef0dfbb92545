use std::fs::{self, File};

use irmod::bundle::{Options, Outline, Select};
use irmod::{Encoding, ErrorKind};

use super::*;
use crate::support::fixture_module;
use crate::support::folders::mixed_build;

fn numbered(count: usize) -> Files {
    (0..count).map(|it| (format!("{}/{it}", it % 7), (it % 10).to_string().into())).collect()
}

#[test]
fn every_kind_of_file_comes_back() {
    let files = mixed_build();
    let bundle = open(&pack(&files)).unwrap();
    assert_holds(&bundle, &files);
    assert_holds(&open(&pack(&Files::new())).unwrap(), &Files::new());
    for name in ["", "blur", "blur.spv/", "zzz"] {
        assert!(!bundle.contains(name).unwrap());
        assert_eq!(bundle.read(name).unwrap_err().kind(), ErrorKind::NotFound);
    }
}

#[test]
fn a_name_gives_its_module_and_one_version() {
    let bundle = open(&pack(&mixed_build())).unwrap();
    let plain = |module: irmod::Module| module.to_bytes(Encoding::Plain).unwrap();
    for (name, fixture) in [("blur.spv", "blur.comp"), ("irm/compressed.irm", "cutout.frag")] {
        let expected = fixture_module(&format!("spirv/{fixture}.spv"));
        assert!(plain(bundle.get(name, Select::Latest).unwrap()) == plain(expected));
    }
    assert!(bundle.get("empty", Select::Number(1)).unwrap().is_opaque());

    let [version] = &bundle.log("blur.spv").unwrap()[..] else { panic!("one version") };
    assert_eq!(version.digest, fixture_module("spirv/blur.comp.spv").digest().unwrap());
    assert_eq!((version.number, &*version.dialect), (1, "spirv"));
    assert!(bundle.get("blur.spv", Select::Digest(version.digest)).is_ok());
    assert_eq!(bundle.get("blur.spv", Select::Number(2)).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(bundle.list("irm/").count(), 2);
}

#[test]
fn a_bundle_opens_from_a_part_of_a_larger_file() {
    let (files, folder) = (mixed_build(), tempfile::tempdir().unwrap());
    let (bundle, path) = (pack(&files), folder.path().join("game.pak"));
    let (len, pak) = (bundle.len() as u64, [b"odd", &bundle[..], b"more"].concat());
    fs::write(&path, &pak).unwrap();
    for input in [Input::path(&path), Input::file(File::open(&path).unwrap()), Input::bytes(pak)] {
        assert_holds(&Bundle::open(input.part(3, len)).unwrap(), &files);
    }
    assert_eq!(Outline::read_checked(Input::path(&path).part(3, len)).unwrap().names, 8);
    for (offset, len) in [(2, len), (3, len + 1), (3, len + 5), (u64::MAX, 2)] {
        assert!(Bundle::open(Input::path(&path).part(offset, len)).is_err());
    }
}

#[test]
fn opening_takes_no_more_for_many_names_and_a_lookup_allocates_nothing() {
    let bytes_to_open = |bundle: Vec<u8>| {
        let input = Input::bytes(bundle);
        allocation_counter::measure(|| drop(Bundle::open(input).unwrap())).bytes_total
    };
    let files = numbered(20_000);
    let large = pack(&files);
    assert!(bytes_to_open(large.clone()) <= bytes_to_open(pack(&numbered(1000))));

    let bundle = open(&large).unwrap();
    assert!(bundle.names().map(Result::unwrap).eq(files.keys().cloned()));
    let find_all = || assert!(files.keys().all(|name| bundle.contains(name).unwrap()));
    assert_eq!(allocation_counter::measure(find_all).count_total, 0);
}

#[test]
fn threads_share_a_bundle_that_keeps_little() {
    let files = numbered(3000);
    let bundle = Options::default().cache_bytes(100_000).open(Input::bytes(pack(&files))).unwrap();
    let read_all =
        || files.iter().for_each(|(name, it)| assert_eq!(bundle.read(name).unwrap(), *it));
    assert!(allocation_counter::measure(read_all).bytes_current <= 100_000);
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(read_all))));
}
