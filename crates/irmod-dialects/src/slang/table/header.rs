//! `slang-ir-inst-defs.h`, the X-macro list from before stable IDs: an op's number is its position.

use irmod_core::Result;
use irmod_core::schema::Source;
use irmod_core::schema::model::{Op, Traits};
use irmod_schema::upstream::tokens::Cursor;

use super::insts::unnamed_operands;

/// The header that defines `FOREACH_BASE_TYPE`.
pub(super) const TYPES_HEADER: &str = "slang-type-system-shared.h";

/// What that expanded to from 2022 on, for when its header is not at hand.
const BASE_TYPES: [&str; 16] = [
    "Void", "Bool", "Int8", "Int16", "Int", "Int64", "UInt8", "UInt16", "UInt", "UInt64", "Half",
    "Float", "Double", "Char", "IntPtr", "UIntPtr",
];

/// Ops go by their struct names, since mnemonics repeat.
pub(super) fn ops(mut cursor: Cursor<'_>, types_header: Option<&Source>) -> Result<Vec<Op>> {
    let mut base_types = types_header.and_then(base_types).unwrap_or(BASE_TYPES.into());
    let mut ops = Vec::new();
    let mut push = |name: String, at, traits| {
        let traits = Traits { struct_name: Some(name.clone()), ..traits };
        ops.push(Op::new(name, Some(ops.len() as u32), at, traits));
    };
    while !cursor.at_end() {
        let at = cursor.peek().spot(0);
        if cursor.eat("FOREACH_BASE_TYPE (") {
            // Once is all that it makes sense to expand.
            for base in std::mem::take(&mut base_types) {
                let traits = Traits { flags: vec!["hoistable".into()], ..Traits::default() };
                push(format!("{base}Type"), at, traits);
            }
        } else if cursor.eat("INST (") {
            let name = cursor.word()?;
            cursor.expect(",")?;
            // The mnemonic is only ever made into a string, so it may be any tokens.
            while !cursor.sees(",") && !cursor.sees(")") && !cursor.at_end() {
                cursor.next();
            }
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

/// The name in each `X(Name) \` line of the macro.
fn base_types(header: &Source) -> Option<Vec<&str>> {
    let lines = header.text().split_once("#define FOREACH_BASE_TYPE")?.1.lines().skip(1);
    let names: Vec<_> = lines
        .map_while(|line| Some(line.trim_start().strip_prefix("X(")?.split_once(')')?.0))
        .collect();
    (!names.is_empty()).then_some(names)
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
