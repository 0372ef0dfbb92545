//! `irmod pack` and `irmod unpack`.

use std::io::Write;
use std::path::PathBuf;

use super::bundles::BaseArg;
use super::context::Context;
use super::exclude::ExcludeArg;
use super::format::Format;
use super::inputs;
use super::output;
use super::pack_bundle::Job;
use super::status::Status;
use crate::dialects::{Conversion, FolderPlan, InputFile};
use crate::error::{Error, Result};
use crate::format::Encoding;

/// Convert modules to .irm files, or a folder to a bundle (-o X.irb) or a patch (--base)
#[derive(clap::Args)]
#[command(after_help = "Examples:
  irmod pack lighting.slang-module -o lighting.irm
  irmod pack shaders/ -o packed/ --compress
  irmod pack build/ -o v1.irb --exclude '*.pdb'
  irmod pack build/ -o v2.irb --base v1.irb")]
pub(super) struct PackArgs {
    #[command(flatten)]
    paths: Paths,
    /// Write the compressed form, which is smaller but is not read in place
    #[arg(long)]
    compress: bool,
    /// How to print the report on a bundle
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// Convert modules back to their native files, or a bundle to its folder, byte for byte
#[derive(clap::Args)]
#[command(after_help = "Examples:
  irmod unpack lighting.irm -o lighting.slang-module
  irmod unpack v2.irb --base v1.irb -o build/

A bundle's folder replaces one that irmod wrote before. A folder that holds any other file is refused.")]
pub(super) struct UnpackArgs {
    #[command(flatten)]
    paths: Paths,
}

#[derive(clap::Args)]
struct Paths {
    /// Modules, or folders and bundles to search for them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    exclude: ExcludeArg,
    #[command(flatten)]
    base: BaseArg,
    /// The file to write, or the folder if there are several; a name that ends in .irb is a bundle
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

pub(super) fn pack(args: PackArgs, context: &Context, out: &mut dyn Write) -> Result<Status> {
    let job = args.paths.job()?;
    if job.packs_bundle() {
        return job.pack(args.format, context, out);
    }
    let encoding = if args.compress { Encoding::Compressed } else { Encoding::Plain };
    convert(Conversion::Pack(encoding), &args.paths, context, out)
}

pub(super) fn unpack(args: UnpackArgs, context: &Context, out: &mut dyn Write) -> Result<Status> {
    let job = args.paths.job()?;
    match job.unpacked(context)? {
        Some(files) => job.unpack(&files, context),
        None => convert(Conversion::Unpack, &args.paths, context, out),
    }
}

impl Paths {
    fn job(&self) -> Result<Job<'_>> {
        let exclude = self.exclude.parse()?;
        Ok(Job { inputs: &self.files, base: &self.base, exclude, output: &self.output })
    }

    fn output_is_folder(&self) -> bool {
        self.files.len() > 1
            || self.files[0].is_dir()
            || self.output.is_dir()
            || output::ends_with_separator(&self.output)
    }
}

fn convert(
    conversion: Conversion,
    paths: &Paths,
    context: &Context,
    out: &mut dyn Write,
) -> Result<Status> {
    let registry = &context.registry;
    let files = context.inputs(&paths.files, &paths.exclude.parse()?)?;
    let is_held = |input| files.held(input).is_some();
    if !paths.output_is_folder() && !files.modules().iter().any(is_held) {
        let job = |input: &InputFile| {
            let bytes = registry.encode(&context.open_input(&files, input)?, conversion.form())?;
            context.write(&paths.output, &bytes)
        };
        return inputs::for_each(files.modules(), out, job, |_, _, _| Ok(Status::Success));
    }

    if output::is_standard_output(&paths.output) {
        return Err(Error::invalid("only one module can go to standard output"));
    }
    let plan = FolderPlan::new(conversion, &paths.files, files.modules().to_vec(), &paths.output)?;
    let job = |input: &InputFile| {
        let module = context.open_input(&files, input)?;
        context.check_outside_open_store(&plan.target(input))?;
        plan.write(registry, input, &module)
    };
    inputs::for_each(plan.inputs(), out, job, |_, _, _| Ok(Status::Success))
}
