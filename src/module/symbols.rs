//! The index from names to instructions, in shards, so that a look-up reads only one.

use serde::{Deserialize, Serialize};

use super::columns::{Columns, Values};
use super::{InstId, Module};
use crate::error::{Error, Result};
use crate::limits;

/// The mean number of symbols in a shard, at most.
pub(crate) const SHARD_LEN: usize = 128;

const KIND: usize = 0;
const TARGET: usize = 1;
const NAME_OFFSETS: usize = 2;

/// A name for an instruction. A name can stand for several, and an instruction can have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol<'a> {
    /// The name, which native formats do not always keep to UTF-8.
    pub name: &'a [u8],
    /// Who the name is for.
    pub kind: SymbolKind,
    /// The instruction.
    pub target: InstId,
}

/// Who a symbol is for. Of several with one name, a look-up prefers them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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
pub(crate) struct Shard(Columns<3>);

impl Shard {
    /// Checks all that the accessors rely on.
    pub fn new(columns: Columns<3>, module: &Module) -> Result<Self> {
        let len = columns.len(KIND);
        let sound = columns.len(TARGET) == len
            && columns.len(NAME_OFFSETS).checked_sub(1) == Some(len)
            && columns.at_most(KIND, SymbolKind::ALL.len() as u64 - 1)
            && columns.all(TARGET, |target| target < module.len() as u64)
            && columns.divides(NAME_OFFSETS, columns.heap().len() as u64);
        sound.then_some(Self(columns)).ok_or_else(|| Error::malformed("a symbol is out of range"))
    }

    fn pack<'a>(symbols: impl Iterator<Item = Symbol<'a>>) -> Result<Self> {
        let (mut kinds, mut targets, mut offsets, mut names) = (vec![], vec![], vec![0], vec![]);
        for symbol in symbols {
            kinds.push(symbol.kind as u32);
            targets.push(symbol.target.0);
            names.extend_from_slice(symbol.name);
            offsets.push(names.len() as u64);
        }
        let columns = [Values::U32(&kinds), Values::U32(&targets), Values::U64(&offsets)];
        Columns::pack(columns, &names).map(Self)
    }

    pub fn columns(&self) -> &Columns<3> {
        &self.0
    }

    fn get(&self, row: u32) -> Symbol<'_> {
        Symbol {
            name: self.0.slice(NAME_OFFSETS, row),
            kind: SymbolKind::ALL[self.0.get(KIND, row) as usize],
            target: InstId(self.0.get(TARGET, row) as u32),
        }
    }

    fn iter(&self) -> impl Iterator<Item = Symbol<'_>> {
        (0..self.0.len(KIND)).map(|row| self.get(row))
    }

    fn find(&self, name: &[u8]) -> Option<Symbol<'_>> {
        let (mut low, mut high) = (0, self.0.len(KIND));
        while low < high {
            let middle = low.midpoint(high);
            if self.0.slice(NAME_OFFSETS, middle) < name {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        (low < self.0.len(KIND)).then(|| self.get(low)).filter(|symbol| symbol.name == name)
    }
}

/// Builds the index. A symbol that is given twice is kept once.
pub(crate) fn shard_symbols(mut symbols: Vec<Symbol<'_>>) -> Result<Vec<Shard>> {
    limits::check("symbols", symbols.len() as u64, limits::SYMBOLS)?;
    symbols.sort_unstable();
    symbols.dedup();
    let mut shards = vec![Vec::new(); symbols.len().div_ceil(SHARD_LEN)];
    let count = shards.len();
    for symbol in symbols {
        shards[shard_of(symbol.name, count)].push(symbol);
    }
    shards.into_iter().map(|shard| Shard::pack(shard.into_iter())).collect()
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
        Ok(self.shard(shard_of(name, self.shard_count()))?.find(name))
    }

    pub(super) fn targets_of(&self, name: &[u8]) -> Result<Vec<InstId>> {
        let shard = self.shard(shard_of(name, self.shard_count()))?;
        Ok(shard.iter().filter(|symbol| symbol.name == name).map(|it| it.target).collect())
    }

    /// Every symbol, sorted by name.
    pub fn symbols(&self) -> Result<Vec<Symbol<'_>>> {
        let mut symbols = Vec::new();
        for index in 0..self.shard_count() {
            symbols.extend(self.shard(index)?.iter());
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
