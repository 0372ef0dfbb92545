//! Keeping track of operands while a table is unreleased.
//!
//! A revision counts changes between releases, so it stays the same while someone swaps an op's
//! operands back and forth in the working table. A module written from such a table therefore
//! records the operands of its ops, in an attachment with a line for each: the stable name, the
//! revision, the operands and their named values as `Kind.Name = 3`, with tabs between.

use std::fmt::Write;

use foldhash::{HashMap, HashSet};

use super::{AttachmentSlot, Binding, Label, Module, OpList, StoredOp};
use crate::error::{Error, Result};
use crate::schema::model::{Fit, UNRELEASED};
use crate::schema::{EnumDef, Enumerant, Kind, OpDef, OperandDef, Table};

#[doc(hidden)]
pub const ATTACHMENT: &str = "irmod.unreleased";

/// An op's stable name and revision.
type OpKey<'a> = (&'a str, u32);

#[derive(Default)]
pub(super) struct Records<'a>(HashMap<OpKey<'a>, Record<'a>>);

/// One line of the attachment.
struct Record<'a> {
    line: &'a str,
    op: OpKey<'a>,
    operands: Vec<OperandDef>,
    /// Each is `Kind.Name` with its number.
    values: Vec<(&'a str, u32)>,
}

/// Records how `table` reads those of `ops` that have no record yet.
pub(super) fn record(table: &Table, ops: &OpList, attachments: &mut Vec<AttachmentSlot>) {
    // A derived op has its operands in its signature.
    let is_recorded = table.conventions.exact_operands && !table.conventions.derived;
    if table.release() != UNRELEASED || !is_recorded {
        return;
    }
    let label = Label::Name(ATTACHMENT.to_owned());
    let old_slot = attachments.extract_if(.., |slot| slot.label == label).next();
    let old_bytes = old_slot.and_then(|slot| slot.bytes.into_inner()).unwrap_or_default();
    let old_text = String::from_utf8_lossy(&old_bytes);
    let recorded: HashSet<_> = old_text.lines().filter_map(Record::parse).map(|it| it.op).collect();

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
        let records = self.records()?;
        Ok(self.ops().all(|(op, _)| {
            let recorded = key_of(op).and_then(|key| records.0.get(&key)).map(|record| record.line);
            recorded == line_for(table, op).as_deref()
        }))
    }

    /// What the module records of its ops' operands.
    pub(super) fn records(&self) -> Result<Records<'_>> {
        let mut records = Records::default();
        let Some(attachment) = self.attachment(ATTACHMENT) else { return Ok(records) };
        let damaged =
            || self.blame(Error::malformed(format_args!("the {attachment:?} is damaged")));
        for line in str::from_utf8(attachment.bytes()?).map_err(|_| damaged())?.lines() {
            let record = Record::parse(line).ok_or_else(damaged)?;
            records.0.insert(record.op, record);
        }
        Ok(records)
    }
}

impl Records<'_> {
    /// Whether `table`, whose op this is, would misread the operands that were recorded for it.
    #[inline]
    pub fn is_outdated(&self, op: &OpDef, table: &Table) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let record = self.0.get(&(op.stable_name(), op.revision()));
        record.is_some_and(|record| record.is_misread_as(op, table))
    }
}

impl<'a> Record<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.split('\t');
        let name = fields.next()?;
        let revision = fields.next()?.parse().ok()?;
        let mut operands = Vec::new();
        let mut values = Vec::new();
        for field in fields {
            match field.split_once(" = ") {
                Some((name, value)) => values.push((name, value.parse().ok()?)),
                None => operands.push(field.parse().ok()?),
            }
        }
        Some(Self { line, op: (name, revision), operands, values })
    }

    fn is_misread_as(&self, known: &OpDef, table: &Table) -> bool {
        // If either list only extends the other, what they share still means the same.
        let kinds = |old: &str, new: &str| match old == new {
            true => Fit::Same,
            false => Fit::of_kinds(kind_of(old, known, table), kind_of(new, known, table)),
        };
        let breaks = |old, new| Fit::of_lists(old, new, kinds) == Fit::Broken;
        if breaks(&self.operands, known.operands()) && breaks(known.operands(), &self.operands) {
            return true;
        }
        enum_kinds(table, known).any(|kind| self.has_other_values_than(kind))
    }

    /// Whether a name has another number now, or a number has gone to a new name.
    fn has_other_values_than(&self, kind: &EnumDef) -> bool {
        let recorded = || {
            self.values.iter().filter_map(|&(name, value)| {
                Some((name.strip_prefix(kind.kind())?.strip_prefix('.')?, value))
            })
        };
        let mut numbers = HashMap::default();
        for (name, value) in recorded() {
            numbers.insert(name, value);
        }
        let before = |now: &Enumerant| now.names().find_map(|name| numbers.get(name));
        let is_renumbered = |now: &Enumerant| before(now).is_some_and(|&it| it != now.value());
        let is_taken_over = |value| kind.enumerant(value).is_some_and(|now| before(now).is_none());
        kind.enumerants().iter().any(is_renumbered) || recorded().any(|it| is_taken_over(it.1))
    }
}

/// What a kind means that `op` has, or had when it was recorded. The table may since have lost its
/// last operand of that kind, and so no longer adopt it.
fn kind_of<'t>(name: &'t str, op: &OpDef, table: &'t Table) -> Kind<'t> {
    let is_current = op.operands().iter().any(|operand| operand.kind() == name);
    match table.kind(name) {
        Kind::Other if !is_current && table.op(name).is_err() => Kind::parse(name),
        kind => kind,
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
