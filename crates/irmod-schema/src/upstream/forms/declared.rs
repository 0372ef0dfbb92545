//! The reader for Rust and Python, which have lists and constants but no macros to expand.

use super::constants::{Constant, Constants, Spelling};
use super::files::{Files, MAIN};
use super::integer::Arithmetic;
use super::listing::{Candidate, Listing};
use super::lists::{self, Form, List, Member};
use super::pattern::Pattern;
use super::problem::Outcome;
use super::reader::Reader;
use crate::upstream::Define;
use crate::upstream::tokens::{Kind, Token};

/// What `--ops` calls a file's constants together.
const CONSTANTS: &str = "const";

pub(super) struct Declared<'a> {
    files: Files<'a>,
    pub constants: Constants<'a>,
    /// The first holds the loose constants.
    pub lists: Vec<List<'a>>,
    /// What was assumed in choosing between definitions of a constant, with the constant's name.
    pub assumed_for: Vec<(&'a str, String)>,
}

impl<'a> Declared<'a> {
    /// Starts with the constants that `-D NAME=VALUE` gives.
    pub fn new(mut files: Files<'a>, defines: &[Define]) -> Self {
        let mut constants = Constants::new(Arithmetic::Exact);
        let lines =
            defines.iter().filter_map(|it| Some(format!("{} {}\n", it.name, it.value.as_ref()?)));
        let file = files.add_text("-D", lines.collect());
        for line in files.tokens(file).chunk_by(|_, next| !next.starts_line) {
            if let [name, value @ ..] = line
                && name.is_word()
            {
                let spelling = Spelling::Expression(value);
                constants.add_global(Constant { name: *name, spelling, list: None, span: 0..0 });
            }
        }
        let loose = List::new(Form::Loose, vec![CONSTANTS], files.tokens(MAIN)[0]);
        Self { files, constants, lists: vec![loose], assumed_for: Vec::new() }
    }

    pub fn tokens(&self) -> &'a [Token<'a>] {
        self.files.tokens(MAIN)
    }

    pub fn add_constant(&mut self, name: Token<'a>, spelling: Spelling<'a>) {
        let could_be_op = match spelling {
            Spelling::Expression(tokens) => tokens.iter().all(is_arithmetic),
            _ => true,
        };
        let constant =
            self.constants.add_global(Constant { name, spelling, list: None, span: 0..0 });
        if could_be_op {
            self.lists[0].members.push(Member { name: name.text, constant, operands: Vec::new() });
        }
    }
}

fn is_arithmetic(token: &Token<'_>) -> bool {
    token.kind != Kind::String && !["[", "{", ".", ","].contains(&token.text)
}

impl<'a> Reader<'a> for Declared<'a> {
    fn files(&self) -> &Files<'a> {
        &self.files
    }

    fn candidates(&mut self) -> Outcome<Vec<Candidate<'a>>> {
        Ok(lists::candidates(&self.lists, 0))
    }

    fn listings(&mut self, pattern: &Pattern) -> Outcome<Vec<Listing<'a>>> {
        let mut chosen = lists::named(&self.lists, pattern)?;
        if chosen.is_empty() {
            chosen = lists::with_members_named(&self.lists, pattern)?;
        }
        chosen.iter().map(|list| list.listing(&mut self.constants)).collect()
    }

    fn constants(&mut self) -> &mut Constants<'a> {
        &mut self.constants
    }

    fn assumed(&mut self) -> Outcome<Vec<String>> {
        let used: foldhash::HashSet<_> =
            self.constants.used().map(|(_, it)| it.name.text).collect();
        let relevant = self.assumed_for.iter().filter(|(name, _)| used.contains(name));
        Ok(relevant.map(|(_, assumed)| assumed.clone()).collect())
    }
}
