//! Works out a constant expression of C, Rust or Python, which agree on arithmetic.

use super::brackets::{starts_with, text_at};
use super::integer::{Arithmetic, Integer, Type};
use super::problem::{Outcome, Problem, check_depth};
use crate::upstream::tokens::{Kind, Token};

/// Each with how tightly it binds. One that another starts with comes after that other.
const OPERATORS: [(&str, u8); 19] = [
    ("| |", 1),
    ("& &", 2),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("= =", 6),
    ("! =", 6),
    ("< <", 8),
    ("> >", 8),
    ("< =", 7),
    ("> =", 7),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/ /", 10),
    ("/", 10),
    ("%", 10),
];

/// Only C ranks these as above, so they are refused elsewhere.
const COMPARISONS: [u8; 2] = [6, 7];

/// Gives names their values.
pub(super) trait Names<'a> {
    /// The value of `name`, or of `scope::name`. `depth` is for the expression that defines it.
    fn value(&mut self, scope: Option<&'a str>, name: Token<'a>, depth: usize) -> Outcome<Integer>;
}

/// An expression, and what it is the value of.
pub(super) struct Expression<'t, 'a> {
    pub tokens: &'t [Token<'a>],
    pub owner: Token<'a>,
    pub arithmetic: Arithmetic,
}

impl<'a> Expression<'_, 'a> {
    pub fn evaluate(self, names: &mut dyn Names<'a>, depth: usize) -> Outcome<Integer> {
        let Self { tokens, owner, arithmetic } = self;
        let last = tokens.last().copied().unwrap_or(owner);
        let mut evaluator = Evaluator { rest: tokens, last, arithmetic, names };
        let value = evaluator.choice(depth)?;
        match evaluator.rest.first() {
            Some(&extra) => Err(Problem::expected("an operator that irmod can work out", extra)),
            None => Ok(value),
        }
    }
}

struct Evaluator<'t, 'a> {
    rest: &'t [Token<'a>],
    last: Token<'a>,
    arithmetic: Arithmetic,
    names: &'t mut dyn Names<'a>,
}

