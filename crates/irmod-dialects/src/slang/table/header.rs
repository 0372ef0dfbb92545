//! `slang-ir-inst-defs.h`, the X-macro list from before stable IDs: an op's number is its position.

use irmod_core::Result;
use irmod_core::schema::model::{Op, Traits};
use irmod_core::schema::{Ids, Table};
use irmod_schema::upstream::UpstreamFile;
use irmod_schema::upstream::forms::{Arena, CReader, Files, Row};
use irmod_schema::upstream::tokens::{Language, Token};

use super::insts::unnamed_operands;

/// The header that defines `FOREACH_BASE_TYPE`, which the list uses but does not include.
const TYPES_HEADER: &str = "slang-type-system-shared.h";

/// What that expanded to from 2022 on, for when its header is not at hand.
const BASE_TYPES: [&str; 16] = [
    "Void", "Bool", "Int8", "Int16", "Int", "Int64", "UInt8", "UInt16", "UInt", "UInt64", "Half",
    "Float", "Double", "Char", "IntPtr", "UIntPtr",
];

/// Other projects call their macro `INST` too, but Slang's list starts with this op.
pub(super) fn is_header(text: &str) -> bool {
    let mut rows = text.lines().filter_map(|line| line.trim_start().strip_prefix("INST("));
    text.contains("kIROpFlag")
        || rows.next().is_some_and(|row| row.replace(' ', "").starts_with("Nop,nop,0,"))
}

pub(super) fn read(file: &UpstreamFile<'_>, mut table: Table) -> Result<Table> {
    let mut base_types = match file.beside(TYPES_HEADER)? {
        Some(header) => base_types_in(&header)?,
        None => Vec::new(),
    };
    if base_types.is_empty() {
        base_types = BASE_TYPES.map(str::to_owned).into();
    }
    let calls: Vec<_> = base_types.iter().map(|name| format!("X({name})")).collect();
    let define = format!("FOREACH_BASE_TYPE(X)={}", calls.join(" ")).parse()?;

    let arena = Arena::new();
    let reader = CReader::new(Files::new(file, Language::C, &arena), &[define])?;
    let ops = reader.rows("INST")?.into_iter().zip(0..).map(|(row, id)| {
        op(&row, id).map_err(|message| reader.files().location(row.name.spot()).error(message))
    });
    table.set_listed_ops(ops.collect::<Result<_>>()?);
    table.coverage.ids = Ids::Ordinal;
    table.sources = reader.files().sources();
    Ok(table)
}

/// Ops go by their struct names, since mnemonics repeat.
fn op(row: &Row<'_>, id: u32) -> Result<Op, &'static str> {
    let [name, _mnemonic, count, flags] = &row.arguments[..] else {
        return Err("expected `,` between four arguments: a name, a mnemonic, a count and flags");
    };
    let [name] = name[..] else { return Err("expected a name") };
    let operands = signed(count).and_then(unnamed_operands).ok_or("expected a count up to 255")?;
    let mut flags: Vec<_> =
        flags.iter().filter(|it| it.is_word()).map(|it| it.text.to_lowercase()).collect();
    flags.sort();
    let traits =
        Traits { struct_name: Some(name.text.into()), operands, flags, ..Traits::default() };
    // A base type's name is made from the define, which is in no file.
    let at = if name.file == row.name.file { name } else { row.name };
    Ok(Op::new(name.text, Some(id), at.spot(), traits))
}

fn signed(tokens: &[Token<'_>]) -> Option<i64> {
    match tokens {
        [number] => Some(number.number()?.into()),
        [minus, number] if minus.text == "-" => Some(-i64::from(number.number()?)),
        _ => None,
    }
}

/// Empty if the header does not define the macro.
fn base_types_in(header: &UpstreamFile<'_>) -> Result<Vec<String>> {
    let arena = Arena::new();
    let mut reader = CReader::new(Files::new(header, Language::C, &arena), &[])?;
    let rows = reader.rows_of_list("FOREACH_BASE_TYPE")?;
    Ok(rows
        .iter()
        .filter_map(|row| Some(row.arguments.first()?.first()?.text.to_owned()))
        .collect())
}
