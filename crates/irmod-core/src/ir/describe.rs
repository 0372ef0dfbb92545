//! Static descriptions of derived types, and how a module spells them.

use super::record::Record;
pub use crate::schema::model::LIST;

/// The name of every tuple's type.
pub(super) const TUPLE: &str = "tuple";

/// What follows a struct's name in the op that holds a list of it, as a list for each field.
pub const COLUMNS_SUFFIX: &str = "[]";

/// What decides how a list of a type is stored.
#[derive(Clone, Copy)]
pub enum Class {
    /// Always a literal.
    Number,
    /// Always bytes.
    Text,
    /// Always a child.
    Record,
    /// May be null.
    Optional,
    Other,
}

impl Class {
    pub const fn is_number(self) -> bool {
        matches!(self, Self::Number)
    }

    pub const fn is_record(self) -> bool {
        matches!(self, Self::Record)
    }

    /// Whether a struct with fields of these classes is [flat](super::Ir::IS_FLAT).
    pub const fn are_flat(classes: &[Self]) -> bool {
        let mut index = 0;
        while index < classes.len() && classes[index].is_number() {
            index += 1;
        }
        index == classes.len() && index > 0
    }

    /// That of a newtype around a value of this class.
    pub const fn wrapped(self) -> Self {
        match self {
            Self::Number | Self::Text => self,
            _ => Self::Record,
        }
    }
}

/// The type of a field. Those of structs and enums are behind functions, since they may be recursive.
pub enum Kind {
    Byte,
    /// Any other integer, by its name.
    Integer(&'static str),
    /// What matches only its own name.
    Plain(&'static str),
    List(&'static Kind, Limit),
    Option(&'static Kind),
    Record(fn() -> &'static Type),
    /// A tuple struct that is stored as its one field.
    Newtype(fn() -> &'static Type),
}

/// What a kind of list asks of its elements. A module does not record it.
#[derive(Clone, Copy)]
pub enum Limit {
    None,
    Length(usize),
    DistinctElements,
    DistinctKeys,
}

/// For a [`Kind`].
pub fn type_of<T: Record>() -> &'static Type {
    T::TYPE
}

/// A struct, an enum or a tuple.
pub struct Type {
    pub name: &'static str,
    /// The Rust module that defines it.
    pub module_path: &'static str,
    pub former_names: &'static [&'static str],
    /// Its generic arguments.
    pub arguments: &'static [&'static Kind],
    /// A struct has one, with no name.
    pub variants: &'static [Variant],
    /// The variant that has, or had, this name.
    pub find_variant: fn(&str) -> Option<usize>,
    /// The types that it can be converted from.
    pub old_shapes: &'static [&'static Type],
    /// The field that labels point into.
    pub labelled_field: Option<usize>,
}

pub struct Variant {
    pub name: &'static str,
    pub former_names: &'static [&'static str],
    /// Those that are operands, in their order.
    pub fields: &'static [Field],
    /// The names of the fields that are not stored. An older module may have them.
    pub skipped: &'static [&'static str],
    /// Whether its instruction must have a location.
    pub needs_location: bool,
}

pub struct Field {
    pub name: &'static str,
    pub former_names: &'static [&'static str],
    pub kind: &'static Kind,
    pub has_default: bool,
}

/// What one instruction holds of a type.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// One value.
    Row,
    /// A list of values, as a list of numbers for each field.
    Columns,
}

impl Kind {
    pub const fn is_byte(&self) -> bool {
        matches!(self, Self::Byte)
    }

    /// Whether a literal of it may stand for a negative integer.
    pub(super) fn is_signed(&self) -> bool {
        match self {
            Self::Integer(name) => name.starts_with('i'),
            Self::Option(inner) => inner.is_signed(),
            Self::Newtype(ty) => ty().inner_kind().is_signed(),
            _ => false,
        }
    }

    /// Whether its references are jumps, and do not lead to a child.
    pub(super) fn is_label(&self) -> bool {
        match self {
            Self::Option(inner) => matches!(inner, Self::Plain("label")),
            _ => matches!(self, Self::Plain("label")),
        }
    }

    /// Appends the kind as a signature spells it.
    pub fn spell(&self, out: &mut String) {
        match self {
            Self::Byte => out.push_str("u8"),
            Self::Integer(name) | Self::Plain(name) => out.push_str(name),
            Self::List(element, _) => element.spell_list(out),
            Self::Option(inner) => inner.spell_between("option<", ">", out),
            Self::Record(ty) => ty().spell(out),
            Self::Newtype(ty) => {
                out.push_str(ty().name);
                ty().inner_kind().spell_between("(", ")", out);
            }
        }
    }

    fn spell_list(&self, out: &mut String) {
        if self.is_byte() { out.push_str("bytes") } else { self.spell_between("[", "]", out) }
    }

    fn spell_between(&self, before: &str, after: &str, out: &mut String) {
        out.push_str(before);
        self.spell(out);
        out.push_str(after);
    }
}

impl Type {
    /// That of a newtype's one field.
    pub fn inner_kind(&self) -> &'static Kind {
        self.variants[0].fields[0].kind
    }

    /// What tells it from other types. One may have several addresses, which only costs time.
    #[inline(always)]
    pub(super) fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(super) fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.former_names.contains(&name)
    }

    /// Appends the name with its arguments, as in `Spanned<u32>`.
    pub fn spell(&self, out: &mut String) {
        out.push_str(self.name);
        for (index, argument) in self.arguments.iter().enumerate() {
            argument.spell_between(if index == 0 { "<" } else { ";" }, "", out);
        }
        if !self.arguments.is_empty() {
            out.push('>');
        }
    }

    /// Appends the name of a variant's op, as in `Instruction.Jump`.
    pub fn spell_op(&self, variant: usize, form: Form, out: &mut String) {
        self.spell(out);
        let name = self.variants[variant].name;
        if !name.is_empty() {
            out.extend([".", name]);
        }
        if form == Form::Columns {
            out.push_str(COLUMNS_SUFFIX);
        }
    }
}

impl Variant {
    /// Appends its signature, as in `index:u32,name:string`.
    pub fn spell_signature(&self, form: Form, out: &mut String) {
        for (index, field) in self.fields.iter().enumerate() {
            if index > 0 {
                out.push(',');
            }
            out.push_str(field.name);
            out.push(':');
            match form {
                Form::Row => field.kind.spell(out),
                Form::Columns => field.kind.spell_list(out),
            }
        }
    }
}

impl Field {
    pub(super) fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.former_names.contains(&name)
    }
}
