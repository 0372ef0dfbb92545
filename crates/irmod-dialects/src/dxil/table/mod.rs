//! DXIL's op tables: the built-in history, and `DxilOperations.cpp`.

mod limits;
mod row;
mod rows;
mod signatures;

use irmod_core::Result;
use irmod_core::limits::Copies;
use irmod_core::schema::model::{Op, Slot, SlotKind, Spot};
use irmod_core::schema::{OpDef, Schema, Source, Table};
use irmod_schema::report::Severity;
use irmod_schema::upstream::tokens::{Cursor, tokens_of_code};
use irmod_schema::upstream::{TableImporter, UpstreamFile};

use crate::built_in::built_in;
use row::Row;

/// Experimental ops, which no released shader model has, start at this ID.
const FIRST_EXPERIMENTAL: u32 = 0x8000_0000;

/// The `dx.op` operations of every DXC release since 1.2.
pub fn schema() -> &'static Schema {
    built_in!("dxil", &super::format::Format)
}

pub(super) struct Importer;

impl TableImporter for Importer {
    fn project(&self) -> &str {
        "DXC"
    }

    fn formats(&self) -> &str {
        "DxilOperations.cpp"
    }

    fn import(&self, file: &UpstreamFile<'_>) -> Result<Option<Table>> {
        import(file)
    }

    fn checkout_paths(&self) -> &[&str] {
        &["lib/DXIL/DxilOperations.cpp", "lib/HLSL/DxilOperations.cpp"]
    }

    fn has_dotted_versions(&self) -> bool {
        true
    }

    /// A module calls the function `dx.op.CLASS`, so it holds the class.
    fn severity_of_new_class(&self, old: &OpDef, new: &OpDef) -> Option<Severity> {
        let [before, after] = [old, new].map(|op| op.class().unwrap_or("none"));
        if before.eq_ignore_ascii_case(after) {
            return None;
        }
        let is_experimental = old.id().is_some_and(|id| id >= FIRST_EXPERIMENTAL);
        Some(if is_experimental { Severity::Warning } else { Severity::Error })
    }
}

/// The table in `file`, if it is DXC's.
fn import(file: &UpstreamFile<'_>) -> Result<Option<Table>> {
    let source = file.source();
    if !source.text().contains("OpCodeProperty") {
        return Ok(None);
    }
    let tokens = tokens_of_code(source.text(), 0);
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
    if let Some(header) = constants(file)? {
        table.versions = dxil_version(header.source())?;
        table.sources.push(header.source().clone());
    }
    Ok(Some(table))
}

/// `DxilConstants.h`, if the table is in a checkout.
fn constants<'a>(table: &UpstreamFile<'a>) -> Result<Option<UpstreamFile<'a>>> {
    let path = table.path();
    for folder in ["DXIL", "HLSL"] {
        if path.ends_with(format!("lib/{folder}/DxilOperations.cpp"))
            && let Some(root) = path.ancestors().nth(3)
        {
            return table.open(&root.join(format!("include/dxc/{folder}/DxilConstants.h")));
        }
    }
    Ok(None)
}

fn dxil_version(header: &Source) -> Result<Option<([u64; 2], Spot)>> {
    let tokens = tokens_of_code(header.text(), 1);
    let find = |pattern| Cursor::new(header, &tokens).after(pattern);
    let (Some(mut major), Some(mut minor)) = (find("kDxilMajor ="), find("kDxilMinor =")) else {
        return Ok(None);
    };
    let at = minor.peek().spot();
    let newest = 100 * u64::from(major.number()?) + u64::from(minor.number()?);
    Ok(Some(([newest.min(100), newest], at)))
}
