//! What push and pull need of the index: each name's whole history, and a way to add to it.

use bytes::Bytes;
use foldhash::HashMap;

use super::Folder;
use super::index::Db;
use super::tags::{Tag, tags};
use super::versions::{Record, names_from, records, reserve};
use super::writer::{ObjectId, Writer};
use crate::error::Result;
use crate::store::version::Lineage;

/// All that a store knows of one name.
pub(in crate::store) struct History {
    pub name: String,
    /// Oldest first.
    pub versions: Vec<Record>,
    /// The number of each version that was removed.
    pub removed: HashMap<Lineage, u64>,
    pub tags: Vec<Tag>,
}

fn history(db: &Db, name: &str) -> Result<History> {
    Ok(History {
        name: name.to_owned(),
        versions: records(db, name, usize::MAX)?
            .into_iter()
            .rev()
            .map(|(record, ..)| record)
            .collect(),
        removed: db
            .rows("SELECT lineage, number FROM removed WHERE name = ?", [name])?
            .into_iter()
            .collect(),
        tags: tags(db, name)?,
    })
}

impl Folder {
    pub fn history(&self, name: &str) -> Result<History> {
        self.read(|db| history(db, name))
    }

    /// The histories of some of the names from `first` on. None means that there are no more.
    pub fn histories_from(&self, first: &str) -> Result<Vec<History>> {
        self.read(|db| names_from(db, first)?.iter().map(|name| history(db, name)).collect())
    }

    /// The copy that was kept of a remote's record, if that has not changed since.
    pub fn fetched(&self, path: &str, etag: &str) -> Result<Option<Bytes>> {
        let sql = "SELECT body FROM fetched WHERE path = ? AND etag = ?";
        let row = self.read(|db| db.row::<(Vec<u8>,)>(sql, (path, etag)))?;
        Ok(row.map(|(body,)| body.into()))
    }
}

impl Writer<'_> {
    pub fn history(&self, name: &str) -> Result<History> {
        history(self.db, name)
    }

    pub fn keep_fetched(&self, path: &str, etag: &str, body: &[u8]) -> Result<()> {
        self.db.run("INSERT OR REPLACE INTO fetched VALUES (?, ?, ?)", (path, etag, body)).map(drop)
    }

    /// Adds a version from elsewhere, unless it is here, and says whether it did. One that was here
    /// once gets its old number. With no `object`, the number is only kept for a later pull.
    pub fn receive(
        &self,
        name: &str,
        mut record: Record,
        object: Option<ObjectId>,
    ) -> Result<bool> {
        let lineage = record.lineage(name);
        let sql = "SELECT count(*) FROM versions WHERE name = ? AND parent = ? AND object = ?";
        if self.db.value(sql, (name, record.parent, object))? {
            return Ok(false);
        }
        let sql = "SELECT number FROM removed WHERE name = ? AND lineage = ?";
        record.number = match self.db.row(sql, (name, lineage))? {
            Some((number,)) => number,
            None => {
                self.tip(name, records(self.db, name, 1)?.pop().map(|(latest, ..)| latest))?.0 + 1
            }
        };
        let Some(object) = object else {
            return reserve(self.db, name, record.number, lineage).map(|()| false);
        };
        self.db.run("DELETE FROM removed WHERE name = ? AND number = ?", (name, record.number))?;
        record.save(self.db, name, object).map(|()| true)
    }

    pub fn set_tag(&self, name: &str, tag: &Tag) -> Result<()> {
        tag.save(self.db, name)
    }
}
