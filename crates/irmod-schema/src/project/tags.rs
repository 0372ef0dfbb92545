//! A history from the tags of a repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use irmod_core::{Error, ErrorKind, Result, Schema};

use super::entry::TableEntry;
use super::handle::{Project, own_entries};
use super::matching::pair_entries;
use super::place::Place;
use super::side::{Constants, Side};
use crate::git::{Commit, Repository};
use crate::table::{Import, NewRelease, lacks_stable_ids};
use crate::upstream::{Input, Tree};

/// What [`Project::import_tags`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ImportedTags {
    /// The TOML of the history.
    pub text: String,
    /// Each new release, as `DIALECT@RELEASE`, with the number of its ops.
    pub releases: Vec<(String, usize)>,
    /// What was passed over, assumed or left undecided.
    pub notes: Vec<String>,
}

/// Why a tag is no new release.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PassedOver {
    NoVersion,
    NoTable,
    NoStableIds,
    OutOfOrder,
    SameName,
}

/// The table that is followed through the tags.
struct Followed<'a> {
    project: &'a Project<'a>,
    repository: Repository,
    /// From the root of the repository.
    path: PathBuf,
    entry: Option<TableEntry>,
}

impl Project<'_> {
    /// Adds to `history` the table at `path` as each tag has it, in the order of their versions.
    /// With no history it starts one.
    ///
    /// `path` is a file or a folder in a git repository, and `pattern` is as for `git tag --list`.
    /// Tags that the history has are left as they are. A new name on an old ID that nothing explains
    /// is recorded as a new op, with a note.
    pub fn import_tags(
        &self,
        path: impl AsRef<Path>,
        pattern: &str,
        history: Option<&Schema>,
    ) -> Result<ImportedTags> {
        let path = path.as_ref();
        let on_disk = Side::at(Place { tree: Tree::Disk, path: path.into() })?;
        let decisions = self.decisions_for(&on_disk)?;
        let (repository, path) = Repository::holding(path)?;
        let tags = repository.tags(pattern)?;
        let followed =
            Followed { project: self, repository, path, entry: self.only_entry(&on_disk)? };

        let mut names: HashSet<_> =
            history.into_iter().flat_map(Schema::releases).map(|it| it.name().to_owned()).collect();
        let known_names = names.clone();
        let is_known = |tag: &String| known_names.contains(&release_name(tag));
        let first_new = tags.iter().rposition(is_known).map_or(0, |last| last + 1);
        let mut passed_over = BTreeMap::<_, Vec<&str>>::new();
        for tag in tags[..first_new].iter().filter(|tag| !is_known(tag)) {
            passed_over.entry(PassedOver::OutOfOrder).or_default().push(tag);
        }

        let mut import = Import::new(history, &decisions);
        let (mut releases, mut notes) = (Vec::new(), Vec::new());
        let mut previous = tags[..first_new].last().map(|tag| followed.commit(tag)).transpose()?;
        for tag in &tags[first_new..] {
            let mut release = NewRelease::new(release_name(tag));
            release.tag = Some(tag.clone());
            let input = match followed.read(tag, &mut previous, &names)? {
                Ok(input) => input,
                Err(why) => {
                    passed_over.entry(why).or_default().push(tag);
                    continue;
                }
            };
            let undecided = import.add(&input, &release)?;
            notes.extend(undecided.iter().map(|line| {
                format!("{tag} has a new op on an old ID; for a rename, import afresh with: {line}")
            }));
            for assumed in input.assumed().iter().map(|it| format!("assumed: {it}")) {
                if !notes.contains(&assumed) {
                    notes.push(assumed);
                }
            }
            releases.push((
                format!("{}@{}", import.dialect(), release.name),
                input.table().ops().len(),
            ));
            names.insert(release.name);
        }
        notes.extend(passed_over.iter().map(|(why, tags)| why.note(tags)));
        if releases.is_empty() && first_new == 0 {
            let cause = match tags.len() {
                0 => format!("no tag matches `{pattern}`; `git fetch --tags` may bring some"),
                _ => format!("no tag has this table: {}", notes.join("; ")),
            };
            return Err(Error::new(ErrorKind::NotFound, cause).in_file(on_disk.name()));
        }
        Ok(ImportedTags { text: import.finish()?, releases, notes })
    }
}

impl Followed<'_> {
    fn commit(&self, tag: &str) -> Result<Commit> {
        Commit::of_tag(&self.repository, tag)
    }

    /// The table at a tag, which then becomes the `previous` one. `names` are those of the releases.
    fn read(
        &self,
        tag: &str,
        previous: &mut Option<Commit>,
        names: &HashSet<String>,
    ) -> Result<Result<Input, PassedOver>> {
        if !tag.contains(|c: char| c.is_ascii_digit()) {
            return Ok(Err(PassedOver::NoVersion));
        }
        if names.contains(&release_name(tag)) {
            return Ok(Err(PassedOver::SameName));
        }
        let commit = self.commit(tag)?;
        if let Some(previous) = previous
            && commit.is_before(previous)?
        {
            return Ok(Err(PassedOver::OutOfOrder));
        }
        match self.table_in(&commit) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Err(PassedOver::NoTable)),
            Err(error) => Err(error),
            Ok(input) if lacks_stable_ids(input.table()) => Ok(Err(PassedOver::NoStableIds)),
            Ok(input) => {
                *previous = Some(commit);
                Ok(Ok(input))
            }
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
    fn note(self, tags: &[&str]) -> String {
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
fn release_name(tag: &str) -> String {
    let is_number = |rest: &&str| rest.starts_with(|c: char| c.is_ascii_digit());
    let name = tag.strip_prefix('v').filter(is_number).unwrap_or(tag);
    name.replace(|c: char| !c.is_alphanumeric() && !"-_.+".contains(c), "-")
}
