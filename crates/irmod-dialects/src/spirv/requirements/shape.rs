//! Whether the words of an instruction are what a grammar lists for its op.

use irmod_core::schema::{EnumDef, OpDef, OperandDef, Quantifier, Table};

use crate::spirv::plan::{self, Kind, MAX_DEPTH};
use crate::spirv::table::usual_encoding;

/// One part of an instruction, without what no grammar cares about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Token {
    /// A word that may be anything: a number, a part of a string, or an id that nothing defines.
    Word(u32),
    /// The id of another instruction.
    Id,
    /// The id that this instruction defines.
    Result,
    Text,
    Number,
    /// A named value, or a mask of them.
    Value(u32),
    /// Something that SPIR-V cannot hold.
    Unwritable,
}

/// Why an instruction does not fit a grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Misfit {
    Operands,
    /// The grammar lacks a named value, so it cannot tell what follows.
    UnknownValue,
}

/// Whether a [`Token::Word`] may stand where the grammar has an id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum UndefinedIds {
    Refused,
    Allowed,
}

/// An instruction as one grammar reads it.
pub(super) struct Reading<'t> {
    pub fit: Result<(), Misfit>,
    /// The tokens, each now of a definite sort.
    pub tokens: Vec<Token>,
    /// Each operand kind and value. A mask gives one for each of its bits.
    pub values: Vec<(&'t str, u32)>,
    /// The opcode inside `OpSpecConstantOp`.
    pub nested_op: Option<u32>,
}

/// The tables that define an op's kinds: its own, and for an extended instruction the core's too.
#[derive(Clone, Copy)]
pub(super) struct Grammar<'t> {
    pub own: &'t Table,
    pub core: &'t Table,
}

impl<'t> Grammar<'t> {
    pub fn core(table: &'t Table) -> Self {
        Self { own: table, core: table }
    }

    /// Reads the tokens of an instruction as those of `op`.
    pub fn read(self, op: &'t OpDef, tokens: &[Token], undefined_ids: UndefinedIds) -> Reading<'t> {
        let reading = Reading {
            fit: Ok(()),
            tokens: Vec::with_capacity(tokens.len()),
            values: Vec::new(),
            nested_op: None,
        };
        let mut parser = Parser { grammar: self, rest: tokens, undefined_ids, reading };
        parser.reading.fit = match parser.operands(op.operands(), 0) {
            Ok(()) | Err(Stop::Unconstrained) if parser.rest.is_empty() => Ok(()),
            Err(Stop::Misfit(misfit)) => Err(misfit),
            _ => Err(Misfit::Operands),
        };
        parser.reading
    }
}

/// Why a [`Parser`] ends before the last operand.
enum Stop {
    Misfit(Misfit),
    /// The grammar does not say what the remaining words are.
    Unconstrained,
}

const WRONG: Stop = Stop::Misfit(Misfit::Operands);

struct Parser<'a, 't> {
    grammar: Grammar<'t>,
    rest: &'a [Token],
    undefined_ids: UndefinedIds,
    reading: Reading<'t>,
}

impl<'t> Parser<'_, 't> {
    fn operands(&mut self, listed: &'t [OperandDef], depth: u32) -> Result<(), Stop> {
        for operand in listed {
            match operand.quantifier() {
                Quantifier::Optional if self.rest.is_empty() => {}
                Quantifier::One | Quantifier::Optional => self.operand(operand, depth)?,
                Quantifier::Variadic => {
                    while !self.rest.is_empty() {
                        self.operand(operand, depth)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn operand(&mut self, operand: &'t OperandDef, depth: u32) -> Result<(), Stop> {
        match operand.kind() {
            "IdResultType" => return self.id(),
            "IdResult" => return self.result(),
            "PairIdRefIdRef" => return self.id().and_then(|()| self.id()),
            _ => {}
        }
        let kind = match plan::kind_of(operand, self.grammar.own) {
            Kind::Unexplained => plan::kind_of(operand, self.grammar.core),
            kind => kind,
        };
        match kind {
            Kind::Id => self.id(),
            Kind::Word => self.number(),
            Kind::String => self.text(),
            Kind::IdThenWord => self.id().and_then(|()| self.number()),
            Kind::Enum(values) => self.enumerant(values, depth),
            Kind::NestedOp => {
                self.reading.nested_op = Some(self.value()?);
                self.anything()
            }
            Kind::Case | Kind::ExtendedOp => self.number().and_then(|()| self.anything()),
            Kind::Unexplained if usual_encoding(operand.kind()).is_some() => {
                self.next()?;
                self.reading.tokens.push(Token::Number);
                self.anything()
            }
            // A kind that has no named value yet.
            Kind::Unexplained => {
                let value = self.value()?;
                self.reading.values.push((operand.kind(), value));
                Err(Stop::Misfit(Misfit::UnknownValue))
            }
        }
    }

    fn enumerant(&mut self, values: &'t EnumDef, depth: u32) -> Result<(), Stop> {
        let parts = values.parts(self.value()?);
        self.reading.values.extend(parts.clone().map(|part| (values.kind(), part)));
        for part in parts {
            let named = values.enumerant(part).ok_or(Stop::Misfit(Misfit::UnknownValue))?;
            if depth > MAX_DEPTH {
                return self.anything();
            }
            self.operands(named.parameters(), depth + 1)?;
        }
        Ok(())
    }

    fn id(&mut self) -> Result<(), Stop> {
        match self.next()? {
            Token::Id => {}
            Token::Word(_) if self.undefined_ids == UndefinedIds::Allowed => {}
            _ => return Err(WRONG),
        }
        self.emit(Token::Id)
    }

    fn result(&mut self) -> Result<(), Stop> {
        match self.next()? {
            Token::Result | Token::Word(_) => self.emit(Token::Result),
            _ => Err(WRONG),
        }
    }

    fn number(&mut self) -> Result<(), Stop> {
        match self.next()? {
            Token::Word(_) | Token::Number | Token::Value(_) => self.emit(Token::Number),
            _ => Err(WRONG),
        }
    }

    fn value(&mut self) -> Result<u32, Stop> {
        match self.next()? {
            Token::Word(value) | Token::Value(value) => {
                self.emit(Token::Value(value)).map(|()| value)
            }
            _ => Err(WRONG),
        }
    }

    fn text(&mut self) -> Result<(), Stop> {
        loop {
            match self.next()? {
                Token::Word(word) if !word.to_le_bytes().contains(&0) => {}
                Token::Word(_) | Token::Text => return self.emit(Token::Text),
                _ => return Err(WRONG),
            }
        }
    }

    fn anything(&mut self) -> Result<(), Stop> {
        self.rest = &[];
        Err(Stop::Unconstrained)
    }

    fn next(&mut self) -> Result<Token, Stop> {
        self.rest.split_off_first().copied().ok_or(WRONG)
    }

    fn emit(&mut self, token: Token) -> Result<(), Stop> {
        self.reading.tokens.push(token);
        Ok(())
    }
}
