//! Whether two arguments are to be compared as op tables or as modules. Each is on disk, or is
//! `REV:PATH`.

use std::path::Path;

use super::table::Project;
use crate::dialects::upstream::is_checkout;
use crate::fileset::{Exclude, FileSet, GitPath};
use crate::store::Bundle;
use crate::{Registry, Result};

/// Whether two paths are folders that stand for their modules: neither is an upstream checkout, or
/// has tables that an `irmod.toml` names. The old one need not exist.
pub fn are_folders_of_modules(
    old: &Path,
    new: &Path,
    project: &Project<'_>,
    registry: &Registry,
) -> Result<bool> {
    let is_plain_folder = |path| is_folder(path) && !is_checkout(path, registry);
    let are_folders =
        is_plain_folder(new) && (is_plain_folder(old) || project.is_yet_to_come(old)?);
    Ok(are_folders && !project.has_tables(old, new)?)
}

/// Whether a path is meant as a module or a bundle.
pub fn is_module_or_bundle(path: &Path, registry: &Registry) -> bool {
    let Ok(Some(file)) = GitPath::parse(path) else {
        return registry.is_module_file(path) || Bundle::is_at(path);
    };
    let bundle = || FileSet::open_in_git(registry, &file, &Exclude::default());
    registry.is_module_in_git(&file) || (!file.is_folder() && matches!(bundle(), Ok(Some(_))))
}

fn is_folder(path: &Path) -> bool {
    path.is_dir() || matches!(GitPath::parse(path), Ok(Some(found)) if found.is_folder())
}
