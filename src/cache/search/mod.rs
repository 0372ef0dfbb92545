//! Finding every file that a compile could read.
//!
//! No condition is evaluated and no search stops at its first match, so the result holds all that
//! the compiler will read and perhaps more. A new file that would shadow another is simply one more.

mod clang;
mod includes;
mod inputs;
mod modules;
mod reader;
mod reference;
mod routes;
mod slang;
mod slang_tokens;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};

use super::compiler::Heirs;
use super::folder::{self, WorkingFolder};
use super::job::{Job, Role};
use super::real_paths::RealPaths;
use crate::error::{Error, InFile, Result};
use crate::limits;
use crate::module::Digest;
pub(super) use includes::{is_in_word, join_lines_loosely};
use inputs::FoundNames;
pub(super) use inputs::{Input, Inputs};
pub(super) use modules::compiled_modules;
use reader::{Origin, Reader};
use reference::{Reference, candidates, endings};
pub(super) use reference::{folder_of, simplified};
use routes::{FolderId, Routes};

/// How many paths through links may lead to one file. A loop of links gives no end of them.
const MOST_SPELLINGS: usize = 16;

/// A file as reached through one folder. Through a link elsewhere, it has other neighbours.
struct Node {
    input: Input,
    role: Role,
    /// The folders in which its references have been looked up, besides the job's.
    folders: BTreeSet<FolderId>,
    /// The files that look in those folders too.
    heirs: BTreeSet<usize>,
}

enum LookIn {
    /// The job's include folders.
    JobFolders,
    Folder(FolderId),
}

/// What is at a path: an index of `Search::files`, and one of `Search::nodes`.
#[derive(Clone, Copy)]
struct Found {
    file: usize,
    node: usize,
}

struct Search<'a> {
    job: &'a Job,
    here: &'a WorkingFolder,
    real_paths: RealPaths<'a>,
    sources: HashSet<&'a Path>,
    preamble: Vec<Reference>,
    reader: Reader<'a>,
    nodes: Vec<Node>,
    by_spelling: HashMap<(OsString, Role), Option<Found>>,
    /// By real folder and name, and then by the spelling where that matters.
    by_place: HashMap<(PathBuf, Role), HashMap<OsString, usize>>,
    /// Nodes whose references are still to be looked up.
    pending: Vec<(usize, LookIn)>,
    files: Vec<Input>,
    contents: Vec<(Role, Bytes)>,
    searched: Vec<PathBuf>,
    routes: Routes,
}

/// The inputs of `job`. `listed` are more, from the depfile of a declared command.
pub(super) fn inputs(job: &Job, here: &WorkingFolder, listed: &[PathBuf]) -> Result<Inputs> {
    let mut reader = Reader::new(job);
    let mut search = Search {
        job,
        here,
        real_paths: RealPaths::new(here),
        sources: job.sources.iter().map(|(path, _)| &**path).collect(),
        preamble: reader.read_preamble()?.references,
        reader,
        nodes: Vec::new(),
        by_spelling: HashMap::default(),
        by_place: HashMap::default(),
        pending: Vec::new(),
        files: Vec::new(),
        contents: Vec::new(),
        searched: Vec::new(),
        routes: Routes::default(),
    };
    let mut named = Vec::new();
    for (path, role) in &job.sources {
        let node = search.require(path, *role)?;
        if !job.folder_members.contains(path) {
            named.push(node);
        }
        if *role == Role::Module {
            search.look_in_path(node, Path::new(""));
        }
    }
    for path in listed {
        search.require(path, Role::Source)?;
    }
    search.follow_references()?;
    search.find_shadows(listed)?;
    if job.is_declared() && !job.learns_inputs() {
        search.check_includes_were_found(named)?;
    }
    let Search { reader, files, contents, searched, routes, .. } = search;
    Ok(Inputs { files, routes: routes.key(), contents, searched, hidden_paths: reader.finish()? })
}

