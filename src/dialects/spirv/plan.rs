//! How to decode each opcode, worked out from the grammar when it is first met.

use std::sync::{LazyLock, OnceLock};

use crate::dialects::Naming;
use crate::schema::{EnumDef, OpDef, OperandDef, Quantifier, Table};

#[derive(Clone, Copy)]
pub(super) enum Kind<'s> {
    Id,
    Word,
    String,
    Enum(&'s EnumDef),
    IdThenWord,
    /// A case of `OpSwitch`: a literal as wide as the selector, and a label.
    Case,
    /// An instruction of an extended set, which decides what the remaining words are.
    ExtendedOp,
    /// The opcode in `OpSpecConstantOp`, likewise.
    NestedOp,
    /// The grammar does not explain the words from here on.
    Unexplained,
}

pub(super) struct Plan<'s> {
    pub op: &'s OpDef,
    pub table: &'s Table,
    pub has_type: bool,
    pub has_result: bool,
    /// Each operand after those two, and whether it repeats.
    pub operands: Vec<(Kind<'s>, bool)>,
}

pub(super) struct Plans<'s> {
    naming: Naming<'s>,
    by_opcode: Vec<OnceLock<Option<Box<Plan<'s>>>>>,
}

impl<'s> Plans<'s> {
    /// Runs `job` with the plans for `naming`. Those of the built-in schema are kept between calls.
    pub fn with<T>(naming: Naming<'_>, job: impl FnOnce(&Plans<'_>) -> T) -> T {
        static BUILT_IN: LazyLock<Plans<'static>> =
            LazyLock::new(|| Plans::new(Naming { schema: super::schema(), reader: None }));
        match naming.reader.is_none() && std::ptr::eq(naming.schema, super::schema()) {
            true => job(&BUILT_IN),
            false => job(&Plans::new(naming)),
        }
    }

    fn new(naming: Naming<'s>) -> Self {
        let tables = naming.reader.into_iter().chain([naming.schema.latest()]);
        let last = tables.flat_map(Table::ops).filter_map(OpDef::id).max().unwrap_or(0);
        Self { naming, by_opcode: (0..=last.min(0xffff)).map(|_| OnceLock::new()).collect() }
    }

    /// None for an opcode that is unknown, or has had two meanings.
    #[inline]
    pub fn get(&self, opcode: u32) -> Option<&Plan<'s>> {
        self.by_opcode.get(opcode as usize)?.get_or_init(|| self.make(opcode)).as_deref()
    }

    fn make(&self, opcode: u32) -> Option<Box<Plan<'s>>> {
        let Naming { schema, reader } = self.naming;
        let settled = schema.sole_meaning(opcode).map(|_| schema.latest());
        let mut tables = settled.into_iter().chain(reader);
        let (table, op) = tables.find_map(|table| Some((table, table.by_id(opcode)?)))?;
        let mut operands = op.operands().iter().peekable();
        let mut take = |kind| operands.next_if(|operand| operand.kind() == kind).is_some();
        let (has_type, has_result) = (take("IdResultType"), take("IdResult"));
        let operands = operands.map(|operand| step(operand, table)).collect();
        Some(Box::new(Plan { op, table, has_type, has_result, operands }))
    }
}

/// An operand's kind, and whether it repeats. One that is optional is there if words remain.
pub(super) fn step<'s>(operand: &OperandDef, table: &'s Table) -> (Kind<'s>, bool) {
    let kind = match operand.kind() {
        "LiteralInteger" | "LiteralFloat" => Kind::Word,
        "LiteralString" => Kind::String,
        "IdRef" | "IdScope" | "IdMemorySemantics" | "PairIdRefIdRef" => Kind::Id,
        "PairIdRefLiteralInteger" => Kind::IdThenWord,
        "PairLiteralIntegerIdRef" => Kind::Case,
        "LiteralExtInstInteger" => Kind::ExtendedOp,
        "LiteralSpecConstantOpInteger" => Kind::NestedOp,
        other => table.enumeration(other).map_or(Kind::Unexplained, Kind::Enum),
    };
    (kind, operand.quantifier() == Quantifier::Variadic)
}
