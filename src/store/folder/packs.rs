//! The pack files of a store, each mapped once.

use std::path::PathBuf;
use std::sync::Mutex;

use bytes::Bytes;
use foldhash::HashMap;

use super::index::{self, Db};
use crate::error::{InFile, Result};
use crate::format::map::map_owned;
use crate::store::pack;
use crate::store::sharing::locked;

pub(super) const FOLDER: &str = "packs";

/// Far below any system's limit. A module in hand keeps its own map alive beyond these.
const OPEN_MAPS: usize = 512;

/// Where an object's bytes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Location {
    pub pack: i64,
    pub offset: u64,
    pub len: u64,
}

pub(super) struct Packs {
    pub folder: PathBuf,
    maps: Mutex<HashMap<i64, Bytes>>,
}

impl Packs {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, maps: Mutex::default() }
    }

    pub fn path(&self, name: pack::Name) -> PathBuf {
        self.folder.join(name.file())
    }

    /// The bytes at `at`, unchecked.
    #[inline]
    pub fn read(&self, db: &Db, at: Location) -> Result<Bytes> {
        let slice = |map: &Bytes| pack::slice(map, at.offset, at.len);
        if let Some(map) = locked(&self.maps).get(&at.pack) {
            return slice(map);
        }
        slice(&self.map(db, at.pack)?)
    }

    #[cold]
    fn map(&self, db: &Db, id: i64) -> Result<Bytes> {
        let name = db.row("SELECT name FROM packs WHERE id = ?", [id])?;
        let (name,) = name.ok_or_else(|| index::damaged("it lacks a pack"))?;
        let path = self.path(name);
        let map = map_owned(&path).in_file(&path)?;
        // A new pack often replaces others, whose space comes back only once they are unmapped.
        let live: Vec<(i64,)> = db.rows("SELECT id FROM packs ORDER BY id", [])?;
        let mut maps = locked(&self.maps);
        maps.retain(|id, _| live.binary_search(&(*id,)).is_ok());
        if maps.len() >= OPEN_MAPS {
            // Not the first in the table: the next map would often take its place, and go next.
            let evicted = maps.keys().nth(id as usize % OPEN_MAPS).copied();
            maps.retain(|id, _| Some(*id) != evicted);
        }
        maps.insert(id, map.clone());
        Ok(map)
    }

    pub fn unmap(&self, id: i64) {
        locked(&self.maps).remove(&id);
    }
}
