//! `.irm` files of both versions. An input is a list of sections with no checksums and no zstd, so
//! that a change to it reaches the structure.

#[allow(dead_code)]
#[path = "../../../tests/it/support/irm.rs"]
mod version_2;

#[allow(dead_code)]
#[path = "../../../tests/it/support/irm_1.rs"]
mod version_1;

use irmod::Module;
use version_1::Section;
use version_2::Container;

use crate::{modules, split};

const SEPARATOR: &[u8] = b"<$>";

/// The input that stands for a file. Version 2 starts with the form, and version 1 with a tag.
pub fn input_of(file: &[u8]) -> Vec<u8> {
    if is_version_1(file) {
        let piece = |it: &Section| [&it.tag[..], &[it.flags as u8], &it.bytes].concat();
        let sections = version_1::decompressed_sections(file);
        return sections.iter().map(piece).collect::<Vec<_>>().join(SEPARATOR);
    }
    let container = Container::of(file).decompressed();
    [vec![container.form], container.sections.join(SEPARATOR)].concat()
}

/// Reads the file that has these sections.
pub fn sections(input: &[u8]) {
    modules::file(&file_of(input));
}

/// The file that has these sections.
pub fn file_of(input: &[u8]) -> Vec<u8> {
    match input.split_first() {
        Some((&form @ ..=version_2::PRESET, rest)) => {
            let sections = split(rest, SEPARATOR).into_iter().map(<[u8]>::to_vec).collect();
            Container { form, sections }.assemble()
        }
        _ => assemble_version_1(input),
    }
}

fn assemble_version_1(input: &[u8]) -> Vec<u8> {
    let section = |piece: &[u8]| {
        let (tag, rest) = piece.split_first_chunk()?;
        let (&flags, bytes) = rest.split_first()?;
        Some(Section::new(tag, flags.into(), bytes.to_vec()))
    };
    let sections: Vec<_> = split(input, SEPARATOR).into_iter().filter_map(section).collect();
    version_1::assemble(&sections)
}

/// Reads a whole file with only its head's checksum put right, to reach the section table and zstd.
pub fn head(input: &[u8]) {
    let mut file = input.to_vec();
    if is_version_1(&file) {
        version_1::mend_head(&mut file);
    } else {
        version_2::mend_head(&mut file);
    }
    if let Ok(module) = Module::from_bytes(file) {
        let _ = module.verify();
    }
}

fn is_version_1(file: &[u8]) -> bool {
    file.get(8) == Some(&1)
}