impl Search<'_> {
    fn require(&mut self, path: &Path, role: Role) -> Result<usize> {
        let node = self.probe(path, role)?.map(|found| found.node);
        node.ok_or_else(|| Error::invalid("there is no such file").in_file(path))
    }

    fn look_in_path(&mut self, node: usize, folder: &Path) {
        let folder = self.routes.folder_id(folder);
        self.look_in(node, folder);
    }

    fn look_in(&mut self, node: usize, folder: FolderId) {
        if self.nodes[node].folders.insert(folder) {
            self.routes.looks_in(node, folder);
            self.pending.push((node, LookIn::Folder(folder)));
        }
    }

    fn follow_references(&mut self) -> Result<()> {
        while let Some((node, look_in)) = self.pending.pop() {
            let names = self.nodes[node].input.names.clone();
            let job = self.job;
            let folders = match look_in {
                LookIn::Folder(folder) => &[self.routes.folder(folder).to_owned()],
                LookIn::JobFolders => &job.folders[..],
            };
            for (name, role) in &names.references {
                // Files that are only named, as by `#line`, are opened from the working folder.
                let is_only_named = *role == Role::Data && matches!(look_in, LookIn::JobFolders);
                let working_folder = is_only_named.then_some(Path::new(""));
                let folders = folders.iter().map(PathBuf::as_path).chain(working_folder);
                for path in folders.flat_map(|folder| candidates(folder, name)) {
                    self.try_path(node, &path, *role)?;
                }
            }
            if let LookIn::Folder(folder) = look_in {
                for heir in self.nodes[node].heirs.clone() {
                    self.look_in(heir, folder);
                }
            }
        }
        Ok(())
    }

    fn try_path(&mut self, from: usize, path: &Path, role: Role) -> Result<()> {
        let Some(found) = self.probe(path, role)? else { return Ok(()) };
        self.connect(from, found.node);
        if self.may_simplify_paths()
            && path.components().any(|part| part == Component::ParentDir)
            && let Some(other) = self.probe(&simplified(path), role)?
        {
            self.connect(from, other.node);
        }
        Ok(())
    }

    /// A command that irmod does not know may do whatever a known compiler does.
    fn may_simplify_paths(&self) -> bool {
        self.job.compiler.is_none_or(|compiler| compiler.simplifies_paths)
    }

    /// An include that irmod finds nowhere may be in a folder that only the command knows.
    fn check_includes_were_found(&self, mut pending: Vec<usize>) -> Result<()> {
        let found = FoundNames::of(&self.files);
        let mut seen: HashSet<_> = pending.iter().copied().collect();
        while let Some(node) = pending.pop() {
            let Node { input, heirs, .. } = &self.nodes[node];
            if let Some(name) = input.includes().iter().find(|name| found.lack(name)) {
                let cause = format_args!(
                    "it includes `{name}`, which irmod cannot find, so declare that file or a depfile"
                );
                return Err(Error::unsupported(cause).in_file(&input.path));
            }
            pending.extend(heirs.iter().filter(|&&heir| seen.insert(heir)));
        }
        Ok(())
    }

    fn connect(&mut self, from: usize, to: usize) {
        let inherits = match self.job.compiler.map_or(Heirs::AllFiles, |compiler| compiler.heirs) {
            Heirs::None => false,
            Heirs::CompiledModules => self.nodes[to].role == Role::Module,
            Heirs::AllFiles => true,
        };
        if inherits && self.nodes[from].heirs.insert(to) {
            for folder in self.nodes[from].folders.clone() {
                self.look_in(to, folder);
            }
        }
        // A compiled module gives its other sources relative to its first.
        if (self.nodes[from].role, self.nodes[to].role) == (Role::Module, Role::Data) {
            let source = self.nodes[to].input.path.clone();
            self.look_in_path(from, folder_of(&source));
        }
    }

    /// A depfile does not say by which name each file was found, so every ending of its path is
    /// tried in every folder.
    fn find_shadows(&mut self, listed: &[PathBuf]) -> Result<()> {
        let folders = listed
            .iter()
            .map(|path| folder_of(path))
            .chain(self.job.folders.iter().map(|path| &**path));
        let folders: BTreeSet<_> = folders.collect();
        for name in listed.iter().flat_map(|path| endings(path)).collect::<BTreeSet<_>>() {
            for folder in &folders {
                self.probe(&folder.join(name), Role::Data)?;
            }
        }
        Ok(())
    }

    /// Whatever is at `path`, which from now on is an input.
    fn probe(&mut self, path: &Path, role: Role) -> Result<Option<Found>> {
        let found = self.find(path, role)?;
        self.routes.tried(found.map(|found| found.file));
        Ok(found)
    }

    fn find(&mut self, path: &Path, role: Role) -> Result<Option<Found>> {
        let spelling = (path.as_os_str().to_owned(), role);
        if let Some(&known) = self.by_spelling.get(&spelling) {
            return Ok(known);
        }
        limits::check(
            "places to look for inputs",
            self.by_spelling.len() as u64,
            limits::SEARCHED_PATHS,
        )?;
        self.searched.push(path.to_owned());
        // Of an unknown command, an output that merely has the name of an input is none.
        let is_guess = self.job.is_declared() && !self.sources.contains(path);
        let earlier_nodes = self.nodes.len();
        let node = match self.here.look(path)? {
            Some(_) if is_guess && self.job.writes(self.here, path) => None,
            Some(metadata) => Some(self.node_at(path, role, &metadata).in_file(path)?),
            None => None,
        };
        let found = node.map(|node| {
            let is_respelt = node < earlier_nodes;
            let file =
                Input { path: path.to_owned(), is_respelt, ..self.nodes[node].input.clone() };
            self.routes.new_file(&file, node);
            self.files.push(file);
            Found { file: self.files.len() - 1, node }
        });
        self.by_spelling.insert(spelling, found);
        Ok(found)
    }

    fn node_at(&mut self, path: &Path, role: Role, found: &Metadata) -> Result<usize> {
        if !cfg!(windows) && !self.job.is_declared() && folder::bytes(path).contains(&b'\\') {
            return Err(Error::unsupported("compilers take the backslash in its name for a slash"));
        }
        let place = (self.real_paths.entry(path)?, role);
        let spelling = match self.may_simplify_paths() && found.is_file() && role != Role::Data {
            true => simplified(path).into_os_string(),
            false => OsString::new(),
        };
        let spellings = self.by_place.entry(place).or_default();
        if let Some(&node) = spellings.get(&spelling) {
            return Ok(node);
        }
        if spellings.len() == MOST_SPELLINGS {
            return Err(Error::unsupported("too many paths lead to it through links"));
        }
        let node = self.nodes.len();
        spellings.insert(spelling, node);

        let input = self.read(path, role, found)?;
        self.nodes.push(Node { input, role, folders: BTreeSet::new(), heirs: BTreeSet::new() });
        self.pending.push((node, LookIn::JobFolders));
        self.look_in_path(node, folder_of(path));
        // Some compilers cut `/a.h` at its slash, and take what is left for the working directory.
        if folder_of(path).as_os_str() == "/" {
            self.look_in_path(node, Path::new(""));
        }
        Ok(node)
    }

    fn read(&mut self, path: &Path, role: Role, found: &Metadata) -> Result<Input> {
        let canonical = self.real_paths.canonical(path)?;
        let input = Input {
            path: path.to_owned(),
            canonical,
            digest: [0; 32].into(),
            stamp: None,
            is_respelt: false,
            names: Rc::default(),
        };
        if !found.is_file() {
            return Ok(input);
        }
        let (bytes, stamp) = self.here.read(path)?;
        let input = Input { digest: Digest::of(&bytes), stamp: Some(stamp), ..input };
        let origin = if self.sources.contains(path) { Origin::Command } else { Origin::Reference };
        let bytes = Bytes::from(bytes);
        let mut names = self.reader.read(path, role, origin, &bytes)?;
        if !self.job.is_declared() && role != Role::Data {
            self.contents.push((role, bytes));
        }
        if origin == Origin::Command && role == Role::Source {
            names.references.extend_from_slice(&self.preamble);
        }
        Ok(Input { names: names.into(), ..input })
    }
}
