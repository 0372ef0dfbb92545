//! Fetching named versions from a remote.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::records::{Setting, Shared};
use super::{Remote, Transfer, concurrently, layout};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::format::Storage;
use crate::limits;
use crate::module::{Digest, Module};
use crate::store::Store;
use crate::store::folder::{Durability, History, Record, Tag, Writer};
use crate::store::object::Object;
use crate::store::version::NO_PARENT;

/// How many versions are fetched before they are stored, which is all that an interruption loses.
const BATCH: usize = 64;

impl Store {
    /// Fetches the versions and tags of `names`, or of every name if that is empty, that this store
    /// lacks. They get the next numbers, in the remote's order, except that one which was here once
    /// gets its old number back.
    pub fn pull(&self, remote: &Remote, names: &[&str]) -> Result<Transfer> {
        self.folder()?;
        if !remote.is_marked()? {
            let error = Error::new(ErrorKind::NotFound, "nothing has been pushed here");
            return Err(error.in_file(remote.0.url()));
        }
        let mut catalogue =
            remote.catalogue(self.folder()?, Some(names).filter(|names| !names.is_empty()))?;
        for name in names.iter().filter(|&&name| !catalogue.taken.contains_key(&layout::name(name)))
        {
            let error = Error::new(
                ErrorKind::NotFound,
                format_args!("the remote has no module named {name:?}"),
            );
            catalogue.failures.push(error.in_file(remote.0.url()));
        }
        self.receive(remote, &catalogue.names, catalogue.failures)
    }

    /// Like `pull`, but it is no failure if the remote has nothing.
    pub(super) fn pull_names(&self, remote: &Remote, names: &[&str]) -> Result<Transfer> {
        if !remote.is_marked()? {
            return Ok(Transfer::default());
        }
        let catalogue = remote.catalogue(self.folder()?, Some(names))?;
        self.receive(remote, &catalogue.names, catalogue.failures)
    }

    fn receive(
        &self,
        remote: &Remote,
        names: &BTreeMap<String, Shared>,
        failures: Vec<Error>,
    ) -> Result<Transfer> {
        let folder = self.folder()?;
        let mut transfer = Transfer { failures, ..Transfer::default() };
        let mut wanted = Vec::new();
        for (name, shared) in names {
            let history = folder.history(name)?;
            let here: HashSet<_> =
                history.versions.iter().map(|version| version.lineage(name)).collect();
            let lacking = shared.versions.iter().filter(|version| !here.contains(&version.lineage));
            wanted.extend(lacking.map(|version| (name.as_str(), version.record)));
            transfer.diverged.extend(has_diverged(&history, shared).then(|| name.clone()));
        }
        let progress = self.options.progress(wanted.len() as u64);
        for batch in wanted.chunks(BATCH) {
            self.receive_batch(remote, batch, &mut transfer)?;
            progress.add(batch.len() as u64);
        }
        let mut tagged = names.iter().filter(|(_, shared)| !shared.tags.is_empty()).peekable();
        if tagged.peek().is_some() {
            transfer.tags = folder.write(Durability::Synced, |writer| {
                tagged.map(|(name, shared)| receive_tags(writer, name, shared)).sum()
            })?;
        }
        Ok(transfer)
    }

    fn receive_batch(
        &self,
        remote: &Remote,
        batch: &[(&str, Record)],
        transfer: &mut Transfer,
    ) -> Result<()> {
        let folder = self.folder()?;
        let mut seen = HashSet::default();
        let digests: Vec<_> = batch
            .iter()
            .map(|(_, record)| record.digest)
            .filter(|&digest| seen.insert(digest))
            .collect();
        let fetched = concurrently(&digests, |&digest| match folder.object(digest) {
            Ok(Some((bytes, module))) => Ok((None, Object::checked(bytes, &module))),
            _ => self.fetch_module(remote, digest),
        })?;
        let mut objects = Vec::new();
        for (travelled, object) in fetched {
            transfer.modules += u64::from(travelled.is_some());
            transfer.bytes += travelled.unwrap_or(0);
            objects.extend(object.map_err(|error| transfer.failures.push(error)));
        }
        transfer.versions += folder.write(Durability::Synced, |writer| {
            let ids = writer.add_objects(objects.iter())?;
            let ids: HashMap<_, _> = objects.iter().map(|object| object.digest).zip(ids).collect();
            let receive = |(name, record): &(&str, Record)| {
                writer.receive(name, *record, ids.get(&record.digest).copied())
            };
            batch.iter().map(receive).map(|added| added.map(u64::from)).sum::<Result<u64>>()
        })?;
        self.options.tolerate(folder.merge_small_packs());
        Ok(())
    }

    /// The bytes that travelled, and the module if it is what its digest says.
    fn fetch_module(
        &self,
        remote: &Remote,
        digest: Digest,
    ) -> Result<(Option<u64>, Result<Object>)> {
        let path = layout::module(digest);
        let bytes = remote.0.get(&path, limits::MODULE_BYTES)?;
        let travelled = bytes.as_ref().map(|bytes| bytes.len() as u64);
        let check = || {
            let bytes = bytes
                .ok_or_else(|| Error::malformed("the module is missing; a push restores it"))?;
            let hint = |error: Error| error.context("delete this module and push it again");
            let open = || {
                Object::new(
                    &Module::from_storage(Storage::Memory(bytes), None)?,
                    &self.options.registry,
                )
            };
            let object = Some(open().map_err(hint)?).filter(|object| object.digest == digest);
            object.ok_or_else(|| hint(Error::malformed("it has another digest")))
        };
        Ok((travelled, check().in_file(remote.0.locate(&path))))
    }
}

/// Whether versions of a name were put on different machines, each in ignorance of the other.
fn has_diverged(history: &History, shared: &Shared) -> bool {
    let here: Vec<_> =
        history.versions.iter().map(|version| version.lineage(&history.name)).collect();
    let known: HashSet<_> = here.iter().chain(history.removed.keys()).collect();
    let Some(first_new) =
        shared.versions.iter().position(|version| !known.contains(&version.lineage))
    else {
        // Nothing is new, but the two sides may have come to different ideas of which is the latest.
        let theirs = shared
            .versions
            .last()
            .map(|version| &version.lineage)
            .filter(|last| here.contains(last));
        return here
            .last()
            .zip(theirs)
            .is_some_and(|(ours, theirs)| ours != theirs && shared.lineages.contains(ours));
    };
    here.last().is_some_and(|latest| !shared.lineages.contains(latest))
        || shared.versions[first_new..].iter().any(|version| version.diverges)
}

/// Takes over each setting that is later than this store's, and counts those.
fn receive_tags(writer: &Writer<'_>, name: &str, shared: &Shared) -> Result<u64> {
    let history = writer.history(name)?;
    let numbers: HashMap<_, _> =
        history.versions.iter().map(|version| (version.lineage(name), version.number)).collect();
    let mut count = 0;
    for (text, &Setting { time, target }) in &shared.tags {
        let number = if target == NO_PARENT { Some(0) } else { numbers.get(&target).copied() };
        let own = history.tags.iter().find(|tag| tag.text == *text);
        if let Some(number) = number.filter(|_| own.is_none_or(|own| own.time < time)) {
            writer.set_tag(name, &Tag { text: text.clone(), number, time })?;
            count += u64::from(own.map_or(0, |own| own.number) != number);
        }
    }
    Ok(count)
}
