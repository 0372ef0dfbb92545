//! SPIR-V in TableGen. Drafts have mistakes, so each is noted and reading goes on.

use foldhash::HashMap;
use irmod_core::Result;
use irmod_core::limits;
use irmod_core::schema::model::{Op, Traits};
use irmod_core::schema::{Flaw, Source, Table};
use irmod_schema::upstream::tokens::{Cursor, Kind, Language, Token, tokens};

/// As much of a value or a type as it takes to check template arguments.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Number,
    Text,
    /// A list of records.
    Records,
    /// A list with a number or another list in it.
    OtherList,
    Unknown,
}

struct Parameter<'a> {
    name: &'a str,
    shape: Shape,
    required: bool,
}

struct Class<'a> {
    parameters: Vec<Parameter<'a>>,
    /// Which parameter is the opcode.
    opcode: Option<usize>,
}

struct Argument {
    shape: Shape,
    number: Option<u32>,
}

/// What was read of a `class` or a `def` before its end, or its first mistake.
#[derive(Default)]
struct Record<'a> {
    parameters: Vec<Parameter<'a>>,
    parents: Vec<(&'a str, Vec<Argument>)>,
}

pub(super) fn is_tablegen(text: &str) -> bool {
    let mut definitions = text.lines().filter_map(|line| line.trim_start().strip_prefix("def "));
    definitions.any(|rest| rest.split_whitespace().next().and_then(op_name).is_some())
}

pub(super) fn read(source: &Source, table: &mut Table) -> Result<()> {
    let tokens = tokens(source.text(), Language::C);
    // Each of any number of flaws may repeat a name.
    for word in tokens.iter().filter(|token| token.kind == Kind::Word) {
        limits::check_op_name(word.text).map_err(|error| source.locate(word.start, error))?;
    }
    let cursor = Cursor::unplaced(&tokens);
    let mut reader = Reader { cursor, classes: HashMap::default(), flaws: Vec::new(), op: None };
    let mut ops = Vec::new();
    while !reader.cursor.at_end() {
        let keyword = reader.cursor.next();
        match keyword.text {
            "class" | "def" if reader.cursor.sees("@") => ops.extend(reader.record(keyword)),
            "defm" | "multiclass" | "foreach" => {
                reader.op = None;
                reader.flaw(keyword, format!("irmod does not expand `{}`", keyword.text));
            }
            _ => {}
        }
    }
    table.flaws = reader.flaws;
    table.set_listed_ops(ops);
    Ok(())
}

/// `OpNop`, from `OpNop` or `inst_OpNop`.
fn op_name(def: &str) -> Option<&str> {
    let name = def.split_once("_Op").map_or(def, |(prefix, _)| &def[prefix.len() + 1..]);
    name.strip_prefix("Op")?.starts_with(|c: char| c.is_ascii_uppercase()).then_some(name)
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    classes: HashMap<&'a str, Class<'a>>,
    flaws: Vec<Flaw>,
    /// The op whose `def` is being read.
    op: Option<&'a str>,
}

impl<'a> Reader<'a> {
    fn flaw(&mut self, at: Token<'_>, message: String) {
        self.flaws.push(Flaw { op: self.op.map(str::to_owned), message, at: at.spot(0) });
    }

    fn record(&mut self, keyword: Token<'a>) -> Option<Op> {
        let name = self.cursor.next();
        self.op = op_name(name.text).filter(|_| keyword.text == "def");
        let mut record = Record::default();
        let mistake = match self.heading(&mut record, name) {
            Ok(()) => record.parents.iter().find_map(|(class, given)| self.misuse(class, given)),
            Err(error) => Some(error.message().to_owned()),
        };
        if let Some(mistake) = mistake {
            self.flaw(name, format!("in `{}`: {mistake}", name.text));
        }
        if keyword.text == "class" {
            let is_opcode =
                |it: &Parameter<'_>| ["op", "opcode"].contains(&&*it.name.to_lowercase());
            let opcode = record.parameters.iter().position(is_opcode);
            self.classes.insert(name.text, Class { parameters: record.parameters, opcode });
            return None;
        }
        let opcode =
            record.parents.iter().find_map(|(class, given)| match self.classes.get(class) {
                Some(class) => given.get(class.opcode?)?.number,
                None if given.len() == 1 => given[0].number,
                None => None,
            });
        Some(Op::new(self.op?, opcode, name.spot(0), Traits::default()))
    }

    /// Reads `<PARAMETERS> : PARENT<ARGUMENTS>, ...` and the body.
    fn heading(&mut self, record: &mut Record<'a>, name: Token<'a>) -> Result<()> {
        if self.cursor.eat("<") {
            self.separated(">", |this| {
                let (shape, name) = (this.shape_of_type()?, this.cursor.word()?.text);
                let required = !this.cursor.eat("=");
                record.parameters.push(Parameter { name, shape, required });
                if required { Ok(()) } else { this.value(1).map(drop) }
            })?;
        }
        let mut more = self.cursor.eat(":");
        if !more && self.cursor.sees("@ <") {
            self.flaw(
                name,
                format!("in `{}`: {}", name.text, self.cursor.expected("`:`").message()),
            );
            more = true;
        }
        while more {
            let (class, mut given) = (self.cursor.word()?.text, Vec::new());
            let read = match self.cursor.eat("<") {
                true => self.separated(">", |this| this.value(1).map(|value| given.push(value))),
                false => Ok(()),
            };
            record.parents.push((class, given));
            read?;
            more = self.cursor.eat(",");
        }
        if self.cursor.eat("{") { self.body(name) } else { self.cursor.expect(";") }
    }

