//! `slang-ir-inst-defs.h`, the X-macro list from before stable IDs: an op's number is its position.

use super::insts::unnamed_operands;
use crate::dialects::upstream::tokens::Cursor;
use crate::error::Result;
use crate::schema::model::{Op, Traits};

/// What `FOREACH_BASE_TYPE` expands to. Another header defines it.
const BASE_TYPES: [&str; 16] = [
    "Void", "Bool", "Int8", "Int16", "Int", "Int64", "UInt8", "UInt16", "UInt", "UInt64", "Half",
    "Float", "Double", "Char", "IntPtr", "UIntPtr",
];

/// Ops go by their struct names, since mnemonics repeat.
pub(super) fn ops(mut cursor: Cursor<'_>) -> Result<Vec<Op>> {
    let mut ops = Vec::new();
    let mut push = |name: String, at, traits| {
        let traits = Traits { struct_name: Some(name.clone()), ..traits };
        ops.push(Op::new(name, Some(ops.len() as u32), at, traits));
    };
    while !cursor.at_end() {
        let at = cursor.peek().spot(0);
        if cursor.eat("FOREACH_BASE_TYPE (") {
            for base in BASE_TYPES {
                let traits = Traits { flags: vec!["hoistable".into()], ..Traits::default() };
                push(format!("{base}Type"), at, traits);
            }
        } else if cursor.eat("INST (") {
            let name = cursor.word()?;
            cursor.expect(",")?;
            cursor.word()?;
            cursor.expect(",")?;
            let sign = if cursor.eat("-") { -1 } else { 1 };
            let operands = unnamed_operands(sign * i64::from(cursor.number()?));
            let operands = operands.ok_or_else(|| cursor.error("expected a count up to 255"))?;
            cursor.expect(",")?;
            let traits = Traits { operands, flags: flags(&mut cursor)?, ..Traits::default() };
            push(name.text.to_owned(), name.spot(0), traits);
        } else {
            cursor.next();
        }
    }
    Ok(ops)
}

/// Reads `A | B)`.
fn flags(cursor: &mut Cursor<'_>) -> Result<Vec<String>> {
    let mut flags = Vec::new();
    loop {
        if !cursor.eat("0") {
            flags.push(cursor.word()?.text.to_lowercase());
        }
        if !cursor.eat("|") {
            flags.sort();
            return cursor.expect(")").map(|()| flags);
        }
    }
}
