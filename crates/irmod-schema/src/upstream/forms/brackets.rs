//! Finds the ends of bracketed groups, and splits lists at their commas.

use super::problem::{Outcome, Problem};
use crate::upstream::tokens::{Kind, Token};

pub(super) type Tokens<'a> = &'a [Token<'a>];

/// How a token changes the depth of `()`, `[]` and `{}`.
pub(super) fn nesting(token: &Token<'_>) -> isize {
    match token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// The text of the token at an index, or nothing past the end.
pub(super) fn text_at<'a>(tokens: &[Token<'a>], index: usize) -> &'a str {
    tokens.get(index).map_or("", |token| token.text)
}

/// Whether the first tokens are `pattern`, which is split at spaces.
pub(super) fn starts_with(tokens: &[Token<'_>], pattern: &str) -> bool {
    pattern.split(' ').enumerate().all(|(index, part)| text_at(tokens, index) == part)
}

/// What is inside the bracket that `tokens` starts with, and what follows its partner.
pub(super) fn group<'t, 'a>(
    tokens: &'t [Token<'a>],
) -> Outcome<(&'t [Token<'a>], &'t [Token<'a>])> {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate() {
        depth += nesting(token);
        if depth == 0 && index > 0 {
            return Ok((&tokens[1..index], &tokens[index + 1..]));
        }
    }
    Err(Problem::new(tokens[0], format_args!("this `{}` is never closed", tokens[0].text)))
}

/// The tokens before the first that `ends` them outside any brackets, or that closes an outer bracket.
pub(super) fn until<'t, 'a>(
    tokens: &'t [Token<'a>],
    mut ends: impl FnMut(&Token<'a>) -> bool,
) -> &'t [Token<'a>] {
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        let is_end = token.kind == Kind::End || (depth == 0 && ends(token));
        depth += nesting(token);
        is_end || depth < 0
    });
    &tokens[..end.unwrap_or(tokens.len())]
}

/// The items between commas. A last comma adds none.
pub(super) fn items<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    split(tokens, |token| token.text == ",")
}

/// As [`items`], where `<` and `>` are brackets too.
pub(super) fn items_with_angles<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let mut angles = 0_usize;
    split(tokens, |token| {
        match token.text {
            "<" => angles += 1,
            ">" => angles = angles.saturating_sub(1),
            _ => {}
        }
        token.text == "," && angles == 0
    })
}

fn split<'t, 'a>(
    mut tokens: &'t [Token<'a>],
    mut separates: impl FnMut(&Token<'a>) -> bool,
) -> Vec<&'t [Token<'a>]> {
    let mut items = Vec::new();
    while !tokens.is_empty() {
        let item = until(tokens, &mut separates);
        items.push(item);
        tokens = tokens.get(item.len() + 1..).unwrap_or_default();
    }
    items
}
