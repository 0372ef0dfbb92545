//! What an unknown program may take for its arguments, and for paths in those.

use std::ffi::OsStr;
use std::path::PathBuf;

/// Programs differ in how they split a response file, so this gives the words of each way.
pub(super) fn possible_words(text: &str) -> impl Iterator<Item = &str> {
    let text = text.trim_start_matches('\u{feff}');
    let quoted = |quote| text.split(quote).skip(1).step_by(2);
    text.split_whitespace().chain(text.lines()).chain(quoted('"')).chain(quoted('\''))
}

/// The words of a script, or of a line for a shell.
pub(super) fn shell_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_shell_separator).filter(|word| !word.is_empty())
}

pub(super) fn is_shell_separator(c: char) -> bool {
    c.is_whitespace() || "\"'`;|&()<>=".contains(c)
}

/// The word itself, and each part of it that could be a path, as `inc` is in `-isysteminc`,
/// `--folder=inc` and `-Wp,-Iinc`.
pub(super) fn possible_paths(word: &OsStr) -> Vec<PathBuf> {
    let text = word.to_str().unwrap_or_default();
    let mut parts = Vec::new();
    parts.extend(text.strip_prefix('@'));
    parts.extend(text.split_once('=').map(|(_, value)| value));
    parts.extend(option_values(text));
    if text.starts_with('-') && text.contains([',', ':', ';']) {
        for item in text.split([',', ':', ';', '=']).skip(1) {
            parts.push(item);
            parts.extend(option_values(item));
        }
    }
    let parts = parts.into_iter().filter(|part| !part.is_empty()).map(PathBuf::from);
    [word.into()].into_iter().chain(parts).collect()
}

/// What follows the name of an option, for each place where that name could end.
fn option_values(word: &str) -> impl Iterator<Item = &str> {
    const LONGEST_OPTION: usize = 12;
    // An option such as `/I` has one letter, and more would cut up every absolute path.
    let longest = match word.as_bytes() {
        [b'-', b'-', ..] => 0,
        [b'-', ..] => LONGEST_OPTION,
        [b'/', ..] => 1,
        _ => 0,
    };
    let letters = word.bytes().skip(1).take(longest).take_while(u8::is_ascii_alphabetic).count();
    (1..=letters).map(move |count| &word[1 + count..])
}

/// A path as it is, and as shader compilers read it: they take a backslash for a slash.
pub(super) fn readings(path: PathBuf) -> impl Iterator<Item = PathBuf> {
    let with_backslash = path.to_str().filter(|text| !cfg!(windows) && text.contains('\\'));
    let with_slash = with_backslash.map(|text| PathBuf::from(text.replace('\\', "/")));
    [path].into_iter().chain(with_slash)
}