impl<'a> Evaluator<'_, 'a> {
    fn eat(&mut self, pattern: &str) -> bool {
        let is_next = starts_with(self.rest, pattern);
        if is_next {
            self.rest = &self.rest[pattern.split(' ').count()..];
        }
        is_next
    }

    fn next(&mut self) -> Outcome<Token<'a>> {
        let token = self.rest.split_off_first().copied();
        token.ok_or_else(|| Problem::new(self.last, "the value ends too soon"))
    }

    fn expect(&mut self, mark: &str) -> Outcome<()> {
        match self.next()? {
            token if token.text == mark => Ok(()),
            token => Err(Problem::expected(format_args!("`{mark}`"), token)),
        }
    }

    /// `a ? b : c`, or only `a`.
    fn choice(&mut self, depth: usize) -> Outcome<Integer> {
        let condition = self.binary(0, depth)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let if_true = self.choice(depth + 1)?;
        self.expect(":")?;
        let if_false = self.choice(depth + 1)?;
        Ok(condition.choose(if_true, if_false))
    }

    /// Operands joined by operators that bind more tightly than `outer`.
    fn binary(&mut self, outer: u8, depth: usize) -> Outcome<Integer> {
        let mut left = self.unary(depth)?;
        loop {
            while self.eat("as") {
                let name = self.next()?;
                left = self.cast(left, name, &[name.text])?;
            }
            let next = OPERATORS.into_iter().find(|(text, _)| starts_with(self.rest, text));
            let is_allowed =
                |binds| self.arithmetic != Arithmetic::Exact || !COMPARISONS.contains(&binds);
            let Some((operator, binds)) = next.filter(|&(_, it)| it > outer && is_allowed(it))
            else {
                return Ok(left);
            };
            let at = self.rest[0];
            self.eat(operator);
            let right = self.binary(binds, depth + 1)?;
            left = left.apply(operator, right, self.arithmetic).ok_or_else(|| {
                let operator = operator.replace(' ', "");
                Problem::new(
                    at,
                    format_args!("{} {operator} {} has no sure value", left.value, right.value),
                )
            })?;
        }
    }

    fn unary(&mut self, depth: usize) -> Outcome<Integer> {
        let token = self.next()?;
        check_depth(depth, token)?;
        let is_c = self.arithmetic != Arithmetic::Exact;
        match token.text {
            "+" => self.unary(depth + 1),
            "-" => Ok(self.unary(depth + 1)?.negated()),
            "~" => Ok(self.unary(depth + 1)?.inverted()),
            "!" if is_c => Ok(Integer::plain(self.unary(depth + 1)?.value == 0, self.arithmetic)),
            "(" if self.arithmetic == Arithmetic::C && self.sees_cast() => {
                let words = self.type_until(")")?;
                let value = self.unary(depth + 1)?;
                self.cast(value, token, &words)
            }
            "(" => {
                let value = self.choice(depth + 1)?;
                self.expect(")").map(|()| value)
            }
            "static_cast" if self.eat("<") => {
                let words = self.type_until(">")?;
                let value = self.unary(depth + 1)?;
                self.cast(value, token, &words)
            }
            "true" | "false" if is_c => Ok(Integer::plain(token.text == "true", self.arithmetic)),
            // Rust's `b'a'`.
            "b" if self.rest.first().is_some_and(|it| it.kind == Kind::String) => {
                self.unary(depth + 1)
            }
            _ if token.is_word() => self.named(token, depth),
            _ => self.literal(token).ok_or_else(|| Problem::expected("a whole number", token)),
        }
    }

    fn literal(&self, token: Token<'_>) -> Option<Integer> {
        if token.kind == Kind::Number {
            return Integer::parse(token.text, self.arithmetic);
        }
        let character = match token.text.as_bytes() {
            br"'\0'" => 0,
            br"'\t'" => b'\t',
            br"'\n'" => b'\n',
            br"'\r'" => b'\r',
            &[b'\'', b'\\', escaped @ (b'\\' | b'\'' | b'"'), b'\''] => escaped,
            &[b'\'', plain, b'\''] => plain,
            _ => return None,
        };
        Some(Integer::plain(character, self.arithmetic))
    }

    /// A name, a path such as `a::b::name`, or C++'s `uint8_t(value)`.
    fn named(&mut self, mut name: Token<'a>, depth: usize) -> Outcome<Integer> {
        let mut scope = None;
        while self.eat(": :") {
            (scope, name) = (Some(name.text), self.next()?);
        }
        if text_at(self.rest, 0) != "(" {
            return self.names.value(scope, name, depth + 1);
        }
        let Some(to) = Type::named(&[name.text]) else {
            let (at, name) = (name, name.described());
            let message =
                format!("{name} is no macro that is defined here, and irmod runs no function");
            return Err(Problem::new(at, message));
        };
        Ok(self.unary(depth + 1)?.cast(to, self.arithmetic))
    }

    /// Whether the `(` that has just been passed holds a type.
    fn sees_cast(&self) -> bool {
        let length = self.rest.iter().take_while(|it| it.is_word() || it.text == ":").count();
        let [.., last, close] = self.rest[..self.rest.len().min(length + 1)] else { return false };
        let is_before_value =
            self.rest.get(length + 1).is_some_and(|it| it.kind != Kind::Mark || it.text == "(");
        close.text == ")" && (is_before_value || Type::named(&[last.text]).is_some())
    }

    fn type_until(&mut self, end: &str) -> Outcome<Vec<&'a str>> {
        let mut words = Vec::new();
        while !self.eat(end) {
            words.push(self.next()?.text);
        }
        Ok(words)
    }

    fn cast(&self, value: Integer, at: Token<'a>, words: &[&str]) -> Outcome<Integer> {
        match Type::named(words) {
            Some(to) => Ok(value.cast(to, self.arithmetic)),
            // Every integer type holds these.
            None if (0..=127).contains(&value.value) && words != ["bool"] => Ok(value),
            None => Err(Problem::new(
                at,
                format_args!("irmod cannot tell if this type holds {}", value.value),
            )),
        }
    }
}
