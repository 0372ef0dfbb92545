//! The five words that start a file, which a module keeps as an attachment.

use irmod_core::module::Module;
use irmod_core::{Error, Result};

use super::binary::{self, HEADER_WORDS, Word, value};

pub(super) struct FileHeader {
    /// Little-endian, whatever the file is.
    pub words: [Word; HEADER_WORDS],
    pub is_big_endian: bool,
}

impl FileHeader {
    /// A module that was built, and so has none, gets that of an empty file for SPIR-V 1.0.
    pub fn of(module: &Module) -> Result<Self> {
        let Some(attachment) = module.attachment(binary::HEADER) else {
            let words = [binary::MAGIC, binary::version_word(100), 0, 1, 0].map(u32::to_le_bytes);
            return Ok(Self { words, is_big_endian: false });
        };
        let bytes = attachment.bytes()?;
        let mut words: [Word; HEADER_WORDS] = bytemuck::try_pod_read_unaligned(bytes)
            .ok()
            .filter(|_| super::import::matches(bytes))
            .ok_or_else(|| Error::malformed("the attachment \"header\" is not a SPIR-V header"))?;
        let is_big_endian = binary::is_big_endian(bytes);
        if is_big_endian {
            binary::swap_byte_order(words.as_flattened_mut());
        }
        Ok(Self { words, is_big_endian })
    }

    /// The bytes on either side of the version, and the last word.
    pub fn reserved_bits(&self) -> [u32; 2] {
        let around_version = value(self.words[binary::VERSION_WORD]) & 0xff00_00ff;
        [around_version, value(self.words[HEADER_WORDS - 1])]
    }
}
