//! Which names can be written as files within a folder.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use crate::error::{Error, Result};

/// Whose rules for names apply.
#[derive(Clone, Copy, PartialEq)]
enum System {
    Unix,
    Windows,
}

const THIS_SYSTEM: System = if cfg!(windows) { System::Windows } else { System::Unix };

/// Refuses sorted names of which one would lead out of the folder, or is also a folder of another.
pub(super) fn check_writable(names: &[&OsStr]) -> Result<()> {
    names.iter().try_for_each(|name| check_name(name))?;
    for folder in folders_of(names) {
        if names.binary_search(&folder.as_os_str()).is_ok() {
            return refuse(folder.as_os_str(), "a folder has the same name");
        }
    }
    Ok(())
}

/// Refuses a relative path with a part that this system would not take literally.
pub(crate) fn check_parts(relative: &Path) -> Result<()> {
    relative.iter().try_for_each(check_name)
}

fn check_name(name: &OsStr) -> Result<()> {
    problem_with(&name.to_string_lossy(), THIS_SYSTEM).map_or(Ok(()), |it| refuse(name, it))
}

fn refuse(name: &OsStr, problem: &str) -> Result<()> {
    Err(Error::invalid(format_args!("{name:?} cannot be written as a file: {problem}")))
}

/// The folders that hold these files, each after the one that it is in.
pub(super) fn folders_of<'n>(names: &[&'n OsStr]) -> BTreeSet<&'n Path> {
    let mut folders = BTreeSet::new();
    for &name in names {
        for folder in Path::new(name).ancestors().skip(1) {
            if folder.as_os_str().is_empty() || !folders.insert(folder) {
                break;
            }
        }
    }
    folders
}

fn problem_with(name: &str, system: System) -> Option<&'static str> {
    if name.starts_with('/') {
        return Some("it is an absolute path");
    }
    name.split('/').find_map(|part| match part {
        ".." => Some("`..` would lead out of its folder"),
        "" | "." => Some("a part of it is empty, or is `.`"),
        _ if part.contains('\0') => Some("it holds a zero byte"),
        _ if system == System::Windows => problem_on_windows(part),
        _ => None,
    })
}

fn problem_on_windows(part: &str) -> Option<&'static str> {
    if part.contains(|c| c < ' ' || r#"\:<>"|?*"#.contains(c)) {
        return Some(r#"Windows allows none of \ : < > " | ? * in a name"#);
    }
    if part.ends_with(['.', ' ']) {
        return Some("Windows drops a dot or a space at the end of a name");
    }
    is_device(part).then_some("on Windows, that is a device")
}

/// `NUL`, and also `nul.txt`.
fn is_device(part: &str) -> bool {
    let stem = part.split('.').next().unwrap_or(part).trim_end().to_ascii_uppercase();
    match stem.strip_prefix("COM").or(stem.strip_prefix("LPT")) {
        Some(port) => port.chars().count() == 1 && "0123456789¹²³".contains(port),
        None => ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str()),
    }
}

#[test]
fn each_system_refuses_what_it_would_not_take_literally() {
    for name in ["", "/a", "..", "a/../b", "a//b", "a/", "./a", "a\0"] {
        assert!(problem_with(name, System::Unix).is_some(), "{name}");
        assert!(problem_with(name, System::Windows).is_some(), "{name}");
    }
    for name in [r"..\a", "C:/a", "C:a", r"\\host\a", "a:b", "a/nul.txt", "Com1", ".. ", "a."] {
        assert!(problem_with(name, System::Unix).is_none(), "{name}");
        assert!(problem_with(name, System::Windows).is_some(), "{name}");
    }
    for name in ["a/b.spv", "..a", ".hidden", "common", "com10", "null", "é 1"] {
        assert!(problem_with(name, System::Windows).is_none(), "{name}");
    }
}
