//! What comparing two modules has to know of SPIR-V.

use std::collections::BTreeSet;

use irmod_core::Result;
use irmod_core::comparison::{Comparison, Leniency, Node, Notes, Part, Role, Signature, follow};
use irmod_core::module::{InstId, Module, Operand, StoredOp, Symbol, SymbolKind, View};
use irmod_core::schema::OpDef;

use super::binary::{self, OP_EXTENSION};
use super::header::FileHeader;

const OP_STRING: u32 = 7;
const OP_EXT_INST: u32 = 12;
const OP_TYPE_VOID: u32 = 19;
const OP_EXT_INST_WITH_FORWARD_REFS: u32 = 4433;

const DEBUG_SETS: [&str; 3] = ["NonSemantic.Shader.DebugInfo.", "OpenCL.DebugInfo.", "DebugInfo"];
/// These do nothing but allow instructions, which count for themselves if they are not debug's.
const DEBUG_EXTENSIONS: [&str; 2] =
    ["SPV_KHR_non_semantic_info", "SPV_KHR_relaxed_extended_instruction"];

pub(super) struct Spirv;

impl Comparison for Spirv {
    fn role(&self, op: StoredOp<'_>, known: Option<&OpDef>) -> Role {
        let Some(known) = known.filter(|_| !op.raw) else { return Role::default() };
        let (name, id) = (known.name(), op.id.unwrap_or(0));
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let notes = ["OpName", "OpMemberName", "OpDecorate", "OpMemberDecorate", "OpExecutionMode"];
        Role {
            is_debug: known.is_in_class("Debug"),
            is_value: id == OP_STRING || starts(&["OpType", "OpConstant", "OpUndef"]),
            annotates: if id == binary::OP_ENTRY_POINT {
                Some(1)
            } else {
                starts(&notes).then_some(0)
            },
            may_be_debug: is_extended(op)
                || [OP_EXTENSION, binary::OP_EXT_INST_IMPORT].contains(&id),
        }
    }

    fn is_debug(&self, inst: Node<'_>) -> bool {
        let set = if is_extended(inst.stored_op()) { follow(inst, 0) } else { Some(inst) };
        let name = set.and_then(|set| set.operand(0)?.bytes()).unwrap_or_default();
        DEBUG_SETS.iter().chain(&DEBUG_EXTENSIONS).any(|debug| name.starts_with(debug.as_bytes()))
    }

    fn name<'a>(&self, inst: Node<'a>) -> Option<(InstId, &'a [u8])> {
        if inst.stored_op().id != Some(binary::OP_NAME) {
            return None;
        }
        Some((inst.operand(0)?.target()?, inst.operand(1)?.bytes()?))
    }

    fn pinned_ids(&self, view: &View<()>) -> Result<BTreeSet<u64>> {
        let mut words = BTreeSet::default();
        let ops: Vec<_> = view.ops().map(|(op, ..)| (op.raw, is_extended(op))).collect();
        for inst in view.instructions()? {
            let explained = match ops[inst.op_index()] {
                (true, _) => 0,
                // A set that is not known has no references after its own.
                (_, true) if inst.operand(2).is_some_and(|it| it.target().is_none()) => 2,
                _ => continue,
            };
            if explained == 0 || !self.is_debug(inst) {
                words.extend(inst.operands().skip(explained).filter_map(Operand::literal));
            }
        }
        Ok(words)
    }

    fn has_declarations(&self) -> bool {
        true
    }

    fn has_chosen_version(&self) -> bool {
        true
    }

    /// A shader is always a function of no arguments, so its type is its execution model.
    /// What the pipeline has to match is compared as its interface.
    fn signatures<'a>(
        &self,
        inst: Node<'a>,
        symbol: Symbol<'_>,
        notes: Notes<'a, '_>,
    ) -> Vec<Signature<'a>> {
        let is_function = inst.stored_op().id == Some(binary::OP_FUNCTION);
        let mut own = vec![inst.ty().into()];
        own.extend(inst.operand(1).filter(|_| is_function));
        if symbol.kind != SymbolKind::EntryPoint {
            return vec![own];
        }
        if takes_and_gives_nothing(inst) {
            own.clear();
        }
        let signature = |entry: Node<'a>| own.iter().copied().chain(entry.operand(0)).collect();
        entry_points(inst, symbol, notes).map(signature).collect()
    }

    fn stages<'a>(&self, inst: Node<'a>, symbol: Symbol<'_>, notes: Notes<'a, '_>) -> Vec<u64> {
        entry_points(inst, symbol, notes).filter_map(|entry| entry.operand(0)?.literal()).collect()
    }

    fn have_same_symbols(&self, [old, new]: [&Module; 2]) -> Result<bool> {
        let views = [old.unresolved(), new.unresolved()];
        let old = shaders(&views[0])?;
        Ok(old.is_some() && old == shaders(&views[1])?)
    }

    fn attachments(&self) -> &'static [&'static str] {
        &[binary::HEADER]
    }

    /// The generator is the writer, the bound is numbering, and the version is the module's own.
    fn compare_attachments(&self, [old, new]: [&Module; 2], _: Leniency) -> Result<Vec<Part>> {
        let (old, new) = (FileHeader::of(old)?, FileHeader::of(new)?);
        let mut parts = Vec::new();
        if old.is_big_endian != new.is_big_endian {
            parts.push(Part::Differs("byte order".into()));
        }
        if old.reserved_bits() != new.reserved_bits() {
            parts.push(Part::Differs("reserved header words".into()));
        }
        Ok(parts)
    }
}