    fn body(&mut self, name: Token<'a>) -> Result<()> {
        while !self.cursor.eat("}") {
            let start = self.cursor.peek();
            if let Err(error) = self.field() {
                self.flaw(start, format!("in `{}`: {}", name.text, error.message()));
                while !self.cursor.eat(";") && !self.cursor.sees("}") {
                    if self.at_next_record() {
                        return Ok(());
                    }
                    self.cursor.next();
                }
            }
        }
        if self.cursor.sees(";") {
            Err(self.cursor.error("a body takes no `;` after it"))
        } else {
            Ok(())
        }
    }

    fn field(&mut self) -> Result<()> {
        if !self.cursor.eat("let") {
            self.cursor.eat("field");
            self.shape_of_type()?;
        }
        self.word()?;
        if self.cursor.eat("{") {
            self.skip_through("{", "}")?;
        }
        if self.cursor.eat("=") {
            self.value(1)?;
        }
        self.cursor.expect(";")
    }

    fn at_next_record(&self) -> bool {
        self.cursor.at_end() || self.cursor.sees("def") || self.cursor.sees("class")
    }

    /// A name, but not the keyword that starts the next record.
    fn word(&mut self) -> Result<Token<'a>> {
        if self.at_next_record() { Err(self.cursor.expected("a name")) } else { self.cursor.word() }
    }

    fn shape_of_type(&mut self) -> Result<Shape> {
        let shape = match self.word()?.text {
            "bit" | "bits" | "int" => Shape::Number,
            "string" => Shape::Text,
            "list"
                if ["< int", "< bit", "< bits", "< list"].iter().any(|it| self.cursor.sees(it)) =>
            {
                Shape::OtherList
            }
            "list" => Shape::Records,
            _ => Shape::Unknown,
        };
        if self.cursor.eat("<") {
            self.skip_through("<", ">")?;
        }
        Ok(shape)
    }

    fn value(&mut self, depth: u64) -> Result<Argument> {
        limits::check("levels of nesting", depth, limits::SYNTAX_DEPTH)?;
        let first = self.cursor.peek();
        let mut shape = Shape::Unknown;
        if self.cursor.eat("[") {
            shape = Shape::Records;
            self.separated("]", |this| {
                if !matches!(this.value(depth + 1)?.shape, Shape::Unknown | Shape::Text) {
                    shape = Shape::OtherList;
                }
                Ok(())
            })?;
        } else if self.cursor.eat("(") || self.cursor.eat("! @ (") {
            self.skip_through("(", ")")?;
        } else if self.cursor.eat("{") {
            self.skip_through("{", "}")?;
        } else if matches!(first.kind, Kind::Number | Kind::String) || self.cursor.eat("-") {
            shape =
                if self.cursor.next().kind == Kind::String { Shape::Text } else { Shape::Number };
        } else if !self.cursor.eat("?") {
            self.word().map_err(|_| self.cursor.expected("a value"))?;
            if self.cursor.eat("<") {
                self.skip_through("<", ">")?;
            }
            while self.cursor.eat(". @") {}
        }
        if self.cursor.eat("#") {
            return self.value(depth + 1).map(|_| Argument { shape: Shape::Unknown, number: None });
        }
        Ok(Argument { shape, number: first.number() })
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

    /// What is wrong with giving `class` these arguments, if anything.
    fn misuse(&self, class: &str, given: &[Argument]) -> Option<String> {
        let Some(Class { parameters, .. }) = self.classes.get(class) else {
            return Some(format!("no class `{class}` is defined above"));
        };
        let wrong = parameters.iter().zip(given).find_map(|(parameter, argument)| {
            let expected = match (parameter.shape, argument.shape) {
                (Shape::Unknown, _) | (_, Shape::Unknown) => return None,
                (Shape::OtherList, Shape::Records) => return None,
                (expected, found) if expected == found => return None,
                (Shape::Number, _) => "a number",
                (Shape::Text, _) => "a string",
                (Shape::Records, _) => "a list of records",
                (Shape::OtherList, _) => "a list",
            };
            Some(format!("`{}` of `{class}` must be {expected}", parameter.name))
        });
        wrong.or_else(|| match parameters.get(given.len()..) {
            None => {
                Some(format!("`{class}` takes {} arguments, not {}", parameters.len(), given.len()))
            }
            Some(rest) => Some(format!(
                "`{class}` needs its `{}`",
                rest.first().filter(|it| it.required)?.name
            )),
        })
    }
}
