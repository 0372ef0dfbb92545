//! Splits Lua, C++ and TableGen into tokens, and never fails: users paste these files with page
//! headers around them, and only the table itself has to make sense.

use std::fmt::Display;

use irmod_core::schema::Source;
use irmod_core::schema::model::Spot;
use irmod_core::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Lua,
    /// C++ and TableGen. Preprocessor lines are dropped.
    C,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Word,
    Number,
    String,
    /// Any other single character.
    Mark,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// As written, with a string's quotes.
    pub text: &'a str,
    pub start: usize,
}

impl<'a> Token<'a> {
    pub fn spot(self, file: u8) -> Spot {
        Spot::new(file, self.start..self.start + self.text.len())
    }

    /// A string's content.
    pub fn unquoted(self) -> &'a str {
        &self.text[1..self.text.len() - 1]
    }

    pub fn number(self) -> Option<u32> {
        let digits = self.text.trim_end_matches(['u', 'U', 'l', 'L']);
        match digits.get(..2) {
            _ if self.kind != Kind::Number => None,
            Some("0x" | "0X") => u32::from_str_radix(&digits[2..], 16).ok(),
            _ => digits.parse().ok(),
        }
    }

    /// What a message calls it.
    pub fn described(self) -> String {
        match self.kind {
            Kind::End => "the end of the file".into(),
            _ => format!("`{}`", &self.text[..self.text.floor_char_boundary(60)]),
        }
    }
}

/// Every token of `text`, and then one of [`Kind::End`].
pub fn tokens(text: &str, language: Language) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    let mut line_start = true;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let word = || rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let (kind, length) = match first {
            _ if first.is_whitespace() => (None, first.len_utf8()),
            '-' if language == Language::Lua && rest.starts_with("--") => (None, lua_comment(rest)),
            '/' if language == Language::C && rest.starts_with("//") => {
                (None, through(rest, 2, "\n"))
            }
            '/' if language == Language::C && rest.starts_with("/*") => {
                (None, through(rest, 2, "*/"))
            }
            '#' if language == Language::C && line_start => (None, directive(rest)),
            '"' | '\'' => {
                string(rest).map_or((Some(Kind::Mark), 1), |end| (Some(Kind::String), end))
            }
            '0'..='9' => (Some(Kind::Number), word().unwrap_or(rest.len())),
            'a'..='z' | 'A'..='Z' | '_' => (Some(Kind::Word), word().unwrap_or(rest.len())),
            _ => (Some(Kind::Mark), first.len_utf8()),
        };
        let text = &rest[..length];
        tokens.extend(kind.map(|kind| Token { kind, text, start }));
        line_start = kind.is_none() && (line_start || text.ends_with('\n'));
        start += length;
    }
    tokens.push(Token { kind: Kind::End, text: "", start: text.trim_end().len() });
    tokens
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

fn directive(text: &str) -> usize {
    let mut length = 0;
    for line in text.split_inclusive('\n') {
        length += line.len();
        if !line.trim_end().ends_with('\\') {
            break;
        }
    }
    length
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

/// A position in a file's tokens.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    source: Option<&'a Source>,
    /// Never empty: the end is not consumed.
    rest: &'a [Token<'a>],
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a Source, tokens: &'a [Token<'a>]) -> Self {
        Self { source: Some(source), rest: tokens }
    }

    /// One whose errors have no place, which takes time to count on a long line.
    pub fn unplaced(tokens: &'a [Token<'a>]) -> Self {
        Self { source: None, rest: tokens }
    }

    pub fn peek(&self) -> Token<'a> {
        self.rest[0]
    }

    pub fn at_end(&self) -> bool {
        self.rest.len() == 1
    }

    #[expect(clippy::should_implement_trait, reason = "it never runs out")]
    pub fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.rest = &self.rest[usize::from(!self.at_end())..];
        token
    }

    /// Whether the next tokens are `pattern`, which is split at spaces and where `@` is any word.
    pub fn sees(&self, pattern: &str) -> bool {
        let mut tokens = self.rest.iter();
        pattern.split(' ').all(|part| {
            tokens
                .next()
                .is_some_and(|it| it.text == part || (part == "@" && it.kind == Kind::Word))
        })
    }

    /// Steps over `pattern`, if it is next.
    pub fn eat(&mut self, pattern: &str) -> bool {
        let seen = self.sees(pattern);
        if seen {
            self.rest = &self.rest[pattern.split(' ').count()..];
        }
        seen
    }

    /// A cursor at the next `pattern`.
    pub fn find(mut self, pattern: &str) -> Option<Self> {
        while !self.sees(pattern) {
            (self.next().kind != Kind::End).then_some(())?;
        }
        Some(self)
    }

    /// A cursor just past the next `pattern`.
    pub fn after(self, pattern: &str) -> Option<Self> {
        self.find(pattern).map(|mut found| (found.eat(pattern), found).1)
    }

    pub fn expect(&mut self, pattern: &str) -> Result<()> {
        for part in pattern.split(' ') {
            if !self.eat(part) {
                return Err(self.expected(format_args!("`{part}`")));
            }
        }
        Ok(())
    }

    pub fn word(&mut self) -> Result<Token<'a>> {
        if self.peek().kind == Kind::Word { Ok(self.next()) } else { Err(self.expected("a name")) }
    }

    pub fn string(&mut self) -> Result<Token<'a>> {
        let is_string = self.peek().kind == Kind::String;
        if is_string { Ok(self.next()) } else { Err(self.expected("a string")) }
    }

    pub fn number(&mut self) -> Result<u32> {
        let number = self.peek().number();
        let number = number.ok_or_else(|| self.expected("a whole number below 2^32"))?;
        self.next();
        Ok(number)
    }

    pub fn error(&self, message: impl Display) -> Error {
        self.locate(Error::malformed(message))
    }

    /// Gives an error this position.
    pub fn locate(&self, error: Error) -> Error {
        match self.source {
            Some(source) => source.locate(self.peek().start, error),
            None => error,
        }
    }

    pub fn expected(&self, what: impl Display) -> Error {
        self.error(format_args!("expected {what}, found {}", self.peek().described()))
    }
}
