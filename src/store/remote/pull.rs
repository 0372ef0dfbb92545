//! Fetching named versions from a remote.
//!
//! The first change to a name records all that is to come, so that a name which has arrived only in
//! part is known to be partial, whenever the pull stops.

use foldhash::{HashMap, HashSet};

use super::catalogue::{Catalogue, Shared};
use super::concurrent::concurrently;
use super::copies::{Copies, Etags};
use super::difference::{self, Incoming};
use super::handle::Remote;
use super::inbound::{Fetch, Inbound};
use super::layout;
use super::modules::Fetched;
use super::transfer::Transfer;
use super::transport::Transport;
use crate::error::{Error, ErrorKind, Result};
use crate::store::folder::{Durability, Record, Writer};
use crate::store::handle::Store;
use crate::store::object::Object;
use crate::store::version::Lineage;

/// How many versions are fetched before they are stored, which is all that an interruption loses.
const BATCH: usize = 64;
/// How many names that need no module are changed at once.
const NAMES_AT_ONCE: usize = 1024;

/// One version to fetch.
struct Wanted<'a> {
    name: &'a str,
    shared: &'a Shared,
    record: Record,
    /// Whether no more of this name follow.
    is_last: bool,
}

/// The name that is being received.
#[derive(Default)]
struct Receiving<'a> {
    name: &'a str,
    /// The number of each of its versions that are to come.
    numbers: HashMap<Lineage, u64>,
}

impl Store {
    /// Fetches the versions and tags of `names`, or of every name if that is empty, that this store
    /// lacks. They get the next numbers, oldest first, except that one which was here once gets its
    /// old number back.
    pub fn pull(&self, remote: &Remote, names: &[&str]) -> Result<Transfer> {
        let remote = &*remote.names;
        let copies = Copies::new(self.folder()?, remote, Etags::Trusted);
        let not_found =
            |message: &str| Error::new(ErrorKind::NotFound, message).in_file(remote.url());
        if !remote.is_marked()? {
            return Err(not_found("nothing has been pushed here"));
        }
        let catalogue = remote.catalogue(&copies, names)?;
        let mut transfer = self.receive(remote, &copies, &catalogue)?;
        for name in names {
            if catalogue.get(&layout::name(name)).is_none_or(|shared| shared.last_position == 0) {
                let message = format!("the remote has no module named {name:?}");
                transfer.failures.push(not_found(&message));
            }
        }
        Ok(transfer)
    }

    /// Like `pull`, but it is no failure if the remote has nothing.
    pub(super) fn pull_if_there(&self, remote: &Remote, name: &str) -> Result<Transfer> {
        let remote = &*remote.names;
        if !remote.is_marked()? {
            return Ok(Transfer::default());
        }
        let copies = Copies::new(self.folder()?, remote, Etags::Trusted);
        self.receive(remote, &copies, &remote.catalogue(&copies, &[name])?)
    }

    fn receive(
        &self,
        remote: &Transport,
        copies: &Copies<'_>,
        catalogue: &Catalogue,
    ) -> Result<Transfer> {
        let folder = self.folder()?;
        copies.save();
        let damaged = catalogue.values().flat_map(|shared| &shared.damaged);
        let failures = damaged.map(|record| remote.report(record)).collect();
        let mut transfer = Transfer { failures, ..Transfer::default() };
        let mut names: Vec<_> = catalogue
            .values()
            .filter_map(|shared| Some((shared.name.as_deref()?, shared)))
            .collect();
        names.sort_unstable_by_key(|(name, _)| *name);

        let mut wanted = Vec::new();
        // Names of which only tags or links have changed.
        let mut without_modules = Vec::new();
        for (name, shared) in names {
            let history = folder.history(name)?;
            if difference::has_diverged(&history, shared) {
                transfer.diverged.push(name.to_owned());
            }
            let incoming = Incoming::new(&history, shared);
            let is_current =
                incoming.is_empty() && history.ancestry.has_unread == shared.has_unread();
            if incoming.versions.is_empty() && !is_current {
                without_modules.push((name, shared));
            }
            // Newest first, so that a get meanwhile finds the latest.
            for (index, &record) in incoming.versions.iter().enumerate().rev() {
                wanted.push(Wanted { name, shared, record, is_last: index == 0 });
            }
        }

        for names in without_modules.chunks(NAMES_AT_ONCE) {
            folder.write(Durability::Synced, |writer| {
                names.iter().try_for_each(|(name, shared)| {
                    announce(writer, name, shared, &mut transfer)?;
                    writer.settle(name)
                })
            })?;
        }
        let progress = self.options.progress(wanted.len() as u64);
        let mut receiving = Receiving::default();
        let fetch = |digest| match folder.object(digest) {
            Ok(Some((bytes, module))) => {
                Ok(Fetched { travelled: None, object: Object::checked(bytes, &module) })
            }
            _ => self.fetch_module(remote, copies, digest),
        };
        let mut folders = None;
        for batch in wanted.chunks(BATCH) {
            let objects = self.fetch_batch(batch, &fetch, &mut folders, &mut transfer)?;
            folder.write(Durability::Synced, |writer| {
                store_batch(writer, batch, &objects, &mut receiving, &mut transfer)
            })?;
            self.options.tolerate(folder.merge_small_packs());
            progress.add(batch.len() as u64);
        }
        Ok(transfer)
    }

