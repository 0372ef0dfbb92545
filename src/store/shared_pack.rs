//! The body of a *shared pack*, in which `compact` codes modules together as a bundle does.
//!
//! No bytes belong to one module alone. The pack's table gives each an equal share of the body, so
//! that the index can count what is live and what is dead as it does for any pack.

use std::ops::Range;

use bytes::Bytes;
use irmod_core::bundle::coding::{Address, Content, Decoder, PartKind, Parts};
use irmod_core::module::OPAQUE_DIALECT;
use irmod_core::verify;
use irmod_core::wire::Reader;
use twox_hash::XxHash3_64;

use super::bundle::coding::{self, CODED_AS_FILES, Wanted};
use super::listing;
use super::options::Options;
use crate::error::{Error, Result};
use crate::module::{Digest, Module};

/// Fewer modules are smaller each on its own, with the format's preset.
pub(super) const LEAST_MODULES: usize = 16;
/// A larger `.irm` has enough in common with itself, and a get of it should not have to import it.
const LARGEST_IRM_BYTES: usize = 1 << 20;

/// For each module: its part, its slot, its dialect, and a checksum of those and its digest.
const ENTRY_BYTES: usize = 4 + 2 + 2 + 4;
/// For each part: its start, its length, its kind, and a checksum of that kind and its bytes.
const PART_ROW_BYTES: usize = 4 + 4 + 4 + 8;
// Any other kind is a group, and is the number of its vocabulary.
const MODULE_KIND: u32 = u32::MAX;
const VOCABULARY_KIND: u32 = u32::MAX - 1;

/// Those that a part may give as a file, which does not say what it is.
fn file_dialects() -> impl Iterator<Item = &'static str> {
    [OPAQUE_DIALECT].into_iter().chain(CODED_AS_FILES)
}

/// Whether a module belongs in a shared pack. A folder's listings are read too often for that.
pub(super) fn suits(module: &Module) -> bool {
    !listing::is_listing(module) && module.plain_size().is_ok_and(|it| it <= LARGEST_IRM_BYTES)
}

/// The body for some distinct modules. Its length is a multiple of their number.
pub(super) fn encode(modules: &[(Digest, Module)]) -> Result<Vec<u8>> {
    let mut wanted = Vec::new();
    for (digest, module) in modules {
        wanted.push(Wanted { digest: *digest, dialect: &module.header().dialect });
    }
    let mut parts = Vec::new();
    let mut add = |kind, bytes: &[u8]| {
        parts.push((kind, bytes.to_vec()));
        Ok(parts.len() - 1)
    };
    let get = |index: usize| Ok(modules[index].1.clone());
    let placed = coding::write(&wanted, get, &mut add, &Options::new())?;

    let mut body = Vec::new();
    for Wanted { digest, dialect } in wanted {
        let Address { part, slot } = placed[&digest].address;
        let dialect = file_dialects().position(|it| it == dialect).map_or(u16::MAX, |it| it as u16);
        let start = body.len();
        body.extend((part as u32).to_le_bytes());
        body.extend([slot as u16, dialect].map(u16::to_le_bytes).as_flattened());
        body.extend(entry_checksum(&body[start..], digest));
    }
    let mut start = body.len() + parts.len() * PART_ROW_BYTES;
    for (kind, bytes) in &parts {
        let kind = match *kind {
            PartKind::Module => MODULE_KIND,
            PartKind::Vocabulary => VOCABULARY_KIND,
            PartKind::Group { vocabulary } => vocabulary as u32,
        };
        body.extend([start as u32, bytes.len() as u32, kind].map(u32::to_le_bytes).as_flattened());
        body.extend(part_checksum(kind, bytes));
        start += bytes.len();
    }
    body.extend(parts.iter().flat_map(|(_, bytes)| bytes));
    body.resize(body.len().next_multiple_of(modules.len()), 0);
    Ok(body)
}

fn entry_checksum(entry: &[u8], digest: Digest) -> [u8; 4] {
    (XxHash3_64::oneshot(&[entry, digest.as_bytes()].concat()) as u32).to_le_bytes()
}

fn part_checksum(kind: u32, bytes: &[u8]) -> [u8; 8] {
    XxHash3_64::oneshot_with_seed(kind.into(), bytes).to_le_bytes()
}

