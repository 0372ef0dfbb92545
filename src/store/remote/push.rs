//! Sending named versions to a remote.

use bytes::Bytes;

use super::catalogue::{Damaged, Shared};
use super::concurrent::concurrently;
use super::copies::{Copies, Etags};
use super::handle::Remote;
use super::modules::Lacked;
use super::records::{self, Change};
use super::transfer::Transfer;
use super::transport::Transport;
use super::{difference, layout};
use crate::error::{Error, InFile, Result};
use crate::store::folder::{Durability, Folder, History, Record};
use crate::store::handle::Store;
use crate::store::version;

/// How often a record is offered. Each refusal means that another machine has got its own in.
const ATTEMPTS: usize = 100;

impl Store {
    /// Sends the versions and tags of `names`, or of every name if that is empty, that the remote
    /// lacks, and mends those of their modules and records that are damaged there. A push that is
    /// cut short loses nothing, and the next goes on from there.
    pub fn push(&self, remote: &Remote, names: &[&str]) -> Result<Transfer> {
        let folder = self.folder()?;
        let remote = &*remote.names;
        let histories = histories(folder, names)?;
        // A file can rot while its size and its time, which make a folder's ETag, stay the same.
        let reads_all = remote.folder().is_some() && !names.is_empty();
        let etags = if reads_all { Etags::Ignored } else { Etags::Trusted };
        let copies = &Copies::new(folder, remote, etags);
        remote.mark()?;
        remote.check_conditional_puts(copies)?;

        let mut transfer = Transfer::default();
        // Modules go first, so that no record names one that is not there.
        let lacked = &self.send_modules(remote, copies, &histories, &mut transfer)?;
        let mut catalogue = remote.catalogue(copies, names)?;
        let push = Push { remote, folder, copies, lacked };
        let progress = self.options.progress(histories.len() as u64);
        let outcomes = concurrently(&histories, |history| {
            let unknown = Shared::default();
            let shared = catalogue.get(&layout::name(&history.name)).unwrap_or(&unknown);
            push.send_name(history, shared).inspect(|_| progress.add(1))
        })?;
        for (history, outcome) in histories.into_iter().zip(outcomes) {
            catalogue.remove(&layout::name(&history.name));
            transfer.versions += outcome.versions;
            transfer.tags += outcome.tags;
            transfer.mended += outcome.mended;
            transfer.failures.extend(outcome.failures);
            transfer.diverged.extend(outcome.diverged);
        }
        // The store may have copies of the records of names that it no longer holds.
        for record in catalogue.values().flat_map(|shared| &shared.damaged) {
            match &record.original {
                Some(original) => push.restore(record, original.clone(), &mut transfer)?,
                None => transfer.failures.push(remote.report(record)),
            }
        }
        Ok(transfer)
    }
}

/// The histories of `names`, or of every name if that is empty.
fn histories(folder: &Folder, names: &[&str]) -> Result<Vec<History>> {
    if names.is_empty() {
        return all_histories(folder);
    }
    let mut histories = Vec::new();
    for name in names {
        let history = folder.history(name)?;
        if history.versions().next().is_none() {
            return Err(version::no_such_name(name));
        }
        histories.push(history);
    }
    Ok(histories)
}

fn all_histories(folder: &Folder) -> Result<Vec<History>> {
    let mut histories = Vec::new();
    let mut page = folder.histories_from("")?;
    while let Some(last) = page.last() {
        let next_name = format!("{}\0", last.name);
        histories.append(&mut page);
        page = folder.histories_from(&next_name)?;
    }
    Ok(histories)
}

/// A push whose modules have been sent.
struct Push<'a> {
    remote: &'a Transport,
    folder: &'a Folder,
    copies: &'a Copies<'a>,
    lacked: &'a Lacked,
}

