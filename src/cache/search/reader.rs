//! From the content of an input to the names that it asks for.

use std::borrow::Cow;
use std::path::Path;

use bytes::Bytes;

use super::includes::{self, Include};
use super::reference::Reference;
use super::{clang, slang};
use crate::cache::compiler::Preprocessor;
use crate::cache::job::{HiddenPaths, Job, Role};
use crate::error::{Error, Result};

/// Macros of C that make every compile differ.
const CLOCKS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];

#[derive(Clone, Default)]
pub(super) struct Names {
    pub references: Vec<Reference>,
    /// The names in directives: the compiler fails unless it finds each one that it comes to.
    pub needed: Vec<String>,
}

/// Why a file is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// The command names it, and an unknown command may name any kind of file.
    Command,
    Reference,
}

pub(super) struct Reader<'a> {
    job: &'a Job,
    macros: slang::Macros,
    type_names: clang::TypeNames,
    hidden_paths: HiddenPaths,
}

impl<'a> Reader<'a> {
    pub fn new(job: &'a Job) -> Self {
        Self {
            job,
            macros: slang::Macros::default(),
            type_names: clang::TypeNames::default(),
            hidden_paths: HiddenPaths::None,
        }
    }

    /// Checks what only all sources together show, and gives the paths that they may hide.
    pub fn finish(self) -> Result<HiddenPaths> {
        self.macros.check()?;
        Ok(if self.type_names.may_hold_paths() { HiddenPaths::Given } else { self.hidden_paths })
    }

    pub fn read_preamble(&mut self) -> Result<Names> {
        self.read_source("".as_ref(), self.job.preamble.as_bytes())
    }

    pub fn read(
        &mut self,
        path: &Path,
        role: Role,
        origin: Origin,
        bytes: &Bytes,
    ) -> Result<Names> {
        match role {
            Role::Data => Ok(Names::default()),
            Role::Module => {
                Ok(Names { references: slang::references_in_module(bytes)?, needed: Vec::new() })
            }
            Role::Source if self.is_for_clang() => {
                let decoded = from_utf16(bytes);
                let text = decoded.as_ref().map_or(&**bytes, String::as_bytes);
                if text.contains(&0) {
                    return Err(Error::unsupported("its encoding is unclear"));
                }
                self.read_source(path, text)
            }
            Role::Source if !self.job.is_declared() => self.read_source(path, bytes),
            Role::Source => match as_text(bytes, origin) {
                Some(text) => self.read_source(path, &text),
                None => Ok(Names::default()),
            },
        }
    }

    fn is_for_clang(&self) -> bool {
        self.job.compiler.is_some_and(|compiler| compiler.preprocessor == Preprocessor::Clang)
    }

    fn read_source(&mut self, path: &Path, bytes: &[u8]) -> Result<Names> {
        let text = includes::join_lines(bytes);
        let mut names = Names::default();
        let has_imports = match self.job.compiler {
            Some(compiler) => compiler.has_imports,
            None => slang::is_source(path),
        };
        if has_imports {
            slang::check_readable(path, bytes)?;
            slang::references_in_source(&text, &mut self.macros, &mut names.references)?;
        }
        self.add_includes(&text, "include", &mut names)?;
        if self.job.is_declared() && !has_imports {
            self.add_forms_of_c(bytes, &text, &mut names)?;
        }
        if self.is_for_clang() {
            self.add_forms_of_c(bytes, &text, &mut names)?;
            self.add_forms_of_clang(&includes::join_lines_loosely(bytes), &mut names)?;
        }
        if text.contains("__FILE__") {
            self.hidden_paths = HiddenPaths::Given;
        }
        // Windows compilers differ in which encoding they take a name to have.
        let is_unclear =
            |name: &str| name.contains('\u{fffd}') || cfg!(windows) && !name.is_ascii();
        match names.references.iter().find(|(name, _)| is_unclear(name)) {
            Some((name, _)) => {
                Err(Error::unsupported(format_args!("the encoding of {name:?} is unclear")))
            }
            None => Ok(names),
        }
    }

    /// What a preprocessor of the C family can do, and that of a shading language cannot.
    fn add_forms_of_c(&self, bytes: &[u8], text: &str, names: &mut Names) -> Result<()> {
        let loosely_joined = includes::join_lines_loosely(bytes);
        if loosely_joined != text {
            self.add_includes(&loosely_joined, "include", names)?;
        }
        self.add_includes(&loosely_joined, "import", names)?;
        self.add_includes(&loosely_joined, "embed", names)?;
        // System headers speak of these in their comments.
        let is_used = |clock: &&str| {
            let mut lines = text.lines().filter(|line| line.contains(clock));
            lines.any(|line| !line.trim_start().starts_with(['/', '*']))
        };
        match CLOCKS.into_iter().filter(|clock| text.contains(clock)).find(is_used) {
            Some(clock) => Err(Error::unsupported(format_args!("`{clock}` changes by itself"))),
            None => Ok(()),
        }
    }

    fn add_forms_of_clang(&mut self, text: &str, names: &mut Names) -> Result<()> {
        self.type_names.read(text);
        if text.contains("__FILE__") || text.contains("__BASE_FILE__") {
            self.hidden_paths = HiddenPaths::Given;
        }
        let has_debug_information = self.job.hidden_paths == HiddenPaths::Absolute;
        if has_debug_information {
            let embedded = clang::names_in_line_markers(text)?;
            names.references.extend(embedded.into_iter().map(|name| (name, Role::Data)));
        }
        Ok(())
    }

    fn add_includes(&self, text: &str, keyword: &str, names: &mut Names) -> Result<()> {
        for include in includes::uses(text, keyword) {
            match include {
                Include::Directive(name) => {
                    names.needed.push(name.to_owned());
                    names.references.push((name.to_owned(), Role::Source));
                }
                Include::Mention(name) => names.references.push((name.to_owned(), Role::Source)),
                Include::Computed(_) if self.job.learns_inputs() => {}
                Include::Computed(line) if self.job.is_declared() => {
                    return Err(Error::unsupported(format_args!(
                        "only a declared depfile can tell which file `{line}` names"
                    )));
                }
                Include::Computed(line) | Include::Unclear(line) => {
                    let cause = format_args!("irmod cannot tell which file `{line}` names");
                    return Err(Error::unsupported(cause));
                }
            }
        }
        Ok(())
    }
}

/// What an unknown command could take for source text. None for a binary file.
fn as_text(bytes: &[u8], origin: Origin) -> Option<Cow<'_, [u8]>> {
    if let Some(text) = from_utf16(bytes) {
        return Some(text.into_bytes().into());
    }
    // A stray zero does not stop a compiler, and whatever a source includes is text to it.
    let is_control = |byte: &u8| (1..b'\t').contains(byte);
    let is_binary = origin == Origin::Command && bytes.contains(&0) && bytes.iter().any(is_control);
    (!is_binary).then_some(bytes.into())
}

fn from_utf16(bytes: &[u8]) -> Option<String> {
    let (mark, pairs) = bytes.as_chunks().0.split_first()?;
    let unit = match mark {
        [0xff, 0xfe] => u16::from_le_bytes,
        [0xfe, 0xff] => u16::from_be_bytes,
        _ => return None,
    };
    Some(String::from_utf16_lossy(&pairs.iter().copied().map(unit).collect::<Vec<_>>()))
}
