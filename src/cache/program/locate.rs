//! Finding a program by its name.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::cache::disk;

/// The file that a shell would start.
pub(super) fn locate(name: &OsStr) -> Option<PathBuf> {
    let runnable = |path: PathBuf| {
        let mut with_suffix = path.clone().into_os_string();
        with_suffix.push(env::consts::EXE_SUFFIX);
        [with_suffix.into(), path].into_iter().find(|path: &PathBuf| {
            path.metadata()
                .is_ok_and(|metadata| metadata.is_file() && disk::is_executable(&metadata))
        })
    };
    if Path::new(name).components().count() > 1 {
        return runnable(name.into());
    }
    // An empty entry means this folder, and the path must not look like a bare name again.
    let in_folder = |folder: PathBuf| runnable(Path::new(".").join(folder).join(name));
    env::split_paths(&env::var_os("PATH")?).find_map(in_folder)
}
