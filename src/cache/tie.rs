//! Why a result serves only the folder and the command line that made it.

use std::fmt;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Tie {
    /// Nobody has said that a declared command is `--portable`.
    Undeclared,
    /// This argument, or a macro, puts paths in the output where they may not be legible.
    Hidden(String),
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
            Self::Hidden(cause) => write!(f, ": `{cause}` puts paths in the output"),
            Self::Output(path) => write!(f, ": {} holds a path", path.display()),
            Self::Messages => f.write_str(": the messages hold a path"),
            Self::Quotation => f.write_str(": the messages quote the command line"),
        }
    }
}
