//! `irmod info`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::bundles::BaseArg;
use super::context::Context;
use super::exclude::ExcludeArg;
use super::format::{Format, write_json};
use super::inputs;
use super::status::Status;
use crate::bundle::{Bundle, Outline};
use crate::dialects::{FileSummary, InputFile, OpUse};
use crate::error::{Result, plain};
use crate::module::VersionFit;

/// Show a module's dialect, versions, digest, sizes, ops and interface
#[derive(clap::Args)]
#[command(after_help = "Example:
  irmod info lighting.irm --as slang@2025.19.1")]
pub(super) struct Args {
    /// Modules, or folders and bundles to search for them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    exclude: ExcludeArg,
    #[command(flatten)]
    base: BaseArg,
    /// Read as this release does, in place of the module's own
    #[arg(long = "as", value_name = "RELEASE")]
    reader: Option<String>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub(super) fn run(args: Args, context: &Context, out: &mut dyn Write) -> Result<Status> {
    let reader = args.reader.map(|release| context.registry.table(&release)).transpose()?;
    context.open_chain(&args.base.paths)?;
    let [arguments, lone_patches] = context.without_lone_patches(&args.files);
    let mut is_first = true;
    let mut separate = |out: &mut dyn Write| match std::mem::take(&mut is_first) {
        true => Ok(()),
        false => writeln!(out),
    };
    for path in args.files.iter().filter(|path| Bundle::is_at(path)) {
        let outline = Outline::read(path)?;
        match args.format {
            Format::Text => separate(out).and_then(|()| print_outline(path, &outline, out))?,
            Format::Json if lone_patches.contains(path) => {
                let file = path.display().to_string();
                write_json(out, &PatchSummary { file, form: "patch", outline })?;
            }
            // As for a folder, there is an object for each module.
            Format::Json => {}
        }
    }
    out.flush()?;
    let files = context.inputs(&arguments, &args.exclude.parse()?)?;
    let job = |input: &InputFile| {
        let (module, form) = context.identify_input(&files, input)?;
        let mut summary = context.registry.summarize_opened(&input.path, form, &module, reader)?;
        // Without its dialect, a stored module has no native file to measure.
        if let Some(bytes) = files.held(input).and_then(|file| file.bytes(&context.registry).ok()) {
            summary.bytes = Some(bytes.len() as u64);
        }
        Ok(summary)
    };
    inputs::for_each(files.modules(), out, job, |_, result, out| {
        match (result, args.format) {
            (Ok(report), Format::Json) => write_json(out, &report)?,
            (Ok(report), Format::Text) => separate(out).and_then(|()| print(&report, out))?,
            (Err(_), _) => {}
        }
        Ok(Status::Success)
    })
}

#[derive(serde::Serialize)]
struct PatchSummary {
    file: String,
    form: &'static str,
    #[serde(flatten)]
    outline: Outline,
}

fn print_outline(path: &Path, outline: &Outline, out: &mut dyn Write) -> io::Result<()> {
    let form = if outline.base.is_some() { "patch" } else { "bundle" };
    let rows = [
        ("form", Some(format!("{form}, {} bytes", outline.bytes))),
        ("names", Some(outline.names.to_string())),
        ("fingerprint", outline.fingerprint.map(|it| it.to_string())),
        ("base", outline.base.map(|it| it.to_string())),
    ];
    print_rows(&path.display().to_string(), &rows, out)
}

fn print_rows(file: &str, rows: &[(&str, Option<String>)], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", plain(file))?;
    for (label, value) in rows {
        if let Some(value) = value {
            writeln!(out, "  {label:<16}{}", plain(value))?;
        }
    }
    Ok(())
}

fn print(report: &FileSummary, out: &mut dyn Write) -> io::Result<()> {
    let FileSummary { file, form, bytes, module: summary, interface } = report;
    let form = match bytes {
        Some(bytes) => format!("{}, {bytes} bytes", form.name()),
        None => form.name().to_owned(),
    };
    let header = &summary.header;
    let version = header.version.map(|version| match summary.version_fit {
        VersionFit::Within => version.to_string(),
        VersionFit::Below => format!("{version} (older than the reader supports)"),
        VersionFit::Above => format!("{version} (newer than the reader knows)"),
    });
    let no_schema = || "nothing: give the dialect's schema with --schema".to_owned();
    let rows = [
        ("dialect", Some(header.dialect.clone())),
        ("name", header.name.clone()),
        ("release", header.release.clone()),
        ("producer", header.producer.clone().filter(|_| header.producer != header.release)),
        ("module version", version),
        ("digest", Some(summary.digest.to_string())),
        ("form", Some(form)),
        ("attachments", Some(summary.attachments.join(", ")).filter(|names| !names.is_empty())),
        ("read as", Some(summary.reader.clone().unwrap_or_else(no_schema))),
        ("instructions", Some(summary.instructions.to_string())),
        ("unrecognized", Some(summary.unrecognized.to_string())),
    ];
    print_rows(file, &rows, out)?;
    writeln!(out, "\n  {:>9} {:>6}  op", "count", "id")?;
    for op in &summary.ops {
        let id = op.id.map_or("-".to_owned(), |id| id.to_string());
        let name = plain(op.name.as_deref().unwrap_or("(no name)"));
        let signature = op.signature.as_deref().map(|it| format!("({})", plain(it)));
        let signature = signature.unwrap_or_default();
        writeln!(out, "  {:>9} {id:>6}  {name}{signature}{}", op.count, remark(op))?;
    }
    if let Some(interface) = interface.as_ref().filter(|interface| !interface.is_empty()) {
        writeln!(out)?;
        interface.to_string().lines().try_for_each(|line| writeln!(out, "  {line}"))?;
    }
    Ok(())
}

fn remark(op: &OpUse) -> String {
    match (op.recognized, &op.first_release, op.reader_id) {
        (false, Some(release), _) => format!("  [unrecognized; first in {release}]"),
        (false, None, _) => "  [unrecognized]".to_owned(),
        (true, _, Some(id)) if op.id != Some(id) => format!("  [the reader's ID is {id}]"),
        (true, ..) => String::new(),
    }
}
