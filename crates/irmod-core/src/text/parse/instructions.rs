//! The lines that are instructions.

use std::borrow::Cow;
use std::num::NonZeroU32;

use foldhash::HashMap;

use super::Directives;
use super::lexer::{Lexer, Quoted, Token};
use super::numbers::{Form, Written};
use crate::error::{Error, Result};
use crate::limits;
use crate::module::{Builder, InstId, Numbers, Operand, StoredOp, SymbolKind};
use crate::schema::{Enumerant, Table};
use crate::text::syntax;

const ATTRIBUTES: &str = "`export`, `import`, `entry-point`, `local`, `id` or `at`";

/// `table` may be missing as long as the text declares all that it uses.
#[doc(hidden)]
pub fn read<'a>(
    text: &'a str,
    directives: &Directives<'a>,
    table: Result<&Table>,
    builder: &mut Builder<'_>,
) -> Result<Vec<Written<'a>>> {
    let mut reader = Reader {
        lexer: Lexer::new(text, 0)?,
        directives,
        table,
        builder,
        ops: HashMap::default(),
        label_numbers: HashMap::default(),
        labels: Vec::new(),
        symbols: Vec::new(),
        open: Vec::new(),
        numbers: Vec::new(),
    };
    let mut spans = directives.spans.iter().peekable();
    while reader.lexer.token != Token::End {
        match spans.next_if(|span| span.start == reader.lexer.at) {
            Some(span) => reader.lexer = Lexer::new(text, span.end)?,
            None => reader.item()?,
        }
    }
    reader.finish()
}

struct Reader<'a, 'r, 't> {
    lexer: Lexer<'a>,
    directives: &'r Directives<'a>,
    table: Result<&'r Table>,
    builder: &'r mut Builder<'t>,
    /// For each spelling, the builder's slot and whether its operands' kinds are known.
    ops: HashMap<Cow<'a, str>, (u32, Spelling)>,
    /// Until the end, a reference holds a label's number in place of its instruction.
    label_numbers: HashMap<&'a str, InstId>,
    labels: Vec<Label>,
    symbols: Vec<(Cow<'a, [u8]>, SymbolKind, InstId)>,
    /// The instructions whose `{` has not been closed, and where that is.
    open: Vec<(InstId, usize)>,
    numbers: Vec<Written<'a>>,
}

/// Whether the numbers of an op must be spelled as their kinds ask.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spelling {
    Checked,
    /// The op is declared with no signature. A printer with no schema writes each of its literals
    /// as a whole number.
    Free,
}

struct Label {
    first_seen: usize,
    target: Option<InstId>,
}

impl<'a> Reader<'a, '_, '_> {
    fn item(&mut self) -> Result<()> {
        match self.lexer.token {
            Token::LineEnd => self.lexer.advance(),
            Token::Mark(b'}') if self.open.pop().is_some() => self.lexer.advance(),
            Token::Mark(b'}') => Err(self.lexer.error("this `}` closes nothing")),
            _ => self.instruction(),
        }
    }

    fn instruction(&mut self) -> Result<()> {
        let start = self.lexer.at;
        let mut label = None;
        if let Token::Label(name) = self.lexer.token {
            label = Some((name, self.label(name)?));
            self.lexer.expect(Token::Mark(b'='))?;
        }
        let (op, spelling) = self.op()?;
        let id = self.builder.push_slot(self.open.last().map(|parent| parent.0), op).id();
        limits::check("instructions", u64::from(id.position()) + 1, limits::INSTRUCTIONS)?;
        if let Some((name, number)) = label {
            if self.labels[number.index()].target.replace(id).is_some() {
                let message = format_args!("{} is defined twice", Token::Label(name));
                return Err(self.lexer.error_at(start, message));
            }
            if self.directives.native_ids {
                self.builder.inst(id).native_id(name.parse().ok());
            }
        }
        if !matches!(self.lexer.token, Token::Mark(_) | Token::LineEnd | Token::End) {
            self.operand(id, spelling)?;
            while self.lexer.eat(Token::Mark(b','))? {
                while self.lexer.eat(Token::LineEnd)? {}
                self.operand(id, spelling)?;
            }
        }
        if self.lexer.eat(Token::Mark(b':'))? {
            let Token::Label(name) = self.lexer.token else {
                return Err(self.lexer.expected("the label of a type"));
            };
            let ty = self.label(name)?;
            self.builder.inst(id).ty(ty);
        }
        self.attributes(id, label.map(|label| label.0))?;
        match self.lexer.token {
            Token::Mark(b'{') => {
                self.open.push((id, self.lexer.at));
                limits::check("levels of nesting", self.open.len() as u64, limits::DEPTH)
                    .map_err(|error| error.at(self.lexer.place(self.lexer.at)))?;
                self.lexer.advance()
            }
            Token::Mark(b'}') | Token::LineEnd | Token::End => Ok(()),
            _ => Err(self.lexer.expected("`,` or the end of the line")),
        }
    }

