//! Bundles and patches, with their checksums put right.
//!
//! An input is the head from the fingerprint on, and then each part as its kind, its form and its
//! content. A patch is applied to one fixed base.

use std::fs;
use std::sync::LazyLock;

use irmod::Module;
use irmod::bundle::{Bundle, Input, Packer};
use irmod::fileset::{Exclude, FileSet};
use irmod::store::{Export, Options, Select};
use twox_hash::XxHash3_64;

use crate::store::store_with;
use crate::{REGISTRY, modules, repository, scratch, seeds, split};

const SEPARATOR: &[u8] = b"<%>";
/// Parts a delta's plan from the rest of it.
const AFTER_PLAN: &[u8] = b"<+>";
const HEADER: &[u8] = b"\x89IRB\r\n\x1a\n\x02\0\0\0";

// The forms of a part.
const AS_IT_IS: u8 = 0;
const FRAME: u8 = 1;
const DELTA: u8 = 2;

static BASE: LazyLock<Bundle> = LazyLock::new(|| {
    let files =
        [("a/one", shader("blur.comp")), ("a/two", shader("cutout.frag")), ("b", "text".into())];
    Bundle::open(Input::bytes(pack(Packer::new(&REGISTRY), &files))).unwrap()
});

fn shader(name: &str) -> Vec<u8> {
    fs::read(repository(&format!("compat-fixtures/spirv/{name}.spv"))).unwrap()
}

fn pack(packer: Packer, files: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let folder = scratch();
    fs::create_dir(folder.path().join("a")).unwrap();
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let mut bundle = Vec::new();
    let files = FileSet::on_disk(folder.path(), &Exclude::default()).unwrap();
    packer.write_to(&files, &mut bundle).unwrap();
    bundle
}

/// Exported stores, a packed folder, and patches.
pub fn seeds() -> Vec<Vec<u8>> {
    let export = |modules: &[Module]| {
        let folder = scratch();
        let path = folder.path().join("bundle");
        store_with(&folder.path().join("store"), modules).export(&path, Export::default()).unwrap();
        fs::read(path).unwrap()
    };
    let mut files: Vec<_> = seeds::modules().chunks(2).map(export).collect();
    let folders = [
        [("a/one", shader("blur-debug.comp")), ("b", "more text".into())],
        [("a/moved", shader("cutout.frag")), ("c", shader("blur.comp"))],
    ];
    files.push(pack(Packer::new(&REGISTRY), &folders[0]));
    files.extend(folders.iter().map(|it| pack(Packer::new(&REGISTRY).base(BASE.clone()), it)));
    let seed = |file: &Vec<u8>| {
        let input = input_of(file);
        assert!(read(assemble(&input)), "a seed is sound");
        input
    };
    files.iter().map(seed).collect()
}

fn take_number(bytes: &mut &[u8]) -> Option<usize> {
    let digits = bytes.split_off(..=bytes.iter().take(8).position(|&byte| byte < 0x80)?)?;
    Some(digits.iter().rfold(0, |number, &byte| number << 7 | usize::from(byte & 0x7f)))
}

/// In four bytes, whatever its size.
fn number(value: usize) -> [u8; 4] {
    [value as u8 | 0x80, (value >> 7) as u8 | 0x80, (value >> 14) as u8 | 0x80, 0]
}

fn little_endian(bytes: &[u8]) -> usize {
    bytes.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn input_of(file: &[u8]) -> Vec<u8> {
    let (rest, trailer) = file.split_last_chunk::<12>().unwrap();
    let mut head = &rest[rest.len() - little_endian(&trailer[..4])..];
    let [count, table, end_width, kind_width] = [(); 4].map(|()| take_number(&mut head).unwrap());
    let mut pieces = vec![head.to_vec()];
    let mut start = HEADER.len();
    for row in file[table..].chunks(end_width + kind_width + 4).take(count) {
        let end = little_endian(&row[..end_width]);
        pieces.push([&[row[end_width]][..], &opened(&file[start..end])].concat());
        start = end;
    }
    pieces.join(SEPARATOR)
}

/// A part's form and content.
fn opened(part: &[u8]) -> Vec<u8> {
    let as_frame = || Some([&[FRAME][..], &zstd::decode_all(part).ok()?].concat());
    let as_delta = || {
        let mut rest = part;
        let len = take_number(&mut rest).filter(|&len| len > 0)?;
        let plan = zstd::decode_all(rest.split_off(..len)?).ok()?;
        Some([&[DELTA][..], &plan, AFTER_PLAN, rest].concat())
    };
    as_frame().or_else(as_delta).unwrap_or_else(|| [&[AS_IT_IS][..], part].concat())
}

fn closed(form: u8, content: &[u8]) -> Vec<u8> {
    let compress = |content: &[u8]| zstd::bulk::compress(content, -5).unwrap();
    match (form, &split(content, AFTER_PLAN)[..]) {
        (FRAME, _) => compress(content),
        (DELTA, [plan, rest]) => {
            let plan = compress(plan);
            [&number(plan.len())[..], &plan, rest].concat()
        }
        _ => content.to_vec(),
    }
}

fn assemble(input: &[u8]) -> Vec<u8> {
    let pieces = split(input, SEPARATOR);
    let parts = pieces[1..].iter().filter_map(|piece| piece.split_first_chunk());
    let (mut file, mut table) = (HEADER.to_vec(), Vec::new());
    for (index, (&[kind, form], content)) in parts.enumerate() {
        let part = closed(form, content);
        let checksum = XxHash3_64::oneshot_with_seed((index as u64) << 32 ^ u64::from(kind), &part);
        file.extend(part);
        let end = file.len() as u32;
        table.push([&end.to_le_bytes()[..], &[kind], &checksum.to_le_bytes()[..4]].concat());
    }
    let head = [&number(table.len())[..], &number(file.len()), &[4, 1], pieces[0]].concat();
    let (len, checksum) = (head.len() as u32, XxHash3_64::oneshot(&head));
    [&file[..], &table.concat(), &head, &len.to_le_bytes(), &checksum.to_le_bytes()].concat()
}

/// Reads the bundle or the patch that has these parts.
pub fn run(input: &[u8]) {
    read(assemble(input));
}

/// Whether it is sound.
fn read(file: Vec<u8>) -> bool {
    let whole = REGISTRY.bundle_options().open(Input::bytes(file.clone()));
    let Ok(bundle) = whole.or_else(|_| BASE.patched(Input::bytes(file))) else { return false };
    let store = Options::new().registry(REGISTRY.clone()).open_bundle(bundle.clone());
    let _ = (store.stats(), bundle.read("a/one"), FileSet::of_bundle(&bundle));
    let is_sound = store.verify().is_ok_and(|verified| verified.damage.is_empty());
    for version in store.list("").flatten().flatten().take(4) {
        match bundle.get_stored(&version.name, Select::Number(version.number)) {
            Ok(module) => modules::consume(&module),
            Err(error) => assert!(!is_sound, "{error}"),
        }
    }
    is_sound
}
