//! Everything that a result depends on, as a key and in words.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::arguments::Argument;
use super::entry::key;
use super::folder::{WorkingFolder, bytes};
use super::job::{HiddenPaths, Job};
use super::program::Program;
use super::relocation::PathFinder;
use super::run::Run;
use super::search::Inputs;
use super::standard_input::StandardInput;
use super::tie::Tie;
use super::{arguments, declared, disk};
use crate::store::{Key, Reason};

/// What a fact is about.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Subject {
    Compiler,
    Arguments,
    Variable(Vec<u8>),
    File(Vec<u8>),
    Layout,
    StandardInput,
}

#[derive(Clone, Serialize, Deserialize)]
struct Fact {
    /// The subject, as the user knows it.
    label: String,
    hash: [u8; 32],
}

/// What a run depends on, part by part, so that a change can be named.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Facts(BTreeMap<Subject, Fact>);

/// Where a result is cached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Keys {
    /// For a result that any checkout would give. None if irmod could not tell such a result.
    pub anywhere: Option<Key>,
    /// The same, for one that shows how the definitions were typed. None if there are none.
    pub as_defined: Option<Key>,
    /// For a result that holds only in this folder.
    pub here: Key,
}

/// One look at all that a run depends on.
pub(super) struct Observation {
    pub job: Job,
    pub inputs: Inputs,
    pub facts: Facts,
    pub keys: Keys,
}

fn hash_all<T: AsRef<[u8]>>(key: Key, parts: impl IntoIterator<Item = T>) -> Key {
    parts.into_iter().fold(key, Key::with)
}

impl Keys {
    fn new<'p>(
        facts: &Facts,
        job: &Job,
        inputs: &Inputs,
        places: impl Iterator<Item = &'p Path>,
    ) -> Self {
        let hidden = job.hidden_paths.max(inputs.hidden_paths);
        // The routes say what each file holds, and not where it is.
        let places_count = hidden > HiddenPaths::None || job.is_declared();
        let key = facts.key(|subject| places_count || !matches!(subject, Subject::File(_)));
        let key = key.with(inputs.routes.as_bytes());
        let anywhere = (hidden < HiddenPaths::Absolute).then_some(key);

        let definitions = job.arguments.iter().filter(|argument| argument.is_definition());
        let definitions: Vec<_> = definitions.map(|argument| &argument.text).collect();
        let as_defined = anywhere.filter(|_| !definitions.is_empty());
        let typed = job.arguments.iter().map(|argument| argument.text.as_bytes());
        Self {
            anywhere,
            as_defined: as_defined.map(|key| hash_all(key.with("definitions"), definitions)),
            here: hash_all(hash_all(key, places.map(bytes)), typed),
        }
    }

    /// The one that most results have comes first.
    pub fn all(self) -> impl Iterator<Item = Key> {
        [self.anywhere, self.as_defined, Some(self.here)].into_iter().flatten()
    }
}

impl Observation {
    pub fn new(
        run: &Run,
        program: &Program,
        folder: &WorkingFolder,
        standard_input: Option<StandardInput>,
        job: Job,
        inputs: Inputs,
    ) -> Self {
        let hidden = job.hidden_paths.max(inputs.hidden_paths);
        let mut facts = Facts::default();
        facts.add(Subject::Compiler, "the compiler", program.identity());
        facts.add(Subject::Arguments, "the command line", command_line(run, &job, &inputs, hidden));
        let variables = run.surroundings.all_variables().iter();
        for (name, value) in variables.filter(|(name, _)| may_read_variable(run, &job, name)) {
            let subject = Subject::Variable(name.as_encoded_bytes().to_vec());
            let label = format!("the variable {}", name.display());
            facts.add(subject, label, Key::new(value.as_encoded_bytes()));
        }
        if let Some(input) = standard_input {
            facts.add(Subject::StandardInput, "the standard input", input.key());
        }
        for file in &inputs.files {
            // Which link leads where decides `#pragma once`, and the paths in a compiled module.
            let mut hash = Key::new(folder.portable(&file.canonical)).with(file.digest.as_bytes());
            // A command such as `cp` passes that on to its output.
            if job.is_declared()
                && let Some(metadata) = folder.metadata(&file.path)
            {
                hash = hash.with([u8::from(disk::is_executable(&metadata))]);
            }
            facts.add(
                Subject::File(folder.portable(&file.path)),
                file.path.display().to_string(),
                hash,
            );
        }
        if hidden > HiddenPaths::None && !job.is_declared() {
            facts.add(Subject::Layout, "the layout of the folders", layout(&job, &inputs, folder));
        }

        let keys = Keys::new(&facts, &job, &inputs, places(program, folder, &job, &inputs));
        Self { job, inputs, facts, keys }
    }

    /// Finds the paths of this run in a result.
    pub fn path_finder(&self, program: &Program, folder: &WorkingFolder) -> PathFinder {
        let places = places(program, folder, &self.job, &self.inputs);
        match self.job.is_declared() {
            true => PathFinder::of_roots(places),
            // A known compiler is no part of the checkout, though a declared script may be.
            false => PathFinder::of_folders(places.filter(|it| *it != program.canonical())),
        }
    }

    /// Why no result of this run can serve another folder, if that is known beforehand.
    pub fn tie(&self) -> Option<Tie> {
        let Self { job, inputs, .. } = self;
        let is_tied = match job.hidden_paths.max(inputs.hidden_paths) {
            HiddenPaths::None => false,
            HiddenPaths::Given => job.input_arguments().any(Path::is_absolute),
            HiddenPaths::Absolute => true,
        };
        is_tied.then(|| match job.is_declared() {
            true => Tie::Undeclared,
            false => job.hiding_argument.clone().map_or(Tie::Source, Tie::Argument),
        })
    }
}

