//! Which variant each op is, for the *plain* instructions: those that hold only a few small numbers.
//!
//! Most of a VM's instructions are plain. They need no [plan](super::plan), so this is all that a
//! small module costs to match, and all that the loop over a list looks up.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use super::describe::Type;
use crate::module::PLAIN_OPERANDS;

/// One op of a module. Its lazy fields share this, on any thread.
pub(super) struct PlainOp {
    /// The address of the first type that met the op, or 0. Only that type sets `variant`.
    ty: AtomicUsize,
    /// The variant's index, with its number of operands from bit [`INDEX_BITS`] up.
    variant: AtomicU32,
}

const INDEX_BITS: u32 = 24;
/// Out of range, whatever the number of operands.
const NO_VARIANT: u32 = (1 << INDEX_BITS) - 1;

impl PlainOp {
    pub fn new() -> Self {
        Self { ty: 0.into(), variant: NO_VARIANT.into() }
    }

    /// The variant of `ty` that an instruction with so many operands is. Unless that has been learned,
    /// it is out of range, which a `match` on it finds at no further cost.
    #[inline(always)]
    pub fn variant(&self, operands: u32, ty: &Type) -> usize {
        if self.ty.load(Relaxed) != ty.address() {
            return usize::MAX;
        }
        // With another number of operands, high bits are left over.
        let index = u64::from(self.variant.load(Relaxed)) ^ u64::from(operands) << INDEX_BITS;
        index.try_into().unwrap_or(usize::MAX)
    }

    /// Notes the variant that `find` gives, unless the op has been met before. True if it did.
    #[inline]
    pub fn learn(&self, ty: &Type, find: impl FnOnce() -> Option<usize>) -> bool {
        let is_first = self.ty.load(Relaxed) == 0
            && self.ty.compare_exchange(0, ty.address(), Relaxed, Relaxed).is_ok();
        let Some(index) = is_first.then(find).flatten() else { return false };
        let operands = ty.variants[index].fields.len();
        if operands > PLAIN_OPERANDS {
            return false;
        }
        self.variant.store(index as u32 | (operands as u32) << INDEX_BITS, Relaxed);
        true
    }
}
