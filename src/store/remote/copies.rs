//! What a store remembers of a remote's files, so that it need not read them again, and can
//! restore a record that has been damaged.

use std::sync::Mutex;

use bytes::Bytes;

use super::transport::{Listed, Transport};
use crate::store::folder::{Durability, Folder};
use crate::store::sharing::locked;

/// Whether a file whose ETag is unchanged is taken to be unchanged.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Etags {
    Trusted,
    Ignored,
}

pub(super) struct Copies<'a> {
    folder: &'a Folder,
    /// Tells this remote's copies from those of others.
    source: String,
    etags: Etags,
    /// The path, ETag and body of each copy that has yet to be saved.
    new: Mutex<Vec<(String, String, Bytes)>>,
}

impl<'a> Copies<'a> {
    pub fn new(folder: &'a Folder, remote: &Transport, etags: Etags) -> Self {
        Self { folder, source: format!("{:.16} ", remote.identity()), etags, new: Mutex::default() }
    }

    /// What was kept of a file that has not changed since.
    pub fn current(&self, file: &Listed) -> Option<Bytes> {
        self.with_same_etag(file).filter(|_| self.etags == Etags::Trusted)
    }

    /// The same, even where ETags are ignored.
    pub fn with_same_etag(&self, file: &Listed) -> Option<Bytes> {
        let (etag, body) = self.last_seen(&file.path)?;
        (!etag.is_empty() && etag == file.etag).then_some(body)
    }

    /// The ETag and the body that were last kept for this remote's file.
    pub fn last_seen(&self, path: &str) -> Option<(String, Bytes)> {
        let own =
            |(label, body): (String, _)| Some((label.strip_prefix(&self.source)?.into(), body));
        self.folder.copies(path).ok()?.into_iter().find_map(own)
    }

    /// The bodies that were kept for this path on any remote, which may be this one elsewhere.
    pub fn of_any_remote(&self, path: &str) -> Vec<Bytes> {
        self.folder.copies(path).unwrap_or_default().into_iter().map(|(_, body)| body).collect()
    }

    pub fn keep(&self, path: &str, etag: &str, body: Bytes) {
        locked(&self.new).push((path.to_owned(), etag.to_owned(), body));
    }

    /// Notes that a file was sound, and keeps none of it.
    pub fn keep_note(&self, path: &str, etag: &str) {
        self.keep(path, etag, Bytes::new());
    }

    pub fn save(&self) {
        /// Few enough that no other writer waits long.
        const AT_ONCE: usize = 4096;
        for copies in std::mem::take(&mut *locked(&self.new)).chunks(AT_ONCE) {
            // A read-only store does without.
            let _ = self.folder.write(Durability::Unsynced, |writer| {
                let mut copies = copies.iter();
                copies.try_for_each(|(path, etag, body)| {
                    writer.keep_copy(path, &self.source, etag, body)
                })
            });
        }
    }
}

/// Also after a failure, so that the next transfer goes on from there.
impl Drop for Copies<'_> {
    fn drop(&mut self) {
        self.save();
    }
}
