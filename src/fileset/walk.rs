//! Listing the files in a folder on disk.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use super::exclude::{Exclude, PassedOver};
use super::open_stores::StoresWithin;
use crate::error::{Error, InFile, Result};

/// What a folder holds at any depth. Each name is a path within it, with `/` on every system.
#[derive(Default)]
pub(crate) struct Walked {
    /// In no particular order.
    pub files: Vec<OsString>,
    /// The links that lead nowhere, which are also counted as special.
    pub broken_links: Vec<OsString>,
    pub passed_over: PassedOver,
}

/// Links are followed. A folder that cannot be read is an error, unless it is excluded.
pub(crate) fn walk(folder: &Path, exclude: &Exclude) -> Result<Walked> {
    if !folder.metadata().in_file(folder)?.is_dir() {
        return Err(Error::invalid("this is not a folder").in_file(folder));
    }
    let excluded_paths = exclude.paths_within(folder);
    let is_excluded = |relative: &Path| {
        exclude.matches(relative) || excluded_paths.iter().any(|path| relative.starts_with(path))
    };
    let mut walked = Walked::default();
    for entry in walkdir::WalkDir::new(folder).follow_links(true) {
        let path = match &entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => entry.path(),
            Err(error) => error.path().unwrap_or(folder),
        };
        let relative = path.strip_prefix(folder).unwrap_or(path);
        if is_excluded(relative) {
            walked.passed_over.excluded += 1;
            continue;
        }
        match &entry {
            Ok(entry) if entry.file_type().is_file() => walked.files.push(name_of(relative)),
            Ok(_) => walked.passed_over.special += 1,
            // What a loop of links leads to has been seen already.
            Err(error) if error.loop_ancestor().is_some() => walked.passed_over.special += 1,
            // What it leads to may well be there, so it is a file that cannot be read.
            Err(error) if is_link_to_no_folder(path) && !leads_nowhere(error) => {
                walked.files.push(name_of(relative));
            }
            Err(_) if is_link_to_no_folder(path) => {
                walked.broken_links.push(name_of(relative));
                walked.passed_over.special += 1;
            }
            // A glob such as `debug/` matches only what is in the folder.
            Err(_) if path != folder && is_excluded(&relative.join("*")) => {}
            Err(error) => {
                let cause = error
                    .io_error()
                    .map(|cause| Error::new(crate::ErrorKind::Io(cause.kind()), cause));
                return Err(cause
                    .unwrap_or_else(|| Error::invalid("cannot be read"))
                    .in_file(path));
            }
        }
    }
    let stores = StoresWithin::find(folder, walked.files.iter().map(|name| &**name));
    let in_stores = walked.files.extract_if(.., |name| stores.hold(name));
    walked.passed_over.excluded += in_stores.count() as u64;
    Ok(walked)
}

fn is_link_to_no_folder(path: &Path) -> bool {
    path.is_symlink() && !path.is_dir()
}

/// Whether following a link failed because nothing is at its end, or because it has no end.
fn leads_nowhere(error: &walkdir::Error) -> bool {
    #[cfg(unix)]
    const TOO_MANY_LINKS: i32 = libc::ELOOP;
    #[cfg(not(unix))]
    const TOO_MANY_LINKS: i32 = 1921;
    error.io_error().is_some_and(|cause| {
        matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
            || cause.raw_os_error() == Some(TOO_MANY_LINKS)
    })
}

/// The path of the file with this name. On Windows, it has backslashes only if `folder` has one.
pub(super) fn path_in(folder: &Path, name: &OsStr) -> PathBuf {
    let path = folder.join(name);
    match (folder.to_str(), path.to_str()) {
        (Some(folder), Some(path)) if cfg!(windows) => match folder.contains('\\') {
            true => path.replace('/', "\\").into(),
            false => path.replace('\\', "/").into(),
        },
        _ => path,
    }
}

pub(super) fn name_of(relative: &Path) -> OsString {
    if std::path::MAIN_SEPARATOR == '/' {
        return relative.into();
    }
    relative.iter().collect::<Vec<_>>().join("/".as_ref())
}
