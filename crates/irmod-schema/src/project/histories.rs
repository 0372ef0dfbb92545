//! Finds the history of a table whose file does not say which dialect it is of.

use irmod_core::Schema;

use crate::upstream::{Input, KnownDialects};

/// The known dialect whose latest release has most of the table's ops.
pub(super) fn known_history(input: &Input, known: &dyn KnownDialects) -> Option<Schema> {
    if !input.is_source_code() {
        return None;
    }
    let ops = input.table().ops();
    let shared =
        |schema: &Schema| ops.iter().filter(|op| schema.latest().op(op.name()).is_ok()).count();
    // A dialect with an importer would have claimed the file.
    let names = known.names().into_iter().filter(|name| known.importer(name).is_none());
    let nearest = names.filter_map(|name| known.schema(name).ok()).max_by_key(|it| shared(it))?;
    (2 * shared(nearest) > ops.len()).then(|| nearest.clone())
}
