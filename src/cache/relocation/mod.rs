//! Taking a checkout's paths out of a result, and putting another's in.
//!
//! A depfile, a warning or a `#line` names inputs by their paths. Each such path is cut out, and
//! leaves a [`Hole`] that says which input it was. A hit fills the holes from its own search.

mod hash_order;
mod order;
mod path_finder;
mod places;

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::arguments::Meaning;
use super::compiler::{DepfileStyle, Escapes, Order, Spelling};
use super::job::Job;
use super::search::Inputs;
pub(super) use path_finder::PathFinder;
use places::{Mention, Place, Places};

/// Where a path was cut out of a text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Hole {
    offset: usize,
    /// All that the path could stand for. A run in which these differ cannot fill the hole.
    places: Vec<Place>,
    /// In a depfile, the rest of a path of which `places` give only the folder. It counts for the order.
    rest: String,
    /// For an include in a depfile of glslc, how many were read before it, if that is known.
    turn: Option<usize>,
}

/// An output or a stream of messages, without its paths.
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
        let style = self.depfile_style(output);
        let mentions = match style {
            Some(style) => self.mentions_in_depfile(content, style)?,
            None => self.mentions_in_text(content)?,
        };
        let mut bytes = Vec::new();
        let mut holes = Vec::new();
        let mut copied = 0;
        for Mention { start, end, places } in mentions {
            bytes.extend_from_slice(content.get(copied..start)?);
            let is_folder = matches!(places[..], [Place::Beside(_), ..]);
            let rest = if is_folder && style.is_some() {
                plain_name(&content[end..])
            } else {
                String::new()
            };
            copied = end + rest.len();
            holes.push(Hole { offset: bytes.len(), places, rest, turn: None });
        }
        bytes.extend_from_slice(&content[copied..]);

        let mut ways = vec![holes];
        if style.is_some_and(|style| style.order == Order::IncludesHashed) {
            ways.insert(0, self.with_turns(&ways[0])?);
        }
        let is_exact = |holes: &Vec<Hole>| {
            self.fill(output, &bytes, holes).is_some_and(|filled| filled == content)
        };
        let holes = ways.into_iter().find(is_exact)?;
        Some(Stencil { bytes, holes })
    }

    /// What the compiler would write in this run. None if that cannot be told.
    pub fn fill(&self, output: Option<&Path>, bytes: &[u8], holes: &[Hole]) -> Option<Vec<u8>> {
        let style = self.depfile_style(output);
        let mut paths = self.paths_for(holes)?;
        match style.map_or(Order::Fixed, |style| style.order) {
            Order::Fixed => {}
            Order::IncludesSorted => order::sort_includes(self.0.job, holes, &mut paths),
            Order::IncludesHashed => order::list_includes_by_hash(holes, &mut paths)?,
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

    fn paths_for(&self, holes: &[Hole]) -> Option<Vec<String>> {
        holes.iter().map(|hole| Some(self.0.spell(&hole.places)? + &hole.rest)).collect()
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
    fn with_turns(&self, holes: &[Hole]) -> Option<Vec<Hole>> {
        let turns = order::turns(self.0.job, self.0.inputs, &self.paths_for(holes)?);
        Some(holes.iter().zip(turns).map(|(hole, turn)| Hole { turn, ..hole.clone() }).collect())
    }
}

/// The start of `text`, as far as it is a relative path that needs no escapes.
fn plain_name(text: &[u8]) -> String {
    let is_plain = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-+./".contains(byte);
    text.iter().take_while(is_plain).map(|&byte| char::from(byte)).collect()
}
