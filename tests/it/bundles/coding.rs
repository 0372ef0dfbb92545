//! How files are coded together, as `docs/bundle-coding.md` says.

use irmod::bundle::Select;
use irmod_core::bundle::coding::vocabulary::tag;
use proptest::prelude::*;

use super::*;
use crate::support::folders::write_folder;
use crate::support::irb::Pieces;
use crate::support::permutations::{SHADERS, file_of, permutations, renumbered, words_of};
use crate::support::{fixture_bytes, irmod, native_fixtures, seeded};

/// The tag of each vocabulary.
fn codings(bundle: &[u8]) -> Vec<u64> {
    const VOCABULARY: u8 = 1;
    let parts = Pieces::of(bundle).parts.into_iter().filter(|(kind, _)| *kind == VOCABULARY);
    parts.map(|(_, frame)| zstd::decode_all(&frame[..]).unwrap()[0].into()).collect()
}

fn named(files: impl IntoIterator<Item = Vec<u8>>) -> Files {
    files.into_iter().enumerate().map(|(number, file)| (format!("{number}.spv"), file)).collect()
}

#[track_caller]
fn assert_coded_as(files: &Files, expected: &[u64]) {
    let bundle = pack(files);
    assert_holds(&open(&bundle).unwrap(), files);
    let mut found = codings(&bundle);
    found.dedup();
    assert_eq!(found, expected);
}

/// A shader, and some stretches of its ids that are moved elsewhere.
fn shuffled_shader() -> impl Strategy<Value = Vec<u8>> {
    let stretch = (1..40_u32, 0..400_u32, any::<bool>());
    let stretches = prop::collection::vec(stretch, 0..12).prop_shuffle();
    (0..SHADERS.len(), stretches).prop_map(|(shader, stretches)| {
        let file = fixture_bytes(SHADERS[shader]);
        let mut old_ids = Vec::from_iter(1..words_of(&file)[3]);
        let mut in_new_order = vec![0];
        for (len, gap, is_reversed) in stretches {
            let start = gap as usize % old_ids.len().max(1);
            let taken = old_ids.drain(start..old_ids.len().min(start + len as usize));
            in_new_order.resize(in_new_order.len() + gap as usize, 0);
            match is_reversed {
                true => in_new_order.extend(taken.rev()),
                false => in_new_order.extend(taken),
            }
        }
        in_new_order.extend(old_ids);
        let new_id = |id| in_new_order.iter().position(|&it| it == id).unwrap() as u32;
        file_of(&renumbered(&file, new_id))
    })
}

proptest! {
    #![proptest_config(seeded(24))]

    /// A file that did not survive would come back too, but as bytes.
    #[test]
    fn ids_in_any_order_are_coded_as_words(files in prop::collection::vec(shuffled_shader(), 1..6)) {
        assert_coded_as(&named(files), &[tag::WORDS]);
    }

    #[test]
    fn a_shader_with_any_words_changed_comes_back(
        shader in 0..SHADERS.len(),
        changes in prop::collection::vec((any::<usize>(), prop_oneof![0..300_u32, any::<u32>()]), 1..40),
    ) {
        let sound = words_of(&fixture_bytes(SHADERS[shader]));
        let files = named(changes.into_iter().map(|(at, word)| {
            let mut words = sound.clone();
            words[at % sound.len()] = word;
            file_of(&words)
        }));
        assert_holds(&open(&pack(&files)).unwrap(), &files);
    }
}

