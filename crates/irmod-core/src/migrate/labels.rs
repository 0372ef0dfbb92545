//! The jumps that a schema declares by the kind `label`.

use super::rewrite::carried_operands;
use crate::module::Jumps;
use crate::schema::{Kind, Schema};

/// None if no release has such an operand.
pub(super) fn jumps_of(schema: &Schema) -> Option<Jumps> {
    // Most schemas have none, and are spared the making of every table.
    let history = schema.history();
    history.kinds.keys().find(|kind| matches!(Kind::parse(kind).stored(), Kind::Label))?;

    let tables: Vec<_> = (0..history.releases.len()).map(|index| schema.table_at(index)).collect();
    let mut jumps = Jumps::of_labels(&tables)?;
    jumps.spread_over(&carried_operands(schema));
    Some(jumps)
}
