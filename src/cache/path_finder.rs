//! Telling whether an output shows where its checkout is.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Component, Path};

use memchr::memmem;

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
                starts.insert(folded(&[&[separator], &first[..letters]].concat()).into_owned());
            }
        }
        Self(starts)
    }

    pub fn finds_any_in(&self, output: &[u8]) -> bool {
        let output = folded(output);
        self.0.iter().any(|start| memmem::find(&output, start).is_some())
    }
}

/// On Windows, a compiler may print a path in either case.
fn folded(text: &[u8]) -> Cow<'_, [u8]> {
    if cfg!(windows) { text.to_ascii_lowercase().into() } else { text.into() }
}

fn name(component: Component<'_>) -> Option<&[u8]> {
    match component {
        Component::Normal(name) => Some(name.as_encoded_bytes()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escaped_path_is_found() {
        let finder =
            PathFinder::new(["/my files/é/a.slang", "relative"].map(Path::new).into_iter());
        assert!(finder.finds_any_in(br"a.spv: /my\ files/\303\251/a.slang"));
        assert!(!finder.finds_any_in(b"a.spv: src/relative/a.slang"));
    }
}
