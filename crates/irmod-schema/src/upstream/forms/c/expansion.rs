//! Expands macros.

use std::rc::Rc;

use super::macros::{Argument, Call, Macro};
use super::preprocessor::Preprocessor;
use crate::upstream::forms::brackets::{group, starts_with};
use crate::upstream::forms::problem::{Outcome, Problem, check_depth};
use crate::upstream::tokens::{Kind, Token};

/// What is being expanded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    /// The files.
    Files,
    /// A call of a macro that lists ops, which no file need have made.
    Trial,
    /// A macro's argument, so many calls deep, or a condition.
    Argument { depth: usize },
    /// A `#define` that may be an op. Others that are one value keep their names, so that a
    /// long chain of them is worked out link by link.
    Constant,
}

/// Tokens that are waiting to be read, with the next last.
struct Input<'a> {
    pending: Vec<Pending<'a>>,
    stage: Stage,
}

enum Pending<'a> {
    Token(Token<'a>),
    /// The end of a macro's expansion, after which it may be expanded again.
    EndOfMacro,
}

impl<'a> Input<'a> {
    fn unread(&mut self, tokens: &[Token<'a>]) {
        self.pending.extend(tokens.iter().rev().copied().map(Pending::Token));
    }

    fn depth(&self) -> usize {
        if let Stage::Argument { depth } = self.stage { depth } else { 0 }
    }
}

impl<'a> Preprocessor<'a> {
    /// Expands a condition. It also gives the names used that conditions decide.
    pub(super) fn expand_apart(
        &mut self,
        tokens: &[Token<'a>],
    ) -> Outcome<(Vec<Token<'a>>, Vec<&'a str>)> {
        let calls = self.calls.len();
        let expanded = self.expand_with_uses(tokens, Stage::Argument { depth: 0 });
        self.calls.truncate(calls);
        expanded
    }

    /// The expansion, and the names used in it that conditions decide.
    pub(super) fn expand_with_uses(
        &mut self,
        tokens: &[Token<'a>],
        stage: Stage,
    ) -> Outcome<(Vec<Token<'a>>, Vec<&'a str>)> {
        let (uses, expanding) = (self.conditions.uses.len(), self.expanding.len());
        let expanded = self.expand(tokens, stage);
        self.expanding.truncate(expanding);
        let used = self.conditions.uses.drain(uses..).map(|(_, name)| name).collect();
        Ok((expanded?, used))
    }

    pub(super) fn expand(&mut self, tokens: &[Token<'a>], stage: Stage) -> Outcome<Vec<Token<'a>>> {
        let mut input = Input { pending: Vec::new(), stage };
        input.unread(tokens);
        let mut output = Vec::new();
        while let Some(token) = self.next(&mut input)? {
            if token.is_word() {
                self.word(token, &mut input, &mut output)?;
            } else {
                output.push(token);
            }
            if stage == Stage::Files {
                self.steps_of_output.resize(output.len(), self.step);
                self.step += 1;
            }
        }
        Ok(output)
    }

    fn next(&mut self, input: &mut Input<'a>) -> Outcome<Option<Token<'a>>> {
        loop {
            match input.pending.pop() {
                Some(Pending::Token(token)) => return Ok(Some(token)),
                Some(Pending::EndOfMacro) => drop(self.expanding.pop()),
                None if input.stage == Stage::Files => return self.next_in_files(),
                None => return Ok(None),
            }
        }
    }

    fn word(
        &mut self,
        mut name: Token<'a>,
        input: &mut Input<'a>,
        output: &mut Vec<Token<'a>>,
    ) -> Outcome<()> {
        self.conditions.note_use(name.text, self.step);
        name.is_final |= self.expanding.iter().any(|(it, _)| *it == name.text);
        let is_kept = |it: &Rc<Macro<'_>>| {
            name.is_final || (input.stage == Stage::Constant && it.is_one_value())
        };
        let definition = self.macros.get(name.text).filter(|it| !is_kept(it)).cloned();
        let parent = self.expanding.last().and_then(|&(_, call)| call);
        if let Some(definition) = definition.as_ref().filter(|it| it.parameters.is_none()) {
            return self.replace(name, definition, &[], parent, input);
        }
        let Some((written, close)) = self.arguments(name, definition.as_deref(), input)? else {
            output.push(name);
            return Ok(());
        };
        let arguments =
            self.expand_arguments(name, written, definition.as_deref(), input.depth())?;
        match &definition {
            Some(definition) => {
                self.replace(name, definition, &arguments, Some(self.calls.len()), input)?
            }
            None => {
                output.push(name);
                for (index, argument) in arguments.iter().enumerate() {
                    output.push(Token { text: if index == 0 { "(" } else { "," }, ..close });
                    output.extend(&argument.expanded);
                }
                output.push(close);
            }
        }
        let given = arguments.iter().flat_map(|it| &it.expanded).filter(|_| definition.is_none());
        let macros_given = given.filter_map(|it| self.macros.get(it.text).cloned()).collect();
        self.calls.push(Call {
            macros_given,
            name,
            arguments,
            definition,
            parent,
            step: self.step,
        });
        Ok(())
    }

    /// Reads `(A, B)` if it is next and makes a call. It gives the arguments and the `)`.
    fn arguments(
        &mut self,
        name: Token<'a>,
        definition: Option<&Macro<'a>>,
        input: &mut Input<'a>,
    ) -> Outcome<Option<(Vec<Vec<Token<'a>>>, Token<'a>)>> {
        if definition.is_none() && !matches!(input.stage, Stage::Files | Stage::Trial) {
            return Ok(None);
        }
        let Some(open) = self.next(input)? else { return Ok(None) };
        // Prose in a pasted page header may open a bracket and never close it.
        let could_be_hook =
            name.is_final || name.touches(open) || !name.text.contains(char::is_lowercase);
        if open.text != "(" || !(definition.is_some() || could_be_hook) {
            input.unread(&[open]);
            return Ok(None);
        }
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        while let Some(token) = self.next(input)? {
            match token.text {
                ")" if depth == 0 => {
                    arguments.push(argument);
                    return Ok(Some((arguments, token)));
                }
                "," if depth == 0 => arguments.push(std::mem::take(&mut argument)),
                text => {
                    depth += usize::from(text == "(");
                    depth -= usize::from(text == ")");
                    argument.push(token);
                }
            }
        }
        Err(Problem::new(open, "this `(` is never closed"))
    }

    fn expand_arguments(
        &mut self,
        name: Token<'a>,
        written: Vec<Vec<Token<'a>>>,
        definition: Option<&Macro<'a>>,
        depth: usize,
    ) -> Outcome<Vec<Argument<'a>>> {
        check_depth(depth, name)?;
        let mut is_used = vec![false; written.len()];
        if let Some(definition) = definition {
            check_count(name, definition, &written)?;
            for index in definition.body.iter().filter_map(|token| definition.parameter(token)) {
                let taken = definition.taken_by(index, is_used.len());
                self.files.count_expanded(taken.len(), name)?;
                is_used[taken].fill(true);
            }
        }
        let mut arguments = Vec::new();
        for (written, is_used) in written.into_iter().zip(is_used) {
            self.files.count_expanded(written.len() + 1, name)?;
            let calls = self.calls.len();
            let expanded = self.expand(&written, Stage::Argument { depth: depth + 1 })?;
            if !is_used {
                self.calls.truncate(calls);
            }
            arguments.push(Argument { written, expanded });
        }
        Ok(arguments)
    }

    /// Puts a macro's body, with the arguments in it, next in the input.
    fn replace(
        &mut self,
        name: Token<'a>,
        definition: &Macro<'a>,
        arguments: &[Argument<'a>],
        call: Option<usize>,
        input: &mut Input<'a>,
    ) -> Outcome<()> {
        check_depth(self.expanding.len(), name)?;
        let replacement = self.substitute(name, definition, arguments)?;
        self.expanding.push((name.text, call));
        input.pending.push(Pending::EndOfMacro);
        input.unread(&replacement);
        Ok(())
    }

    fn substitute(
        &mut self,
        name: Token<'a>,
        definition: &Macro<'a>,
        arguments: &[Argument<'a>],
    ) -> Outcome<Vec<Token<'a>>> {
        let last = definition.parameter_count().saturating_sub(1);
        let has_rest = arguments.get(last).is_some_and(|it| !it.expanded.is_empty());
        let given = |parameter: usize, form: for<'t> fn(&'t Argument<'a>) -> &'t [Token<'a>]| {
            let taken: Vec<_> = arguments[definition.taken_by(parameter, arguments.len())]
                .iter()
                .map(form)
                .collect();
            taken.join(&Token { kind: Kind::Mark, text: ",", ..name })
        };
        let mut replacement = Replacement::default();
        let mut rest = definition.body;
        // How much of the body is left at the `)` of a `__VA_OPT__` whose content is kept.
        let mut end_of_option = None;
        while let [token, after @ ..] = rest {
            let parameter = definition.parameter(token);
            if starts_with(rest, "# #") {
                replacement.is_pasting = true;
                rest = &rest[2..];
                continue;
            }
            if starts_with(rest, "__VA_OPT__ (") {
                let after_option = group(after)?.1;
                end_of_option = Some(after_option.len());
                rest = if has_rest { &after[1..] } else { after_option };
                continue;
            }
            rest = after;
            if end_of_option == Some(after.len()) {
                continue;
            }
            let quoted =
                after.first().and_then(|it| definition.parameter(it)).filter(|_| token.text == "#");
            let is_pasted = replacement.is_pasting || starts_with(after, "# #");
            let piece = match (quoted, parameter) {
                (Some(quoted), _) => {
                    rest = &after[1..];
                    vec![self.quote(*token, &given(quoted, |it| &it.written))?]
                }
                (None, Some(parameter)) if is_pasted => given(parameter, |it| &it.written),
                (None, Some(parameter)) => given(parameter, |it| &it.expanded),
                (None, None) => vec![*token],
            };
            self.files.count_expanded(piece.len() + 1, name)?;
            self.append(&mut replacement, &piece, parameter.is_some())?;
        }
        Ok(replacement.tokens)
    }

    fn quote(&mut self, hash: Token<'a>, tokens: &[Token<'a>]) -> Outcome<Token<'a>> {
        let text: String = tokens.iter().map(|it| it.text).collect();
        self.files.count_expanded(text.len(), hash)?;
        let text = self.files.arena.alloc_str(&format!("\"{text}\""));
        Ok(Token { kind: Kind::String, text, ..hash })
    }

    fn append(
        &mut self,
        to: &mut Replacement<'a>,
        piece: &[Token<'a>],
        is_argument: bool,
    ) -> Outcome<()> {
        let is_pasting = std::mem::take(&mut to.is_pasting) && to.can_paste;
        to.can_paste = is_pasting || !piece.is_empty();
        match (to.tokens.last_mut().filter(|_| is_pasting), piece) {
            // `, ## __VA_ARGS__` drops its comma if there are none.
            (Some(comma), []) if comma.text == "," => drop(to.tokens.pop()),
            (Some(left), [right, others @ ..])
                if left.kind != Kind::Mark && right.kind != Kind::Mark =>
            {
                self.files.count_expanded(left.text.len() + right.text.len(), *right)?;
                let text = self.files.arena.alloc_str(&[left.text, right.text].concat());
                // A report should point at the argument, which is where the op is listed.
                let place = if is_argument { *right } else { *left };
                *left = Token { kind: left.kind, text, is_final: false, ..place };
                to.tokens.extend(others);
            }
            _ => to.tokens.extend(piece),
        }
        Ok(())
    }
}

#[derive(Default)]
struct Replacement<'a> {
    tokens: Vec<Token<'a>>,
    /// Whether `##` has just been passed.
    is_pasting: bool,
    /// Whether the last piece was not empty.
    can_paste: bool,
}

fn check_count(
    name: Token<'_>,
    definition: &Macro<'_>,
    arguments: &[Vec<Token<'_>>],
) -> Outcome<()> {
    let wanted = definition.parameter_count();
    let is_right = match arguments.len() {
        1 if wanted == 0 => arguments[0].is_empty(),
        given => given == wanted || (definition.is_variadic && given + 1 >= wanted),
    };
    // A default that does nothing is never used for an enum, so a file can have it wrong.
    if is_right || definition.body.is_empty() {
        return Ok(());
    }
    let message = format!("{} takes {wanted} arguments, not {}", name.described(), arguments.len());
    Err(Problem::new(name, message))
}
