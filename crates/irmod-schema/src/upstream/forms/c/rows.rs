//! Picks the calls of an X-macro that are the rows of a table.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashSet;

use super::expansion::Stage;
use super::macros::{Call, Macro};
use super::preprocessor::Preprocessor;
use crate::upstream::forms::brackets::{group, text_at};
use crate::upstream::forms::files::MAIN;
use crate::upstream::forms::numbering::StrayCall;
use crate::upstream::forms::pattern::Pattern;
use crate::upstream::forms::problem::{Outcome, Problem};
use crate::upstream::forms::wording::some_names;
use crate::upstream::tokens::{Kind, Token};

#[derive(Default)]
pub(super) struct Rows<'a> {
    /// Indexes of calls, in order.
    pub calls: Vec<usize>,
    /// The preprocessor's steps from the first to the last.
    pub steps: Range<usize>,
    /// The macros that make them.
    pub macros: Vec<&'a str>,
    pub assumed: Vec<String>,
    pub strays: Vec<StrayCall>,
}

/// A call, the call that it is in, and so on.
pub(super) fn with_ancestors<'c, 'a>(
    calls: &'c [Call<'a>],
    index: usize,
) -> impl Iterator<Item = &'c Call<'a>> {
    std::iter::successors(Some(&calls[index]), |call| Some(&calls[call.parent?]))
}

/// The calls that the files make of the macros that a pattern names, whether directly or through others.
pub(super) fn of_macros<'a>(calls: &[Call<'a>], pattern: &Pattern) -> Outcome<Rows<'a>> {
    let mut rows = Rows::default();
    let mut seen = HashSet::default();
    let mut uncounted = HashSet::default();
    for (index, call) in calls.iter().enumerate().filter(|(_, call)| pattern.wants(call.name.text))
    {
        let outer: Vec<_> = with_ancestors(calls, index).skip(1).map(|it| it.name.text).collect();
        let twin = twin_around(calls, index).filter(|it| !pattern.wants(it));
        uncounted.extend(twin);
        let is_outermost = !outer.iter().any(|it| pattern.wants(it) || pattern.leaves_out(it));
        // A file may expand one list many times: for an enum, for its names, and so on.
        if twin.is_none() && is_outermost && seen.insert(origin(call)) {
            rows.calls.push(index);
            rows.macros.extend(outer.into_iter().chain([call.name.text]));
        }
    }
    let (Some(&first), Some(&last)) = (rows.calls.first(), rows.calls.last()) else {
        return Ok(rows);
    };
    rows.steps = calls[first].step..calls[last].step + 1;
    let makers: HashSet<_> = rows.macros.iter().copied().collect();
    rows.macros = makers.iter().copied().collect();

    let mut checked = HashSet::default();
    for (index, call) in calls.iter().enumerate().filter(|(_, call)| call.definition.is_none()) {
        let is_accounted_for =
            |it: &Call<'_>| pattern.wants(it.name.text) || pattern.leaves_out(it.name.text);
        if with_ancestors(calls, index).any(is_accounted_for) {
            continue;
        }
        let given = call.macros_given.iter().filter(|it| checked.insert(Rc::as_ptr(it)));
        let mut tokens =
            call.arguments.iter().flat_map(|it| &it.written).chain(given.flat_map(|it| it.body));
        if tokens.any(|it| makers.contains(it.text)) {
            return Err(may_add_ops(call.name));
        }
        if (first..last).contains(&index) {
            uncounted.insert(call.name.text);
            let rows_before = rows.calls.partition_point(|&row| row < index);
            rows.strays.push(StrayCall { name: call.name.text.to_owned(), rows_before });
        }
    }
    if !uncounted.is_empty() {
        let mut others = Vec::from_iter(uncounted);
        others.sort_unstable();
        let (both, others) = (format!("{},{}", pattern.text(), others[0]), some_names(others));
        rows.assumed
            .push(format!("calls of {others} are no ops; say otherwise as in `--ops {both}`"));
    }
    Ok(rows)
}

