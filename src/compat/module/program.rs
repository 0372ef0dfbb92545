//! One side of a comparison of instructions.

use irmod_core::comparison::{Comparison, Role};

use crate::module::{StoredOp, View};
use crate::schema::Table;

/// One module, with what is known of its ops.
#[derive(Clone, Copy)]
pub(super) struct Program<'a> {
    pub view: &'a View<()>,
    pub table: Option<&'a Table>,
}

impl Program<'_> {
    pub fn role(self, op: StoredOp<'_>, comparison: &dyn Comparison) -> Role {
        let known = op.name.and_then(|name| self.table?.by_stable_name(name));
        comparison.role(op, known)
    }
}
