//! Slang's op tables: the built-in history, and the files that Slang keeps them in.

mod header;
mod insts;
mod lua;
mod update;

use foldhash::{HashMap, HashSet};
use irmod_schema::upstream::{FreshIds, TableImporter, Updated, UpstreamFile};
use lua::{Field, Value};

use crate::dialects::built_in::built_in;
use irmod_core::Result;
use irmod_core::schema::model::{Op, Slot, SlotKind, Spot, Traits};
use irmod_core::schema::{Ids, Schema, Source, Table};
use irmod_schema::upstream::tokens::{Cursor, Language, tokens};

/// What turns the name of the instructions' file into that of their IDs' file.
const NAMES_SUFFIX: &str = "-stable-names";

/// Every release of Slang's IR since it gained stable IDs.
pub fn schema() -> &'static Schema {
    built_in!("slang", &super::format::Format)
}

/// One of the two Lua files.
enum LuaFile {
    Instructions(Vec<Op>),
    /// Every line, even if a later one has the same name.
    Names(Vec<(String, u32, Spot)>),
}

pub(super) struct Importer;

impl TableImporter for Importer {
    fn project(&self) -> &str {
        "Slang"
    }

    fn formats(&self) -> &str {
        "Slang's Lua tables or instruction header"
    }

    fn import(&self, file: &UpstreamFile<'_>) -> Result<Option<Table>> {
        import(file)
    }

    fn checkout_paths(&self) -> &[&str] {
        &[
            "source/slang/slang-ir-insts.lua",
            "source/slang/slang-ir-inst-defs.h",
            "slang-ir-insts-stable-names.lua",
        ]
    }

    fn updatable_files(&self) -> Option<&str> {
        Some("Slang's two Lua files together")
    }

    fn assign_ids(&self, table: &Table, fresh: &mut FreshIds) -> Result<Option<Updated>> {
        let has_both_files = table.coverage.ids == Ids::Stable && table.coverage.definitions;
        has_both_files.then(|| update::stable_names(table, fresh)).transpose()
    }
}

/// The table in `file`, if it is one of Slang's.
fn import(file: &UpstreamFile<'_>) -> Result<Option<Table>> {
    let source = file.source();
    let mut table = Table::empty("slang");
    // Slang never checks an instruction against these, and often only respells them.
    table.conventions.exact_operands = false;
    if source.text().lines().any(|line| line.trim_start().starts_with("INST(")) {
        let tokens = tokens(source.text(), Language::C);
        let types_header = file.beside(header::TYPES_HEADER)?;
        let types_header = types_header.as_ref().map(|it| it.source().as_ref());
        table.set_listed_ops(header::ops(Cursor::new(source, &tokens), types_header)?);
        table.coverage.ids = Ids::Ordinal;
        table.sources.push(source.clone());
        return Ok(Some(table));
    }
    let Some(given) = lua_file(source)? else { return Ok(None) };

    // Only a partner by name counts: a saved copy of old IDs must not meet today's instructions.
    let file_name = file.path().file_name().unwrap_or_default().to_string_lossy();
    let partner_name = match given {
        LuaFile::Names(_) => file_name.replacen(NAMES_SUFFIX, "", 1),
        _ if file_name.contains("-insts") => {
            file_name.replacen("-insts", &format!("-insts{NAMES_SUFFIX}"), 1)
        }
        _ => file_name.replacen(".lua", &format!("{NAMES_SUFFIX}.lua"), 1),
    };
    let partner = match partner_name == file_name {
        true => None,
        false => file.beside(&partner_name)?.map(|it| it.source().clone()),
    };
    let other = partner.as_deref().map(lua_file).transpose()?.flatten();
    match (given, other, partner) {
        (LuaFile::Instructions(ops), Some(LuaFile::Names(names)), Some(partner)) => {
            table.sources = vec![source.clone(), partner];
            join(&mut table, ops, names);
        }
        (LuaFile::Names(names), Some(LuaFile::Instructions(ops)), Some(partner)) => {
            table.sources = vec![partner, source.clone()];
            join(&mut table, ops, names);
        }
        (_, _, Some(partner)) => {
            let message = format!("this should be the other half of {file_name}, but is not");
            return Err(partner.error(0, message));
        }
        (LuaFile::Instructions(ops), _, None) => {
            table.sources = vec![source.clone()];
            table.coverage.ids = Ids::Unknown;
            table.set_listed_ops(ops);
        }
        (LuaFile::Names(names), _, None) => {
            table.sources = vec![source.clone(); 2];
            table.coverage.definitions = false;
            let op = |(name, id, at)| Op::new(name, Some(id), at, Traits::default());
            table.set_listed_ops(names.into_iter().map(op).collect());
        }
    }
    if matches!(&*file_name, "slang-ir-insts.lua" | "slang-ir-insts-stable-names.lua")
        && let Some(header) = file.beside("slang-ir.h")?
    {
        table.versions = module_versions(header.source(), table.sources.len() as u8)?;
        table.sources.push(header.source().clone());
    }
    Ok(Some(table))
}

