//! `line` changes nothing that a program does.

use irmod::dialects::comparison::{Comparison, Role};
use irmod::module::StoredOp;
use irmod::schema::OpDef;

pub struct LinesAreDebug;

impl Comparison for LinesAreDebug {
    fn role(&self, op: StoredOp<'_>, _: Option<&OpDef>) -> Role {
        Role { is_debug: op.name == Some("line"), ..Role::default() }
    }
}
