//! The index from names to instructions, in shards, so that a look-up reads only one.

use super::sheet::{self, Sheet};
use super::{InstId, Module};
use crate::error::{Error, Result};
use crate::limits;

/// The mean number of symbols in a shard, at most.
#[doc(hidden)]
pub const SHARD_LEN: usize = 256;

// The fields of a symbol. One more record at the end says where the last name stops.
const NAME_START: usize = 0;
const KIND: usize = 1;
const TARGET: usize = 2;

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
pub struct Shard(Sheet<3, 0>);

impl Shard {
    /// Checks all that the accessors rely on.
    pub fn new(sheet: Sheet<3, 0>, module: &Module) -> Result<Self> {
        let sound =
            sheet::divide(sheet.records().map(|it| it.get(NAME_START)), sheet.heap().len() as u64)
                && sheet.records().all(|it| {
                    it.get(KIND) < SymbolKind::ALL.len() as u64
                        && it.get(TARGET) < module.len() as u64
                });
        sound.then_some(Self(sheet)).ok_or_else(|| Error::malformed("a symbol is out of range"))
    }

    fn pack(symbols: &[Symbol<'_>]) -> Result<Self> {
        let mut names = Vec::with_capacity(symbols.iter().map(|symbol| symbol.name.len()).sum());
        let mut records = Vec::with_capacity(symbols.len() + 1);
        for symbol in symbols {
            records.push([names.len() as u64, symbol.kind as u64, symbol.target.position().into()]);
            names.extend_from_slice(symbol.name);
        }
        records.push([names.len() as u64, 0, 0]);
        Sheet::pack(&records, [], &names).map(Self)
    }

    pub fn sheet(&self) -> &Sheet<3, 0> {
        &self.0
    }

    fn len(&self) -> u32 {
        self.0.layout().records - 1
    }

    fn get(&self, row: u32) -> Symbol<'_> {
        let record = self.0.record(row);
        let (start, end) = record.span();
        Symbol {
            name: &self.0.heap()[start as usize..end as usize],
            kind: SymbolKind::ALL[record.get(KIND) as usize],
            target: InstId::at(record.get(TARGET) as u32),
        }
    }

    fn iter(&self) -> impl Iterator<Item = Symbol<'_>> {
        (0..self.len()).map(|row| self.get(row))
    }

    fn find(&self, name: &[u8]) -> Option<Symbol<'_>> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.get(middle).name < name {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        (low < self.len()).then(|| self.get(low)).filter(|symbol| symbol.name == name)
    }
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
    shards.iter().map(|shard| Shard::pack(shard)).collect()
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
            count += shard.len() as usize;
            if Shard::pack(&Vec::from_iter(shard.iter()))?.0 != shard.0 {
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
