//! Finds where each token ends.

use std::path::Path;

use super::token::{Kind, Token};

/// The languages differ in their comments and strings.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Lua,
    /// C and C++.
    C,
    TableGen,
    Rust,
    Python,
}

impl Language {
    /// That of a file whose name shows it to be source code.
    pub fn of_path(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()? {
            "h" | "hh" | "hpp" | "hxx" | "c" | "cc" | "cpp" | "cxx" | "def" | "inc" | "inl" => {
                Self::C
            }
            "rs" => Self::Rust,
            "py" => Self::Python,
            "td" => Self::TableGen,
            _ => return None,
        })
    }
}

/// Every token of `text`, which is the table's file of this number, and then one of [`Kind::End`].
pub fn tokens(text: &str, language: Language, file: u8) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    let mut starts_line = true;
    while start < text.len() {
        let rest = &text[start..];
        if let Some(length) = joined_lines(rest, language) {
            start += length;
        } else if let Some(length) = blank(rest, language) {
            starts_line |= rest[..length].ends_with('\n');
            start += length;
        } else {
            let (kind, length) = first_token(rest, language);
            let text = &rest[..length];
            tokens.push(Token { kind, text, start, file, starts_line, is_final: false });
            starts_line = false;
            start += length;
        }
    }
    let start = text.trim_end().len();
    tokens.push(Token {
        kind: Kind::End,
        text: "",
        start,
        file,
        starts_line: true,
        is_final: false,
    });
    tokens
}

/// The tokens of a C++ file that are not in a line of the preprocessor.
pub fn tokens_of_code(text: &str, file: u8) -> Vec<Token<'_>> {
    let mut tokens = tokens(text, Language::C, file);
    let mut in_directive = false;
    tokens.retain(|token| {
        if token.starts_line {
            in_directive = token.text == "#";
        }
        !in_directive
    });
    tokens
}

/// The length of a backslash that joins two lines, with the line end.
fn joined_lines(text: &str, language: Language) -> Option<usize> {
    let after =
        text.strip_prefix('\\').filter(|_| matches!(language, Language::C | Language::Python))?;
    let next_line = after.trim_start_matches([' ', '\t', '\r']).strip_prefix('\n')?;
    Some(text.len() - next_line.len())
}

/// The length of the comment or the one blank character at the start.
fn blank(text: &str, language: Language) -> Option<usize> {
    let first = text.chars().next()?;
    if first.is_whitespace() {
        return Some(first.len_utf8());
    }
    match language {
        Language::Lua => text.starts_with("--").then(|| lua_comment(text)),
        Language::Python => (first == '#').then(|| through(text, 1, "\n")),
        Language::C if text.starts_with("//") => Some(joined_line(text)),
        Language::C => text.starts_with("/*").then(|| through(text, 2, "*/")),
        _ if text.starts_with("//") => Some(through(text, 2, "\n")),
        _ => text.starts_with("/*").then(|| nested_comment(text)),
    }
}

fn first_token(text: &str, language: Language) -> (Kind, usize) {
    if let Some(length) = long_string(text, language) {
        return (Kind::String, length);
    }
    let first = text.chars().next().unwrap_or_default();
    match first {
        '\'' if language == Language::Rust && is_lifetime(text) => (Kind::Mark, 1),
        '"' | '\'' => string(text).map_or((Kind::Mark, 1), |length| (Kind::String, length)),
        '0'..='9' if language == Language::C => (Kind::Number, separated_digits(text)),
        '0'..='9' => (Kind::Number, word(text)),
        _ if is_in_word(first) => (Kind::Word, word(text)),
        _ => (Kind::Mark, first.len_utf8()),
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn word(text: &str) -> usize {
    text.find(|it| !is_in_word(it)).unwrap_or(text.len())
}

/// The length of a number such as `1'000`.
fn separated_digits(text: &str) -> usize {
    let mut length = word(text);
    while let Some(rest) = text[length..].strip_prefix('\'')
        && rest.starts_with(|it: char| it.is_ascii_hexdigit())
    {
        length += 1 + word(rest);
    }
    length
}

/// `'a`, but not `'a'`.
fn is_lifetime(text: &str) -> bool {
    let name = word(&text[1..]);
    name > 0 && !text[1 + name..].starts_with('\'')
}

/// The length of `text` through the first `end` from `skip` on, or else all of it.
fn through(text: &str, skip: usize, end: &str) -> usize {
    text[skip..].find(end).map_or(text.len(), |at| skip + at + end.len())
}

fn lua_comment(text: &str) -> usize {
    let long = text[2..].strip_prefix('[').and_then(|rest| {
        let level = rest.len() - rest.trim_start_matches('=').len();
        rest[level..].starts_with('[').then(|| format!("]{}]", &rest[..level]))
    });
    through(text, 2, long.as_deref().unwrap_or("\n"))
}

/// The length of a line, and of those that backslashes join to it.
fn joined_line(text: &str) -> usize {
    let mut length = 0;
    for line in text.split_inclusive('\n') {
        length += line.len();
        if !line.trim_end().ends_with('\\') {
            break;
        }
    }
    length
}

fn nested_comment(text: &str) -> usize {
    let (mut length, mut depth) = (2, 1);
    while depth > 0 {
        match text.as_bytes()[length..] {
            [b'/', b'*', ..] => (length, depth) = (length + 2, depth + 1),
            [b'*', b'/', ..] => (length, depth) = (length + 2, depth - 1),
            [] => break,
            _ => length += 1,
        }
    }
    length
}

/// The length of a string of a kind that may have several lines.
fn long_string(text: &str, language: Language) -> Option<usize> {
    match language {
        Language::TableGen if text.starts_with("[{") => Some(through(text, 2, "}]")),
        Language::Python => {
            let quotes = ["\"\"\"", "\'\'\'"].into_iter().find(|it| text.starts_with(it))?;
            Some(through(text, 3, quotes))
        }
        Language::C => {
            let rest = text.strip_prefix("R\"")?;
            let delimiter = &rest[..word(rest)];
            let is_raw = rest[delimiter.len()..].starts_with('(');
            is_raw.then(|| through(text, 2, &format!("){delimiter}\"")))
        }
        Language::Rust => rust_string(text),
        _ => None,
    }
}

fn rust_string(text: &str) -> Option<usize> {
    if let Some(rest) = text.strip_prefix('r').or(text.strip_prefix("br")) {
        let hashes = &rest[..rest.len() - rest.trim_start_matches('#').len()];
        let content = rest[hashes.len()..].strip_prefix('"')?;
        return Some(through(text, text.len() - content.len(), &format!("\"{hashes}")));
    }
    let mut characters = text.strip_prefix('"')?.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '"' => return Some(at + 2),
            '\\' => drop(characters.next()),
            _ => {}
        }
    }
    Some(text.len())
}

/// The length of a string that closes on its line.
fn string(text: &str) -> Option<usize> {
    // No table has a longer one, and the bound keeps a line of stray quotes linear.
    const LONGEST: usize = 4096;
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < LONGEST {
        match *bytes.get(at)? {
            b'\n' => break,
            b'\\' => at += 2,
            byte if byte == bytes[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
    None
}