#[test]
fn long_and_unknown_instructions_are_coded_as_words() {
    const OP_TYPE_STRUCT: u32 = 30;
    let sound = words_of(&shader(1, 50, false));
    let (bound, int) = (sound[3], 3);
    let function = sound.iter().position(|&word| word == 5 << 16 | 54).unwrap();
    let with = |opcode: u32, operands: Vec<u32>| {
        let mut words = sound.clone();
        words[3] = bound + 1;
        let first = (operands.len() as u32 + 1) << 16 | opcode;
        words.splice(function..function, [first].into_iter().chain(operands));
        file_of(&words)
    };
    let widest = with(OP_TYPE_STRUCT, [bound].into_iter().chain(vec![int; 65_533]).collect());
    let unknown = with(0xffff, words_of(&noise(1, 400)));
    assert_coded_as(&named([widest, unknown, file_of(&sound[..5])]), &[tag::WORDS]);
}

#[test]
fn spirv_that_words_do_not_suit_is_kept_as_bytes() {
    let file = fixture_bytes(SHADERS[0]);
    let big_endian = words_of(&file).iter().flat_map(|word| word.to_be_bytes()).collect();
    let far_ids = file_of(&renumbered(&file, |id| id << 20));
    let with_bound =
        |bound| file_of(&[&words_of(&file)[..3], &[bound], &words_of(&file)[4..]].concat());
    let files = named([big_endian, far_ids, with_bound(u32::MAX), with_bound(3)]);
    assert_coded_as(&files, &[tag::BYTES]);
}

#[test]
fn a_file_gives_the_module_that_importing_it_would() {
    let paths = ["dxil", "slang", "spirv"].into_iter().flat_map(native_fixtures);
    let files = named(paths.map(|path| std::fs::read(path).unwrap()));
    assert_coded_as(&files, &[tag::BYTES, tag::MODULES, tag::WORDS]);
    let bundle = open(&pack(&files)).unwrap();
    for (name, file) in files {
        let modules = [bundle.get(&name, Select::Latest), Registry::new().read(file)];
        let [got, imported] =
            modules.map(|it| it.unwrap().to_bytes(irmod::Encoding::Plain).unwrap());
        assert!(got == imported, "{name}");
    }
}

#[test]
fn permutations_cost_little_more_than_what_sets_them_apart() {
    // So many that they have a dictionary, and more groups than the small cache holds.
    let files = permutations(0..800);
    let bundle = pack(&files);
    assert!(bundle.len() < 35 * files.len(), "{}", bundle.len());
    assert!(Pieces::of(&bundle).parts.iter().filter(|(kind, _)| *kind > 2).count() > 10);
    for cache_bytes in [0, 200_000] {
        let options = irmod::bundle::Options::default().cache_bytes(cache_bytes);
        let bundle = options.open(Input::bytes(bundle.clone())).unwrap();
        for (name, file) in files.iter().cycle().step_by(331).take(200) {
            assert!(bundle.read(name).unwrap() == *file, "{name}");
        }
    }
}

#[test]
fn a_changed_step_or_pattern_gives_an_error_and_no_other_file() {
    let files = named([fixture_bytes(SHADERS[2])]);
    let mut errors = 0;
    for variant in Pieces::of(&pack(&files)).variants() {
        match open(&variant).and_then(|bundle| bundle.read("0.spv")) {
            Ok(file) => assert!(file == files["0.spv"]),
            Err(_) => errors += 1,
        }
    }
    assert!(errors > 500, "{errors}");
}

#[test]
fn many_families_and_a_very_large_file_give_the_same_bytes_on_any_number_of_threads() {
    let mut files = permutations(0..24);
    for (file, generator) in files.values_mut().zip((0..12).cycle()) {
        file[10] = generator;
    }
    files.insert("large".into(), noise(1, 1 << 12).repeat(4200));
    let folder = tempfile::tempdir().unwrap();
    write_folder(&folder.path().join("in"), &files);
    let [one, five] = ["1", "5"].map(|threads| {
        let pack = irmod(["pack", "in", "-o", "out.irb"]).env("IRMOD_THREADS", threads);
        pack.current_dir(folder.path()).assert().success();
        std::fs::read(folder.path().join("out.irb")).unwrap()
    });
    assert!(one == five);
    assert_holds(&open(&one).unwrap(), &files);
}