fn lua_file(source: &Source) -> Result<Option<LuaFile>> {
    let tokens = tokens(source.text(), Language::Lua);
    let start = Cursor::new(source, &tokens);
    let starts = ["local @ = {", "return {"].map(|pattern| start.after(pattern));
    let Some(mut cursor) = starts.into_iter().flatten().min_by_key(|it| it.peek().start) else {
        return Ok(None);
    };
    let opening = cursor;
    let fields = lua::table(&mut cursor, 1)?;
    // A stray `}` would otherwise end the table early, and lose the rest in silence.
    if [",", "{", "[", "}"].iter().any(|mark| cursor.sees(mark)) {
        return Err(cursor.error("the table has already ended: there is a `}` too many above"));
    }
    let name = |field: &Field<'_>| match (field.key, &field.value) {
        (Some(name), &Value::Number(id @ 0..)) => Ok((name.into(), id as u32, field.token.spot(1))),
        _ => Err(source.error(field.token.start, "expected `[\"NAME\"] = ID`")),
    };
    Ok(Some(match fields.first() {
        None => return Err(opening.error("the table has no ops")),
        Some(Field { key: None, .. }) => LuaFile::Instructions(insts::ops(source, &fields)?),
        Some(_) => LuaFile::Names(fields.iter().map(name).collect::<Result<_>>()?),
    }))
}

/// Gives each op the ID that Lua would, and keeps the lines that give none.
fn join(table: &mut Table, mut ops: Vec<Op>, names: Vec<(String, u32, Spot)>) {
    let ids: HashMap<&str, _> =
        names.iter().map(|(name, id, at)| (&name[..], (*id, *at))).collect();
    for op in &mut ops {
        if let Some(&(id, at)) = ids.get(op.name()) {
            (op.id, op.id_at) = (Some(id), at);
        }
    }
    let defined: HashSet<&str> = ops.iter().map(Op::name).collect();
    for (name, id, at) in &names {
        let kind = match ids[&name[..]] {
            (_, winner) if winner != *at => SlotKind::Shadowed,
            _ if !defined.contains(&name[..]) => SlotKind::Undefined,
            _ => continue,
        };
        table.slots.push(Slot { kind, id: Some(*id), name: name.clone(), at: *at });
    }
    table.set_listed_ops(ops);
}

fn module_versions(header: &Source, file: u8) -> Result<Option<([u64; 2], Spot)>> {
    let tokens = tokens(header.text(), Language::C);
    let find = |name: &str| Cursor::new(header, &tokens).after(&format!("{name} ="));
    let (Some(mut oldest), Some(mut newest)) =
        (find("k_minSupportedModuleVersion"), find("k_maxSupportedModuleVersion"))
    else {
        return Ok(None);
    };
    let at = newest;
    let versions = [oldest.number()?, newest.number()?].map(u64::from);
    if versions[0] > versions[1] {
        return Err(at.error("the newest supported module version is below the oldest"));
    }
    Ok(Some((versions, at.peek().spot(file))))
}
