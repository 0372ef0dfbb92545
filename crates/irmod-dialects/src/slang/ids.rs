//! What the stable IDs in a Slang file mean.

use irmod_core::module::StoredOp;
use irmod_core::schema::{OpDef, Schema, Table};

// These have been the same in every release.
pub(super) const FUNC: u32 = 132;
pub(super) const NAME_HINT: u32 = 375;
pub(super) const PUBLIC: u32 = 399;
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
    let op = match writer {
        Some(table) => table.by_id(id),
        None => op_in_history(id, schema, module_version),
    };
    op.map_or(StoredOp::unnamed(id), StoredOp::of)
}

fn op_in_history(id: u32, schema: &Schema, module_version: u64) -> Option<&OpDef> {
    let name = schema.sole_meaning(id)?;
    let (nearest, latest) = (nearest_release(schema, module_version), schema.latest());
    // An ID that was retired by then may have been given to a new op.
    let op = nearest.by_id(id).or_else(|| latest.by_id(id))?;
    let is_revision_certain =
        std::ptr::eq(nearest, latest) || schema.first_release_with(name, 1).is_none();
    is_revision_certain.then_some(op)
}

/// The first release that writes this module version or a later one, or else the latest.
fn nearest_release(schema: &Schema, module_version: u64) -> &Table {
    let releases: Vec<_> = schema.releases().collect();
    let is_older =
        |table: &Table| table.module_versions().is_some_and(|it| *it.end() < module_version);
    let nearest = releases.get(releases.partition_point(|release| is_older(release.table())));
    nearest.map_or(schema.latest(), |release| release.table())
}
