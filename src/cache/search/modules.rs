//! The compiled modules that a Slang compile probably loads.
//!
//! This is for advice, and for no key: it takes the first match as Slang does, and goes past
//! whatever it does not understand.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use super::includes::join_lines;
use super::reference::{Reference, folder_of};
use super::slang;
use crate::cache::folder::WorkingFolder;
use crate::cache::job::Role;

/// Those among `files`, and those that they import, however indirectly. `folders` are those of `-I`.
pub(in crate::cache) fn compiled_modules(
    files: Vec<(PathBuf, Role)>,
    folders: &[PathBuf],
    here: &WorkingFolder,
) -> Vec<PathBuf> {
    let mut modules = Vec::new();
    let mut seen = BTreeSet::new();
    // Each with the folder in which its own imports are looked for first.
    let with_own_folder = |(path, role): (PathBuf, Role)| (folder_of(&path).to_owned(), path, role);
    let mut pending: VecDeque<_> = files.into_iter().map(with_own_folder).collect();
    while let Some((first_folder, path, role)) = pending.pop_front() {
        if !here.is_file(&path) || !here.canonical(&path).is_ok_and(|real| seen.insert(real)) {
            continue;
        }
        for (name, role) in references(&path, role, here) {
            let places = [&first_folder].into_iter().chain(folders);
            let found = places.map(|folder| folder.join(&name)).find(|path| here.is_file(path));
            match (found, role) {
                (Some(path), Role::Source) => pending.push_back(with_own_folder((path, role))),
                (Some(path), Role::Module) => pending.push_back((first_folder.clone(), path, role)),
                _ => {}
            }
        }
        if role == Role::Module {
            modules.push(path);
        }
    }
    modules
}

fn references(path: &Path, role: Role, here: &WorkingFolder) -> Vec<Reference> {
    let Ok((bytes, _)) = here.read(path) else { return Vec::new() };
    if role == Role::Module {
        return slang::references_in_module(&bytes.into()).unwrap_or_default();
    }
    let mut references = Vec::new();
    let mut macros = slang::Macros::default();
    // What was found before a failure stays in the list.
    let _ = slang::references_in_source(&join_lines(&bytes), &mut macros, &mut references);
    references
}
