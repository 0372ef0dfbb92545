//! Taking a checkout's paths out of a result, and putting another's in.
//!
//! A depfile, a warning or a `#line` names inputs by their paths. Each such path is cut out, and
//! leaves a [`Hole`] that says which input it was. A hit fills the holes from its own search.

mod hash_order;
mod path_finder;
mod places;

use std::path::Path;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::arguments::Meaning;
use super::compiler::{DepfileStyle, Escapes, Order, Spelling};
use super::job::{Job, Role};
use super::search::Inputs;
pub(super) use path_finder::PathFinder;
use places::{Mention, Place, Places};

/// Where a path was cut out of a text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Hole {
    offset: usize,
    /// All that the path could stand for. A run in which these differ cannot fill the hole.
    places: Vec<Place>,
    /// For an include in a depfile of glslc, how many were read before it, if that is known.
    turn: Option<usize>,
}

/// An output or a stream of messages, without its paths.
#[derive(Default)]
pub(super) struct Stencil {
    pub bytes: Vec<u8>,
    pub holes: Vec<Hole>,
}

/// Cuts and fills for one run of a known compiler.
pub(super) struct Relocation<'a>(Places<'a>);

impl<'a> Relocation<'a> {
    /// None for a declared command.
    pub fn new(job: &'a Job, inputs: &'a Inputs) -> Option<Self> {
        Places::new(job, inputs).map(Self)
    }

    /// `output` is where `content` was written, or None for messages. Gives None if the paths in
    /// it could not be put back exactly.
    pub fn cut(&self, output: Option<&Path>, content: &[u8]) -> Option<Stencil> {
        let mentions = match self.depfile_style(output) {
            Some(style) => self.mentions_in_depfile(content, style)?,
            None => self.mentions_in_text(content)?,
        };
        let mut stencil = Stencil::default();
        let mut copied = 0;
        for Mention { start, end, places } in mentions {
            stencil.bytes.extend_from_slice(&content[copied..start]);
            stencil.holes.push(Hole { offset: stencil.bytes.len(), places, turn: None });
            copied = end;
        }
        stencil.bytes.extend_from_slice(&content[copied..]);
        let is_exact = |holes: &[Hole]| {
            self.fill(output, &stencil.bytes, holes).is_some_and(|filled| filled == content)
        };
        if self.depfile_style(output).is_some_and(|style| style.order == Order::IncludesHashed) {
            let with_turns = self.with_turns(&stencil.holes);
            if is_exact(&with_turns) {
                return Some(Stencil { holes: with_turns, ..stencil });
            }
        }
        is_exact(&stencil.holes).then_some(stencil)
    }

    /// What the compiler would write in this run. None if that cannot be told.
    pub fn fill(&self, output: Option<&Path>, bytes: &[u8], holes: &[Hole]) -> Option<Vec<u8>> {
        let style = self.depfile_style(output);
        let paths = holes.iter().map(|hole| self.0.spell(&hole.places));
        let mut paths: Vec<String> = paths.collect::<Option<_>>()?;
        match style.map_or(Order::Fixed, |style| style.order) {
            Order::Fixed => {}
            Order::IncludesSorted => self.sort_includes(holes, &mut paths),
            Order::IncludesHashed => list_includes_by_hash(holes, &mut paths)?,
        }
        let escapes = style.map_or(Escapes::None, |style| style.escapes);
        let mut filled = Vec::with_capacity(bytes.len());
        let mut copied = 0;
        for (hole, path) in holes.iter().zip(&paths) {
            filled.extend_from_slice(bytes.get(copied..hole.offset)?);
            filled.extend_from_slice(escapes.apply(path).as_bytes());
            copied = hole.offset;
        }
        filled.extend_from_slice(&bytes[copied..]);
        Some(filled)
    }

    fn depfile_style(&self, output: Option<&Path>) -> Option<DepfileStyle> {
        let is_depfile = self.0.job.depfiles.iter().any(|depfile| Some(&**depfile) == output);
        is_depfile.then_some(self.0.compiler.depfile)
    }

