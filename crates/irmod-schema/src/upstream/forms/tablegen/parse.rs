//! TableGen's syntax.

use foldhash::{HashMap, HashSet};
use irmod_core::{Result, limits};

use super::preprocess;
use super::records::{Argument, Mistake, Parameter, Parent, Record, Records, Scope, Shape};
use crate::upstream::Define;
use crate::upstream::forms::brackets::Tokens;
use crate::upstream::forms::files::Files;
use crate::upstream::forms::problem::{Outcome, Problem, check_depth};
use crate::upstream::tokens::{Cursor, Kind, Token};

/// Reads the user's file and those that it includes.
pub fn parse<'a>(files: &mut Files<'a>, defines: &[Define]) -> Result<Records<'a>> {
    records(files, defines).map_err(|problem| files.error(problem))
}

fn records<'a>(files: &mut Files<'a>, defines: &[Define]) -> Outcome<Records<'a>> {
    let (tokens, assumed) = preprocess::tokens(files, defines)?;
    // Each of any number of mistakes may repeat a name.
    for &word in tokens.iter().filter(|token| token.is_word()) {
        limits::check_op_name(word.text).map_err(|error| Problem::from_error(word, &error))?;
    }
    let mut parser = Parser {
        cursor: Cursor::unplaced(files.arena.alloc_slice_copy(&tokens)),
        records: Records { assumed: Vec::from_iter(assumed), ..Records::default() },
        open: Vec::new(),
        multiclasses: HashSet::default(),
        def: None,
    };
    while !parser.cursor.at_end() {
        parser.statement()?;
    }
    Ok(parser.records)
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    records: Records<'a>,
    /// The scopes that are open, each with how far it goes.
    open: Vec<(usize, Extent)>,
    multiclasses: HashSet<&'a str>,
    /// The `def` that is being read.
    def: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Braces,
    OneStatement,
}

impl<'a> Parser<'a> {
    fn statement(&mut self) -> Outcome<()> {
        let keyword = self.cursor.next();
        self.def = None;
        match keyword.text {
            "class" | "def" if self.cursor.sees("@") => self.record(keyword),
            "def" if self.cursor.sees(":") || self.scope().is_some() => self.record(keyword),
            "defvar" => {
                let variable = self.assignment();
                self.records.variables.extend(variable.ok());
            }
            "let" if self.cursor.sees("@ =") || self.cursor.sees("@ <") => {
                return self.outer_let(keyword);
            }
            "defm" => {
                self.mistake(keyword, "irmod does not expand `defm`".into());
                self.skip_to(&[":"]);
                self.cursor.eat(":");
                let multiclass =
                    Some(self.cursor.peek()).filter(|it| !self.multiclasses.contains(it.text));
                self.records.unknown_multiclasses.extend(multiclass);
            }
            "multiclass" | "foreach" => {
                self.mistake(keyword, format!("irmod does not expand `{}`", keyword.text));
                self.multiclasses.insert(self.cursor.peek().text);
                return self.template(keyword, if keyword.text == "foreach" { "in" } else { "{" });
            }
            "if" if self.cursor.sees("!") || self.cursor.sees("@ then") => {
                return self.template(keyword, "then");
            }
            "else" if self.cursor.sees("{") || self.cursor.sees("def") => {
                return self.template(keyword, "{");
            }
            "{" => return self.open_scope(keyword, Scope::default(), Extent::Braces),
            "}" => drop(self.open.pop()),
            _ => return Ok(()),
        }
        while self.open.pop_if(|(_, extent)| *extent == Extent::OneStatement).is_some() {}
        Ok(())
    }

    fn scope(&self) -> Option<usize> {
        self.open.last().map(|&(scope, _)| scope)
    }

    fn open_scope(&mut self, at: Token<'a>, mut scope: Scope<'a>, extent: Extent) -> Outcome<()> {
        check_depth(self.open.len(), at)?;
        scope.outer = self.scope();
        scope.template =
            scope.template.or(scope.outer.and_then(|it| self.records.scopes[it].template));
        self.open.push((self.records.scopes.len(), extent));
        self.records.scopes.push(scope);
        Ok(())
    }

    /// `let NAME = VALUE, ... in`.
    fn outer_let(&mut self, keyword: Token<'a>) -> Outcome<()> {
        let mut scope = Scope::default();
        while let Ok((name, value)) = self.assignment() {
            scope.fields.insert(name, value);
            if !self.cursor.eat(",") {
                break;
            }
        }
        self.skip_to(&["in"]);
        self.open_scope(keyword, scope, Extent::OneStatement)
    }

