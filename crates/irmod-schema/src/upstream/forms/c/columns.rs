//! Makes ops of an X-macro's rows: which argument is the name, which the ID, and which the signature.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use irmod_core::schema::{OperandDef, Quantifier};

use super::macros::{Argument, Call};
use super::rows::with_ancestors;
use crate::upstream::forms::brackets::items;
use crate::upstream::forms::constants::Constants;
use crate::upstream::forms::listing::{Entry, Listing, id_from, kind_from, operand};
use crate::upstream::forms::lists::List;
use crate::upstream::forms::numbering::{Doubt, Numbering, StrayCall};
use crate::upstream::forms::pattern::Columns;
use crate::upstream::forms::problem::{Outcome, Problem};
use crate::upstream::tokens::{Kind, Token};

/// What a macro's definition may call the parameter that is an op's number.
const ID_PARAMETERS: [&str; 9] =
    ["id", "num", "number", "val", "value", "code", "op", "opcode", "index"];

/// Words in the name of a parameter that is no op's number, however much it looks like one.
const MEASURES: [&str; 14] = [
    "size", "len", "length", "bytes", "arity", "argc", "args", "nargs", "operands", "effect",
    "pops", "pushes", "cost", "cycles",
];

/// Sizes do not go up by one from row to row for this long.
const LONG_RUN: usize = 5;

/// With fewer rows, sizes or counts may all differ by chance.
const MANY_ROWS: usize = 8;

/// No real table has its name or its ID later in a row, and the bound keeps the search linear.
const SEARCHED_ARGUMENTS: usize = 32;

pub(super) struct Grid<'g, 'a> {
    pub calls: &'g [Call<'a>],
    /// Indexes of `calls`. There is at least one.
    pub rows: &'g [usize],
}

impl<'g, 'a> Grid<'g, 'a> {
    fn call(&self, row: usize) -> &'g Call<'a> {
        &self.calls[self.rows[row]]
    }

    /// How many arguments every row has, as far as they could be a name or an ID.
    fn width(&self) -> usize {
        let counts = self.rows.iter().map(|&index| self.calls[index].arguments.len());
        counts.fold(SEARCHED_ARGUMENTS, usize::min)
    }

    fn column(&self, column: usize) -> impl Iterator<Item = &'g Argument<'a>> {
        self.rows.iter().map(move |&index| &self.calls[index].arguments[column])
    }

    /// The first argument that is one word in each row, and nearly always another. Failing that, a string.
    pub fn name_column(&self) -> Option<usize> {
        let names = |column: usize, kind: Kind| {
            let mut names = HashSet::default();
            for argument in self.column(column) {
                let [token] = argument.written[..] else { return false };
                let is_number = argument.expanded.iter().any(|it| it.kind == Kind::Number);
                if token.kind == kind && !is_number {
                    names.insert(token.text);
                }
            }
            2 * names.len() > self.rows.len()
        };
        [Kind::Word, Kind::String]
            .into_iter()
            .find_map(|kind| (0..self.width()).find(|&it| names(it, kind)))
    }

    /// The argument that is a different number in each row, if there is one.
    fn id_column(&self, name: usize, constants: &mut Constants<'a>) -> Outcome<Option<usize>> {
        let mut found = Vec::new();
        for column in (0..self.width()).filter(|&it| it != name && !self.is_called_measure(it)) {
            let mut numbers = HashSet::default();
            for (row, argument) in self.column(column).enumerate() {
                let tokens = &argument.expanded;
                match constants.evaluate(tokens, self.call(row).name) {
                    Ok(number) => numbers.extend([Ok(number)]),
                    // It is counted, so that one such value is an error and not a reason to go by position.
                    Err(_) if tokens.iter().any(|it| it.kind == Kind::Number) => {
                        numbers.extend([Err(row)])
                    }
                    Err(_) => {}
                }
            }
            let is_called_id = self.is_called_id(column);
            let repeats = self.rows.len() - numbers.len();
            let is_id = if is_called_id {
                !numbers.is_empty()
            } else if self.rows.len() >= MANY_ROWS {
                // A mistake may have given two ops one ID.
                repeats <= self.rows.len() / MANY_ROWS
            } else {
                let is_each_another = repeats == 0 && self.rows.len() > 1;
                (self.is_hexadecimal(column) && repeats <= 1)
                    || (is_each_another && self.is_unlike_sizes(column, constants))
            };
            if is_id {
                found.push((!is_called_id, column));
            }
        }
        found.sort_unstable();
        match found[..] {
            [(first, a), (second, b), ..] if first == second => {
                let [a, b] = [a, b].map(|id| Columns { name, id: Some(id) }.spelled());
                let at = self.call(0).name;
                let message = format!(
                    "either of two arguments could be the ID: say `--ops '{0}{a}'` or `--ops '{0}{b}'`",
                    at.text
                );
                Err(Problem::new(at, message))
            }
            _ => Ok(found.first().map(|&(_, column)| column)),
        }
    }

