//! Members: the objects that folder versions may use, which are their files and their listings.
//!
//! The listings say exactly what each version uses. The index only marks what some version might, so
//! that a put changes few rows. Nothing but a collection or a repair takes a mark away.

use foldhash::HashMap;

use super::index::{Db, Hash, MEMBERS_SCHEMA};
use super::objects::ObjectId;
use super::versions::latest;
use crate::error::{Error, ErrorKind, Result};
use crate::module::Digest;

pub(super) fn has_table(db: &Db) -> Result<bool> {
    db.value("SELECT count(*) FROM sqlite_schema WHERE name = 'members'", [])
}

/// The result of a query of the table, which is empty if the index lacks it.
fn or_empty<T: Default>(db: &Db, query: impl FnOnce() -> Result<T>) -> Result<T> {
    if has_table(db)? { query() } else { Ok(T::default()) }
}

/// Call this before [`mark`].
pub(super) fn create_table(db: &Db) -> Result<()> {
    if has_table(db)? {
        return Ok(());
    }
    latest::upgrade(db)?;
    db.script(MEMBERS_SCHEMA)
}

pub(super) fn contains(db: &Db, object: ObjectId) -> Result<bool> {
    or_empty(db, || db.value("SELECT count(*) FROM members WHERE object = ?", [object]))
}

pub(super) fn any(db: &Db) -> Result<bool> {
    or_empty(db, || db.value("SELECT EXISTS (SELECT 1 FROM members)", []))
}

pub(super) fn all(db: &Db) -> Result<HashMap<Digest, ObjectId>> {
    let sql = "SELECT digest, id FROM members JOIN objects ON id = object";
    let rows = or_empty(db, || db.rows(sql, []))?;
    Ok(rows.into_iter().map(|(Hash(digest), id)| (digest, id)).collect())
}

/// Those that are also cache entries.
pub(super) fn cached(db: &Db) -> Result<Vec<ObjectId>> {
    or_empty(db, || db.column("SELECT object FROM entries WHERE object IN members", []))
}

/// The packs that hold one.
pub(super) fn packs(db: &Db) -> Result<Vec<i64>> {
    or_empty(db, || db.column("SELECT DISTINCT pack FROM members JOIN objects ON id = object", []))
}

pub(super) fn unmark(db: &Db, object: ObjectId) -> Result<()> {
    or_empty(db, || db.run("DELETE FROM members WHERE object = ?", [object]).map(drop))
}

pub(super) fn mark(db: &Db, object: ObjectId) -> Result<()> {
    db.run("INSERT OR IGNORE INTO members VALUES (?)", [object]).map(drop)
}

/// The error for a module that a listing names, and that the store does not have.
pub(super) fn missing(digest: Digest) -> Error {
    let message = format_args!(
        "the store lacks the module {digest:.12}, which is part of a folder; that has just been \
         removed, or the store is damaged"
    );
    Error::new(ErrorKind::NotFound, message)
}
