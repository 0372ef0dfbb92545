//! Notices an index that has gone back in time, as when its log is damaged or an old copy is put
//! back. The packs that it has forgotten would otherwise look like a killed writer's, and be swept.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use super::index::{self, Db};
use crate::error::Result;

/// Holds the serial number of a pack that the index has durably known. It may lag, or be missing.
pub(super) const FILE: &str = "last-pack";

/// Read this before the index, which may move on meanwhile.
pub(super) fn read(root: &Path) -> u64 {
    fs::read_to_string(root.join(FILE)).ok().and_then(|text| text.trim().parse().ok()).unwrap_or(0)
}

pub(super) fn check(db: &Db, mark: u64) -> Result<()> {
    if last_pack(db)? < mark { Err(index::damaged("it is older than the packs")) } else { Ok(()) }
}

/// For after a synced commit. A failure only makes the mark lag.
pub(super) fn raise(root: &Path, db: &Db, mark: u64) {
    if let Some(last) = last_pack(db).ok().filter(|&last| last > mark) {
        let file = File::options().write(true).create(true).truncate(false).open(root.join(FILE));
        let _ = file.and_then(|mut file| file.write_all(format!("{last:20}\n").as_bytes()));
    }
}

fn last_pack(db: &Db) -> Result<u64> {
    db.value("SELECT last_pack FROM counters", [])
}
