//! Sending named versions to a remote.

use foldhash::HashSet;

use super::records::{Catalogue, Change, Setting, Shared};
use super::{Remote, Transfer, concurrently, layout};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::format::compress::Effort;
use crate::module::Digest;
use crate::store::Store;
use crate::store::folder::{Folder, History, Record};
use crate::store::version::{self, NO_PARENT};

/// How often a record is offered. Each refusal means that another machine has got its own in.
const ATTEMPTS: usize = 100;

impl Store {
    /// Sends the versions and tags of `names`, or of every name if that is empty, that the remote
    /// lacks. A push that is cut short loses nothing, and the next goes on from there.
    pub fn push(&self, remote: &Remote, names: &[&str]) -> Result<Transfer> {
        let folder = self.folder()?;
        let histories = histories(folder, names)?;
        remote.mark()?;
        let mut transfer = Transfer::default();
        let unsent = self.send_modules(remote, &histories, &mut transfer)?;
        let catalogue = remote.catalogue(folder, Some(names).filter(|names| !names.is_empty()))?;
        let progress = self.options.progress(histories.len() as u64);
        let changes = concurrently(&histories, |history| {
            remote.append(folder, history, &catalogue, &unsent).inspect(|_| progress.add(1))
        })?;
        transfer.failures.extend(catalogue.failures);
        for (history, change) in histories.into_iter().zip(changes) {
            transfer.versions += change.versions.len() as u64;
            transfer.tags += change.tags.len() as u64;
            transfer.diverged.extend(change.diverges.then_some(history.name));
        }
        Ok(transfer)
    }

    /// Modules go first, so that no record names one that is not there. Gives those that could not.
    fn send_modules(
        &self,
        remote: &Remote,
        histories: &[History],
        transfer: &mut Transfer,
    ) -> Result<HashSet<Digest>> {
        let folder = self.folder()?;
        let mut there: HashSet<_> =
            remote.0.list(layout::MODULES)?.into_iter().map(|file| file.path).collect();
        let versions = histories
            .iter()
            .flat_map(|history| history.versions.iter().map(move |version| (history, version)));
        let missing: Vec<_> =
            versions.filter(|(_, version)| there.insert(layout::module(version.digest))).collect();
        let progress = self.options.progress(missing.len() as u64);
        let sent = concurrently(&missing, |(history, version)| {
            let name = version::reference(&history.name, version.number);
            let compress = || match folder.object(version.digest)? {
                Some((bytes, module)) if module.is_compressed() => Ok(bytes),
                Some((_, module)) => Ok(module.compress(Effort::Quick)?.into()),
                None => Err(Error::new(ErrorKind::NotFound, "it has just been removed")),
            };
            let sent = match compress() {
                Ok(bytes) => remote
                    .0
                    .create(&layout::module(version.digest), bytes.clone())
                    .map(|_| Ok(bytes.len()))?,
                Err(error) => Err(error.context(format_args!("cannot send {name}"))),
            };
            progress.add(1);
            Ok(sent)
        })?;
        let mut unsent = HashSet::default();
        for ((_, version), sent) in missing.into_iter().zip(sent) {
            match sent {
                Ok(bytes) => {
                    (transfer.modules, transfer.bytes) =
                        (transfer.modules + 1, transfer.bytes + bytes as u64)
                }
                Err(error) => {
                    transfer.failures.push(error);
                    unsent.insert(version.digest);
                }
            }
        }
        Ok(unsent)
    }
}

fn histories(folder: &Folder, names: &[&str]) -> Result<Vec<History>> {
    let mut histories: Vec<History> = Vec::new();
    for name in names {
        let history = Some(folder.history(name)?).filter(|history| !history.versions.is_empty());
        histories.push(history.ok_or_else(|| version::no_such_name(name))?);
    }
    while names.is_empty() {
        let from = histories.last().map_or(String::new(), |last| format!("{}\0", last.name));
        match folder.histories_from(&from)? {
            page if page.is_empty() => break,
            page => histories.extend(page),
        }
    }
    Ok(histories)
}

impl Remote {
    /// Adds a record with what the remote lacks of a name, if anything, and gives that.
    fn append(
        &self,
        folder: &Folder,
        history: &History,
        catalogue: &Catalogue,
        unsent: &HashSet<Digest>,
    ) -> Result<Change> {
        let name = &history.name;
        let mut newer = None;
        for _ in 0..ATTEMPTS {
            let catalogue = newer.as_ref().unwrap_or(catalogue);
            let change = difference(
                history,
                catalogue.names.get(name).unwrap_or(&Shared::default()),
                unsent,
            );
            let position = catalogue.taken.get(&layout::name(name)).map_or(1, |last| last + 1);
            if change.versions.is_empty() && change.tags.is_empty()
                || self.0.create(&layout::record(name, position), change.encode(name))?
            {
                return Ok(change);
            }
            newer = Some(self.catalogue(folder, Some(&[name]))?);
        }
        Err(std::io::Error::other(format!("others keep pushing {name:?}; try again")))
            .in_file(self.0.url())
    }
}

fn difference(history: &History, shared: &Shared, unsent: &HashSet<Digest>) -> Change {
    let lineage = |version: &Record| version.lineage(&history.name);
    let lacking =
        history.versions.iter().filter(|version| !shared.lineages.contains(&lineage(version)));
    // Those after one that could not be sent wait for it, so that the order holds.
    let versions: Vec<_> =
        lacking.take_while(|version| !unsent.contains(&version.digest)).copied().collect();

    let diverges = shared.versions.last().zip(versions.last()).is_some_and(|(theirs, ours)| {
        let live = history.versions.iter().find(|version| lineage(version) == theirs.lineage);
        let number =
            live.map(|version| version.number).or(history.removed.get(&theirs.lineage).copied());
        number.is_none_or(|number| number > ours.number)
    });

    let versions =
        if versions.is_empty() { Vec::from_iter(revert(history, shared)) } else { versions };
    let mut change = Change { diverges, versions, ..Change::default() };
    for tag in &history.tags {
        let version = history.versions.iter().find(|version| version.number == tag.number);
        let setting = Setting { time: tag.time, target: version.map_or(NO_PARENT, lineage) };
        let is_there = shared.lineages.contains(&setting.target)
            || change.versions.iter().any(|sent| sent.number == tag.number);
        let is_news = match shared.tags.get(&tag.text) {
            Some(theirs) => setting > *theirs && (is_there || tag.number == 0),
            None => is_there,
        };
        if is_news {
            change.tags.insert(tag.text.clone(), setting);
        }
    }
    change
}

/// The latest version as a child of the remote's, if it was put here afresh, after that one, and
/// only looks like an older version there. This is a revert by a machine that never pulled.
fn revert(history: &History, shared: &Shared) -> Option<Record> {
    let (ours, tip) = (history.versions.last()?, shared.versions.last()?);
    let lineage = ours.lineage(&history.name);
    let twin = shared.versions.iter().find(|version| version.lineage == lineage)?;
    let has_seen_tip = history.removed.contains_key(&tip.lineage)
        || history.versions.iter().any(|version| version.lineage(&history.name) == tip.lineage);
    let is_later = ours.time != twin.record.time && ours.time >= tip.record.time;
    let is_revert = is_later && !has_seen_tip && ours.digest != tip.record.digest;
    is_revert.then_some(Record { parent: tip.lineage, ..*ours })
}
