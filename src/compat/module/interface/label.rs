//! What a finding calls the thing that it is about.

use std::fmt;

use irmod_schema::module_rules::INTERFACE_CHANGED;

use crate::compat::{Finding, Rule};

/// It prints as a part of a sentence.
#[derive(Clone)]
pub(super) struct Label {
    /// What a waiver calls it.
    subject: String,
    phrase: String,
    is_name: bool,
}

impl Label {
    pub fn named(name: &str) -> Self {
        Self { subject: name.to_owned(), phrase: format!("`{name}`"), is_name: true }
    }

    /// Such as "input `uv`", or with no name "the input at location 2".
    pub fn of(noun: impl fmt::Display, name: Option<&str>, place: impl fmt::Display) -> Self {
        match name {
            Some(name) => Self { phrase: format!("{noun} `{name}`"), ..Self::named(name) },
            None => Self::nameless(place.to_string(), format!("the {noun} at {place}")),
        }
    }

    pub fn nameless(subject: String, phrase: String) -> Self {
        Self { subject, phrase, is_name: false }
    }

    /// A member of the structure that this is.
    pub fn member(&self, name: Option<&str>, place: impl fmt::Display) -> Self {
        match name {
            Some(name) if self.is_name => Self::named(&format!("{}.{name}", self.subject)),
            Some(name) => Self::nameless(self.subject.clone(), format!("`{name}` of {self}")),
            None => {
                Self::nameless(self.subject.clone(), format!("the member at {place} of {self}"))
            }
        }
    }

    /// It with its place, as in "input `uv` (location 2)".
    pub fn at(&self, place: impl fmt::Display) -> Self {
        match self.is_name {
            true => Self { phrase: format!("{self} ({place})"), ..self.clone() },
            false => self.clone(),
        }
    }

    pub fn subject(&self) -> &str {
        &self.subject
    }

    pub fn bytes(&self) -> usize {
        self.subject.len() + self.phrase.len()
    }

    /// A sentence that starts with this.
    pub fn finding(&self, rule: &'static Rule, rest: impl fmt::Display) -> Finding {
        Finding::new(rule, format!("{self} {rest}")).of_symbol(self.subject.as_bytes())
    }

    /// The same, for a change that breaks no host.
    pub fn note(&self, rest: impl fmt::Display) -> Finding {
        self.finding(&INTERFACE_CHANGED, rest)
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.phrase)
    }
}

pub(super) fn was_and_is(old: impl fmt::Display, new: impl fmt::Display) -> String {
    format!("was {old} and is {new}")
}
