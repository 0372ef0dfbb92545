use irmod::ErrorKind;
use proptest::prelude::*;

use super::*;
use crate::support::folders::{files_of, mixed_build};
use crate::support::seeded;

/// The size of the patch, which is checked.
fn patch_len(old: &Files, new: &Files) -> usize {
    let base = open(&pack(old)).unwrap();
    let patch = patch(&base, new);
    assert_holds(&apply(&base, &patch).unwrap(), new);
    patch.len()
}

fn shaders(count: u64, terms: u32, extra: bool) -> Files {
    (0..count).map(|it| (format!("a/{it:x}.spv"), shader(it, terms, extra))).collect()
}

/// As `tar` would lay the files out, with the same times and owners.
fn archive(files: &Files) -> Vec<u8> {
    let mut archive = Vec::new();
    for (name, bytes) in files {
        let mut header = format!("{name:\0<124}{:011o}\0", bytes.len()).into_bytes();
        header
            .extend(format!("{:06o}", header.iter().map(|&it| u32::from(it)).sum::<u32>()).bytes());
        for piece in [&header, bytes] {
            archive.extend(piece);
            archive.resize(archive.len().next_multiple_of(512), 0);
        }
    }
    archive
}

fn zstd_patch_len(old: &Files, new: &Files) -> usize {
    let (old, new) = (archive(old), archive(new));
    let mut encoder = zstd::Encoder::with_ref_prefix(Vec::new(), 19, &old).unwrap();
    encoder.long_distance_matching(true).unwrap();
    encoder.set_pledged_src_size(Some(new.len() as u64)).unwrap();
    std::io::Write::write_all(&mut encoder, &new).unwrap();
    encoder.finish().unwrap().len()
}

