//! What an unknown program may take for its arguments, and for paths in those.

use std::ffi::OsStr;
use std::path::PathBuf;

/// Programs differ in how they split a response file, so this gives the words of each way.
pub(super) fn possible_words(text: &str) -> impl Iterator<Item = &str> {
    let text = text.trim_start_matches('\u{feff}');
    let quoted = |quote| text.split(quote).skip(1).step_by(2);
    text.split_whitespace().chain(text.lines()).chain(quoted('"')).chain(quoted('\''))
}

pub(super) fn possible_paths(word: &OsStr) -> Vec<PathBuf> {
    let text = word.to_str().unwrap_or_default();
    let after_option = text.strip_prefix(['-', '/']).and_then(|rest| rest.get(1..));
    let after_equals = text.split_once('=').map(|(_, value)| value);
    let tails = [text.strip_prefix('@'), after_option, after_equals].into_iter().flatten();
    [word.into()].into_iter().chain(tails.map(PathBuf::from)).collect()
}
