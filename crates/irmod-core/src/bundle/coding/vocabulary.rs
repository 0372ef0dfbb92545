//! What the groups of one family have in common.

use super::words::Patterns;
use crate::error::{Error, Result};
use crate::format::compress::{self, DecodingDictionary};
use crate::format::layout::Version;
use crate::limits;
use crate::wire::Reader;

/// The number that starts a vocabulary, and says how its family is coded.
pub mod tag {
    pub const MODULES: u64 = 0;
    pub const BYTES: u64 = 1;
    pub const WORDS: u64 = 2;
}

/// About how many bytes of memory a table of ops and shapes takes, for each of its own.
const TABLE_GROWTH: usize = 16;

pub(super) enum Coding {
    /// Instructions, as in a compressed `.irm`. Any module can be coded so.
    Modules(compress::Vocabulary),
    /// Files as they are.
    Bytes,
    /// SPIR-V files.
    Words(Patterns),
}

pub(super) struct Vocabulary {
    pub coding: Coding,
    pub dictionary: DecodingDictionary,
}

impl Vocabulary {
    /// Also gives the bytes of memory that it takes.
    pub fn read(frame: &[u8], version: Version) -> Result<(Self, usize)> {
        let content = compress::unpack_with(frame, &[], limits::BUNDLE_PART_BYTES)?;
        let mut reader = Reader(&content);
        let tag = if version == Version::One { tag::MODULES } else { reader.number()? };
        let coding = match tag {
            tag::MODULES => Coding::Modules(compress::Vocabulary::read(&mut reader, version)?),
            tag::BYTES => Coding::Bytes,
            tag::WORDS => Coding::Words(Patterns::read(&mut reader)?),
            _ => return Err(Error::malformed("a family of modules is coded in an unknown way")),
        };
        let table_memory = match &coding {
            Coding::Modules(_) => (content.len() - reader.0.len()).saturating_mul(TABLE_GROWTH),
            Coding::Bytes => 0,
            Coding::Words(patterns) => patterns.memory(),
        };
        let dictionary = DecodingDictionary::new(reader.bytes()?)?;
        reader.finish()?;
        let memory = table_memory.saturating_add(dictionary.memory());
        Ok((Self { coding, dictionary }, memory))
    }
}
