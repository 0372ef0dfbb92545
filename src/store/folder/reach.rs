//! Following listings, to find which members are in use and to release the rest.

use std::time::Duration;

use super::index::Hash;
use super::writer::Writer;
use super::{Folder, members};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::module::{Digest, Module};
use crate::store::listing::{self, FOLDER_DIALECT, Listing, Reach};
use crate::store::sharing::map_all;

impl Folder {
    /// A module that a listing names, checked whole.
    pub fn member(&self, digest: Digest) -> Result<Module> {
        self.object(digest)?.map(|(_, module)| module).ok_or_else(|| members::missing(digest))
    }

    pub fn listing(&self, digest: Digest) -> Result<Listing> {
        self.member(digest).and_then(|module| Listing::of(&module)).in_file(&self.root)
    }

    /// All that the folders hold which were put after `time`, which is since 1970.
    pub(super) fn members_put_after(&self, time: Duration) -> Result<Reach> {
        let sql = "SELECT digest FROM versions JOIN objects ON objects.id = object
            WHERE time > ? AND origin IN (SELECT id FROM origins WHERE dialect = ?)";
        let roots = self.read(|db| db.column(sql, (time.as_secs(), FOLDER_DIALECT)))?;
        let mut reach = Reach::default();
        for Hash(root) in roots {
            // One that has just been removed, or is damaged, keeps nothing in use.
            reach.add(root, |digests| map_all(digests, |&it| Ok(self.listing(it).ok())))?;
        }
        Ok(reach)
    }

    /// All that the folders with these roots hold.
    fn reach_of(&self, roots: impl IntoIterator<Item = Digest>) -> Result<Reach> {
        let mut reach = Reach::default();
        for root in roots {
            reach.add(root, |digests| map_all(digests, |&it| self.listing(it).map(Some)))?;
        }
        Ok(reach)
    }
}

impl Writer<'_> {
    /// Releases the members that no folder uses any more. If that cannot be told, they all stay, and
    /// this gives the reason.
    pub(super) fn sweep_members(&self) -> Result<Option<Error>> {
        if !members::any(self.db)? {
            return Ok(None);
        }
        let reach = match self.roots().and_then(|roots| self.folder.reach_of(roots)) {
            Ok(reach) => reach,
            Err(cause) => return Ok(Some(cause)),
        };
        let mut unused = members::all(self.db)?;
        unused.retain(|digest, _| !reach.contains(*digest));
        if !unused.is_empty() && self.folder.is_staging()? {
            let kind = ErrorKind::Io(std::io::ErrorKind::ResourceBusy);
            return Ok(Some(Error::new(kind, "a folder is being put or pulled")));
        }
        let mut unused = Vec::from_iter(unused.into_values());
        unused.sort_unstable();
        for id in unused {
            members::unmark(self.db, id)?;
            self.release(id)?;
        }
        Ok(None)
    }

    /// The listings that versions and entries use.
    fn roots(&self) -> Result<Vec<Digest>> {
        // Neither a dialect nor a mark has a checksum, so either will do, and the module decides.
        let sql = "SELECT digest FROM objects
            WHERE id IN (SELECT object FROM versions UNION SELECT object FROM entries)
            AND (id IN members OR origin IN (SELECT id FROM origins WHERE dialect = ?))";
        let candidates: Vec<Hash<Digest>> = self.db.column(sql, [FOLDER_DIALECT])?;
        let roots = map_all(&candidates, |&Hash(digest)| {
            Ok(listing::is_listing(&self.folder.member(digest)?).then_some(digest))
        })?;
        Ok(roots.into_iter().flatten().collect())
    }
}
