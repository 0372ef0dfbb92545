//! The copy of each name's latest version, with which a get or a put need not read its history.

use super::ancestry::{self, Ancestry};
use super::hidden;
use super::record::{self, Record, Stored};
use crate::error::{ErrorKind, Result};
use crate::store::folder::index::Db;
use crate::store::folder::objects::ObjectId;

pub struct Latest {
    pub stored: Stored,
    /// What [`Ancestry::is_plain`] says.
    pub is_plain: bool,
}

/// None means only that there is no copy.
pub fn find(db: &Db, name: &str) -> Result<Option<Latest>> {
    let sql = "SELECT number, time, seal, parent, digest, dialect, producer, plain
        FROM latest LEFT JOIN objects ON objects.id = object LEFT JOIN origins ON origins.id = origin
        WHERE name = ?";
    let Some(row) = ancestry::or_empty(db, db.row(sql, [name]))? else { return Ok(None) };
    let (number, time, checksum, parent, digest, dialect, producer, is_plain) = row;
    let row = (number, time, checksum, parent, digest, dialect, producer);
    Ok(Some(Latest { stored: Stored::checked(name, row)?, is_plain }))
}

/// For a version that is the first, or that follows a plain history.
pub fn save_plain(db: &Db, name: &str, record: &Record, object: ObjectId) -> Result<()> {
    let row = (name, record.number, object, record.time, record.checksum(name), record.parent);
    db.run("INSERT OR REPLACE INTO latest VALUES (?, ?, ?, ?, ?, ?, 1)", row).map(drop)
}

pub fn forget(db: &Db, name: &str) -> Result<()> {
    db.run("DELETE FROM latest WHERE name = ?", [name]).map(drop)
}

/// Makes the copy again, from the name's history.
pub fn derive(db: &Db, name: &str) -> Result<()> {
    let ancestry = Ancestry::load(db, name)?;
    let Some(latest) = ancestry.latest() else { return forget(db, name) };
    let sql = "INSERT OR REPLACE INTO latest
        SELECT name, number, object, time, seal, parent, ? FROM versions WHERE name = ? AND number = ?";
    db.run(sql, (ancestry.is_plain(), name, latest.record.number)).map(drop)
}

pub fn derive_all(db: &Db) -> Result<()> {
    record::each_name(db, |name| match derive(db, name) {
        // Whoever uses that name meets the damage. It need not stop changes to the others.
        Err(error) if error.kind() == ErrorKind::Malformed => Ok(()),
        result => result,
    })
}

/// Gives an index the additions in `schema.sql`, if it lacks them.
pub fn upgrade(db: &Db) -> Result<()> {
    if ancestry::has_tables(db)? {
        return Ok(());
    }
    // A copy of what only seems to be the latest would make the damage pass unnoticed.
    hidden::check_all(db)?;
    let parts = include_str!("../schema.sql").split_once("-- ADDITIONS");
    db.script(parts.expect("the schema has that line").1)?;
    derive_all(db)
}