    fn op(&mut self) -> Result<(u32, Spelling)> {
        let (at, name) = (self.lexer.at, self.lexer.name("an op")?);
        if let Some(&slot) = self.ops.get(&name) {
            return Ok(slot);
        }
        let op = match self.directives.ops.get(&name) {
            Some(declared) => declared.stored(),
            None => {
                let table = self.table(at, &name)?;
                let message = format_args!("{table} has no op {}", Quoted(&name));
                StoredOp::of(table.op(&name).map_err(|_| self.lexer.error_at(at, message))?)
            }
        };
        let is_free = self.directives.ops.contains_key(&name) && op.signature.is_none();
        let spelling = if is_free { Spelling::Free } else { Spelling::Checked };
        let slot = (self.builder.stored_op_slot(op), spelling);
        self.ops.insert(name, slot);
        Ok(slot)
    }

    fn operand(&mut self, id: InstId, spelling: Spelling) -> Result<()> {
        let bytes;
        let operand = match self.lexer.token {
            Token::Label(name) => Operand::Ref(self.label(name)?),
            Token::String(_) | Token::Hex(_) => {
                bytes = self.lexer.bytes()?;
                Operand::Bytes(&bytes)
            }
            Token::Word("null") => self.lexer.advance().map(|()| Operand::Null)?,
            Token::Word(word) if word.starts_with('(') => {
                bytes = self.list(id, spelling)?.into();
                Operand::Bytes(&bytes)
            }
            _ => {
                self.note_number(id, spelling, Form::Number);
                let mut bits = self.literal()?;
                while self.lexer.eat(Token::Mark(b'|'))? {
                    bits |= self.literal()?;
                }
                Operand::Literal(bits)
            }
        };
        self.builder.inst(id).operand(operand);
        Ok(())
    }

    /// Reads `(1, 2, 3)`, which may have line ends and a last comma, and gives it packed.
    fn list(&mut self, id: InstId, spelling: Spelling) -> Result<Vec<u8>> {
        self.note(id, spelling, Form::List);
        self.lexer.split_at_parenthesis();
        self.lexer.advance()?;
        let mut numbers = Vec::new();
        while !self.ends_list()? {
            if !matches!(self.lexer.token, Token::Word(_)) {
                return Err(self.lexer.expected("a number or `)`"));
            }
            self.note_number(id, spelling, Form::Item);
            numbers.push(self.literal()?);
            if self.ends_list()? {
                break;
            }
            if !self.lexer.eat(Token::Mark(b','))? {
                return Err(self.lexer.expected("`,` or `)`"));
            }
        }
        let mut bytes = Vec::new();
        Numbers::pack(numbers.into_iter(), &mut bytes);
        Ok(bytes)
    }

    /// Passes any line ends, and then a `)` if it is there.
    fn ends_list(&mut self) -> Result<bool> {
        while self.lexer.eat(Token::LineEnd)? {}
        self.lexer.split_at_parenthesis();
        self.lexer.eat(Token::Mark(b')'))
    }

