//! The attributes of an item, a variant or a field, and what `cfg` makes of them.

use crate::upstream::Define;
use crate::upstream::forms::brackets::{Tokens, group, items, starts_with, text_at};
use crate::upstream::forms::problem::{Outcome, Problem, check_depth};
use crate::upstream::tokens::{Kind, Token};

/// What is inside each `#[...]` at the start, and what follows those and any `pub`.
pub(super) fn split(mut tokens: Tokens<'_>) -> Outcome<(Vec<Tokens<'_>>, Tokens<'_>)> {
    let mut attributes = Vec::new();
    while starts_with(tokens, "# [") {
        let attribute;
        (attribute, tokens) = group(&tokens[1..])?;
        attributes.push(attribute);
    }
    if text_at(tokens, 0) == "pub" {
        tokens = &tokens[1..];
        if text_at(tokens, 0) == "("
            && ["crate", "super", "self", "in"].contains(&text_at(tokens, 1))
        {
            tokens = group(tokens)?.1;
        }
    }
    Ok((attributes, tokens))
}

/// Whether any of them has this word, as `#[derive(Serialize)]` has `Serialize`.
pub(super) fn mention(attributes: &[Tokens<'_>], word: &str) -> bool {
    attributes.iter().copied().flatten().any(|token| token.text == word)
}

/// Decides `cfg`, and remembers which options it took to be off.
pub(super) struct Configuration<'d> {
    pub defines: &'d [Define],
    pub assumed: Vec<String>,
}

impl Configuration<'_> {
    /// Whether something with these attributes is compiled.
    pub fn allows(&mut self, attributes: &[Tokens<'_>]) -> Outcome<bool> {
        let mut is_allowed = true;
        for attribute in attributes.iter().filter(|it| starts_with(it, "cfg (")) {
            let (condition, _) = group(&attribute[1..])?;
            is_allowed &= self.each(condition, attribute[0], 0)?.into_iter().all(|it| it);
        }
        Ok(is_allowed)
    }

    fn each(&mut self, conditions: Tokens<'_>, at: Token<'_>, depth: usize) -> Outcome<Vec<bool>> {
        check_depth(depth, at)?;
        items(conditions).into_iter().map(|it| self.holds(it, at, depth)).collect()
    }

    fn holds(&mut self, condition: Tokens<'_>, at: Token<'_>, depth: usize) -> Outcome<bool> {
        match condition {
            [literal] if ["true", "false"].contains(&literal.text) => Ok(literal.text == "true"),
            [name] if name.is_word() => Ok(self.is_set(name.text, None)),
            [name, equals, value] if equals.text == "=" && value.kind == Kind::String => {
                Ok(self.is_set(name.text, Some(value.unquoted())))
            }
            [operator, open, ..] if open.text == "(" => {
                let inner = self.each(group(&condition[1..])?.0, *operator, depth + 1)?;
                match (operator.text, &inner[..]) {
                    ("all", _) => Ok(!inner.contains(&false)),
                    ("any", _) => Ok(inner.contains(&true)),
                    ("not", [inner]) => Ok(!inner),
                    _ => Err(Problem::expected("`all`, `any` or `not`", *operator)),
                }
            }
            _ => Err(Problem::new(at, "irmod cannot read this condition")),
        }
    }

    fn is_set(&mut self, name: &str, value: Option<&str>) -> bool {
        let is_it = |define: &Define| {
            define.name == name && define.value.as_deref().map(|it| it.trim_matches('"')) == value
        };
        let is_set = self.defines.iter().any(is_it);
        if !is_set {
            let option = value.map_or(name.to_owned(), |value| format!("{name}={value}"));
            self.assumed.push(format!("`{option}` is not set; `-D {option}` sets it"));
        }
        is_set
    }
}
