//! Where each op may be used: the functions that test ranges of opcodes.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use irmod_core::Result;
use irmod_core::limits::Copies;
use irmod_core::schema::{SpecVersion, Table};
use irmod_schema::upstream::tokens::Cursor;

use super::row::{Row, size_of_words};

const SETS: [(&str, &str); 2] = [("IsDxilOpWave", "wave"), ("IsDxilOpGradient", "gradient")];

pub(super) fn read(
    start: Cursor<'_>,
    rows: &mut [Row<'_>],
    table: &mut Table,
    copies: &mut Copies,
) -> Result<()> {
    rows.sort_by_key(|row| row.id);
    for (function, flag) in SETS {
        let body = start.after(&format!("OP : : {function} ( OpCode"));
        if let Some(mut cursor) = body.and_then(|it| it.after("return")) {
            let mut left = (0..rows.len()).collect();
            for row in take_matching(&mut cursor, ";", rows, &mut left)? {
                rows[row].traits.flags.push(flag.into());
            }
        } else {
            table.unknown_flags.push(flag);
        }
    }
    let models = start.after("OP : : GetMinShaderModelAndMask ( OpCode");
    table.coverage.availability = models.is_some();
    models.map_or(Ok(()), |cursor| shader_models(cursor, rows, copies))
}

/// Reads `major = 6; minor = 0;`, then each `if (OPCODES) { ...; return; }`.
fn shader_models(function: Cursor<'_>, rows: &mut [Row<'_>], copies: &mut Copies) -> Result<()> {
    let mut cursor = function.find("major =").ok_or_else(|| function.expected("`major =`"))?;
    let default = version(&mut cursor)?;
    cursor = cursor.after(";").ok_or_else(|| cursor.expected("`mask =`"))?;
    let mut left = (0..rows.len()).collect();
    while cursor.eat("if (") {
        let matching = take_matching(&mut cursor, ")", rows, &mut left)?;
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
            copies.add(size_of_words(&stages)).map_err(|error| cursor.locate(error))?;
            let traits = &mut rows[row].traits;
            (traits.availability.version, traits.stages) = (Some(model), stages.clone());
        }
    }
    cursor.expect("}")?;
    for row in rows {
        row.traits.availability.version.get_or_insert(default);
    }
    Ok(())
}

fn version(cursor: &mut Cursor<'_>) -> Result<SpecVersion> {
    let mut part = |assignment| {
        cursor.expect(assignment)?;
        let number =
            cursor.number()?.try_into().map_err(|_| cursor.error("no such shader model"))?;
        cursor.expect(";").map(|()| number)
    };
    Ok(SpecVersion { major: part("major =")?, minor: part("minor =")? })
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

/// Reads `(1 <= op && op <= 3) || op == 7` through `end`, and takes from `left` the rows that
/// satisfy it.
fn take_matching(
    cursor: &mut Cursor<'_>,
    end: &str,
    rows: &[Row<'_>],
    left: &mut BTreeSet<usize>,
) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    loop {
        let range = range(cursor)?;
        let first = rows.partition_point(|row| row.id < *range.start());
        let len = rows[first..].partition_point(|row| row.id <= *range.end());
        found.extend(left.extract_if(first..first + len, |_| true));
        if !cursor.eat("| |") {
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
