//! The command lines of the known compilers. Only listed options are accepted: any other might
//! read or write a file that irmod would miss.

mod glslang;
mod glslc;
mod slangc;

use std::ffi::OsString;
use std::path::PathBuf;

use super::job::{Job, Role};
use super::program::{Compiler, Program};
use crate::error::{Error, Result};

pub(super) fn job(compiler: Compiler, program: &Program, arguments: &[OsString]) -> Result<Job> {
    let all =
        arguments.iter().map(|word| word.to_str().ok_or_else(|| not_understood(word.display())));
    let job = Job { compiler: Some(compiler), ..Job::default() };
    let mut line = CommandLine { words: all.collect::<Result<_>>()?, taken: 0, job };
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

fn not_understood(word: impl std::fmt::Display) -> Error {
    Error::unsupported(format_args!("irmod does not understand the argument `{word}`"))
}

/// Whether `word` is in a list that white space separates.
fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

fn starts_with_any(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| word.starts_with(entry))
}

fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

/// Arguments on their way to becoming a [`Job`].
struct CommandLine<'a> {
    words: Vec<&'a str>,
    taken: usize,
    job: Job,
}

impl<'a> CommandLine<'a> {
    fn rest(&self) -> &[&'a str] {
        &self.words[self.taken..]
    }

    fn take(&mut self) -> Option<&'a str> {
        self.take_if(|_| true)
    }

    fn take_if(&mut self, fits: impl Fn(&str) -> bool) -> Option<&'a str> {
        let word = self.rest().first().copied().filter(|word| fits(word))?;
        self.taken += 1;
        Some(word)
    }

    fn last(&self) -> &'a str {
        self.words[self.taken - 1]
    }

    /// The word after an option.
    fn value(&mut self) -> Result<&'a str> {
        self.take().ok_or_else(|| not_understood(self.last()))
    }

    fn skip_values(&mut self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| self.value().map(drop))
    }

    /// What follows `option` in the last word, or else the next word.
    fn joined_value(&mut self, option: &str) -> Result<&'a str> {
        match &self.last()[option.len()..] {
            "" => self.value(),
            value => Ok(value),
        }
    }

    /// Notes that the last word ends in this path.
    fn path(&mut self, value: &str) -> Result<PathBuf> {
        // `-` is a standard stream. None of these compilers has response files, as yet.
        if value.is_empty() || value == "-" || value.starts_with('@') {
            return Err(not_understood(self.last()));
        }
        self.job.path_arguments.push((self.taken - 1, self.last().len() - value.len()));
        Ok(value.into())
    }

    fn path_value(&mut self) -> Result<PathBuf> {
        self.value().and_then(|value| self.path(value))
    }

    fn add_source(&mut self, value: &str, role: Role) -> Result<()> {
        self.path(value).map(|path| self.job.sources.push((path, role)))
    }

    fn add_folder(&mut self, value: &str) -> Result<()> {
        self.path(value).map(|path| self.job.folders.push(path))
    }

    /// Takes the `NAME[=VALUE]` of a `-D`.
    fn define(&mut self, definition: &str) {
        self.job.preamble += &format!("#define {}\n", definition.replacen('=', " ", 1));
    }
}
