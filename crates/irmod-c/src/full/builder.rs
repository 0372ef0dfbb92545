//! Making a module, or an edited copy of one.

use std::ffi::c_void;
use std::num::NonZeroU32;

use irmod::module::{Binding, InstMut};

use super::draft::Draft;
use super::module::{give_module, irmod_module};
use super::operand::{IRMOD_NO_ID, irmod_id, irmod_operand};
use super::release::{irmod_op, irmod_release};
use super::symbol::{self, irmod_symbol_kind};
use super::view::irmod_view;
use crate::argument::{self, Text, choice, required};
use crate::call::{call, free, give_handle, give_or};
use crate::status::{Failure, Result, irmod_status};

/// Makes a module. Only one thread at a time may use it. A call that fails changes nothing.
///
/// Its IDs count instructions in the order that they were added. Finishing numbers them afresh, in
/// preorder, so give a symbol to any that you need to find again.
pub struct irmod_builder {
    /// None once it has finished.
    draft: Option<Draft>,
}

fn draft_in(builder: Option<&mut irmod_builder>) -> Result<&mut Draft> {
    required(builder, "builder")?.draft.as_mut().ok_or_else(has_finished)
}

fn has_finished() -> Failure {
    Failure::invalid("the builder has finished, and can only be freed")
}

fn inst_in(builder: Option<&mut irmod_builder>, id: irmod_id) -> Result<InstMut<'_, 'static>> {
    let draft = draft_in(builder)?;
    let id = draft.instruction(id, "id")?;
    Ok(draft.builder().inst(id))
}

/// Starts an empty module of a release.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_builder_new(
    release: Option<&irmod_release>,
    out: Option<&mut *mut irmod_builder>,
) -> irmod_status {
    give_handle(out, || {
        Ok(irmod_builder { draft: Some(Draft::new(required(release, "release")?, None)?) })
    })
}

/// Starts from a copy of a view's module, with the same IDs. Unrecognized instructions stay exactly as
/// they are. If the module needs a migration, first load what `irmod_module_migrate` makes of it.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_builder_edit(
    view: Option<&irmod_view>,
    out: Option<&mut *mut irmod_builder>,
) -> irmod_status {
    give_handle(out, || {
        let view = required(view, "view")?;
        if view.view.module().digest()? != view.original.digest()? {
            return Err(Failure::invalid(
                "the load has migrated the module; to edit it, load the result of irmod_module_migrate",
            ));
        }
        Ok(irmod_builder { draft: Some(Draft::new(&view.release, Some(&view.original))?) })
    })
}

/// Frees a builder, finished or not.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_builder_free(builder: Option<Box<irmod_builder>>) {
    free(builder);
}

/// Adds an instruction as the last child of `parent`, or with `IRMOD_NO_ID` as the last root. The
/// operands are copied. `out` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn irmod_builder_push(
    builder: Option<&mut irmod_builder>,
    parent: irmod_id,
    op: irmod_op,
    operands: *const irmod_operand,
    operand_count: usize,
    out: Option<&mut irmod_id>,
) -> irmod_status {
    give_or(out.or(Some(&mut 0)), IRMOD_NO_ID, || {
        let draft = draft_in(builder)?;
        // SAFETY: by the caller's word.
        let operands = unsafe { draft.operands(operands, operand_count) }?;
        draft.push(parent, op, operands)
    })
}

/// The same, just before `sibling`. What refers to `sibling` goes on doing so.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn irmod_builder_insert_before(
    builder: Option<&mut irmod_builder>,
    sibling: irmod_id,
    op: irmod_op,
    operands: *const irmod_operand,
    operand_count: usize,
    out: Option<&mut irmod_id>,
) -> irmod_status {
    give_or(out.or(Some(&mut 0)), IRMOD_NO_ID, || {
        let draft = draft_in(builder)?;
        // SAFETY: by the caller's word.
        let operands = unsafe { draft.operands(operands, operand_count) }?;
        draft.insert_before(sibling, op, operands)
    })
}

/// Replaces all the operands of an instruction.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn irmod_builder_set_operands(
    builder: Option<&mut irmod_builder>,
    id: irmod_id,
    operands: *const irmod_operand,
    operand_count: usize,
) -> irmod_status {
    call(|| {
        let draft = draft_in(builder)?;
        let id = draft.instruction(id, "id")?;
        // SAFETY: by the caller's word.
        let operands = unsafe { draft.operands(operands, operand_count) }?;
        draft.builder().inst(id).clear_operands().operands(operands);
        Ok(())
    })
}

