//! A compiler in one pass, from source to a module.
//!
//! ```text
//! program   = ("fn" NAME "(" NAME,* ")" block)*
//! block     = "{" statement* "}"
//! statement = ("if" | "while") expr block | "say" STRING ";" | NAME "=" expr ";"
//!           | ("print" | "write" | "trace" | "return")? expr ";"
//! expr      = NUMBER | NAME | NAME "(" expr,* ")" | "(" expr ")" | "-" expr | expr OPERATOR expr
//! ```

use std::collections::HashMap;
use std::marker::PhantomData;

use irmod::{Builder, InstId, Module, SymbolKind};

use super::{Action, Release, Result};

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 4] = [&["<", "<="], &["+", "-"], &["*", "/", "%"], &["^"]];
const MAX_NESTING: u32 = 100;

pub fn compile<R: Release>(source: &str) -> Result<Module> {
    let mut compiler = Compiler::<R> {
        tokens: tokens(source),
        next: 0,
        builder: R::dialect().builder(),
        parent: None,
        functions: HashMap::new(),
        slots: Vec::new(),
        nesting: 0,
        release: PhantomData,
    };
    if let Err(error) = compiler.program() {
        return Err(format!("line {}: {error}", compiler.line()).into());
    }
    Ok(compiler.builder.finish()?)
}

/// Each token with its line.
fn tokens(source: &str) -> Vec<(&str, u32)> {
    let mut tokens = Vec::new();
    for (mut rest, line) in source.trim_start_matches('\u{feff}').lines().zip(1..) {
        while let Some(first) = rest.trim_start().chars().next().filter(|&first| first != '#') {
            rest = rest.trim_start();
            let len = match first {
                '"' => rest[1..].find('"').map_or(1, |end| end + 2),
                _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
                _ if rest.starts_with("<=") => 2,
                _ => first.len_utf8(),
            };
            tokens.push((&rest[..len], line));
            rest = &rest[len..];
        }
    }
    tokens
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

struct Compiler<'s, R> {
    tokens: Vec<(&'s str, u32)>,
    next: usize,
    builder: Builder<'static>,
    parent: Option<InstId>,
    functions: HashMap<&'s str, InstId>,
    /// The variables of this function.
    slots: Vec<&'s str>,
    nesting: u32,
    release: PhantomData<R>,
}

impl<'s, R: Release> Compiler<'s, R> {
    fn program(&mut self) -> Result<()> {
        // The functions come first, so that a call can refer to a later one.
        let mut bodies = Vec::new();
        while self.next < self.tokens.len() {
            self.expect("fn")?;
            let (name, parameters) = (self.name()?, self.list(Self::name)?);
            let function = self.emit(Action::Function { arity: parameters.len() as u64 })?;
            if self.functions.insert(name, function).is_some() {
                return Err(format!("`{name}` is defined twice").into());
            }
            self.builder.symbol(name, SymbolKind::Export, function);
            bodies.push((function, parameters, self.next));
            while !["fn", ""].contains(&self.peek(0)) {
                self.next += 1;
            }
        }
        for (function, parameters, start) in bodies {
            (self.slots, self.next) = (parameters, start);
            self.inside(function, Self::block)?;
            if !self.peek(0).is_empty() {
                self.expect("fn")?;
            }
        }
        Ok(())
    }

    fn block(&mut self) -> Result<()> {
        self.expect("{")?;
        while !self.eat("}") {
            self.nested(Self::statement)?;
        }
        Ok(())
    }

    fn statement(&mut self) -> Result<()> {
        let action = match self.take() {
            "if" => {
                let condition = self.expression(0)?;
                let region = self.emit(Action::If(condition))?;
                return self.inside(region, Self::block);
            }
            "while" => {
                let region = self.emit(Action::Loop)?;
                return self.inside(region, |this| {
                    let condition = this.expression(0)?;
                    this.emit(Action::ExitUnless(condition))?;
                    this.block()
                });
            }
            "say" => {
                let text = self.take().strip_prefix('"').and_then(|it| it.strip_suffix('"'));
                Action::Text(text.ok_or("expected a string")?)
            }
            "print" => Action::Print { value: self.expression(0)?, newline: true },
            "write" => Action::Print { value: self.expression(0)?, newline: false },
            "trace" => Action::Trace(self.expression(0)?),
            "return" => Action::Return(self.expression(0)?),
            name if self.eat("=") => {
                let value = self.expression(0)?;
                if !self.slots.contains(&name) {
                    self.slots.push(name);
                }
                Action::Store(self.slot(name)?, value)
            }
            _ => {
                self.next -= 1;
                self.expression(0)?;
                return self.expect(";");
            }
        };
        self.emit(action)?;
        self.expect(";")
    }

    fn expression(&mut self, level: usize) -> Result<InstId> {
        let Some(operators) = OPERATORS.get(level) else { return self.nested(Self::operand) };
        let mut lhs = self.expression(level + 1)?;
        while operators.contains(&self.peek(0)) {
            let action = match (self.take(), self.peek(0).parse()) {
                ("*", Ok(factor)) if self.peek(1) != "^" => {
                    self.next += 1;
                    Action::Scale(lhs, factor)
                }
                (operator, _) => Action::Binary(lhs, operator, self.expression(level + 1)?),
            };
            lhs = self.emit(action)?;
        }
        Ok(lhs)
    }

    fn operand(&mut self) -> Result<InstId> {
        if self.eat("(") {
            let value = self.expression(0)?;
            return self.expect(")").map(|()| value);
        }
        if self.eat("-") {
            let value = self.nested(Self::operand)?;
            return self.emit(Action::Negate(value));
        }
        let word = self.name()?;
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            return self.emit(Action::Number(word.parse()?));
        }
        if self.peek(0) != "(" {
            return self.emit(Action::Load(self.slot(word)?));
        }
        let callee = *self.functions.get(word).ok_or(format!("no function is named `{word}`"))?;
        let arguments = self.list(|this| this.expression(0))?;
        self.emit(Action::Call(callee, &arguments))
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.expect("(")?;
        while !self.eat(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn emit(&mut self, action: Action<'_>) -> Result<InstId> {
        let lacking = || format!("{} does not have this", R::dialect().table());
        let id = R::emit(&mut self.builder, self.parent, action).ok_or_else(lacking)?;
        let line = self.line();
        Ok(self.builder.inst(id).location(line).id())
    }

    fn inside(&mut self, parent: InstId, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.parent.replace(parent);
        body(self).map(|()| self.parent = outer)
    }

    fn nested<T>(&mut self, part: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err("this is nested too deeply".into());
        }
        part(self).inspect(|_| self.nesting -= 1)
    }

    fn slot(&self, name: &str) -> Result<u64> {
        let slot = self.slots.iter().position(|&slot| slot == name);
        Ok(slot.ok_or(format!("no variable is named `{name}`"))? as u64)
    }

    fn name(&mut self) -> Result<&'s str> {
        let word = self.take();
        if word.starts_with(is_word) {
            Ok(word)
        } else {
            Err(format!("unexpected {word:?}").into())
        }
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(format!("expected `{token}`").into()) }
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.peek(0) == token;
        self.next += usize::from(found);
        found
    }

    fn take(&mut self) -> &'s str {
        let token = self.peek(0);
        self.next += 1;
        token
    }

    /// Empty past the end.
    fn peek(&self, ahead: usize) -> &'s str {
        self.tokens.get(self.next + ahead).map_or("", |token| token.0)
    }

    /// That of the last token that was taken.
    fn line(&self) -> u32 {
        self.tokens[..self.next.min(self.tokens.len())].last().map_or(1, |token| token.1)
    }
}