/// An entry point's name and execution model.
type Shader<'a> = (&'a [u8], u64);

/// None if there are other public symbols, or if an entry point takes or gives something, as a kernel
/// may.
fn shaders(view: &View<()>) -> Result<Option<BTreeSet<Shader<'_>>>> {
    let symbols = view.module().symbols()?;
    let mut public = symbols.iter().filter(|symbol| symbol.kind != SymbolKind::Local);
    let count = public.clone().count();
    if public.any(|symbol| symbol.kind != SymbolKind::EntryPoint) {
        return Ok(None);
    }
    let is_entry_point = |op: StoredOp<'_>| op.id == Some(binary::OP_ENTRY_POINT);
    let declared = view.ops().filter(|it| is_entry_point(it.0)).map(|it| it.2 as usize).sum();
    let entries = view.roots()?.filter(|inst| is_entry_point(inst.stored_op())).take(declared);
    let shaders: Option<BTreeSet<_>> = entries.map(shader).collect();
    Ok(shaders.filter(|it| it.len() == count))
}

fn shader(entry: Node<'_>) -> Option<Shader<'_>> {
    let name = entry.operand(2)?.bytes()?;
    let model = entry.operand(0)?.literal()?;
    takes_and_gives_nothing(follow(entry, 1)?).then_some((name, model))
}

fn takes_and_gives_nothing(function: Node<'_>) -> bool {
    let is_op = |inst: &Node<'_>, opcode| inst.stored_op().id == Some(opcode);
    let ty = follow(function, 1).filter(|ty| ty.operands().len() == 1);
    let void = ty.and_then(|ty| follow(ty, 0)).filter(|it| is_op(it, OP_TYPE_VOID));
    is_op(&function, binary::OP_FUNCTION) && void.is_some_and(|it| function.ty() == Some(it.id()))
}

/// The `OpEntryPoint`s that give a function this symbol's name.
fn entry_points<'a>(
    function: Node<'a>,
    symbol: Symbol<'_>,
    notes: Notes<'a, '_>,
) -> impl Iterator<Item = Node<'a>> {
    notes(function.id()).into_iter().filter(move |note| {
        note.stored_op().id == Some(binary::OP_ENTRY_POINT)
            && note.operand(2) == Some(Operand::Bytes(symbol.name))
    })
}

pub(super) fn is_extended(op: StoredOp<'_>) -> bool {
    matches!(op.id, Some(OP_EXT_INST | OP_EXT_INST_WITH_FORWARD_REFS))
}
