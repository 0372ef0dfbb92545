//! What the stable IDs in a Slang file mean.

use crate::module::StoredOp;
use crate::schema::{Schema, Table};

// These have been the same in every release.
pub(super) const FUNC: u32 = 132;
pub(super) const NAME_HINT: u32 = 375;
pub(super) const ENTRY_POINT: u32 = 422;
pub(super) const IMPORT: u32 = 442;
pub(super) const EXPORT: u32 = 443;

/// A constant's value. The file does not mark it: the op's ID says whether there is one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Payload {
    None,
    Literal,
    String,
}

#[inline]
pub(super) fn payload(id: u32) -> Payload {
    match id {
        146..=149 => Payload::Literal,
        151 | 152 => Payload::String,
        _ => Payload::None,
    }
}

/// The table of the compiler that gave this version, if it is a release that the schema has.
pub(super) fn release<'s>(schema: &'s Schema, compiler: &str) -> Option<&'s Table> {
    let table = schema.table(compiler).ok()?;
    (compiler.strip_prefix('v').unwrap_or(compiler) == table.release()).then_some(table)
}

/// The op for an ID. With no table of the writer's, it has a name only if the whole history leaves
/// no doubt.
pub(super) fn name<'s>(
    id: u32,
    writer: Option<&'s Table>,
    schema: &'s Schema,
    module_version: u64,
) -> StoredOp<'s> {
    let from_history = || {
        let (name, latest) = (schema.sole_meaning(id)?, schema.latest());
        if latest.module_versions().is_some_and(|range| module_version >= *range.end()) {
            // A later compiler may have given a retired ID to a new op.
            return latest.by_id(id).map(StoredOp::of);
        }
        let has_one_revision = schema.first_release_with(name, 1).is_none();
        has_one_revision.then_some(StoredOp { name: Some(name), ..StoredOp::unnamed(id) })
    };
    let named = match writer {
        Some(table) => table.by_id(id).map(StoredOp::of),
        None => from_history(),
    };
    named.unwrap_or(StoredOp::unnamed(id))
}
