//! From a module to its text.

mod directives;
mod labels;
mod literals;

use std::collections::HashSet;
use std::fmt;
use std::io::Write;
use std::ops::Range;

use directives::OpStyle;
use labels::{Labels, Names};
use literals::NamedValues;

use super::style::{BytesStyle, Style, notation_of_type};
use super::syntax::{push_name, push_number};
use crate::error::Result;
use crate::module::{BLOCK_LEN, Inst, InstId, Module, Op, Operand, View};
use crate::native::Notation;
use crate::schema::Table;
use crate::threads;

/// How many blocks are printed before any is written.
const BATCH_BLOCKS: usize = 32;

/// Deeper lines get no more indentation, so that the text stays in proportion to the module.
const MAX_INDENT: u16 = 40;

/// Prints a module, or parts of it, with the names that one release gives its ops.
pub struct Printer<'t> {
    view: View<Op<'t>>,
    table: Option<&'t Table>,
    /// By index in the module's op list.
    ops: Vec<OpStyle<'t>>,
}

impl<'t> Printer<'t> {
    /// Ops that `table` lacks print under their stable names, and are marked.
    pub fn new(module: &Module, table: &'t Table) -> Result<Self> {
        Self::with_table(module, Some(table))
    }

    #[doc(hidden)]
    pub fn with_table(module: &Module, table: Option<&'t Table>) -> Result<Self> {
        let view = match table {
            Some(table) => module.resolve_ops(table)?,
            None => module.unresolved().map_ops(|()| Op::Unrecognized),
        };
        let mut names = vec![String::new(); view.ops().len()];
        let mut taken = HashSet::new();
        // A name goes to the op that the reader knows by it, before any other.
        let mut ops: Vec<_> = view.ops().enumerate().collect();
        ops.sort_by_key(|(_, (_, op, _))| op.known().is_none());
        for (index, (stored, op, _)) in ops {
            let name = op.known().map(|op| op.name()).or(stored.name);
            let mut name = name.map_or_else(|| stored.to_string(), str::to_owned);
            while !taken.insert(name.clone()) {
                name = format!("{name}'{index}");
            }
            names[index] = name;
        }
        let style = |((stored, op, _), name): ((_, Op<'t>, _), String)| {
            let mut spelling = String::new();
            push_name(&mut spelling, &name);
            OpStyle { name, spelling, operands: Style::of_operands(stored, op, table) }
        };
        let ops = view.ops().zip(names).map(style).collect();
        Ok(Self { view, table, ops })
    }

    /// Writes the whole module. The text needs no schema to be read back.
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        let module = self.view.module();
        // Fail before the first line, so that no cut-off text passes for a module.
        module.check_parts()?;
        out.write_all(directives::header(module)?.as_bytes())?;
        let names = Names::of(module)?;
        let labels = Labels::new(&self.view, &names, 0..module.len() as u32)?;
        let values = self.write_lines(&labels, out)?;
        out.write_all(directives::declarations(module, &self.ops, &labels, &values).as_bytes())?;
        module.attachments().try_for_each(|attachment| directives::attachment(attachment, out))?;
        Ok(out.write_all(b".end\n")?)
    }

    /// The whole module as a string.
    pub fn to_text(&self) -> Result<String> {
        let mut text = Vec::new();
        self.write(&mut text)?;
        Ok(String::from_utf8(text).expect("the printer writes strings"))
    }

    /// Writes each instruction that has this name, with its descendants. Reads only those and the
    /// symbol index.
    pub fn write_symbol(&self, name: impl AsRef<[u8]>, out: &mut dyn Write) -> Result<()> {
        let names = Names::of(self.view.module())?;
        for root in self.view.all_named(name.as_ref())? {
            let labels = Labels::new(&self.view, &names, root.id().position()..root.end())?;
            self.write_lines(&labels, out)?;
        }
        Ok(())
    }

    /// Appends one instruction as `op operands : type`, with no label, attributes or children.
    /// `label` appends the name of an instruction that it refers to.
    #[doc(hidden)]
    pub fn push_operation(
        &self,
        id: InstId,
        label: impl FnMut(InstId, &mut String),
        out: &mut String,
    ) -> Result<()> {
        self.operation(self.view.get(id)?, label, &mut NamedValues::default(), out);
        Ok(())
    }

