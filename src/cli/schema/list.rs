//! `irmod schema list`.

use std::ffi::OsString;
use std::io::Write;

use serde::Serialize;

use super::named::named_schema;
use crate::cli::context::Context;
use crate::cli::format::{Format, write_json};
use crate::error::Result;
use crate::schema::{Release, Schema, Table};

/// List the releases of every dialect, or of one
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  irmod schema list\n  irmod schema list dxil --format json")]
pub(super) struct Args {
    /// A dialect or a schema file
    dialect: Option<OsString>,
    /// JSON is one object a line
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Row<'a> {
    dialect: &'a str,
    release: &'a str,
    tag: Option<&'a str>,
    after: Option<&'a str>,
    preview: bool,
    latest: bool,
    ops: usize,
    module_versions: Option<[u64; 2]>,
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<()> {
    let registry = &context.registry;
    let schemas = match &args.dialect {
        Some(dialect) => vec![named_schema(dialect, context)?],
        None => {
            registry.dialects().map(|it| registry.schema(it).cloned()).collect::<Result<_>>()?
        }
    };
    let rows: Vec<Row<'_>> = schemas.iter().flat_map(rows).collect();
    let width = rows.iter().map(|row| row.dialect.len() + 1 + row.release.len()).max().unwrap_or(0);
    for row in rows {
        if args.format == Format::Json {
            write_json(out, &row)?;
            continue;
        }
        write!(out, "{:width$}  {:4} ops", format!("{}@{}", row.dialect, row.release), row.ops)?;
        if let Some([oldest, newest]) = row.module_versions {
            write!(out, "  module versions {oldest} to {newest}")?;
        }
        match (row.preview, row.after) {
            (true, Some(parent)) => write!(out, "  preview, after {parent}")?,
            (true, None) => write!(out, "  preview")?,
            (false, _) => {}
        }
        writeln!(out, "{}", if row.latest { "  latest" } else { "" })?;
    }
    Ok(())
}

fn rows<'a>(schema: &'a Schema) -> Vec<Row<'a>> {
    let latest = schema.latest();
    let row = |table: &'a Table, release: Option<Release<'a>>| Row {
        dialect: table.dialect(),
        release: table.release(),
        tag: release.and_then(Release::tag),
        after: release.and_then(Release::parent).map(Release::name),
        preview: release.is_some_and(Release::is_preview),
        latest: table.release() == latest.release(),
        ops: table.ops().len(),
        module_versions: table.module_versions().map(|it| [*it.start(), *it.end()]),
    };
    let mut rows: Vec<_> = schema.releases().map(|it| row(it.table(), Some(it))).collect();
    if !rows.iter().any(|row| row.latest) {
        rows.push(row(latest, None));
    }
    rows
}