#[test]
fn a_patch_knows_its_base() {
    let [first, second, third] = ["1", "2", "3"].map(|text| files_of([("a", text), ("b", "b")]));
    let base = open(&pack(&first)).unwrap();
    let to_second = patch(&base, &second);
    let patched = apply(&base, &to_second).unwrap();
    let renamed = open(&pack(&files_of([("a", "1"), ("c", "b")]))).unwrap();
    for other in [&open(&pack(&third)).unwrap(), &patched, &renamed] {
        assert!(apply(other, &to_second).unwrap_err().message().contains("another base"));
    }
    assert_eq!(open(&to_second).unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(apply(&base, &pack(&second)).unwrap_err().kind(), ErrorKind::Invalid);

    // It is the files that count, however they were reached.
    let to_third = patch(&open(&pack(&second)).unwrap(), &third);
    assert_eq!(to_third, patch(&patched, &third));
    assert_holds(&apply(&patched, &to_third).unwrap(), &third);
    assert_holds(&base, &first);
}

#[test]
fn a_bundle_of_the_first_version_can_be_patched() {
    let base = Bundle::open(crate::support::fixture("frozen/bundle-1.irb")).unwrap();
    let names = base.names().map(Result::unwrap);
    let mut files: Files = names.map(|name| (name.clone(), base.read(&name).unwrap())).collect();
    files.pop_first();
    files.extend(mixed_build());
    assert_holds(&apply(&base, &patch(&base, &files)).unwrap(), &files);
}

#[test]
fn one_changed_shader_among_a_thousand_costs_little_though_all_its_ids_move() {
    let mut old = shaders(999, 4, false);
    old.insert("a/large.spv".into(), shader(1000, 3000, false));
    let mut new = old.clone();
    new.insert("a/large.spv".into(), shader(1000, 3000, true));
    assert!(patch_len(&old, &new) < 400);
}

#[test]
fn no_patch_is_much_larger_than_zstd_makes_of_two_archives() {
    let words: Vec<_> = (0..300).map(|seed| blake3::hash(&[seed as u8]).to_hex()).collect();
    let text = |seed: u64| -> Vec<u8> {
        noise(seed, 30).into_iter().flat_map(|it| words[usize::from(it)][..12].bytes()).collect()
    };
    let texts = |seeds: std::ops::Range<u64>| seeds.map(|it| (format!("a/{it}.json"), text(it)));
    let mut old = shaders(200, 20, false);
    old.extend(texts(0..300));

    let stamp = |bytes: &[u8]| [&bytes[..8], b"next", &bytes[12..]].concat();
    let stamped: Files = old.iter().map(|(name, bytes)| (name.clone(), stamp(bytes))).collect();
    let moved = |files: &Files| -> Files {
        files.iter().map(|(name, it)| (format!("elsewhere/{}", &name[2..]), it.clone())).collect()
    };
    let cases = [
        ("nothing", old.clone()),
        ("moved", moved(&old)),
        ("moved and changed", moved(&stamped)),
        ("a word in each", stamped),
        ("renumbered", shaders(200, 20, true).into_iter().chain(texts(0..300)).collect()),
        ("added", old.clone().into_iter().chain(texts(300..600)).collect()),
        ("removed", old.clone().into_iter().step_by(3).collect()),
    ];
    let base = open(&pack(&old)).unwrap();
    for (what, new) in cases {
        let patch = patch(&base, &new);
        assert_holds(&apply(&base, &patch).unwrap(), &new);
        let (ours, theirs) = (patch.len(), zstd_patch_len(&old, &new));
        assert!(ours <= theirs + 1000, "{what}: {ours} against {theirs}");
    }
}

#[test]
fn a_patch_of_several_pages_and_deltas_finds_every_name() {
    let file = |it: usize, step: usize| (format!("{it:05}"), vec![(it / step) as u8]);
    let mut old: Files = (0..9000).filter(|it| it % 5 != 0).map(|it| file(it, 1)).collect();
    let mut new: Files =
        (0..9000).filter(|it| it % 7 != 0).map(|it| file(it, 1 + it % 2)).collect();
    for seed in 0..2 {
        old.insert(format!("large {seed}"), noise(seed, 600_000));
        new.insert(format!("large {seed}"), noise(seed, 600_001));
    }
    let base = open(&pack(&old)).unwrap();
    let patched = apply(&base, &patch(&base, &new)).unwrap();
    assert_holds(&patched, &new);
    assert!(old.keys().all(|name| patched.contains(name).unwrap() == new.contains_key(name)));
}

#[test]
fn the_longest_chain_can_be_read_from_cold() {
    let version = |number: u64| Files::from([("a".to_owned(), noise(1, 100 + number as usize))]);
    let base = pack(&version(0));
    let mut bundle = open(&base).unwrap();
    let mut patches = Vec::new();
    for number in 1..=irmod::limits::PATCHES {
        patches.push(patch(&bundle, &version(number)));
        bundle = apply(&bundle, patches.last().unwrap()).unwrap();
    }
    let cold = patches.iter().fold(open(&base).unwrap(), |base, it| apply(&base, it).unwrap());
    assert_holds(&cold, &version(irmod::limits::PATCHES));
    let one_more = patch(&cold, &version(0));
    assert_eq!(apply(&cold, &one_more).unwrap_err().kind(), ErrorKind::Limit);
}

fn folders() -> impl Strategy<Value = Files> {
    let content = prop_oneof![
        (0..3_u64, 0..400_usize).prop_map(|(seed, len)| noise(seed, len / 40 * 40)),
        (0..3_u64, 5..8_u32, any::<bool>()).prop_map(|(seed, terms, it)| shader(
            seed,
            5 * terms,
            it
        )),
    ];
    proptest::collection::btree_map("(folder/|földer/)?[aéè]{1,2}(\\.spv)?", content, 0..14)
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_chain_of_patches_gives_each_folder(folders in proptest::collection::vec(folders(), 2..5)) {
        let mut bundle = open(&pack(&folders[0])).unwrap();
        for files in &folders[1..] {
            bundle = apply(&bundle, &patch(&bundle, files)).unwrap();
            assert_holds(&bundle, files);
            for name in folders.iter().flat_map(Files::keys) {
                prop_assert_eq!(bundle.contains(name).unwrap(), files.contains_key(name));
            }
            let whole = open(&pack(files)).unwrap();
            prop_assert_eq!(bundle.fingerprint().unwrap(), whole.fingerprint().unwrap());
        }
    }
}

#[test]
fn a_large_patch_with_copies_far_apart_is_not_decoded_again_for_each() {
    const MIB: usize = 1 << 20;
    let old: Files = (0..32).map(|seed| (format!("old{seed}"), noise(seed, 1000))).collect();
    // Each is like several old files, which only a delta against the whole base makes use of.
    let large = |number: u64| {
        let start = (0..6).flat_map(|it| noise((number + 5 * it) % 32, 1000)).collect();
        [start, vec![number as u8; 4 * MIB]].concat()
    };
    let mut new: Files = (10..27).map(|number| (format!("a{number}"), large(number))).collect();
    let small = |number: u64| noise(100 + number % 2, 100);
    new.extend([("a0".into(), small(0)), ("b".into(), small(1))]);
    new.extend((100..140).map(|number| (format!("copy{number}"), small(number))));

    let base = open(&pack(&old)).unwrap();
    let patch = patch(&base, &new);
    assert!(patch.len() < 10_000, "{}", patch.len());
    let bundle = apply(&base, &patch).unwrap();
    let read_all = || new.iter().for_each(|(name, it)| assert!(bundle.read(name).unwrap() == *it));
    let allocated = allocation_counter::measure(read_all).bytes_total as usize;
    assert!(allocated < 5 * new.values().map(Vec::len).sum::<usize>(), "{allocated}");
}