    /// Whether a short column is the only one with numbers, or is the first and rises from row to row.
    /// An op's size or its effect on the stack seldom does, and only those can be negative.
    fn is_unlike_sizes(&self, column: usize, constants: &mut Constants<'a>) -> bool {
        let numbers = self.numbers(column, constants);
        let others: Vec<_> =
            (0..self.width()).filter(|&it| it != column && self.has_numbers(it)).collect();
        let is_first = others.iter().all(|&it| it > column);
        let is_like_ids = numbers.is_sorted() || numbers.iter().any(|&it| it > 9);
        numbers.iter().all(|&it| it >= 0) && (others.is_empty() || (is_first && is_like_ids))
    }

    /// Whether more speaks for a column being the IDs than that its numbers differ.
    fn is_surely_id(&self, name: usize, id: usize, constants: &mut Constants<'a>) -> bool {
        let numbers = self.numbers(id, constants);
        let counts_up =
            numbers.len() >= LONG_RUN && numbers.is_sorted_by(|a, b| a.checked_add(1) == Some(*b));
        let are_large = 2 * numbers.iter().filter(|&&it| it > 9).count() > numbers.len();
        let comes_first = id < name;
        self.rows.len() >= MANY_ROWS
            || self.is_called_id(id)
            || self.is_hexadecimal(id)
            || comes_first
            || counts_up
            || are_large
    }

    fn numbers(&self, column: usize, constants: &mut Constants<'a>) -> Vec<i128> {
        let at = self.call(0).name;
        self.column(column).filter_map(|it| constants.evaluate(&it.expanded, at).ok()).collect()
    }

    fn is_hexadecimal(&self, column: usize) -> bool {
        let is_so = |cell: &&Argument<'_>| cell.expanded.iter().any(|it| it.text.starts_with("0x"));
        2 * self.column(column).filter(is_so).count() >= self.rows.len()
    }

    fn is_called_id(&self, column: usize) -> bool {
        ID_PARAMETERS.contains(&self.parameter(column).to_lowercase().as_str())
    }

    fn is_called_measure(&self, column: usize) -> bool {
        self.parameter(column).to_lowercase().split('_').any(|word| MEASURES.contains(&word))
    }

    /// Whether most of a column's cells differ.
    fn varies(&self, column: usize) -> bool {
        let cells: HashSet<_> = self.column(column).map(|cell| kind_from(&cell.expanded)).collect();
        2 * cells.len() > self.rows.len()
    }

    fn has_numbers(&self, column: usize) -> bool {
        self.column(column).all(|cell| cell.expanded.iter().any(|token| token.kind == Kind::Number))
    }

