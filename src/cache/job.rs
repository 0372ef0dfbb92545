//! What a command line reads and writes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::arguments::{Argument, Meaning};
use super::compiler::Compiler;
use super::folder::WorkingFolder;
use super::side_output::SideOutput;
use super::words::readings;
use crate::error::{Error, Result};

/// A command line, understood.
#[derive(Debug, Default)]
pub(super) struct Job {
    /// None for a command whose files the user declares.
    pub compiler: Option<&'static Compiler>,
    /// Where the search for inputs starts. Each must be there.
    pub sources: Vec<(PathBuf, Role)>,
    /// The sources that are only known as part of a declared folder.
    pub folder_members: BTreeSet<PathBuf>,
    /// Source text that the arguments put before each source.
    pub preamble: String,
    /// Where includes and imports are looked for.
    pub folders: Vec<PathBuf>,
    /// Every file that is written, the depfiles among them.
    pub outputs: Vec<PathBuf>,
    pub depfiles: Vec<PathBuf>,
    /// What may be written besides `outputs`.
    pub side_outputs: Vec<SideOutput>,
    /// The outputs that the compiler leaves alone if they have the right content.
    pub written_if_changed: Vec<PathBuf>,
    /// What the rules of a depfile are for, if that is not the outputs.
    pub named_targets: Vec<PathBuf>,
    /// A known compiler's command line.
    pub arguments: Vec<Argument>,
    pub definitions: Definitions,
    pub hidden_paths: HiddenPaths,
    /// The argument that has most to do with `hidden_paths`.
    pub hiding_argument: Option<String>,
}

/// What the `-D` options can act on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Definitions {
    /// Such as another compiler, or an `-U` between them.
    #[default]
    ReachAnything,
    ReachOnlySources,
}

/// How a file is read, and so which others it may lead to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Source,
    /// A compiled module, which may import others.
    Module,
    /// A file that leads to no other.
    Data,
}

/// Which paths may shape the outputs without being legible in them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum HiddenPaths {
    #[default]
    None,
    /// Paths as they were given, or from one input to another.
    Given,
    /// Any path at all.
    Absolute,
}

impl Job {
    /// Notes that the last argument so far can put `paths` where irmod would not see them.
    pub fn may_hide(&mut self, paths: HiddenPaths) {
        let last = self.arguments.last().map(|argument| argument.text.clone());
        self.may_hide_for(&last.unwrap_or_default(), paths);
    }

    /// The same for any `argument`.
    pub fn may_hide_for(&mut self, argument: &str, paths: HiddenPaths) {
        if paths > self.hidden_paths {
            self.hidden_paths = paths;
            self.hiding_argument = Some(argument.to_owned());
        }
    }

    /// Notes that the names of the outputs can reach a result after all.
    pub fn keep_output_names(&mut self) {
        for argument in &mut self.arguments {
            match argument.meaning {
                Meaning::Output => argument.meaning = Meaning::File,
                Meaning::DepfileTarget => argument.meaning = Meaning::Setting,
                _ => {}
            }
        }
    }

    /// The files and folders that a known compiler's arguments name, but for plain outputs.
    pub fn input_arguments(&self) -> impl Iterator<Item = &Path> {
        let inputs = self.arguments.iter().filter(|argument| argument.meaning != Meaning::Output);
        inputs.filter_map(Argument::path)
    }

    /// What a depfile may have rules for.
    pub fn depfile_targets(&self) -> Vec<&Path> {
        let targets =
            if self.named_targets.is_empty() { &self.outputs } else { &self.named_targets };
        targets.iter().map(PathBuf::as_path).collect()
    }

    /// The outputs, and the side outputs whose paths are known.
    pub fn named_outputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.outputs.iter().chain(self.side_outputs.iter().filter_map(SideOutput::fixed_path))
    }

    /// Whether the file at `path` is one of the outputs.
    pub fn writes(&self, folder: &WorkingFolder, path: &Path) -> bool {
        self.outputs.iter().any(|output| folder.is_same_entry(output, path))
    }

    /// A key leaves out the names of a known compiler's outputs, and so would not show that two are one file.
    pub fn check_outputs_are_distinct(&self, folder: &WorkingFolder) -> Result<()> {
        if self.is_declared() || self.outputs.len() < 2 {
            return Ok(());
        }
        let mut seen = BTreeSet::new();
        for path in &self.outputs {
            // A place that cannot be resolved is one where the compiler fails.
            if folder.real_place(path).is_some_and(|place| !seen.insert(place)) {
                return Err(
                    Error::unsupported("it is the same file as another output").in_file(path)
                );
            }
        }
        Ok(())
    }

    /// Whether irmod knows the command only through what the user declares.
    pub fn is_declared(&self) -> bool {
        self.compiler.is_none()
    }

    /// Whether some inputs are known only from a depfile, after the command has run.
    pub fn learns_inputs(&self) -> bool {
        self.is_declared() && !self.depfiles.is_empty()
    }

    pub fn add_folder(&mut self, path: PathBuf) {
        self.folders.extend(readings(path));
    }

    pub fn add_output(&mut self, path: PathBuf) {
        if !self.outputs.contains(&path) {
            self.outputs.push(path);
        }
    }

    pub fn add_depfile(&mut self, path: PathBuf) {
        self.depfiles.push(path.clone());
        self.add_output(path);
    }
}
