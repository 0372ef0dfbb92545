//! SPIR-V in TableGen. Drafts have mistakes, so each becomes a finding.

use irmod_core::Result;
use irmod_core::schema::model::{Op, Traits};
use irmod_core::schema::{Flaw, Table};
use irmod_schema::upstream::UpstreamFile;
use irmod_schema::upstream::forms::tablegen::{self, Mistake, Record};
use irmod_schema::upstream::forms::{Arena, Files};
use irmod_schema::upstream::tokens::Language;

pub(super) fn is_tablegen(text: &str) -> bool {
    let mut definitions = text.lines().filter_map(|line| line.trim_start().strip_prefix("def "));
    definitions.any(|rest| rest.split_whitespace().next().and_then(op_name).is_some())
}

pub(super) fn read(file: &UpstreamFile<'_>, table: &mut Table) -> Result<()> {
    let arena = Arena::new();
    let mut files = Files::new(file, Language::TableGen, &arena);
    let records = tablegen::parse(&mut files, &[])?;
    let op = |def: &Record<'_>| {
        let (name, id) = (op_name(def.name.text)?, records.literal_opcode(def));
        Some(Op::new(name, id, def.name.spot(), Traits::default()))
    };
    table.set_listed_ops(records.defs.iter().filter_map(op).collect());
    let flaw = |Mistake { def, at, message }| Flaw {
        op: def.and_then(op_name).map(str::to_owned),
        message,
        at: at.spot(),
    };
    table.flaws = records.mistakes.into_iter().map(flaw).collect();
    table.sources = files.sources();
    Ok(())
}

/// `OpNop`, from `OpNop` or `inst_OpNop`.
fn op_name(def: &str) -> Option<&str> {
    let name = def.split_once("_Op").map_or(def, |(prefix, _)| &def[prefix.len() + 1..]);
    name.strip_prefix("Op")?.starts_with(|c: char| c.is_ascii_uppercase()).then_some(name)
}
