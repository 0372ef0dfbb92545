//! What the kind of an operand says about its stored value. Schemas and signatures spell kinds alike.

use std::collections::BTreeMap;

use super::enums::EnumDef;

/// A kind that is nested deeper has no meaning, so that no walk over one can overflow the stack.
const MAX_DEPTH: usize = 32;

/// The kinds that irmod gives a meaning to. One that holds others has their spellings.
#[derive(Clone, Copy, Debug)]
pub enum Kind<'t> {
    Ref,
    /// A reference that is a jump. In a derived type, it may be a literal index.
    Label,
    Integer(Integer),
    Float32,
    Float64,
    Bool,
    Char,
    String,
    Bytes,
    /// Bytes that a type's serde impl made.
    Serde,
    /// One operand of any sort.
    Any,
    Enum(&'t EnumDef),
    /// `[KIND]`. It is [packed](Self::packed_item), or else 0 if it is empty and a reference if not.
    List(&'t str),
    /// `option<KIND>`: null, or stored as that kind.
    Option(&'t str),
    /// `Name(KIND)`, which is stored as that kind.
    Newtype {
        name: &'t str,
        inner: &'t str,
    },
    /// `Name<KIND;KIND>`, which is a reference. [`split_arguments`] takes the kinds apart.
    Generic {
        name: &'t str,
        arguments: &'t str,
    },
    /// An op or a class, which makes it a reference, or else a kind that only the dialect knows.
    Other,
}

/// The kinds beyond the basic ones that have irmod's meaning in a schema, each with the index of the
/// first release to use it. A schema may have its own meaning for any other, as DXIL has for `i32`.
pub type AdoptedKinds = BTreeMap<String, usize>;

impl<'t> Kind<'t> {
    /// What a name means in a table. `values` are those that the table gives it, if any.
    pub fn named(name: &'t str, values: Option<&'t EnumDef>, adopted: &AdoptedKinds) -> Self {
        match Self::basic(name) {
            Some(kind) => kind,
            None if adopted.contains_key(name) => Self::parse(name),
            None => values.filter(|it| !it.is_empty()).map_or(Self::Other, Self::Enum),
        }
    }

    /// What a kind means in a signature, or inside another kind.
    pub fn parse(text: &'t str) -> Self {
        match text {
            "label" => Self::Label,
            "f32" => Self::Float32,
            "f64" => Self::Float64,
            "char" => Self::Char,
            "serde" => Self::Serde,
            _ => Self::basic(text)
                .or_else(|| Integer::parse(text).map(Self::Integer))
                .or_else(|| Self::compound(text))
                .unwrap_or(Self::Other),
        }
    }

    /// Whether a schema could [adopt](AdoptedKinds) a kind of this name.
    pub fn is_adoptable(name: &'t str) -> bool {
        Self::basic(name).is_none() && !matches!(Self::parse(name), Self::Other)
    }

    /// The kinds that mean the same in every schema.
    fn basic(name: &str) -> Option<Self> {
        Some(match name {
            "ref" => Self::Ref,
            "int" => Self::Integer(Integer { bits: 64, is_signed: true }),
            "uint" => Self::Integer(Integer { bits: 64, is_signed: false }),
            "float" => Self::Float64,
            "bool" => Self::Bool,
            "string" => Self::String,
            "bytes" => Self::Bytes,
            "any" => Self::Any,
            _ => return None,
        })
    }

    fn compound(text: &'t str) -> Option<Self> {
        let (name, rest) = text.split_at(text.find(['[', '<', '('])?);
        if !is_one_group(rest) {
            return None;
        }
        let &[opener, _, .., closer] = rest.as_bytes() else { return None };
        let inner = &rest[1..rest.len() - 1];
        match (name, opener, closer) {
            ("", b'[', b']') => Some(Self::List(inner)),
            ("", ..) => None,
            ("option", b'<', b'>') => Some(Self::Option(inner)),
            (_, b'<', b'>') => Some(Self::Generic { name, arguments: inner }),
            (_, b'(', b')') => Some(Self::Newtype { name, inner }),
            _ => None,
        }
    }

    /// Without the newtypes around it.
    fn bare(self) -> Self {
        match self {
            Self::Newtype { inner, .. } => Self::parse(inner).bare(),
            _ => self,
        }
    }

    /// What a value that is not null is stored as: the kind without its options and newtypes.
    pub fn stored(self) -> Self {
        match self.bare() {
            Self::Option(inner) => Self::parse(inner).stored(),
            bare => bare,
        }
    }

    /// Whether null is one of its values.
    pub fn allows_null(self) -> bool {
        matches!(self.bare(), Self::Any | Self::Option(_))
    }

    /// What each number is, if this is a list that is stored as `Numbers`.
    pub fn packed_item(self) -> Option<Self> {
        let Self::List(item) = self else { return None };
        match Self::parse(item).bare() {
            Self::Integer(integer) if integer.bits > 64 => None,
            item @ (Self::Integer(_) | Self::Float32 | Self::Float64) => Some(item),
            item @ (Self::Bool | Self::Char) => Some(item),
            _ => None,
        }
    }

    /// Whether this is a kind of number, and the literal is one of its values.
    #[inline]
    pub fn holds(self, literal: u64) -> bool {
        match self {
            Self::Integer(integer) => integer.holds(literal),
            Self::Float32 => u32::try_from(literal).is_ok(),
            Self::Float64 => true,
            Self::Bool => literal <= 1,
            Self::Char => u32::try_from(literal).is_ok_and(|it| char::from_u32(it).is_some()),
            _ => false,
        }
    }
}

/// A kind of whole number. A signed one is stored with its sign extended to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    pub bits: u32,
    pub is_signed: bool,
}

impl Integer {
    /// How many bytes stand for a value of 128 bits that no literal can.
    pub const WIDE_BYTES: usize = 16;

    fn parse(name: &str) -> Option<Self> {
        let bits = match name.strip_prefix(['u', 'i'])? {
            "8" => 8,
            "16" => 16,
            "32" => 32,
            "64" => 64,
            "128" => 128,
            _ => return None,
        };
        Some(Self { bits, is_signed: name.starts_with('i') })
    }

    #[inline]
    pub fn holds(self, literal: u64) -> bool {
        let spare_bits = 64u32.saturating_sub(self.bits);
        match self.is_signed {
            true => literal.cast_signed() << spare_bits >> spare_bits == literal.cast_signed(),
            false => literal << spare_bits >> spare_bits == literal,
        }
    }

    /// Whether each stored value of `other` reads as the same number.
    pub fn includes(self, other: Self) -> bool {
        match (self.is_signed, other.is_signed) {
            (false, true) => false,
            // Even an `i128` takes a literal with its top bit set for a negative number.
            (true, false) => other.bits < self.bits.min(64),
            _ => other.bits <= self.bits,
        }
    }
}

/// The name and the kind of each operand in a signature such as `index:u32,name:string`. One with
/// no `:` has the kind "", which means nothing.
pub fn split_signature(signature: &str) -> impl Iterator<Item = (&str, &str)> + Clone {
    signature.split_terminator(',').map(|operand| operand.split_once(':').unwrap_or((operand, "")))
}

/// Each of the arguments of a [`Kind::Generic`].
pub fn split_arguments(arguments: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    arguments.split(move |character| {
        depth = depth_after(depth, character);
        depth == 0 && character == ';'
    })
}

/// Whether the bracket that starts `text` is closed at its end and no sooner, within the limit on depth.
fn is_one_group(text: &str) -> bool {
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        depth = depth_after(depth, character);
        if depth == 0 || depth > MAX_DEPTH {
            return depth == 0 && at + 1 == text.len();
        }
    }
    false
}

fn depth_after(depth: usize, character: char) -> usize {
    match character {
        '[' | '<' | '(' => depth + 1,
        ']' | '>' | ')' => depth.saturating_sub(1),
        _ => depth,
    }
}
