//! How to decode each opcode, worked out from the grammar when it is first met.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use irmod_core::module::StoredOp;
use irmod_core::native::Naming;
use irmod_core::schema::{EnumDef, OpDef, OperandDef, Quantifier, Schema, Table};

/// Enumerants have parameters that are enumerants, but no grammar nests them deeper than this.
pub(super) const MAX_DEPTH: u32 = 3;

const RESULT_TYPE: &str = "IdResultType";
const RESULT: &str = "IdResult";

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

/// One operand, ready to decode. An optional one is there if words remain.
pub(super) struct Step<'s> {
    pub kind: Kind<'s>,
    pub repeats: bool,
    /// For an enumerant, what follows each value.
    pub parameters: Parameters<'s>,
}

/// The steps for each value of an enumeration.
#[derive(Default)]
pub(super) struct Parameters<'s> {
    /// By value. Nearly all that are used are low, and need no hashing.
    low: Vec<Option<Vec<Step<'s>>>>,
    high: HashMap<u32, Vec<Step<'s>>>,
}

impl<'s> Parameters<'s> {
    const LOW: usize = 64;

    #[inline(always)]
    pub fn get(&self, value: u32) -> Option<&[Step<'s>]> {
        match self.low.get(value as usize) {
            Some(steps) => steps.as_deref(),
            None => self.high.get(&value).map(Vec::as_slice),
        }
    }

    fn insert(&mut self, value: u32, steps: Vec<Step<'s>>) {
        self.low.resize_with(Self::LOW, || None);
        match self.low.get_mut(value as usize) {
            Some(slot) => *slot = Some(steps),
            None => drop(self.high.insert(value, steps)),
        }
    }
}

/// How an instruction is stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Current,
    /// As the op's revision before the newest, which alone its words fit.
    Earlier,
    /// Its words stay as they are.
    Raw,
}

pub(super) struct Plan<'s> {
    pub op: &'s OpDef,
    pub has_type: bool,
    pub has_result: bool,
    /// How many words after those two are ids. For most ops that is all of them.
    pub leading_ids: usize,
    /// The operands after the leading ids.
    pub rest: Vec<Step<'s>>,
    /// The revision before, and the word count that shows an instruction to be of that one.
    earlier: Option<(usize, Box<Self>)>,
}

pub(super) struct Plans<'s> {
    naming: Naming<'s>,
    core: [Slot<'s>; CORE_OPCODES],
    /// By opcode, sorted. These are few and far between.
    extended: Vec<(u32, Slot<'s>)>,
}

type Slot<'s> = OnceLock<Option<Box<Plan<'s>>>>;

const CORE_OPCODES: usize = 512;

impl<'s> Plans<'s> {
    /// Runs `job` with the plans for `naming`. Those of the built-in schema are kept between calls.
    pub fn with<T>(naming: Naming<'_>, job: impl FnOnce(&Plans<'_>) -> T) -> T {
        static BUILT_IN: LazyLock<Plans<'static>> =
            LazyLock::new(|| Plans::new(Naming { schema: super::schema(), reader: None }));
        let is_built_in = naming.reader.is_none() && std::ptr::eq(naming.schema, super::schema());
        if is_built_in { job(&BUILT_IN) } else { job(&Plans::new(naming)) }
    }

    fn new(naming: Naming<'s>) -> Self {
        let tables = naming.reader.into_iter().chain([naming.schema.latest()]);
        let mut opcodes: Vec<_> = tables.flat_map(Table::ops).filter_map(OpDef::id).collect();
        opcodes.retain(|&opcode| opcode as usize >= CORE_OPCODES);
        opcodes.sort_unstable();
        let extended = opcodes.into_iter().map(|opcode| (opcode, Slot::new())).collect();
        Self { naming, core: [const { Slot::new() }; CORE_OPCODES], extended }
    }

    /// None for an opcode that is unknown, or has had two meanings.
    #[inline]
    pub fn get(&self, opcode: u32) -> Option<&Plan<'s>> {
        let slot = self.core.get(opcode as usize).or_else(|| self.extended_slot(opcode))?;
        slot.get_or_init(|| self.make(opcode)).as_deref()
    }

    /// The plan for an instruction with this many words, and the form that it gives.
    #[inline]
    pub fn fitting(&self, opcode: u32, word_count: usize) -> Option<(&Plan<'s>, Form)> {
        let plan = self.get(opcode)?;
        Some(match &plan.earlier {
            Some((count, earlier)) if *count == word_count => (earlier, Form::Earlier),
            _ => (plan, Form::Current),
        })
    }

    /// The op that such instructions are stored as.
    pub fn stored_op(&self, opcode: u32, form: Form) -> StoredOp<'s> {
        let op = self.get(opcode).map(|plan| match (&plan.earlier, form) {
            (Some((_, earlier)), Form::Earlier) => earlier.op,
            _ => plan.op,
        });
        let mut stored = op.map_or(StoredOp::unnamed(opcode), StoredOp::of);
        stored.raw = form == Form::Raw;
        stored
    }

    #[cold]
    fn extended_slot(&self, opcode: u32) -> Option<&Slot<'s>> {
        let index = self.extended.binary_search_by_key(&opcode, |&(opcode, _)| opcode).ok()?;
        let (_, slot) = &self.extended[index];
        Some(slot)
    }

    fn make(&self, opcode: u32) -> Option<Box<Plan<'s>>> {
        let Naming { schema, reader } = self.naming;
        let settled = schema.sole_meaning(opcode).map(|_| schema.latest());
        let mut tables = settled.into_iter().chain(reader);
        let (table, op) = tables.find_map(|table| Some((table, table.by_id(opcode)?)))?;
        let earlier = || {
            let revision = op.revision().checked_sub(1)?;
            let (table, earlier) =
                definition(schema, StoredOp::new(Some(op.stable_name()), op.id(), revision))?;
            let count = word_count(earlier)?;
            (word_count(op)? != count).then(|| (count, Box::new(Plan::new(earlier, table))))
        };
        Some(Box::new(Plan { earlier: earlier(), ..Plan::new(op, table) }))
    }
}

