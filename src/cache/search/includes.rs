//! The names that `#include` lines give, in any language with a preprocessor like C's.
//!
//! Comments and strings are searched too: compilers disagree on where those end, and a name too
//! many costs only a look. Whatever could be a directive must have a form that is understood.

use std::borrow::Cow;

/// No system has longer paths.
const LONGEST_NAME: usize = 4096;
/// What one compiler or another skips within a line.
const BLANKS: [char; 7] = [' ', '\t', '\u{b}', '\u{c}', '\0', '\u{feff}', '\u{fffd}'];
const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// One use of the word `include`, or of another that asks for a file.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Include<'a> {
    /// The name in `#include "name"`.
    Directive(&'a str),
    /// A name that need not exist, as in `__has_include` or a comment.
    Mention(&'a str),
    /// A line whose file only the compiler's depfile can name, such as `#include MACRO`.
    Computed(&'a str),
    /// A line that compilers may read in more than one way.
    Unclear(&'a str),
}

/// Source text, with each line that ends in a backslash joined to the next.
pub(super) fn join_lines(bytes: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(bytes);
    if text.contains('\\') { join(&text, &[]).into() } else { text }
}

/// The same as a C compiler may do it: with blanks after the backslash, or `??/` in its place.
pub fn join_lines_loosely(bytes: &[u8]) -> String {
    join(&String::from_utf8_lossy(bytes).replace("??/", "\\"), &BLANKS)
}

fn join(text: &str, blanks: &[char]) -> String {
    let mut pieces = text.split('\\');
    let mut joined = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let trimmed = piece.trim_start_matches(blanks);
        match ["\r\n", "\n\r", "\n", "\r"].iter().find_map(|end| trimmed.strip_prefix(end)) {
            Some(rest) => joined.push_str(rest),
            None => joined.extend(["\\", piece]),
        }
    }
    joined
}

/// Every use of `keyword` in `text`, whose lines have been joined.
pub(super) fn uses<'a>(text: &'a str, keyword: &'a str) -> impl Iterator<Item = Include<'a>> {
    memchr::memmem::find_iter(text.as_bytes(), keyword).filter_map(move |at| {
        let start = text.ceil_char_boundary(at.saturating_sub(LONGEST_NAME));
        let end = text.floor_char_boundary(at + 2 * LONGEST_NAME);
        read_use(&text[start..at], keyword, &text[at..end])
    })
}

/// `from_keyword` starts with `keyword`, and `before` comes before it.
fn read_use<'a>(before: &str, keyword: &str, from_keyword: &'a str) -> Option<Include<'a>> {
    let line = || from_keyword.split(LINE_ENDS).next().unwrap_or_default();
    let after_keyword = &from_keyword[keyword.len()..];
    let after_next = after_keyword.strip_prefix("_next");
    let rest = after_next.unwrap_or(after_keyword);
    if rest.starts_with(is_in_word) {
        return None;
    }
    let is_directive = may_open_directive(before);
    let is_test = before.ends_with("__has_");
    let Some((gap, name)) = quoted_name(rest) else {
        return match before.strip_suffix("__has_") {
            Some(before) => is_hidden_test(before, rest).then(|| Include::Unclear(line())),
            None if !is_directive || is_prose(before, keyword, rest) => None,
            None if rest.trim_start_matches(BLANKS).starts_with(['"', '<']) => {
                Some(Include::Unclear(line()))
            }
            None => Some(Include::Computed(line())),
        };
    };

    // glslang reads escapes in a name unless it comes straight after the keyword, and only some
    // compilers take `\"` for the end.
    let comes_straight_after = gap.trim_matches([' ', '\t']).is_empty();
    let may_have_escapes = name.contains('\\') && (!comes_straight_after || name.ends_with('\\'));
    let is_odd = name.is_empty() || name.contains('\0') || may_have_escapes;
    if is_odd && (is_directive || gap.contains("/*")) {
        return Some(Include::Unclear(line()));
    }
    // That backslash is of a directive within a string, for a later compiler to read.
    let name = name.trim_end_matches('\\');
    match (is_directive, after_next) {
        (true, None) => Some(Include::Directive(name)),
        (true, Some(_)) => Some(Include::Computed(line())),
        _ if name.is_empty() || keyword != "include" && !is_test => None,
        _ => Some(Include::Mention(name)),
    }
}

