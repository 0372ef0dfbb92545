//! One release of a dialect, and its ops.

use std::ffi::{CString, c_char};
use std::ptr;
use std::sync::Arc;

use irmod::Table;
use irmod::schema::OpDef;

use super::schema::irmod_schema;
use crate::argument::{Text, required};
use crate::call::{free, give_handle, give_or};
use crate::status::{Failure, Result, c_string, irmod_status};

/// An op of one release: a number below `irmod_release_op_count`. It differs between releases, and is
/// never stored, so look ops up by name when your program starts.
pub type irmod_op = u32;

/// An op that the release lacks. The rest of its instruction reads as usual.
pub const IRMOD_OP_UNRECOGNIZED: irmod_op = 0xFFFF_FFFF;
/// `irmod.function` or `irmod.type`, which give a DXIL module its structure and are in no release.
pub const IRMOD_OP_STRUCTURAL: irmod_op = 0xFFFF_FFFE;

/// The ops of one release of a dialect. Threads can share it.
#[derive(Clone)]
pub struct irmod_release {
    pub(super) dialect: irmod_schema,
    pub(super) table: Arc<Table>,
    op_names: Arc<[CString]>,
}

impl irmod_release {
    pub(super) fn op(&self, op: irmod_op) -> Result<&OpDef> {
        let unknown =
            || Failure::invalid(format!("`op` is {op}, which is no op of {}", self.table));
        self.table.ops().get(op as usize).ok_or_else(unknown)
    }
}

pub(super) fn number_of(op: &OpDef) -> irmod_op {
    if op.is_structural() { IRMOD_OP_STRUCTURAL } else { op.index() as irmod_op }
}

/// A release of a schema, by its name. "latest" is the ops as they are now, released or not.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_schema_release(
    schema: Option<&irmod_schema>,
    name: Text<'_>,
    out: Option<&mut *mut irmod_release>,
) -> irmod_status {
    give_handle(out, || {
        let dialect = required(schema, "schema")?.clone();
        let table = dialect.schema.shared_table(name.utf8("name")?)?;
        let op_names = table.ops().iter().map(|op| c_string(op.name())).collect();
        Ok(irmod_release { dialect, table, op_names })
    })
}

/// Frees a release.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_release_free(release: Option<Box<irmod_release>>) {
    free(release);
}

/// The number of ops.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_release_op_count(release: Option<&irmod_release>) -> u32 {
    release.map_or(0, |release| release.op_names.len() as u32)
}

/// The op that has, or once had, this name. After a failure, `out` is `IRMOD_OP_UNRECOGNIZED`.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_release_op(
    release: Option<&irmod_release>,
    name: Text<'_>,
    out: Option<&mut irmod_op>,
) -> irmod_status {
    give_or(out, IRMOD_OP_UNRECOGNIZED, || {
        Ok(number_of(required(release, "release")?.table.op(name.utf8("name")?)?))
    })
}

/// The name of an op, or NULL if the release has no such op.
#[unsafe(no_mangle)]
pub extern "C" fn irmod_release_op_name(
    release: Option<&irmod_release>,
    op: irmod_op,
) -> *const c_char {
    let name = release.and_then(|release| release.op_names.get(op as usize));
    name.map_or(ptr::null(), |name| name.as_ptr())
}
