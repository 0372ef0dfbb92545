//! The rows of objects: each distinct module, and where its bytes are.

use super::index::{Db, Hash};
use super::packs::Location;
use crate::error::Result;
use crate::module::Digest;

/// The row of an object in the index.
pub(in crate::store) type ObjectId = i64;

pub(super) fn find(db: &Db, digest: Digest) -> Result<Option<(ObjectId, Location)>> {
    let row =
        db.row("SELECT id, pack, offset, len FROM objects WHERE digest = ?", [Hash(digest)])?;
    Ok(row.map(|(id, pack, offset, len)| (id, Location { pack, offset, len })))
}

/// The row of a dialect and a producer, which is added if it is new.
pub(super) fn origin(db: &Db, origin: (&str, Option<&str>)) -> Result<i64> {
    match db.row("SELECT id FROM origins WHERE dialect = ? AND producer IS ?", origin)? {
        Some((id,)) => Ok(id),
        None => db.insert("INSERT INTO origins VALUES (NULL, ?, ?)", origin),
    }
}
