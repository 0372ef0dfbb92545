//! Finding every file that a compile could read.
//!
//! No condition is evaluated and no search stops at its first match, so the result holds all that
//! the compiler will read and perhaps more. A new file that would shadow another is simply one more.

mod includes;
mod slang;
mod slang_tokens;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::disk::{self, Stamp};
use super::folder;
use super::job::{HiddenPaths, Job, Role};
use super::program::Compiler;
use crate::error::{Error, InFile, Result};
use crate::limits;
use crate::module::Digest;

#[derive(Default)]
pub(super) struct Inputs {
    pub files: Vec<Input>,
    /// What the sources themselves ask for.
    pub hidden_paths: HiddenPaths,
}

#[derive(Clone)]
pub(super) struct Input {
    /// As the compiler would spell it.
    pub path: PathBuf,
    pub canonical: PathBuf,
    pub digest: Digest,
    /// None for a folder, of which only its being there counts.
    pub stamp: Option<Stamp>,
}

/// The name of a file that another asks for, and how it would be read.
type Reference = (String, Role);

/// A file as reached through one folder. Through a link elsewhere, it has other neighbours.
struct Node {
    input: Input,
    role: Role,
    references: Rc<[Reference]>,
    /// The folders in which its references have been looked up, besides the job's.
    folders: BTreeSet<PathBuf>,
    /// The files that look in those folders too.
    heirs: BTreeSet<usize>,
}

struct Search<'a> {
    job: &'a Job,
    sources: HashSet<&'a Path>,
    preamble: Vec<Reference>,
    macros: slang::Macros,
    nodes: Vec<Node>,
    by_spelling: HashMap<(OsString, Role), Option<usize>>,
    by_place: HashMap<(PathBuf, Role), usize>,
    /// Nodes whose references are still to be looked up: in a folder, or in all of the job's.
    pending: Vec<(usize, Option<PathBuf>)>,
    inputs: Inputs,
}

/// The inputs of `job`. `listed` are more, from the depfile of a declared command.
pub(super) fn inputs(job: &Job, listed: &[PathBuf]) -> Result<Inputs> {
    let mut search = Search {
        job,
        sources: job.sources.iter().map(|(path, _)| &**path).collect(),
        preamble: Vec::new(),
        macros: slang::Macros::default(),
        nodes: Vec::new(),
        by_spelling: HashMap::default(),
        by_place: HashMap::default(),
        pending: Vec::new(),
        inputs: Inputs::default(),
    };
    search.preamble = search.references_in_source(job.preamble.as_bytes())?;
    for (path, role) in &job.sources {
        let node = search.require(path, *role)?;
        if *role == Role::Module {
            search.look_in(node, PathBuf::new());
        }
    }
    for path in listed {
        search.require(path, Role::Source)?;
    }
    search.follow_references()?;
    search.find_shadows(listed)?;
    search.macros.check()?;
    Ok(search.inputs)
}