    /// Passes the heading of a `foreach` or the like, which goes up to `end`.
    fn template(&mut self, keyword: Token<'a>, end: &str) -> Outcome<()> {
        self.skip_to(&[end]);
        self.open_scope(
            keyword,
            Scope { template: Some(keyword), ..Scope::default() },
            Extent::OneStatement,
        )
    }

    fn skip_to(&mut self, ends: &[&str]) {
        while !self.at_next_record() && !ends.contains(&self.cursor.peek().text) {
            self.cursor.next();
        }
    }

    fn mistake(&mut self, at: Token<'a>, message: String) {
        self.records.mistakes.push(Mistake { def: self.def, at, message });
    }

    fn syntax_mistake(&mut self, record: &mut Record<'a>, at: Token<'a>, cause: &str) {
        let message = format!("in `{}`: {cause}", record.name.text);
        record.problem.get_or_insert_with(|| Problem::new(at, &message));
        self.mistake(at, message);
    }

    fn record(&mut self, keyword: Token<'a>) {
        let name = if self.cursor.sees(":") { keyword } else { self.cursor.next() };
        while self.cursor.eat("#") {
            self.cursor.next();
        }
        self.def = (keyword.text == "def").then_some(name.text);
        let (parameters, parents, fields) = Default::default();
        let mut record = Record {
            name,
            parameters,
            opcode: None,
            parents,
            fields,
            scope: self.scope(),
            problem: None,
        };
        match self.heading(&mut record) {
            Ok(()) => {
                if let Some(misuse) = record.parents.iter().find_map(|it| self.records.misuse(it)) {
                    self.mistake(name, format!("in `{}`: {misuse}", name.text));
                }
            }
            Err(error) => self.syntax_mistake(&mut record, name, error.message()),
        }
        if keyword.text == "class" {
            let is_opcode =
                |it: &Parameter<'_>| ["op", "opcode"].contains(&&*it.name.to_lowercase());
            record.opcode = record.parameters.iter().position(is_opcode);
            self.records.classes.insert(name.text, record);
        } else {
            self.records.defs.push(record);
        }
    }

    /// Reads `<PARAMETERS> : PARENT<ARGUMENTS>, ...` and the body.
    fn heading(&mut self, record: &mut Record<'a>) -> Result<()> {
        if self.cursor.eat("<") {
            self.separated(">", |this| {
                let (shape, name) = (this.shape_of_type()?, this.cursor.word()?.text);
                let parameter =
                    record.parameters.push_mut(Parameter { name, shape, default: None });
                if this.cursor.eat("=") {
                    parameter.default = Some(this.argument()?.tokens);
                }
                Ok(())
            })?;
        }
        let mut has_more = self.cursor.eat(":");
        if !has_more && self.cursor.sees("@ <") {
            self.syntax_mistake(record, record.name, self.cursor.expected("`:`").message());
            has_more = true;
        }
        while has_more {
            let parent = record
                .parents
                .push_mut(Parent { class: self.cursor.word()?.text, arguments: Vec::new() });
            if self.cursor.eat("<") {
                self.separated(">", |this| this.argument().map(|it| parent.arguments.push(it)))?;
            }
            has_more = self.cursor.eat(",");
        }
        if self.cursor.eat("{") { self.body(record) } else { self.cursor.expect(";") }
    }

    fn body(&mut self, record: &mut Record<'a>) -> Result<()> {
        while !self.cursor.eat("}") {
            let start = self.cursor.peek();
            if let Err(error) = self.field(&mut record.fields) {
                self.syntax_mistake(record, start, error.message());
                self.skip_to(&[";", "}"]);
                if self.at_next_record() {
                    return Ok(());
                }
                self.cursor.eat(";");
            }
        }
        if self.cursor.sees(";") {
            Err(self.cursor.error("a body takes no `;` after it"))
        } else {
            Ok(())
        }
    }

    fn field(&mut self, fields: &mut HashMap<&'a str, Tokens<'a>>) -> Result<()> {
        if self.cursor.eat("assert") || self.cursor.eat("dump") {
            self.skip_to(&[";"]);
            return self.cursor.expect(";");
        }
        if !self.cursor.eat("let") && !self.cursor.eat("defvar") {
            self.cursor.eat("field");
            self.shape_of_type()?;
        }
        let name = self.word()?;
        let is_some_bits = self.cursor.eat("{");
        if is_some_bits {
            self.skip_through("{", "}")?;
        }
        if self.cursor.eat("=") {
            let value = self.argument()?.tokens;
            fields.extend((!is_some_bits).then_some((name.text, value)));
        }
        self.cursor.expect(";")
    }