/// A body that is being read.
pub(super) struct Body {
    pub bytes: Bytes,
    pub module_count: usize,
    /// What is added to its parts' numbers, so that one decoder can keep those of many packs.
    pub first_part: usize,
}

struct Entry {
    address: Address,
    dialect: Option<&'static str>,
}

struct PartRow {
    place: Range<usize>,
    kind: u32,
    checksum: [u8; 8],
}

impl Body {
    /// The module with this index in the pack's table, which gives it `digest`.
    pub fn module(&self, index: usize, digest: Digest, decoder: &Decoder) -> Result<Module> {
        let Entry { address, dialect } = self.entry(index, digest)?;
        let origin = || format!("the module {digest:.12}");
        let module = match (decoder.get(self, address, Some(digest), origin)?, dialect) {
            (Content::Module(module), _) => module,
            (Content::File(file), Some(OPAQUE_DIALECT)) => Module::opaque(file)?,
            (Content::File(file), dialect) => {
                dialect.and_then(verify::built_in).ok_or_else(damaged)?.import(file)?
            }
        };
        if module.digest()? == digest { Ok(module) } else { Err(damaged()) }
    }

    /// Checks all the bytes that a module is decoded from, without decoding it.
    pub fn check(&self, index: usize, digest: Digest) -> Result<()> {
        let part = self.entry(index, digest)?.address.part;
        if let PartKind::Group { vocabulary } = self.kind(part)? {
            self.read(vocabulary, |_| Ok(()))?;
        }
        self.read(part, |_| Ok(()))
    }

    fn entry(&self, index: usize, digest: Digest) -> Result<Entry> {
        let entry = self.bytes.chunks_exact(ENTRY_BYTES).nth(index).ok_or_else(damaged)?;
        let mut reader = Reader(entry);
        let part = self.numbered(u32::from_le_bytes(reader.array()?))?;
        let slot = u16::from_le_bytes(reader.array()?).into();
        let dialect = file_dialects().nth(u16::from_le_bytes(reader.array()?).into());
        if reader.0 != entry_checksum(&entry[..entry.len() - reader.0.len()], digest) {
            return Err(damaged());
        }
        Ok(Entry { address: Address { part, slot }, dialect })
    }

    /// The decoder's number for a part of this pack.
    fn numbered(&self, part: u32) -> Result<usize> {
        let is_possible = (part as usize) < most_parts(self.module_count);
        is_possible.then(|| self.first_part.wrapping_add(part as usize)).ok_or_else(damaged)
    }

    fn part_row(&self, part: usize) -> Result<PartRow> {
        let rows = self.bytes.get(self.module_count * ENTRY_BYTES..).ok_or_else(damaged)?;
        let row = rows.chunks_exact(PART_ROW_BYTES).nth(part.wrapping_sub(self.first_part));
        let mut row = Reader(row.ok_or_else(damaged)?);
        let [start, len, kind] = [row.array()?, row.array()?, row.array()?].map(u32::from_le_bytes);
        let place = start as usize..start.saturating_add(len) as usize;
        Ok(PartRow { place, kind, checksum: row.array()? })
    }
}

/// A module brings at most its own group and vocabulary.
pub(super) fn most_parts(module_count: usize) -> usize {
    2 * module_count
}

impl Parts for Body {
    fn kind(&self, part: usize) -> Result<PartKind> {
        Ok(match self.part_row(part)?.kind {
            MODULE_KIND => PartKind::Module,
            VOCABULARY_KIND => PartKind::Vocabulary,
            vocabulary => PartKind::Group { vocabulary: self.numbered(vocabulary)? },
        })
    }

    fn read<T>(&self, part: usize, parse: impl FnOnce(Bytes) -> Result<T>) -> Result<T> {
        let PartRow { place, kind, checksum } = self.part_row(part)?;
        let bytes =
            self.bytes.get(place).ok_or_else(|| Error::malformed("the pack is truncated"))?;
        if part_checksum(kind, bytes) != checksum {
            return Err(damaged());
        }
        parse(self.bytes.slice_ref(bytes))
    }
}

fn damaged() -> Error {
    Error::malformed("what the module shares with others in its pack is damaged")
}
