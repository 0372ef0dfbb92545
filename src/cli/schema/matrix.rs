//! `irmod schema matrix`: one page that shows which release reads which.

use std::ffi::OsString;
use std::hash::Hash;
use std::path::PathBuf;

use foldhash::HashMap;
use serde::Serialize;
use serde_json::json;

use super::named::named_schema;
use crate::cli::context::Context;
use crate::compat::Files;
use crate::compat::table::reading;
use crate::dialects::upstream::{KnownDialects, TableImporter};
use crate::error::{Error, Result};
use crate::schema::Schema;
use crate::{Registry, limits};

const PAGE: &str = include_str!("matrix.html");
const DATA_MARK: &str = "__DATA__";

/// Write a page with a grid of which release reads the modules of which
#[derive(clap::Args)]
#[command(after_help = "Example:\n  irmod schema matrix slang -o slang.html")]
pub(super) struct Args {
    /// A dialect or a schema file
    dialect: OsString,
    /// The HTML file, which needs no other
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

#[derive(PartialEq, Eq, Hash, Serialize)]
struct Reason {
    rule: &'static str,
    message: String,
    native: bool,
    irm: bool,
}

/// Numbers distinct values: most reasons, and most lists of them, recur in many cells.
struct Pool<T>(HashMap<T, usize>);

impl<T: Eq + Hash> Pool<T> {
    fn number(&mut self, value: T) -> usize {
        let next = self.0.len();
        *self.0.entry(value).or_insert(next)
    }

    fn into_values(self) -> Vec<T> {
        let mut numbered: Vec<_> = self.0.into_iter().collect();
        numbered.sort_unstable_by_key(|(_, number)| *number);
        numbered.into_iter().map(|(value, _)| value).collect()
    }
}

pub(super) fn run(args: Args, context: &Context) -> Result<()> {
    let schema = named_schema(&args.dialect, context)?;
    if schema.releases().len() == 0 {
        let message = "the schema has no release yet: `irmod schema release` makes one";
        return Err(Error::invalid(message).in_file(&args.dialect));
    }
    limits::check("releases in a matrix", schema.releases().len() as u64, limits::MATRIX_RELEASES)?;
    // Only `<` can end the script element that holds the data.
    let page = PAGE.replacen(
        DATA_MARK,
        &data(&schema, &context.registry).to_string().replace('<', "\\u003c"),
        1,
    );
    context.write(&args.output, page.as_bytes())
}

fn data(schema: &Schema, registry: &Registry) -> serde_json::Value {
    let (mut reasons, mut lists) = (Pool(HashMap::default()), Pool(HashMap::default()));
    let mut cells = Vec::new();
    for writer in schema.releases() {
        for reader in schema.releases() {
            let cell = reading(writer, reader, registry);
            let list = cell.reasons.into_iter().map(|finding| {
                let Files { native, irm, .. } = finding.breaks.old_modules_in_new_reader;
                let message = finding.message;
                reasons.number(Reason { rule: finding.rule.id(), message, native, irm })
            });
            cells.push((cell.native, cell.irm, lists.number(list.collect::<Vec<_>>())));
        }
    }
    let releases = schema.releases().map(|release| {
        let versions = release.table().module_versions().map(|it| [*it.start(), *it.end()]);
        json!({ "name": release.name(), "preview": release.is_preview(), "versions": versions })
    });
    let importer = registry.importer(schema.dialect());
    json!({
        "dialect": schema.dialect(),
        "dotted": importer.is_some_and(TableImporter::has_dotted_versions),
        "caveat": importer.and_then(TableImporter::reading_caveat),
        "native": schema.latest().ops().iter().any(|op| op.id().is_some()),
        "releases": releases.collect::<Vec<_>>(),
        "cells": cells,
        "lists": lists.into_values(),
        "reasons": reasons.into_values(),
    })
}
