//! The command lines of the known compilers. Only listed options are accepted: any other might
//! read or write a file that irmod would miss.

mod command_line;
mod dxc;
mod glslang;
mod glslc;
mod slangc;
mod spirv_opt;

use std::path::{Path, PathBuf};

use super::compiler::Compiler;
use super::job::Job;
use super::run::Run;
use crate::error::{Error, Result};
use command_line::CommandLine;

type Parser = fn(&mut CommandLine<'_>) -> Result<()>;

static KNOWN: [(&Compiler, Parser); 5] = [
    (&slangc::COMPILER, slangc::parse),
    (&glslc::COMPILER, glslc::parse),
    (&glslang::COMPILER, glslang::parse),
    (&dxc::COMPILER, dxc::parse),
    (&spirv_opt::COMPILER, spirv_opt::parse),
];

pub(super) fn all() -> impl Iterator<Item = &'static Compiler> {
    KNOWN.iter().map(|&(compiler, _)| compiler)
}

/// The compiler whose name the file at `path` has.
pub(super) fn named(path: &Path) -> Option<&'static Compiler> {
    all().find(|compiler| compiler.is_named_by(path))
}

/// `own_folders` are the folder of the compiler's program, and those of its standard modules.
pub(super) fn job(
    compiler: &'static Compiler,
    run: &Run,
    own_folders: Vec<PathBuf>,
) -> Result<Job> {
    let (_, parse) =
        KNOWN.iter().find(|(known, _)| *known == compiler).expect("it is one of `all`");
    let mut line = CommandLine::new(compiler, run)?;
    if compiler.has_imports {
        line.job.folders = own_folders;
    }
    parse(&mut line)?;
    if line.job.sources.is_empty() {
        return Err(Error::unsupported("the command names no source"));
    }
    Ok(line.job)
}