/// Sets the instruction that is the type of another, or with `IRMOD_NO_ID` clears it.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_builder_set_type(
    builder: Option<&mut irmod_builder>,
    id: irmod_id,
    type_id: irmod_id,
) -> irmod_status {
    call(|| {
        let draft = draft_in(builder)?;
        let id = draft.instruction(id, "id")?;
        let ty = (type_id != IRMOD_NO_ID).then(|| draft.instruction_or_label(type_id, "type_id"));
        draft.builder().inst(id).ty(ty.transpose()?);
        Ok(())
    })
}

/// Sets where an instruction is in the source. Either number may be -1, for none.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_builder_set_location(
    builder: Option<&mut irmod_builder>,
    id: irmod_id,
    location: i64,
    column: i64,
) -> irmod_status {
    call(|| {
        let (location, column) =
            (unless_absent(location, "location")?, unless_absent(column, "column")?);
        inst_in(builder, id)?.location(location).column(column);
        Ok(())
    })
}

/// Sets the number that a native file gives an instruction, such as a SPIR-V result id. With -1 or 0,
/// it has none.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_builder_set_native_id(
    builder: Option<&mut irmod_builder>,
    id: irmod_id,
    native_id: i64,
) -> irmod_status {
    call(|| {
        let native_id = unless_absent(native_id, "native_id")?.and_then(NonZeroU32::new);
        inst_in(builder, id)?.native_id(native_id);
        Ok(())
    })
}

fn unless_absent(number: i64, argument: &str) -> Result<Option<u32>> {
    let unfit = |_| Failure::invalid(format!("`{argument}` is {number}, which is no uint32_t"));
    (number != -1).then(|| u32::try_from(number).map_err(unfit)).transpose()
}

/// Removes an instruction with its descendants. If anything still refers to them, finishing fails.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_builder_remove(
    builder: Option<&mut irmod_builder>,
    id: irmod_id,
) -> irmod_status {
    call(|| draft_in(builder)?.remove(id))
}

/// An ID for an instruction that is to come, such as the target of a forward jump. Use it as an
/// operand or a type, and bind it before you finish.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_builder_label(
    builder: Option<&mut irmod_builder>,
    out: Option<&mut irmod_id>,
) -> irmod_status {
    give_or(out, IRMOD_NO_ID, || draft_in(builder)?.label())
}

/// Makes every use of a label, earlier or later, refer to `target`.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_builder_bind(
    builder: Option<&mut irmod_builder>,
    label: irmod_id,
    target: irmod_id,
) -> irmod_status {
    call(|| draft_in(builder)?.bind(label, target))
}

/// Gives an instruction a name, by which `irmod_view_find` finds it.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_builder_symbol(
    builder: Option<&mut irmod_builder>,
    name: Text<'_>,
    kind: irmod_symbol_kind,
    target: irmod_id,
) -> irmod_status {
    call(|| {
        let draft = draft_in(builder)?;
        let (name, kind) = (name.bytes("name")?, choice(kind, &symbol::KINDS, "kind")?);
        let target = draft.instruction(target, "target")?;
        draft.builder().symbol(name, kind, target);
        Ok(())
    })
}

/// Attaches a copy of any bytes under a name, in place of any that had it. An edit keeps them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn irmod_builder_attach(
    builder: Option<&mut irmod_builder>,
    name: Text<'_>,
    data: *const c_void,
    size: usize,
) -> irmod_status {
    call(|| {
        // SAFETY: by the caller's word.
        let bytes = unsafe { argument::copy(data, size) }?;
        draft_in(builder)?.builder().attach(name.utf8("name")?, Binding::Independent, bytes);
        Ok(())
    })
}

/// Names the module, and the program that makes it. Either may be NULL, for none.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_builder_set_names(
    builder: Option<&mut irmod_builder>,
    name: Text<'_>,
    producer: Text<'_>,
) -> irmod_status {
    call(|| {
        let (name, producer) = (name.optional_utf8("name")?, producer.optional_utf8("producer")?);
        let header = draft_in(builder)?.builder().header_mut();
        header.name = name.map(str::to_owned);
        header.producer = producer.map(str::to_owned);
        Ok(())
    })
}

/// Makes the module. Whether or not that works, the builder can then only be freed. This does not
/// hold operands against the schema: `irmod_module_validate` does.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_builder_finish(
    builder: Option<&mut irmod_builder>,
    out: Option<&mut *mut irmod_module>,
) -> irmod_status {
    give_module(out, || {
        required(builder, "builder")?.draft.take().ok_or_else(has_finished)?.finish()
    })
}
