//! `irmod pack` into a bundle, and `irmod unpack` of one.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::bundles::BaseArg;
use super::context::Context;
use super::exclude::note_passed_over;
use super::format::{Format, write_json};
use super::status::Status;
use super::store::render::{count, size};
use super::{inputs, output, progress};
use crate::bundle::{Bundle, Packed, Packer};
use crate::error::{Error, Result};
use crate::fileset::{Exclude, FileSet};

const EXTENSION: &str = "irb";

/// What `pack` and `unpack` were asked to do.
pub(super) struct Job<'a> {
    pub inputs: &'a [PathBuf],
    pub base: &'a BaseArg,
    pub exclude: Exclude,
    pub output: &'a Path,
}

impl Job<'_> {
    pub fn packs_bundle(&self) -> bool {
        let is_named_so =
            self.output.extension().is_some_and(|it| it.eq_ignore_ascii_case(EXTENSION));
        let is_folder = self.output.is_dir() || output::ends_with_separator(self.output);
        !self.base.paths.is_empty() || is_named_so && !is_folder
    }

    pub fn pack(self, format: Format, context: &Context, out: &mut dyn Write) -> Result<Status> {
        let mut packer = Packer::new(&context.registry).on_progress(progress::on_demand());
        if let Some(base) = context.open_chain(&self.base.paths)? {
            packer = packer.base(base);
        }
        let [input] = self.inputs else {
            return Err(Error::invalid(
                "a bundle is packed from one folder, and several are given",
            ));
        };
        let files = context.file_set(input, &self.exclude.and_path(self.output))?;
        context.check_output(self.output)?;
        let Some(files) = files else {
            context.open(input)?;
            return Err(Error::invalid("a bundle is packed from a folder").in_file(input));
        };
        note_passed_over(files.passed_over());
        if output::is_standard_output(self.output) {
            packer.write_to(&files, &mut std::io::stdout().lock())?;
        } else {
            print(packer.write(&files, self.output)?, format, out)?;
        }
        Ok(Status::Success)
    }

    /// The folder to write, if the inputs are a bundle with its patches, or a stored folder.
    pub fn unpacked<'c>(&self, context: &'c Context) -> Result<Option<FileSet<'c>>> {
        if !self.base.paths.is_empty() || self.inputs.iter().any(Bundle::is_at) {
            let bundle = context.open_chain(self.base.paths.iter().chain(self.inputs))?;
            let files = FileSet::of_bundle(&bundle.expect("there is an input"))?;
            return Ok(Some(files.excluding(&self.exclude)));
        }
        match self.inputs {
            [input] if inputs::reference_in(input).is_some() => {
                context.file_set(input, &self.exclude)
            }
            _ => Ok(None),
        }
    }

    pub fn unpack(&self, files: &FileSet<'_>, context: &Context) -> Result<Status> {
        if output::is_standard_output(self.output) {
            return Err(Error::invalid("a folder cannot go to standard output"));
        }
        note_passed_over(files.passed_over());
        files.write(&context.registry, self.output).map(|()| Status::Success)
    }
}

fn print(packed: Packed, format: Format, out: &mut dyn Write) -> Result<()> {
    let Packed { files, bytes, changes } = packed;
    let mut json = json!({ "files": files, "bytes": bytes });
    let mut line = format!("packed {} in {}", count(files, "file"), size(bytes));
    if let Some(changes) = changes {
        line += ", as a patch:";
        let counts =
            [("added", changes.added), ("changed", changes.changed), ("removed", changes.removed)];
        for (what, count) in counts {
            json[what] = count.into();
            line += &format!(" {count} {what},");
        }
        line.pop();
    }
    match format {
        Format::Json => write_json(out, &json),
        Format::Text => Ok(writeln!(out, "{line}")?),
    }
}
