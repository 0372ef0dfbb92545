//! `.irm` files. An input is a list of sections with no hashes and no zstd, so that a change to it
//! reaches the structure.

#[allow(dead_code)]
#[path = "../../../tests/it/support/irm.rs"]
mod container;

use container::Section;
use irmod::{Encoding, Module};

use crate::{modules, split};

const SEPARATOR: &[u8] = b"<$>";

/// The input that stands for a module.
pub fn input_of(module: &Module, encoding: Encoding) -> Vec<u8> {
    let sections = container::decompressed_sections(&module.to_bytes(encoding).unwrap());
    let piece = |it: &Section| [&it.tag[..], &[it.flags as u8], &it.bytes].concat();
    sections.iter().map(piece).collect::<Vec<_>>().join(SEPARATOR)
}

/// Reads the file that has these sections.
pub fn sections(input: &[u8]) {
    let section = |piece: &[u8]| {
        let (&tag, rest) = piece.split_first_chunk()?;
        let (&flags, bytes) = rest.split_first()?;
        Some(Section { tag, flags: flags.into(), bytes: bytes.to_vec(), offset: 0 })
    };
    let sections: Vec<_> = split(input, SEPARATOR).into_iter().filter_map(section).collect();
    modules::file(&container::assemble(&sections));
}

/// Reads a whole file with only its root hash put right, to reach the section table and zstd.
pub fn head(input: &[u8]) {
    let mut file = input.to_vec();
    if let Some(head_len) = input.get(52..56)
        && let Some(head) = input.get(44..u32::from_le_bytes(head_len.try_into().unwrap()) as usize)
    {
        file[12..44].copy_from_slice(blake3::hash(head).as_bytes());
    }
    if let Ok(module) = Module::from_bytes(file) {
        let _ = module.verify();
    }
}