    pub(super) fn view(&self) -> &View<Op<'t>> {
        &self.view
    }

    pub(super) fn has_reader(&self) -> bool {
        self.table.is_some()
    }

    /// What the op at this index in the module's list is called.
    pub(super) fn name(&self, op: usize) -> &str {
        &self.ops[op].name
    }

    fn write_lines(&self, labels: &Labels<'_>, out: &mut dyn Write) -> Result<NamedValues<'t>> {
        let Range { start, end } = labels.range();
        let starts: Vec<u32> = (start..end).step_by(BLOCK_LEN).collect();
        let mut all_values = NamedValues::default();
        for batch in starts.chunks(BATCH_BLOCKS) {
            let print = |index: usize| {
                let range = batch[index]..end.min(batch[index] + BLOCK_LEN as u32);
                let mut text = String::with_capacity(48 * range.len());
                let mut values = NamedValues::default();
                for inst in self.view.span(range)? {
                    self.line(inst, labels, &mut values, &mut text);
                }
                Ok((text, values))
            };
            for (text, values) in threads::try_map(batch.len(), print)? {
                out.write_all(text.as_bytes())?;
                all_values.extend(values);
            }
        }
        Ok(all_values)
    }

    fn line(
        &self,
        inst: Inst<'_, Op<'t>>,
        labels: &Labels<'_>,
        values: &mut NamedValues<'t>,
        out: &mut String,
    ) {
        let indent = |out: &mut String, depth: u16| {
            (0..depth.min(MAX_INDENT)).for_each(|_| out.push_str("  "));
        };
        let (depth, next_depth) =
            (labels.depth(inst.id().position()), labels.depth(inst.id().position() + 1));
        indent(out, depth);
        if labels.is_needed(inst) {
            labels.push(inst.id(), out);
            out.push_str(" = ");
        }
        self.operation(inst, |id, out| labels.push(id, out), values, out);
        labels.push_attributes(inst, out);
        if next_depth > depth {
            out.push_str(" {");
        }
        if self.has_reader() && inst.op().known().is_none() {
            out.push_str("  ; unrecognized");
        }
        out.push('\n');
        for depth in (next_depth..depth).rev() {
            indent(out, depth);
            out.push_str("}\n");
        }
    }

    #[inline]
    fn operation(
        &self,
        inst: Inst<'_, Op<'t>>,
        mut label: impl FnMut(InstId, &mut String),
        values: &mut NamedValues<'t>,
        out: &mut String,
    ) {
        let op = &self.ops[inst.op_index()];
        out.push_str(&op.spelling);
        let mut listed = op.operands.iter().copied();
        let repeated = op.operands.last().copied().unwrap_or(Style::UNKNOWN);
        // Those of the operands that an enumerant brings with it, in reverse.
        let mut parameters = Vec::new();
        let mut separator = " ";
        for operand in inst.operands() {
            out.push_str(std::mem::replace(&mut separator, ", "));
            let style = parameters.pop().or_else(|| listed.next()).unwrap_or(repeated);
            match (operand, style.notation) {
                (Operand::Ref(target), _) => label(target, out),
                (Operand::Null, _) => out.push_str("null"),
                (Operand::Bytes(bytes), _) => style.push_bytes(bytes, out),
                // Only hexadecimal suits an operand that should have been a list.
                (Operand::Literal(value), _) if style.bytes == BytesStyle::List => {
                    out.push_str(&format!("{value:#x}"));
                }
                (Operand::Literal(value), Notation::Bits) => push_number(out, value),
                (Operand::Literal(value), Notation::Enum(kind)) => {
                    let brought = values.push(kind, value, out);
                    let style = |operand| Some(Style::of(self.table?, operand));
                    parameters.extend(brought.into_iter().rev().filter_map(style));
                }
                (Operand::Literal(value), Notation::OfType) => {
                    let ty = inst.ty().and_then(|ty| self.view.get(ty).ok());
                    ty.map_or(Notation::Bits, |ty| notation_of_type(self.table, ty))
                        .push(value, out);
                }
                (Operand::Literal(value), Notation::ByInstruction) => {
                    let format = self.table.and_then(Table::native_format);
                    let named = |number| Some((format?.name_in(inst, number)?, number));
                    match u32::try_from(value).ok().and_then(named) {
                        Some(((kind, name), number)) => values.push_one(kind, name, number, out),
                        None => push_number(out, value),
                    }
                }
                (Operand::Literal(value), notation) => notation.push(value, out),
            }
        }
        if let Some(ty) = inst.ty() {
            out.push_str(" : ");
            label(ty, out);
        }
    }
}

impl fmt::Debug for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Printer").field(self.view.module()).finish()
    }
}
