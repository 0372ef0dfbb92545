//! Works out the strings and the lists of operands of a `def`.

use super::instance::{Instance, Value};
use crate::upstream::forms::brackets::{group, items_with_angles, starts_with};
use crate::upstream::forms::files::Files;
use crate::upstream::forms::problem::{Outcome, Problem, check_depth};
use crate::upstream::tokens::{Kind, Token};

pub(super) struct Values<'v, 'a> {
    pub instance: &'v Instance<'v, 'a>,
    pub files: &'v mut Files<'a>,
}

impl<'a> Values<'_, 'a> {
    /// Strings, fields that are strings, `#` between them, and `!strconcat`.
    pub fn text(&mut self, mut tokens: &[Token<'a>], depth: usize) -> Outcome<String> {
        let mut text = String::new();
        while let [first, rest @ ..] = tokens {
            check_depth(depth, *first)?;
            if starts_with(tokens, "! strconcat (") {
                let parts;
                (parts, tokens) = group(&tokens[2..])?;
                for part in items_with_angles(parts) {
                    text += &self.text(part, depth + 1)?;
                }
                continue;
            }
            match first.kind {
                Kind::String => text += first.unquoted(),
                Kind::Number => text += first.text,
                Kind::Mark if first.text == "#" => {}
                _ => {
                    let value = self.field(*first)?;
                    text += &self.text(&value, depth + 1)?;
                }
            }
            self.files.count_expanded(first.text.len(), *first)?;
            tokens = rest;
        }
        Ok(text)
    }

    /// The items of `(ins A:$a, B:$b)`, of a field that is such, or of a `!con` of several.
    pub fn items(&mut self, tokens: &[Token<'a>], depth: usize) -> Outcome<Vec<Value<'a>>> {
        let Some(&first) = tokens.first() else { return Ok(Vec::new()) };
        check_depth(depth, first)?;
        if starts_with(tokens, "! con (") {
            let mut items = Vec::new();
            for part in items_with_angles(group(&tokens[2..])?.0) {
                items.extend(self.items(part, depth + 1)?);
            }
            return Ok(items);
        }
        match tokens {
            [_] => {
                let value = self.field(first)?;
                self.items(&value, depth + 1)
            }
            _ if first.text == "(" => {
                let after_operator = group(tokens)?.0.get(1..).unwrap_or_default();
                Ok(items_with_angles(after_operator).into_iter().map(<[_]>::to_vec).collect())
            }
            _ => Err(cannot_work_out(first)),
        }
    }

    fn field(&mut self, name: Token<'a>) -> Outcome<Value<'a>> {
        self.instance.field(name.text, self.files)?.ok_or_else(|| cannot_work_out(name))
    }
}

/// The type and the name of an item such as `Variadic<I32>:$sizes`.
pub(super) fn type_and_name<'t, 'a>(item: &'t [Token<'a>]) -> (&'t [Token<'a>], &'a str) {
    let (of, name) = match item {
        [of @ .., colon, dollar, name] if colon.text == ":" && dollar.text == "$" => {
            (of, name.text)
        }
        _ => (item, ""),
    };
    // `Arg<I32, "what it is for">` only adds a description.
    if starts_with(of, "Arg <") || starts_with(of, "Res <") {
        let inner = &of[2..of.len().max(3) - 1];
        return (items_with_angles(inner).first().copied().unwrap_or(of), name);
    }
    (of, name)
}

fn cannot_work_out(at: Token<'_>) -> Problem {
    Problem::new(
        at,
        format_args!("irmod cannot work out the value that starts with {}", at.described()),
    )
}
