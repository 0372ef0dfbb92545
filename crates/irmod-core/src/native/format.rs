//! What a dialect with files of its own has to implement.

use std::io::{self, Read, Write};

use bytes::Bytes;

use crate::error::{Error, Result};
use crate::module::{Inst, Module, Op};
use crate::schema::{EnumDef, OpDef, OperandDef, Schema, Table};

/// A dialect's own file format. [`Schema::with_native_format`] gives it to the dialect's schema.
///
/// Only the first three methods are required.
pub trait NativeFormat: Send + Sync {
    /// Whether a file is meant to be of this format. `start` is its first 4 KiB, or all of it.
    fn matches(&self, start: &[u8]) -> bool;

    /// Makes a module from which [`export`](Self::export) gives this file again, byte for byte.
    /// irmod checks that, and refuses the file otherwise.
    fn import(&self, file: &Bytes, naming: Naming<'_>) -> Result<Module>;

    /// Writes the file for a module that was imported, built or edited.
    fn export(&self, module: &Module, schema: &Schema, out: &mut dyn Write) -> Result<()>;

    /// The endings of file names, such as `spv`. In a folder, a damaged file with one of these is
    /// reported, and not skipped.
    fn extensions(&self) -> &[&str] {
        &[]
    }

    /// Whether each file with one of its [`extensions`](Self::extensions) is meant as a module, and
    /// never is a [`lookalike`](Self::lookalike). A search of a folder then need not open it.
    fn owns_extensions(&self) -> bool {
        false
    }

    /// If a sound file [`matches`](Self::matches) but holds something else, what that is. A
    ///  search of a folder passes it over. `rest` is what follows `start`.
    fn lookalike(&self, _start: &[u8], _rest: &mut dyn Read) -> io::Result<Option<&'static str>> {
        Ok(None)
    }

    /// If a file does not match but is often mistaken for one that does, what it is and what to do,
    /// as in "SPIR-V assembly; `spirv-as` assembles it".
    fn near_miss(&self, _start: &[u8]) -> Option<&'static str> {
        None
    }

    /// Why `release` would not load the module's file as it is, which a migration cannot change. By
    /// default, that is each op that it lacks or numbers otherwise.
    fn refusals(&self, module: &Module, _schema: &Schema, release: &Table) -> Result<Vec<String>> {
        let mut problems = Vec::from_iter(module.version_problem(release));
        for (stored, op, _) in module.resolve_ops(release)?.ops() {
            match op.known() {
                None => problems.push(format!("`{stored}` is missing")),
                Some(op) if op.id() != stored.id => {
                    problems.push(format!("`{stored}` has another ID"));
                }
                Some(_) => {}
            }
        }
        Ok(problems)
    }

    /// Succeeds if the module's instructions mean something without its attachments, so that they
    /// can be [migrated alone](crate::Migrator::migrate_ir).
    fn check_ir_stands_alone(&self, module: &Module) -> Result<()> {
        let dialect = &module.header().dialect;
        Err(Error::invalid(format_args!("a {dialect} module has no container to leave behind")))
    }

    /// Whether an operand that the schema lists is one in the model too. A result's ID is not.
    fn stores(&self, _operand: &OperandDef) -> bool {
        true
    }

    /// Whether one listed operand may stand for several, as a wide number does for its words.
    fn has_compound_operands(&self) -> bool {
        false
    }

    /// How the text form spells all literals of an op, if the schema does not show that.
    fn notation_of_op(&self, _op: &OpDef) -> Option<Notation<'static>> {
        None
    }

    /// What [`Notation::OfType`] stands for in a constant of this type.
    fn notation_of_type(&self, _ty: Inst<'_, Op<'_>>) -> Notation<'static> {
        Notation::Bits
    }

    /// Whether an operand is a number whose names depend on the rest of its instruction, as that of a
    /// SPIR-V extended instruction depends on its set.
    fn names_by_instruction(&self, _operand: &OperandDef) -> bool {
        false
    }

    /// The kind and the name of such a number. The text form spells it `kind.name`.
    fn name_in(
        &self,
        _inst: Inst<'_, Op<'_>>,
        _value: u32,
    ) -> Option<(&'static str, &'static str)> {
        None
    }

    /// The number that has this kind and name.
    fn value_named(&self, _kind: &str, _name: &str) -> Option<u32> {
        None
    }
}

/// Where an importer finds the names of ops.
#[derive(Clone, Copy, Debug)]
pub struct Naming<'a> {
    /// The dialect's history. [`Schema::sole_meaning`] names an ID that never had two meanings.
    pub schema: &'a Schema,
    /// Settles the IDs that the history cannot, as that release would. Such names are never stored.
    pub reader: Option<&'a Table>,
}

/// How the text form spells a literal.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Notation<'t> {
    /// Nothing is known of it.
    Bits,
    /// A number from 0.
    Unsigned,
    /// A number in two's complement.
    Signed,
    /// The bits of an `f32`.
    Float32,
    /// The bits of an `f64`.
    Float64,
    /// `true` or `false`.
    Bool,
    /// The names of these values.
    Enum(&'t EnumDef),
    /// Whichever suits the instruction's type.
    OfType,
    /// The name that [`NativeFormat::name_in`] gives it.
    ByInstruction,
}
