//! Where things are on a remote, and the marker that says which version of this layout it has.

use std::fs;

use super::Remote;
use crate::error::{Error, InFile, Result};
use crate::module::Digest;
use crate::store::Key;
use crate::store::marker::Marker;

const MARKER: Marker = Marker { file: "irmod-remote", kind: "remote", version: 1 };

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
    format!("{}/{position:010}", self::name(name))
}

/// The folder and the position of a record. None for a path that is something else.
pub(super) fn parse_record(path: &str) -> Option<(&str, u64)> {
    let (folder, position) = path.rsplit_once('/').filter(|(_, position)| position.len() == 10)?;
    folder.strip_prefix(NAMES)?.strip_prefix('/')?.parse::<Digest>().ok()?;
    Some((folder, position.parse().ok()?))
}

pub(super) fn entry(key: Key) -> String {
    format!("cache/{key}")
}

impl Remote {
    /// Whether anything has been sent here. A remote of another version is an error.
    pub(super) fn is_marked(&self) -> Result<bool> {
        let Some(text) = self.0.get(MARKER.file, Marker::MAX_BYTES)? else { return Ok(false) };
        MARKER.check(&text).in_file(self.0.locate(MARKER.file)).map(|()| true)
    }

    /// Makes this a remote, if it is not one yet.
    pub(super) fn mark(&self) -> Result<()> {
        if let Some(folder) = self.0.folder() {
            fs::create_dir_all(folder).in_file(self.0.url())?;
        }
        if self.is_marked()? {
            return Ok(());
        }
        // Whoever is marking it at this moment has left only files that start with that name.
        if let Some(folder) = self.0.folder()
            && !crate::store::marker::is_empty(folder, |file| file.starts_with(MARKER.file))?
            && !self.is_marked()?
        {
            return Err(Error::invalid("this folder is not a remote, and is not empty"))
                .in_file(self.0.url());
        }
        self.0.create(MARKER.file, MARKER.text().into()).map(drop)
    }
}
