//! How a table was read from source code.

use super::forms::Numbering;

/// How a table was read from source code. It is empty for any other.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    pub is_source_code: bool,
    pub assumed: Vec<String>,
    /// The enum or the like that holds the ops, if only one does.
    pub(super) list: Option<String>,
    pub(super) numbering: Option<Numbering>,
}
