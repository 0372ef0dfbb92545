//! A module as one release reads it.

use std::ffi::{CString, c_char};
use std::sync::OnceLock;

use irmod::module::StoredOp;
use irmod::{Inst, InstId, Loader, Module, Op, Strictness, View};

use super::module::{irmod_module, module_in, pointer_to};
use super::operand::{IRMOD_NO_ID, irmod_id, irmod_operand};
use super::release::{IRMOD_OP_UNRECOGNIZED, irmod_op, irmod_release, number_of};
use super::symbol::{HeldSymbol, irmod_symbol};
use crate::argument::{Text, choice, out_of_range, required};
use crate::call::{free, give, give_handle, give_or};
use crate::status::{Result, c_string, irmod_status};

/// What a load refuses, with `IRMOD_ERROR_INCOMPATIBLE`: one of `IRMOD_LOAD_*`.
pub type irmod_strictness = u32;

/// Only a module version that is too old to migrate. An op that the release lacks is unrecognized.
pub const IRMOD_LOAD_TOLERANT: irmod_strictness = 0;
/// Also a module with any unrecognized instruction, as an interpreter should.
pub const IRMOD_LOAD_WHOLE: irmod_strictness = 1;
/// Also a module version that is newer than the release's.
pub const IRMOD_LOAD_STRICT: irmod_strictness = 2;
/// Nothing, for tools that only look.
pub const IRMOD_LOAD_ANY_VERSION: irmod_strictness = 3;

/// A module as one release reads it. Threads can share it. Each part is checked when it is first read.
pub struct irmod_view {
    pub(super) view: View<()>,
    /// The module before the load, which may have migrated it.
    pub(super) original: Module,
    pub(super) release: irmod_release,
    /// By [`Inst::op_index`].
    ops: Vec<ResolvedOp>,
    symbols: OnceLock<Vec<HeldSymbol>>,
}

struct ResolvedOp {
    op: irmod_op,
    name: CString,
    stable_name: Option<CString>,
    native_op: Option<u32>,
}

/// One instruction. The strings last as long as its view. A number that it does not have is -1.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct irmod_inst {
    /// The release's op, or `IRMOD_OP_UNRECOGNIZED`.
    pub op: irmod_op,
    /// The instruction that is its type, or `IRMOD_NO_ID`.
    pub type_id: irmod_id,
    /// The position after its last descendant, which is that of its next sibling. Its children start
    /// right after it, so visit them with `for (c = id + 1; c < inst.end; c = child.end)`.
    pub end: irmod_id,
    /// How many operands it has.
    pub operand_count: u32,
    /// The op's name in the release. If that lacks it, this is the stable name, or else such as "#4711".
    pub name: *const c_char,
    /// The op's name in the file, or NULL if a native file gave only its number.
    pub stable_name: *const c_char,
    /// The op's number in the native format: the release's if it has the op, or else the writer's.
    pub native_op: i64,
    /// The number that a native file gave the instruction, such as a SPIR-V result id.
    pub native_id: i64,
    /// The source location, in the dialect's own terms. With a column, it is the line.
    pub location: i64,
    /// The column in the source.
    pub column: i64,
}

impl ResolvedOp {
    fn of(stored: StoredOp<'_>, op: Op<'_>) -> Self {
        let stable_name = stored.name.map(c_string);
        let (op, name, native_op) = match op.known() {
            Some(known) => (number_of(known), c_string(known.name()), known.id()),
            None => (IRMOD_OP_UNRECOGNIZED, c_string(&stored.to_string()), stored.id),
        };
        Self { op, name, stable_name, native_op }
    }
}

impl irmod_view {
    #[inline]
    fn inst(&self, id: irmod_id) -> Result<Inst<'_, ()>> {
        let count = self.view.module().len() as u64;
        if u64::from(id) >= count {
            return Err(out_of_range("id", id.into(), count, "instructions"));
        }
        Ok(self.view.get(InstId::at(id))?)
    }

    fn symbols(&self) -> Result<&[HeldSymbol]> {
        if let Some(symbols) = self.symbols.get() {
            return Ok(symbols);
        }
        let symbols = self.view.module().symbols()?.into_iter().map(HeldSymbol::of).collect();
        Ok(self.symbols.get_or_init(|| symbols))
    }
}

