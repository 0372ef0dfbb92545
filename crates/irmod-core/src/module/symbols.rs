//! The index from names to instructions, in shards, so that a look-up reads only one.

use bytes::Bytes;

use super::{InstId, Module, check_block_size};
use crate::error::{Error, Result};
use crate::limits;
use crate::wire::{Reader, put_bytes, put_number};

/// The mean number of symbols in a shard, at most.
#[doc(hidden)]
pub const SHARD_LEN: usize = 256;

/// A name for an instruction. A name can stand for several, and an instruction can have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct Symbol<'a> {
    /// The name, which native formats do not always keep to UTF-8.
    pub name: &'a [u8],
    /// Who the name is for.
    pub kind: SymbolKind,
    /// The instruction.
    pub target: InstId,
}

impl<'a> Symbol<'a> {
    #[doc(hidden)]
    pub fn new(name: &'a [u8], kind: SymbolKind, target: InstId) -> Self {
        Self { name, kind, target }
    }
}

/// Who a symbol is for. Of several with one name, a look-up prefers them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum SymbolKind {
    /// Where execution can start.
    EntryPoint,
    /// Defined here, for other modules.
    Export,
    /// Defined in another module.
    Import,
    /// A name for people and tools.
    Local,
}

impl SymbolKind {
    /// By the number that files store.
    pub(crate) const ALL: [Self; 4] = [Self::EntryPoint, Self::Export, Self::Import, Self::Local];
}

/// The symbols whose names hash alike, sorted.
#[derive(Clone)]
#[doc(hidden)]
pub struct Shard {
    /// For each symbol, its target and kind as one number, and then its name.
    bytes: Bytes,
    /// Where each symbol starts.
    starts: Vec<u32>,
}

const KIND_BITS: u32 = 2;

impl Shard {
    /// Reads a shard in place, for a module with this many instructions.
    pub(crate) fn read(bytes: Bytes, instructions: usize) -> Result<Self> {
        let mut starts = Vec::with_capacity((bytes.len() / 8).min(2 * SHARD_LEN));
        let mut reader = Reader(&bytes);
        while !reader.0.is_empty() {
            starts.push((bytes.len() - reader.0.len()) as u32);
            if read_symbol(&mut reader)?.target.index() >= instructions {
                return Err(Error::malformed("a symbol is out of range"));
            }
        }
        Ok(Self { bytes, starts })
    }

    pub(crate) fn new(symbols: &[Symbol<'_>]) -> Result<Self> {
        let mut bytes = Vec::with_capacity(symbols.iter().map(|it| it.name.len() + 6).sum());
        let mut starts = Vec::with_capacity(symbols.len());
        for Symbol { name, kind, target } in symbols {
            starts.push(bytes.len() as u32);
            put_number(&mut bytes, u64::from(target.position()) << KIND_BITS | *kind as u64);
            put_bytes(&mut bytes, name);
            check_block_size(bytes.len() as u64)?;
        }
        Ok(Self { bytes: bytes.into(), starts })
    }

    /// The shard as a file holds it.
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn at(&self, start: u32) -> Symbol<'_> {
        read_symbol(&mut Reader(&self.bytes[start as usize..])).expect("it has been read before")
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.starts.iter().map(|&start| self.at(start))
    }

    fn find(&self, name: &[u8]) -> Option<Symbol<'_>> {
        let first = self.starts.partition_point(|&start| self.at(start).name < name);
        Some(self.at(*self.starts.get(first)?)).filter(|symbol| symbol.name == name)
    }
}

#[inline]
fn read_symbol<'a>(reader: &mut Reader<'a>) -> Result<Symbol<'a>> {
    let number = reader.u32()?;
    let kind = SymbolKind::ALL[number as usize % SymbolKind::ALL.len()];
    Ok(Symbol { name: reader.bytes()?, kind, target: InstId::at(number >> KIND_BITS) })
}

/// Builds the index. A symbol that is given twice is kept once.
#[doc(hidden)]
pub fn shard_symbols(mut symbols: Vec<Symbol<'_>>) -> Result<Vec<Shard>> {
    limits::check("symbols", symbols.len() as u64, limits::SYMBOLS)?;
    symbols.sort_unstable();
    symbols.dedup();
    let mut shards = vec![Vec::new(); symbols.len().div_ceil(SHARD_LEN)];
    let count = shards.len();
    for symbol in symbols {
        shards[shard_of(symbol.name, count)].push(symbol);
    }
    shards.iter().map(|shard| Shard::new(shard)).collect()
}

fn shard_of(name: &[u8], shard_count: usize) -> usize {
    if shard_count == 1 {
        return 0;
    }
    let [a, b, c, d, ..] = *blake3::hash(name).as_bytes();
    u32::from_le_bytes([a, b, c, d]) as usize % shard_count
}

impl Module {
    /// The first symbol with this name, in the order of [`SymbolKind`]. Reads one shard of the
    /// index.
    pub fn symbol(&self, name: impl AsRef<[u8]>) -> Result<Option<Symbol<'_>>> {
        if self.shard_count() == 0 {
            return Ok(None);
        }
        let name = name.as_ref();
        Ok(self.shard(shard_of(name, self.shard_count()))?.find(name).map(|it| self.owning(it)))
    }

    fn owning<'a>(&self, symbol: Symbol<'a>) -> Symbol<'a> {
        Symbol { target: symbol.target.owned_by(self.0.owner), ..symbol }
    }

    #[cfg(feature = "text")]
    pub(super) fn targets_of(&self, name: &[u8]) -> Result<Vec<InstId>> {
        let shard = self.shard(shard_of(name, self.shard_count()))?;
        Ok(shard.iter().filter(|symbol| symbol.name == name).map(|it| it.target).collect())
    }

    /// Every symbol, sorted by name.
    pub fn symbols(&self) -> Result<Vec<Symbol<'_>>> {
        let mut symbols = Vec::new();
        for index in 0..self.shard_count() {
            symbols.extend(self.shard(index)?.iter().map(|symbol| self.owning(symbol)));
        }
        symbols.sort();
        Ok(symbols)
    }

    pub(crate) fn shard_count(&self) -> usize {
        self.0.shards.len()
    }

    pub(crate) fn shard(&self, index: usize) -> Result<&Shard> {
        let shard =
            self.part(&self.0.shards[index], |source| source.shard(self, index).map(Box::new));
        shard.map(Box::as_ref)
    }

    /// Whether building the index gives these shards, which are known to be in order.
    pub(super) fn has_canonical_shards(&self) -> Result<bool> {
        let mut count = 0;
        for index in 0..self.shard_count() {
            let shard = self.shard(index)?;
            count += shard.starts.len();
            if Shard::new(&Vec::from_iter(shard.iter()))?.bytes != shard.bytes {
                return Ok(false);
            }
        }
        Ok(count.div_ceil(SHARD_LEN) == self.shard_count())
    }

    /// Checks that a look-up would find every symbol.
    pub(super) fn check_symbols(&self) -> Result<()> {
        for index in 0..self.shard_count() {
            let shard = self.shard(index)?;
            let at_home = |symbol: Symbol<'_>| shard_of(symbol.name, self.shard_count()) == index;
            if !shard.iter().is_sorted_by(|a, b| a < b) || !shard.iter().all(at_home) {
                return Err(Error::malformed(format_args!("symbol shard {index} is out of order")));
            }
        }
        Ok(())
    }
}
