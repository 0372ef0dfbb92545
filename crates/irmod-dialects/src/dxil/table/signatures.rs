//! Each op's function type, from the `switch` in `GetOpFunc`.

use foldhash::HashMap;
use irmod_core::Result;
use irmod_core::limits::Copies;
use irmod_core::schema::{OperandDef, Quantifier};
use irmod_schema::upstream::tokens::Cursor;

use super::row::{Row, size_of_words};

/// Gives each row its result and operands, if the file has them.
pub(super) fn read(start: Cursor<'_>, rows: &mut [Row<'_>], copies: &mut Copies) -> Result<()> {
    let function = start.after("OP : : GetOpFunc (");
    let Some(mut cursor) = function.and_then(|it| it.after("switch ( @ ) {")) else {
        return Ok(());
    };
    let mut signatures = HashMap::default();
    while cursor.eat("case OpCode : :") {
        let symbol = cursor.word()?.text;
        cursor.expect(":")?;
        let mut types = Vec::new();
        while !cursor.eat("break ;") {
            types.push(parameter(&mut cursor)?);
        }
        signatures.insert(symbol, types);
    }
    if !cursor.sees("default") && !cursor.sees("}") {
        return Err(cursor.expected("`case`"));
    }
    for row in rows {
        // The first parameter is always the opcode.
        let Some([result, _, operands @ ..]) = signatures.get(row.symbol).map(Vec::as_slice) else {
            continue;
        };
        copies.add(result.len() + size_of_words(operands)).map_err(|error| cursor.locate(error))?;
        let operand = |kind: &String| OperandDef::new("", Some(kind), Quantifier::One);
        row.traits.result = Some(result.clone());
        row.traits.operands = operands.iter().map(operand).collect();
    }
    Ok(())
}

/// Reads `A(pI32);` as `i32`, `RRT(pETy);` as `ResRet<T>` and `A(EXT(1));` as `T1`.
fn parameter(cursor: &mut Cursor<'_>) -> Result<String> {
    let mut wrappers = Vec::new();
    while cursor.sees("@ (") && !cursor.sees("EXT") {
        wrappers.push(cursor.next().text);
        cursor.next();
    }
    let mut name = if cursor.eat("EXT (") {
        let dimension = cursor.number()?;
        cursor.expect(")")?;
        format!("T{dimension}")
    } else {
        type_name(cursor.word()?.text)
    };
    if wrappers.len() > 4 {
        return Err(cursor.error("this type is nested too deeply"));
    }
    for wrapper in wrappers.into_iter().rev() {
        cursor.expect(")")?;
        name = match wrapper {
            "A" => name,
            "RRT" => format!("ResRet<{name}>"),
            "CBRT" => format!("CBufRet<{name}>"),
            other => format!("{}<{name}>", other.to_lowercase()),
        };
    }
    cursor.expect(";").map(|()| name)
}

/// The type that one of `GetOpFunc`'s variables holds. `T` is the overload.
fn type_name(variable: &str) -> String {
    match variable {
        "pETy" | "udt" | "obj" => "T".into(),
        // These take the shape of the overload, which is a scalar unless that is a vector.
        "pOlTplI1" => "i1".into(),
        "pOlTplI32" => "i32".into(),
        "pI4S" | "p4I32" => "fouri32".into(),
        "pV" => "void".into(),
        "pRes" => "Handle".into(),
        "pI1" | "pI8" | "pI16" | "pI32" | "pI64" | "pF16" | "pF32" | "pF64" => {
            variable[1..].to_lowercase()
        }
        _ => variable.strip_prefix('p').unwrap_or(variable).into(),
    }
}
