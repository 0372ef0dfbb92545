//! Splitting text into tokens, and turning offsets into lines and columns.

use std::borrow::Cow;
use std::fmt::{self, Display};

use crate::error::{Error, Place, Result};
use crate::text::syntax::{self, hex_byte, hex_bytes, is_word_byte};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A name, a keyword or a number.
    Word(&'a str),
    /// Without its `%`.
    Label(&'a str),
    /// What is between the quotes, still escaped.
    String(&'a str),
    /// What is between the quotes of `x"00ff"`.
    Hex(&'a str),
    Mark(u8),
    LineEnd,
    End,
}

impl Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Word(word) => write!(f, "{}", Quoted(word)),
            Self::Label(label) => write!(f, "{}", Quoted(&format!("%{label}"))),
            Self::String(_) | Self::Hex(_) => f.write_str("a string"),
            Self::Mark(mark) => write!(f, "`{}`", [mark].escape_ascii()),
            Self::LineEnd => f.write_str("the end of the line"),
            Self::End => f.write_str("the end of the file"),
        }
    }
}

/// The user's text in a message: escaped, and cut if it is long.
pub(super) struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shown, rest) = self.0.split_at(self.0.floor_char_boundary(80));
        write!(f, "`{}{}`", shown.escape_debug(), if rest.is_empty() { "" } else { "..." })
    }
}

/// Looks one token ahead.
#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    pub token: Token<'a>,
    /// Where `token` starts.
    pub at: usize,
    next: usize,
}

impl<'a> Lexer<'a> {
    /// Starts at a byte offset.
    pub fn new(text: &'a str, at: usize) -> Result<Self> {
        let mut lexer = Self { text, token: Token::LineEnd, at, next: at };
        lexer.advance()?;
        Ok(lexer)
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        let bytes = self.text.as_bytes();
        let run = |from: usize, test: fn(u8) -> bool| {
            from + bytes[from..].iter().take_while(|&&byte| test(byte)).count()
        };
        self.at = run(self.next, |byte| matches!(byte, b' ' | b'\t' | b'\r'));
        if bytes.get(self.at) == Some(&b';') {
            self.at = run(self.at, |byte| byte != b'\n');
        }
        (self.token, self.next) = match bytes[self.at..] {
            [] => (Token::End, self.at),
            [b'\n', ..] => (Token::LineEnd, self.at + 1),
            [b'"', ..] => self.quoted(self.at + 1, Token::String)?,
            [b'x', b'"', ..] => self.quoted(self.at + 2, Token::Hex)?,
            [b'%', first, ..] if is_word_byte(first) => {
                let end = run(self.at + 1, is_word_byte);
                (Token::Label(&self.text[self.at + 1..end]), end)
            }
            [first, ..] if is_word_byte(first) => {
                let end = run(self.at, is_word_byte);
                (Token::Word(&self.text[self.at..end]), end)
            }
            [mark, ..] => (Token::Mark(mark), self.at + 1),
        };
        Ok(())
    }

    fn quoted(&self, start: usize, token: fn(&'a str) -> Token<'a>) -> Result<(Token<'a>, usize)> {
        let (bytes, mut end) = (self.text.as_bytes(), start);
        loop {
            match bytes[end..] {
                [b'"', ..] => return Ok((token(&self.text[start..end]), end + 1)),
                [] | [b'\n', ..] => return Err(self.error("this string does not end on its line")),
                [b'\\', b'"' | b'\\', ..] => end += 2,
                _ => end += 1,
            }
        }
    }

    /// Ends a word before any parenthesis, or makes the one that starts it a mark. They are marks
    /// only around a list, since elsewhere a name may have them.
    pub fn split_at_parenthesis(&mut self) {
        let Token::Word(word) = self.token else { return };
        (self.token, self.next) = match word.find(['(', ')']) {
            None => return,
            Some(0) => (Token::Mark(word.as_bytes()[0]), self.at + 1),
            Some(len) => (Token::Word(&word[..len]), self.at + len),
        };
    }

    /// Passes the token if it is this one.
    #[inline]
    pub fn eat(&mut self, token: Token<'_>) -> Result<bool> {
        let found = self.token == token;
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    pub fn expect(&mut self, token: Token<'_>) -> Result<()> {
        if self.eat(token)? { Ok(()) } else { Err(self.expected(token)) }
    }

    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let number = match self.token {
            Token::Word(word) if !word.contains(['-', '.']) => syntax::number(word).ok(),
            _ => None,
        };
        let number = number.and_then(|number| number.try_into().ok()).ok_or_else(|| {
            self.expected(format_args!("a whole number of up to {} bits", 8 * size_of::<T>()))
        })?;
        self.advance().map(|()| number)
    }

    /// A word, or text in quotes.
    pub fn name(&mut self, what: &str) -> Result<Cow<'a, str>> {
        let at = self.at;
        match self.token {
            Token::Word(word) => self.advance().map(|()| word.into()),
            Token::String(_) => String::from_utf8(self.bytes()?.into_owned())
                .map(Cow::Owned)
                .map_err(|_| self.error_at(at, format_args!("{what} must be UTF-8"))),
            _ => Err(self.expected(what)),
        }
    }

