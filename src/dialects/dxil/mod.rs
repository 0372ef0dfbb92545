//! DXIL: signed containers and the table of `dx.op` operations.
//!
//! A container is kept whole, so that its signature holds. The instructions describe it:
//!
//! | Op | Operands | Children |
//! |---|---|---|
//! | `irmod.type` | what follows `dx.op.` in a callee's name: its class and overload | |
//! | `irmod.function` | name, stage, LLVM type, then each function that it calls | its `dx.op` calls |
//! | a `dx.op`, with an `irmod.type` as its type | its arguments after the opcode | |
//!
//! An argument is the bits of a scalar constant, the text of an aggregate one, a reference to
//! another `dx.op` call, or else null.

mod bitstream;
pub(crate) mod comparison;
mod container;
mod expand;
mod import;
mod llvm;
mod metadata;
mod names;
mod records;
pub(crate) mod table;
pub(crate) mod usage;

pub(super) use container::is_other_container;
pub use table::schema;

pub(super) const NATIVE: super::Native = super::Native {
    dialect: "dxil",
    matches: container::matches,
    import: import::import,
    export: import::export,
};
