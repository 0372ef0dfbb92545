//! The pack files of a store, each mapped once.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use bytes::Bytes;
use foldhash::HashMap;

use super::index::{self, Db};
use crate::error::{InFile, Result};
use crate::format::map::map_owned;
use crate::store::pack::{self, Opener, Pack};
use crate::store::sharing::locked;

pub(super) const FOLDER: &str = "packs";

/// What the column `synced` holds for a shared pack, which always is. Such a pack merges only in
/// `compact`, since that means coding its modules again.
pub(super) const SYNCED_AND_SHARED: u8 = 2;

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
    maps: Mutex<HashMap<i64, Pack>>,
    opener: Opener,
}

impl Packs {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, maps: Mutex::default(), opener: Opener::default() }
    }

    pub fn path(&self, name: pack::Name) -> PathBuf {
        self.folder.join(name.file())
    }

    /// The `.irm` at `at`, unchecked.
    #[inline]
    pub fn read(&self, db: &Db, at: Location) -> Result<Bytes> {
        // Decoding from a shared pack takes too long to hold the lock for.
        if let Some(pack) = locked(&self.maps).get(&at.pack).filter(|pack| !pack.is_shared()) {
            return pack.irm(at.offset, at.len);
        }
        self.get(db, at.pack)?.irm(at.offset, at.len)
    }

    pub fn get(&self, db: &Db, id: i64) -> Result<Pack> {
        let mapped = locked(&self.maps).get(&id).cloned();
        mapped.map_or_else(|| self.map(db, id), Ok)
    }

    /// Maps a pack anew, whether the index names it or not.
    pub fn open(&self, path: &Path) -> Result<Pack> {
        Ok(self.opener.open(map_owned(path).in_file(path)?))
    }

    #[cold]
    fn map(&self, db: &Db, id: i64) -> Result<Pack> {
        let name = db.row("SELECT name FROM packs WHERE id = ?", [id])?;
        let (name,) = name.ok_or_else(|| index::damaged("it lacks a pack"))?;
        let map = self.open(&self.path(name))?;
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
