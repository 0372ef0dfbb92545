//! Going through a module's instructions in the order in which a value needs them.

use std::fmt;
use std::sync::Arc;

use super::depth::Depth;
use super::describe::Type;
use super::label::LabelledList;
use super::plan::{Integers, Slot, Source};
use crate::error::{Error, ErrorKind, Result};
use crate::module::{BLOCK_LEN, Entries, Entry, Module, Numbers, Operand, PLAIN_OPERANDS};

/// Reads values that may borrow for `'a`, from a module that is at hand for `'m`.
pub struct Reader<'a, 'm> {
    pub(super) source: &'m Arc<Source>,
    origin: Origin<'a>,
    /// The instructions from position `next`, which is nearly always the one that is wanted.
    entries: Entries<'m>,
    next: u32,
    pub(super) scope: Scope,
    /// Where the descendants of the last instruction that was left end.
    pub(super) last_end: u32,
    /// How many more instructions may be read. Without it, references that share their targets
    /// could stand for a value of any size.
    pub(super) budget: u32,
    pub(super) depth: Depth,
    pub(super) list_op: Option<usize>,
    pub(super) labelled: Option<LabelledList>,
    pub(super) failure: Failure,
}

/// Where strings and bytes can be borrowed from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Module(&'a Module),
    /// The module reads a copy of these bytes.
    Copied {
        original: &'a [u8],
        copy_address: usize,
    },
    Nowhere,
}

/// The instruction whose operand is being read.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    /// The position after its own, where its descendants start.
    pub start: u32,
    pub end: u32,
    pub slot: Slot,
}

/// What is known of the error that is on its way out.
#[derive(Clone, Copy, Default)]
pub(super) struct Failure {
    /// It comes of a change to the types, so an enum may take the instruction as unknown.
    pub is_mismatch: bool,
    pub names_its_field: bool,
}

impl<'a, 'm> Reader<'a, 'm> {
    pub(super) fn of_whole(source: &'m Arc<Source>, origin: Origin<'a>) -> Result<Self> {
        let module = &source.module;
        let not_one_value = || module.blame(Error::malformed("the module does not hold one value"));
        if module.is_empty() {
            return Err(not_one_value());
        }
        let scope = Scope { start: 0, end: module.len() as u32, slot: Slot::default() };
        let reader = Self::new(source, origin, scope, 0)?;
        let root = reader.entries.clone().next().ok_or_else(not_one_value)?;
        if root.descendants() == scope.end - 1 { Ok(reader) } else { Err(not_one_value()) }
    }

    /// Starts at the instruction at `position`, for an operand in `scope`.
    pub(super) fn new(
        source: &'m Arc<Source>,
        origin: Origin<'a>,
        scope: Scope,
        position: u32,
    ) -> Result<Self> {
        Ok(Self {
            source,
            origin,
            entries: entries_from(&source.module, position)?,
            next: position,
            scope,
            last_end: 0,
            budget: scope.end - scope.start,
            depth: Depth::new(),
            list_op: source.list_op,
            labelled: None,
            failure: Failure::default(),
        })
    }

