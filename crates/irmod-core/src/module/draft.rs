//! Keeping track of operands while a table is unreleased.
//!
//! A revision counts changes between releases, so it stays the same while someone swaps an op's
//! operands back and forth in the working table. A module written from such a table therefore
//! records the operands of its ops, in an attachment with a line for each: the stable name, the
//! revision, the operands and their named values as `Kind.Name = 3`, with tabs between.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::{AttachmentSlot, Binding, Label, Module, OpList, StoredOp};
use crate::error::{Error, Result};
use crate::schema::model::{Fit, UNRELEASED};
use crate::schema::{EnumDef, Enumerant, OpDef, OperandDef, Table};

#[doc(hidden)]
pub const ATTACHMENT: &str = "irmod.unreleased";

/// An op's stable name and revision.
type OpKey<'a> = (&'a str, u32);

/// One line of the attachment.
struct Record<'a> {
    line: &'a str,
    op: OpKey<'a>,
    operands: Vec<OperandDef>,
    /// By `Kind.Name`.
    values: BTreeMap<&'a str, u32>,
}

/// Records how `table` reads those of `ops` that have no record yet.
pub(super) fn record(table: &Table, ops: &OpList, attachments: &mut Vec<AttachmentSlot>) {
    if table.release() != UNRELEASED || !table.conventions.exact_operands {
        return;
    }
    let label = Label::Name(ATTACHMENT.to_owned());
    let old_slot = attachments.extract_if(.., |slot| slot.label == label).next();
    let old_bytes = old_slot.and_then(|slot| slot.bytes.into_inner()).unwrap_or_default();
    let old_text = String::from_utf8_lossy(&old_bytes);
    let recorded: BTreeSet<_> =
        old_text.lines().filter_map(Record::parse).map(|it| it.op).collect();

    let mut text = old_text.to_string();
    for (op, _) in ops.iter() {
        let is_recorded = key_of(op).is_some_and(|key| recorded.contains(&key));
        if !is_recorded && let Some(line) = line_for(table, op) {
            let _ = writeln!(text, "{line}");
        }
    }
    if !text.is_empty() {
        attachments.push(AttachmentSlot::new(ATTACHMENT, Binding::Independent, text));
    }
}

impl Module {
    /// Whether the module was written while its ops had exactly the operands that they have in
    /// `table`, a working one.
    pub(crate) fn is_draft_of(&self, table: &Table) -> Result<bool> {
        let lines: BTreeMap<_, _> = self.records()?.iter().map(|it| (it.op, it.line)).collect();
        Ok(self.ops().all(|(op, _)| {
            let recorded = key_of(op).and_then(|key| lines.get(&key).copied());
            recorded == line_for(table, op).as_deref()
        }))
    }

    /// The ops whose recorded operands `table` would misread.
    pub(super) fn outdated_ops(&self, table: &Table) -> Result<BTreeSet<OpKey<'_>>> {
        let is_outdated = |record: &Record<'_>| {
            let known = table.by_stable_name(record.op.0);
            known.is_some_and(|known| record.is_misread_as(known, table))
        };
        Ok(self.records()?.into_iter().filter(is_outdated).map(|record| record.op).collect())
    }

    fn records(&self) -> Result<Vec<Record<'_>>> {
        let Some(attachment) = self.attachment(ATTACHMENT) else { return Ok(Vec::new()) };
        let text = str::from_utf8(attachment.bytes()?).ok();
        let records = text.and_then(|text| text.lines().map(Record::parse).collect());
        records.ok_or_else(|| {
            self.blame(Error::malformed(format_args!("the {attachment:?} is damaged")))
        })
    }
}

impl<'a> Record<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.split('\t');
        let name = fields.next()?;
        let revision = fields.next()?.parse().ok()?;
        let mut operands = Vec::new();
        let mut values = BTreeMap::new();
        for field in fields {
            match field.split_once(" = ") {
                Some((name, value)) => _ = values.insert(name, value.parse().ok()?),
                None => operands.push(field.parse().ok()?),
            }
        }
        Some(Self { line, op: (name, revision), operands, values })
    }

    fn is_misread_as(&self, known: &OpDef, table: &Table) -> bool {
        // If either list only extends the other, what they share still means the same.
        let breaks = |old, new| Fit::of_parameters(old, new) == Fit::Broken;
        if breaks(&self.operands, known.operands()) && breaks(known.operands(), &self.operands) {
            return true;
        }
        enum_kinds(table, known).any(|kind| self.has_other_values_than(kind))
    }

    /// Whether a name has another number now, or a number has gone to a new name.
    fn has_other_values_than(&self, kind: &EnumDef) -> bool {
        let prefix = format!("{}.", kind.kind());
        let recorded: BTreeMap<_, _> = (self.values.iter())
            .filter_map(|(name, &value)| Some((name.strip_prefix(&prefix)?, value)))
            .collect();
        let taken: BTreeSet<_> = recorded.values().copied().collect();
        let is_misread = |now: &Enumerant| match now.names().find_map(|name| recorded.get(name)) {
            Some(&before) => before != now.value(),
            None => taken.contains(&now.value()),
        };
        kind.enumerants().iter().any(is_misread)
    }
}

fn key_of(op: StoredOp<'_>) -> Option<OpKey<'_>> {
    Some((op.name?, op.revision))
}

/// An op with no operands needs none.
fn line_for(table: &Table, op: StoredOp<'_>) -> Option<String> {
    let known = table.by_stable_name(op.name?)?;
    if known.revision() != op.revision || known.operands().is_empty() {
        return None;
    }
    let mut line = format!("{}\t{}", known.stable_name(), op.revision);
    for operand in known.operands() {
        let _ = write!(line, "\t{operand}");
    }
    for kind in enum_kinds(table, known) {
        for enumerant in kind.enumerants() {
            for name in enumerant.names() {
                let _ = write!(line, "\t{}.{name} = {}", kind.kind(), enumerant.value());
            }
        }
    }
    Some(line)
}

/// The kinds of an op's operands that have named values.
fn enum_kinds<'t>(table: &'t Table, op: &'t OpDef) -> impl Iterator<Item = &'t EnumDef> {
    op.operands().iter().filter_map(|operand| table.enumeration(operand.kind()))
}
