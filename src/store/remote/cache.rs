//! Cache entries on a remote: a hash, the microseconds that compiling took, and an `.irm`.

use std::io;
use std::time::Duration;

use bytes::Bytes;

use super::failure::forbids_access;
use super::layout;
use super::transport::Transport;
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

fn encode(key: Key, module: &Module, cost: Duration) -> Result<Bytes> {
    let body = [&micros(cost).to_le_bytes()[..], &module.compress(Effort::Quick)?].concat();
    Ok([&hash(key, &body)[..], &body].concat().into())
}

fn decode(key: Key, entry: &Bytes) -> Result<(Module, Duration)> {
    let damaged = || Error::malformed("the entry does not match its hash");
    let (stated_hash, body) = entry.split_first_chunk().ok_or_else(damaged)?;
    if *stated_hash != hash(key, body) {
        return Err(damaged());
    }
    let (cost, irm) = body.split_first_chunk().ok_or_else(damaged)?;
    let module = Module::from_storage(Storage::Memory(entry.slice_ref(irm)), None)?;
    Ok((module, Duration::from_micros(u64::from_le_bytes(*cost))))
}

fn upload_entries(remote: &Transport, entries: &[(Key, Module)], cost: Duration) -> Result<()> {
    remote.mark()?;
    for (key, module) in entries {
        remote.replace(&layout::entry(*key), encode(*key, module, cost)?)?;
    }
    Ok(())
}

fn is_refusal(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Io(kind) if forbids_access(kind))
}

impl Store {
    /// Copies an entry from the remote, if there is one and it has it.
    pub(in crate::store) fn fetch_entry(&self, key: Key) -> Option<(Module, Duration)> {
        let download = |remote: &Transport| self.download_entry(remote, key);
        let (module, object, cost) =
            self.with_remote("cannot read the remote cache", download)??;
        self.options.tolerate(self.insert_objects(&[(key, object)], cost));
        Some((module, cost))
    }

    fn download_entry(
        &self,
        remote: &Transport,
        key: Key,
    ) -> Result<Option<(Module, Object, Duration)>> {
        // The first insert makes the folder.
        if remote.folder().is_some_and(|folder| !folder.exists()) {
            return Ok(None);
        }
        let path = layout::entry(key);
        let Some(found) = remote.get_if_allowed(&path, limits::MODULE_BYTES)? else {
            return Ok(None);
        };
        let location = remote.locate(&path);
        let (module, cost) = decode(key, &found.bytes).in_file(&location)?;
        let object = Object::new(&module, &self.options.registry).in_file(&location)?;
        Ok(Some((module, object, cost)))
    }

    /// Copies entries to the remote in order, if there is one that may be written.
    pub(in crate::store) fn send_entries(&self, entries: &[(Key, Module)], cost: Duration) {
        self.with_remote("cannot add to the remote cache", |remote| {
            if remote.settings().is_read_only || remote.rest_from_writing.is_on(&self.path) {
                return Ok(());
            }
            upload_entries(remote, entries, cost).inspect_err(|error| {
                if is_refusal(error) {
                    remote.rest_from_writing.start_everywhere(&self.path);
                }
            })
        });
    }

    /// None if there is no remote, it is being left alone, or it fails, which is only a warning.
    fn with_remote<T>(
        &self,
        doing: &str,
        request: impl FnOnce(&Transport) -> Result<T>,
    ) -> Option<T> {
        let remote = &self.options.remote.as_ref()?.cache;
        let is_bundle = self.folder().is_err();
        let rest = &remote.rest;
        if is_bundle || rest.is_on(&self.path) {
            return None;
        }
        let result = request(remote);
        match result.as_ref().map_err(Error::kind) {
            Err(ErrorKind::Io(io::ErrorKind::TimedOut)) => rest.start_everywhere(&self.path),
            // Reading may well be allowed where writing is not.
            _ if result.as_ref().is_err_and(is_refusal) => {}
            Err(ErrorKind::Io(_) | ErrorKind::Invalid) => rest.start(),
            _ => {}
        }
        self.options.tolerate(result.map_err(|error| error.context(doing)))
    }
}
