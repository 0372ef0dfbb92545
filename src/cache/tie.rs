//! Why a result serves only the folder and the command line that made it.

use std::fmt;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Tie {
    /// Nobody has said that a declared command is `--portable`.
    Undeclared,
    /// This argument puts paths in the output, where they may not be legible.
    Argument(String),
    /// Something in a source may do the same.
    Source,
    /// This output holds a path that irmod cannot replace with another.
    Output(PathBuf),
    /// The same for the messages.
    Messages,
    /// The messages quote the command line, of which a key has only what counts.
    Quotation,
}

impl fmt::Display for Tie {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the result depends on the folder")?;
        match self {
            Self::Undeclared => Ok(()),
            Self::Argument(word) => write!(f, ": `{word}` puts paths in the output"),
            Self::Source => {
                f.write_str(": a source may put its path in the output, as with `__FILE__`")
            }
            Self::Output(path) => write!(f, ": {} holds a path", path.display()),
            Self::Messages => f.write_str(": the messages hold a path"),
            Self::Quotation => f.write_str(": the messages quote the command line"),
        }
    }
}
