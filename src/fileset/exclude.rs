//! Which files of a folder are left out, and how many were.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::error::{Error, Result};
use crate::files;

/// The files to leave out of a folder. By default, none.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Exclude {
    globs: GlobSet,
    /// Real paths on disk.
    paths: Vec<PathBuf>,
}

impl Exclude {
    /// Leaves out what these globs match, as `.gitignore` would.
    ///
    /// | Glob | Leaves out |
    /// |---|---|
    /// | `*.pdb` | Such a file or folder at any depth |
    /// | `debug/` | A folder of that name at any depth |
    /// | `ui/*.json`, `/notes.txt` | Only that path, from the top of the folder |
    /// | `ui/**/*.json` | Such a file at any depth in `ui` |
    pub fn globs(globs: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let mut set = GlobSetBuilder::new();
        for glob in globs {
            let glob = glob.as_ref();
            for pattern in patterns_of(glob) {
                let built = GlobBuilder::new(&pattern).literal_separator(true).build();
                set.add(built.map_err(|error| {
                    Error::invalid(format_args!("{glob:?} is not a glob: {}", error.kind()))
                })?);
            }
        }
        Ok(Self { globs: set.build().map_err(Error::invalid)?, paths: Vec::new() })
    }

    /// Also leaves out this file or folder on disk, such as an output that lies among the inputs.
    pub fn and_path(mut self, path: impl AsRef<Path>) -> Self {
        self.paths.extend(files::real_path(path.as_ref()));
        self
    }

    /// Whether a glob matches the file with this path in its folder.
    pub fn matches(&self, name: impl AsRef<Path>) -> bool {
        !self.globs.is_empty() && self.globs.is_match(name)
    }

    /// Where those of the paths that are in `folder` lie within it.
    pub(super) fn paths_within(&self, folder: &Path) -> Vec<&Path> {
        let Ok(folder) = files::real_path(folder) else { return Vec::new() };
        self.paths.iter().filter_map(|path| path.strip_prefix(&folder).ok()).collect()
    }
}

/// Patterns for a file's whole path: one for the file itself, and one for a folder above it.
fn patterns_of(glob: &str) -> Vec<String> {
    let glob = glob.replace(std::path::MAIN_SEPARATOR, "/");
    let path = glob.trim_end_matches('/');
    let from_top = match path.strip_prefix("./").or(path.strip_prefix('/')) {
        Some(rest) => rest.to_owned(),
        None if path.contains('/') => path.to_owned(),
        None => format!("**/{path}"),
    };
    let within = format!("{from_top}/**");
    if glob.ends_with('/') { vec![within] } else { vec![from_top, within] }
}

/// How many of a folder's files were left out, and why.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassedOver {
    /// Those that an [`Exclude`] matched.
    pub excluded: u64,
    /// Pipes, sockets, devices, and links that lead nowhere or in a circle.
    pub special: u64,
    /// Those that are no modules, where only modules were sought.
    pub not_modules: u64,
}

impl PassedOver {
    /// The number for any reason.
    pub fn total(self) -> u64 {
        self.excluded + self.special + self.not_modules
    }
}

impl std::ops::AddAssign for PassedOver {
    fn add_assign(&mut self, other: Self) {
        self.excluded += other.excluded;
        self.special += other.special;
        self.not_modules += other.not_modules;
    }
}
