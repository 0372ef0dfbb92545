//! Taking a compiler's arguments one by one.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::cache::arguments::{Argument, Meaning};
use crate::cache::compiler::Compiler;
use crate::cache::job::{Job, Role};
use crate::cache::run::Run;
use crate::cache::surroundings::Surroundings;
use crate::error::{Error, Result};

pub(super) fn not_understood(word: impl std::fmt::Display) -> Error {
    Error::unsupported(format_args!("irmod does not understand the argument `{word}`"))
}

/// Whether `word` is in a list that white space separates.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

pub(super) fn starts_with_any(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| word.starts_with(entry))
}

pub(super) fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

/// Arguments on their way to becoming a [`Job`].
pub(super) struct CommandLine<'a> {
    /// The job has an argument for each that has been taken.
    words: Vec<&'a str>,
    pub surroundings: &'a Surroundings,
    pub job: Job,
}

impl<'a> CommandLine<'a> {
    pub fn new(compiler: &'static Compiler, run: &'a Run) -> Result<Self> {
        let as_text =
            |word: &'a OsString| word.to_str().ok_or_else(|| not_understood(word.display()));
        let words = run.args.iter().map(as_text).collect::<Result<_>>()?;
        let job = Job { compiler: Some(compiler), ..Job::default() };
        Ok(Self { words, surroundings: &run.surroundings, job })
    }

    pub fn rest(&self) -> &[&'a str] {
        &self.words[self.job.arguments.len()..]
    }

    pub fn take(&mut self) -> Option<&'a str> {
        self.take_if(|_| true)
    }

    pub fn take_if(&mut self, fits: impl Fn(&str) -> bool) -> Option<&'a str> {
        let word = self.rest().first().copied().filter(|word| fits(word))?;
        self.job.arguments.push(Argument::setting(word));
        Some(word)
    }

    pub fn last(&self) -> &'a str {
        self.words[self.job.arguments.len() - 1]
    }

    /// The word after an option.
    pub fn value(&mut self) -> Result<&'a str> {
        self.take().ok_or_else(|| not_understood(self.last()))
    }

    pub fn skip_values(&mut self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| self.value().map(drop))
    }

    /// What follows `option` in the last word, or else the next word.
    pub fn joined_value(&mut self, option: &str) -> Result<&'a str> {
        match &self.last()[option.len()..] {
            "" => self.value(),
            value => Ok(value),
        }
    }

    /// Notes that the last word ends in `value`, and what that is.
    pub fn means(&mut self, value: &str, meaning: Meaning) {
        let argument = self.job.arguments.last_mut().expect("a word has been taken");
        argument.value_start = argument.text.len() - value.len();
        argument.meaning = meaning;
    }

    /// Notes that the last word ends in the path of this file.
    pub fn path(&mut self, value: &str) -> Result<PathBuf> {
        self.path_of(value, Meaning::File)
    }

    /// The same for an output whose name the compiler puts in no result but a depfile.
    pub fn output(&mut self, value: &str) -> Result<PathBuf> {
        self.path_of(value, Meaning::Output)
    }

    pub fn path_of(&mut self, value: &str, meaning: Meaning) -> Result<PathBuf> {
        // `-` is a standard stream. None of these compilers has response files, as yet.
        if value.is_empty() || value == "-" || value.starts_with('@') {
            return Err(not_understood(self.last()));
        }
        self.means(value, meaning);
        Ok(value.into())
    }

    pub fn output_value(&mut self) -> Result<PathBuf> {
        self.value().and_then(|value| self.output(value))
    }

    pub fn add_source(&mut self, value: &str, role: Role) -> Result<()> {
        self.path(value).map(|path| self.job.sources.push((path, role)))
    }

    pub fn add_folder(&mut self, value: &str) -> Result<()> {
        self.path_of(value, Meaning::Folder).map(|path| self.job.add_folder(path))
    }

    /// Takes the `NAME[=VALUE]` of a `-D`.
    pub fn define(&mut self, definition: &str) {
        self.means(definition, Meaning::Definition);
        if let [.., option, Argument { value_start: 0, .. }] = &mut self.job.arguments[..] {
            option.meaning = Meaning::DefinitionOption;
        }
        self.job.preamble += &format!("#define {}\n", definition.replacen('=', " ", 1));
    }
}
