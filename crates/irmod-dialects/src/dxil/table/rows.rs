//! The arrays of `OpCodeProperty`, in each syntax that DXC has used.

use irmod_core::Result;
use irmod_core::schema::model::Traits;
use irmod_schema::upstream::tokens::Cursor;

use super::row::Row;

/// The overload types in the order of DXC's slots, spelled as in a `dx.op` function's name.
const TYPES: [&str; 10] = ["f16", "f32", "f64", "i1", "i8", "i16", "i32", "i64", "udt", "obj"];
/// In a mask of types, this bit allows vectors of those in a second mask.
const VECTOR: u32 = 1 << TYPES.len();

/// An opcode is a row's position, above a first value for its array.
pub(super) fn read(start: Cursor<'_>) -> Result<Vec<Row<'_>>> {
    let mut rows = Vec::new();
    let mut rest = start;
    while let Some(mut cursor) = rest.after("OpCodeProperty") {
        cursor.eat("OP : :");
        let array = cursor.peek();
        if array.text.ends_with("OpCodeProps") && cursor.eat("@ [") {
            let first_id = match array.text {
                "m_OpCodeProps" | "CoreOps_OpCodeProps" => 0,
                "ExperimentalOps_OpCodeProps" => 0x8000_0000,
                other => return Err(cursor.error(format_args!("unknown table of ops `{other}`"))),
            };
            cursor = cursor.after("]").ok_or_else(|| cursor.expected("`]`"))?;
            cursor.expect("= {")?;
            for id in first_id.. {
                if cursor.eat("}") {
                    break;
                }
                rows.push(row(&mut cursor, id)?);
                if !cursor.sees("}") {
                    cursor.expect(",")?;
                }
            }
            cursor.expect(";")?;
        }
        rest = cursor;
    }
    Ok(rows)
}

fn row<'a>(cursor: &mut Cursor<'a>, id: u32) -> Result<Row<'a>> {
    cursor.expect("{ OC : :")?;
    let symbol = cursor.word()?;
    cursor.expect(",")?;
    let name = cursor.string()?.unquoted();
    cursor.expect(", OCC : :")?;
    let class = cursor.word()?.text;
    cursor.expect(",")?;
    cursor.string()?;
    cursor.expect(",")?;
    // Until 1.8.2505, overloads were booleans before the attribute. Now they are masks after it.
    let booleans = (!cursor.sees("Attribute")).then(|| booleans(cursor)).transpose()?;
    cursor.expect("Attribute : :")?;
    let attribute = cursor.word()?.text;
    let overloads = booleans.map_or_else(|| masks(cursor), Ok)?;
    cursor.eat(",");
    cursor.expect("}")?;
    let flags = Vec::from_iter((attribute != "None").then(|| attribute.to_owned()));
    let traits = Traits { class: Some(class.into()), flags, overloads, ..Traits::default() };
    Ok(Row { symbol: symbol.text, name, id, at: symbol.spot(), traits })
}

/// Reads `{ void, half, ... },`, whose braces came later.
fn booleans(cursor: &mut Cursor<'_>) -> Result<Vec<Vec<String>>> {
    let braced = cursor.eat("{");
    let mut allowed = Vec::new();
    while cursor.sees("true") || cursor.sees("false") {
        allowed.push(cursor.next().text == "true");
        if !(braced && cursor.sees("}")) {
            cursor.expect(",")?;
        }
    }
    if !(9..=TYPES.len() + 1).contains(&allowed.len()) {
        return Err(cursor.error("expected 9 to 11 overloads, each `true` or `false`"));
    }
    if braced {
        cursor.expect("} ,")?;
    }
    let types = TYPES.iter().zip(&allowed[1..]).filter(|(_, allowed)| **allowed);
    let types: Vec<String> = types.map(|(name, _)| (*name).to_owned()).collect();
    Ok(Vec::from_iter((!types.is_empty()).then_some(types)))
}

/// Reads `, COUNT, {{SCALARS}, ...}, {{VECTOR ELEMENTS}, ...}`.
fn masks(cursor: &mut Cursor<'_>) -> Result<Vec<Vec<String>>> {
    cursor.expect(",")?;
    let count = cursor.number()? as usize;
    let (scalars, elements) = (mask_list(cursor)?, mask_list(cursor)?);
    if scalars.len() != count || elements.len() != count {
        return Err(cursor.error(format_args!("expected {count} masks in each list")));
    }
    let named = |mask: u32| TYPES.iter().zip(0..).filter(move |(_, bit)| mask >> bit & 1 == 1);
    let types = |(scalars, elements): (u32, u32)| {
        let vectors = named(if scalars & VECTOR == 0 { 0 } else { elements });
        let scalars = named(scalars).map(|(name, _)| (*name).to_owned());
        scalars.chain(vectors.map(|(name, _)| format!("vec<{name}>"))).collect()
    };
    Ok(scalars.into_iter().zip(elements).map(types).collect())
}

fn mask_list(cursor: &mut Cursor<'_>) -> Result<Vec<u32>> {
    let mut masks = Vec::new();
    cursor.expect(", {")?;
    while cursor.eat("{") {
        let at = *cursor;
        masks.push(cursor.number()?);
        if masks.last() >= Some(&(VECTOR << 1)) {
            return Err(at.error("this mask has a type that irmod does not know"));
        }
        cursor.expect("}")?;
        cursor.eat(",");
    }
    cursor.expect("}").map(|()| masks)
}
