//! Operands, and the numbers by which they refer to instructions.

use std::ffi::c_void;

use irmod::{InstId, Operand};

use crate::argument;
use crate::status::{Failure, Result};

/// An instruction. In a view, this is its position in preorder, from 0.
pub type irmod_id = u32;

/// No instruction, as for the parent of a root.
pub const IRMOD_NO_ID: irmod_id = 0xFFFF_FFFF;

/// One of `IRMOD_OPERAND_*`.
pub type irmod_operand_kind = u32;

/// A reference to nothing.
pub const IRMOD_OPERAND_NULL: irmod_operand_kind = 0;
/// Another instruction, earlier or later.
pub const IRMOD_OPERAND_REF: irmod_operand_kind = 1;
/// A number. A signed one is in two's complement, and a float is its bits.
pub const IRMOD_OPERAND_LITERAL: irmod_operand_kind = 2;
/// A string or a blob.
pub const IRMOD_OPERAND_BYTES: irmod_operand_kind = 3;

/// One operand. It describes itself, so those of an unknown op can be read too.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct irmod_operand {
    /// Which of the other fields count.
    pub kind: irmod_operand_kind,
    /// For `IRMOD_OPERAND_REF`.
    pub target: irmod_id,
    /// For `IRMOD_OPERAND_LITERAL`.
    pub literal: u64,
    /// For `IRMOD_OPERAND_BYTES`. No zero follows them. From a view, they last as long as it does.
    pub data: *const c_void,
    /// The number of those bytes.
    pub size: usize,
}

impl From<Operand<'_>> for irmod_operand {
    #[inline]
    fn from(operand: Operand<'_>) -> Self {
        let null = Self { target: IRMOD_NO_ID, ..Self::default() };
        match operand {
            Operand::Null => null,
            Operand::Ref(id) => Self { kind: IRMOD_OPERAND_REF, target: id.position(), ..null },
            Operand::Literal(literal) => Self { kind: IRMOD_OPERAND_LITERAL, literal, ..null },
            Operand::Bytes(bytes) => {
                let data = bytes.as_ptr().cast();
                Self { kind: IRMOD_OPERAND_BYTES, data, size: bytes.len(), ..null }
            }
        }
    }
}

impl irmod_operand {
    /// `check_target` refuses a reference to what is not there.
    ///
    /// # Safety
    ///
    /// The fields are as the header says.
    pub(super) unsafe fn as_operand(
        &self,
        check_target: impl FnOnce(irmod_id) -> Result<InstId>,
    ) -> Result<Operand<'_>> {
        Ok(match self.kind {
            IRMOD_OPERAND_NULL => Operand::Null,
            IRMOD_OPERAND_REF => Operand::Ref(check_target(self.target)?),
            IRMOD_OPERAND_LITERAL => Operand::Literal(self.literal),
            IRMOD_OPERAND_BYTES => {
                // SAFETY: by the caller's word.
                Operand::Bytes(unsafe { argument::slice(self.data.cast(), self.size, "data") }?)
            }
            kind => return Err(Failure::invalid(format!("{kind} is no kind of operand"))),
        })
    }
}
