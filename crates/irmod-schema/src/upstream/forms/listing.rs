//! What every reader finds in its file, and the table that is made of that.

use irmod_core::limits;
use irmod_core::schema::model::{Op, Traits};
use irmod_core::schema::{Ids, OperandDef, Quantifier, Table, VersionRange};

use super::files::Files;
use super::numbering::Numbering;
use super::problem::{Outcome, Problem};
use crate::upstream::tokens::{Kind, Token};

/// Something in a file that could be its table.
pub(super) struct Candidate<'a> {
    /// As `--ops` takes it.
    pub name: &'a str,
    pub ops: usize,
}

/// Ops that share one range of numbers.
pub(super) struct Listing<'a> {
    pub name: &'a str,
    pub entries: Vec<Entry<'a>>,
    pub assumed: Vec<String>,
    /// For an X-macro, how its arguments were read.
    pub numbering: Option<Numbering>,
}

pub(super) struct Entry<'a> {
    pub name: &'a str,
    pub at: Token<'a>,
    pub id: Option<u32>,
    pub aliases: Vec<&'a str>,
    pub operands: Vec<OperandDef>,
    /// Whether its operands are in a file that was not found.
    pub lacks_operands: bool,
    pub result: Option<String>,
    pub version_range: Option<VersionRange>,
}

impl<'a> Entry<'a> {
    pub fn new(name: &'a str, at: Token<'a>) -> Self {
        let (aliases, operands, version_range) = Default::default();
        Self {
            name,
            at,
            id: None,
            aliases,
            operands,
            lacks_operands: false,
            result: None,
            version_range,
        }
    }
}

impl<'a> Listing<'a> {
    pub fn new(name: &'a str, entries: Vec<Entry<'a>>) -> Self {
        Self { name, entries, assumed: Vec::new(), numbering: None }
    }

    pub fn into_table(self, dialect: &str, files: &Files<'_>) -> Outcome<Table> {
        let mut table = Table::empty(dialect);
        table.sources = files.sources();
        if self.entries.iter().all(|entry| entry.id.is_none()) {
            table.coverage.ids = Ids::Absent;
        }
        let mut ops = Vec::new();
        for entry in self.entries {
            let checked = limits::check("ops", ops.len() as u64 + 1, limits::OPS);
            let mut names = entry.aliases.iter().chain([&entry.name]);
            let checked = checked.and_then(|()| names.try_for_each(|it| limits::check_op_name(it)));
            checked.map_err(|error| Problem::from_error(entry.at, &error))?;
            if entry.lacks_operands {
                table.without_operands.insert(entry.name.into());
            }
            let Entry { operands, result, version_range, .. } = entry;
            let aliases = entry.aliases.iter().map(|&it| it.to_owned()).collect();
            let traits = Traits { aliases, operands, result, version_range, ..Traits::default() };
            ops.push(Op::new(entry.name, entry.id, entry.at.spot(), traits));
        }
        table.set_listed_ops(ops);
        Ok(table)
    }
}

/// A value as the 32 bits that would hold it, so that -1 is 4294967295.
pub(super) fn id_from(value: i128, at: Token<'_>) -> Outcome<u32> {
    let id = u32::try_from(value).or(i32::try_from(value).map(i32::cast_unsigned));
    id.map_err(|_| {
        Problem::new(at, format_args!("{value} is too large for an op's ID, which has 32 bits"))
    })
}

/// An operand whose kind is these tokens, such as a field's type or a macro's argument.
pub(super) fn operand(name: &str, kind: &[Token<'_>]) -> OperandDef {
    OperandDef::new(name, Some(&kind_from(kind)), Quantifier::One)
}

/// Source text as one word that a schema can hold: `Map<a::K, V>` becomes `Map<a.K;V>`.
pub(super) fn kind_from(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    let mut after_word = false;
    for token in tokens {
        let is_word = matches!(token.kind, Kind::Word | Kind::Number);
        if is_word && after_word {
            text.push('_');
        }
        text.push_str(token.text);
        after_word = is_word;
    }
    // A schema has a meaning of its own for no kind, and for `ref`.
    if text.is_empty() || text == "ref" {
        return format!("({text})");
    }
    let text = text.replace("::", ".").replace(',', ";").replace(char::is_whitespace, "_");
    text.replace(':', "%3A").replace('?', "%3F").replace('*', "%2A")
}