impl Search<'_> {
    fn require(&mut self, path: &Path, role: Role) -> Result<usize> {
        self.probe(path, role)?.ok_or_else(|| Error::invalid("there is no such file").in_file(path))
    }

    fn look_in(&mut self, node: usize, folder: PathBuf) {
        if self.nodes[node].folders.insert(folder.clone()) {
            self.pending.push((node, Some(folder)));
        }
    }

    fn follow_references(&mut self) -> Result<()> {
        while let Some((node, folder)) = self.pending.pop() {
            let references = self.nodes[node].references.clone();
            let job = self.job;
            let folders = if folder.is_some() { folder.as_slice() } else { &job.folders };
            for (name, role) in references.iter() {
                // Files that are only named, as by `#line`, are opened from the working directory.
                let here = (folder.is_none() && *role == Role::Data).then_some(Path::new(""));
                let folders = folders.iter().map(PathBuf::as_path).chain(here);
                for path in folders.flat_map(|folder| candidates(folder, name)) {
                    if let Some(found) = self.probe(&path, *role)? {
                        self.connect(node, found);
                    }
                }
            }
            if let Some(folder) = folder {
                for heir in self.nodes[node].heirs.clone() {
                    self.look_in(heir, folder.clone());
                }
            }
        }
        Ok(())
    }

    fn connect(&mut self, from: usize, to: usize) {
        let inherits = match self.job.compiler {
            Some(Compiler::Glslc) => false,
            // A compiled module's imports are looked up from the file that imported it.
            Some(Compiler::Slangc) => self.nodes[to].role == Role::Module,
            // glslang and DXC look beside each file in the chain of includes.
            Some(Compiler::Glslang) | None => true,
        };
        if inherits && self.nodes[from].heirs.insert(to) {
            for folder in self.nodes[from].folders.clone() {
                self.look_in(to, folder);
            }
        }
        // A compiled module gives its other sources relative to its first.
        if (self.nodes[from].role, self.nodes[to].role) == (Role::Module, Role::Data) {
            self.look_in(from, parent(&self.nodes[to].input.path).to_owned());
        }
    }

    /// A depfile does not say by which name each file was found, so every ending of its path is
    /// tried in every folder.
    fn find_shadows(&mut self, listed: &[PathBuf]) -> Result<()> {
        let folders = listed
            .iter()
            .map(|path| parent(path))
            .chain(self.job.folders.iter().map(|path| &**path));
        let folders: BTreeSet<_> = folders.collect();
        let endings = listed.iter().flat_map(|path| {
            path.ancestors().skip(1).filter_map(|start| path.strip_prefix(start).ok())
        });
        for name in endings.collect::<BTreeSet<_>>() {
            for folder in &folders {
                self.probe(&folder.join(name), Role::Data)?;
            }
        }
        Ok(())
    }

    /// The node for whatever is at `path`, which from now on is an input.
    fn probe(&mut self, path: &Path, role: Role) -> Result<Option<usize>> {
        let spelling = (path.as_os_str().to_owned(), role);
        if let Some(&known) = self.by_spelling.get(&spelling) {
            return Ok(known);
        }
        limits::check(
            "places to look for inputs",
            self.by_spelling.len() as u64,
            limits::SEARCHED_PATHS,
        )?;
        // Of an unknown command, an output that merely has the name of an input is none.
        let is_guess = self.job.compiler.is_none() && !self.sources.contains(path);
        let node = match disk::look(path)? {
            Some(_) if is_guess && self.job.writes(path) => None,
            Some(metadata) => Some(self.node_at(path, role, metadata.is_file()).in_file(path)?),
            None => None,
        };
        if let Some(node) = node {
            self.inputs
                .files
                .push(Input { path: path.to_owned(), ..self.nodes[node].input.clone() });
        }
        self.by_spelling.insert(spelling, node);
        Ok(node)
    }

    fn node_at(&mut self, path: &Path, role: Role, is_file: bool) -> Result<usize> {
        if !cfg!(windows) && self.job.compiler.is_some() && folder::bytes(path).contains(&b'\\') {
            return Err(Error::unsupported("compilers take the backslash in its name for a slash"));
        }
        let own_folder = parent(path);
        let name = path.components().next_back().map(|name| name.as_os_str()).unwrap_or_default();
        let place = (Path::new(".").join(own_folder).canonicalize()?.join(name), role);
        if let Some(&node) = self.by_place.get(&place) {
            return Ok(node);
        }
        let (mut digest, mut stamp, mut references) = (Digest::from([0; 32]), None, Vec::new());
        if is_file {
            let (bytes, metadata) = disk::read(path)?;
            (digest, stamp) = (Digest::of(&bytes), Some(Stamp::of(&metadata)));
            references = self.references(path, role, bytes)?;
        }
        let input = Input { path: path.to_owned(), canonical: path.canonicalize()?, digest, stamp };
        let node = self.nodes.len();
        let (folders, heirs) = Default::default();
        self.nodes.push(Node { input, role, references: references.into(), folders, heirs });
        self.by_place.insert(place, node);
        self.pending.push((node, None));
        self.look_in(node, own_folder.to_owned());
        Ok(node)
    }

    fn references(&mut self, path: &Path, role: Role, bytes: Vec<u8>) -> Result<Vec<Reference>> {
        match role {
            Role::Data => Ok(Vec::new()),
            Role::Module => slang::references_in_module(bytes),
            Role::Source if self.job.compiler.is_none() && bytes.contains(&0) => Ok(Vec::new()),
            Role::Source => {
                if self.job.compiler == Some(Compiler::Slangc) {
                    slang::check_readable(path, &bytes)?;
                }
                let mut references = self.references_in_source(&bytes)?;
                if self.sources.contains(path) {
                    references.extend_from_slice(&self.preamble);
                }
                Ok(references)
            }
        }
    }

    fn references_in_source(&mut self, bytes: &[u8]) -> Result<Vec<Reference>> {
        let text = includes::join_lines(bytes);
        let mut references: Vec<_> =
            includes::names(&text).map(|name| (name.to_owned(), Role::Source)).collect();
        if self.job.compiler == Some(Compiler::Slangc) {
            slang::references_in_source(&text, &mut self.macros, &mut references)?;
        }
        if text.contains("__FILE__") {
            self.inputs.hidden_paths = HiddenPaths::Given;
        }
        // Windows compilers differ in which encoding they take a name to have.
        let is_unclear =
            |name: &str| name.contains('\u{fffd}') || cfg!(windows) && !name.is_ascii();
        match references.iter().find(|(name, _)| is_unclear(name)) {
            Some((name, _)) => {
                Err(Error::unsupported(format_args!("the encoding of {name:?} is unclear")))
            }
            None => Ok(references),
        }
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The paths that one compiler or another makes of a name. The GLSL compilers put the folder even
/// before an absolute name, and glslang turns backslashes into slashes.
fn candidates(folder: &Path, name: &str) -> Vec<PathBuf> {
    let slashed = name.replace('\\', "/");
    let mut paths = vec![folder.join(name)];
    if slashed != name {
        paths.push(folder.join(&slashed));
    }
    if slashed.starts_with('/') {
        paths.push(folder.join(slashed.trim_start_matches('/')));
    }
    paths
}
