//! Telling what depends on where a checkout is from what does not.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use memchr::memmem;

use crate::error::Result;

/// The working directory, with links resolved.
pub(super) struct WorkingFolder(PathBuf);

impl WorkingFolder {
    pub fn current() -> Result<Self> {
        Ok(Self(std::fs::canonicalize(".")?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A spelling of `path` that is the same in a checkout elsewhere. Within one folder, no two
    /// paths share one.
    pub fn portable(&self, path: &Path) -> Vec<u8> {
        let shared = shared_components(&self.0, path);
        let is_near = path.components().take(shared).any(|part| name(part).is_some());
        if !is_near {
            return bytes(path).to_vec();
        }
        let rest: PathBuf = path.components().skip(shared).collect();
        let levels_up = self.0.components().count() - shared;
        [format!("\0{levels_up}\0").as_bytes(), bytes(&rest)].concat()
    }

    /// The way here from the deepest folder that also holds all of `paths`. A relative path from
    /// one of them to another may spell it out.
    pub fn way_in<'a>(&self, paths: impl Iterator<Item = &'a Path>) -> PathBuf {
        let shared = paths.map(|path| shared_components(&self.0, path)).min();
        self.0.components().skip(shared.unwrap_or(usize::MAX)).collect()
    }
}

pub(super) fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

fn shared_components(a: &Path, b: &Path) -> usize {
    a.components().zip(b.components()).take_while(|(a, b)| a == b).count()
}

fn name(component: Component<'_>) -> Option<&[u8]> {
    match component {
        Component::Normal(name) => Some(name.as_encoded_bytes()),
        _ => None,
    }
}

/// Finds absolute paths in a compiler's output. It looks only for how they begin, such as `/home`,
/// which survives every way of escaping the rest.
pub(super) struct PathFinder(BTreeSet<Vec<u8>>);

impl PathFinder {
    pub fn new<'a>(paths: impl Iterator<Item = &'a Path>) -> Self {
        let mut starts = BTreeSet::new();
        for path in paths.filter(|path| path.has_root()) {
            let first = path.components().find_map(name).unwrap_or_default();
            let letters = first.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            for separator in [b'/', std::path::MAIN_SEPARATOR as u8] {
                starts.insert([&[separator], &first[..letters]].concat());
            }
        }
        Self(starts)
    }

    pub fn finds_any_in(&self, output: &[u8]) -> bool {
        self.0.iter().any(|start| memmem::find(output, start).is_some())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn paths_move_with_their_checkout() {
        let spell = |folder: &str, path: &str| WorkingFolder(folder.into()).portable(path.as_ref());
        assert_eq!(spell("/h/a/build", "/h/a/src/x"), spell("/w/deep/b/build", "/w/deep/b/src/x"));
        assert_eq!(spell("/h/a", "/usr/include/x"), spell("/w/deep/b", "/usr/include/x"));
        assert_ne!(spell("/h/a", "/h/a/x"), spell("/h/a", "x"));
        assert_ne!(spell("/h/a", "/h/a/x"), spell("/h/a", "/h/x"));
    }

    #[test]
    fn an_escaped_path_is_found() {
        let finder =
            PathFinder::new(["/my files/é/a.slang", "relative"].map(Path::new).into_iter());
        assert!(finder.finds_any_in(br"a.spv: /my\ files/\303\251/a.slang"));
        assert!(!finder.finds_any_in(b"a.spv: src/relative/a.slang"));
    }
}
