//! The table of changed modules that leads a comparison of folders.

use std::io::{self, Write};

use crate::compat::module::{InterfaceChange, ModuleChange, Size};
use crate::error::plain;

type Row = [String; 4];

const HEADINGS: [&str; 4] = ["Bytes", "Instructions", "Interface", "Module"];

/// A row for each module, and for more than one their sum. `name` makes a module's name safe.
fn rows(modules: &[ModuleChange], name: fn(&str) -> String) -> Vec<Row> {
    let row = |it: &ModuleChange| {
        let [bytes, instructions] = sizes([it.before, it.after]);
        [bytes, instructions, interface(it), name(&it.name)]
    };
    let mut rows: Vec<_> = modules.iter().map(row).collect();
    if modules.len() > 1 {
        let before = modules.iter().filter_map(|it| it.before).sum();
        let after = modules.iter().filter_map(|it| it.after).sum();
        let [bytes, instructions] = sizes([Some(before), Some(after)]);
        let changed =
            modules.iter().filter(|it| it.interface != Some(InterfaceChange::Unchanged)).count();
        rows.push([
            bytes,
            instructions,
            format!("{changed} changed"),
            format!("{} modules", modules.len()),
        ]);
    }
    rows
}

fn sizes(sides: [Option<Size>; 2]) -> [String; 2] {
    let cell = |figure: fn(Size) -> u64| {
        let [before, after] =
            sides.map(|it| it.map_or("none".to_owned(), |it| figure(it).to_string()));
        format!("{before} -> {after}")
    };
    [cell(|it| it.bytes), cell(|it| it.instructions)]
}

fn interface(module: &ModuleChange) -> String {
    match (module.interface, module.before) {
        (Some(change), _) => change.to_string(),
        (None, Some(_)) => "removed".to_owned(),
        (None, None) => "added".to_owned(),
    }
}

pub(super) fn print_text(modules: &[ModuleChange], out: &mut dyn Write) -> io::Result<()> {
    if modules.is_empty() {
        return Ok(());
    }
    let mut rows = rows(modules, |name| plain(name).into());
    rows.insert(0, HEADINGS.map(str::to_owned));
    let [a, b, c] =
        [0, 1, 2].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    for [bytes, instructions, interface, name] in rows {
        writeln!(out, "{bytes:>a$}  {instructions:>b$}  {interface:<c$}  {name}")?;
    }
    writeln!(out)
}

pub(super) fn print_markdown(modules: &[ModuleChange], out: &mut dyn Write) -> io::Result<()> {
    if modules.is_empty() {
        return Ok(());
    }
    writeln!(out, "| {} |\n|--:|--:|---|---|", HEADINGS.join(" | "))?;
    for row in rows(modules, super::markdown::code) {
        writeln!(out, "| {} |", row.join(" | "))?;
    }
    writeln!(out)
}