impl<'s> Plan<'s> {
    fn new(op: &'s OpDef, table: &'s Table) -> Self {
        let (has_type, has_result, operands) = split_result(op);
        let mut steps = operands.iter().map(|operand| Step::new(operand, table, 0)).peekable();
        let mut leading_ids = 0usize;
        while let Some(id) = steps.next_if(|step| matches!(step.kind, Kind::Id)) {
            leading_ids = leading_ids.saturating_add(if id.repeats { usize::MAX } else { 1 });
        }
        Self { op, has_type, has_result, leading_ids, rest: steps.collect(), earlier: None }
    }
}

/// The definition that a stored op was written by, and a table that has it.
pub(super) fn definition<'s>(
    schema: &'s Schema,
    op: StoredOp<'_>,
) -> Option<(&'s Table, &'s OpDef)> {
    let in_table = |table| Some((table, op.resolve_name(table)?));
    let first = || schema.table(schema.first_release_with(op.name?, op.revision)?).ok();
    in_table(schema.latest()).or_else(|| in_table(first()?))
}

/// How many words each instruction of an op has, if that is always the same.
fn word_count(op: &OpDef) -> Option<usize> {
    let is_one_word = |it: &OperandDef| {
        it.quantifier() == Quantifier::One
            && (it.kind().starts_with("Id") || it.kind() == "LiteralInteger")
    };
    op.operands().iter().all(is_one_word).then(|| 1 + op.operands().len())
}

/// Whether an op has a result type and a result id, and its other operands.
pub(super) fn split_result(op: &OpDef) -> (bool, bool, &[OperandDef]) {
    let (has_type, rest) = strip_kind(op.operands(), RESULT_TYPE);
    let (has_result, rest) = strip_kind(rest, RESULT);
    (has_type, has_result, rest)
}

/// Whether the first operand is of this kind, and the operands without it.
fn strip_kind<'o>(operands: &'o [OperandDef], kind: &str) -> (bool, &'o [OperandDef]) {
    match operands {
        [first, rest @ ..] if first.kind() == kind => (true, rest),
        _ => (false, operands),
    }
}

/// Whether the model keeps this among an instruction's operands, and not as its type or native ID.
pub(crate) fn is_stored(operand: &OperandDef) -> bool {
    !matches!(operand.kind(), RESULT_TYPE | RESULT)
}

pub(super) fn kind_of<'s>(operand: &OperandDef, table: &'s Table) -> Kind<'s> {
    match operand.kind() {
        "LiteralInteger" | "LiteralFloat" => Kind::Word,
        "LiteralString" => Kind::String,
        "IdRef" | "IdScope" | "IdMemorySemantics" | "PairIdRefIdRef" => Kind::Id,
        "PairIdRefLiteralInteger" => Kind::IdThenWord,
        "PairLiteralIntegerIdRef" => Kind::Case,
        "LiteralExtInstInteger" => Kind::ExtendedOp,
        "LiteralSpecConstantOpInteger" => Kind::NestedOp,
        other => table.enumeration(other).map_or(Kind::Unexplained, Kind::Enum),
    }
}

impl<'s> Step<'s> {
    fn new(operand: &OperandDef, table: &'s Table, depth: u32) -> Self {
        let mut kind = kind_of(operand, table);
        let repeats = operand.quantifier() == Quantifier::Variadic;
        let mut parameters = Parameters::default();
        if let Kind::Enum(enumeration) = kind {
            let step = |parameter| Self::new(parameter, table, depth + 1);
            if !enumeration.has_parameters() {
                kind = Kind::Word;
            } else if depth < MAX_DEPTH {
                for enumerant in enumeration.enumerants() {
                    let steps = enumerant.parameters().iter().map(step).collect();
                    parameters.insert(enumerant.value(), steps);
                }
            }
        }
        Self { kind, repeats, parameters }
    }
}
