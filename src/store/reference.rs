//! `NAME[@VERSION]`, as people type it.

use super::handle::Store;
use super::stored_folder::{Item, StoredFolder};
use super::version::Select;
use crate::error::{Error, ErrorKind, Result};
use crate::module::Module;

type Get<'a, 's> = &'a dyn Fn(&str, Select<'_>) -> Result<Item<'s>>;

fn is_missing(error: &Error) -> bool {
    error.kind() == ErrorKind::NotFound
}

impl Store {
    /// The module that [`get_item_reference`](Self::get_item_reference) finds.
    pub fn get_reference(&self, reference: &str) -> Result<Module> {
        self.get_item_reference(reference)?.into_module()
    }

    /// What `NAME[@VERSION]` names, as in [`with_reference`](Self::with_reference). If that is
    /// nothing, the text is read as `NAME@VERSION/PATH`: a file or a folder in a folder version.
    pub fn get_item_reference(&self, reference: &str) -> Result<Item<'_>> {
        let here = |name: &str, select: Select<'_>| self.item_here(name, select);
        let anywhere = |name: &str, select: Select<'_>| self.get_item(name, select);
        // A path in a version that is here is no reason to ask a remote.
        if let Ok(Some((folder, path))) = folder_and_path(reference, &here)
            && self.version_in(reference, &here).is_err_and(|error| is_missing(&error))
        {
            return folder.item(path);
        }
        match self.version_in(reference, &anywhere) {
            Err(error) if is_missing(&error) => {
                let (folder, path) = folder_and_path(reference, &anywhere)?.ok_or(error)?;
                folder.item(path)
            }
            result => result,
        }
    }

    fn version_in<'s>(&self, reference: &str, get: Get<'_, 's>) -> Result<Item<'s>> {
        self.with_reference(reference, |name, select| get(name, select.unwrap_or_default()))
    }

    /// Calls `act` with the name and the version in `NAME[@VERSION]`.
    ///
    /// The last `@` starts the version. If `act` finds nothing and what precedes it is no name in
    /// the store, `act` is called again with the whole text as the name.
    pub fn with_reference<T>(
        &self,
        reference: &str,
        mut act: impl FnMut(&str, Option<Select<'_>>) -> Result<T>,
    ) -> Result<T> {
        let Some((name, version)) = reference.rsplit_once('@') else {
            return act(reference, None);
        };
        let error = match act(name, Some(Select::parse(version))) {
            Err(error) if is_missing(&error) => error,
            result => return result,
        };
        let is_unknown_name = self.log(name).is_err_and(|error| is_missing(&error));
        if !is_unknown_name {
            return Err(error);
        }
        match act(reference, None) {
            // The `@` most likely did start a version.
            Err(literal) if is_missing(&literal) => Err(error),
            result => result,
        }
    }
}

/// Reads `NAME@VERSION/PATH`, in which the name and the path may each hold an `@`.
fn folder_and_path<'r, 's>(
    reference: &'r str,
    get: Get<'_, 's>,
) -> Result<Option<(StoredFolder<'s>, &'r str)>> {
    for (at, _) in reference.match_indices('@') {
        let Some((version, path)) = reference[at + 1..].split_once('/') else { break };
        match get(&reference[..at], Select::parse(version)) {
            Ok(Item::Folder(folder)) => return Ok(Some((folder, path))),
            Err(error) if !is_missing(&error) => return Err(error),
            Ok(_) | Err(_) => {}
        }
    }
    Ok(None)
}
