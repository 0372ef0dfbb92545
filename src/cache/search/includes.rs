//! The names that `#include` lines give, in any language with a preprocessor like C's.

use std::borrow::Cow;

/// No system has longer paths.
const LONGEST_NAME: usize = 4096;

/// Source text, with each line that ends in a backslash joined to the next.
pub(super) fn join_lines(bytes: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(bytes);
    if !text.contains('\\') {
        return text;
    }
    let mut pieces = text.split('\\');
    let mut joined = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match ["\r\n", "\n\r", "\n", "\r"].iter().find_map(|end| piece.strip_prefix(end)) {
            Some(rest) => joined.push_str(rest),
            None => joined.extend(["\\", piece]),
        }
    }
    joined.into()
}

/// Every quoted name that follows the word `include`, so also that of a `__has_include`.
///
/// Comments and strings are searched too: compilers disagree on where those end, and a name too
/// many costs only a look.
pub(super) fn names(text: &str) -> impl Iterator<Item = &str> {
    memchr::memmem::find_iter(text.as_bytes(), "include").filter_map(|at| {
        let rest = &text[at + "include".len()..];
        name_at(&rest[..rest.floor_char_boundary(2 * LONGEST_NAME)])
    })
}

fn name_at(mut rest: &str) -> Option<&str> {
    loop {
        // The backslash is that of a directive within a string, for a later compiler to read.
        rest = rest.trim_start_matches([' ', '\t', '\u{b}', '\u{c}', '(', '\\']);
        match rest.strip_prefix("/*") {
            Some(comment) => rest = comment.split_once("*/")?.1,
            None => break,
        }
    }
    let close = match rest.chars().next()? {
        '"' => '"',
        '<' => '>',
        _ => return None,
    };
    let (name, after) = rest[1..].split_at(rest[1..].find([close, '\n', '\r'])?);
    Some(name.trim_end_matches('\\')).filter(|name| after.starts_with(close) && !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_include_is_found() {
        let source = b"\xef\xbb\xbf#include \"a\"\r\n # /**/ include/* \n */<b//c>\n#inc\\\r\nlude \"d\\\ne\"\n\
            #if __has_include(<f>)\nasm(\"#include \\\"g\\\"\");\n#include \"open\n included \"no\"";
        assert_eq!(names(&join_lines(source)).collect::<Vec<_>>(), ["a", "b//c", "de", "f", "g"]);
    }
}
