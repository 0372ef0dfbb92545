//! C and C++: enums, X-macros and `#define`s.

mod candidates;
mod columns;
mod conditions;
mod declarations;
mod defines;
mod directives;
mod expansion;
mod macros;
mod preprocessor;
mod rows;

use std::ops::Range;

use foldhash::HashMap;

use self::candidates::MacroCandidates;
use self::columns::Grid;
use self::conditions::Spans;
use self::expansion::Stage;
use self::preprocessor::Preprocessor;
use self::rows::Rows;
use super::constants::{ConstantId, Constants};
use super::files::{Files, MAIN};
use super::integer::Arithmetic;
use super::listing::{Candidate, Listing};
use super::lists::{self, Form, List};
use super::pattern::Pattern;
use super::problem::{Outcome, Problem};
use super::reader::Reader;
use crate::upstream::Define;
use crate::upstream::tokens::{Kind, Token};

pub struct CReader<'a> {
    preprocessor: Preprocessor<'a>,
    /// How many of the preprocessor's calls the files made. Trials of list macros add more.
    calls_in_files: usize,
    constants: Constants<'a>,
    /// The enums, the `const`s, and last the `#define`s.
    lists: Vec<List<'a>>,
    uses_of_defines: HashMap<ConstantId, Vec<&'a str>>,
    /// The preprocessor's steps, and the macros, that the chosen ops come from.
    chosen_steps: Vec<Range<usize>>,
    chosen_macros: Vec<&'a str>,
}

/// One call of an X-macro.
pub struct Row<'a> {
    pub name: Token<'a>,
    /// As written, with no macro expanded.
    pub arguments: Vec<Vec<Token<'a>>>,
}

impl<'a> CReader<'a> {
    pub fn new(files: Files<'a>, defines: &[Define]) -> irmod_core::Result<Self> {
        let mut this = Self {
            preprocessor: Preprocessor::new(files, defines),
            calls_in_files: 0,
            constants: Constants::new(Arithmetic::C),
            lists: Vec::new(),
            uses_of_defines: HashMap::default(),
            chosen_steps: Vec::new(),
            chosen_macros: Vec::new(),
        };
        this.read().map_err(|problem| this.files().error(problem))?;
        Ok(this)
    }

    fn read(&mut self) -> Outcome<()> {
        let output = self.preprocessor.expand(&[], Stage::Files)?;
        let output = self.preprocessor.files.arena.alloc_slice_copy(&output);
        self.calls_in_files = self.preprocessor.calls.len();
        self.lists = declarations::read(output, &mut self.constants)?;
        let defines = defines::read(&mut self.preprocessor, &mut self.constants)?;
        self.lists.push(defines.list);
        self.uses_of_defines = defines.uses;
        Ok(())
    }

    pub fn files(&self) -> &Files<'a> {
        &self.preprocessor.files
    }

    /// The calls of one X-macro, for a dialect that knows what its arguments mean.
    pub fn rows(&self, name: &str) -> irmod_core::Result<Vec<Row<'a>>> {
        let rows = rows::of_macros(&self.preprocessor.calls, &Pattern::only(name));
        Ok(self.as_written(rows.map_err(|it| self.files().error(it))?))
    }

    /// The calls that a list macro, such as `#define TYPES(X) X(Int) X(Float)`, makes of its argument.
    pub fn rows_of_list(&mut self, name: &str) -> irmod_core::Result<Vec<Row<'a>>> {
        let (_, rows) =
            self.rows_named(&Pattern::only(name)).map_err(|it| self.files().error(it))?;
        Ok(self.as_written(rows))
    }

    fn as_written(&self, rows: Rows<'a>) -> Vec<Row<'a>> {
        let calls = &self.preprocessor.calls;
        let row = |index: usize| Row {
            name: calls[index].name,
            arguments: calls[index].arguments.iter().map(|it| it.written.clone()).collect(),
        };
        rows.calls.into_iter().map(row).collect()
    }

    /// The rows of the list macro that a pattern names, or else of the X-macros that it names.
    fn rows_named(&mut self, pattern: &Pattern) -> Outcome<(&'a str, Rows<'a>)> {
        let mut largest = ("", Rows::default());
        for list in
            rows::list_macros(&self.preprocessor).iter().filter(|it| pattern.wants(it.name.text))
        {
            let rows = rows::of_list(&mut self.preprocessor, list)?;
            if rows.calls.len() > largest.1.calls.len() {
                largest = (list.name.text, rows);
            }
        }
        let called = rows::of_macros(&self.preprocessor.calls[..self.calls_in_files], pattern)?;
        if called.calls.len() > largest.1.calls.len() {
            largest = (self.files().arena.alloc_str(pattern.text()), called);
        }
        Ok(largest)
    }

    fn listing_of_rows(
        &mut self,
        name: &'a str,
        rows: Rows<'a>,
        pattern: &Pattern,
    ) -> Outcome<Listing<'a>> {
        let grid = Grid { calls: &self.preprocessor.calls, rows: &rows.calls };
        let mut listing =
            grid.listing(name, pattern.columns, &self.lists, rows.strays, &mut self.constants)?;
        listing.entries.retain(|entry| !pattern.leaves_out(entry.name));
        listing.assumed.extend(rows.assumed);
        let is_after = |(step, file): &&(usize, Token<'_>)| {
            !rows.steps.is_empty()
                && *step >= rows.steps.end
                && file.file == MAIN
                && file.kind == Kind::String
        };
        for (_, file) in self.preprocessor.missing_files.iter().filter(is_after).take(1) {
            listing.assumed.push(format!("{}, which was not found, adds no ops", file.text));
        }
        self.chosen_steps.push(rows.steps);
        self.chosen_macros.extend(rows.macros);
        Ok(listing)
    }

    fn listing_of_list(
        &mut self,
        list: &List<'a>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Outcome<Listing<'a>> {
        self.chosen_steps.push(self.preprocessor.steps_of(&list.span));
        if list.form == Form::Loose {
            // A `#define` in a branch that was not taken would have been an op too.
            self.chosen_macros
                .extend(self.preprocessor.skipped_defines.iter().filter(|it| is_wanted(it)));
        }
        list.listing(&mut self.constants)
    }
}

