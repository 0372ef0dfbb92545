//! A history from the tags of a repository.

use std::path::Path;

use irmod_core::{Error, ErrorKind, Result, Schema};

use super::handle::Project;
use super::place::Place;
use super::side::Side;
use super::tag_walk::{TagWalk, release_name};
use crate::git::Repository;
use crate::table::{Import, NewRelease};
use crate::upstream::Tree;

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
        let mut walk = TagWalk::new(self, repository, path, self.only_entry(&on_disk)?, history);

        let mut import = Import::new(history, &decisions);
        let (mut releases, mut notes) = (Vec::new(), Vec::new());
        for tag in &tags {
            let Some(input) = walk.table_at(tag)? else { continue };
            let release =
                NewRelease { tag: Some(tag.clone()), ..NewRelease::new(release_name(tag)) };
            for line in import.add(&input, &release)? {
                notes.push(format!(
                    "{tag} has a new op on an old ID; for a rename, import afresh with: {line}"
                ));
            }
            let name = format!("{}@{}", import.dialect(), release.name);
            releases.push((name, input.table().ops().len()));
        }
        if releases.is_empty() && !walk.has_met_a_release() {
            let cause = match tags.len() {
                0 => format!("no tag matches `{pattern}`; `git fetch --tags` may bring some"),
                _ => format!("no tag can be imported: {}", walk.why_nothing()),
            };
            return Err(Error::new(ErrorKind::NotFound, cause).in_file(on_disk.name()));
        }
        notes.extend(walk.notes());
        Ok(ImportedTags { text: import.finish()?, releases, notes })
    }
}
