//! Finding a program by its name.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::cache::disk;
use crate::cache::folder::WorkingFolder;
use crate::cache::surroundings::Surroundings;

/// All that decides which program and which libraries a name leads to.
#[derive(Clone, Copy)]
pub(super) struct Locator<'a> {
    pub surroundings: &'a Surroundings,
    pub folder: &'a WorkingFolder,
}

impl Locator<'_> {
    /// The file that a shell would start.
    pub fn locate(self, name: &OsStr) -> Option<PathBuf> {
        if Path::new(name).components().count() > 1 {
            return self.runnable(name.into());
        }
        // An empty entry means this folder, and the path must not look like a bare name again.
        let in_folder = |folder: PathBuf| self.runnable(Path::new(".").join(folder).join(name));
        env::split_paths(self.surroundings.variable("PATH")?).find_map(in_folder)
    }

    fn runnable(self, path: PathBuf) -> Option<PathBuf> {
        let mut with_suffix = path.clone().into_os_string();
        with_suffix.push(env::consts::EXE_SUFFIX);
        let is_program = |path: &PathBuf| {
            let metadata = self.folder.metadata(path);
            metadata.is_some_and(|metadata| metadata.is_file() && disk::is_executable(&metadata))
        };
        [with_suffix.into(), path].into_iter().find(is_program)
    }
}
