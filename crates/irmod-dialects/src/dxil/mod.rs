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
mod comparison;
mod container;
mod dialect;
mod entry_points;
mod expand;
mod format;
mod import;
mod interface;
mod llvm;
mod metadata;
mod names;
mod node;
mod records;
mod requirements;
pub(crate) mod table;

pub use table::schema;

use crate::Plugin;

pub(super) const PLUGIN: Plugin = Plugin::built_in(
    dialect::DIALECT,
    schema,
    &format::Format,
    &table::Importer,
    &requirements::DxilRequirements,
    &comparison::Dxil,
    &interface::DxilReflection,
);
