//! What a reader makes of each op and of its usual instructions. Shaders are much alike, so for the
//! built-in releases this is kept from one module to the next.

use std::cell::RefCell;

use foldhash::HashMap;
use irmod_core::module::StoredOp;
use irmod_core::schema::{OpDef, OperandDef, Quantifier, Schema, Table};

use super::shape::{Grammar, Misfit, Reading, Token, UndefinedIds};
use crate::spirv::plan;
use crate::spirv::table::schema as built_in_schema;

/// How many patterns an op keeps. Each of its instructions may be compared with them all.
const MAX_PATTERNS: usize = 48;

pub(super) struct Known<'t> {
    pub grammars: Grammars<'t>,
    pub ops: Vec<KnownOp<'t>>,
    /// The index in `ops` by an op's definition, and whether it is raw.
    indexes: HashMap<(*const OpDef, bool), usize>,
    /// Counts the modules so far.
    pub module_number: u64,
}

/// The release that is to read modules, and all the others.
#[derive(Clone, Copy)]
pub(super) struct Grammars<'t> {
    schema: &'t Schema,
    pub reader: &'t Table,
}

/// How the instructions of one op are stored, and how the usual ones read.
pub(super) struct KnownOp<'t> {
    def: &'t OpDef,
    pub is_raw: bool,
    pub opcode: u32,
    /// The type and the result, which the model does not count as operands.
    pub hidden: &'static [Token],
    /// The operands that refer to a constant with a named value, and the kind of that value.
    pub constants: Vec<(usize, &'static str)>,
    pub is_extended: bool,
    /// False if the op always has an operand that is no id, as a decoration does.
    pub may_have_only_ids: bool,
    patterns: Vec<Pattern<'t>>,
}

/// A reading by the preferred grammar. It stands for all instructions that differ only in plain
/// numbers, such as every `Offset` decoration.
pub(super) struct Pattern<'t> {
    pub judged: Judged<'t>,
    /// The number of the last module that had one.
    pub last_module: u64,
}

/// What an instruction needs.
pub(super) struct Judged<'t> {
    pub reading: Reading<'t>,
    /// Whether some release with the op may not take these operands.
    pub needs_shape: bool,
}

thread_local! {
    static BUILT_IN: RefCell<Option<Known<'static>>> = const { RefCell::new(None) };
}

impl<'t> Known<'t> {
    /// Runs `job` with what is known under `reader`, for one more module.
    pub fn with<T>(schema: &Schema, reader: &Table, job: impl FnOnce(&mut Known<'_>) -> T) -> T {
        let Some(reader) = as_built_in(schema, reader) else {
            return job(&mut Known::new(schema, reader));
        };
        let kept = BUILT_IN.take().filter(|known| std::ptr::eq(known.grammars.reader, reader));
        let mut known = kept.unwrap_or_else(|| Known::new(built_in_schema(), reader));
        known.module_number += 1;
        let result = job(&mut known);
        BUILT_IN.set(Some(known));
        result
    }

    fn new(schema: &'t Schema, reader: &'t Table) -> Self {
        let grammars = Grammars { schema, reader };
        Self { grammars, ops: Vec::new(), indexes: HashMap::default(), module_number: 0 }
    }

    /// An op's index in `ops`. None for one that no known grammar has.
    pub fn index_of(&mut self, stored: StoredOp<'_>) -> Option<usize> {
        let (_, def) = plan::definition(self.grammars.schema, stored)?;
        let key = (std::ptr::from_ref(def), stored.raw);
        if let Some(&index) = self.indexes.get(&key) {
            return Some(index);
        }
        self.ops.push(KnownOp::new(def, stored)?);
        self.indexes.insert(key, self.ops.len() - 1);
        Some(self.ops.len() - 1)
    }
}

fn as_built_in(schema: &Schema, reader: &Table) -> Option<&'static Table> {
    if !std::ptr::eq(schema, built_in_schema()) {
        return None;
    }
    built_in_schema().table(reader.release()).ok().filter(|&table| std::ptr::eq(table, reader))
}

