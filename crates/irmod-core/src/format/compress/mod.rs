//! The compressed form: one codec over the instruction model, for every dialect, and then zstd.
//!
//! The codec's aim is that similar code gives equal bytes, which zstd then finds. So it writes an
//! instruction's shape in place of its counts, and a reference as a distance or as "the third thing
//! from outside that this function used", in place of a position.

mod decode;
mod encode;
mod frame;
mod native_ids;
mod pointers;
pub(super) mod preset;
mod references;
mod shapes;
mod shared;
mod streams;
mod symbols;
#[cfg_attr(not(feature = "zstd"), path = "no_zstd.rs")]
mod zstd;

#[cfg(feature = "zstd")]
pub(crate) use self::zstd::DecodingDictionary;
pub use self::zstd::Dictionary;
pub(crate) use self::zstd::check_available;
pub(crate) use decode::Decoded;
#[cfg(feature = "zstd")]
pub(crate) use frame::unpack_prepared;
pub use frame::{Effort, pack, pack_pieces, pack_prepared, unpack, unpack_frame, unpack_with};
pub use shared::{Coded, Vocabulary};

use crate::error::Result;
use crate::module::Module;
use crate::wire::Reader;
use shapes::Shapes;

/// A module with fewer instructions has its streams interleaved.
const COLUMNS_FROM: usize = 1000;

/// The section that holds the instructions and the symbols.
pub(super) fn encode(module: &Module, effort: Effort) -> Result<Vec<u8>> {
    let (shapes, codes) = Shapes::of(module)?;
    let mut table = Vec::new();
    shapes.write(&mut table);
    let streams = streams::Writers::new(module.len() < COLUMNS_FROM);
    let mut pieces =
        encode::instructions(module, &shapes, &codes, module.op_list().len(), streams)?
            .into_pieces();
    pieces[0].splice(..0, table);
    frame::pack_section(&pieces, effort)
}

/// The blocks and shards of `module`, from the content of that section.
pub(super) fn decode(code: &[u8], module: &Module) -> Result<Decoded> {
    let mut reader = Reader(code);
    let shapes = Shapes::read(&mut reader, module.op_list().len())?;
    decode::instructions(streams::Readers::new(reader)?, &shapes, module)
}
