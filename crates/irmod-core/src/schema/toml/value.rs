//! TOML values that know where they are, so that every mistake has a line.

use std::fmt::Display;
use std::str::FromStr;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::schema::model::Spot;

/// Something wrong with a TOML file.
#[derive(Debug)]
pub struct Mistake {
    pub message: String,
    pub at: Spot,
}

pub(super) type Parsed<T> = Result<T, Mistake>;

/// A value, with the key that it stands under.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub key: &'a str,
    /// The key's place, or an array item's own.
    pub at: Spot,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Node<'a> {
    /// Parses a document, and hands its top level to `read`.
    pub fn document<T>(text: &str, read: impl FnOnce(Node<'_>) -> Parsed<T>) -> Parsed<T> {
        let table = DeTable::parse(text).map_err(|error| Mistake {
            message: error.message().to_owned(),
            at: Spot::new(0, error.span().unwrap_or_default()),
        })?;
        let root = Spanned::new(0..0, DeValue::Table(table.into_inner()));
        read(Node { key: "the file", at: Spot::default(), value: &root })
    }

    pub fn mistake(self, message: impl Display) -> Mistake {
        Mistake { message: message.to_string(), at: self.at }
    }

    pub fn unknown_key(self, known: &str) -> Mistake {
        self.mistake(format_args!("unknown key `{}`; expected one of: {known}", self.key))
    }

    pub fn expected(self, what: &str) -> Mistake {
        let found = self.value.get_ref().type_str();
        self.mistake(format_args!("`{}` must be {what}, but is of type {found}", self.key))
    }

    pub fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    /// One entry of a table.
    pub fn get(self, key: &str) -> Option<Self> {
        let (key, value) = self.value.get_ref().as_table()?.get_key_value(key)?;
        Some(Self { key: key.get_ref(), at: Spot::new(0, key.span()), value })
    }

    /// A table's entries, in the order of the file.
    pub fn entries(self) -> Parsed<Vec<Self>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        let mut entries: Vec<_> = table
            .iter()
            .map(|(key, value)| Self { key: key.get_ref(), at: Spot::new(0, key.span()), value })
            .collect();
        entries.sort_by_key(|entry| entry.at.range().start);
        Ok(entries)
    }

    pub fn list<T>(self, item: impl FnMut(Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let array = self.value.get_ref().as_array().ok_or_else(|| self.expected("an array"))?;
        let node = |value: &'a Spanned<_>| Self { value, at: Spot::new(0, value.span()), ..self };
        array.iter().map(node).map(item).collect()
    }

    pub fn str(self) -> Parsed<&'a str> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("a string"))
    }

    pub fn string(self) -> Parsed<String> {
        self.str().map(str::to_owned)
    }

    /// An array of strings, or one string alone.
    pub fn strings(self) -> Parsed<Vec<String>> {
        self.string().map(|one| vec![one]).or_else(|_| self.list(Self::string))
    }

    pub fn parsed<T: FromStr<Err: Display>>(self) -> Parsed<T> {
        self.str()?.parse().map_err(|cause| self.mistake(cause))
    }

    pub fn bool(self) -> Parsed<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn signed(self) -> Parsed<i64> {
        let digits = self.value.get_ref().as_integer().ok_or_else(|| self.expected("a number"))?;
        i64::from_str_radix(digits.as_str(), digits.radix()).map_err(|cause| self.mistake(cause))
    }

    pub fn float(self) -> Parsed<f64> {
        let float = self.value.get_ref().as_float().and_then(|it| it.as_str().parse().ok());
        float.ok_or_else(|| self.expected("a number with a point, such as 1.0"))
    }

    pub fn number<T: TryFrom<u64>>(self) -> Parsed<T> {
        let digits = self.value.get_ref().as_integer().ok_or_else(|| self.expected("a number"))?;
        let number = u64::from_str_radix(digits.as_str(), digits.radix()).ok();
        number.and_then(|number| number.try_into().ok()).ok_or_else(|| {
            let (key, bits) = (self.key, 8 * size_of::<T>());
            self.mistake(format_args!("`{key}` must be from 0 to 2^{bits} - 1, not {digits}"))
        })
    }
}
