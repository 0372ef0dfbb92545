//! Follows one table through a repository's tags, and decides which of them are new releases.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foldhash::HashSet;
use irmod_core::schema::Release;
use irmod_core::{Error, ErrorKind, Result, Schema};

use super::entry::TableEntry;
use super::handle::{Project, own_entries};
use super::matching::pair_entries;
use super::place::Place;
use super::side::{Constants, Side};
use crate::git::{Commit, Repository, has_version, is_earlier_version};
use crate::table::lacks_stable_ids;
use crate::upstream::{Input, Tree};

/// Why a tag is no new release.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PassedOver {
    NoVersion,
    NoTable,
    NoStableIds,
    OutOfOrder,
    SameName,
}

pub(super) struct TagWalk<'a> {
    project: &'a Project<'a>,
    repository: Repository,
    /// From the root of the repository.
    path: PathBuf,
    entry: Option<TableEntry>,
    /// The tag of each release that the history had at the start, or else its name.
    imported_tags: HashSet<&'a str>,
    release_names: HashSet<String>,
    /// The tag of the newest release, and its commit if the repository has that.
    newest: Option<(String, Option<Commit>)>,
    has_met_a_release: bool,
    passed_over: BTreeMap<PassedOver, Vec<String>>,
    assumed: BTreeSet<String>,
    /// Why the last tag that lacks the table does.
    absence: Option<Error>,
}

impl<'a> TagWalk<'a> {
    pub fn new(
        project: &'a Project<'a>,
        repository: Repository,
        path: PathBuf,
        entry: Option<TableEntry>,
        history: Option<&'a Schema>,
    ) -> Self {
        let releases = || history.into_iter().flat_map(Schema::releases);
        let tag_of = |release: Release<'a>| release.tag().unwrap_or(release.name());
        let newest = releases().rfind(|release| !release.is_preview()).map(tag_of);
        Self {
            newest: newest.map(|tag| (tag.to_owned(), Commit::of_tag(&repository, tag).ok())),
            imported_tags: releases().map(tag_of).collect(),
            release_names: releases().map(|release| release.name().to_owned()).collect(),
            project,
            repository,
            path,
            entry,
            has_met_a_release: false,
            passed_over: BTreeMap::new(),
            assumed: BTreeSet::new(),
            absence: None,
        }
    }

    /// The table at a tag, if that is the next release.
    pub fn table_at(&mut self, tag: &str) -> Result<Option<Input>> {
        if self.imported_tags.contains(tag) || self.imported_tags.contains(&release_name(tag)[..]) {
            self.has_met_a_release = true;
            return Ok(None);
        }
        if !has_version(tag) {
            return self.pass_over(tag, PassedOver::NoVersion);
        }
        if self.release_names.contains(&release_name(tag)) {
            return self.pass_over(tag, PassedOver::SameName);
        }
        let commit = Commit::of_tag(&self.repository, tag)?;
        if self.is_out_of_order(tag, &commit)? {
            return self.pass_over(tag, PassedOver::OutOfOrder);
        }
        let input = match self.table_in(&commit) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.absence = Some(error);
                return self.pass_over(tag, PassedOver::NoTable);
            }
            other => other?,
        };
        if lacks_stable_ids(input.table()) {
            return self.pass_over(tag, PassedOver::NoStableIds);
        }
        self.assumed.extend(input.assumed().iter().cloned());
        self.release_names.insert(release_name(tag));
        self.newest = Some((tag.into(), Some(commit)));
        Ok(Some(input))
    }

    /// Whether some tag was in the history already.
    pub fn has_met_a_release(&self) -> bool {
        self.has_met_a_release
    }

    /// What was assumed, and which tags were passed over.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let assumed = self.assumed.iter().map(|what| format!("assumed: {what}"));
        assumed.chain(self.passed_over.iter().map(|(why, tags)| why.note(tags)))
    }

    pub fn why_nothing(&self) -> String {
        let reasons = self.notes().chain(self.absence.iter().map(Error::to_string));
        reasons.collect::<Vec<_>>().join("; ")
    }

    fn pass_over(&mut self, tag: &str, why: PassedOver) -> Result<Option<Input>> {
        self.passed_over.entry(why).or_default().push(tag.into());
        Ok(None)
    }

    /// A tag with a high number may still be of an old commit.
    fn is_out_of_order(&self, tag: &str, commit: &Commit) -> Result<bool> {
        match &self.newest {
            Some((newest, _)) if is_earlier_version(tag, newest) => Ok(true),
            Some((_, Some(newest))) => commit.is_before(newest),
            _ => Ok(false),
        }
    }

    fn table_in(&self, commit: &Commit) -> Result<Input> {
        let Project { known, selection, .. } = self.project;
        let side = Side::at(Place { tree: Tree::Git(commit.clone()), path: self.path.clone() })?;
        let Some(entry) = &self.entry else { return side.read(selection, *known) };
        let mut own = own_entries(&side)?;
        // Among several, the only one that is left need not be the one that is followed.
        if selection.ops.is_some() {
            own.retain(|it| it.label() == entry.label());
        }
        let (mut predecessors, _) = pair_entries(own, std::slice::from_ref(entry));
        let entry = match predecessors.remove(0) {
            Some(own) => self.project.as_predecessor(own, entry),
            None => entry.clone(),
        };
        side.read_entry(&entry, Constants::IfPresent, *known)
    }
}

impl PassedOver {
    fn note(self, tags: &[String]) -> String {
        let why = match self {
            Self::NoVersion => "with no version number",
            Self::NoTable => "without the table",
            Self::NoStableIds => "without stable IDs",
            Self::OutOfOrder => "older than a release that is in the history",
            Self::SameName => "with the name of another release",
        };
        match tags {
            [first, .., last] => {
                format!("passed over {} tags {why}, from {first} to {last}", tags.len())
            }
            _ => format!("passed over a tag {why}: {}", tags.concat()),
        }
    }
}

/// `v1.2` is the release `1.2`.
pub(super) fn release_name(tag: &str) -> String {
    let is_number = |rest: &&str| rest.starts_with(|c: char| c.is_ascii_digit());
    let name = tag.strip_prefix('v').filter(is_number).unwrap_or(tag);
    name.replace(|c: char| !c.is_alphanumeric() && !"-_.+".contains(c), "-")
}
