//! Finds the X-macros that could be a file's table.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashSet;

use super::columns::Grid;
use super::conditions::Spans;
use super::macros::{Call, Macro};
use super::preprocessor::Preprocessor;
use super::rows::{self, origin, twin_around, with_ancestors};
use crate::upstream::forms::files::MAIN;
use crate::upstream::forms::listing::Candidate;
use crate::upstream::forms::problem::Outcome;

#[derive(Default)]
pub(super) struct MacroCandidates<'a> {
    pub candidates: Vec<Candidate<'a>>,
    /// The file and the offset of each op's name in them.
    pub places: HashSet<(u8, usize)>,
}

/// `calls_in_files` is how many of the preprocessor's calls the files made.
pub(super) fn find<'a>(
    preprocessor: &mut Preprocessor<'a>,
    calls_in_files: usize,
) -> Outcome<MacroCandidates<'a>> {
    let mut found = MacroCandidates::default();
    let mut lists = Vec::new();
    let mut tried = Vec::new();
    for list in rows::list_macros(preprocessor) {
        match rows::of_list(preprocessor, &list) {
            Ok(rows) if rows.calls.is_empty() => continue,
            Err(problem) if problem.is_limit() => return Err(problem),
            rows => tried.push((list.name.text, rows)),
        }
        lists.push(list);
    }
    let calls = &preprocessor.calls;
    let nested: HashSet<_> = lists.iter().flat_map(|it| it.body).map(|it| it.text).collect();
    for (name, rows) in tried.into_iter().filter(|(name, _)| !nested.contains(name)) {
        match rows {
            Ok(rows) => found.add(name, Grid { calls, rows: &rows.calls }),
            // Choosing it will show what is wrong.
            Err(_) => found.candidates.push(Candidate { name, ops: 0 }),
        }
    }
    let involves_main =
        |&index: &usize| with_ancestors(calls, index).any(is_made_or_defined_in_main);
    for (name, rows) in called_macros(&calls[..calls_in_files], &lists) {
        if rows.len() > 1 && rows.iter().any(involves_main) {
            found.add(name, Grid { calls, rows: &rows });
        }
    }
    Ok(found)
}

impl<'a> MacroCandidates<'a> {
    /// Adds a macro, if its rows have names.
    fn add(&mut self, name: &'a str, grid: Grid<'_, 'a>) {
        let Some(column) = grid.name_column() else { return };
        let names = grid.rows.iter().map(|&index| grid.calls[index].arguments[column].written[0]);
        self.places.extend(names.map(|it| (it.file, it.start)));
        self.candidates.push(Candidate { name, ops: grid.rows.len() });
    }
}

fn is_made_or_defined_in_main(call: &Call<'_>) -> bool {
    call.name.file == MAIN || call.definition.as_ref().is_some_and(|it| it.name.file == MAIN)
}

/// The macros that could be X-macros, each with its calls: those in capitals that call no other, and
/// that are not the rows of one of `lists`.
fn called_macros<'a>(calls: &[Call<'a>], lists: &[Rc<Macro<'a>>]) -> BTreeMap<&'a str, Vec<usize>> {
    let callers: HashSet<_> =
        calls.iter().filter_map(|call| Some(calls[call.parent?].name.text)).collect();
    let in_lists = Spans::new(
        lists.iter().map(|it| it.name.start..it.body[it.body.len() - 1].start).collect(),
    );
    let mut seen = HashSet::default();
    let mut macros = BTreeMap::<_, Vec<_>>::new();
    for (index, call) in calls.iter().enumerate() {
        let is_in_list = |it: &Call<'_>| {
            let first = it.arguments[0].written.first().unwrap_or(&it.name);
            first.file == MAIN && in_lists.overlap(&(first.start..first.start + 1))
        };
        let name = call.name.text;
        let could_be_row = !name.contains(char::is_lowercase)
            && !callers.contains(name)
            && twin_around(calls, index).is_none();
        if could_be_row
            && !with_ancestors(calls, index).any(is_in_list)
            && seen.insert(origin(call))
        {
            macros.entry(name).or_default().push(index);
        }
    }
    macros
}
