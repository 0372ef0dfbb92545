//! An error that may turn out not to matter.

use std::fmt::Display;
use std::rc::Rc;

use irmod_core::schema::model::Spot;
use irmod_core::{Error, ErrorKind, limits};

use crate::upstream::tokens::Token;

/// Something that cannot be worked out. A file may have many outside its table, so finding the line
/// is left until one is reported.
#[derive(Clone, Debug)]
pub struct Problem {
    pub(super) at: Spot,
    pub(super) kind: ErrorKind,
    pub(super) message: Rc<str>,
}

pub type Outcome<T> = Result<T, Problem>;

impl Problem {
    pub fn new(at: Token<'_>, message: impl Display) -> Self {
        Self::at_spot(at.spot(), message)
    }

    pub fn at_spot(at: Spot, message: impl Display) -> Self {
        Self { at, kind: ErrorKind::Malformed, message: message.to_string().into() }
    }

    pub fn from_error(at: Token<'_>, error: &Error) -> Self {
        Self { kind: error.kind(), ..Self::new(at, error.message()) }
    }

    pub fn expected(what: impl Display, found: Token<'_>) -> Self {
        Self::new(found, format_args!("expected {what}, found {}", found.described()))
    }

    pub fn is_limit(&self) -> bool {
        self.kind == ErrorKind::Limit
    }
}

pub(super) fn check_depth(depth: usize, at: Token<'_>) -> Outcome<()> {
    limits::check("levels of nesting", depth as u64, limits::SYNTAX_DEPTH)
        .map_err(|error| Problem::from_error(at, &error))
}