    /// The modules of a batch that are sound. A folder's root is among them once all else of it is
    /// in the store.
    fn fetch_batch<'a>(
        &'a self,
        batch: &[Wanted<'_>],
        fetch: Fetch<'a>,
        folders: &mut Option<Inbound<'a>>,
        transfer: &mut Transfer,
    ) -> Result<Vec<Object>> {
        let mut seen = HashSet::default();
        let digests = batch.iter().map(|wanted| wanted.record.digest);
        let digests: Vec<_> = digests.filter(|&digest| seen.insert(digest)).collect();
        let mut objects = Vec::new();
        for fetched in concurrently(&digests, |&digest| fetch(digest))? {
            let Some(object) = fetched.count_in(transfer) else { continue };
            if object.listing.is_some() {
                let folders = match folders {
                    Some(folders) => folders,
                    None => folders.insert(Inbound::begin(self.folder()?, &self.options, fetch)?),
                };
                if !folders.bring(&object, transfer)? {
                    continue;
                }
            }
            objects.push(object);
        }
        Ok(objects)
    }
}

fn store_batch<'a>(
    writer: &mut Writer<'_>,
    batch: &[Wanted<'a>],
    objects: &[Object],
    receiving: &mut Receiving<'a>,
    transfer: &mut Transfer,
) -> Result<()> {
    let ids = writer.add_objects(objects.iter())?;
    let ids: HashMap<_, _> = objects.iter().map(|object| object.digest).zip(ids).collect();
    for &Wanted { name, shared, record, is_last } in batch {
        if receiving.name != name {
            *receiving = Receiving { name, numbers: announce(writer, name, shared, transfer)? };
        }
        // With no number, another pull has brought it meanwhile. With no object, it is damaged.
        if let Some(&number) = receiving.numbers.get(&record.lineage(name))
            && let Some(&object) = ids.get(&record.digest)
        {
            let is_new = writer.receive(name, Record { number, ..record }, object)?;
            transfer.versions += u64::from(is_new);
        }
        if is_last {
            writer.settle(name)?;
        }
    }
    Ok(())
}

/// Records all that the remote has of a name but the modules, and numbers the versions to come.
fn announce(
    writer: &Writer<'_>,
    name: &str,
    shared: &Shared,
    transfer: &mut Transfer,
) -> Result<HashMap<Lineage, u64>> {
    writer.upgrade()?;
    // Worked out again, now that nobody else can change the name.
    let history = writer.history(name)?;
    let incoming = Incoming::new(&history, shared);
    incoming.links.iter().try_for_each(|link| writer.set_link(name, link))?;
    incoming.tags.iter().try_for_each(|tag| writer.set_tag(name, tag))?;
    transfer.tags += incoming.moved_tags;
    if history.ancestry.has_unread != shared.has_unread() {
        writer.set_unread(name, shared.has_unread())?;
    }
    let mut numbers = HashMap::default();
    for record in incoming.versions {
        let lineage = record.lineage(name);
        writer.reserve(name, record.number, lineage)?;
        numbers.insert(lineage, record.number);
    }
    Ok(numbers)
}
