//! One operand.

use super::InstId;

/// One operand. It describes itself, so reading it needs no op table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand<'a> {
    /// Another instruction, earlier or later.
    Ref(InstId),
    /// A reference to nothing.
    Null,
    /// A number, or the bits of one.
    Literal(u64),
    /// A string or a blob.
    Bytes(&'a [u8]),
}

impl<'a> Operand<'a> {
    /// The instruction that this refers to, if it is a reference.
    #[inline]
    pub fn target(self) -> Option<InstId> {
        if let Self::Ref(target) = self { Some(target) } else { None }
    }

    /// The number, if this is a literal.
    #[inline]
    pub fn literal(self) -> Option<u64> {
        if let Self::Literal(value) = self { Some(value) } else { None }
    }

    /// The bytes, if this is a string or a blob.
    #[inline]
    pub fn bytes(self) -> Option<&'a [u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    /// What a message calls it.
    pub(crate) fn describe(self) -> String {
        match self {
            Self::Ref(_) => "a reference".to_owned(),
            Self::Null => "null".to_owned(),
            Self::Literal(value) => format!("the number {value}"),
            Self::Bytes(bytes) if str::from_utf8(bytes).is_ok() => "a string".to_owned(),
            Self::Bytes(_) => "bytes that are not UTF-8".to_owned(),
        }
    }
}

impl From<InstId> for Operand<'_> {
    #[inline]
    fn from(target: InstId) -> Self {
        Self::Ref(target)
    }
}

impl From<Option<InstId>> for Operand<'_> {
    #[inline]
    fn from(target: Option<InstId>) -> Self {
        target.map_or(Self::Null, Self::Ref)
    }
}

impl From<u64> for Operand<'_> {
    #[inline]
    fn from(value: u64) -> Self {
        Self::Literal(value)
    }
}

impl<'a> From<&'a [u8]> for Operand<'a> {
    #[inline]
    fn from(bytes: &'a [u8]) -> Self {
        Self::Bytes(bytes)
    }
}

impl<'a> From<&'a str> for Operand<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self::Bytes(text.as_bytes())
    }
}
