//! DXIL's op tables: the built-in history, and `DxilOperations.cpp`.

mod limits;
mod rows;
mod signatures;

use std::path::Path;
use std::sync::Arc;

use crate::dialects::built_in::built_in;
use crate::dialects::upstream::tokens::{Cursor, Language, tokens};
use crate::dialects::upstream::tree::Tree;
use crate::error::Result;
use crate::limits::Copies;
use crate::schema::model::{Op, Slot, SlotKind, Spot, Traits};
use crate::schema::{Schema, Source, Table};

/// The `dx.op` operations of every DXC release since 1.2.
pub fn schema() -> &'static Schema {
    built_in!("dxil", &super::format::Format)
}

/// One line of the table, while the rest of the file adds to it.
struct Row<'a> {
    /// The name of its `OpCode`.
    symbol: &'a str,
    name: &'a str,
    id: u32,
    at: Spot,
    traits: Traits,
}

/// The memory that a copy of these takes.
fn size_of_words(words: &[String]) -> usize {
    size_of_val(words) + words.iter().map(String::len).sum::<usize>()
}

/// The table in `source`, if it is DXC's.
pub(crate) fn import(tree: &Tree, path: &Path, source: &Arc<Source>) -> Result<Option<Table>> {
    if !source.text().contains("OpCodeProperty") {
        return Ok(None);
    }
    let tokens = tokens(source.text(), Language::C);
    let start = Cursor::new(source, &tokens);
    let mut rows = rows::read(start)?;
    let mut table = Table::empty("dxil");
    let mut copies = Copies::for_file(source.text().len());
    limits::read(start, &mut rows, &mut table, &mut copies)?;
    signatures::read(start, &mut rows, &mut copies)?;
    // The shader model of each op says which modules may use it.
    table.conventions.version_bumps = false;
    table.sources.push(source.clone());
    let mut ops = Vec::with_capacity(rows.len());
    for Row { name, id, at, mut traits, .. } in rows {
        if traits.class.as_deref() == Some("Reserved") {
            table.slots.push(Slot {
                kind: SlotKind::Reserved,
                id: Some(id),
                name: name.into(),
                at,
            });
        } else {
            traits.flags.sort();
            table.without_operands.extend(traits.result.is_none().then(|| name.to_owned()));
            ops.push(Op::new(name, Some(id), at, traits));
        }
    }
    table.set_listed_ops(ops);
    if let Some(header) = constants(tree, path)? {
        table.versions = dxil_version(&header)?;
        table.sources.push(header);
    }
    Ok(Some(table))
}

/// `DxilConstants.h`, if the table is in a checkout.
fn constants(tree: &Tree, path: &Path) -> Result<Option<Arc<Source>>> {
    for folder in ["DXIL", "HLSL"] {
        if path.ends_with(format!("lib/{folder}/DxilOperations.cpp"))
            && let Some(root) = path.ancestors().nth(3)
        {
            return tree.read_if_there(&root.join(format!("include/dxc/{folder}/DxilConstants.h")));
        }
    }
    Ok(None)
}

fn dxil_version(header: &Source) -> Result<Option<([u64; 2], Spot)>> {
    let tokens = tokens(header.text(), Language::C);
    let find = |pattern| Cursor::new(header, &tokens).after(pattern);
    let (Some(mut major), Some(mut minor)) = (find("kDxilMajor ="), find("kDxilMinor =")) else {
        return Ok(None);
    };
    let at = minor.peek().spot(1);
    let newest = 100 * u64::from(major.number()?) + u64::from(minor.number()?);
    Ok(Some(([newest.min(100), newest], at)))
}

pub(super) struct Importer;

impl crate::dialects::TableImporter for Importer {}
