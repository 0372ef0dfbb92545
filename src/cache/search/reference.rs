//! The name of a file that another asks for, and the paths that compilers make of it.

use std::path::{Path, PathBuf};

use crate::cache::job::Role;

/// The name, and how the file would be read.
pub(super) type Reference = (String, Role);

/// The paths that one compiler or another makes of a name. The GLSL compilers put the folder even
/// before an absolute name, and glslang turns backslashes into slashes.
pub(super) fn candidates(folder: &Path, name: &str) -> Vec<PathBuf> {
    let slashed = name.replace('\\', "/");
    let mut paths = vec![folder.join(name)];
    if slashed != name {
        paths.push(folder.join(&slashed));
    }
    if slashed.starts_with('/') {
        paths.push(folder.join(slashed.trim_start_matches('/')));
    }
    paths
}

/// The folder of a file as compilers spell it, with any `.` or doubled slash kept.
pub(in crate::cache) fn folder_of(path: &Path) -> &Path {
    let Some(text) = path.to_str() else { return path.parent().unwrap_or(path) };
    let end = text.rfind(std::path::is_separator).map_or(0, |slash| slash + 1);
    text[..end].as_ref()
}

/// `path` with each `name/..` struck out as text. Slang finds an include by its whole path and then
/// reads it by this one, which is another file if `name` is a link.
pub(in crate::cache) fn simplified(path: &Path) -> PathBuf {
    let Some(text) = path.to_str() else { return path.to_owned() };
    let mut parts = Vec::new();
    for part in text.split(std::path::is_separator).filter(|part| *part != ".") {
        // To Slang, the nothing between two slashes is a name as well.
        let follows_name = !matches!(parts[..], [] | [""] | [.., ".."]);
        if part == ".." && follows_name {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/").into()
}

/// What the path of a file must end in, for `name` to lead to it from some folder.
pub(super) fn ending(name: &str) -> PathBuf {
    let parts = name.rsplit(['/', '\\']).take_while(|part| *part != "..");
    let mut parts: Vec<_> = parts.filter(|part| !["", "."].contains(part)).collect();
    parts.reverse();
    parts.into_iter().collect()
}

/// Each name by which `path` could have been found from some folder.
pub(super) fn endings(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter_map(|start| path.strip_prefix(start).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_simplified_as_slang_does_it() {
        for (path, expected) in
            [("./a/b/../../../c", "../c"), ("/../a/./b", "/../a/b"), ("a//../b", "a/b")]
        {
            assert_eq!(simplified(path.as_ref()).as_os_str(), expected);
        }
    }
}
