//! Bundles that are packed from folders, and patches.

mod coding;
mod commands;
mod damage;
mod patches;
mod reading;
mod stores;

use irmod::bundle::{Bundle, Input, Packer};
use irmod::fileset::FileSet;
use irmod::store::Options;
use irmod::{Registry, Result};

use crate::support::folders::{Files, in_memory};

fn packed_by(packer: Packer, files: &Files) -> Vec<u8> {
    let mut bytes = Vec::new();
    let packed = packer.write_to(&in_memory(files), &mut bytes).unwrap();
    assert_eq!((packed.files as usize, packed.bytes as usize), (files.len(), bytes.len()));
    bytes
}

fn pack(files: &Files) -> Vec<u8> {
    packed_by(Packer::new(&Registry::new()), files)
}

fn patch(base: &Bundle, files: &Files) -> Vec<u8> {
    packed_by(Packer::new(&Registry::new()).base(base.clone()), files)
}

fn open(bytes: &[u8]) -> Result<Bundle> {
    Bundle::open(Input::bytes(bytes.to_vec()))
}

fn apply(base: &Bundle, patch: &[u8]) -> Result<Bundle> {
    base.patched(Input::bytes(patch.to_vec()))
}

fn is_sound(bundle: &Bundle) -> bool {
    Options::new().open_bundle(bundle.clone()).verify().unwrap().damage.is_empty()
}

/// By name, by place and as a folder.
fn assert_holds(bundle: &Bundle, files: &Files) {
    assert!(bundle.names().map(Result::unwrap).eq(files.keys().cloned()));
    assert_eq!(bundle.name_at(files.len() as u64).unwrap(), None);
    let set = FileSet::of_bundle(bundle).unwrap();
    for ((name, bytes), file) in files.iter().zip(set.files()) {
        assert!(bundle.read(name).unwrap() == *bytes, "{name}");
        assert!(read_into_used_buffer(bundle, name) == *bytes, "{name}");
        assert!(file.bytes(&Registry::new()).unwrap() == *bytes, "{name}");
    }
    assert!(is_sound(bundle));
}

fn read_into_used_buffer(bundle: &Bundle, name: &str) -> Vec<u8> {
    let file = bundle.locate(name).unwrap();
    let mut buffer = vec![0xaa; file.size() + 1];
    assert_eq!(file.read_into(&mut buffer).unwrap_err().kind(), irmod::ErrorKind::Invalid);
    buffer.pop();
    file.read_into(&mut buffer).unwrap();
    buffer
}

/// Bytes that do not compress.
fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    blake3::Hasher::new().update(&seed.to_le_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}

/// A SPIR-V module that adds up `terms` constants, in an order that `seed` picks. With `extra`, one
/// more instruction comes early on, and shifts every later id.
fn shader(seed: u64, terms: u32, extra: bool) -> Vec<u8> {
    let (void, function_type, int) = (1, 2, 3);
    let constants = 4..20;
    let (function, label) = (constants.end, constants.end + 1);
    let mut instructions = vec![
        vec![17, 1],
        vec![17, 5],
        vec![14, 0, 1],
        vec![19, void],
        vec![33, function_type, void],
        vec![21, int, 32, 0],
    ];
    instructions.extend(constants.clone().map(|id| vec![43, int, id, 100_000 + id]));
    instructions.extend([vec![54, void, function, 0, function_type], vec![248, label]]);
    let mut values = Vec::from_iter(constants);
    let mut next = label + 1;
    for (term, dice) in noise(seed, 2 * terms as usize).chunks(2).enumerate() {
        if extra && term == 3 {
            instructions.push(vec![126, int, next, values[0]]);
            next += 1;
        }
        let operand = values[values.len() - 1 - usize::from(dice[0]) % 16];
        let opcode = [128, 130, 132, 197, 199][usize::from(dice[1]) % 5];
        instructions.push(vec![opcode, int, next, operand, values[values.len() - 1]]);
        values.push(next);
        next += 1;
    }
    instructions.extend([vec![253], vec![56]]);
    let mut words = vec![0x0723_0203, 0x0001_0000, 0, next, 0];
    for mut instruction in instructions {
        instruction[0] |= (instruction.len() as u32) << 16;
        words.extend(instruction);
    }
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}