/// Loads a module under a release: takes any migration that leads up to it, and resolves the ops.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_module_load(
    module: Option<&irmod_module>,
    release: Option<&irmod_release>,
    strictness: irmod_strictness,
    out: Option<&mut *mut irmod_view>,
) -> irmod_status {
    let levels = [
        (IRMOD_LOAD_TOLERANT, Strictness::Tolerant),
        (IRMOD_LOAD_WHOLE, Strictness::Whole),
        (IRMOD_LOAD_STRICT, Strictness::Strict),
        (IRMOD_LOAD_ANY_VERSION, Strictness::AnyVersion),
    ];
    give_handle(out, || {
        let (module, release) = (module_in(module)?, required(release, "release")?);
        let loader = Loader::new(&release.dialect.schema, release.table.release())?;
        let view = loader.strictness(choice(strictness, &levels, "strictness")?).load(module)?;
        Ok(irmod_view {
            ops: view.ops().map(|(stored, op, _)| ResolvedOp::of(stored, op)).collect(),
            view: view.map_ops(drop),
            original: module.clone(),
            release: release.clone(),
            symbols: OnceLock::new(),
        })
    })
}

/// Frees a view.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_view_free(view: Option<Box<irmod_view>>) {
    free(view);
}

/// The number of instructions, at every depth.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_view_count(view: Option<&irmod_view>) -> u32 {
    view.map_or(0, |view| view.view.module().len() as u32)
}

/// One instruction.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_view_inst(
    view: Option<&irmod_view>,
    id: irmod_id,
    out: Option<&mut irmod_inst>,
) -> irmod_status {
    // A walk that ignores a failure ends, and meets no op that it knows.
    let after_failure =
        irmod_inst { op: IRMOD_OP_UNRECOGNIZED, end: IRMOD_NO_ID, ..irmod_inst::default() };
    give_or(out, after_failure, || {
        let view = required(view, "view")?;
        let inst = view.inst(id)?;
        let op = &view.ops[inst.op_index()];
        let or_absent = |number: Option<u32>| number.map_or(-1, i64::from);
        Ok(irmod_inst {
            op: op.op,
            type_id: inst.ty().map_or(IRMOD_NO_ID, InstId::position),
            end: id + 1 + inst.descendants().len() as u32,
            operand_count: inst.operands().len() as u32,
            name: op.name.as_ptr(),
            stable_name: pointer_to(&op.stable_name),
            native_op: or_absent(op.native_op),
            native_id: or_absent(inst.native_id().map(u32::from)),
            location: or_absent(inst.location()),
            column: or_absent(inst.source_column()),
        })
    })
}

/// One operand of an instruction.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_view_operand(
    view: Option<&irmod_view>,
    id: irmod_id,
    index: u32,
    out: Option<&mut irmod_operand>,
) -> irmod_status {
    give(out, || {
        let inst = required(view, "view")?.inst(id)?;
        let past_the_end =
            || out_of_range("index", index.into(), inst.operands().len() as u64, "operands");
        Ok(inst.operand(index as usize).ok_or_else(past_the_end)?.into())
    })
}

/// The instruction that a symbol names. This reads only a small part of the module.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_view_find(
    view: Option<&irmod_view>,
    name: Text<'_>,
    out: Option<&mut irmod_id>,
) -> irmod_status {
    give_or(out, IRMOD_NO_ID, || {
        Ok(required(view, "view")?.view.symbol(name.bytes("name")?)?.id().position())
    })
}

/// The number of symbols. This reads them all.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_view_symbol_count(
    view: Option<&irmod_view>,
    out: Option<&mut usize>,
) -> irmod_status {
    give(out, || Ok(required(view, "view")?.symbols()?.len()))
}

/// The symbol at `index`, from 0, in the order of their names.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_view_symbol(
    view: Option<&irmod_view>,
    index: usize,
    out: Option<&mut irmod_symbol>,
) -> irmod_status {
    give(out, || {
        let symbols = required(view, "view")?.symbols()?;
        let past_the_end = || out_of_range("index", index as u64, symbols.len() as u64, "symbols");
        Ok(symbols.get(index).ok_or_else(past_the_end)?.lend())
    })
}
