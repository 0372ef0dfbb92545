//! What push and pull need of the index: each name's whole history, and a way to add to it.

use bytes::Bytes;

use super::Folder;
use super::index::Db;
use super::objects::ObjectId;
use super::tags::{Tag, tags};
use super::versions::ancestry::{self, Ancestry, Link, UNREAD};
use super::versions::{Record, latest, page_of_names, reserve};
use super::writer::Writer;
use crate::error::Result;
use crate::store::listing::FOLDER_DIALECT;
use crate::store::version::Lineage;

/// All that a store knows of one name.
pub(in crate::store) struct History {
    pub name: String,
    pub ancestry: Ancestry,
    pub tags: Vec<Tag>,
}

impl History {
    /// The versions that the store holds, oldest first.
    pub fn versions(&self) -> impl DoubleEndedIterator<Item = (Lineage, Record)> {
        self.ancestry.versions.iter().map(|(lineage, stored)| (*lineage, stored.record))
    }

    /// Those of them that are folders.
    pub fn folders(&self) -> impl Iterator<Item = Record> {
        let versions = self.ancestry.versions.iter().map(|(_, stored)| stored);
        versions.filter(|stored| stored.dialect == FOLDER_DIALECT).map(|stored| stored.record)
    }
}

fn history(db: &Db, name: &str) -> Result<History> {
    Ok(History {
        name: name.to_owned(),
        ancestry: Ancestry::load(db, name)?,
        tags: tags(db, name)?,
    })
}

impl Folder {
    pub fn history(&self, name: &str) -> Result<History> {
        self.read(|db| history(db, name))
    }

    /// The histories of some of the names from `first` on. None means that there are no more.
    pub fn histories_from(&self, first: &str) -> Result<Vec<History>> {
        // A name with no versions left may still have a removed tag to tell of.
        let sql = "SELECT name FROM versions WHERE name >= ?1
            UNION SELECT name FROM tags WHERE name >= ?1 ORDER BY name";
        self.read(|db| {
            page_of_names(db, sql, first)?.iter().map(|name| history(db, name)).collect()
        })
    }

    /// Each copy that was kept of the file at `path` on some remote, with its label.
    pub fn copies(&self, path: &str) -> Result<Vec<(String, Bytes)>> {
        let sql = "SELECT etag, body FROM fetched WHERE path = ?";
        let rows = self.read(|db| db.rows::<(String, Vec<u8>)>(sql, [path]))?;
        Ok(rows.into_iter().map(|(label, body)| (label, body.into())).collect())
    }
}

/// Call [`upgrade`](Self::upgrade) before these changes.
impl Writer<'_> {
    pub fn history(&self, name: &str) -> Result<History> {
        history(self.db, name)
    }

    /// Keeps a copy labelled `source` and then `etag`, in place of any other from that source.
    pub fn keep_copy(&self, path: &str, source: &str, etag: &str, body: &[u8]) -> Result<()> {
        self.db.run("DELETE FROM fetched WHERE path = ? AND instr(etag, ?) = 1", (path, source))?;
        let row = (path, [source, etag].concat(), body);
        self.db.run("INSERT INTO fetched VALUES (?, ?, ?)", row).map(drop)
    }

    pub fn set_link(&self, name: &str, link: &Link) -> Result<()> {
        link.save(self.db, name)
    }

    pub fn set_tag(&self, name: &str, tag: &Tag) -> Result<()> {
        tag.save(self.db, name)
    }

    /// Says whether the remote has records of `name` that cannot be read.
    pub fn set_unread(&self, name: &str, has_unread: bool) -> Result<()> {
        if has_unread { UNREAD.save(self.db, name) } else { ancestry::forget_unread(self.db, name) }
    }

    /// Keeps a number for a version that is to come.
    pub fn reserve(&self, name: &str, number: u64, lineage: Lineage) -> Result<()> {
        reserve(self.db, name, number, lineage)
    }

    /// Adds a version under the number that was kept for it. False if it is here already.
    pub fn receive(&self, name: &str, record: Record, object: ObjectId) -> Result<bool> {
        let lineage = record.lineage(name);
        let sql = "DELETE FROM removed WHERE name = ? AND number = ? AND lineage = ?";
        if self.db.run(sql, (name, record.number, lineage))? == 0 {
            return Ok(false);
        }
        if let Some(link) = ancestry::link(self.db, name, lineage)? {
            Link { is_awaited: false, ..link }.save(self.db, name)?;
        }
        record.save(self.db, name, object).map(|()| true)
    }

    /// Makes a get of the latest version quick again, after the calls above.
    pub fn settle(&self, name: &str) -> Result<()> {
        latest::derive(self.db, name)
    }
}
