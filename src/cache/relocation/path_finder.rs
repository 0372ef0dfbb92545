//! Telling whether an output shows where its checkout is.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Component, Path};

use memchr::memmem;

/// Enough of a path that no output holds it by chance.
const TELLING_LENGTH: usize = 16;

/// Finds absolute paths in a compiler's output. It looks only for how they begin, which survives
/// every way of escaping the rest.
pub(in crate::cache) struct PathFinder {
    starts: BTreeSet<Vec<u8>>,
    knows_relative_paths: bool,
}

impl PathFinder {
    /// Looks for the first name of each path, such as `/home`: an unknown command may print any
    /// folder above one.
    pub fn of_roots<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        Self::new(paths, |byte| byte.is_ascii_alphanumeric())
    }

    /// Looks for more, such as `/home/build/shad`: a known compiler prints only whole paths.
    pub fn of_folders<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        // Windows has two separators, and either may be escaped.
        let is_sure = |byte: u8| byte == b'_' || byte == b'-' || byte == b'/' && !cfg!(windows);
        let finder = Self::new(paths, |byte| byte.is_ascii_alphanumeric() || is_sure(byte));
        Self { knows_relative_paths: true, ..finder }
    }

    fn new<'a>(paths: impl IntoIterator<Item = &'a Path>, is_sure: impl Fn(u8) -> bool) -> Self {
        let mut starts = BTreeSet::new();
        for path in paths.into_iter().filter(|path| path.has_root()) {
            let names = path.components().filter_map(name).collect::<Vec<_>>().join(&b'/');
            let length =
                names.iter().take(TELLING_LENGTH).take_while(|&&byte| is_sure(byte)).count();
            for separator in [b'/', std::path::MAIN_SEPARATOR as u8] {
                starts.insert(folded(&[&[separator], &names[..length]].concat()).into_owned());
            }
        }
        Self { starts, knows_relative_paths: false }
    }

    pub fn finds_any_in(&self, output: &[u8]) -> bool {
        let output = folded(output);
        let mut places = self.starts.iter().flat_map(|start| memmem::find_iter(&output, start));
        // To a known compiler, `../src` has nothing to do with `/src`.
        places.any(|at| !(self.knows_relative_paths && output[..at].ends_with(b".")))
    }
}

/// On Windows, a compiler may print a path in either case.
fn folded(text: &[u8]) -> Cow<'_, [u8]> {
    if cfg!(windows) { text.to_ascii_lowercase().into() } else { text.into() }
}

fn name(component: Component<'_>) -> Option<&[u8]> {
    match component {
        Component::Prefix(_) | Component::RootDir => None,
        _ => Some(component.as_os_str().as_encoded_bytes()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escaped_path_is_found() {
        let paths = ["/my files/é/a.slang", "relative"].map(Path::new);
        for finder in [PathFinder::of_roots(paths), PathFinder::of_folders(paths)] {
            assert!(finder.finds_any_in(br"a.spv: /my\ files/\303\251/a.slang"));
            assert!(!finder.finds_any_in(b"a.spv: src/relative/a.slang"));
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_short_first_name_is_no_path_of_a_known_compiler() {
        let finder = PathFinder::of_folders([Path::new("/w/game/a.hlsl")]);
        assert!(!finder.finds_any_in(b"return x/w; // ../w/game/a.hlsl"));
        assert!(finder.finds_any_in(b"#line 1 \"/w/game/a.hlsl\""));
    }
}
