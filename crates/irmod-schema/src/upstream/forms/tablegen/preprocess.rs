//! Joins a TableGen file with those that it includes, and decides its `#ifdef`s.

use foldhash::HashSet;

use crate::upstream::Define;
use crate::upstream::forms::brackets::{starts_with, text_at};
use crate::upstream::forms::files::{Files, MAIN};
use crate::upstream::forms::problem::{Outcome, Problem, check_depth};
use crate::upstream::forms::wording::some_names;
use crate::upstream::tokens::{Kind, Token};

/// The tokens that count, and what was assumed in choosing them.
pub(super) fn tokens<'a>(
    files: &mut Files<'a>,
    defines: &[Define],
) -> Outcome<(Vec<Token<'a>>, Option<String>)> {
    let defined = defines.iter().map(|it| &*files.arena.alloc_str(&it.name)).collect();
    let mut joiner = Joiner {
        files,
        defined,
        included: HashSet::default(),
        assumed: Vec::new(),
        output: Vec::new(),
    };
    joiner.file(MAIN, 0)?;
    let Joiner { mut output, mut assumed, .. } = joiner;
    output.extend(files.tokens(MAIN).last());
    assumed.sort_unstable();
    assumed.dedup();
    let described = assumed.first().map(|first| {
        format!(
            "none of {} is defined; say otherwise as in `-D {first}`",
            some_names(assumed.iter().copied())
        )
    });
    Ok((output, described))
}

struct Joiner<'f, 'a> {
    files: &'f mut Files<'a>,
    defined: HashSet<&'a str>,
    included: HashSet<u8>,
    assumed: Vec<&'a str>,
    output: Vec<Token<'a>>,
}

impl<'a> Joiner<'_, 'a> {
    fn file(&mut self, file: u8, depth: usize) -> Outcome<()> {
        if !self.included.insert(file) {
            return Ok(());
        }
        // Whether the branch of each open `#ifdef` is taken.
        let mut branches = Vec::<bool>::new();
        let mut rest = self.files.tokens(file);
        while let [token, _, ..] = *rest {
            let is_taken = !branches.contains(&false);
            let keyword = if token.starts_line && token.text == "#" { rest[1].text } else { "" };
            let name = text_at(rest, 2);
            let mut length = 1;
            match keyword {
                "ifdef" | "ifndef" => {
                    check_depth(branches.len(), token)?;
                    let is_defined = self.defined.contains(name);
                    let is_guard = rest.get(3..).is_some_and(|it| starts_with(it, "# define"));
                    self.assumed.extend((is_taken && !is_defined && !is_guard).then_some(name));
                    branches.push(is_defined == (keyword == "ifdef"));
                    length = 3;
                }
                "else" | "endif" => {
                    let was_taken = branches
                        .pop()
                        .ok_or_else(|| Problem::new(token, "this has no `#ifdef`"))?;
                    branches.extend((keyword == "else").then_some(!was_taken));
                    length = 2;
                }
                "define" => {
                    self.defined.extend(is_taken.then_some(name));
                    length = 3;
                }
                _ if !is_taken => {}
                _ if token.text == "include" && rest[1].kind == Kind::String => {
                    check_depth(depth, token)?;
                    if let Some(included) = self.files.include(rest[1].unquoted(), file) {
                        self.file(included, depth + 1)?;
                    }
                    length = 2;
                }
                _ => self.output.push(token),
            }
            rest = &rest[length..];
        }
        Ok(())
    }
}
