//! From text to a module, in two passes: the directives, wherever they stand, and then the
//! instructions.

mod directives;
mod instructions;
mod lexer;
mod numbers;

use directives::Directives;
use lexer::{Lexer, Token};

use super::seal;
use crate::error::{Error, Result};
use crate::module::{Builder, Digest, Module};
use crate::schema::{Schema, Table};
use crate::{files, limits};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Reads the text form. `schema` gives the ops and enumerants that the text does not declare.
///
/// An error has the line and column of its cause.
pub fn parse(text: impl AsRef<[u8]>, schema: &Schema) -> Result<Module> {
    let schema_of = |dialect: &str| match dialect == schema.dialect() {
        true => Ok(schema),
        false => Err(Error::invalid(format_args!(
            "the module's dialect is {dialect:?}, not {:?}",
            schema.dialect()
        ))),
    };
    read(text.as_ref(), schema_of).map(|(module, _)| module)
}

/// Also gives the digest of the native file that the text was printed from, if it is unedited.
#[doc(hidden)]
pub fn read<'s>(
    bytes: &[u8],
    schema_of: impl Fn(&str) -> Result<&'s Schema>,
) -> Result<(Module, Option<Digest>)> {
    limits::check("bytes", bytes.len() as u64, limits::MODULE_BYTES)?;
    let bytes =
        &*files::with_line_feeds(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).into());
    let text = str::from_utf8(bytes).map_err(|error| {
        let valid = String::from_utf8_lossy(&bytes[..error.valid_up_to()]);
        Error::malformed("the text form must be UTF-8: write other bytes as \\xFF")
            .at(lexer::place_after(&valid))
    })?;
    let mut directives = Directives::read(text)?;
    let table = directives.settle_header(schema_of);

    let no_ops = Table::empty(&directives.header.dialect);
    // Text that declares its ops is complete, and no table may add to it.
    let known = table.as_ref().ok().copied();
    let mut builder = Builder::new(known.filter(|_| directives.ops.is_empty()).unwrap_or(&no_ops));
    *builder.header_mut() = directives.header.clone();
    let written = instructions::read(text, &directives, table, &mut builder)?;
    directives.attachments.drain(..).for_each(|attachment| builder.attach_slot(attachment));
    let module = builder.finish()?;
    if !written.is_empty() {
        numbers::check(&written, &Lexer::new(text, 0)?, &module, known.unwrap_or(&no_ops))?;
    }
    let native = seal::open(&module, directives.seal, directives.native)
        .map_err(|error| error.at(lexer::place_after(&text[..directives.sealed_at])))?;
    Ok((module, native))
}

/// Whether the first thing in these bytes, after any comments, is `.dialect`. Gives no answer if
/// they end before that shows.
#[doc(hidden)]
pub fn is_text(start: &[u8]) -> Option<bool> {
    let start = start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start);
    let mut lines = start.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii_start);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(b";"))?;
    match first.starts_with(b".dialect") {
        false if b".dialect".starts_with(first) => None,
        found => Some(found),
    }
}

impl Lexer<'_> {
    fn end_line(&mut self) -> Result<()> {
        if self.token == Token::End { Ok(()) } else { self.expect(Token::LineEnd) }
    }
}
