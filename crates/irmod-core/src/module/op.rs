//! Ops as a file names them, and as a reader sees them.

use std::fmt;
use std::ops::Range;

use crate::error::Result;
use crate::limits;
use crate::schema::{OpDef, Table, preset_names};

/// An instruction's op, under the reader's table.
#[derive(Clone, Copy, Debug)]
pub enum Op<'t> {
    /// The reader has this op, with the same meaning of its operands.
    Known(&'t OpDef),
    /// The reader lacks it. [`Inst::stored_op`](super::Inst::stored_op) says what it is, and the
    /// rest of the instruction reads as usual.
    Unrecognized,
}

impl<'t> Op<'t> {
    /// The reader's definition, if it has one.
    #[inline]
    pub fn known(self) -> Option<&'t OpDef> {
        match self {
            Self::Known(op) => Some(op),
            Self::Unrecognized => None,
        }
    }
}

/// An op as a module stores it, whatever the reader knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct StoredOp<'a> {
    /// The stable name. It is absent if the op came from a native file that did not settle it.
    pub name: Option<&'a str>,
    /// The op's number in the writer's native format.
    pub id: Option<u32>,
    /// Rises each time that the operands change meaning.
    pub revision: u32,
    /// The operands are native words that were not decoded, so no reader may take them for the
    /// op's own.
    pub raw: bool,
    /// What the writer called each operand and its kind, as in `index:u32,name:string`. The ops of a
    /// derived type have one, unless they have no operands.
    pub signature: Option<&'a str>,
}

impl<'a> StoredOp<'a> {
    /// How a module stores an op of a table.
    pub fn of(op: &'a OpDef) -> Self {
        let Some(signature) = op.signature.as_deref() else {
            return Self::new(Some(op.stable_name()), op.id(), op.revision());
        };
        let signature = Some(signature).filter(|it| !it.is_empty());
        Self { signature, ..Self::new(Some(op.name()), None, 0) }
    }

    /// An op that is in no table, or not in the one at hand.
    pub fn new(name: Option<&'a str>, id: Option<u32>, revision: u32) -> Self {
        Self { name, id, revision, raw: false, signature: None }
    }

    /// An op of which a native file gives only the ID.
    pub fn unnamed(id: u32) -> Self {
        Self::new(None, Some(id), 0)
    }

    /// The op that `table` has for this one, if it means the same. `producer` wrote the module.
    #[inline]
    #[doc(hidden)]
    pub fn resolve<'t>(self, table: &'t Table, producer: Option<&str>) -> Option<&'t OpDef> {
        match self.name {
            _ if self.raw => None,
            Some(_) => self.resolve_name(table),
            // A bare ID means something only in the table of the release that wrote it.
            None if producer == Some(table.release()) => table.by_id(self.id?),
            None => None,
        }
    }

    /// The op with this name, revision and signature, even if this one is raw.
    #[inline]
    #[doc(hidden)]
    pub fn resolve_name(self, table: &Table) -> Option<&OpDef> {
        table.by_stored_name(self.name?).filter(|known| self.has_operands_of(known))
    }

    #[inline]
    fn has_operands_of(self, known: &OpDef) -> bool {
        let own = StoredOp::of(known);
        let has_signature = match (self.signature, &known.signature) {
            // A schema that was written by hand may list the ops of derived types too.
            (Some(signature), None) => signature == known.op.signature(),
            _ => self.signature == own.signature,
        };
        self.revision == own.revision && has_signature
    }
}

/// The stable name, or else `#` and the ID.
impl fmt::Display for StoredOp<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.name, self.id) {
            (Some(name), _) => write!(f, "{}", name.escape_debug()),
            (None, Some(id)) => write!(f, "#{id}"),
            (None, None) => f.write_str("#?"),
        }
    }
}

/// The ops that a module uses. Instructions hold an index into it.
#[derive(Clone, Default)]
#[doc(hidden)]
pub struct OpList {
    names: String,
    entries: Vec<Entry>,
}

#[derive(Clone)]
struct Entry {
    /// Where it is in the list's names. Empty if the op has none, or has a preset one.
    name: Range<u32>,
    /// Where the signature, which follows the name, ends.
    signature_end: u32,
    /// Whether the op has the preset name for its ID, and there is nothing more to say of it.
    is_preset: bool,
    id: Option<u32>,
    revision: u32,
    raw: bool,
    count: u32,
}

impl OpList {
    pub const EMPTY: Self = Self { names: String::new(), entries: Vec::new() };

    pub fn with_capacity(ops: usize, name_bytes: usize) -> Self {
        Self { names: String::with_capacity(name_bytes), entries: Vec::with_capacity(ops) }
    }

