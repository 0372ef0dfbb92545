//! Finds the enums and the `const`s in preprocessed C or C++.

use super::defines::is_not_arithmetic;
use crate::upstream::forms::brackets::{Tokens, group, items, starts_with, text_at, until};
use crate::upstream::forms::constants::{Constant, Constants, Spelling};
use crate::upstream::forms::files::MAIN;
use crate::upstream::forms::lists::{Form, List, Member};
use crate::upstream::forms::problem::{Outcome, Problem};
use crate::upstream::tokens::Token;

/// What `--ops` calls a file's `const`s together.
const CONSTS: &str = "const";

const NO_OP_TYPES: [&str; 3] = ["bool", "float", "double"];

/// Adds every constant, and gives the enums and the `const`s of the file that the user named.
pub(super) fn read<'a>(
    tokens: Tokens<'a>,
    constants: &mut Constants<'a>,
) -> Outcome<Vec<List<'a>>> {
    let mut reader = Declarations { tokens, constants, enums: Vec::new(), consts: Vec::new() };
    let mut position = 0;
    while let Some(token) = tokens.get(position) {
        position = match token.text {
            "enum" => reader.enumeration(position)?,
            "const" | "constexpr" => reader.constant(position),
            _ => position + 1,
        };
    }
    reader.enums.retain(|list| list.at.file == MAIN);
    if let (Some(first), Some(last)) = (reader.consts.first(), reader.consts.last()) {
        let [first, last] = [first, last].map(|it| reader.constants.get(it.constant));
        let list = List::new(Form::Loose, vec![CONSTS], first.name);
        let span = first.span.start..last.span.end;
        reader.enums.push(List { members: reader.consts, span, ..list });
    }
    Ok(reader.enums)
}

struct Declarations<'c, 'a> {
    tokens: Tokens<'a>,
    constants: &'c mut Constants<'a>,
    enums: Vec<List<'a>>,
    /// Those that could be ops.
    consts: Vec<Member<'a>>,
}

impl<'a> Declarations<'_, 'a> {
    /// Reads `const TYPE NAME = VALUE` or `const TYPE NAME{VALUE}`, with any more after commas, and gives the position after it.
    fn constant(&mut self, start: usize) -> usize {
        let rest = &self.tokens[start..];
        let length = rest
            .iter()
            .take_while(|it| it.text != "enum" && (it.is_word() || it.text == ":"))
            .count();
        if length <= 2 || !matches!(text_at(rest, length), "=" | "{") {
            return start + length;
        }
        let could_be_op = !rest[..length].iter().any(|it| NO_OP_TYPES.contains(&it.text));
        let mut name_at = start + length - 1;
        loop {
            let name = self.tokens[name_at];
            let value = until(&self.tokens[name_at + 2..], |it| matches!(it.text, ";" | ","));
            let is_braced = self.tokens[name_at + 1].text == "{";
            let end = (name_at + 2 + value.len() + usize::from(is_braced)).min(self.tokens.len());
            let spelling = Spelling::Expression(value);
            let constant = self.constants.add_global(Constant {
                name,
                spelling,
                list: None,
                span: start..end,
            });
            if could_be_op && name.file == MAIN && !value.iter().any(is_not_arithmetic) {
                self.consts.push(Member { name: name.text, constant, operands: Vec::new() });
            }
            match self.tokens[end..] {
                [comma, next, sign, ..]
                    if comma.text == "," && next.is_word() && matches!(sign.text, "=" | "{") =>
                {
                    name_at = end + 1;
                }
                _ => return end,
            }
        }
    }

    /// Reads `enum [class] [NAME] [: TYPE] { ... } [NAME]`, and gives the position after it.
    fn enumeration(&mut self, start: usize) -> Outcome<usize> {
        let keyword = self.tokens[start];
        let (heading, rest) = words_and_attributes(&self.tokens[start + 1..])?;
        let base = match text_at(rest, 0) {
            ":" => rest
                .iter()
                .take_while(|it| it.text != "enum" && (it.is_word() || it.text == ":"))
                .count(),
            _ => 0,
        };
        if text_at(rest, base) != "{" {
            return Ok(self.tokens.len() - rest.len());
        }
        let (body, rest) = group(&rest[base..])?;
        let end = self.tokens.len() - rest.len();

        let is_scoped = matches!(heading.first(), Some(&"class" | &"struct"));
        let mut names = Vec::from_iter(heading[usize::from(is_scoped)..].last().copied());
        if start > 0 && self.tokens[start - 1].text == "typedef" {
            let (after, _) = words_and_attributes(rest)?;
            names.splice(..0, after.last().copied());
        }
        let index = self.enums.len();
        names.iter().for_each(|name| self.constants.name_list(name, index));
        let mut list = List { span: start..end, ..List::new(Form::Enum, names, keyword) };
        for item in items(body) {
            let previous = list.members.last().map(|it| it.constant);
            let (name, spelling) = match enumerator(item, keyword) {
                Ok((name, Some(value))) => (name, Spelling::Expression(value)),
                Ok((name, None)) => (name, self.constants.after(previous)),
                Err(problem) => {
                    list.problem.get_or_insert(problem.clone());
                    (item.first().copied().unwrap_or(keyword), Spelling::Unknown(problem))
                }
            };
            let constant = Constant { name, spelling, list: Some(index), span: start..end };
            let constant = if is_scoped {
                self.constants.add_scoped(constant)
            } else {
                self.constants.add_global(constant)
            };
            list.members.push(Member { name: name.text, constant, operands: Vec::new() });
        }
        if body.is_empty() && !is_scoped {
            list.problem = Some(Problem::new(
                keyword,
                "irmod finds nothing in this enum: is a file that it includes missing?",
            ));
        }
        self.enums.push(list);
        Ok(end)
    }
}

/// The name and the value of `NAME [ATTRIBUTES] [= VALUE]`.
fn enumerator<'a>(
    item: Tokens<'a>,
    keyword: Token<'a>,
) -> Outcome<(Token<'a>, Option<Tokens<'a>>)> {
    let Some((&name, rest)) = item.split_first().filter(|(name, _)| name.is_word()) else {
        return Err(Problem::expected("a name", item.first().copied().unwrap_or(keyword)));
    };
    match after_attributes(rest)? {
        [] => Ok((name, None)),
        [equals, value @ ..] if equals.text == "=" => Ok((name, Some(value))),
        [next, ..] => {
            let unknown = if next.text == "(" { name } else { *next };
            let message = format!(
                "expected `,` or `=` after {}; if a macro here is defined elsewhere, define it with `-D`",
                name.described()
            );
            Err(Problem::new(unknown, message))
        }
    }
}

/// The words at the start, without the attributes among them, and what follows.
fn words_and_attributes(mut tokens: Tokens<'_>) -> Outcome<(Vec<&str>, Tokens<'_>)> {
    let mut words = Vec::new();
    loop {
        tokens = after_attributes(tokens)?;
        match tokens {
            [word, rest @ ..] if word.is_word() && word.text != "enum" => {
                words.push(word.text);
                tokens = rest;
            }
            _ => return Ok((words, tokens)),
        }
    }
}

fn after_attributes(mut tokens: Tokens<'_>) -> Outcome<Tokens<'_>> {
    loop {
        tokens = if starts_with(tokens, "[ [") {
            group(tokens)?.1
        } else if starts_with(tokens, "__attribute__ (") || starts_with(tokens, "__declspec (") {
            group(&tokens[1..])?.1
        } else {
            return Ok(tokens);
        };
    }
}
