//! Reads a file's tokens, and obeys its lines that start with `#`.

use super::conditions::Conditional;
use super::macros::Macro;
use super::preprocessor::{Branch, Open, Preprocessor};
use crate::upstream::forms::brackets::{Tokens, starts_with, text_at};
use crate::upstream::forms::expression::{Expression, Names};
use crate::upstream::forms::files::MAIN;
use crate::upstream::forms::integer::{Arithmetic, Integer};
use crate::upstream::forms::problem::{Outcome, Problem, check_depth};
use crate::upstream::tokens::{Kind, Token};

impl<'a> Preprocessor<'a> {
    /// The next token that is in no directive and no skipped branch.
    pub(super) fn next_in_files(&mut self) -> Outcome<Option<Token<'a>>> {
        while let Some(rest) = self.reading.last_mut() {
            let token = rest[0];
            if token.kind == Kind::End {
                self.reading.pop();
                continue;
            }
            if token.starts_line && token.text == "#" {
                let line;
                (line, *rest) = first_line(rest);
                self.directive(line)?;
                continue;
            }
            *rest = &rest[1..];
            let is_call = token.starts_line && text_at(rest, 0) == "(";
            if let Some(open) = self.open_conditionals.last().filter(|_| is_call) {
                self.conditions.note_call(token.text, open.conditional);
            }
            if self.is_taken() {
                return Ok(Some(token));
            }
        }
        match self.open_conditionals.last() {
            Some(open) => Err(Problem::new(open.at, "this has no `#endif`")),
            None => Ok(None),
        }
    }

    fn is_taken(&self) -> bool {
        self.open_conditionals.last().is_none_or(|open| open.branch == Branch::Taken)
    }

    fn directive(&mut self, line: Tokens<'a>) -> Outcome<()> {
        let [_, keyword, rest @ ..] = line else { return Ok(()) };
        if let ("define" | "undef", Some(open)) = (keyword.text, self.open_conditionals.last()) {
            self.conditions.note_definition(text_at(rest, 0), open.conditional);
        }
        match keyword.text {
            "if" | "ifdef" | "ifndef" => self.open_conditional(*keyword, rest)?,
            "elif" | "elifdef" | "elifndef" | "else" => self.next_branch(*keyword, rest)?,
            "endif" => {
                let open = self.open_conditionals.pop().ok_or_else(|| stray(*keyword))?;
                self.conditions.all[open.conditional].steps.end = self.step;
            }
            "define" if !self.is_taken() && keyword.file == MAIN => {
                let is_constant = |it: &Macro<'_>| it.parameters.is_none() && !it.body.is_empty();
                self.skipped_defines
                    .extend(Macro::parse(rest).filter(is_constant).map(|it| it.name.text));
            }
            _ if !self.is_taken() => {}
            "define" => self.macros.extend(Macro::parse(rest).map(|it| (it.name.text, it.into()))),
            "undef" => drop(self.macros.remove(text_at(rest, 0))),
            "include" => self.include(*keyword, rest)?,
            "pragma" if text_at(rest, 0) == "once" => drop(self.read_once.insert(keyword.file)),
            "error" => {
                let message =
                    "the file refuses to be built like this: say how it is built with `-D`";
                self.doubt_branch(Problem::new(*keyword, message));
            }
            _ => {}
        }
        Ok(())
    }

    fn include(&mut self, keyword: Token<'a>, rest: Tokens<'a>) -> Outcome<()> {
        match included_name(rest).and_then(|name| self.files.include(&name, keyword.file)) {
            Some(file) if self.read_once.contains(&file) => {}
            Some(file) => {
                let tokens = self.files.tokens(file);
                let is_guarded =
                    starts_with(tokens, "# ifndef") && self.guards.contains(text_at(tokens, 2));
                if !is_guarded || !self.macros.contains_key(text_at(tokens, 2)) {
                    check_depth(self.reading.len(), keyword)?;
                    self.files.count_expanded(tokens.len(), keyword)?;
                    self.reading.push(tokens);
                }
            }
            None => self.missing_files.push((
                self.step,
                rest.first().copied().filter(|it| it.kind == Kind::String).unwrap_or(keyword),
            )),
        }
        Ok(())
    }

    fn open_conditional(&mut self, keyword: Token<'a>, condition: Tokens<'a>) -> Outcome<()> {
        check_depth(self.open_conditionals.len(), keyword)?;
        let branch = if self.is_taken() { Branch::Waiting } else { Branch::Done };
        let outer = self.open_conditionals.last().map(|open| open.conditional);
        let steps = self.step..self.step;
        self.open_conditionals.push(Open {
            at: keyword,
            conditional: self.conditions.all.len(),
            branch,
        });
        self.conditions.all.push(Conditional { outer, steps, ..Conditional::default() });
        self.next_branch(keyword, condition)?;
        let name = text_at(condition, 0);
        if keyword.text == "ifndef" && self.is_guard(name) {
            self.guards.insert(name);
            self.innermost().assumed.clear();
        }
        Ok(())
    }

    /// Whether the next line defines `name` to guard the file, or to stand in for a macro that the
    /// includer does not care about. The other use of that idiom gives a value that `-D` could replace.
    fn is_guard(&self, name: &str) -> bool {
        let rest = self.reading.last().expect("a file is being read");
        let (line, after) = first_line(rest);
        let defined =
            line.get(2..).filter(|_| starts_with(line, "# define")).and_then(Macro::parse);
        defined.filter(|it| it.name.text == name).is_some_and(|it| {
            let has_value = it.parameters.is_none() && !it.body.is_empty();
            !(has_value && starts_with(after, "# endif"))
        })
    }

    fn next_branch(&mut self, keyword: Token<'a>, condition: Tokens<'a>) -> Outcome<()> {
        let before = self.open_conditionals.last().ok_or_else(|| stray(keyword))?.branch;
        let branch = match before {
            Branch::Waiting if self.holds(keyword, condition)? => Branch::Taken,
            Branch::Waiting => Branch::Waiting,
            Branch::Taken | Branch::Done => Branch::Done,
        };
        self.open_conditionals.last_mut().expect("it is open").branch = branch;
        Ok(())
    }

    fn holds(&mut self, keyword: Token<'a>, condition: Tokens<'a>) -> Outcome<bool> {
        match keyword.text {
            "else" => Ok(true),
            "ifdef" | "elifdef" => Ok(self.is_defined(text_at(condition, 0))),
            "ifndef" | "elifndef" => Ok(!self.is_defined(text_at(condition, 0))),
            _ => match self.value_of_condition(keyword, condition) {
                Ok(value) => Ok(value != 0),
                Err(problem) if problem.is_limit() => Err(problem),
                // Most conditions have nothing to do with the table.
                Err(problem) => {
                    self.doubt_branch(problem);
                    Ok(false)
                }
            },
        }
    }

    fn value_of_condition(&mut self, keyword: Token<'a>, mut rest: Tokens<'a>) -> Outcome<i128> {
        let mut tokens = Vec::new();
        while let Some(&token) = rest.split_off_first() {
            if token.text == "defined" {
                let is_bracketed = text_at(rest, 0) == "(";
                let is_defined = self.is_defined(text_at(rest, usize::from(is_bracketed)));
                tokens.push(Token {
                    kind: Kind::Number,
                    text: if is_defined { "1" } else { "0" },
                    ..token
                });
                rest = rest.get(if is_bracketed { 3 } else { 1 }..).unwrap_or_default();
            } else {
                tokens.push(token);
            }
        }
        let (tokens, used) = self.expand_apart(&tokens)?;
        self.innermost().tested.extend(used);
        let expression =
            Expression { tokens: &tokens, owner: keyword, arithmetic: Arithmetic::Condition };
        Ok(expression.evaluate(&mut Undefined(&mut self.innermost().assumed), 0)?.value)
    }

    fn is_defined(&mut self, name: &'a str) -> bool {
        let is_defined = self.macros.contains_key(name) || self.hooks.contains(name);
        // Whoever includes the file defines such a macro to read the table, and not to change it.
        let is_known = is_defined || self.called.contains(name);
        let conditional = self.innermost();
        if is_known { &mut conditional.tested } else { &mut conditional.assumed }.push(name);
        is_defined
    }

    fn doubt_branch(&mut self, problem: Problem) {
        if !self.open_conditionals.is_empty() {
            self.innermost().problem.get_or_insert(problem);
        }
    }

    fn innermost(&mut self) -> &mut Conditional<'a> {
        let open = self.open_conditionals.last().expect("a conditional is open");
        &mut self.conditions.all[open.conditional]
    }
}

