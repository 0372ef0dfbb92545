//! Lua table constructors, parsed and never run: running one would hide its duplicate keys.

use irmod_core::Result;
use irmod_core::limits;
use irmod_schema::upstream::tokens::{Cursor, Kind, Token};

pub(super) enum Value<'a> {
    Nil,
    Bool(bool),
    Number(i64),
    String(&'a str),
    Table(Vec<Field<'a>>),
}

pub(super) struct Field<'a> {
    /// `None` for an item of the list part.
    pub key: Option<&'a str>,
    /// The key's token, or else the value's first.
    pub token: Token<'a>,
    pub value: Value<'a>,
}

/// The value that Lua would give `key`: the last one written.
pub(super) fn get<'f, 'a>(fields: &'f [Field<'a>], key: &str) -> Option<&'f Field<'a>> {
    let field = fields.iter().rfind(|field| field.key == Some(key))?;
    (!matches!(field.value, Value::Nil)).then_some(field)
}

pub(super) fn items<'f, 'a>(fields: &'f [Field<'a>]) -> impl Iterator<Item = &'f Field<'a>> {
    fields.iter().filter(|field| field.key.is_none())
}

/// Reads from just after a `{` through its `}`.
pub(super) fn table<'a>(cursor: &mut Cursor<'a>, depth: u64) -> Result<Vec<Field<'a>>> {
    if let Err(error) = limits::check("levels of nesting", depth, limits::SYNTAX_DEPTH) {
        return Err(cursor.locate(error));
    }
    let mut fields = Vec::new();
    while !cursor.eat("}") {
        let mut token = cursor.peek();
        let key = if cursor.eat("[") {
            token = cursor.string()?;
            cursor.expect("] =")?;
            Some(token.unquoted())
        } else {
            cursor.eat("@ =").then_some(token.text)
        };
        fields.push(Field { key, token, value: value(cursor, depth)? });
        if !(cursor.eat(",") || cursor.eat(";") || cursor.sees("}")) {
            return Err(cursor.expected("`,` or `}`"));
        }
    }
    Ok(fields)
}

fn value<'a>(cursor: &mut Cursor<'a>, depth: u64) -> Result<Value<'a>> {
    Ok(match cursor.peek().kind {
        Kind::String => Value::String(cursor.next().unquoted()),
        Kind::Number => Value::Number(cursor.number()?.into()),
        _ if cursor.eat("{") => Value::Table(table(cursor, depth + 1)?),
        _ if cursor.eat("-") => Value::Number(-i64::from(cursor.number()?)),
        _ if cursor.eat("true") => Value::Bool(true),
        _ if cursor.eat("false") => Value::Bool(false),
        _ if cursor.eat("nil") => Value::Nil,
        _ => return Err(cursor.expected("a table, a string, a number, `true` or `false`")),
    })
}
