//! Where each op may be used: the functions that test ranges of opcodes.

use std::ops::RangeInclusive;

use super::Row;
use crate::dialects::upstream::tokens::Cursor;
use crate::error::Result;
use crate::schema::{Table, Version};

const SETS: [(&str, &str); 2] = [("IsDxilOpWave", "wave"), ("IsDxilOpGradient", "gradient")];

pub(super) fn read(start: Cursor<'_>, rows: &mut [Row<'_>], table: &mut Table) -> Result<()> {
    rows.sort_by_key(|row| row.id);
    for (function, flag) in SETS {
        let body = start.after(&format!("OP : : {function} ( OpCode"));
        if let Some(mut cursor) = body.and_then(|it| it.after("return")) {
            for row in matching(&mut cursor, ";", rows)? {
                rows[row].traits.flags.push(flag.into());
            }
        } else {
            table.unknown_flags.push(flag);
        }
    }
    let models = start.after("OP : : GetMinShaderModelAndMask ( OpCode");
    table.coverage.availability = models.is_some();
    models.map_or(Ok(()), |cursor| shader_models(cursor, rows))
}

/// Reads `major = 6; minor = 0;`, then each `if (OPCODES) { ...; return; }`.
fn shader_models(function: Cursor<'_>, rows: &mut [Row<'_>]) -> Result<()> {
    let mut cursor = function.find("major =").ok_or_else(|| function.expected("`major =`"))?;
    let default = version(&mut cursor)?;
    cursor = cursor.after(";").ok_or_else(|| cursor.expected("`mask =`"))?;
    while cursor.eat("if (") {
        let matching = matching(&mut cursor, ")", rows)?;
        cursor.expect("{")?;
        // The first branch is for ops that DXC rewrites for older models before it emits them.
        if cursor.eat("if ( bWithTranslation ) {") {
            version(&mut cursor)?;
            cursor.expect("} else {")?;
        }
        let model = if cursor.sees("major") { version(&mut cursor)? } else { default };
        cursor.eat("}");
        let stages = if cursor.eat("mask =") { stages(&mut cursor)? } else { Vec::new() };
        cursor.expect("return ; }")?;
        for row in matching {
            let traits = &mut rows[row].traits;
            if traits.availability.version.is_none() {
                (traits.availability.version, traits.stages) = (Some(model), stages.clone());
            }
        }
    }
    cursor.expect("}")?;
    for row in rows {
        row.traits.availability.version.get_or_insert(default);
    }
    Ok(())
}

fn version(cursor: &mut Cursor<'_>) -> Result<Version> {
    let mut part = |assignment| {
        cursor.expect(assignment)?;
        let number =
            cursor.number()?.try_into().map_err(|_| cursor.error("no such shader model"))?;
        cursor.expect(";").map(|()| number)
    };
    Ok(Version { major: part("major =")?, minor: part("minor =")? })
}

/// Reads `SFLAG(A) | SFLAG(B);`.
fn stages(cursor: &mut Cursor<'_>) -> Result<Vec<String>> {
    let mut stages = Vec::new();
    loop {
        cursor.expect("SFLAG (")?;
        stages.push(cursor.word()?.text.to_owned());
        cursor.expect(")")?;
        if !cursor.eat("|") {
            stages.sort();
            stages.dedup();
            return cursor.expect(";").map(|()| stages);
        }
    }
}

/// Reads `(1 <= op && op <= 3) || op == 7` through `end`, and gives the rows that satisfy it.
fn matching(cursor: &mut Cursor<'_>, end: &str, rows: &[Row<'_>]) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    loop {
        let range = range(cursor)?;
        let first = rows.partition_point(|row| row.id < *range.start());
        found.extend(first..rows.partition_point(|row| row.id <= *range.end()));
        if !cursor.eat("| |") {
            found.sort_unstable();
            found.dedup();
            return cursor.expect(end).map(|()| found);
        }
    }
}

fn range(cursor: &mut Cursor<'_>) -> Result<RangeInclusive<u32>> {
    let bracketed = cursor.eat("(");
    let range = if cursor.eat("op = =") {
        cursor.number().map(|only| only..=only)?
    } else {
        let first = cursor.number()?;
        cursor.expect("< = op & & op < =")?;
        first..=cursor.number()?
    };
    if bracketed {
        cursor.expect(")")?;
    }
    Ok(range)
}
