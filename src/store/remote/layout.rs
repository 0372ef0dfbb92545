//! Where things are on a remote, and the marker that says which version of this layout it has.

use std::fs;

use super::copies::Copies;
use super::transport::{Found, Transport};
use crate::error::{Error, InFile, Result};
use crate::module::Digest;
use crate::store::key::Key;
use crate::store::marker::Marker;
use crate::store::tree::Link;

const MARKER: Marker = Marker { file: "irmod-remote", kind: "remote", version: 2 };

/// A later time from a remote is taken for this, which the index can hold.
pub(super) const LAST_TIME: u64 = 1 << 62;

pub(super) const MODULES: &str = "modules";
pub(super) const NAMES: &str = "names";

pub(super) fn module(digest: Digest) -> String {
    format!("{MODULES}/{digest}.irm")
}

/// The folder of a name's records. A hash, so that any name is a harmless path.
pub(super) fn name(name: &str) -> String {
    format!("{NAMES}/{}", Digest::of(name.as_bytes()))
}

pub(super) fn record(name: &str, position: u64) -> String {
    record_in(&self::name(name), position)
}

pub(super) fn record_in(folder: &str, position: u64) -> String {
    format!("{folder}/{position:010}")
}

/// An empty file, whose name links a version that was never pushed to its parent.
pub(super) fn link(name: &str, link: &Link) -> String {
    let [lineage, parent] = [link.lineage, link.parent].map(u128::from_be_bytes);
    format!("{}/link-{lineage:032x}-{parent:032x}-{}", self::name(name), link.time)
}

/// The folder of the name that a file belongs to. None if it is in no such folder.
pub(super) fn folder_of(path: &str) -> Option<&str> {
    let (folder, _) = path.rsplit_once('/')?;
    folder.strip_prefix(NAMES)?.strip_prefix('/')?.parse::<Digest>().ok()?;
    Some(folder)
}

/// The position of a record.
pub(super) fn position(path: &str) -> Option<u64> {
    let (_, digits) = path.rsplit_once('/')?;
    if digits.len() == 10 { digits.parse().ok() } else { None }
}

pub(super) fn parse_link(path: &str) -> Option<Link> {
    let mut fields = path.rsplit_once("/link-")?.1.splitn(3, '-');
    let from_hex = |digits| u128::from_str_radix(digits, 16).ok().map(u128::to_be_bytes);
    let lineage = from_hex(fields.next()?)?;
    let parent = from_hex(fields.next()?)?;
    let time = LAST_TIME.min(fields.next()?.parse().ok()?);
    Some(Link { lineage, parent, time, place: 0, is_awaited: false })
}

pub(super) fn entry(key: Key) -> String {
    format!("cache/{key}")
}

impl Transport {
    /// Whether anything has been sent here. A remote of another version is an error.
    pub fn is_marked(&self) -> Result<bool> {
        self.check_marker(self.get(MARKER.file, Marker::MAX_BYTES)?)
    }

    fn check_marker(&self, marker: Option<Found>) -> Result<bool> {
        let Some(marker) = marker else { return Ok(false) };
        MARKER.check(&marker.bytes).in_file(self.locate(MARKER.file)).map(|_| true)
    }

    pub fn is_of_first_version(&self) -> Result<bool> {
        let Some(marker) = self.get(MARKER.file, Marker::MAX_BYTES)? else { return Ok(false) };
        Ok(MARKER.check(&marker.bytes).in_file(self.locate(MARKER.file))? == 1)
    }

    pub fn replace_marker(&self) -> Result<()> {
        self.replace(MARKER.file, MARKER.text().into()).map(drop)
    }

    /// Makes this a remote, if it is not one yet.
    pub fn mark(&self) -> Result<()> {
        self.check_writable()?;
        if let Some(folder) = self.folder() {
            fs::create_dir_all(folder).in_file(self.url())?;
        }
        if self.check_marker(self.get_if_allowed(MARKER.file, Marker::MAX_BYTES)?)? {
            return Ok(());
        }
        // Whoever is marking it at this moment has left only files that start with that name.
        if let Some(folder) = self.folder()
            && !crate::store::marker::is_empty(folder, |file| file.starts_with(MARKER.file))?
            && !self.is_marked()?
        {
            return Err(Error::invalid("this folder is not a remote, and is not empty"))
                .in_file(self.url());
        }
        match self.create(MARKER.file, MARKER.text().into())? {
            Some(_) => Ok(()),
            // It may have been there all along. Then it is reading that is not allowed.
            None => self.is_marked().map(drop),
        }
    }

    /// Refuses a marked remote on which one push could overwrite another's record. A store tests
    /// each remote once, by creating the marker a second time.
    pub fn check_conditional_puts(&self, copies: &Copies<'_>) -> Result<()> {
        if self.folder().is_some() || copies.last_seen(MARKER.file).is_some() {
            return Ok(());
        }
        if self.create(MARKER.file, MARKER.text().into())?.is_some() {
            let message = "this service ignores conditional puts (If-None-Match), so pushes could \
                overwrite each other's versions; it can hold only the cache";
            return Err(Error::unsupported(message)).in_file(self.url());
        }
        copies.keep_note(MARKER.file, "");
        Ok(())
    }
}
