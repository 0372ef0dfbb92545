//! The command lines of the known compilers. Only listed options are accepted: any other might
//! read or write a file that irmod would miss.

mod command_line;
mod glslang;
mod glslc;
mod slangc;

use std::ffi::OsString;

use super::compiler::Compiler;
use super::job::Job;
use super::program::Program;
use crate::error::{Error, Result};
use command_line::CommandLine;

pub(super) fn job(compiler: Compiler, program: &Program, arguments: &[OsString]) -> Result<Job> {
    let mut line = CommandLine::new(compiler, arguments)?;
    match compiler {
        Compiler::Slangc => slangc::parse(&mut line, program)?,
        Compiler::Glslc => glslc::parse(&mut line)?,
        Compiler::Glslang => glslang::parse(&mut line)?,
    }
    if line.job.sources.is_empty() {
        return Err(Error::unsupported("the command names no source"));
    }
    Ok(line.job)
}