    /// The value of a string of either sort.
    pub fn bytes(&mut self) -> Result<Cow<'a, [u8]>> {
        let bytes = match self.token {
            Token::String(text) if !text.contains('\\') => text.as_bytes().into(),
            Token::String(text) => self.unescape(text)?.into(),
            Token::Hex(text) => {
                let wrong = || self.error("this string must hold pairs of hexadecimal digits");
                hex_bytes(text).ok_or_else(wrong)?.into()
            }
            _ => return Err(self.expected("a string in double quotes")),
        };
        self.advance().map(|()| bytes)
    }

    fn unescape(&self, text: &str) -> Result<Vec<u8>> {
        let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text);
        while let Some((plain, escape)) = rest.split_once('\\') {
            bytes.extend_from_slice(plain.as_bytes());
            rest = push_escape(escape, &mut bytes).ok_or_else(|| {
                let known = r#"\n, \r, \t, \0, \\, \", \xFF and \u{1F600}"#;
                let at = self.at + text.len() - escape.len();
                self.error_at(at, format_args!("unknown escape: there are {known}"))
            })?;
        }
        bytes.extend_from_slice(rest.as_bytes());
        Ok(bytes)
    }

    /// Reads `[a, b 1]` if it is there. `each` gets a keyword that has just been passed, and
    /// returns whether it knows it.
    pub fn attributes(
        &mut self,
        known: &str,
        mut each: impl FnMut(&mut Self, &str) -> Result<bool>,
    ) -> Result<()> {
        let mut opener = b'[';
        while self.eat(Token::Mark(opener))? {
            let before = self.clone();
            self.advance()?;
            if !matches!(before.token, Token::Word(keyword) if each(self, keyword)?) {
                return Err(before.expected(known));
            }
            opener = b',';
        }
        if opener == b',' { self.expect(Token::Mark(b']')) } else { Ok(()) }
    }

    pub fn expected(&self, what: impl Display) -> Error {
        self.error(format_args!("expected {what}, found {}", self.token))
    }

    pub fn error(&self, message: impl Display) -> Error {
        self.error_at(self.at, message)
    }

    pub fn error_at(&self, offset: usize, message: impl Display) -> Error {
        Error::malformed(message).at(self.place(offset))
    }

    pub fn place(&self, offset: usize) -> Place {
        place_after(&self.text[..offset])
    }
}

pub(super) fn place_after(text: &str) -> Place {
    let line = text.rsplit('\n').next().unwrap_or_default();
    Place::Text {
        line: text.matches('\n').count() as u32 + 1,
        column: line.chars().count() as u32 + 1,
    }
}

/// Takes the text after a backslash, and returns what follows the escape.
fn push_escape<'a>(text: &'a str, out: &mut Vec<u8>) -> Option<&'a str> {
    let (first, rest) = text.split_at_checked(1)?;
    let (byte, rest) = match first {
        "n" => (b'\n', rest),
        "r" => (b'\r', rest),
        "t" => (b'\t', rest),
        "0" => (0, rest),
        "\\" | "\"" | "'" => (first.as_bytes()[0], rest),
        "x" => (hex_byte(rest.as_bytes().first_chunk()?)?, &rest[2..]),
        "u" => {
            let (digits, rest) = rest.strip_prefix('{')?.split_once('}')?;
            let character = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
            out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            return Some(rest);
        }
        _ => return None,
    };
    out.push(byte);
    Some(rest)
}
