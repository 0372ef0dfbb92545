//! Python's dictionaries and constants, at the top level of a file.

use foldhash::HashMap;

use super::brackets::{Tokens, group, items, starts_with, text_at, until};
use super::constants::{Constant, Spelling};
use super::declared::Declared;
use super::lists::{Form, List, Member};
use super::problem::{Outcome, Problem};
use crate::upstream::tokens::{Kind, Token};

/// The methods that change a dictionary.
const CHANGERS: [&str; 6] = ["update", "pop", "popitem", "setdefault", "clear", "__setitem__"];

pub(super) fn read(declared: &mut Declared<'_>, text: &str) {
    let mut reader = PythonReader { declared, dictionaries: HashMap::default() };
    let mut rest = reader.declared.tokens();
    while let [first, after @ ..] = rest {
        let is_top_level = first.start == 0 || text.as_bytes()[first.start - 1] == b'\n';
        let is_assignment =
            matches!(text_at(after, 0), "=" | ":" | "[") && text_at(after, 1) != "=";
        let mut length = 1;
        if first.is_word() && is_top_level && is_assignment {
            let statement = until(after, |token| token.starts_line);
            reader.assignment(*first, statement);
            length += statement.len();
        } else {
            reader.note_change(rest);
        }
        rest = &rest[length..];
    }
}

struct PythonReader<'d, 'a> {
    declared: &'d mut Declared<'a>,
    /// The list that each name now stands for.
    dictionaries: HashMap<&'a str, usize>,
}

impl<'a> PythonReader<'_, 'a> {
    /// `name = value`, `name: type = value` or `name[key] = value`. `statement` follows the name.
    fn assignment(&mut self, name: Token<'a>, statement: Tokens<'a>) {
        let target = until(statement, |token| token.text == "=");
        let Some(value) = statement.get(target.len() + 1..) else { return };
        if text_at(target, 0) == "[" {
            let Some(&list) = self.dictionaries.get(name.text) else { return };
            match target {
                [_, key, _] if key.kind == Kind::String => self.add(list, *key, value),
                _ => self.spoil(list, name),
            }
        } else if let Some(entries) = dictionary_entries(value) {
            self.dictionary(name, entries);
        } else {
            if let Some(&list) = self.dictionaries.get(name.text) {
                self.spoil(list, name);
            }
            // CPython's magic number is `(3571).to_bytes(2, 'little') + b'\r\n'`.
            let number = until(value, |token| token.text == ".");
            let is_bytes = text_at(value, number.len() + 1) == "to_bytes";
            self.declared
                .add_constant(name, Spelling::Expression(if is_bytes { number } else { value }));
        }
    }

    fn dictionary(&mut self, name: Token<'a>, entries: Vec<Tokens<'a>>) {
        let list = self.declared.lists.len();
        self.declared.lists.push(List::new(Form::Dictionary, vec![name.text], name));
        let problems: Vec<_> =
            entries.into_iter().filter_map(|it| self.entry(list, it, name).err()).collect();
        let found = &mut self.declared.lists[list];
        // A dictionary with no number in it is of something else.
        found.problem = problems.into_iter().next().filter(|_| !found.members.is_empty());
        self.dictionaries.insert(name.text, list);
    }

    /// `'NAME': value`, `value: 'NAME'` or `NAME=value`.
    fn entry(&mut self, list: usize, entry: Tokens<'a>, owner: Token<'a>) -> Outcome<()> {
        let key = until(entry, |token| matches!(token.text, ":" | "="));
        let value = entry.get(key.len() + 1..).unwrap_or_default();
        let is_name = |it: &Token<'_>| it.kind == Kind::String || text_at(entry, 1) == "=";
        let could_be_number = |it: Tokens<'_>| {
            it.first().is_some_and(|it| it.kind != Kind::String && !["[", "{"].contains(&it.text))
        };
        match (key, value) {
            ([name], _) if is_name(name) && could_be_number(value) => self.add(list, *name, value),
            (_, [name]) if name.kind == Kind::String && could_be_number(key) => {
                self.add(list, *name, key)
            }
            _ => {
                let at = entry.first().copied().unwrap_or(owner);
                return Err(Problem::expected("a name and a number", at));
            }
        }
        Ok(())
    }

    fn add(&mut self, list: usize, key: Token<'a>, value: Tokens<'a>) {
        let name = if key.kind == Kind::String { key.unquoted() } else { key.text };
        let constant =
            Constant { name: key, spelling: Spelling::Expression(value), list: None, span: 0..0 };
        let constant = self.declared.constants.add_scoped(constant);
        self.declared.lists[list].members.push(Member { name, constant, operands: Vec::new() });
    }

    /// Finds code that changes a dictionary in a way that only running it would show.
    fn note_change(&mut self, tokens: Tokens<'a>) {
        let is_deleted = text_at(tokens, 0) == "del";
        let [name, after @ ..] = &tokens[usize::from(is_deleted)..] else { return };
        let Some(&list) = self.dictionaries.get(name.text) else { return };
        // A key is short, and the bound keeps a file of open brackets linear.
        let after = &after[..after.len().min(64)];
        let after_key = match text_at(after, 0) {
            "[" => group(after).map_or(after, |(_, rest)| rest),
            _ => after,
        };
        let is_assigned = name.starts_line
            && !starts_with(after_key, "= =")
            && [0, 1].iter().any(|&at| text_at(after_key, at) == "=");
        let is_changed = text_at(after, 0) == "." && CHANGERS.contains(&text_at(after, 1));
        if is_deleted || is_assigned || is_changed {
            self.spoil(list, *name);
        }
    }

    fn spoil(&mut self, list: usize, at: Token<'a>) {
        let message = format!("code changes {} here, and irmod runs none", at.described());
        self.declared.lists[list].problem.get_or_insert(Problem::new(at, message));
    }
}

/// The entries of `{...}`, `dict(...)` or `frozendict({...})`, if the value is no more than that.
fn dictionary_entries<'a>(value: Tokens<'a>) -> Option<Vec<Tokens<'a>>> {
    let whole = |tokens: Tokens<'a>| group(tokens).ok().filter(|(_, rest)| rest.is_empty());
    let inside = match value {
        [open, ..] if open.text == "{" => whole(value)?.0,
        [maker, open, ..] if maker.text.to_lowercase().ends_with("dict") && open.text == "(" => {
            let (arguments, _) = whole(&value[1..])?;
            if text_at(arguments, 0) == "{" { whole(arguments)?.0 } else { arguments }
        }
        _ => return None,
    };
    Some(items(inside))
}