    /// The canonical list for ops with their counts: sorted, with no op unused or listed twice.
    /// Also gives the index in it of each op that went in.
    pub fn canonical<'a>(ops: impl Iterator<Item = (StoredOp<'a>, u32)>) -> (Self, Vec<u32>) {
        let mut indexes = Vec::with_capacity(ops.size_hint().0);
        let mut used = Vec::with_capacity(indexes.capacity().min(64));
        for (position, (op, count)) in ops.enumerate() {
            indexes.push(0);
            if count > 0 {
                used.push((op, count, position));
            }
        }
        // The start of a name decides nearly every comparison, and is quickest as a number.
        let mut order: Vec<_> = used.iter().map(|(op, ..)| name_prefix(*op)).zip(0..).collect();
        let op_of = |&(_, index): &(u128, usize)| used[index].0;
        order.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| op_of(a).cmp(&op_of(b))));
        let text_len =
            |op: &StoredOp<'_>| op.signature.map_or(0, str::len) + op.name.map_or(0, str::len);
        let mut list =
            Self::with_capacity(used.len(), used.iter().map(|(op, ..)| text_len(op)).sum());
        for equal in order.chunk_by(|a, b| a.0 == b.0 && op_of(a) == op_of(b)) {
            let equal_ops = || equal.iter().map(|&(_, index)| used[index]);
            let index = list.push(op_of(&equal[0]), equal_ops().map(|(_, count, _)| count).sum());
            equal_ops().for_each(|(_, _, position)| indexes[position] = index);
        }
        (list, indexes)
    }

    #[inline]
    pub fn push(&mut self, op: StoredOp<'_>, count: u32) -> u32 {
        let StoredOp { name, id, revision, raw, signature } = op;
        let has_preset_name = name.is_some() && name == id.and_then(preset_names::get);
        let is_preset = has_preset_name && revision == 0 && !raw && signature.is_none();
        let start = self.names.len() as u32;
        self.names.push_str(name.filter(|_| !is_preset).unwrap_or_default());
        let name = start..self.names.len() as u32;
        self.names.push_str(signature.unwrap_or_default());
        let signature_end = self.names.len() as u32;
        self.entries.push(Entry { name, signature_end, is_preset, id, revision, raw, count });
        self.entries.len() as u32 - 1
    }

    /// Adds the op that has the preset name for this ID, if there is one.
    #[inline]
    pub(crate) fn push_preset(&mut self, id: u32, count: u32) -> Option<()> {
        preset_names::get(id)?;
        let id = Some(id);
        self.entries.push(Entry {
            name: 0..0,
            signature_end: 0,
            is_preset: true,
            id,
            revision: 0,
            raw: false,
            count,
        });
        Some(())
    }

    /// Refuses too many ops, and a name or a signature that is too long. No preset name is.
    pub(crate) fn check_limits(&self) -> Result<()> {
        limits::check("distinct ops", self.len() as u64, limits::OPS)?;
        for index in (0..self.len()).filter(|&index| !self.entries[index].is_preset) {
            let op = self.get(index);
            op.name.map_or(Ok(()), limits::check_op_name)?;
            op.signature.map_or(Ok(()), limits::check_signature)?;
        }
        Ok(())
    }

    /// The op that has this name, and nothing else.
    pub(crate) fn find_name(&self, name: &str) -> Option<usize> {
        let wanted = StoredOp::new(Some(name), None, 0);
        let may_be = |index: &usize| self.entries[*index].name.len() == name.len();
        (0..self.len()).filter(may_be).find(|&index| self.get(index) == wanted)
    }

    /// The ID of an op that its preset name says all about.
    #[inline]
    pub(crate) fn preset_id(&self, index: usize) -> Option<u32> {
        let entry = &self.entries[index];
        entry.id.filter(|_| entry.is_preset)
    }

    /// Like [`StoredOp::resolve`], with no hashing for a preset name.
    #[inline]
    pub(crate) fn resolve<'t>(
        &self,
        index: usize,
        table: &'t Table,
        producer: Option<&str>,
    ) -> Option<&'t OpDef> {
        match self.preset_id(index) {
            Some(id) => table.by_preset_name(id).filter(|known| known.revision() == 0),
            None => self.get(index).resolve(table, producer),
        }
    }

    #[expect(clippy::len_without_is_empty, reason = "nothing asks")]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> StoredOp<'_> {
        let Entry { ref name, signature_end, id, revision, raw, .. } = self.entries[index];
        let signature = (name.end < signature_end)
            .then(|| &self.names[name.end as usize..signature_end as usize]);
        let name = match self.preset_id(index) {
            Some(id) => preset_names::get(id),
            None if name.is_empty() => None,
            None => Some(&self.names[name.start as usize..name.end as usize]),
        };
        StoredOp { name, id, revision, raw, signature }
    }

    #[inline]
    pub fn count(&self, index: usize) -> u32 {
        self.entries[index].count
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (StoredOp<'_>, u32)> {
        self.entries.iter().enumerate().map(|(index, entry)| (self.get(index), entry.count))
    }

    /// The bytes in all the names and signatures that are not preset.
    pub(crate) fn text_len(&self) -> usize {
        self.names.len()
    }

    pub fn instruction_count(&self) -> u32 {
        self.entries.iter().map(|entry| entry.count).sum()
    }
}

/// A number that never orders two ops otherwise than their names do.
fn name_prefix(op: StoredOp<'_>) -> u128 {
    let name = op.name.unwrap_or_default().as_bytes();
    let mut prefix = [0; 16];
    let len = name.len().min(prefix.len());
    prefix[..len].copy_from_slice(&name[..len]);
    u128::from_be_bytes(prefix)
}
