//! A `#define`, and a use of one.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use crate::upstream::forms::brackets::{Tokens, group, items, starts_with, text_at};
use crate::upstream::tokens::Token;

pub(super) struct Macro<'a> {
    pub name: Token<'a>,
    /// `None` if it takes no arguments, and so no brackets.
    pub parameters: Option<Vec<&'a str>>,
    /// Whether the last parameter takes all the remaining arguments.
    pub is_variadic: bool,
    pub body: Tokens<'a>,
    positions: HashMap<&'a str, usize>,
}

impl<'a> Macro<'a> {
    /// From the tokens after `#define`.
    pub fn parse(line: Tokens<'a>) -> Option<Self> {
        let (&name, rest) = line.split_first().filter(|(name, _)| name.is_word())?;
        let has_parameters = text_at(rest, 0) == "(" && name.touches(rest[0]);
        if !has_parameters {
            return Some(Self {
                name,
                parameters: None,
                is_variadic: false,
                body: rest,
                positions: HashMap::default(),
            });
        }
        let (list, body) = group(rest).ok()?;
        let name_of =
            |it: Tokens<'a>| if starts_with(it, ". . .") { "__VA_ARGS__" } else { text_at(it, 0) };
        let parameters: Vec<_> = items(list).into_iter().map(name_of).collect();
        let is_variadic = list.last().is_some_and(|it| it.text == ".");
        let positions = parameters.iter().copied().zip(0..).collect();
        Some(Self { name, parameters: Some(parameters), is_variadic, body, positions })
    }

    pub fn parameter_count(&self) -> usize {
        self.parameters.as_ref().map_or(0, Vec::len)
    }

    /// Which parameter a token of the body is.
    pub fn parameter(&self, token: &Token<'_>) -> Option<usize> {
        self.positions.get(token.text).copied()
    }

    /// Which of so many arguments a parameter takes.
    pub fn taken_by(&self, parameter: usize, arguments: usize) -> Range<usize> {
        let is_last = parameter + 1 == self.parameter_count();
        let end = if self.is_variadic && is_last { arguments } else { parameter + 1 };
        parameter.min(arguments)..end.min(arguments)
    }

    /// Whether it stands for one value wherever it is used, as `3` and `(A + 1)` do, but `A + 1` does not.
    pub fn is_one_value(&self) -> bool {
        let is_bracketed =
            text_at(self.body, 0) == "(" && group(self.body).is_ok_and(|(_, rest)| rest.is_empty());
        self.parameters.is_none() && (self.body.len() == 1 || is_bracketed)
    }
}

/// A use of a macro that takes arguments, or of a name that the including file would make one.
pub(super) struct Call<'a> {
    pub name: Token<'a>,
    pub arguments: Vec<Argument<'a>>,
    pub definition: Option<Rc<Macro<'a>>>,
    /// The call whose expansion it is in. That one comes earlier.
    pub parent: Option<usize>,
    /// If it has no definition, the macros among its arguments, which it may call.
    pub macros_given: Vec<Rc<Macro<'a>>>,
    /// The preprocessor's step.
    pub step: usize,
}

pub(super) struct Argument<'a> {
    pub written: Vec<Token<'a>>,
    pub expanded: Vec<Token<'a>>,
}
