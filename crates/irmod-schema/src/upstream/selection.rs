//! What a user says about a source file that holds an op table.

use std::fmt;
use std::str::FromStr;

use irmod_core::{Error, Result};

/// Which ops to read from a source file, and how the file is built.
///
/// ```
/// use irmod_schema::upstream::Selection;
///
/// let selection = Selection {
///     ops: Some("DEF".into()),
///     defines: vec!["SHORT_OPCODES=1".parse()?],
///     ..Selection::default()
/// };
/// # Ok::<(), irmod_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// The enum, macro, dictionary or TableGen class that holds the ops, as `--ops` takes it.
    /// Without it, the file must have only one candidate.
    pub ops: Option<String>,
    /// What is defined for `#if`, or set for `cfg`.
    pub defines: Vec<Define>,
    /// The dialect that the table is for. By default it is `ops`.
    pub dialect: Option<String>,
}

/// A macro or a `cfg` option, written as for a compiler's `-D`: `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Define {
    pub(super) name: String,
    pub(super) value: Option<String>,
}

impl FromStr for Define {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, value) = match text.split_once('=') {
            Some((name, value)) => (name.trim(), Some(value.trim())),
            None => (text.trim(), None),
        };
        let word = name.split_once('(').map_or(name, |(word, _)| word);
        let is_word = word.starts_with(|it: char| !it.is_ascii_digit())
            && word.chars().all(|it| it.is_alphanumeric() || it == '_');
        if !is_word || text.contains(['\n', '\r']) {
            return Err(Error::invalid(format_args!("{text:?} is not `NAME` or `NAME=VALUE`")));
        }
        Ok(Self { name: name.into(), value: value.map(str::to_owned) })
    }
}

impl fmt::Display for Define {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Some(value) => write!(f, "{}={value}", self.name),
            None => f.write_str(&self.name),
        }
    }
}
