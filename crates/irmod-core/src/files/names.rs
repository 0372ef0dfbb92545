//! What the system makes of a path.

use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

/// The same for paths that differ only in ways that the system ignores. The usual volumes of Windows
/// and macOS ignore case.
pub fn as_the_system_sees(path: &Path) -> PathBuf {
    match cfg!(any(windows, target_os = "macos")) {
        true => path.to_string_lossy().to_lowercase().into(),
        false => path.to_owned(),
    }
}

/// Whether Windows takes the path for a device or a pipe, such as `NUL`. Those have no metadata.
pub fn is_windows_device(path: &Path) -> bool {
    if !cfg!(windows) {
        return false;
    }
    let Ok(path) = std::path::absolute(path) else { return false };
    let Some(Component::Prefix(prefix)) = path.components().next() else { return false };
    // `\\.\C:\a` is a plain file.
    matches!(prefix.kind(), Prefix::DeviceNS(name) if !name.as_encoded_bytes().ends_with(b":"))
}

/// The absolute path of something that exists, with links resolved.
///
/// Some drivers for Windows, such as those of RAM disks, cannot tell that. There, links stay.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    match path.canonicalize() {
        Err(_) if cfg!(windows) && path.exists() => Ok(verbatim(&std::path::absolute(path)?)),
        real => real,
    }
}

/// On Windows, an absolute path in its `\\?\` form, which may have any length.
pub fn verbatim(absolute: &Path) -> PathBuf {
    let mut parts = absolute.components();
    let Some(Component::Prefix(prefix)) = parts.next() else { return absolute.to_owned() };
    let start = match prefix.kind() {
        Prefix::Disk(letter) => format!(r"\\?\{}:", char::from(letter)).into(),
        Prefix::UNC(server, share) => [r"\\?\UNC".as_ref(), server, share].join(r"\".as_ref()),
        _ => return absolute.to_owned(),
    };
    PathBuf::from(start).join(parts)
}
