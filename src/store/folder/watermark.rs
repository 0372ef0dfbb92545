//! Notices an index that has gone back in time, as when its log is damaged or an old copy is put
//! back. It would serve old versions as the latest, and the packs that it has forgotten would look
//! like a killed writer's, and be swept.
//!
//! Each new pack and each durable change takes the next serial number.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use super::index::{self, Db};
use crate::error::Result;

/// Holds a serial number that the index has durably reached. It may lag, or be missing.
pub(super) const FILE: &str = "last-pack";

const HEADER_BITS: u64 = i32::MAX as u64;

/// Read this before the index, which may move on meanwhile.
pub(super) fn read(root: &Path) -> u64 {
    fs::read_to_string(root.join(FILE)).ok().and_then(|text| text.trim().parse().ok()).unwrap_or(0)
}

pub(super) fn check(db: &Db, mark: u64) -> Result<()> {
    if serial(db)? < mark { Err(index::damaged("it has lost its latest changes")) } else { Ok(()) }
}

/// Takes the next serial number.
pub(super) fn advance(db: &Db) -> Result<i64> {
    let sql = "UPDATE counters
        SET last_pack = max(last_pack, (SELECT coalesce(max(id), 0) FROM packs)) + 1";
    db.run(sql, [])?;
    db.value("SELECT last_pack FROM counters", [])
}

/// Gives a durable change its serial number. The file's header gets the low bits too, with which a
/// repair can tell a damaged counter from an old one.
pub(super) fn number_change(db: &Db) -> Result<()> {
    db.script(&format!("PRAGMA user_version = {}", advance(db)? as u64 & HEADER_BITS))
}

/// Whether the counter or the header of a damaged index has reached the mark.
pub(super) fn is_reached(mark: u64, counter: u64, header: u32) -> bool {
    counter >= mark || u64::from(header) == mark & HEADER_BITS
}

/// For after a synced commit. A failure only makes the mark lag.
pub(super) fn raise(root: &Path, db: &Db, mark: u64) {
    if let Some(last) = serial(db).ok().filter(|&last| last > mark) {
        let file = File::options().write(true).create(true).truncate(false).open(root.join(FILE));
        let _ = file.and_then(|mut file| file.write_all(format!("{last:20}\n").as_bytes()));
    }
}

fn serial(db: &Db) -> Result<u64> {
    db.value("SELECT last_pack FROM counters", [])
}
