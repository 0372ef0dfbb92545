//! The C preprocessor. This file has its state, `directives.rs` reads lines, and `expansion.rs` expands macros.
//!
//! It differs from a compiler's in what it remembers: each call of a macro, since X-macros are tables,
//! and which conditions and missing files its output depends on.

use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::conditions::Conditions;
use super::macros::{Call, Macro};
use crate::upstream::Define;
use crate::upstream::forms::brackets::{Tokens, starts_with, text_at};
use crate::upstream::forms::files::{Files, MAIN};
use crate::upstream::tokens::Token;

pub(super) struct Preprocessor<'a> {
    pub files: Files<'a>,
    pub macros: HashMap<&'a str, Rc<Macro<'a>>>,
    /// The macros that only keep a file from being read twice.
    pub guards: HashSet<&'a str>,
    /// The names that the user's file defines in branches that were not taken.
    pub skipped_defines: HashSet<&'a str>,
    pub calls: Vec<Call<'a>>,
    pub conditions: Conditions<'a>,
    /// Each `#include` of a file that was not found, with its step.
    pub missing_files: Vec<(usize, Token<'a>)>,
    /// What is left of each file that is being read, with the innermost last.
    pub reading: Vec<Tokens<'a>>,
    pub read_once: HashSet<u8>,
    pub open_conditionals: Vec<Open<'a>>,
    /// The macros that are being expanded, each with the latest call.
    pub expanding: Vec<(&'a str, Option<usize>)>,
    /// How many tokens have been expanded or put out. It says when something happened.
    pub step: usize,
    /// For each token of the output, the step that put it out.
    pub steps_of_output: Vec<usize>,
    /// The names that the user's file calls.
    pub called: HashSet<&'a str>,
    /// Those that it calls but does not define. Whoever includes it must.
    pub hooks: HashSet<&'a str>,
}

/// An `#if` whose `#endif` has not come yet.
pub(super) struct Open<'a> {
    pub at: Token<'a>,
    pub conditional: usize,
    pub branch: Branch,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Branch {
    Taken,
    /// No branch has been taken yet.
    Waiting,
    /// An earlier one was, or the whole is in a branch that was not.
    Done,
}

impl<'a> Preprocessor<'a> {
    pub fn new(mut files: Files<'a>, defines: &[Define]) -> Self {
        let line =
            |it: &Define| format!("#define {} {}\n", it.name, it.value.as_deref().unwrap_or("1"));
        let given = files.add_text("-D", defines.iter().map(line).collect());
        let (called, defined) = called_and_defined(files.tokens(MAIN));
        Self {
            reading: vec![files.tokens(MAIN), files.tokens(given)],
            hooks: called.difference(&defined).copied().collect(),
            called,
            steps_of_output: Vec::new(),
            files,
            macros: HashMap::default(),
            guards: HashSet::default(),
            skipped_defines: HashSet::default(),
            calls: Vec::new(),
            conditions: Conditions::default(),
            missing_files: Vec::new(),
            read_once: HashSet::default(),
            open_conditionals: Vec::new(),
            expanding: Vec::new(),
            step: 0,
        }
    }

    /// The steps that put out these tokens.
    pub fn steps_of(&self, output: &Range<usize>) -> Range<usize> {
        match self.steps_of_output[output.clone()] {
            [first, .., last] => first..last + 1,
            _ => 0..0,
        }
    }
}

fn called_and_defined(tokens: Tokens<'_>) -> (HashSet<&str>, HashSet<&str>) {
    let (mut called, mut defined) = (HashSet::default(), HashSet::default());
    for line in tokens.chunk_by(|_, next| !next.starts_line) {
        if starts_with(line, "# define") {
            defined.insert(text_at(line, 2));
            // As in `#define BINARY_OP(name) OP(name)`.
            let forwarder = Macro::parse(&line[2..])
                .filter(|it| it.parameters.is_some() && text_at(it.body, 1) == "(");
            called.extend(
                forwarder.map(|it| it.body[0].text).filter(|it| !it.contains(char::is_lowercase)),
            );
        } else if line[0].is_word() && text_at(line, 1) == "(" {
            called.insert(line[0].text);
        }
    }
    (called, defined)
}
