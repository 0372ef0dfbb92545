//! Makes one table of Slang's two Lua files: the instructions, and their IDs.

use foldhash::{HashMap, HashSet};
use irmod_core::Result;
use irmod_core::schema::model::{Op, Slot, SlotKind, Spot, Traits};
use irmod_core::schema::{Ids, Source, Table};
use irmod_schema::upstream::UpstreamFile;
use irmod_schema::upstream::tokens::{Cursor, Language, Token, tokens, tokens_of_code};

use super::insts;
use super::lua::{self, Field, Value};

/// The number of the stable-names file among a table's sources. The instructions come first.
pub(super) const NAMES_FILE: u8 = 1;

/// What turns the name of the instructions' file into that of their IDs' file.
const NAMES_SUFFIX: &str = "-stable-names";

/// One of the two Lua files.
enum LuaFile {
    Instructions(Vec<Op>),
    /// Every line, even if a later one has the same name.
    Names(Vec<(String, u32, Spot)>),
}

/// `table`, filled from `file` and from its other half, if `file` is one of the two.
pub(super) fn read(file: &UpstreamFile<'_>, mut table: Table) -> Result<Option<Table>> {
    let source = file.source();
    let Some(given) = lua_file(source)? else { return Ok(None) };
    let file_name = file.path().file_name().unwrap_or_default().to_string_lossy();
    let partner_name = partner_name(&file_name, &given);
    let partner = if partner_name == file_name { None } else { file.beside(&partner_name)? };

    if let Some(partner) = partner.as_ref().map(UpstreamFile::source) {
        match (given, lua_file(partner)?) {
            (LuaFile::Instructions(ops), Some(LuaFile::Names(names))) => {
                table.sources = vec![source.clone(), partner.clone()];
                join(&mut table, ops, names);
            }
            (LuaFile::Names(names), Some(LuaFile::Instructions(ops))) => {
                table.sources = vec![partner.clone(), source.clone()];
                join(&mut table, ops, names);
            }
            _ => {
                let message = format!("this should be the other half of {file_name}, but is not");
                return Err(partner.error(0, message));
            }
        }
    } else {
        fill_from_one_half(&mut table, given, file);
    }
    let has_own_name =
        matches!(&*file_name, "slang-ir-insts.lua" | "slang-ir-insts-stable-names.lua");
    if has_own_name && let Some(header) = file.beside("slang-ir.h")? {
        table.versions = module_versions(header.source(), table.sources.len() as u8)?;
        table.sources.push(header.source().clone());
    }
    Ok(Some(table))
}

/// Only a partner by name counts: a saved copy of old IDs must not meet today's instructions.
fn partner_name(file_name: &str, given: &LuaFile) -> String {
    match given {
        LuaFile::Names(_) => file_name.replacen(NAMES_SUFFIX, "", 1),
        LuaFile::Instructions(_) if file_name.contains("-insts") => {
            file_name.replacen("-insts", &format!("-insts{NAMES_SUFFIX}"), 1)
        }
        LuaFile::Instructions(_) => file_name.replacen(".lua", &format!("{NAMES_SUFFIX}.lua"), 1),
    }
}

fn fill_from_one_half(table: &mut Table, half: LuaFile, file: &UpstreamFile<'_>) {
    match half {
        LuaFile::Instructions(ops) => {
            table.sources = vec![file.source().clone()];
            table.coverage.ids = Ids::Unknown;
            table.set_listed_ops(ops);
        }
        LuaFile::Names(names) => {
            // It stands in for the instructions too, so that it is still at `NAMES_FILE`.
            table.sources = vec![file.source().clone(); 2];
            table.coverage.definitions = false;
            let op = |(name, id, at)| Op::new(name, Some(id), at, Traits::default());
            table.set_listed_ops(names.into_iter().map(op).collect());
        }
    }
}

fn lua_file(source: &Source) -> Result<Option<LuaFile>> {
    let tokens = tokens(source.text(), Language::Lua, 0);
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
        (Some(name), &Value::Number(id @ 0..)) => {
            Ok((name.into(), id as u32, Token { file: NAMES_FILE, ..field.token }.spot()))
        }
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
    let tokens = tokens_of_code(header.text(), file);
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
    Ok(Some((versions, at.peek().spot())))
}