/// All the paths that a result could hold.
fn places<'a>(
    program: &'a Program,
    folder: &'a WorkingFolder,
    job: &'a Job,
    inputs: &'a Inputs,
) -> impl Iterator<Item = &'a Path> {
    let files = inputs.files.iter().flat_map(|file| [&*file.path, &*file.canonical]);
    let arguments = job.arguments.iter().filter_map(Argument::path);
    [folder.path(), program.canonical()].into_iter().chain(files).chain(arguments)
}

/// The command line, and what the user declares about it.
fn command_line(run: &Run, job: &Job, inputs: &Inputs, hidden: HiddenPaths) -> Key {
    let words = match job.is_declared() {
        true => hash_all(key("words"), run.args.iter().map(|word| word.as_encoded_bytes())),
        false => arguments::key_of(job, inputs, hidden),
    };
    // An unknown program may act on the name that it is called by.
    let name = Path::new(&run.program).file_name().filter(|_| job.is_declared());
    let paths = |paths: &[PathBuf]| hash_all(key("paths"), paths.iter().map(|path| bytes(path)));
    let parts = [
        words.with(name.unwrap_or_default().as_encoded_bytes()),
        hash_all(key("variables"), run.variables.iter().map(|name| name.as_encoded_bytes())),
        paths(&run.inputs),
        paths(&run.outputs),
        paths(run.depfile.as_slice()),
    ];
    hash_all(Key::new([hidden as u8, run.portable.into()]), parts.iter().map(Key::as_bytes))
}

fn may_read_variable(run: &Run, job: &Job, name: &OsStr) -> bool {
    // Windows ignores the case of names.
    if run.variables.iter().any(|declared| declared.eq_ignore_ascii_case(name)) {
        return true;
    }
    match job.compiler {
        Some(compiler) => compiler.may_read_variable(name),
        None => !run.portable && declared::may_read_variable(name),
    }
}

/// All that a path from one input or search folder to another input can depend on.
fn layout(job: &Job, inputs: &Inputs, folder: &WorkingFolder) -> Key {
    let files = || inputs.files.iter().map(|file| &*file.canonical);
    let holds_input = |path: &PathBuf| files().any(|file| file.starts_with(path));
    let holders: Vec<_> =
        job.folders.iter().map(|path| folder.canonical(path).ok().filter(holds_input)).collect();
    let way_in = folder.way_in(files().chain(holders.iter().flatten().map(PathBuf::as_path)));
    // The folders as they are spelt too: a compiled module may hold a hash of them, and the compiler's
    // own folder is among them.
    let mut key = Key::new(bytes(&way_in));
    for (given, holder) in job.folders.iter().zip(&holders) {
        let holder = holder.as_ref().map(|path| folder.portable(path));
        key = key.with(bytes(given)).with(holder.unwrap_or_default());
    }
    key
}

impl Facts {
    fn add(&mut self, subject: Subject, label: impl Into<String>, hash: Key) {
        self.0.insert(subject, Fact { label: label.into(), hash: *hash.as_bytes() });
    }

    fn key(&self, counts: impl Fn(&Subject) -> bool) -> Key {
        let facts = self.0.iter().filter(|(subject, _)| counts(subject));
        facts.fold(key("result"), |key, (subject, fact)| {
            let subject = postcard::to_stdvec(subject).expect("a subject is plain data");
            key.with(subject).with(fact.hash)
        })
    }

    /// The subjects in which these facts differ from `earlier` ones, in order.
    fn changed_since<'a>(&'a self, earlier: &'a Self) -> BTreeSet<&'a Subject> {
        let hash = |facts: &Self, subject| facts.0.get(subject).map(|fact| fact.hash);
        let subjects = self.0.keys().chain(earlier.0.keys());
        subjects.filter(|subject| hash(self, subject) != hash(earlier, subject)).collect()
    }

    /// The most sweeping of the ways in which these facts differ from `earlier` ones, if they do.
    pub fn kind_of_change_since(&self, earlier: &Self) -> Option<Reason> {
        let reasons = self.changed_since(earlier).into_iter().map(|subject| match subject {
            Subject::Compiler => Reason::CompilerChanged,
            Subject::Arguments => Reason::CommandLineChanged,
            Subject::Variable(_) | Subject::StandardInput => Reason::EnvironmentChanged,
            Subject::File(_) | Subject::Layout => Reason::SourceChanged,
        });
        reasons.min()
    }

    /// How these facts differ from `earlier` ones, if they do.
    pub fn changes_since(&self, earlier: &Self) -> Option<String> {
        const SHOWN: usize = 5;
        let describe = |subject| match (earlier.0.get(subject), self.0.get(subject)) {
            (Some(_), Some(new)) => format!("{} changed", new.label),
            (None, Some(new)) => format!("{} is new", new.label),
            (_, None) => {
                format!("{} is no longer there or no longer used", earlier.0[subject].label)
            }
        };
        let mut changes: Vec<_> = self.changed_since(earlier).into_iter().map(describe).collect();
        if changes.len() > SHOWN {
            let more = changes.split_off(SHOWN).len();
            changes.push(format!("and {more} more"));
        }
        (!changes.is_empty()).then(|| changes.join("; "))
    }
}
