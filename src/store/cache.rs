//! Cache entries: modules under a [`Key`], which may be evicted at any time.

use std::ops::Deref;
use std::time::{Duration, Instant};
use std::{fmt, io};

use bytes::Bytes;

use super::folder::{Claim, Durability, LockFile};
use super::handle::Store;
use super::key::Key;
use super::object::Object;
use super::reasons::Reason;
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::ir::AsModule;
use crate::module::{AttachmentSlot, Binding, Header, Module, OpList, Parts};

/// The dialect of a [`Blob`], and the name of its one attachment.
const BLOB: &str = "blob";

impl Store {
    /// The value cached under `key`, or else the result of `compile`, which is then cached. It is a
    /// [`Module`], or a [derived](crate::ir) type. An entry that no longer fits that type is a miss.
    ///
    /// Of several threads or processes that miss at once, one compiles and the others wait for it:
    /// for up to a minute, or a few seconds if it is suspended. Then they compile too.
    ///
    /// Only `compile` can make this fail: trouble with the store is a miss and a
    /// [warning](super::Options::on_warning).
    pub fn get_or_insert_with<T: AsModule, E>(
        &self,
        key: Key,
        compile: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let hit = |(module, cost): (Module, Duration)| {
            let value = T::from_module(&module).ok()?;
            self.count_hit(cost);
            Some(value)
        };
        // Quietly, since the second look meets the same trouble.
        if let Some(value) = self.try_entry(key).ok().flatten().and_then(hit) {
            return Ok(value);
        }
        let _lock = self.lock_key(key);
        if let Some(value) = self.entry(key).and_then(hit) {
            return Ok(value);
        }
        self.count(Reason::Other);
        let start = Instant::now();
        let value = compile()?;
        let cost = start.elapsed();
        let module = value.to_module().map_err(not_cached);
        self.options.tolerate(module.and_then(|it| self.insert_entries(&[(key, it)], &[], cost)));
        Ok(value.or_mapped(|| self.try_entry(key).ok().flatten().map(|(mapped, _)| mapped)))
    }

    /// The module cached under `key`. Every part of it has been checked: a damaged entry is a miss
    /// and a [warning](super::Options::on_warning), and the next insert replaces it.
    pub fn cached(&self, key: Key) -> Option<Module> {
        self.entry(key).map(|(module, _)| module)
    }

    /// Caches each module under its key, in place of any that is there, all or none. They are not
    /// synced: a power cut may turn them into misses.
    pub fn insert(&self, entries: &[(Key, Module)]) -> Result<()> {
        self.insert_both(entries, &[])
    }

    /// Like [`cached`](Self::cached), but never asks the remote.
    pub fn cached_here(&self, key: Key) -> Option<Module> {
        self.entry_here(key).map(|(module, _)| module)
    }

    /// A module that `key` has or has had here, if it can be found with no need to open the index.
    pub(crate) fn cached_by_shortcut(&self, key: Key) -> Option<Module> {
        self.folder().ok()?.entry_by_shortcut(key)
    }

    /// Makes [`cached_by_shortcut`](Self::cached_by_shortcut) work, from the next insert on.
    pub(crate) fn ask_for_shortcuts(&self) {
        if let Ok(folder) = self.folder() {
            folder.ask_for_shortcuts();
        }
    }

    /// Like [`insert`](Self::insert), for what is true only of this machine: the remote is not told.
    pub fn insert_here(&self, entries: &[(Key, Module)]) -> Result<()> {
        self.insert_both(&[], entries)
    }

    /// [`insert`](Self::insert) of `shared` and [`insert_here`](Self::insert_here) of `own`, as one change.
    pub(crate) fn insert_both(
        &self,
        shared: &[(Key, Module)],
        own: &[(Key, Module)],
    ) -> Result<()> {
        self.refuse_overlap()?;
        self.insert_entries(shared, own, Duration::ZERO)
    }

    /// Waits until no other thread or process holds `key`, and then holds it. Where the store
    /// cannot be written, nothing waits.
    ///
    /// If the holder is suspended or takes too long, this warns and returns without the key. The
    /// two may then overwrite each other's files, so [`insert`](Self::insert) fails in both threads
    /// until they drop their locks.
    pub(crate) fn lock_key(&self, key: Key) -> KeyLock {
        KeyLock { _claim: self.folder().and_then(|folder| folder.claim_key(key)).ok() }
    }

    /// Holds `key` for a moment, unless that takes waiting or is not possible.
    pub(crate) fn try_lock_key(&self, key: Key) -> Option<BriefKeyLock> {
        Some(BriefKeyLock { _file: self.folder().ok()?.try_lock_key(key)? })
    }

