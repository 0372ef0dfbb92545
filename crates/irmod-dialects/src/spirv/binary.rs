//! The physical layout of a SPIR-V module, and the few opcodes that give it structure.

pub(super) const MAGIC: u32 = 0x0723_0203;

pub(super) const HEADER_WORDS: usize = 5;
pub(super) const VERSION_WORD: usize = 1;
pub(super) const GENERATOR_WORD: usize = 2;
pub(super) const BOUND_WORD: usize = 3;

/// The attachment that holds the header as the file had it, which also shows its byte order.
pub(crate) const HEADER: &str = "header";
/// The attachment that holds pairs of a result id and its type's id, for types that no decoded
/// instruction defines.
pub(crate) const UNDEFINED_TYPES: &str = "undefined-types";

pub(super) const OP_NAME: u32 = 5;
pub(super) const OP_EXTENSION: u32 = 10;
pub(super) const OP_EXT_INST_IMPORT: u32 = 11;
pub(super) const OP_ENTRY_POINT: u32 = 15;
pub(super) const OP_TYPE_INT: u32 = 21;
pub(super) const OP_FUNCTION: u32 = 54;
pub(super) const OP_FUNCTION_END: u32 = 56;
pub(super) const OP_DECORATE: u32 = 71;
pub(super) const OP_LABEL: u32 = 248;

pub(super) const LINKAGE_ATTRIBUTES: u32 = 41;
pub(super) const LINKAGE_IMPORT: u32 = 1;

/// A little-endian word, at any alignment.
pub(super) type Word = [u8; 4];

#[inline]
pub(super) fn value(word: Word) -> u32 {
    u32::from_le_bytes(word)
}

/// The opcode in an instruction's first word.
#[inline]
pub(super) fn opcode(first: Word) -> u32 {
    value(first) & 0xffff
}

/// The word count in an instruction's first word.
#[inline]
pub(super) fn word_count(first: Word) -> usize {
    (value(first) >> 16) as usize
}

pub(super) fn is_big_endian(start: &[u8]) -> bool {
    start.starts_with(&MAGIC.to_be_bytes())
}

pub(super) fn swap_byte_order(bytes: &mut [u8]) {
    bytes.as_chunks_mut::<4>().0.iter_mut().for_each(|word| word.reverse());
}

/// The module version for a version word: 103 for SPIR-V 1.3.
pub(super) fn module_version(word: u32) -> u64 {
    u64::from(100 * (word >> 16 & 0xff) + (word >> 8 & 0xff))
}

pub(super) fn version_word(module_version: u64) -> u32 {
    u32::from_be_bytes([0, (module_version / 100) as u8, (module_version % 100) as u8, 0])
}

/// The string at the start of `words` and the words after it, if it ends and is padded properly.
pub(super) fn split_string(words: &[Word]) -> Option<(&[u8], &[Word])> {
    // The lowest bit that this sets is in the word's first zero byte.
    let zero_bytes =
        |word: Word| value(word).wrapping_sub(0x0101_0101) & !value(word) & 0x8080_8080;
    let last = words.iter().position(|&word| zero_bytes(word) != 0)?;
    let text_bytes = zero_bytes(words[last]).trailing_zeros() / 8;
    let is_padded_with_zeros = value(words[last]) >> (8 * text_bytes) == 0;
    let text = &words.as_flattened()[..4 * last + text_bytes as usize];
    is_padded_with_zeros.then(|| (text, &words[last + 1..]))
}
