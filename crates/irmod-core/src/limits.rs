//! Every limit on input. Past one, irmod refuses with [`ErrorKind::Limit`].

use crate::error::{Error, ErrorKind, Result};

/// Bytes in a module file, and in each of its sections once decompressed.
pub const MODULE_BYTES: u64 = 4 << 30;
/// Bytes in a file of a stored folder or a bundle, which leaves room for the rest of its module.
pub const OPAQUE_BYTES: u64 = 4032 << 20;
/// Instructions in a module.
pub const INSTRUCTIONS: u64 = 1 << 28;
/// Distinct ops in a module or a table.
pub const OPS: u64 = 1 << 18;
/// Bytes in the name of an op, and in other names that are repeated with ops.
pub const OP_NAME_BYTES: u64 = 512;
/// Bytes in the signature of an op, which has the names and kinds of a derived type's fields.
pub const SIGNATURE_BYTES: u64 = 16 << 10;
/// Symbols in a module.
pub const SYMBOLS: u64 = 1 << 24;
/// Attachments in a module.
pub const ATTACHMENTS: u64 = 1 << 16;
/// Bytes in one block: 2,048 instructions with their operands, or one shard of the symbol index.
pub const BLOCK_BYTES: u64 = 1 << 30;
/// Levels of nesting among instructions.
pub const DEPTH: u64 = 1024;
/// Bytes of stack that reading or writing one derived value may take.
pub const STACK_BYTES: u64 = 768 << 10;
/// The bound on ids that a SPIR-V file may have in a bundle's coding of words. Another is kept as bytes.
pub const CODED_IDS: u64 = 1 << 22;
/// Ids that such a file may keep for later use at once.
pub const CODED_SLOTS: u64 = 1 << 20;
/// Bytes in a schema or an upstream op table.
pub const TABLE_BYTES: u64 = 64 << 20;
/// Bytes in a Vulkan Profiles file, or in a list of what a device has.
pub const PROFILE_BYTES: u64 = 16 << 20;
/// Sets of capabilities and other profiles that one profile names, directly or not.
pub const PROFILE_PARTS: u64 = 1024;
/// Levels of nesting in an upstream op table or a native container.
pub const SYNTAX_DEPTH: u64 = 128;
/// Tokens that the macros or the classes of any upstream op table may expand to.
pub const EXPANDED_TOKENS: u64 = 1 << 22;

/// Further such tokens, for each token of its files.
pub const EXPANDED_TOKENS_PER_TOKEN: u64 = 16;

/// Releases in the page of `irmod schema matrix`, which compares every pair.
pub const MATRIX_RELEASES: u64 = 256;
/// Bytes that zstd or LZ4 data may decompress to, for each of its own.
pub const EXPANSION: u64 = 256;
/// Bytes of copies that any file may ask for, as when many symbols share one name.
pub const COPIED_BYTES: u64 = 128 << 20;
/// Further bytes of copies, for each byte of the file.
pub const COPIED_BYTES_PER_BYTE: u64 = 16;
/// Numbers that DXIL bitcode may decode to, for each of its bytes. Real shaders stay under 2.
pub const BITCODE_NUMBERS_PER_BYTE: u64 = 8;
/// Bytes in the name or the tag of a stored module.
pub const NAME_BYTES: u64 = 4096;
/// Bytes in what one push adds to one name on a remote, which is about a million versions.
pub const RECORD_BYTES: u64 = 64 << 20;
/// Bytes in a bundle's head, and in each of its pages, vocabularies and groups once decompressed.
pub const BUNDLE_PART_BYTES: u64 = 256 << 20;
/// Patches on one bundle.
pub const PATCHES: u64 = 256;
/// Paths at which `irmod run` looks for the inputs of one command. Past it, the command runs uncached.
pub const SEARCHED_PATHS: u64 = 1 << 20;

/// Refuses `found` of `what` if that is more than `limit`.
#[inline]
#[doc(hidden)]
pub fn check(what: &str, found: u64, limit: u64) -> Result<()> {
    if found <= limit { Ok(()) } else { Err(past_the_limit(what, found, limit)) }
}

#[cold]
#[inline(never)]
fn past_the_limit(what: &str, found: u64, limit: u64) -> Error {
    Error::new(ErrorKind::Limit, format_args!("{found} {what} is past the limit of {limit}"))
}

/// Refuses a name that is too long to repeat for each of its uses.
#[inline]
#[doc(hidden)]
pub fn check_op_name(name: &str) -> Result<()> {
    check("bytes in a name", name.len() as u64, OP_NAME_BYTES)
}

#[inline]
pub(crate) fn check_signature(signature: &str) -> Result<()> {
    check("bytes in a signature", signature.len() as u64, SIGNATURE_BYTES)
}

/// Refuses compressed data of `stored` bytes that says that it holds `len`.
#[doc(hidden)]
pub fn check_expansion(len: u64, stored: usize) -> Result<()> {
    check("decompressed bytes", len, EXPANSION * stored as u64)
}

/// Counts the copies that one file asks for. Without it, a long thing that is used many times
/// would take memory as the square of the file's size.
#[derive(Default)]
#[doc(hidden)]
pub struct Copies {
    made: u64,
    file_len: u64,
}

impl Copies {
    pub fn for_file(len: usize) -> Self {
        Self { made: 0, file_len: len as u64 }
    }

    pub fn add(&mut self, bytes: usize) -> Result<()> {
        self.made += bytes as u64;
        check("bytes of copies", self.made, COPIED_BYTES + COPIED_BYTES_PER_BYTE * self.file_len)
    }
}