impl<'a> Reader<'a> for CReader<'a> {
    fn files(&self) -> &Files<'a> {
        &self.preprocessor.files
    }

    fn candidates(&mut self) -> Outcome<Vec<Candidate<'a>>> {
        let MacroCandidates { mut candidates, places } =
            candidates::find(&mut self.preprocessor, self.calls_in_files)?;
        // An enum that is made from one of those is the same table.
        let is_made = |list: &List<'a>| {
            let names = list.members.iter().map(|it| self.constants.get(it.constant).name);
            2 * names.filter(|it| places.contains(&(it.file, it.start))).count()
                >= list.members.len().max(1)
        };
        let others: Vec<_> = self.lists.iter().filter(|list| !is_made(list)).cloned().collect();
        let largest = candidates.iter().map(|it| it.ops).max().unwrap_or(0);
        candidates.extend(lists::candidates(&others, largest));
        Ok(candidates)
    }

    fn listings(&mut self, pattern: &Pattern) -> Outcome<Vec<Listing<'a>>> {
        let named = lists::named(&self.lists, pattern)?;
        if !named.is_empty() && pattern.columns.is_none() {
            return named
                .iter()
                .map(|list| self.listing_of_list(list, |it| !pattern.leaves_out(it)))
                .collect();
        }
        let (name, rows) = self.rows_named(pattern)?;
        let by_member = lists::with_members_named(&self.lists, pattern)?;
        let members: usize = by_member.iter().map(|list| list.members.len()).sum();
        if !rows.calls.is_empty() && (rows.calls.len() >= members || pattern.columns.is_some()) {
            return Ok(vec![self.listing_of_rows(name, rows, pattern)?]);
        }
        by_member.iter().map(|list| self.listing_of_list(list, |it| pattern.wants(it))).collect()
    }

    fn constants(&mut self) -> &mut Constants<'a> {
        &mut self.constants
    }

    fn assumed(&mut self) -> Outcome<Vec<String>> {
        let (mut spans, mut names) = (self.chosen_steps.clone(), self.chosen_macros.clone());
        for (id, constant) in self.constants.used() {
            spans.push(self.preprocessor.steps_of(&constant.span));
            names.extend(self.uses_of_defines.get(&id).into_iter().flatten());
        }
        let spans = Spans::new(spans);
        let mut missing = self.preprocessor.missing_files.iter();
        if let Some((_, file)) = missing.find(|&&(step, _)| spans.overlap(&(step..step))) {
            return Err(Problem::new(
                *file,
                "this file may add ops, and irmod cannot find or read it",
            ));
        }
        Ok(Vec::from_iter(self.preprocessor.conditions.assumed_for(
            &spans,
            names,
            &self.chosen_macros,
        )?))
    }

    fn all_assumed(&self) -> Option<String> {
        self.preprocessor.conditions.all_assumed()
    }
}