    /// `NAME = VALUE`.
    fn assignment(&mut self) -> Result<(&'a str, Tokens<'a>)> {
        let name = self.word()?;
        self.cursor.expect("=")?;
        Ok((name.text, self.argument()?.tokens))
    }

    fn argument(&mut self) -> Result<Argument<'a>> {
        let name = self.cursor.sees("@ =").then(|| (self.cursor.next().text, self.cursor.next()).0);
        let start = self.cursor;
        let shape = self.value(1)?;
        Ok(Argument { name, shape, tokens: self.cursor.since(start) })
    }

    fn at_next_record(&self) -> bool {
        self.cursor.at_end() || self.cursor.sees("def") || self.cursor.sees("class")
    }

    /// A name, but not the keyword that starts the next record.
    fn word(&mut self) -> Result<Token<'a>> {
        if self.at_next_record() { Err(self.cursor.expected("a name")) } else { self.cursor.word() }
    }

    fn shape_of_type(&mut self) -> Result<Shape> {
        let holds_no_records =
            ["@ < int", "@ < bit", "@ < bits", "@ < list"].iter().any(|it| self.cursor.sees(it));
        let shape = match self.word()?.text {
            "bit" | "bits" | "int" => Shape::Number,
            "string" => Shape::Text,
            "list" if holds_no_records => Shape::OtherList,
            "list" => Shape::Records,
            _ => Shape::Unknown,
        };
        self.skip_any("<", ">")?;
        Ok(shape)
    }

    fn value(&mut self, depth: u64) -> Result<Shape> {
        limits::check("levels of nesting", depth, limits::SYNTAX_DEPTH)?;
        let first = self.cursor.peek();
        let mut shape = Shape::Unknown;
        if self.cursor.eat("[") {
            shape = Shape::Records;
            self.separated("]", |this| {
                if !matches!(this.value(depth + 1)?, Shape::Unknown | Shape::Text) {
                    shape = Shape::OtherList;
                }
                Ok(())
            })?;
            self.skip_any("<", ">")?;
        } else if self.cursor.eat("! @") || first.text == "(" {
            self.skip_any("<", ">")?;
            self.cursor.expect("(")?;
            self.skip_through("(", ")")?;
        } else if self.cursor.eat("{") {
            self.skip_through("{", "}")?;
        } else if first.kind == Kind::String {
            shape = Shape::Text;
            while self.cursor.peek().kind == Kind::String {
                self.cursor.next();
            }
        } else if first.kind == Kind::Number || self.cursor.eat("-") {
            shape = Shape::Number;
            self.cursor.next();
        } else if !self.cursor.eat("?") {
            self.word().map_err(|_| self.cursor.expected("a value"))?;
            self.skip_any("<", ">")?;
        }
        while self.cursor.eat(". @") || (first.is_word() && self.skip_slice()?) {
            shape = Shape::Unknown;
        }
        if self.cursor.eat("#") {
            return self.value(depth + 1).map(|_| Shape::Unknown);
        }
        Ok(shape)
    }

    /// Passes a `[1]` or a `{3-0}`, and says whether there was one.
    fn skip_slice(&mut self) -> Result<bool> {
        let mut after = self.cursor;
        let (open, index) = (after.next().text, after.next());
        let Some(close) =
            [("[", "]"), ("{", "}")].into_iter().find(|it| it.0 == open).map(|it| it.1)
        else {
            return Ok(false);
        };
        let is_slice = index.kind == Kind::Number;
        if is_slice {
            self.skip_any(open, close)?;
        }
        Ok(is_slice)
    }

    fn separated(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        while !self.cursor.eat(end) {
            item(self)?;
            if !self.cursor.eat(",") && !self.cursor.sees(end) {
                return Err(self.cursor.expected(format_args!("`,` or `{end}`")));
            }
        }
        Ok(())
    }

    /// Passes a bracketed group, if one is next.
    fn skip_any(&mut self, open: &str, close: &str) -> Result<()> {
        if self.cursor.eat(open) { self.skip_through(open, close) } else { Ok(()) }
    }

    fn skip_through(&mut self, open: &str, close: &str) -> Result<()> {
        let mut depth = 1;
        while depth > 0 {
            if self.at_next_record() {
                return Err(self.cursor.expected(format_args!("`{close}`")));
            }
            let token = self.cursor.next().text;
            depth += i32::from(token == open) - i32::from(token == close);
        }
        Ok(())
    }
}
