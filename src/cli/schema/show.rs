//! `irmod schema show`.

use std::ffi::OsString;
use std::io::Write;

use serde_json::{Value, json};

use crate::cli::context::Context;
use crate::cli::diff::TableArgs;
use crate::cli::format::{Format, write_json};
use crate::dialects::upstream::Input;
use crate::error::{Result, plain};
use crate::schema::{Availability, EnumDef, OpDef, OperandDef, Quantifier, Schema};

/// Print the ops of a table, or all that is known of some
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  irmod schema show slang@2025.19.1
  irmod schema show slang@latest constexprAdd
  irmod schema show dxil@1.8.2505 222 --format json")]
pub(super) struct Args {
    /// Any table that `irmod diff` takes
    table: OsString,
    /// Names or IDs of ops, to print in full and with their history
    #[arg(value_name = "OP")]
    shown: Vec<String>,
    /// How to print them
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    reading: TableArgs,
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<()> {
    let input = args.reading.project(&context.registry)?.open(&args.table)?;
    let table = input.table();
    let find = |name: &String| {
        name.parse().ok().and_then(|id| table.by_id(id)).map_or_else(|| table.op(name), Ok)
    };
    let mut ops = args.shown.iter().map(find).collect::<Result<Vec<_>>>()?;
    if ops.is_empty() {
        ops.extend(table.ops());
        ops.sort_by_key(|op| op.id().unwrap_or(u32::MAX));
    }
    match args.format {
        Format::Json => write_json(out, &table_json(&input, &ops, args.shown.is_empty())),
        Format::Text if args.shown.is_empty() => overview(&input, &ops, out),
        Format::Text => ops.iter().try_for_each(|op| in_full(op, input.history(), out)),
    }
}

fn overview(input: &Input, ops: &[&OpDef], out: &mut dyn Write) -> Result<()> {
    let table = input.table();
    write!(out, "{}: {} ops", plain(input.name()), ops.len())?;
    if !table.flaws.is_empty() {
        write!(out, ", {} syntax errors that `irmod schema lint` lists", table.flaws.len())?;
    }
    if let Some(versions) = input.module_versions() {
        write!(out, ", module versions {} to {}", versions.start(), versions.end())?;
    }
    writeln!(out)?;
    input.assumed().iter().try_for_each(|what| writeln!(out, "assumed: {}", plain(what)))?;
    let number = |id: Option<u32>| id.map(|id| id.to_string()).unwrap_or_default();
    let width = number(ops.iter().filter_map(|op| op.id()).max()).len();
    for op in ops {
        let mut line = format!("{:>width$}  {}({})", number(op.id()), op.name(), operands(op));
        line.extend(op.result().map(|result| format!(" -> {result}")));
        line.extend(op.version_range().map(|range| format!(", from {range}")));
        line.extend(op.flags().iter().map(|flag| format!(" [{flag}]")));
        writeln!(out, "{}", plain(&line))?;
    }
    table
        .reserved()
        .try_for_each(|(id, name)| writeln!(out, "{id:>width$}  reserved, as {}", plain(name)))?;
    Ok(())
}

fn operands(op: &OpDef) -> String {
    op.operands().iter().map(OperandDef::to_string).collect::<Vec<_>>().join(", ")
}

fn in_full(op: &OpDef, schema: &Schema, out: &mut dyn Write) -> Result<()> {
    let text = |value: Option<&str>| value.unwrap_or_default().to_owned();
    let availability = op.availability();
    let overloads: Vec<_> = op.overloads().iter().map(|types| types.join(", ")).collect();
    let fields = [
        ("stable name", op.stable_name().to_owned()),
        ("id", op.id().map(|id| id.to_string()).unwrap_or_default()),
        ("revision", op.revision().to_string()),
        ("aliases", op.aliases().join(", ")),
        ("struct", text(op.struct_name())),
        ("class", text(op.class())),
        ("flags", op.flags().join(", ")),
        ("operands", operands(op)),
        ("result", text(op.result())),
        ("parents", op.parents().join(", ")),
        ("overloads", overloads.join("; ")),
        ("stages", op.stages().join(", ")),
        ("version", availability.version.map(|it| it.to_string()).unwrap_or_default()),
        ("last version", availability.last_version.map(|it| it.to_string()).unwrap_or_default()),
        ("version range", op.version_range().map(|it| it.to_string()).unwrap_or_default()),
        ("extensions", availability.extensions.join(", ")),
        ("capabilities", availability.capabilities.join(", ")),
        ("doc", text(op.doc())),
    ];
    writeln!(out, "{}", plain(op.name()))?;
    for (label, value) in fields.iter().filter(|(_, value)| !value.is_empty()) {
        writeln!(out, "  {label:13} {}", plain(value))?;
    }
    for (index, (release, change)) in schema.changes_to(op.stable_name()).enumerate() {
        let label = if index == 0 { "history" } else { "" };
        writeln!(out, "  {label:13} {}: {}", release.name(), plain(&change))?;
    }
    Ok(())
}

fn table_json(input: &Input, ops: &[&OpDef], whole: bool) -> Value {
    let table = input.table();
    let mut json = json!({
        "dialect": table.dialect(),
        "release": Some(table.release()).filter(|release| !release.is_empty()),
        "module_versions": input.module_versions().map(|it| [*it.start(), *it.end()]),
        "assumed": input.assumed(),
        "ops": ops.iter().map(|op| op_json(op)).collect::<Value>(),
    });
    if whole {
        json["reserved"] = table.reserved().map(slot_json).collect();
        json["undefined"] = table.undefined().map(slot_json).collect();
        json["enums"] = table.enumerations().map(enum_json).collect();
    }
    json
}

fn slot_json((id, name): (u32, &str)) -> Value {
    json!({ "id": id, "name": name })
}

fn op_json(op: &OpDef) -> Value {
    let json = json!({
        "name": op.name(),
        "stable_name": op.stable_name(),
        "id": op.id(),
        "revision": op.revision(),
        "aliases": op.aliases(),
        "struct": op.struct_name(),
        "class": op.class(),
        "flags": op.flags(),
        "operands": operands_json(op.operands()),
        "result": op.result(),
        "parents": op.parents(),
        "overloads": op.overloads(),
        "stages": op.stages(),
        "version_range": op.version_range().map(|range| range.to_string()),
    });
    with_availability(json, op.availability())
}

fn enum_json(enumeration: &EnumDef) -> Value {
    let enumerants = enumeration.enumerants().iter().map(|it| {
        let parameters = operands_json(it.parameters());
        let json = json!({ "name": it.name(), "value": it.value(), "aliases": it.aliases(), "parameters": parameters });
        with_availability(json, it.availability())
    });
    let enumerants: Value = enumerants.collect();
    json!({ "kind": enumeration.kind(), "bits": enumeration.is_bits(), "enumerants": enumerants })
}

fn operands_json(operands: &[OperandDef]) -> Value {
    let operand = |it: &OperandDef| {
        let quantifier = match it.quantifier() {
            Quantifier::One => "one",
            Quantifier::Optional => "optional",
            Quantifier::Variadic => "variadic",
        };
        json!({ "name": it.name(), "kind": it.kind(), "quantifier": quantifier })
    };
    operands.iter().map(operand).collect()
}

fn with_availability(mut json: Value, availability: &Availability) -> Value {
    json["version"] = availability.version.map(|it| it.to_string()).into();
    json["last_version"] = availability.last_version.map(|it| it.to_string()).into();
    json["extensions"] = availability.extensions.clone().into();
    json["capabilities"] = availability.capabilities.clone().into();
    json
}
