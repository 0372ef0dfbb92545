//! One argument of a command, and reading the tables that entries name in it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use irmod_core::schema::Source;
use irmod_core::{Error, ErrorKind, Result, Schema};

use super::entry::{FILE_NAME, TableEntry, VersionEntry};
use super::place::{Place, normalized};
use crate::git::{Entry, Repository};
use crate::upstream::{
    self, Constant, Input, KnownDialects, Selection, Tree, VersionConstant, VersionConstants,
};

pub(super) enum Side {
    Folder(Place),
    File(Place),
    /// A release, a dialect, or nothing that exists.
    Other(PathBuf),
}

/// Whether a side must have the version constants that an entry names.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Constants {
    Required,
    /// The entry was written for another state of the project.
    IfPresent,
}

impl Side {
    pub fn of(argument: &Path) -> Result<Self> {
        match Place::of(argument)? {
            Some(place) => Self::at(place),
            None => Ok(Self::Other(argument.into())),
        }
    }

    /// The two sides of a check. Opposite a project in a subfolder, `REV:` is that subfolder.
    pub fn pair(old: &Path, new: &Path) -> Result<[Self; 2]> {
        let [old_side, new_side] = [Self::of(old)?, Self::of(new)?];
        if let Self::Folder(Place { tree: tree @ Tree::Git(_), path }) = &old_side
            && path.as_os_str().is_empty()
            && new_side.is_folder_on_disk()
            && new_side.settings()?.is_some()
            && let Some(path) = Repository::default().path_from_root(new)
        {
            return Ok([Self::Folder(Place { tree: tree.clone(), path }), new_side]);
        }
        Ok([old_side, new_side])
    }

    pub fn at(place: Place) -> Result<Self> {
        let is_folder = place.entry()? == Some(Entry::Folder);
        Ok(if is_folder { Self::Folder(place) } else { Self::File(place) })
    }

    pub fn name(&self) -> String {
        match self {
            Self::Folder(place) | Self::File(place) => place.name(),
            Self::Other(argument) => argument.display().to_string(),
        }
    }

    pub fn is_folder_on_disk(&self) -> bool {
        matches!(self, Self::Folder(Place { tree: Tree::Disk, .. }))
    }

    /// Its `irmod.toml`, if it is a folder that has one.
    pub fn settings(&self) -> Result<Option<Arc<Source>>> {
        let Self::Folder(folder) = self else { return Ok(None) };
        let file = folder.join(FILE_NAME.as_ref());
        file.entry()?.map(|_| file.tree.read(&file.path)).transpose()
    }

    /// Whether it is the very file that an entry of the current folder names.
    pub fn is_file_of(&self, entry: &TableEntry) -> bool {
        let Self::File(file) = self else { return false };
        let here = std::env::current_dir().unwrap_or_default();
        normalized(file.path.strip_prefix(here).unwrap_or(&file.path)) == entry.file
    }

    /// Whether it is a folder that lacks the entry's file.
    pub fn lacks(&self, entry: &TableEntry) -> Result<bool> {
        let Self::Folder(folder) = self else { return Ok(false) };
        Ok(folder.join(&entry.file).entry()?.is_none())
    }

    /// The table that it is, with no entry to go by.
    pub fn read(&self, selection: &Selection, known: &dyn KnownDialects) -> Result<Input> {
        match self {
            Self::Folder(place) | Self::File(place) => {
                upstream::read(&place.tree, &place.path, selection, known)
            }
            Self::Other(argument) => Input::open_with(argument, selection, known),
        }
    }

    /// The entry's table, with its version constants.
    pub fn read_entry(
        &self,
        entry: &TableEntry,
        constants: Constants,
        known: &dyn KnownDialects,
    ) -> Result<Input> {
        let file = match self {
            Self::Folder(folder) => folder.join(&entry.file),
            Self::File(file) => file.clone(),
            Self::Other(_) => return self.read(&entry.selection, known),
        };
        let mut input = upstream::read(&file.tree, &file.path, &entry.selection, known)?;
        let Some(version) = &entry.version else { return Ok(input) };
        let version_file = match &version.file {
            Some(other) => self.project_folder(entry).map(|folder| folder.join(other)),
            None => Some(file),
        };
        // A copy of the table's file, or a history, need not have them.
        let is_copy = matches!(self, Self::File(_)) && !self.is_file_of(entry);
        let may_lack = is_copy || constants == Constants::IfPresent;
        let Some(version_file) = version_file.filter(|_| input.is_upstream() || !is_copy) else {
            return Ok(input);
        };
        match read_constants(&version_file, version, &entry.selection, &mut input.reading.assumed) {
            Ok(found) => input.version_constants = Some(found),
            Err(error) if may_lack && error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        Ok(input)
    }

    /// The history that the entry names, if this side is in a project's folder.
    pub fn history(&self, entry: &TableEntry) -> Result<Option<Schema>> {
        let (Some(history), Some(folder)) = (&entry.history, self.project_folder(entry)) else {
            return Ok(None);
        };
        let file = folder.join(history);
        file.entry()?.map(|_| Schema::from_source(file.tree.read(&file.path)?)).transpose()
    }

    fn project_folder(&self, entry: &TableEntry) -> Option<Place> {
        match self {
            Self::Folder(folder) => Some(folder.clone()),
            Self::File(file) => file.before(&entry.file),
            Self::Other(_) => None,
        }
    }
}

fn read_constants(
    place: &Place,
    version: &VersionEntry,
    selection: &Selection,
    assumed: &mut Vec<String>,
) -> Result<VersionConstants> {
    if place.entry()?.is_none() {
        return Err(Error::new(ErrorKind::NotFound, "no such file").in_file(place.name()));
    }
    let mut read = |name: &String| -> Result<VersionConstant> {
        let found = Constant::read_in(&place.tree, &place.path, name, &selection.defines)?;
        assumed.extend(found.assumed);
        Ok(VersionConstant { name: name.clone(), value: found.value, location: found.at })
    };
    let [minimum, maximum] = &version.constants;
    let oldest = read(minimum)?;
    let newest = if minimum == maximum { oldest.clone() } else { read(maximum)? };
    if oldest.value > newest.value {
        return Err(oldest.location.error(format_args!(
            "`{minimum}` is {}, which is above `{maximum}`, {}",
            oldest.value, newest.value
        )));
    }
    Ok(VersionConstants { oldest, newest })
}
