//! The files that a depfile in Make's syntax lists as prerequisites.

use std::path::PathBuf;

/// None if `text` is not in Make's syntax.
pub(super) fn prerequisites(text: &str) -> Option<Vec<PathBuf>> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let mut paths = Vec::new();
    for rule in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        // The colon of a drive letter is followed by a slash.
        let is_separator = |&(at, _): &(usize, &str)| {
            !rule[..at].ends_with('\\') && !rule[at + 1..].starts_with(['/', '\\'])
        };
        let (colon, _) = rule.match_indices(':').find(is_separator)?;
        paths.extend(words(&rule[colon + 1..]));
    }
    paths.sort();
    paths.dedup();
    Some(paths)
}

fn words(list: &str) -> impl Iterator<Item = PathBuf> {
    let mut words = vec![String::new()];
    let mut chars = list.chars().peekable();
    while let Some(c) = chars.next() {
        let escaped = match c {
            ' ' | '\t' => {
                words.push(String::new());
                continue;
            }
            '\\' => chars.next_if(|&next| " \t#:[]\\".contains(next)),
            '$' => chars.next_if_eq(&'$'),
            _ => None,
        };
        words.last_mut().expect("there is always a word").push(escaped.unwrap_or(c));
    }
    words.into_iter().filter(|word| !word.is_empty()).map(PathBuf::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_continuations_and_drive_letters() {
        let text = "# note\r\nC:\\out\\a.o b\\:: C:\\src\\a.c my\\ file.h \\\r\n  $$x\\#.h\r\n\r\nempty.h:\r\n";
        let mut expected = ["$x#.h", "C:\\src\\a.c", "my file.h"].map(PathBuf::from);
        expected.sort();
        assert_eq!(prerequisites(text).unwrap(), expected);
        assert_eq!(prerequisites("a.c\nb.h\n"), None);
    }
}