    /// Keeps the token to be checked, if it is a decimal number.
    #[inline]
    fn note_number(&mut self, id: InstId, spelling: Spelling, form: fn(&'a str) -> Form<'a>) {
        if spelling == Spelling::Checked
            && let Token::Word(word) = self.lexer.token
            && is_number(word)
            && !word.contains("0x")
        {
            self.note(id, spelling, form(word));
        }
    }

    fn note(&mut self, id: InstId, spelling: Spelling, form: Form<'a>) {
        if spelling == Spelling::Checked {
            let operand = self.builder.inst(id).current_operands().len();
            self.numbers.push(Written { inst: id, operand, form, at: self.lexer.at });
        }
    }

    fn literal(&mut self) -> Result<u64> {
        let bits = match self.lexer.token {
            Token::Word("false") => 0,
            Token::Word("true") => 1,
            Token::Word(word) if is_number(word) => {
                syntax::number(word).map_err(|what| self.lexer.expected(what))?
            }
            Token::Word(word) => match self.directives.values.get(word) {
                Some(&value) => value,
                None => self.enumerant(word)?,
            },
            _ => return Err(self.lexer.expected("an operand")),
        };
        self.lexer.advance().map(|()| bits)
    }

    fn enumerant(&self, word: &str) -> Result<u64> {
        let Some((kind, name)) = word.split_once('.') else {
            return Err(self.lexer.expected("a %label, a number, a string or a Kind.Value"));
        };
        let table = self.table(self.lexer.at, word)?;
        let has_name =
            |it: &&Enumerant| it.name() == name || it.aliases().iter().any(|a| a == name);
        let found = table.enumeration(kind).and_then(|it| it.enumerants().iter().find(has_name));
        let unknown = || self.lexer.error(format_args!("{table} has no value {}", Quoted(word)));
        let by_format = || {
            let (kind, name) = word.rsplit_once('.')?;
            table.native_format()?.value_named(kind, name)
        };
        Ok(found.map(Enumerant::value).or_else(by_format).ok_or_else(unknown)?.into())
    }

    fn attributes(&mut self, id: InstId, label: Option<&'a str>) -> Result<()> {
        let Self { lexer, builder, symbols, .. } = self;
        lexer.attributes(ATTRIBUTES, |lexer, keyword| {
            match (keyword, syntax::symbol_kind(keyword)) {
                ("at", _) => {
                    let (location, column) = source_place(lexer)?;
                    builder.inst(id).location(location).column(column);
                }
                ("id", _) => {
                    let (at, number) = (lexer.at, NonZeroU32::new(lexer.number()?));
                    let number = number.ok_or_else(|| lexer.error_at(at, "an ID cannot be 0"))?;
                    builder.inst(id).native_id(number);
                }
                (_, Some(kind)) => {
                    let name = match (lexer.token, label) {
                        (Token::Mark(_), Some(label)) => label.as_bytes().into(),
                        _ => lexer.bytes()?,
                    };
                    symbols.push((name, kind, id));
                }
                (_, None) => return Ok(false),
            }
            Ok(true)
        })
    }

    /// Passes a label, and gives its number.
    #[inline]
    fn label(&mut self, name: &'a str) -> Result<InstId> {
        let number = *self.label_numbers.entry(name).or_insert_with(|| {
            self.labels.push(Label { first_seen: self.lexer.at, target: None });
            InstId::at(self.labels.len() as u32 - 1)
        });
        self.lexer.advance().map(|()| number)
    }

    fn finish(self) -> Result<Vec<Written<'a>>> {
        if let Some(&(_, at)) = self.open.last() {
            return Err(self.lexer.error_at(at, "this `{` is never closed"));
        }
        let undefined = |(&name, number): (&&'a str, &InstId)| {
            let label = &self.labels[number.index()];
            label.target.is_none().then_some((label.first_seen, name))
        };
        if let Some((at, name)) = self.label_numbers.iter().filter_map(undefined).min() {
            let message = format_args!("no instruction has the label {}", Token::Label(name));
            return Err(self.lexer.error_at(at, message));
        }
        self.builder.replace_uses(|number| self.labels[number.index()].target.unwrap_or(number));
        for (name, kind, target) in self.symbols {
            self.builder.symbol(name, kind, target);
        }
        Ok(self.numbers)
    }
}

impl<'r> Reader<'_, 'r, '_> {
    /// The table, for a name that the text does not declare.
    fn table(&self, at: usize, name: &str) -> Result<&'r Table> {
        self.table.as_ref().copied().map_err(|cause| {
            let message = format_args!("cannot look up {}: {}", Quoted(name), cause.message());
            Error::new(cause.kind(), message).at(self.lexer.place(at))
        })
    }
}

/// Reads `12`, `12:5` or `:5`, as a location and a column.
fn source_place(lexer: &mut Lexer<'_>) -> Result<(Option<u32>, Option<u32>)> {
    let colon = Token::Mark(b':');
    let location = if lexer.token == colon { None } else { Some(lexer.number()?) };
    let column = if lexer.eat(colon)? { Some(lexer.number()?) } else { None };
    Ok((location, column))
}

fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
}