    /// None if a path might be a quotation from the sources, which would stay as it is elsewhere.
    fn mentions_in_text(&self, content: &[u8]) -> Option<Vec<Mention>> {
        let is_binary = memchr::memchr(0, content).is_some();
        if is_binary || content.is_empty() {
            return Some(Vec::new());
        }
        let index = self.0.inputs(Spelling::AsFound, Escapes::None);
        let mentions = index.find_in(content);
        let arguments = self.0.job.arguments.iter().filter(|argument| argument.path().is_none());
        let arguments = arguments.filter(|argument| argument.meaning != Meaning::DepfileTarget);
        let mut sources = arguments
            .map(|argument| argument.text.as_bytes())
            .chain(self.0.inputs.contents.iter().map(|(_, content)| &**content));
        let is_clear = mentions.is_empty() || sources.all(|text| index.find_in(text).is_empty());
        is_clear.then_some(mentions)
    }

    /// None if a rule has a target that irmod did not expect, which may be made of an output's name.
    fn mentions_in_depfile(&self, content: &[u8], style: DepfileStyle) -> Option<Vec<Mention>> {
        let targets = self.0.targets(style.escapes);
        let inputs = self.0.inputs(style.spelling, style.escapes);
        let mut mentions = Vec::new();
        let mut line_start = 0;
        for line in content.split_inclusive(|&byte| byte == b'\n') {
            let mut in_line = Vec::new();
            let starts_rule = !line[0].is_ascii_whitespace();
            if starts_rule {
                in_line.push(targets.at(line, 0, |rest| rest.starts_with(b":"))?);
            }
            let target_end = in_line.first().map_or(0, |target| target.end);
            in_line.extend(inputs.find_in(line).into_iter().filter(|it| it.start >= target_end));
            for Mention { start, end, places } in in_line {
                mentions.push(Mention { start: line_start + start, end: line_start + end, places });
            }
            line_start += line.len();
        }
        Some(mentions)
    }

    /// `holes` are those of a depfile's one rule.
    fn with_turns(&self, holes: &[Hole]) -> Vec<Hole> {
        let file_of = |hole: &Hole| match hole.places[..] {
            [Place::Found(file), ..] => Some(file),
            _ => None,
        };
        let listed: HashSet<usize> = holes.iter().filter_map(file_of).collect();
        let source = self.0.job.sources.iter().find(|(_, role)| *role == Role::Source);
        let source = source.map_or(Path::new(""), |(path, _)| path);
        let order = self.0.inputs.in_reading_order(source, |file| listed.contains(&file));
        let turns: HashMap<usize, usize> = order.into_iter().zip(0..).collect();
        let with_turn = |hole: &Hole| {
            let turn = file_of(hole).and_then(|file| turns.get(&file).copied());
            Hole { turn, ..hole.clone() }
        };
        holes.iter().map(with_turn).collect()
    }

    /// Each rule has its target, then the sources as they were given, and then the includes.
    fn sort_includes(&self, holes: &[Hole], mut paths: &mut [String]) {
        let is_cut_source = |(path, role): &&(std::path::PathBuf, Role)| {
            *role == Role::Source && path.is_absolute()
        };
        let sources = self.0.job.sources.iter().filter(is_cut_source).count();
        let is_target = |hole: &Hole| matches!(hole.places[..], [Place::Target(_), ..]);
        for rule in holes.chunk_by(|_, next| !is_target(next)) {
            let rule_paths;
            (rule_paths, paths) = paths.split_at_mut(rule.len());
            if let Some(includes) = rule_paths.get_mut(1 + sources..) {
                includes.sort();
            }
        }
    }
}

/// Reorders the paths of the holes that have a turn.
fn list_includes_by_hash(holes: &[Hole], paths: &mut [String]) -> Option<()> {
    let includes: Vec<usize> = (0..holes.len()).filter(|&at| holes[at].turn.is_some()).collect();
    let mut as_read = includes.clone();
    as_read.sort_by_key(|&at| holes[at].turn);
    let as_read = as_read.into_iter().map(|at| std::mem::take(&mut paths[at])).collect();
    for (at, path) in includes.into_iter().zip(hash_order::as_listed(as_read)?) {
        paths[at] = path;
    }
    Some(())
}