impl<'t> KnownOp<'t> {
    fn new(def: &'t OpDef, stored: StoredOp<'_>) -> Option<Self> {
        let (has_type, has_result, operands) = plan::split_result(def);
        let hidden: &[Token] = match (has_type, has_result) {
            _ if stored.raw => &[],
            (true, true) => &[Token::Id, Token::Result],
            (true, false) => &[Token::Id],
            (false, true) => &[Token::Result],
            (false, false) => &[],
        };
        let mut constants = Vec::new();
        for (position, operand) in operands.iter().enumerate() {
            match operand.kind() {
                "IdScope" => constants.push((position, "Scope")),
                "IdMemorySemantics" => constants.push((position, "MemorySemantics")),
                // After any other operand, a position is no longer certain.
                kind if !kind.starts_with("Id") => break,
                _ => {}
            }
        }
        Some(Self {
            def,
            is_raw: stored.raw,
            opcode: def.id()?,
            hidden,
            constants,
            is_extended: operands.get(1).is_some_and(|it| it.kind() == "LiteralExtInstInteger"),
            may_have_only_ids: !operands.iter().any(is_required_literal),
            patterns: Vec::new(),
        })
    }

    /// The pattern that stands for an instruction, if the op has one.
    #[inline]
    pub fn pattern_of(&mut self, tokens: &[Token]) -> Option<&mut Pattern<'t>> {
        let stands_for = |it: &Pattern<'_>| reads_as(tokens, &it.judged.reading.tokens);
        let index = self.patterns.iter().position(stands_for)?;
        // The common patterns work their way to the front.
        let nearer = index / 2;
        if index > nearer {
            self.patterns.swap(index, nearer);
        }
        Some(&mut self.patterns[nearer])
    }

    /// Keeps a preferred reading of these tokens as a pattern, unless that would be of no use.
    pub fn keep(&mut self, tokens: &[Token], pattern: Pattern<'t>) -> bool {
        let is_kept =
            self.patterns.len() < MAX_PATTERNS && reads_as(tokens, &pattern.judged.reading.tokens);
        if is_kept {
            self.patterns.push(pattern);
        }
        is_kept
    }
}

impl<'t> Grammars<'t> {
    /// An instruction under the first grammar that has its op, if it fits that.
    pub fn preferred(self, op: &KnownOp<'t>, tokens: &[Token]) -> Option<Judged<'t>> {
        let first = self.readings(op, tokens, UndefinedIds::Refused).next();
        first.filter(|it| it.fit.is_ok()).map(|reading| self.judge(op, reading))
    }

    /// An instruction under the first grammar that it fits. Failing that, under one that only lacks a
    /// named value.
    pub fn best(self, op: &KnownOp<'t>, tokens: &[Token]) -> Option<Judged<'t>> {
        let with_fit =
            |undefined_ids, fit| self.readings(op, tokens, undefined_ids).find(|it| it.fit == fit);
        let reading = with_fit(UndefinedIds::Refused, Ok(()))
            .or_else(|| with_fit(UndefinedIds::Allowed, Ok(())))
            .or_else(|| with_fit(UndefinedIds::Allowed, Err(Misfit::UnknownValue)))?;
        Some(self.judge(op, reading))
    }

    fn judge(self, op: &KnownOp<'t>, reading: Reading<'t>) -> Judged<'t> {
        let fits_every_release = || {
            reading.values.is_empty() && self.has_fixed_operands(op)
                || self.is_settled(op, &reading)
        };
        Judged { needs_shape: reading.fit.is_ok() && !fits_every_release(), reading }
    }

    /// Whether the op has never changed its operands, and has none that may be left out.
    fn has_fixed_operands(self, op: &KnownOp<'t>) -> bool {
        op.def.operands().iter().all(|it| it.quantifier() == Quantifier::One)
            && self.schema.latest().by_id(op.opcode).is_some_and(|it| it.revision() == 0)
    }

    /// Whether the op and its named values take the same in the first built-in release as in the
    /// latest. They then do in each between, which a test makes sure of.
    fn is_settled(self, op: &KnownOp<'t>, reading: &Reading<'_>) -> bool {
        let is_built_in = std::ptr::eq(self.schema, built_in_schema());
        let Some(first) = self.schema.releases().next().filter(|_| is_built_in) else {
            return false;
        };
        let ends = [first.table(), self.schema.latest()];
        are_alike(ends.map(|table| operands_in(table, op.opcode)))
            && reading
                .values
                .iter()
                .all(|&value| are_alike(ends.map(|it| parameters_in(it, value))))
    }

    /// An instruction under each grammar that has its op, in order of preference: the reader's, and
    /// then from the newest.
    fn readings(
        self,
        op: &KnownOp<'t>,
        tokens: &[Token],
        undefined_ids: UndefinedIds,
    ) -> impl Iterator<Item = Reading<'t>> {
        let history = self.schema.releases().rev().map(|release| release.table());
        let tables = [self.reader, self.schema.latest()].into_iter().chain(history);
        tables.filter_map(move |table| {
            let def = table.by_stable_name(op.def.stable_name())?;
            // It is raw because its result is wrong, so only one in another place can be right.
            if op.is_raw && result_layout(def) == result_layout(op.def) {
                return None;
            }
            Some(Grammar::core(table).read(def, tokens, undefined_ids))
        })
    }
}