pub fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Whether a word after `before` could be the name of a directive. A comment may hide the `#`.
fn may_open_directive(before: &str) -> bool {
    let is_cut_short = before.len() > LONGEST_NAME / 2;
    let before = before.trim_end_matches(BLANKS);
    let Some(indent) = ["#", "%:", "??="].iter().find_map(|mark| before.strip_suffix(mark)) else {
        return is_cut_short && before.is_empty() || before.ends_with("*/");
    };
    let indent = indent.trim_end_matches(BLANKS);
    indent.is_empty() || indent.ends_with(LINE_ENDS) || indent.ends_with("*/")
}

/// Whether this is a comment in a script, such as `# include the tests`.
fn is_prose(before: &str, keyword: &str, rest: &str) -> bool {
    let line = rest.split(LINE_ENDS).next().unwrap_or_default();
    let is_plain =
        |word: &str| word.trim_end_matches([',', '.', ':']).chars().all(|c| c.is_ascii_lowercase());
    let is_sentence = match line.split_whitespace().take(2).collect::<Vec<_>>()[..] {
        [first, second] => is_plain(first) && second.starts_with(char::is_alphanumeric),
        [only] => is_plain(only) && (keyword != "include" || !only.ends_with(is_in_word)),
        _ => true,
    };
    before.ends_with("# ") && is_sentence
}

/// Whether a `__has_include` with no name may get one from a macro.
fn is_hidden_test(before: &str, rest: &str) -> bool {
    let line = before.rsplit(LINE_ENDS).next().unwrap_or_default().trim_end();
    let is_being_defined = line.ends_with("define");
    let is_called = rest.trim_start_matches(BLANKS).starts_with(['(', '/']);
    let is_in_macro = line.split(|c| !is_in_word(c)).any(|word| word == "define");
    !is_being_defined && (is_called || is_in_macro)
}

/// What comes before the opening quote, and the name.
fn quoted_name(text: &str) -> Option<(&str, &str)> {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c| BLANKS.contains(&c) || c == '(' || c == '\\');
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
    after.starts_with(close).then(|| (&text[..text.len() - rest.len()], name))
}

#[cfg(test)]
mod tests {
    use super::Include::{Computed, Directive, Mention, Unclear};
    use super::*;

    fn includes(text: &str) -> Vec<Include<'_>> {
        uses(text, "include").collect()
    }

    #[test]
    fn every_spelling_of_an_include_is_found() {
        let source = b"\xef\xbb\xbf#include \"a\"\r\n # /**/ include/* \n */<b//c>\n#inc\\\r\nlude \"d\\\ne\"\n\
            #if __has_include(<f>)\nasm(\"#include \\\"g\\\"\");\n%:include \"h\\i\"\n included \"no\"";
        let expected = [
            Directive("a"),
            Directive("b//c"),
            Directive("de"),
            Mention("f"),
            Mention("g"),
            Directive("h\\i"),
        ];
        assert_eq!(includes(&join_lines(source)), expected);
        assert_eq!(includes(&join_lines_loosely(b"#inc\\ \nlu??/\nde <a>")), [Directive("a")]);
    }

    #[test]
    fn any_other_directive_is_a_doubt() {
        for text in ["#include M", "# include m", "/**/#/**/include/**/F(a)", "#include_next <a>"] {
            assert!(matches!(includes(text)[..], [Computed(_)]), "{text}");
        }
        for text in [
            "#include \"open\n\"",
            "#include /**/ \"a\\x2eh\"",
            "#include \"a\\\"b\"",
            "#include \"a\0b\"",
            "#if __has_include(M)",
            "#define HAS __has_include",
        ] {
            assert!(matches!(includes(text)[..], [Unclear(_)]), "{text}");
        }
    }

    #[test]
    fn talk_of_includes_is_no_doubt() {
        for text in [
            "// Use #include MACRO here.",
            "# include the tests",
            "include rules.mk",
            "#extension GL_GOOGLE_include_directive : require",
            "#ifndef __has_include\n#define __has_include(name) 0",
            "#if defined(__has_include)",
        ] {
            assert_eq!(includes(text), [], "{text}");
        }
    }
}
