//! Tags in the index.

use super::index::{self, Db};
use super::versions::log;
use super::writer::Writer;
use crate::error::{Error, ErrorKind, Result};
use crate::store::version::{Select, Version, micros, now, short_hash};

/// A tag of some name.
pub(in crate::store) struct Tag {
    pub text: String,
    pub number: u64,
    /// When it was set, in microseconds. Between machines, the later setting wins.
    pub time: u64,
}

impl Tag {
    pub(super) fn checksum(&self, name: &str) -> i64 {
        let numbers = [self.number, self.time, name.len() as u64].map(u64::to_le_bytes);
        i64::from_le_bytes(short_hash(&[
            numbers.as_flattened(),
            name.as_bytes(),
            self.text.as_bytes(),
        ]))
    }

    pub(super) fn save(&self, db: &Db, name: &str) -> Result<()> {
        let row = (name, &self.text, self.number, self.time, self.checksum(name));
        db.run("INSERT OR REPLACE INTO tags VALUES (?, ?, ?, ?, ?)", row).map(drop)
    }
}

/// The tags of `name`, sorted. One that was removed stays with the number 0, which no version has,
/// so that a pull does not bring it back.
pub(super) fn tags(db: &Db, name: &str) -> Result<Vec<Tag>> {
    let check = |(text, number, time, checksum): (_, _, _, i64)| {
        let tag = Some(Tag { text, number, time }).filter(|tag| tag.checksum(name) == checksum);
        tag.ok_or_else(|| index::damaged(format_args!("in a tag of {name:?}")))
    };
    let sql = "SELECT tag, number, time, seal FROM tags WHERE name = ? ORDER BY tag";
    db.rows(sql, [name])?.into_iter().map(check).collect()
}

impl Writer<'_> {
    pub fn tag(&self, name: &str, select: Select<'_>, text: &str) -> Result<Version> {
        let mut version = select.among(name, &log(self.db, name)?)?.clone();
        if let Err(place) = version.tags.binary_search_by(|tag| tag.as_str().cmp(text)) {
            self.move_tag(name, text, version.number)?;
            version.tags.insert(place, text.to_owned());
        }
        Ok(version)
    }

    pub fn untag(&self, name: &str, text: &str) -> Result<()> {
        if !log(self.db, name)?.iter().flat_map(|version| &version.tags).any(|tag| tag == text) {
            let message = format_args!("{name:?} has no tag {text:?}");
            return Err(Error::new(ErrorKind::NotFound, message));
        }
        self.move_tag(name, text, 0)
    }

    fn move_tag(&self, name: &str, text: &str, number: u64) -> Result<()> {
        // Later than the setting that it replaces, even if that machine's clock is ahead.
        let old = tags(self.db, name)?.into_iter().find(|tag| tag.text == text);
        let time = micros(now()).max(old.map_or(0, |tag| tag.time + 1));
        Tag { text: text.to_owned(), number, time }.save(self.db, name)
    }
}