    /// What the macro's definition calls an argument, if it is known.
    fn parameter(&self, column: usize) -> &'a str {
        let parameters = self.call(0).definition.as_ref().and_then(|it| it.parameters.as_ref());
        parameters.and_then(|it| it.get(column)).copied().unwrap_or_default()
    }

    /// `given` is what the user said of the arguments. `enums` may show how the file itself numbers the rows.
    /// `strays` are the calls among the rows that were left out.
    pub fn listing(
        &self,
        name: &'a str,
        given: Option<Columns>,
        enums: &[List<'a>],
        strays: Vec<StrayCall>,
        constants: &mut Constants<'a>,
    ) -> Outcome<Listing<'a>> {
        let first = self.call(0).name;
        let columns = match given {
            Some(columns) => columns,
            None => {
                let message = format!(
                    "no argument of {} is each op's name: say which, as in `--ops '{name}(_, name)'`",
                    first.described()
                );
                let name = self.name_column().ok_or_else(|| Problem::new(first, message))?;
                Columns { name, id: self.id_column(name, constants)? }
            }
        };
        let names = self.names(columns)?;
        let made_enum = given.is_none().then(|| ids_in_enum(&names, enums, constants)).flatten();
        let mut entries = Vec::new();
        for (row, &at) in names.iter().enumerate() {
            let id = match (&made_enum, columns.id) {
                (Some(ids), _) => ids[row].clone()?,
                (None, Some(column)) => {
                    constants.evaluate(&self.call(row).arguments[column].expanded, at)?
                }
                (None, None) => row as i128,
            };
            let name = if at.kind == Kind::String { at.unquoted() } else { at.text };
            let operands = self.signature(row, at, columns, id, constants);
            entries.push(Entry { id: Some(id_from(id, at)?), operands, ..Entry::new(name, at) });
        }
        let mut listing = Listing::new(name, entries);
        if made_enum.is_some() {
            return Ok(listing);
        }
        let is_inferred = given.is_none();
        if is_inferred {
            listing.assumed.extend(self.described(name, columns));
        }
        let doubt = match columns.id {
            None => Doubt::StrayCalls(strays),
            Some(id) if is_inferred && !self.is_surely_id(columns.name, id, constants) => {
                Doubt::MayBeSizes
            }
            Some(_) => Doubt::None,
        };
        listing.numbering =
            Some(Numbering { name: name.to_owned(), arguments: columns, is_inferred, doubt });
        Ok(listing)
    }

    fn names(&self, columns: Columns) -> Outcome<Vec<Token<'a>>> {
        let name_in = |call: &Call<'a>| {
            let has_all = call.arguments.len() > columns.name.max(columns.id.unwrap_or(0));
            match call.arguments.get(columns.name).map(|it| &it.written[..]) {
                Some(&[name]) if has_all && name.kind != Kind::Mark => Ok(name),
                _ => Err(Problem::new(
                    call.name,
                    format_args!("expected the arguments `{}`", columns.spelled()),
                )),
            }
        };
        (0..self.rows.len()).map(|row| name_in(self.call(row))).collect()
    }

    /// A row's other arguments, with any that the calls around it gave with its name and did not pass on.
    fn signature(
        &self,
        row: usize,
        name: Token<'a>,
        columns: Columns,
        id: i128,
        constants: &mut Constants<'a>,
    ) -> Vec<OperandDef> {
        let place = |it: &Argument<'_>| it.expanded.first().map(|it| (it.file, it.start));
        let is_name = |it: &Argument<'_>| matches!(it.written[..], [only] if (only.file, only.start) == (name.file, name.start));
        let mut seen = HashSet::default();
        let mut operands = Vec::new();
        for (level, call) in with_ancestors(self.calls, self.rows[row]).enumerate() {
            if !call.arguments.iter().any(is_name) {
                break;
            }
            let mut seen_here = Vec::new();
            for (column, argument) in call.arguments.iter().enumerate() {
                seen_here.extend(place(argument));
                let number = constants.evaluate(&argument.expanded, name).ok();
                let is_id = level == 0 && columns.id == Some(column) && number == Some(id);
                let is_passed_on = level > 0 && place(argument).is_none_or(|it| seen.contains(&it));
                if is_name(argument) || is_id || is_passed_on {
                    continue;
                }
                let is_literal = argument.expanded.iter().all(|it| !it.is_word());
                match number.filter(|_| is_literal) {
                    Some(number) => operands.push(OperandDef::new(
                        "",
                        Some(&number.to_string()),
                        Quantifier::One,
                    )),
                    None => operands
                        .extend(items(&argument.expanded).into_iter().map(|it| operand("", it))),
                }
            }
            seen.extend(seen_here);
        }
        operands
    }

    /// Says how the ops were numbered, if another way was possible.
    fn described(&self, name: &str, columns: Columns) -> Option<String> {
        let (how, other) = match columns.id {
            Some(id) => (format!("by its argument {}", id + 1), None),
            None => (
                "by position, from 0".to_owned(),
                Some((0..self.width()).find(|&it| self.has_numbers(it) && self.varies(it))?),
            ),
        };
        let other = Columns { id: other, ..columns }.spelled();
        Some(format!("`{name}` numbers ops {how}; say otherwise as in `--ops '{name}{other}'`"))
    }
}

/// The values of the first enum that has a member made of each of these names, and mostly different values.
fn ids_in_enum<'a>(
    names: &[Token<'a>],
    enums: &[List<'a>],
    constants: &mut Constants<'a>,
) -> Option<Vec<Outcome<i128>>> {
    enums.iter().filter(|list| list.members.len() >= names.len()).find_map(|list| {
        let mut made_at = HashMap::<_, VecDeque<_>>::default();
        for member in &list.members {
            let at = constants.get(member.constant).name;
            made_at.entry((at.file, at.start)).or_default().push_back(member.constant);
        }
        let members: Option<Vec<_>> =
            names.iter().map(|it| made_at.get_mut(&(it.file, it.start))?.pop_front()).collect();
        let members = members?;
        // A member that cannot be read may stand for any number of others.
        let value = |id| list.problem.clone().map_or_else(|| constants.value(id), Err);
        let ids: Vec<_> = members.into_iter().map(value).collect();
        let distinct: HashSet<_> = ids.iter().flatten().collect();
        let is_numbering = ids.iter().any(Result::is_err) || 2 * distinct.len() > ids.len();
        is_numbering.then_some(ids)
    })
}