fn operands_in(table: &Table, opcode: u32) -> Option<&[OperandDef]> {
    Some(table.by_id(opcode)?.operands())
}

fn parameters_in<'t>(table: &'t Table, (kind, value): (&str, u32)) -> Option<&'t [OperandDef]> {
    Some(table.enumeration(kind)?.enumerant(value)?.parameters())
}

/// Whether both lists exist, and differ in no more than names.
fn are_alike(lists: [Option<&[OperandDef]>; 2]) -> bool {
    let [Some(a), Some(b)] = lists else { return false };
    let is_alike = |(a, b): (&OperandDef, &OperandDef)| {
        a.kind() == b.kind() && a.quantifier() == b.quantifier()
    };
    a.len() == b.len() && a.iter().zip(b).all(is_alike)
}

fn is_required_literal(operand: &OperandDef) -> bool {
    operand.quantifier() == Quantifier::One && !operand.kind().starts_with("Id")
}

/// Whether an op has a type, and whether it has a result.
fn result_layout(op: &OpDef) -> (bool, bool) {
    let (has_type, has_result, _) = plan::split_result(op);
    (has_type, has_result)
}

/// Whether the grammar that read one instruction as `pattern` would read `tokens` the same.
#[inline]
fn reads_as(tokens: &[Token], pattern: &[Token]) -> bool {
    let is_same = |index: usize| match (tokens[index], pattern[index]) {
        (Token::Word(_), Token::Number) => true,
        (Token::Word(word), Token::Value(value)) => word == value,
        (token, read) => token == read,
    };
    tokens.len() == pattern.len() && (0..tokens.len()).all(is_same)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_alike_in_the_first_release_and_the_latest_is_so_in_each() {
        let tables: Vec<_> = built_in_schema().releases().map(|release| release.table()).collect();
        let (first, latest) = (tables[0], built_in_schema().latest());
        let holds = |list_in: &dyn Fn(&'static Table) -> Option<&'static [OperandDef]>| {
            let is_as_at_first = |&table| are_alike([list_in(first), list_in(table)]);
            !is_as_at_first(&latest) || tables.iter().all(is_as_at_first)
        };
        for op in first.ops() {
            assert!(holds(&|table| operands_in(table, op.id()?)), "{}", op.name());
        }
        for values in first.enumerations() {
            for named in values.enumerants() {
                let value = (values.kind(), named.value());
                assert!(holds(&|table| parameters_in(table, value)), "{value:?}");
            }
        }
    }
}
