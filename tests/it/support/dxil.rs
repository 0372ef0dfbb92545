//! Taking a DXIL container apart, and changing it in ways that no compiler would.

use std::ops::Range;

use irmod::Registry;

fn word(file: &[u8], at: usize) -> usize {
    u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize
}

/// Where a part's content is.
pub fn part(file: &[u8], tag: &[u8; 4]) -> Range<usize> {
    let mut starts = (0..word(file, 28)).map(|index| word(file, 32 + 4 * index));
    let start = starts.find(|&start| file[start..].starts_with(tag)).unwrap();
    start + 8..start + 8 + word(file, start + 4)
}

pub fn bitcode(file: &[u8]) -> Range<usize> {
    let program = part(file, b"DXIL").start;
    let start = program + 8 + word(file, program + 16);
    start..start + word(file, program + 20)
}

/// Each way to replace one run of fields in the bitcode by another of the same widths.
fn replacements(file: &[u8], from: &[u8], to: &[u8], width: usize) -> Vec<Vec<u8>> {
    let bit = |bytes: &[u8], at: usize| bytes[at / 8] >> (at % 8) & 1;
    let field_bit = |fields: &[u8], at: usize| fields[at / width] >> (at % width) & 1;
    let (range, len) = (bitcode(file), from.len() * width);
    let matches = |&start: &usize| (0..len).all(|at| bit(file, start + at) == field_bit(from, at));
    let replace = |start: usize| {
        let mut file = file.to_vec();
        for at in (0..len).filter(|&at| field_bit(from, at) != field_bit(to, at)) {
            file[(start + at) / 8] ^= 1 << ((start + at) % 8);
        }
        file
    };
    (8 * range.start..8 * range.end - len).filter(matches).map(replace).collect()
}

/// The file with another string of the same length in its metadata.
pub fn with_string(file: &[u8], from: &str, to: &str) -> Vec<u8> {
    replacements(file, from.as_bytes(), to.as_bytes(), 8).pop().unwrap()
}

/// The file with another opcode. Both are below 64, or both are from 64 to 8191.
pub fn with_opcode(file: &[u8], from: u32, to: u32) -> Vec<u8> {
    // A constant has its sign in its lowest bit, and seven bits to a byte.
    let encode = |opcode: u32| match opcode << 1 {
        small @ ..128 => vec![small as u8],
        large => vec![large as u8 | 128, (large >> 7) as u8],
    };
    let has_opcode = |file: &Vec<u8>| {
        let Ok(module) = Registry::new().read(file.clone()) else { return false };
        let uses = |opcode| module.ops().any(|(op, _)| op.id == Some(opcode));
        uses(to) && !uses(from)
    };
    replacements(file, &encode(from), &encode(to), 8).into_iter().find(has_opcode).unwrap()
}
