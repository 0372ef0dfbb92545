//! How a literal is spelled, and a list of them.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::module::Numbers;
use crate::native::Notation;
use crate::schema::{EnumDef, Enumerant, OperandDef};
use crate::text::style::{BytesStyle, Style};
use crate::text::syntax::{is_plain_word, push_hex, push_number, push_string};

impl Style<'_> {
    #[inline]
    pub(super) fn push_bytes(self, bytes: &[u8], out: &mut String) {
        match self.bytes {
            BytesStyle::Unknown | BytesStyle::String => push_string(out, bytes),
            BytesStyle::Hex => push_hex(out, bytes),
            BytesStyle::List => match canonical_list(bytes) {
                Some(numbers) => self.notation.push_list(numbers, out),
                None => push_hex(out, bytes),
            },
        }
    }
}

/// The numbers in these bytes, if to pack them would give the same bytes again.
fn canonical_list(bytes: &[u8]) -> Option<Numbers<'_>> {
    let numbers = Numbers::read(bytes)?;
    let mut packed = Vec::with_capacity(bytes.len());
    Numbers::pack(numbers.iter(), &mut packed);
    (packed == bytes).then_some(numbers)
}

impl Notation<'_> {
    fn push_list(self, numbers: Numbers<'_>, out: &mut String) {
        out.push('(');
        let mut separator = "";
        for number in numbers.iter() {
            out.push_str(std::mem::replace(&mut separator, ", "));
            self.push(number, out);
        }
        out.push(')');
    }

    #[inline]
    pub(super) fn push(self, value: u64, out: &mut String) {
        let (narrow, wide) = (u32::try_from(value).map(f32::from_bits), f64::from_bits(value));
        let _ = match (self, narrow) {
            (Self::Float32, Ok(narrow)) if narrow.is_finite() => write!(out, "{narrow:?}f32"),
            (Self::Float64, _) if wide.is_finite() => write!(out, "{wide:?}"),
            // No decimal spelling keeps the payload of a NaN.
            (Self::Float32 | Self::Float64, _) => write!(out, "{value:#x}"),
            (Self::Bool, _) if value <= 1 => write!(out, "{}", value == 1),
            (Self::Signed, _) => return push_number(out, value.cast_signed()),
            _ => return push_number(out, value),
        };
    }
}

/// The enumerants that have been printed, by kind and name.
#[derive(Default)]
pub(super) struct NamedValues<'t>(BTreeMap<(&'t str, &'t str), u32>);

impl<'t> NamedValues<'t> {
    /// Prints a value by name if it has one, and gives the operands that follow from it.
    pub fn push(&mut self, kind: &'t EnumDef, value: u64, out: &mut String) -> Vec<&'t OperandDef> {
        let Some(enumerants) = enumerants(kind, value) else {
            push_number(out, value);
            return Vec::new();
        };
        let mut separator = "";
        for enumerant in &enumerants {
            out.push_str(std::mem::replace(&mut separator, "|"));
            self.push_one(kind.kind(), enumerant.name(), enumerant.value(), out);
        }
        enumerants.into_iter().flat_map(Enumerant::parameters).collect()
    }

    pub fn push_one(&mut self, kind: &'t str, name: &'t str, value: u32, out: &mut String) {
        out.extend([kind, ".", name]);
        self.0.insert((kind, name), value);
    }

    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'t str, &'t str, u32)> {
        self.0.iter().map(|(&(kind, name), &value)| (kind, name, value))
    }
}

/// The enumerants that add up to a value, if there are such and their names can be read back.
fn enumerants(kind: &EnumDef, value: u64) -> Option<Vec<&Enumerant>> {
    let value = u32::try_from(value).ok()?;
    let name = kind.kind();
    if !name.starts_with(char::is_alphabetic) || name.contains('.') || !is_plain_word(name) {
        return None;
    }
    let is_spellable = |it: &&Enumerant| is_plain_word(it.name()) || it.name() == "none";
    let named = |value| kind.enumerant(value).filter(is_spellable);
    if !kind.is_bits() || value == 0 {
        return Some(vec![named(value)?]);
    }
    (0..32).map(|bit| value & 1 << bit).filter(|&bit| bit != 0).map(named).collect()
}
