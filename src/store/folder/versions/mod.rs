//! Named versions in the index.

pub(super) mod ancestry;
pub(super) mod hidden;
pub(super) mod latest;
mod record;

use foldhash::HashMap;

pub(in crate::store) use record::Record;
use record::names_from;
#[cfg(feature = "remote")]
pub(super) use record::page_of_names;
pub(super) use record::{each_name, removal_checksum, reserve};

use super::Folder;
use super::index::{self, Db, Hash};
use super::objects::ObjectId;
use super::tags::tags;
use super::writer::Writer;
use crate::error::Result;
use crate::store::object::Object;
use crate::store::reports::Put;
use crate::store::version::{self, Lineage, NO_PARENT, Select, Version};
use ancestry::{Ancestry, Link};
use latest::Latest;
use record::Stored;

/// The versions of `name`, oldest first.
pub(super) fn log(db: &Db, name: &str) -> Result<Vec<Version>> {
    let copy = latest::find(db, name)?;
    let mut versions = Vec::new();
    if copy.as_ref().is_some_and(|copy| copy.is_plain) {
        let rows = record::by_number(db, name)?;
        versions.extend(rows.into_iter().map(|stored| stored.into_version(name)));
    } else {
        let mut ancestry = Ancestry::load(db, name)?;
        for (lineage, stored) in std::mem::take(&mut ancestry.versions) {
            let mut version = stored.into_version(name);
            version.newer_is_missing = ancestry.is_newer_missing(lineage);
            versions.push(version);
        }
    }
    // Damage can hide a row, and then an older version would pass for the latest.
    let last = versions.last().map(|version| version.number);
    match copy {
        Some(copy) if Some(copy.stored.record.number) == last => {}
        Some(_) => return Err(index::damaged(format_args!("in the latest version of {name:?}"))),
        None => hidden::check(db, name, versions.len())?,
    }
    add_tags(db, name, &mut versions)?;
    Ok(versions)
}

fn add_tags(db: &Db, name: &str, versions: &mut [Version]) -> Result<()> {
    let mut by_number: HashMap<u64, Vec<String>> = HashMap::default();
    for tag in tags(db, name)? {
        by_number.entry(tag.number).or_default().push(tag.text);
    }
    for version in versions {
        version.tags = by_number.remove(&version.number).unwrap_or_default();
    }
    Ok(())
}

/// Visits the log of every name.
pub(super) fn each_log(db: &Db, mut visit: impl FnMut(Vec<Version>) -> Result<()>) -> Result<()> {
    each_name(db, |name| visit(log(db, name)?))
}

/// The logs of some of the names from `first` on. None means that there are no more.
pub(super) fn logs_from(db: &Db, first: &str) -> Result<Vec<Vec<Version>>> {
    let listed = |name: &String| {
        let log = Some(log(db, name)?).filter(|log| !log.is_empty());
        log.ok_or_else(|| index::damaged("its names are out of order"))
    };
    names_from(db, first)?.iter().map(listed).collect()
}

impl Folder {
    pub fn log(&self, name: &str) -> Result<Vec<Version>> {
        self.read(|db| log(db, name))
    }

    pub fn logs_from(&self, first: &str) -> Result<Vec<Vec<Version>>> {
        self.read(|db| logs_from(db, first))
    }
}

fn next_record(last_number: u64, parent: Lineage, object: &Object) -> Record {
    Record {
        number: last_number + 1,
        time: version::now().as_secs(),
        parent,
        digest: object.digest,
    }
}

impl Writer<'_> {
    /// Gives the index the additions to its schema, if it lacks them.
    pub fn upgrade(&self) -> Result<()> {
        if !self.is_upgraded.get() {
            latest::upgrade(self.db)?;
            self.is_upgraded.set(true);
        }
        Ok(())
    }

    /// Makes an object the latest version of `name`, unless it is that already.
    pub fn put(&self, name: &str, object: &Object, id: ObjectId) -> Result<Put> {
        let record = match latest::find(self.db, name)? {
            Some(Latest { stored, .. }) if stored.record.digest == object.digest => {
                return self.unchanged(name, stored);
            }
            Some(Latest { stored: Stored { record: last, .. }, is_plain: true }) => {
                let record = next_record(last.number, last.lineage(name), object);
                self.add_to_plain(name, record, id)?
            }
            copy => {
                self.upgrade()?;
                let mut ancestry = Ancestry::load(self.db, name)?;
                if copy.is_none() {
                    hidden::check(self.db, name, ancestry.versions.len())?;
                }
                if ancestry.latest().is_some_and(|latest| latest.record.digest == object.digest) {
                    let (_, latest) = ancestry.versions.pop().expect("there is a latest");
                    return self.unchanged(name, latest);
                }
                let parent = ancestry.tip().unwrap_or(NO_PARENT);
                let record = next_record(ancestry.last_number, parent, object);
                if ancestry.is_empty() {
                    self.add_to_plain(name, record, id)?
                } else {
                    self.add_to_any(name, record, id)?
                }
            }
        };
        let (dialect, producer) = (object.dialect.clone(), object.producer.clone());
        Ok(Put { version: Stored { record, dialect, producer }.into_version(name), is_new: true })
    }

    fn unchanged(&self, name: &str, latest: Stored) -> Result<Put> {
        let mut version = latest.into_version(name);
        add_tags(self.db, name, std::slice::from_mut(&mut version))?;
        Ok(Put { version, is_new: false })
    }

    /// Takes no longer for a long history.
    fn add_to_plain(&self, name: &str, record: Record, object: ObjectId) -> Result<Record> {
        record.save(self.db, name, object)?;
        latest::save_plain(self.db, name, &record, object).map(|()| record)
    }

    fn add_to_any(&self, name: &str, record: Record, object: ObjectId) -> Result<Record> {
        record.save(self.db, name, object)?;
        // Whatever could not be read is older than this.
        ancestry::forget_unread(self.db, name)?;
        latest::derive(self.db, name).map(|()| record)
    }

    pub fn remove(&self, name: &str, select: Option<Select<'_>>) -> Result<Vec<Version>> {
        let mut versions = log(self.db, name)?;
        match select {
            Some(select) => versions = vec![select.among(name, &versions)?.clone()],
            None if versions.is_empty() => return Err(version::no_such_name(name)),
            None => {}
        }
        versions.iter().try_for_each(|version| self.remove_version(name, version.number))?;
        latest::derive(self.db, name).map(|()| versions)
    }

    /// Keeps the number from being used again, and the link between the version's parent and its
    /// children. Gets are slower until [`latest::derive`] has been called.
    pub(super) fn remove_version(&self, name: &str, number: u64) -> Result<()> {
        let sql = "SELECT object, parent, time, digest FROM versions JOIN objects ON id = object
            WHERE name = ? AND number = ?";
        let Some((object, parent, time, Hash(digest))) = self.db.row(sql, (name, number))? else {
            return Ok(());
        };
        self.upgrade()?;
        self.db.run("DELETE FROM versions WHERE name = ? AND number = ?", (name, number))?;
        self.db.run("DELETE FROM tags WHERE name = ? AND number = ?", (name, number))?;
        let lineage = version::lineage(name, parent, digest);
        reserve(self.db, name, number, lineage)?;
        let own = Link::unshared(lineage, parent, time, number);
        let link = ancestry::link(self.db, name, lineage)?.unwrap_or(own);
        Link { parent, is_awaited: false, ..link }.save(self.db, name)?;
        self.release(object)
    }
}
