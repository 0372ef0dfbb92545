//! Catching a number that is spelled as another kind than its operand's.
//!
//! A literal is only bits, so `2` where a float belongs would be a tiny float, with no complaint
//! from any later check.

use super::lexer::Lexer;
use crate::error::Result;
use crate::module::{InstId, Module};
use crate::native::Notation;
use crate::schema::Table;
use crate::text::style::{BytesStyle, Style, notation_of_type};

/// Something among the operands of an op that came from the table, or that has a signature.
pub(super) struct Written<'a> {
    pub inst: InstId,
    pub operand: usize,
    pub form: Form<'a>,
    pub at: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Form<'a> {
    /// A decimal number.
    Number(&'a str),
    /// The start of a list.
    List,
    /// A decimal number in a list.
    Item(&'a str),
}

#[doc(hidden)]
pub fn check(
    numbers: &[Written<'_>],
    lexer: &Lexer<'_>,
    module: &Module,
    table: &Table,
) -> Result<()> {
    let view = module.resolve_ops(table)?;
    let styles = view.ops().map(|(stored, op, _)| Style::of_operands(stored, op, Some(table)));
    let styles: Vec<_> = styles.collect();
    for &Written { inst, operand, form, at } in numbers {
        let inst = view.get(inst)?;
        let listed = &styles[inst.op_index()];
        let style = listed.get(operand).or(listed.last()).unwrap_or(&Style::UNKNOWN);
        let notation = match (style.notation, inst.ty()) {
            (Notation::OfType, Some(ty)) => notation_of_type(Some(table), view.get(ty)?),
            (notation, _) => notation,
        };
        let expected = match (form, style.bytes) {
            (Form::List, BytesStyle::List | BytesStyle::Unknown) => None,
            (Form::List, _) => return Err(lexer.error_at(at, "this operand takes no list")),
            (Form::Number(_), BytesStyle::List) => Some("a list in parentheses"),
            (Form::Number(word) | Form::Item(word), _) => right_spelling(word, notation),
        };
        if let Some(expected) = expected {
            let message = format_args!("this operand takes {expected}, or its bits in hexadecimal");
            return Err(lexer.error_at(at, message));
        }
    }
    Ok(())
}

/// What a notation asks for, if a decimal number is not that.
fn right_spelling(word: &str, notation: Notation<'_>) -> Option<&'static str> {
    let is_whole = word.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
    Some(match notation {
        Notation::Float64 if is_whole || word.ends_with("f32") => "a float such as 2.0",
        Notation::Float32 if !word.ends_with("f32") => "a float such as 2.0f32",
        Notation::Signed if !is_whole => "a whole number",
        Notation::Unsigned if !is_whole || word.starts_with('-') => "a whole number with no sign",
        _ => return None,
    })
}
