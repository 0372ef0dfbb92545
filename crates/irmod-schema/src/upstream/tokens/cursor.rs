//! Steps through tokens.

use std::fmt::Display;

use irmod_core::schema::Source;
use irmod_core::{Error, Result};

use super::token::{Kind, Token};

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

    /// The tokens that have been passed since this was `earlier`.
    pub fn since(&self, earlier: Self) -> &'a [Token<'a>] {
        &earlier.rest[..earlier.rest.len() - self.rest.len()]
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
