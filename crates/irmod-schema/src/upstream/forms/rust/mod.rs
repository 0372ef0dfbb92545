//! Rust's enums and constants, wherever in a file they are: also inside a module or a macro's call.

mod attributes;

use irmod_core::schema::{OperandDef, Quantifier};

use self::attributes::Configuration;
use super::brackets::{Tokens, group, items, items_with_angles, starts_with, text_at, until};
use super::constants::{Constant, Spelling};
use super::declared::Declared;
use super::listing::operand;
use super::lists::{Form, List, Member};
use super::problem::{Outcome, Problem};
use crate::upstream::Define;
use crate::upstream::tokens::Token;

pub(super) fn read<'a>(declared: &mut Declared<'a>, defines: &[Define]) -> Outcome<()> {
    let mut reader =
        RustReader { declared, configuration: Configuration { defines, assumed: Vec::new() } };
    let mut rest = reader.declared.tokens();
    while !rest.is_empty() {
        let (attributes, item) = attributes::split(rest)?;
        let length = match item {
            [keyword, name, after @ ..] if name.is_word() => match keyword.text {
                "enum" => 2 + reader.enumeration(&attributes, *name, after)?,
                "const" | "static" if text_at(after, 0) == ":" => {
                    2 + reader.constant(&attributes, *name, after)?
                }
                "mod" if text_at(after, 0) == "{" && !reader.has_module(&attributes)? => {
                    item.len() - group(after)?.1.len()
                }
                _ => 1,
            },
            _ => 1,
        };
        rest = item.get(length..).unwrap_or_default();
    }
    Ok(())
}

struct RustReader<'d, 'a> {
    declared: &'d mut Declared<'a>,
    configuration: Configuration<'d>,
}

impl<'a> RustReader<'_, 'a> {
    /// Tests may have enums of their own. Any other module is read, since its condition decides no number.
    fn has_module(&mut self, attributes: &[Tokens<'a>]) -> Outcome<bool> {
        let is_allowed = self.configuration.allows(attributes)?;
        self.configuration.assumed.clear();
        Ok(is_allowed || !attributes::mention(attributes, "test"))
    }

    /// Reads `: TYPE = VALUE`, and gives its length.
    fn constant(
        &mut self,
        attributes: &[Tokens<'a>],
        name: Token<'a>,
        after: Tokens<'a>,
    ) -> Outcome<usize> {
        // A comma or a `>` ends a generic parameter, as in `<const N: usize>`.
        let typed = until(after, |token| ["=", ";", ",", ">"].contains(&token.text));
        if text_at(after, typed.len()) != "=" {
            return Ok(typed.len());
        }
        let value = until(&after[typed.len() + 1..], |token| token.text == ";");
        if self.configuration.allows(attributes)? {
            self.declared.add_constant(name, Spelling::Expression(value));
        }
        let assumed = self.configuration.assumed.drain(..).map(|it| (name.text, it));
        self.declared.assumed_for.extend(assumed);
        Ok(typed.len() + 1 + value.len())
    }

    /// Reads what follows an enum's name, and gives its length.
    fn enumeration(
        &mut self,
        attributes: &[Tokens<'a>],
        name: Token<'a>,
        after: Tokens<'a>,
    ) -> Outcome<usize> {
        let generics = until(after, |token| ["{", ";", "enum"].contains(&token.text));
        if text_at(after, generics.len()) != "{" {
            return Ok(generics.len());
        }
        let (body, rest) = group(&after[generics.len()..])?;
        if self.configuration.allows(attributes)? {
            let index = self.declared.lists.len();
            self.declared.constants.name_list(name.text, index);
            let mut list = List::new(Form::Enum, vec![name.text], name);
            list.problem =
                items(body).into_iter().try_for_each(|it| self.variant(&mut list, index, it)).err();
            if attributes::mention(attributes, "Serialize") {
                self.add_positions(&mut list);
            }
            list.assumed = std::mem::take(&mut self.configuration.assumed);
            self.declared.lists.push(list);
        }
        // If it was left out, what was assumed goes to the next item, which is usually its twin.
        Ok(after.len() - rest.len())
    }

    fn variant(&mut self, list: &mut List<'a>, index: usize, tokens: Tokens<'a>) -> Outcome<()> {
        let (attributes, tokens) = attributes::split(tokens)?;
        let (name, mut rest) = match without_raw_mark(tokens) {
            [name, rest @ ..] if name.is_word() => (*name, rest),
            _ => {
                return Err(Problem::expected(
                    "a variant",
                    tokens.first().copied().unwrap_or(list.at),
                ));
            }
        };
        if !self.configuration.allows(&attributes)? {
            return Ok(());
        }
        let mut operands = Vec::new();
        if let "(" | "{" = text_at(rest, 0) {
            let fields;
            (fields, rest) = group(rest)?;
            operands = self.fields(fields)?;
        }
        let constants = &mut self.declared.constants;
        let spelling = match rest {
            [] => constants.after(list.members.last().map(|it| it.constant)),
            [equals, value @ ..] if equals.text == "=" => Spelling::Expression(value),
            [other, ..] => return Err(Problem::expected("`,` or `=`", *other)),
        };
        let constant =
            constants.add_scoped(Constant { name, spelling, list: Some(index), span: 0..0 });
        list.members.push(Member { name: name.text, constant, operands });
        Ok(())
    }

    fn fields(&mut self, fields: Tokens<'a>) -> Outcome<Vec<OperandDef>> {
        let mut operands = Vec::new();
        for field in items_with_angles(fields) {
            let (attributes, field) = attributes::split(field)?;
            let field = without_raw_mark(field);
            let is_named = text_at(field, 1) == ":" && text_at(field, 2) != ":";
            if self.configuration.allows(&attributes)? {
                operands.push(if is_named {
                    operand(field[0].text, &field[2..])
                } else {
                    operand("", field)
                });
            }
        }
        Ok(operands)
    }

    /// serde numbers a variant by its position. Where that is not its discriminant, both must stay.
    fn add_positions(&mut self, list: &mut List<'a>) {
        for (position, member) in list.members.iter_mut().enumerate() {
            if self.declared.constants.value(member.constant).is_ok_and(|it| it != position as i128)
            {
                let position = position.to_string();
                member.operands.push(OperandDef::new(
                    "serde_index",
                    Some(&position),
                    Quantifier::One,
                ));
            }
        }
    }
}

/// `type` for `r#type`.
fn without_raw_mark(tokens: Tokens<'_>) -> Tokens<'_> {
    if starts_with(tokens, "r #") { &tokens[2..] } else { tokens }
}
