//! Catching a number that is spelled as another kind than its operand's.
//!
//! A literal is only bits, so `2` where a float belongs would be a tiny float, with no complaint
//! from any later check.

use super::lexer::Lexer;
use crate::error::Result;
use crate::module::{InstId, Module};
use crate::native::Notation;
use crate::schema::Table;

/// A decimal number among the operands of an op that came from the table.
pub(super) struct Written<'a> {
    pub inst: InstId,
    pub operand: usize,
    pub word: &'a str,
    pub at: usize,
}

#[doc(hidden)]
pub fn check(
    numbers: &[Written<'_>],
    lexer: &Lexer<'_>,
    module: &Module,
    table: &Table,
) -> Result<()> {
    let view = module.resolve_ops(table)?;
    let notations =
        view.ops().map(|(_, op, _)| op.known().map(|op| Notation::of_operands(table, op)));
    let notations: Vec<_> = notations.map(Option::unwrap_or_default).collect();
    for &Written { inst, operand, word, at } in numbers {
        let inst = view.get(inst)?;
        let listed = &notations[inst.op_index()];
        let notation = match (listed.get(operand).or(listed.last()), inst.ty()) {
            (Some(Notation::OfType), Some(ty)) => Notation::of_type(Some(table), view.get(ty)?),
            (notation, _) => notation.copied().unwrap_or(Notation::Bits),
        };
        let is_whole = word.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        let expected = match notation {
            Notation::Float64 if is_whole || word.ends_with("f32") => "a float such as 2.0",
            Notation::Float32 if !word.ends_with("f32") => "a float such as 2.0f32",
            Notation::Signed if !is_whole => "a whole number",
            Notation::Unsigned if !is_whole || word.starts_with('-') => {
                "a whole number with no sign"
            }
            _ => continue,
        };
        let message = format_args!("this operand takes {expected}, or its bits in hexadecimal");
        return Err(lexer.error_at(at, message));
    }
    Ok(())
}
