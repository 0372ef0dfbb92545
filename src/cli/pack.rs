//! `irmod pack` and `irmod unpack`.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::context::Context;
use super::inputs;
use super::output;
use super::status::Status;
use crate::dialects::{Form, InputFile};
use crate::error::{Error, InFile, Result};
use crate::format::Encoding;
use crate::module::Module;

/// Convert modules to .irm files
#[derive(clap::Args)]
#[command(after_help = "Examples:
  irmod pack lighting.slang-module -o lighting.irm
  irmod pack shaders/ -o packed/ --compress")]
pub(super) struct PackArgs {
    #[command(flatten)]
    paths: Paths,
    /// Write the compressed form, which is smaller but is not read in place
    #[arg(long)]
    compress: bool,
}

/// Convert modules back to their native files, byte for byte
#[derive(clap::Args)]
#[command(after_help = "Example:
  irmod unpack lighting.irm -o lighting.slang-module")]
pub(super) struct UnpackArgs {
    #[command(flatten)]
    paths: Paths,
}

#[derive(clap::Args)]
struct Paths {
    /// Modules, or folders to search for them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The file to write, or the folder if there are several
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub(super) fn pack(args: PackArgs, context: &Context, out: &mut dyn Write) -> Result<Status> {
    let encoding = if args.compress { Encoding::Compressed } else { Encoding::Plain };
    let rename =
        |path: &Path| without_own_extension(path).with_added_extension(Form::IRM_EXTENSION);
    let inputs = inputs::expand(&context.registry, &args.paths.files)?;
    convert(&args.paths, inputs, context, out, rename, |module| {
        context.registry.to_irm(module, encoding)
    })
}

pub(super) fn unpack(args: UnpackArgs, context: &Context, out: &mut dyn Write) -> Result<Status> {
    let mut inputs = inputs::expand(&context.registry, &args.paths.files)?;
    // Packing a folder into itself leaves each native file beside its .irm.
    let packed = inputs.iter().filter(|input| has_own_extension(&input.path));
    let beside: HashSet<_> = packed.map(|input| without_own_extension(&input.path)).collect();
    inputs.retain(|input| !beside.contains(&input.path));
    convert(&args.paths, inputs, context, out, without_own_extension, |module| {
        context.registry.to_native(module)
    })
}

fn has_own_extension(path: &Path) -> bool {
    Form::by_extension(path).is_some()
}

fn without_own_extension(path: &Path) -> PathBuf {
    if has_own_extension(path) { path.with_extension("") } else { path.to_owned() }
}

fn convert(
    paths: &Paths,
    mut inputs: Vec<InputFile>,
    context: &Context,
    out: &mut dyn Write,
    rename: impl Fn(&Path) -> PathBuf + Sync,
    encode: impl Fn(&Module) -> Result<Vec<u8>> + Sync,
) -> Result<Status> {
    let to_folder = paths.files.len() > 1
        || paths.files[0].is_dir()
        || paths.output.is_dir()
        || paths.output.to_string_lossy().ends_with(std::path::is_separator);
    if to_folder && output::is_standard_output(&paths.output) {
        return Err(Error::invalid("only one module can go to standard output"));
    }
    let target = |input: &InputFile| match to_folder {
        true => paths.output.join(rename(&input.relative)),
        false => paths.output.clone(),
    };
    leave_out_earlier_outputs(&mut inputs, paths, &target);
    let mut sources = HashMap::new();
    for input in &inputs {
        if let Some(other) = sources.insert(as_the_system_sees(target(input)), &input.path) {
            let (first, second) = (other.display(), input.path.display());
            let message = format_args!("both {first} and {second} would be written here");
            return Err(Error::invalid(message).in_file(target(input)));
        }
    }
    let job = |input: &InputFile| {
        let (bytes, target) = (encode(&context.open(&input.path)?)?, target(input));
        if let Some(folder) = target.parent().filter(|_| to_folder) {
            context.check_output(folder)?;
            fs::create_dir_all(folder).in_file(folder)?;
        }
        context.write(&target, &bytes)
    };
    inputs::for_each(&inputs, out, job, |_, _, _| Ok(Status::Success))
}

/// The usual volumes of Windows and macOS ignore case.
fn as_the_system_sees(path: PathBuf) -> PathBuf {
    match cfg!(any(windows, target_os = "macos")) {
        true => path.to_string_lossy().to_lowercase().into(),
        false => path,
    }
}

/// Lets a command whose output lies among its inputs be run again.
fn leave_out_earlier_outputs(
    inputs: &mut Vec<InputFile>,
    paths: &Paths,
    target: &impl Fn(&InputFile) -> PathBuf,
) {
    let Ok(output) = paths.output.canonicalize() else { return };
    let holds_output =
        |path: &PathBuf| path.canonicalize().is_ok_and(|path| output.starts_with(path));
    if !output.is_dir() || !paths.files.iter().any(holds_output) {
        return;
    }
    let real = |path: &Path| path.canonicalize().ok();
    let moves = inputs.iter().map(|input| (real(&input.path), real(&target(input))));
    let outputs: HashSet<_> =
        moves.filter(|(from, to)| from != to).filter_map(|(_, to)| to).collect();
    inputs.retain(|input| real(&input.path).is_none_or(|path| !outputs.contains(&path)));
}
