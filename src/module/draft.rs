//! Keeping track of operands while a table is unreleased.
//!
//! A revision counts changes between releases, so it stays the same while someone swaps an op's
//! operands back and forth in the working table. A module written from such a table therefore
//! records the operands of its ops, in an attachment with a line for each: the stable name, the
//! revision, the operands and their named values as `Kind.Name = 3`, with tabs between.

use std::collections::{BTreeMap, BTreeSet};

use super::{AttachmentSlot, Binding, Label, Module, OpList, StoredOp};
use crate::error::{Error, Result};
use crate::schema::model::{Fit, UNRELEASED};
use crate::schema::{Enumerant, OpDef, OperandDef, Table};

pub(crate) const ATTACHMENT: &str = "irmod.unreleased";

/// Records how `table` reads those of `ops` that have no record yet.
pub(super) fn record(table: &Table, ops: &OpList, attachments: &mut Vec<AttachmentSlot>) {
    if table.release() != UNRELEASED || !table.conventions.exact_operands {
        return;
    }
    let label = Label::Name(ATTACHMENT.to_owned());
    let old = attachments.extract_if(.., |it| it.label == label).next();
    let old = old.and_then(|it| it.bytes.into_inner()).unwrap_or_default();
    let mut text = String::from_utf8_lossy(&old).into_owned();
    let recorded: BTreeSet<_> = entries(&text).flatten().map(|entry| entry.op).collect();
    let is_new =
        |op: &StoredOp<'_>| op.name.is_some_and(|it| !recorded.contains(&(it, op.revision)));
    let new = ops.iter().map(|(op, _)| op).filter(is_new).filter_map(|op| line(table, op));
    let new: String = new.map(|line| line + "\n").collect();
    text += &new;
    if !text.is_empty() {
        attachments.push(AttachmentSlot::new(ATTACHMENT, Binding::Independent, text));
    }
}

/// An op with no operands needs none.
fn line(table: &Table, op: StoredOp<'_>) -> Option<String> {
    let known = table.by_stable_name(op.name?).filter(|it| it.revision() == op.revision)?;
    let mut operands: String = known.operands().iter().map(|it| format!("\t{it}")).collect();
    for (kind, it) in values(table, known) {
        operands.extend(it.names().map(|name| format!("\t{kind}.{name} = {}", it.value())));
    }
    (!operands.is_empty()).then(|| format!("{}\t{}{operands}", known.stable_name(), op.revision))
}

fn values<'t>(table: &'t Table, op: &'t OpDef) -> impl Iterator<Item = (&'t str, &'t Enumerant)> {
    let kinds = op.operands().iter().filter_map(|operand| table.enumeration(operand.kind()));
    kinds.flat_map(|kind| kind.enumerants().iter().map(|it| (kind.kind(), it)))
}

impl Module {
    /// Whether the module was written while its ops had exactly the operands that they have in
    /// `table`, a working one.
    pub(crate) fn is_draft_of(&self, table: &Table) -> Result<bool> {
        let bytes = self.attachment(ATTACHMENT).map(|it| it.bytes()).transpose()?;
        let text = String::from_utf8_lossy(bytes.unwrap_or_default());
        let lines = entries(&text).zip(text.lines());
        let recorded: BTreeMap<_, _> =
            lines.filter_map(|(it, line)| Some((it?.op, line))).collect();
        Ok(self.ops().all(|(op, _)| {
            let before = op.name.and_then(|name| recorded.get(&(name, op.revision)));
            before.copied() == line(table, op).as_deref()
        }))
    }

    /// The stable name and revision of each op whose recorded operands `table` would misread.
    pub(super) fn outdated_ops(&self, table: &Table) -> Result<BTreeSet<(&str, u32)>> {
        let Some(attachment) = self.attachment(ATTACHMENT) else { return Ok(BTreeSet::new()) };
        let damaged =
            || self.blame(Error::malformed(format_args!("the {attachment:?} is damaged")));
        let mut outdated = BTreeSet::new();
        for entry in entries(str::from_utf8(attachment.bytes()?).map_err(|_| damaged())?) {
            let Entry { op, operands, values: recorded } = entry.ok_or_else(damaged)?;
            let Some(known) = table.by_stable_name(op.0) else { continue };
            let breaks = |old, new| Fit::of_parameters(old, new) == Fit::Broken;
            let by_value: BTreeSet<_> = recorded.iter().map(|(&name, &it)| (it, name)).collect();
            let is_misread = |(kind, it): (&str, &Enumerant)| {
                let prefix = format!("{kind}.");
                match it.names().find_map(|name| recorded.get(&*format!("{prefix}{name}"))) {
                    Some(&old) => old != it.value(),
                    None => (by_value.range((it.value(), &*prefix)..).next())
                        .is_some_and(|old| old.0 == it.value() && old.1.starts_with(&prefix)),
                }
            };
            if (breaks(&operands, known.operands()) && breaks(known.operands(), &operands))
                || values(table, known).any(is_misread)
            {
                outdated.insert(op);
            }
        }
        Ok(outdated)
    }
}

struct Entry<'a> {
    op: (&'a str, u32),
    operands: Vec<OperandDef>,
    values: BTreeMap<&'a str, u32>,
}

fn entries(text: &str) -> impl Iterator<Item = Option<Entry<'_>>> {
    text.lines().map(|line| {
        let mut fields = line.split('\t');
        let op = (fields.next()?, fields.next()?.parse().ok()?);
        let mut entry = Entry { op, operands: Vec::new(), values: BTreeMap::new() };
        for field in fields {
            match field.split_once(" = ") {
                Some((name, value)) => _ = entry.values.insert(name, value.parse().ok()?),
                None => entry.operands.push(field.parse().ok()?),
            }
        }
        Some(entry)
    })
}
