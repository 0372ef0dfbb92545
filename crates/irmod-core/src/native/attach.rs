//! How a schema and its tables carry their dialect's native format.

use std::sync::Arc;

use super::{NativeFormat, convert};
use crate::error::Result;
use crate::module::Module;
use crate::schema::{NativeSlot, OpDef, OperandDef, Schema, Table};

struct Attached {
    format: &'static dyn NativeFormat,
    // Through pointers, so that a program with no native format does not link them.
    name_ops: fn(&Schema, &Module, &Table) -> Result<Module>,
    #[cfg_attr(not(feature = "zstd"), expect(dead_code))]
    export: fn(&Schema, &Module) -> Result<Vec<u8>>,
}

fn attached(slot: Option<&NativeSlot>) -> Option<&Attached> {
    slot?.downcast_ref()
}

impl Schema {
    /// The same schema, for a dialect whose modules are files of this format.
    #[must_use]
    pub fn with_native_format(&self, format: &'static dyn NativeFormat) -> Self {
        let attached = Attached { format, name_ops: convert::name_ops, export: Self::export };
        self.with_native_slot(Arc::new(attached))
    }

    /// The format of the dialect's own files, if it has any.
    pub fn native_format(&self) -> Option<&'static dyn NativeFormat> {
        attached(self.native_slot()).map(|it| it.format)
    }

    /// [`export`](Self::export), for code that every program links.
    #[cfg(feature = "zstd")]
    pub(crate) fn export_if_linked(&self, module: &Module) -> Result<Vec<u8>> {
        let attached = attached(self.native_slot()).ok_or_else(|| self.no_native_format())?;
        (attached.export)(self, module)
    }

    /// The module with names for those of its unnamed ops that the schema has learnt since it was
    /// packed, or that `reader` settles. Use the result with `reader` only.
    #[doc(hidden)]
    pub fn name_ops(&self, module: &Module, reader: &Table) -> Result<Module> {
        match attached(self.native_slot()) {
            Some(attached) => (attached.name_ops)(self, module, reader),
            None => Ok(module.clone()),
        }
    }
}

impl Table {
    pub(crate) fn native_format(&self) -> Option<&'static dyn NativeFormat> {
        attached(self.native.as_ref()).map(|it| it.format)
    }

    /// The listed operands of an op that its instructions have.
    pub(crate) fn stored_operands<'o>(
        &self,
        op: &'o OpDef,
    ) -> impl Iterator<Item = &'o OperandDef> + use<'o> {
        let format = self.native_format();
        op.operands().iter().filter(move |operand| format.is_none_or(|it| it.stores(operand)))
    }
}
