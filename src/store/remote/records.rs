//! A name's history on a remote: a numbered series of records, one for each push that changed it.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::layout;
use crate::error::{Error, Result};
use crate::module::Digest;
use crate::store::folder::Record;
use crate::store::version::{self, Lineage};
use irmod_core::wire::{Reader, put_bytes, put_number};

const HASH_BYTES: usize = 32;

/// What one push added to one name.
#[derive(Clone, Default)]
pub(super) struct Change {
    /// Whether it was made in ignorance of the version before it.
    pub diverges: bool,
    /// Oldest first. Their numbers mean nothing.
    pub versions: Vec<Record>,
    pub tags: BTreeMap<String, Setting>,
}

/// Where a tag points, from when. Of two, the greater counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Setting {
    pub time: u64,
    /// [`version::NO_PARENT`] if the tag was removed.
    pub target: Lineage,
}

impl Change {
    pub fn is_empty(&self) -> bool {
        self.versions.is_empty() && self.tags.is_empty()
    }

    pub fn encode(&self, name: &str) -> Bytes {
        let mut body = Vec::new();
        put_bytes(&mut body, name.as_bytes());
        put_number(&mut body, self.diverges.into());
        put_number(&mut body, self.versions.len() as u64);
        for version in &self.versions {
            body.extend_from_slice(version.digest.as_bytes());
            body.extend_from_slice(&version.parent);
            put_number(&mut body, version.time);
        }
        put_number(&mut body, self.tags.len() as u64);
        for (tag, setting) in &self.tags {
            put_bytes(&mut body, tag.as_bytes());
            body.extend_from_slice(&setting.target);
            put_number(&mut body, setting.time);
        }
        [Digest::of(&body).as_bytes(), &body[..]].concat().into()
    }

    /// The name and the change in the record at `path`.
    pub fn decode(path: &str, bytes: &[u8]) -> Result<(String, Self)> {
        let mut reader = Reader(bytes);
        let stated_hash = reader.array().ok().map(Digest::from);
        if stated_hash != Some(Digest::of(reader.0)) {
            return Err(Error::malformed("the record does not match its hash"));
        }
        let name = reader.text()?.to_owned();
        version::check_name(&name)?;
        if !path.starts_with(&layout::name(&name)) {
            return Err(Error::malformed("the record is for another name"));
        }
        let time =
            |reader: &mut Reader<'_>| reader.number().map(|time| time.min(layout::LAST_TIME));
        let mut change = Self { diverges: reader.number()? != 0, ..Self::default() };
        for _ in 0..reader.count()? {
            let digest = reader.array()?.into();
            let parent = reader.array()?;
            change.versions.push(Record { number: 0, time: time(&mut reader)?, parent, digest });
        }
        for _ in 0..reader.count()? {
            let tag = reader.text()?;
            let target = reader.array()?;
            version::check_tag(tag)?;
            change.tags.insert(tag.to_owned(), Setting { time: time(&mut reader)?, target });
        }
        reader.finish().map(|()| (name, change))
    }
}

/// Whether `damaged` still has the hash or the content of `record`, and so was that record.
pub(super) fn is_remnant_of(damaged: &[u8], record: &[u8]) -> bool {
    if damaged.len() < HASH_BYTES || record.len() < HASH_BYTES {
        return false;
    }
    damaged[..HASH_BYTES] == record[..HASH_BYTES] || damaged[HASH_BYTES..] == record[HASH_BYTES..]
}

pub(super) fn starts_as_record_of(bytes: &[u8], name: &str) -> bool {
    bytes.get(HASH_BYTES..).is_some_and(|rest| Reader(rest).text().is_ok_and(|text| text == name))
}
