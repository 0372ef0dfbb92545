//! Finding a program by its name.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::cache::disk;
use crate::cache::folder::WorkingFolder;
use crate::cache::surroundings::Surroundings;

const BATCH_EXTENSIONS: [&str; 2] = ["bat", "cmd"];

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

    /// Each file that a script may mean. `cmd.exe` also looks in its own folder, and for batch files.
    pub fn locate_for_script(self, name: &OsStr) -> Vec<PathBuf> {
        if !cfg!(windows) {
            return self.locate(name).into_iter().collect();
        }
        let name = Path::new(name);
        let batch_files = BATCH_EXTENSIONS.map(|extension| name.with_added_extension(extension));
        let names = batch_files.into_iter().chain([name.to_owned()]);
        let places = names.flat_map(|name| [Path::new(".").join(&name), name]);
        places.filter_map(|place| self.locate(place.as_os_str())).collect()
    }

    fn runnable(self, path: PathBuf) -> Option<PathBuf> {
        let mut with_suffix = path.clone().into_os_string();
        with_suffix.push(env::consts::EXE_SUFFIX);
        let with_suffix = (with_suffix != path).then(|| with_suffix.into());
        with_suffix.into_iter().chain([path]).find(|path| self.is_program(path))
    }

    fn is_program(self, path: &Path) -> bool {
        let Some(metadata) = self.folder.metadata(path) else { return false };
        let may_run = match cfg!(windows) {
            true => has_extension(path, &["exe", "com"]) || is_batch_file(path),
            false => disk::is_executable(&metadata),
        };
        metadata.is_file() && may_run
    }
}

/// Whether Windows has `cmd.exe` run it.
pub(super) fn is_batch_file(path: &Path) -> bool {
    cfg!(windows) && has_extension(path, &BATCH_EXTENSIONS)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}
