//! Modules on a remote: fetching them, and making sure that they are there and sound.

use std::sync::Mutex;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};

use super::concurrent::concurrently;
use super::copies::Copies;
use super::layout;
use super::outbound::Outbound;
use super::transfer::Transfer;
use super::transport::{Listed, Transport};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::format::Storage;
use crate::format::compress::Effort;
use crate::limits;
use crate::module::{Digest, Module};
use crate::store::folder::{History, Record};
use crate::store::handle::Store;
use crate::store::object::Object;
use crate::store::sharing::locked;
use crate::store::version;

pub(super) struct Fetched<T = Object> {
    /// How many bytes travelled. None if no file did.
    pub travelled: Option<u64>,
    /// An error if the module is missing or damaged.
    pub object: Result<T>,
}

impl<T> Fetched<T> {
    /// Counts what travelled or went wrong, and gives the module if it is sound.
    pub fn count_in(self, transfer: &mut Transfer) -> Option<T> {
        if let Some(bytes) = self.travelled {
            transfer.count_module(bytes);
        }
        self.object.map_err(|error| transfer.failures.push(error)).ok()
    }
}

/// The modules of a push that the remote lacked.
#[derive(Default)]
pub(super) struct Lacked {
    /// Those that it had no file for.
    pub before: HashSet<Digest>,
    /// Those that could not be sent, and the listings that lead to them.
    pub still: HashSet<Digest>,
}

enum Sent {
    NotNeeded,
    Bytes(u64),
    /// This store's copy cannot be read.
    Failed(Error),
}

impl Store {
    pub(super) fn fetch_module(
        &self,
        remote: &Transport,
        copies: &Copies<'_>,
        digest: Digest,
    ) -> Result<Fetched> {
        let path = layout::module(digest);
        let found = remote.get(&path, limits::MODULE_BYTES)?;
        let travelled = found.as_ref().map(|found| found.bytes.len() as u64);
        let check = || {
            let found = found.ok_or_else(|| Error::malformed("the module is missing"))?;
            let module = Module::from_storage(Storage::Memory(found.bytes), None)?;
            let object = Object::new(&module, &self.options.registry)?;
            if object.digest != digest {
                return Err(Error::malformed("it has another digest"));
            }
            copies.keep_note(&path, &found.etag);
            Ok(object)
        };
        let advice = "push this module's name from a machine that has it";
        let object = check().map_err(|error| error.context(advice)).in_file(remote.locate(&path));
        Ok(Fetched { travelled, object })
    }

    /// Sends each module of `histories` that is missing or damaged on the remote.
    pub(super) fn send_modules(
        &self,
        remote: &Transport,
        copies: &Copies<'_>,
        histories: &[History],
        transfer: &mut Transfer,
    ) -> Result<Lacked> {
        let listing = remote.list(layout::MODULES)?;
        let there: HashMap<_, _> = listing.iter().map(|file| (file.path.as_str(), file)).collect();
        let file_of = |digest| there.get(layout::module(digest).as_str()).copied();
        let mut seen = HashSet::default();
        // The modules that are not known to be there and sound.
        let mut doubtful = Vec::new();
        let mut folders = Outbound::default();
        for history in histories {
            let mut records: Vec<_> = history.versions().map(|(_, record)| record).collect();
            for version in history.folders() {
                let members = folders.add(self.folder()?, version.digest)?;
                records.extend(members.into_iter().map(|digest| Record { digest, ..version }));
            }
            // Sending a new build must not cost as much as reading back all the earlier ones.
            let has_new_folder = history.folders().any(|root| file_of(root.digest).is_none());
            let is_known_sound = |file: &Listed| match has_new_folder {
                true => copies.with_same_etag(file).is_some(),
                false => copies.current(file).is_some(),
            };
            for record in records.into_iter().filter(|record| seen.insert(record.digest)) {
                let file = file_of(record.digest);
                if !file.is_some_and(is_known_sound) {
                    doubtful.push((history.name.as_str(), record, file));
                }
            }
        }
        let progress = self.options.progress(doubtful.len() as u64);
        let is_raised = Mutex::new(false);
        let raise_once = || {
            let mut is_raised = locked(&is_raised);
            if !*is_raised {
                remote.raise_version()?;
                *is_raised = true;
            }
            Ok(())
        };
        let outcomes = concurrently(&doubtful, |&(name, record, file)| {
            let sent = self.send_module(remote, copies, name, record, file, &raise_once);
            sent.inspect(|_| progress.add(1))
        })?;

        let mut lacked = Lacked::default();
        for ((_, record, file), outcome) in doubtful.into_iter().zip(outcomes) {
            if file.is_none() {
                lacked.before.insert(record.digest);
            }
            match outcome {
                Sent::NotNeeded => {}
                Sent::Bytes(bytes) => {
                    transfer.count_module(bytes);
                    transfer.mended += u64::from(file.is_some());
                }
                Sent::Failed(error) => {
                    transfer.failures.push(error);
                    lacked.still.insert(record.digest);
                }
            }
        }
        folders.spread(&mut lacked.still);
        Ok(lacked)
    }

    /// `file` is what the remote has in the module's place.
    fn send_module(
        &self,
        remote: &Transport,
        copies: &Copies<'_>,
        name: &str,
        Record { number, digest, .. }: Record,
        file: Option<&Listed>,
        before_sending: &dyn Fn() -> Result<()>,
    ) -> Result<Sent> {
        if file.is_some() && self.fetch_module(remote, copies, digest)?.object.is_ok() {
            return Ok(Sent::NotNeeded);
        }
        let bytes = match self.compressed(digest) {
            Ok(bytes) => bytes,
            Err(error) => {
                let version = version::reference(name, number);
                return Ok(Sent::Failed(error.context(format_args!("cannot send {version}"))));
            }
        };
        before_sending()?;
        let path = layout::module(digest);
        let len = bytes.len() as u64;
        let etag = match file {
            Some(_) => Some(remote.replace(&path, bytes)?),
            None => remote.create(&path, bytes)?,
        };
        if let Some(etag) = etag {
            copies.keep_note(&path, &etag);
        }
        Ok(Sent::Bytes(len))
    }

    fn compressed(&self, digest: Digest) -> Result<Bytes> {
        match self.folder()?.object(digest)? {
            Some((bytes, module)) if module.is_compressed() => Ok(bytes),
            Some((_, module)) => Ok(module.compress(Effort::Quick)?.into()),
            None => Err(Error::new(ErrorKind::NotFound, "it has just been removed")),
        }
    }
}
