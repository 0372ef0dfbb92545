//! Which module of one folder stands for which of another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::rules;
use crate::compat::Finding;
use crate::dialects::Registry;
use crate::error::{Error, ErrorKind, Result};

/// A module in one folder or both, by its paths relative to them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FilePair {
    /// The old path, and the new.
    Both(PathBuf, PathBuf),
    /// Only the old folder has it.
    Removed(PathBuf),
    /// Only the new folder has it.
    Added(PathBuf),
}

impl FilePair {
    /// The difference that it is in itself, if one folder lacks the module.
    pub fn finding(&self) -> Option<Finding> {
        match self {
            Self::Both(..) => None,
            Self::Removed(_) => {
                Some(Finding::new(&rules::MODULE_REMOVED, "the module was removed".into()))
            }
            Self::Added(_) => {
                Some(Finding::new(&rules::MODULE_ADDED, "the module was added".into()))
            }
        }
    }
}

/// Pairs the modules of two folders by path. `a.spv` also pairs with the `a.spv.irm` that
/// `irmod pack` makes of it.
pub fn pair_folders(old: impl AsRef<Path>, new: impl AsRef<Path>) -> Result<Vec<FilePair>> {
    let mut by_stem = BTreeMap::<_, [Vec<PathBuf>; 2]>::new();
    for (side, folder) in [old.as_ref(), new.as_ref()].into_iter().enumerate() {
        for path in Registry::find_modules(folder)? {
            let is_packed = path.extension().is_some_and(|extension| extension == "irm");
            let stem = if is_packed { path.with_extension("") } else { path.clone() };
            by_stem.entry(stem).or_default()[side].push(path);
        }
    }
    if by_stem.is_empty() {
        let cause =
            "neither folder holds a module, or is a checkout of Slang, SPIRV-Headers or DXC";
        return Err(Error::new(ErrorKind::NotFound, cause).in_file(old));
    }
    let mut pairs = Vec::new();
    for [old, new] in by_stem.into_values() {
        if let ([old], [new]) = (&old[..], &new[..]) {
            pairs.push(FilePair::Both(old.clone(), new.clone()));
            continue;
        }
        pairs.extend(old.iter().map(|path| match new.contains(path) {
            true => FilePair::Both(path.clone(), path.clone()),
            false => FilePair::Removed(path.clone()),
        }));
        pairs.extend(new.into_iter().filter(|path| !old.contains(path)).map(FilePair::Added));
    }
    Ok(pairs)
}
