//! Slang source as tokens, as far as finding imports needs them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// An identifier or a number.
    Word(&'a str),
    /// A string, with its escapes as they are written. That is how Slang reads a file name.
    Text(&'a str),
    RawText,
    Character,
    Mark(char),
    LineEnd,
}

/// Slang reads a byte order mark, or a byte that is not UTF-8, as a space.
fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\u{b}' | '\u{c}' | '\u{feff}' | '\u{fffd}')
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii() && !is_space(c)
}

/// `text` must have had its continued lines joined.
pub(super) fn tokens(mut text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start_matches(is_space);
        let Some(first) = text.chars().next() else { return tokens };
        let rest = &text[first.len_utf8()..];
        let token;
        (token, text) = match first {
            '\n' | '\r' => (Some(Token::LineEnd), rest),
            '/' if rest.starts_with('/') => {
                (None, &rest[rest.find(['\n', '\r']).unwrap_or(rest.len())..])
            }
            '/' if rest.starts_with('*') => (None, after(&rest[1..], "*/")),
            'R' if rest.starts_with('"') => {
                let (delimiter, body) = rest[1..].split_once('(').unwrap_or_default();
                (Some(Token::RawText), after(body, &format!("){delimiter}\"")))
            }
            '"' | '\'' => {
                let (content, rest) = quoted(rest, first);
                (Some(if first == '"' { Token::Text(content) } else { Token::Character }), rest)
            }
            _ if is_in_word(first) => {
                let (word, rest) =
                    text.split_at(text.find(|c| !is_in_word(c)).unwrap_or(text.len()));
                (Some(Token::Word(word)), rest)
            }
            _ => (Some(Token::Mark(first)), rest),
        };
        tokens.extend(token);
    }
}

fn after<'a>(text: &'a str, end: &str) -> &'a str {
    text.split_once(end).unwrap_or_default().1
}

/// What comes before the closing quote or the end of the line, and what comes after.
fn quoted(text: &str, quote: char) -> (&str, &str) {
    let mut is_escaped = false;
    for (at, c) in text.char_indices() {
        match c {
            '\n' | '\r' => return text.split_at(at),
            _ if c == quote && !is_escaped => return (&text[..at], &text[at + 1..]),
            _ => is_escaped = c == '\\' && !is_escaped,
        }
    }
    (text, "")
}
