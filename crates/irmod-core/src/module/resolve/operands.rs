//! Instructions whose op the reader has, but whose operands only another release allows.
//!
//! An optional operand, a named value or a wider integer comes with no new revision, so the op list
//! cannot show it.

use crate::error::Result;
use crate::module::view::Split;
use crate::module::{Inst, InstId, Module, Numbers, Op, Operand, Operands, View};
use crate::schema::model::{Fit, Integer, UNRELEASED, is_positional};
use crate::schema::{EnumDef, Kind, Members, OpDef, OperandDef, Quantifier, Schema, Table};

/// How deep the parameters of named values are followed.
const MAX_DEPTH: u32 = 8;

/// What an instruction has that the reader does not allow.
#[derive(Clone, Copy)]
enum Novelty<'t> {
    ExtraOperand,
    LeftOut(&'t OperandDef),
    Value(&'t EnumDef, u64),
    TooWide(&'t OperandDef),
}

// `written` is the module before any migration, since that would put the reader in its header.
impl<'t> View<Op<'t>> {
    /// The view with each such instruction as [`Op::Unrecognized`].
    pub(crate) fn judge_operands(
        self,
        written: &Module,
        schema: &Schema,
        table: &'t Table,
    ) -> Result<Self> {
        let mut novel = Vec::new();
        self.find_novelties(written, schema, table, &mut |inst, _| novel.push(inst.id()))?;
        if novel.is_empty() { Ok(self) } else { self.without(&novel) }
    }

    /// For each op that has such an instruction, what is wrong with the first.
    #[doc(hidden)]
    pub fn operand_problems(
        &self,
        written: &Module,
        schema: &Schema,
        table: &'t Table,
    ) -> Result<Vec<String>> {
        let mut problems = vec![String::new(); self.op_slice().len()];
        self.find_novelties(written, schema, table, &mut |inst, novelty| {
            let (problem, op) = (&mut problems[inst.op_index()], inst.stored_op());
            if !problem.is_empty() {
                return;
            }
            *problem = match novelty {
                Novelty::ExtraOperand => format!("`{op}` has more operands than {table} allows"),
                Novelty::LeftOut(operand) => {
                    format!("`{op}` lacks `{operand}`, which {table} needs")
                }
                Novelty::Value(values, value) => {
                    format!("`{op}` has the {} {value}, which {table} lacks", values.kind())
                }
                Novelty::TooWide(operand) => {
                    format!("`{op}` has a number that does not fit `{operand}` in {table}")
                }
            };
        })?;
        problems.retain(|problem| !problem.is_empty());
        Ok(problems)
    }

    /// Whether the header alone shows that `table` takes all that the writer could give these ops.
    #[doc(hidden)]
    pub fn is_written_for(&self, written: &Module, schema: &Schema, table: &Table) -> Result<bool> {
        // Such an op is recognized only by its whole signature.
        if table.conventions.derived {
            return Ok(true);
        }
        let release = written.header().release.as_deref();
        let mut writer = release.and_then(|name| schema.table(name).ok());
        // The working table may have been another when the module was written.
        if let Some(working) = writer.filter(|_| release == Some(UNRELEASED))
            && !written.is_draft_of(working)?
        {
            writer = None;
        }
        let Some(writer) = writer else { return Ok(false) };
        let takes_all = |op: &OpDef| {
            let own = writer.by_stable_name(op.stable_name());
            own.is_some_and(|it| includes((table, op.operands()), (writer, it.operands()), 0))
        };
        Ok(writer.release() == table.release()
            || self.op_slice().iter().filter_map(|op| op.known()).all(takes_all))
    }

    fn find_novelties(
        &self,
        written: &Module,
        schema: &Schema,
        table: &'t Table,
        found: &mut dyn FnMut(Inst<'_, Op<'t>>, Novelty<'t>),
    ) -> Result<()> {
        // A native format has its own way to lay out operands.
        let is_judged = table.conventions.exact_operands && self.module().native_digest().is_none();
        if !is_judged || self.is_written_for(written, schema, table)? {
            return Ok(());
        }
        let members = Members::of(table);
        let listed = |op: &Op<'t>| {
            let operands = op.known().filter(|op| !op.is_structural())?.operands();
            // In a dialect like SPIR-V, a kind of its own may stand for no operand, or for several.
            let is_plain = table.conventions.version_bumps
                || operands.iter().all(|it| members.unknown_kind(it).is_none());
            (is_plain && is_positional(operands)).then(|| with_kinds(table, operands).collect())
        };
        let lists: Vec<Option<Vec<_>>> = self.op_slice().iter().map(listed).collect();
        for inst in self.instructions()? {
            let Some(list) = &lists[inst.op_index()] else { continue };
            let mut operands = inst.operands();
            match skip(table, list.iter().copied(), &mut operands, 0) {
                Err(novelty) => found(inst, novelty),
                Ok(()) if operands.len() > 0 => found(inst, Novelty::ExtraOperand),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    /// The view with these instructions, which are in order, as unrecognized.
    fn without(self, novel: &[InstId]) -> Result<Self> {
        let mut novel = novel.iter().peekable();
        let mut ops = Vec::new();
        let mut split = Split { entries: Vec::new(), entry_of: Vec::new() };
        // For each op, the entry of its recognized instructions and that of the rest.
        let mut entries = vec![[None; 2]; self.op_slice().len()];
        for inst in self.instructions()? {
            let is_novel = novel.next_if_eq(&&inst.id()).is_some();
            let entry = *entries[inst.op_index()][usize::from(is_novel)].get_or_insert_with(|| {
                ops.push(if is_novel { Op::Unrecognized } else { inst.op() });
                split.entries.push((inst.op_index(), 0));
                ops.len() as u32 - 1
            });
            split.entries[entry as usize].1 += 1;
            split.entry_of.push(entry);
        }
        Ok(Self {
            module: self.module,
            unsplit_ops: Box::default(),
            split: Some((split.into(), ops.into())),
        })
    }
}

fn with_kinds<'t>(
    table: &'t Table,
    listed: &'t [OperandDef],
) -> impl Iterator<Item = (&'t OperandDef, Kind<'t>)> {
    listed.iter().map(|operand| (operand, table.kind(operand.kind())))
}

/// Whether only a wider kind of integer could hold the operand, or all the numbers in it.
fn is_too_wide(kind: Kind<'_>, operand: Operand<'_>) -> bool {
    match (kind.stored(), operand) {
        (Kind::Integer(integer), Operand::Literal(value)) => !integer.holds(value),
        (Kind::Integer(integer), Operand::Bytes(bytes)) => {
            integer.bits <= 64 && bytes.len() == Integer::WIDE_BYTES
        }
        (list, Operand::Bytes(bytes)) => match list.packed_item() {
            Some(Kind::Integer(integer)) => {
                Numbers::read(bytes).is_some_and(|all| all.iter().any(|it| !integer.holds(it)))
            }
            _ => false,
        },
        _ => false,
    }
}

/// Passes over the operands that a list accounts for. One of a wrong sort is no novelty, since no
/// release could have allowed it.
fn skip<'t>(
    table: &'t Table,
    listed: impl Iterator<Item = (&'t OperandDef, Kind<'t>)>,
    operands: &mut Operands<'_>,
    depth: u32,
) -> Result<(), Novelty<'t>> {
    for (def, kind) in listed {
        let is_required = def.quantifier() == Quantifier::One;
        if is_required && operands.len() == 0 {
            return Err(Novelty::LeftOut(def));
        }
        while let Some(operand) = operands.next() {
            match (operand, kind) {
                (Operand::Null, _) if is_required && !kind.allows_null() => {
                    return Err(Novelty::LeftOut(def));
                }
                (Operand::Literal(value), Kind::Enum(values)) if depth < MAX_DEPTH => {
                    let novelty = Novelty::Value(values, value);
                    for part in values.parts(u32::try_from(value).map_err(|_| novelty)?) {
                        let parameters = values.named(part).ok_or(novelty)?.parameters();
                        skip(table, with_kinds(table, parameters), operands, depth + 1)?;
                    }
                }
                _ if is_too_wide(kind, operand) => return Err(Novelty::TooWide(def)),
                _ => {}
            }
            if def.quantifier() != Quantifier::Variadic {
                break;
            }
        }
    }
    Ok(())
}

/// Whether the reader's list allows all that the writer's does.
fn includes(
    (reader, takes): (&Table, &[OperandDef]),
    (writer, gives): (&Table, &[OperandDef]),
    depth: u32,
) -> bool {
    let Some(appended) = takes.get(gives.len()..) else { return false };
    let has_values = |kind| {
        let Some(written) = writer.enumeration(kind) else { return true };
        let Some(known) = reader.enumeration(kind) else { return false };
        written.enumerants().iter().all(|old| {
            // Parameters may be of their own kind, so only the first level is compared.
            known.enumerant(old.value()).is_some_and(|new| {
                let [takes, gives] = [new, old].map(|it| it.parameters());
                (takes.is_empty() && gives.is_empty())
                    || (depth == 0 && includes((reader, takes), (writer, gives), 1))
            })
        })
    };
    let is_narrower = |taken: &str, given: &str| {
        taken != given && Fit::of_kinds(reader.kind(taken), writer.kind(given)) == Fit::Wider
    };
    appended.iter().all(|it| it.quantifier() != Quantifier::One)
        && takes.iter().zip(gives).all(|(taken, given)| {
            taken.quantifier() >= given.quantifier()
                && has_values(given.kind())
                && !is_narrower(taken.kind(), given.kind())
        })
}
