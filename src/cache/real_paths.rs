//! Resolving the links in many paths, most of which share their folders.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::folder::{WorkingFolder, bytes};
use crate::files;

/// Resolves each folder once, so it is for one look at the files only.
pub(super) struct RealPaths<'a> {
    here: &'a WorkingFolder,
    /// By spelling.
    folders: HashMap<OsString, PathBuf>,
}

impl<'a> RealPaths<'a> {
    pub fn new(here: &'a WorkingFolder) -> Self {
        Self { here, folders: HashMap::default() }
    }

    /// The last part of `path`, in the real path of its folder.
    pub fn entry(&mut self, path: &Path) -> io::Result<PathBuf> {
        let folder = path.parent().unwrap_or(path);
        if !self.folders.contains_key(folder.as_os_str()) {
            let real = files::real_path(&self.here.path().join(folder))?;
            self.folders.insert(folder.into(), real);
        }
        let name = path.components().next_back().map(|name| name.as_os_str());
        Ok(self.folders[folder.as_os_str()].join(name.unwrap_or_default()))
    }

    /// The same as [`WorkingFolder::canonical`].
    pub fn canonical(&mut self, path: &Path) -> io::Result<PathBuf> {
        let ends_in_name =
            path.file_name().is_some_and(|name| bytes(path).ends_with(name.as_encoded_bytes()));
        let is_no_link = || {
            let target = self.here.resolve(path).read_link();
            target.is_err_and(|error| error.kind() == io::ErrorKind::InvalidInput)
        };
        // Other systems also correct the case of the name.
        if cfg!(target_os = "linux") && ends_in_name && is_no_link() {
            self.entry(path)
        } else {
            self.here.canonical(path)
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn every_short_path_resolves_as_the_system_has_it() {
        let scratch = tempfile::tempdir().unwrap();
        fs::create_dir_all(scratch.path().join("d/d")).unwrap();
        for folder in ["", "d", "d/d"].map(|folder| scratch.path().join(folder)) {
            fs::write(folder.join("f"), "").unwrap();
            symlink(scratch.path().join("d/d"), folder.join("to-d")).unwrap();
            symlink("../f", folder.join("to-f")).unwrap();
        }
        let here = WorkingFolder::new(scratch.path()).unwrap();
        let mut real = RealPaths::new(&here);
        let parts = ["d", "f", "to-d", "to-f", ".", "..", ""];
        let longer = |start: String| parts.map(|part| format!("{start}/{part}"));
        for path in parts.map(String::from).into_iter().flat_map(longer).flat_map(longer) {
            let spelling = |found: io::Result<PathBuf>| found.ok().map(PathBuf::into_os_string);
            let expected = spelling(here.canonical(path.as_ref()));
            assert_eq!(spelling(real.canonical(path.as_ref())), expected, "{path}");
        }
    }
}