/// The macro that made this call, if its name differs only in case. QuickJS lists ops with `DEF` and
/// temporary ones with `def`, which calls `DEF` by default, but never when ops are numbered.
pub(super) fn twin_around<'a>(calls: &[Call<'a>], index: usize) -> Option<&'a str> {
    let outer = calls[calls[index].parent?].name.text;
    outer.eq_ignore_ascii_case(calls[index].name.text).then_some(outer)
}

/// What tells one call in the source from another.
pub(super) fn origin<'a>(call: &Call<'a>) -> Vec<(&'a str, u8, usize)> {
    let arguments = call.arguments.iter().filter_map(|it| it.written.first());
    arguments.chain([&call.name]).map(|it| (it.text, it.file, it.start)).collect()
}

fn may_add_ops(name: Token<'_>) -> Problem {
    let message =
        format!("{} may add ops, but is not defined here: define it with `-D`", name.described());
    Problem::new(name, message)
}

/// The macros of the user's file whose body is only calls, such as `#define OPS(X) X(add) X(sub)`.
pub(super) fn list_macros<'a>(preprocessor: &Preprocessor<'a>) -> Vec<Rc<Macro<'a>>> {
    let is_list = |it: &&Rc<Macro<'a>>| it.name.file == MAIN && is_run_of_calls(it);
    let mut lists: Vec<_> = preprocessor.macros.values().filter(is_list).cloned().collect();
    lists.sort_by_key(|it| it.name.start);
    lists
}

fn is_run_of_calls(definition: &Macro<'_>) -> bool {
    let (mut rest, mut count) = (definition.body, 0);
    while let [first, after @ ..] = rest {
        rest = after;
        if first.is_word() && text_at(after, 0) == "(" {
            let Ok((_, after)) = group(after) else { return false };
            (rest, count) = (after, count + 1);
        } else if !first.is_word() && first.text != "," {
            return false;
        }
    }
    count > 0
}

/// The rows of a list macro, found by calling it with its parameters' own names.
pub(super) fn of_list<'a>(
    preprocessor: &mut Preprocessor<'a>,
    list: &Macro<'a>,
) -> Outcome<Rows<'a>> {
    let mark = |text| Token { kind: Kind::Mark, text, ..list.name };
    let mut call = vec![list.name];
    if let Some(parameters) = &list.parameters {
        call.push(mark("("));
        for &text in parameters {
            call.extend([Token { text, is_final: true, ..list.name }, mark(",")]);
        }
        call.truncate(call.len() - usize::from(!parameters.is_empty()));
        call.push(mark(")"));
    }
    let first = preprocessor.calls.len();
    let (output, mut macros) = preprocessor.expand_with_uses(&call, Stage::Trial)?;
    let calls = &preprocessor.calls;
    let callers: HashSet<_> = calls[first..].iter().filter_map(|call| call.parent).collect();
    let is_row = |&index: &usize| match list.parameters {
        Some(_) => calls[index].name.is_final,
        None => !callers.contains(&index),
    };
    let rows: Vec<_> = (first..calls.len()).filter(is_row).collect();

    // Whatever else is left is a macro that irmod has not seen.
    let row_macro = rows.first().map(|&index| calls[index].name.text);
    let is_expanded = rows.first().is_some_and(|&index| calls[index].definition.is_some());
    let mut rest = if is_expanded || rows.is_empty() { &[] } else { &output[..] };
    while let [token, after @ ..] = rest {
        rest = match token.text {
            "," => after,
            text if (token.is_final || Some(text) == row_macro) && text_at(after, 0) == "(" => {
                group(after)?.1
            }
            _ => return Err(may_add_ops(*token)),
        };
    }
    macros.push(list.name.text);
    Ok(Rows { calls: rows, macros, ..Rows::default() })
}
