//! How a schema and its tables carry their dialect's native format.

use std::sync::Arc;

use super::{NativeFormat, convert};
use crate::error::Result;
use crate::module::Module;
use crate::schema::{NativeSlot, OpDef, OperandDef, Schema, Table};

struct Attached {
    format: &'static dyn NativeFormat,
    /// Through a pointer, so that a program with no native format does not link it.
    name_ops: fn(&Schema, &Module, &Table) -> Result<Module>,
}

fn attached(slot: Option<&NativeSlot>) -> Option<&Attached> {
    slot?.downcast_ref()
}

impl Schema {
    /// The same schema, for a dialect whose modules are files of this format.
    #[must_use]
    pub fn with_native_format(&self, format: &'static dyn NativeFormat) -> Self {
        self.with_native_slot(Arc::new(Attached { format, name_ops: convert::name_ops }))
    }

    /// The format of the dialect's own files, if it has any.
    pub fn native_format(&self) -> Option<&'static dyn NativeFormat> {
        attached(self.native_slot()).map(|it| it.format)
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