    fn refuse_overlap(&self) -> Result<()> {
        if self.folder().is_ok_and(|folder| folder.has_overlap()) {
            let kind = ErrorKind::Io(io::ErrorKind::ResourceBusy);
            let error = Error::new(kind, "another compile of the same thing ran at the same time");
            return Err(not_cached(error)).in_file(&self.path);
        }
        Ok(())
    }

    /// Counts a hit that saved this much time. [`get_or_insert_with`](Self::get_or_insert_with)
    /// counts for itself.
    pub(crate) fn count_hit(&self, saved: Duration) {
        if let Ok(folder) = self.folder() {
            folder.count_hit(saved);
        }
    }

    /// Counts a miss, or a run that was not cached.
    pub(crate) fn count(&self, reason: Reason) {
        if let Ok(folder) = self.folder() {
            folder.count(reason);
        }
    }

    /// An entry, and how long it took to compile.
    fn entry(&self, key: Key) -> Option<(Module, Duration)> {
        let entry = self.entry_here(key);
        #[cfg(feature = "remote")]
        let entry = entry.or_else(|| self.fetch_entry(key));
        entry
    }

    fn entry_here(&self, key: Key) -> Option<(Module, Duration)> {
        let explain = |error: Error| error.context("a cache entry is unreadable");
        self.options.tolerate(self.try_entry(key).map_err(explain)).flatten()
    }

    fn try_entry(&self, key: Key) -> Result<Option<(Module, Duration)>> {
        self.folder().map_or(Ok(None), |folder| folder.entry(key))
    }

    /// The remote is told of `shared`, and not of `own`.
    fn insert_entries(
        &self,
        shared: &[(Key, Module)],
        own: &[(Key, Module)],
        cost: Duration,
    ) -> Result<()> {
        let mut objects = self.encode(shared)?;
        objects.extend(self.encode(own)?);
        let inserted = self.insert_objects(&objects, cost);
        #[cfg(feature = "remote")]
        if !shared.is_empty() {
            self.send_entries(shared, cost);
        }
        inserted
    }

    fn encode(&self, entries: &[(Key, Module)]) -> Result<Vec<(Key, Object)>> {
        let encode =
            |(key, module): &(Key, _)| Ok((*key, Object::new(module, &self.options.registry)?));
        entries.iter().map(encode).collect::<Result<_>>().map_err(not_cached)
    }

    pub(super) fn insert_objects(&self, entries: &[(Key, Object)], cost: Duration) -> Result<()> {
        let folder = self.folder().map_err(not_cached)?;
        let estimate = folder
            .write(Durability::Unsynced, |writer| writer.insert(entries, cost))
            .map_err(not_cached)?;
        if estimate > self.options.cache_bytes {
            self.options.tolerate(folder.make_room(self.options.cache_bytes));
        }
        self.options.tolerate(folder.merge_small_packs());
        Ok(())
    }
}

fn not_cached(error: Error) -> Error {
    error.context("cannot add to the cache")
}

/// Holds a key until it is dropped, or its process ends. See [`Store::lock_key`].
#[must_use = "the key is released when this is dropped"]
pub(crate) struct KeyLock {
    _claim: Option<Claim>,
}

/// The same, under which nothing is cached. See [`Store::try_lock_key`].
#[must_use = "the key is released when this is dropped"]
pub(crate) struct BriefKeyLock {
    _file: LockFile,
}

/// Plain bytes as a module with no instructions, so that a store can hold them.
#[derive(Clone, PartialEq, Eq)]
pub struct Blob(Bytes);

impl Blob {
    /// A module that holds `bytes`.
    pub fn wrap(bytes: impl Into<Vec<u8>>) -> Module {
        let parts = Parts {
            header: Header::new(BLOB),
            ops: OpList::with_capacity(0, 0),
            blocks: Vec::new(),
            shards: Vec::new(),
            attachments: vec![AttachmentSlot::new(BLOB, Binding::Independent, bytes.into())],
        };
        parts.into_module().expect("one attachment is within every limit")
    }

    /// The bytes in a module that [`wrap`](Self::wrap) made. None for any other, or a damaged one.
    pub fn of(module: &Module) -> Option<Self> {
        let attachment = module.attachment(BLOB).filter(|_| module.header().dialect == BLOB)?;
        attachment.shared_bytes().ok().cloned().map(Self)
    }
}

impl Deref for Blob {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blob({} bytes)", self.len())
    }
}