/// The name in `"ops.def"` or `<vm/ops.h>`. One such as `<stdio.h>` is the system's, and has no ops.
fn included_name(tokens: Tokens<'_>) -> Option<String> {
    match tokens {
        [name, ..] if name.kind == Kind::String => Some(name.unquoted().to_owned()),
        [open, name @ .., close] if (open.text, close.text) == ("<", ">") => {
            Some(name.iter().map(|it| it.text).collect::<String>()).filter(|it| it.contains('/'))
        }
        _ => None,
    }
}

/// The first line of some tokens, and the rest.
fn first_line(tokens: Tokens<'_>) -> (Tokens<'_>, Tokens<'_>) {
    tokens.split_at(1 + tokens[1..].iter().take_while(|it| !it.starts_line).count())
}

fn stray(keyword: Token<'_>) -> Problem {
    Problem::new(keyword, "this has no `#if`")
}

/// In a condition, a name that is no macro is 0. This collects those.
struct Undefined<'v, 'a>(&'v mut Vec<&'a str>);

impl<'a> Names<'a> for Undefined<'_, 'a> {
    fn value(&mut self, _: Option<&'a str>, name: Token<'a>, _: usize) -> Outcome<Integer> {
        self.0.push(name.text);
        Ok(Integer::plain(0, Arithmetic::Condition))
    }
}