impl Push<'_> {
    fn send_name(&self, history: &History, shared: &Shared) -> Result<Transfer> {
        let name = history.name.as_str();
        let mut transfer = Transfer::default();
        let mut newer = None;
        for _ in 0..ATTEMPTS {
            let shared = newer.as_ref().unwrap_or(shared);
            // After a mend, or a push by another machine, the name must be read again.
            let has_mended = self.mend(history, shared, &mut transfer)?;
            if !has_mended && self.append(history, shared, &mut transfer)? {
                let reports = shared.damaged.iter().map(|record| self.remote.report(record));
                transfer.failures.extend(reports);
                return Ok(transfer);
            }
            let mut catalogue = self.remote.catalogue(self.copies, &[name])?;
            newer = Some(catalogue.remove(&layout::name(name)).unwrap_or_default());
        }
        let error = std::io::Error::other(format!("others keep pushing {name:?}; try again"));
        Err(Error::from(error)).in_file(self.remote.url())
    }

    /// Adds a record with what the remote lacks, if anything. False if its place has been taken.
    fn append(&self, history: &History, shared: &Shared, transfer: &mut Transfer) -> Result<bool> {
        let name = &history.name;
        let change = difference::outgoing(history, shared, &self.lacked.still);
        let links = difference::outgoing_links(history, shared, &change);
        // Before the record, so that nobody sees its versions cut off from their ancestors.
        for link in &links {
            self.remote.create(&layout::link(name, link), Bytes::new())?;
        }
        if !change.is_empty() {
            let path = layout::record(name, shared.last_position + 1);
            let body = change.encode(name);
            let Some(etag) = self.remote.create(&path, body.clone())? else { return Ok(false) };
            self.copies.keep(&path, &etag, body);
            transfer.count_change(name, &change, shared);
        }
        // Now that it counts as shared, it is never taken for a revert of what others push later.
        if let Some(link) = difference::twin(history, shared) {
            let _ = self.folder.write(Durability::Unsynced, |writer| {
                writer.upgrade()?;
                writer.set_link(name, &link)?;
                writer.settle(name)
            });
        }
        Ok(true)
    }

    /// Restores the damaged records whose content is known, and says whether there were any.
    fn mend(&self, history: &History, shared: &Shared, transfer: &mut Transfer) -> Result<bool> {
        let mended_before = transfer.mended;
        for record in &shared.damaged {
            if let Some(original) = &record.original {
                self.restore(record, original.clone(), transfer)?;
            }
        }
        if transfer.mended == mended_before {
            let remade = |record| Some((record, self.remake(history, shared, record)?));
            if let Some((record, change)) = shared.damaged.iter().find_map(remade) {
                self.restore(record, change.encode(&history.name), transfer)?;
                transfer.count_change(&history.name, &change, shared);
            }
        }
        Ok(transfer.mended > mended_before)
    }

    /// What a damaged record held, for a store that has no copy of it but does have its versions.
    /// Those are the ones that no sound record lists, although their modules were there.
    ///
    /// Any other store must leave the record, which is all that shows that the name is not whole.
    fn remake(&self, history: &History, shared: &Shared, record: &Damaged) -> Option<Change> {
        let name = &history.name;
        let lacking = difference::outgoing(history, shared, &self.lacked.before);
        let untagged = Change { tags: Default::default(), ..lacking.clone() };
        let unversioned = Change { versions: Vec::new(), ..lacking.clone() };
        let mut guesses = [lacking.clone(), untagged, unversioned]
            .into_iter()
            .flat_map(|change| [false, true].map(|diverges| Change { diverges, ..change.clone() }));
        let is_original =
            |guess: &Change| records::is_remnant_of(&record.bytes, &guess.encode(name));
        // A module that this store has sent or fetched itself is no sign of a lost record.
        let is_unexplained = |version: &Record| {
            !shared.holds_module(version.digest)
                && self.copies.last_seen(&layout::module(version.digest)).is_none()
        };
        // What is left of the record cannot speak against these, if not even its name is left.
        let is_likely = !records::starts_as_record_of(&record.bytes, name)
            && lacking.versions.iter().any(is_unexplained);
        guesses.find(is_original).or(is_likely.then_some(lacking))
    }

    fn restore(&self, record: &Damaged, body: Bytes, transfer: &mut Transfer) -> Result<()> {
        let etag = self.remote.replace(&record.path, body.clone())?;
        self.copies.keep(&record.path, &etag, body);
        transfer.mended += 1;
        Ok(())
    }
}

impl Transfer {
    fn count_change(&mut self, name: &str, change: &Change, before: &Shared) {
        // The removal of a tag that the remote never had is sent, but is no change to a user.
        let is_seen = |(tag, setting): &(&String, &records::Setting)| {
            setting.target != version::NO_PARENT || before.tags.contains_key(*tag)
        };
        self.versions += change.versions.len() as u64;
        self.tags += change.tags.iter().filter(is_seen).count() as u64;
        if change.diverges && self.diverged.is_empty() {
            self.diverged.push(name.to_owned());
        }
    }
}
