//! Cache entries on a remote: a hash, the microseconds that compiling took, and an `.irm`.

use std::io;
use std::time::Duration;

use super::layout;
use super::transport::{Found, Transport};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::format::Storage;
use crate::format::compress::Effort;
use crate::limits;
use crate::module::Module;
use crate::store::handle::Store;
use crate::store::key::Key;
use crate::store::object::Object;
use crate::store::version::micros;

const HASH_BYTES: usize = 32;

/// Keyed, so that an entry under another's key is damage too.
fn hash(key: Key, body: &[u8]) -> [u8; HASH_BYTES] {
    blake3::keyed_hash(key.as_bytes(), body).into()
}

impl Store {
    /// Copies an entry from the remote, if there is one and it has it.
    pub(in crate::store) fn fetch_entry(&self, key: Key) -> Option<(Module, Duration)> {
        let (module, object, cost) =
            self.with_remote("cannot read the remote cache", |remote| {
                // The first insert makes the folder.
                if remote.folder().is_some_and(|folder| !folder.exists()) {
                    return Ok(None);
                }
                let path = layout::entry(key);
                let Some(Found { bytes, .. }) =
                    remote.get_if_allowed(&path, limits::MODULE_BYTES)?
                else {
                    return Ok(None);
                };
                let open = || -> Result<_> {
                    let sound = bytes
                        .split_first_chunk()
                        .filter(|(stated, body)| **stated == hash(key, body));
                    let parts = sound.and_then(|(_, body)| body.split_first_chunk());
                    let (cost, irm) = parts
                        .ok_or_else(|| Error::malformed("the entry does not match its hash"))?;
                    let module = Module::from_storage(Storage::Memory(bytes.slice_ref(irm)), None)?;
                    let object = Object::new(&module, &self.options.registry)?;
                    Ok(Some((module, object, Duration::from_micros(u64::from_le_bytes(*cost)))))
                };
                open().in_file(remote.locate(&path))
            })??;
        self.options.tolerate(self.insert_objects(&[(key, object)], cost));
        Some((module, cost))
    }

    /// Copies entries to the remote in order, if there is one.
    pub(in crate::store) fn send_entries(&self, entries: &[(Key, Module)], cost: Duration) {
        self.with_remote("cannot add to the remote cache", |remote| {
            remote.mark()?;
            entries.iter().try_for_each(|(key, module)| {
                let body =
                    [&micros(cost).to_le_bytes()[..], &module.compress(Effort::Quick)?].concat();
                let entry = [&hash(*key, &body)[..], &body].concat();
                remote.replace(&layout::entry(*key), entry.into()).map(drop)
            })
        });
    }

    /// Trouble is only a warning.
    fn with_remote<T>(
        &self,
        doing: &str,
        request: impl FnOnce(&Transport) -> Result<T>,
    ) -> Option<T> {
        let remote = &self.options.remote.as_ref().filter(|_| self.folder().is_ok())?.cache;
        let (rest, url) = (&remote.rest, remote.url());
        if rest.is_on(&self.path, url) {
            return None;
        }
        let result = request(remote);
        match result.as_ref().map_err(Error::kind) {
            Err(ErrorKind::Io(io::ErrorKind::TimedOut)) => rest.start_everywhere(&self.path, url),
            // Reading may well be allowed where writing is not.
            Err(ErrorKind::Io(io::ErrorKind::PermissionDenied)) => {}
            Err(ErrorKind::Io(_) | ErrorKind::Invalid) => rest.start(),
            _ => {}
        }
        self.options.tolerate(result.map_err(|error| error.context(doing)))
    }
}
