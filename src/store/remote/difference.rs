//! What a remote lacks of a name that a store has, and the other way round.

use foldhash::{HashMap, HashSet};

use super::catalogue::Shared;
use super::records::{Change, Setting};
use crate::module::Digest;
use crate::store::folder::{History, Record, Tag};
use crate::store::tree::{Link, Tree};
use crate::store::version::{Lineage, NO_PARENT};

/// What a push adds to the remote, leaving out the versions whose modules are `absent` there.
pub(super) fn outgoing(history: &History, shared: &Shared, absent: &HashSet<Digest>) -> Change {
    let mut there = shared.lineages();
    let lacking = history.versions().filter(|(lineage, _)| !there.contains(lineage));
    // Those after one that could not be sent wait for it.
    let new: Vec<_> = lacking.take_while(|(_, record)| !absent.contains(&record.digest)).collect();
    there.extend(new.iter().map(|(lineage, _)| *lineage));

    let ends = new.last().zip(shared.versions.last());
    let diverges = ends.is_some_and(|((ours, _), (theirs, _))| {
        !joint_tree(history, shared).is_one_line(&[*ours, *theirs])
    });
    let versions = new.iter().map(|(_, record)| *record).collect();
    let mut change = Change { diverges, versions, ..Change::default() };
    if let Some(revert) = revert(history, shared).filter(|it| !absent.contains(&it.digest)) {
        change.versions.push(revert);
        change.diverges = false;
    }
    for (tag, setting) in settings(history) {
        // A removal goes even if the remote lacks the tag, since an older setting may yet arrive.
        let has_target = match tag.number {
            0 => !there.is_empty(),
            _ => there.contains(&setting.target),
        };
        if has_target && shared.tags.get(&tag.text).is_none_or(|theirs| setting > *theirs) {
            change.tags.insert(tag.text.clone(), setting);
        }
    }
    change
}

/// The links that the remote needs, besides `change`, to see what descends from what: those of
/// ancestors that were removed before they were pushed.
pub(super) fn outgoing_links(history: &History, shared: &Shared, change: &Change) -> Vec<Link> {
    let sent: HashSet<_> = change.versions.iter().map(|it| it.lineage(&history.name)).collect();
    let tree = joint_tree(history, shared);
    let ancestors = tree.ancestors(shared.lineages().into_iter().chain(sent.iter().copied()));
    let is_lacking = |lineage: &_| !sent.contains(lineage) && shared.tree.link(*lineage).is_none();
    ancestors.into_iter().filter(is_lacking).filter_map(|it| tree.link(it).copied()).collect()
}

/// The latest version, if the remote has it too, from another machine's put.
pub(super) fn twin(history: &History, shared: &Shared) -> Option<Link> {
    let (lineage, ours) = history.versions().next_back()?;
    let theirs = shared.tree.link(lineage)?;
    let is_unshared = history.ancestry.tree.link(lineage)?.is_unshared();
    (is_unshared && theirs.time != ours.time).then_some(*theirs)
}

/// The latest version as a child of the remote's, if it was put here afresh, after that one, and
/// only looks like an older version there. This is a revert by a machine that never pulled.
fn revert(history: &History, shared: &Shared) -> Option<Record> {
    let (lineage, ours) = history.versions().next_back()?;
    let &(parent, tip) = shared.versions.last()?;
    let has_seen_tip = history.ancestry.numbers.contains_key(&parent);
    if has_seen_tip || ours.digest == tip.digest {
        return None;
    }
    let lineages = shared.lineages();
    let is_revert = if lineages.contains(&lineage) {
        ours.time >= tip.time && twin(history, shared).is_some()
    } else {
        // Its twin was removed before it was pushed, so only a descendant is there.
        ours.time > tip.time && shared.tree.ancestors(lineages).contains(&lineage)
    };
    is_revert.then_some(Record { parent, ..ours })
}

/// What a pull changes in a store's history of a name, apart from the modules.
pub(super) struct Incoming {
    /// The versions to fetch, oldest first, each with its number in the store.
    pub versions: Vec<Record>,
    pub links: Vec<Link>,
    pub tags: Vec<Tag>,
    /// How many of those are set, moved or removed, as a user sees it.
    pub moved_tags: u64,
}

impl Incoming {
    pub fn new(history: &History, shared: &Shared) -> Self {
        let ancestry = &history.ancestry;
        let here: HashSet<_> = history.versions().map(|(lineage, _)| lineage).collect();
        let mut numbers = ancestry.numbers.clone();
        let mut last_number = ancestry.last_number;
        let mut versions = Vec::new();
        let mut awaited = HashSet::default();
        for &(lineage, record) in shared.versions.iter().filter(|(it, _)| !here.contains(it)) {
            let number = *numbers.entry(lineage).or_insert_with(|| {
                last_number += 1;
                last_number
            });
            versions.push(Record { number, ..record });
            awaited.insert(lineage);
        }

        let mut links = Vec::new();
        for theirs in shared.tree.links() {
            let ours = ancestry.tree.link(theirs.lineage);
            let is_awaited =
                awaited.contains(&theirs.lineage) || ours.is_some_and(|it| it.is_awaited);
            let link = Link { is_awaited, ..*theirs };
            if ours != Some(&link) {
                links.push(link);
            }
        }

        let own: HashMap<_, _> =
            settings(history).map(|(tag, setting)| (tag.text.as_str(), (tag, setting))).collect();
        let mut tags = Vec::new();
        let mut moved_tags = 0;
        // A removed tag points at no version, which the index writes as the number 0.
        numbers.insert(NO_PARENT, 0);
        for (text, theirs) in &shared.tags {
            let ours = own.get(text.as_str());
            let is_later = ours.is_none_or(|(_, ours)| theirs > ours);
            if is_later && let Some(&number) = numbers.get(&theirs.target) {
                tags.push(Tag { text: text.clone(), number, time: theirs.time });
                let old_number = ours.map_or(0, |(tag, _)| tag.number);
                moved_tags += u64::from(old_number != number);
            }
        }
        Self { versions, links, tags, moved_tags }
    }

    pub fn is_empty(&self) -> bool {
        self.versions.is_empty() && self.links.is_empty() && self.tags.is_empty()
    }
}

/// Whether the versions that are new to the store, and its own latest, lie on different sides.
pub(super) fn has_diverged(history: &History, shared: &Shared) -> bool {
    let is_new = |lineage: &Lineage| !history.ancestry.numbers.contains_key(lineage);
    let mut lineages: Vec<_> = shared.lineages().into_iter().filter(is_new).collect();
    lineages.extend(history.ancestry.tip());
    // With a record unread, what looks like two sides may be one line with a gap.
    lineages.len() > 1
        && !shared.has_unread()
        && !joint_tree(history, shared).is_one_line(&lineages)
}

fn joint_tree(history: &History, shared: &Shared) -> Tree {
    Tree::new(history.ancestry.tree.links().chain(shared.tree.links()).copied())
}

/// Each of the store's tags, as a remote would hold it.
fn settings(history: &History) -> impl Iterator<Item = (&Tag, Setting)> {
    let numbers = history.ancestry.numbers.iter().map(|(&lineage, &number)| (number, lineage));
    let held = history.versions().map(|(lineage, record)| (record.number, lineage));
    let lineages: HashMap<_, _> = numbers.chain(held).collect();
    history.tags.iter().map(move |tag| {
        let target = lineages.get(&tag.number).copied().unwrap_or(NO_PARENT);
        (tag, Setting { time: tag.time, target })
    })
}
