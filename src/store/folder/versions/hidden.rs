//! Notices a version whose row damage hides, for a name that has no copy of its latest version.
//!
//! The index of versions by object has each name and number too, though not in the order of names.

use crate::error::Result;
use crate::store::folder::index::{self, Db};

/// Checking the whole table costs about as much as this many searches for one name.
const SEARCHES: u64 = 16;

/// Fails if `name` has more versions than the `found` that were read.
pub fn check(db: &Db, name: &str, found: usize) -> Result<()> {
    // No older version can pass for the latest.
    if found == 0 {
        return Ok(());
    }
    // Each search reads all names, so a connection that keeps asking checks the table once instead.
    let checks_so_far = db.hidden_checks.get();
    if checks_so_far < SEARCHES {
        let sql = "SELECT count(*) FROM versions INDEXED BY versions_by_object WHERE name = ?";
        if db.value::<usize>(sql, [name])? != found {
            return Err(index::damaged(format_args!("it hides a version of {name:?}")));
        }
    } else if checks_so_far == SEARCHES {
        check_all(db)?;
    }
    db.hidden_checks.set(checks_so_far + 1);
    Ok(())
}

/// Fails if any version is hidden.
pub fn check_all(db: &Db) -> Result<()> {
    let finding: String = db.value("PRAGMA integrity_check(versions)", [])?;
    if finding == "ok" { Ok(()) } else { Err(index::damaged("in its table of versions")) }
}