    /// `position` is in the module.
    #[inline(always)]
    pub(super) fn entry_at(&mut self, position: u32) -> Result<Entry<'m>> {
        let is_next = position == self.next;
        self.next = position + 1;
        if is_next && let Some(entry) = self.entries.next_at_hand() {
            return Ok(entry);
        }
        std::hint::cold_path();
        self.seek(position)?;
        Ok(self.entries.next_at_hand().expect("the position is in its block"))
    }

    /// Like [`Entries::take_plain`] from `position`, within the scope. Gives the position of the next.
    #[inline(always)]
    pub(super) fn take_plain(
        &mut self,
        position: u32,
        ty: &Type,
        take: impl FnMut(usize, [i64; PLAIN_OPERANDS]) -> bool,
    ) -> Result<u32> {
        if position != self.next {
            self.seek(position)?;
        }
        let plain_ops = &self.source.plain_ops[..];
        let variant_of = |op: usize, operands| plain_ops[op].variant(operands, ty);
        let most = self.budget.min(self.scope.end - position);
        let taken = self.entries.take_plain(most, variant_of, take);
        self.budget -= taken;
        self.next = position + taken;
        Ok(self.next)
    }

    /// The instruction that [`entry_at`](Self::entry_at) would give with no seeking.
    #[inline(always)]
    pub(super) fn peek(&self) -> Option<Entry<'m>> {
        self.entries.clone().next_at_hand()
    }

    #[inline(never)]
    fn seek(&mut self, position: u32) -> Result<()> {
        // After an error, nothing is at hand.
        let next = std::mem::replace(&mut self.next, u32::MAX);
        self.entries = entries_from(&self.source.module, position)?;
        self.next = next;
        Ok(())
    }

    /// Makes the target of `operand` the scope, and gives it with the scope to go back to.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn enter(&mut self, operand: Operand<'_>) -> Result<(Entry<'m>, Scope)> {
        let outer = self.scope;
        let position = match operand {
            Operand::Ref(target) if (outer.start..outer.end).contains(&target.position()) => {
                target.position()
            }
            _ => return Err(unexpected(operand, "a reference to a descendant")),
        };
        let entry = self.entry_at(position)?;
        let start = position + 1;
        let descendants = entry.descendants();
        if descendants > outer.end - start || self.budget == 0 {
            return Err(not_a_tree(position));
        }
        self.budget -= 1;
        if descendants > 0 {
            self.depth.descend()?;
        }
        self.scope.start = start;
        self.scope.end = start + descendants;
        Ok((entry, outer))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn leave(&mut self, outer: Scope) {
        if self.scope.end > self.scope.start {
            self.depth.ascend();
        }
        self.last_end = self.scope.end;
        self.scope = outer;
    }

    /// Counts the target of `operand` and its descendants as read, and gives where they end.
    #[inline]
    pub(super) fn skip(&mut self, operand: Operand<'_>) -> Result<u32> {
        let (_, outer) = self.enter(operand)?;
        self.spend_descendants()?;
        self.leave(outer);
        Ok(self.last_end)
    }

    /// Counts the scope's descendants as read.
    #[inline]
    pub(super) fn spend_descendants(&mut self) -> Result<()> {
        let left = self.budget.checked_sub(self.scope.end - self.scope.start);
        self.budget = left.ok_or_else(|| not_a_tree(self.scope.start - 1))?;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn integers(&self) -> Integers {
        self.scope.slot.integers
    }

    /// The bytes of an operand in the scope, for as long as their origin lives. None if they are not
    /// in it as they are, as when the file is compressed.
    pub(super) fn borrow(&self, bytes: &[u8]) -> Option<&'a [u8]> {
        let (whole, address) = match self.origin {
            _ if bytes.is_empty() => return Some(&[]),
            Origin::Copied { original, copy_address } => (original, copy_address),
            Origin::Module(module) => {
                let block = module.block((self.scope.start as usize - 1) / BLOCK_LEN).ok()?;
                (block.bytes(), block.bytes().as_ptr().addr())
            }
            Origin::Nowhere => return None,
        };
        whole.get(bytes.as_ptr().addr().checked_sub(address)?..)?.get(..bytes.len())
    }

    /// Reads a value that must not borrow from the module.
    pub fn without_lending<T>(&mut self, read: impl FnOnce(&mut Reader<'static, 'm>) -> T) -> T {
        let mut inner = Reader {
            origin: Origin::Nowhere,
            entries: self.entries.clone(),
            labelled: self.labelled.take(),
            ..*self
        };
        let value = read(&mut inner);
        *self = Reader { origin: self.origin, ..inner };
        value
    }

    /// An error that comes of a change to the types.
    #[cold]
    pub fn mismatch(&mut self, cause: impl fmt::Display) -> Error {
        self.failure.is_mismatch = true;
        Error::new(ErrorKind::Incompatible, cause)
    }
}

fn entries_from(module: &Module, position: u32) -> Result<Entries<'_>> {
    let block = module.block(position as usize / BLOCK_LEN)?;
    Ok(block.entries_in(position % BLOCK_LEN as u32, block.len()))
}

#[inline]
pub(super) fn numbers_in(operand: Operand<'_>, integers: Integers) -> Result<Numbers<'_>> {
    let numbers = match integers {
        Integers::Bytes => operand.bytes().map(Numbers::of_bytes),
        _ => operand.bytes().and_then(Numbers::read),
    };
    numbers.ok_or_else(|| unexpected(operand, "a list of numbers"))
}

/// For an operand that is not what its signature says.
#[cold]
pub(super) fn unexpected(found: Operand<'_>, expected: &str) -> Error {
    Error::malformed(format_args!("the module has {} in place of {expected}", found.describe()))
}

/// For a sound value that its field cannot hold.
#[cold]
pub(super) fn misfit(cause: impl fmt::Display) -> Error {
    Error::new(ErrorKind::Incompatible, cause)
}

#[cold]
fn not_a_tree(position: u32) -> Error {
    Error::malformed(format_args!("instruction {position} is not part of one value alone"))
}
