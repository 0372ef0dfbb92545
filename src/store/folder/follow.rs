//! Following a row of the index to the bytes in a pack, while writers may be moving them.

use bytes::Bytes;

use super::index::Db;
use super::packs::Location;
use super::wait::Patience;
use super::{Folder, objects};
use crate::error::{Error, InFile, Result};
use crate::module::{Digest, Module};
use crate::store::object;

impl Folder {
    /// The stored bytes of the module with this digest, and that module, checked whole.
    pub fn object(&self, digest: Digest) -> Result<Option<(Bytes, Module)>> {
        let find = |db: &Db| Ok(objects::find(db, digest)?.map(|(_, at)| (at, ())));
        let open = |bytes: Result<Bytes>, ()| {
            let bytes = bytes?;
            match object::open_whole(bytes.clone(), digest) {
                Some(module) => Ok((bytes, module)),
                None => Err(Error::malformed(format_args!("the module {digest:.12} is damaged"))),
            }
        };
        self.follow(Patience::Required, find, open).in_file(&self.root)
    }

    /// Opens what `find` finds. If that fails, a writer may have moved it in between, so this looks
    /// again, until it fails twice at one place.
    #[inline]
    pub(super) fn follow<Row, T>(
        &self,
        patience: Patience,
        find: impl Fn(&Db) -> Result<Option<(Location, Row)>>,
        open: impl Fn(Result<Bytes>, Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut failed_at = None;
        loop {
            let db = self.pool.take_within(patience).in_file(&self.root)?;
            let Some((at, row)) = find(&db)? else { return Ok(None) };
            let opened = open(self.packs.read(&db, at), row);
            if opened.is_ok() || failed_at == Some(at) {
                return opened.map(Some);
            }
            failed_at = Some(at);
            self.packs.unmap(at.pack);
        }
    }
}
