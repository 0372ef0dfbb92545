//! How a command ends: its exit status, and its error.

use std::io::{self, Write};

use super::advice::with_flags;
use crate::error::{Error, ErrorKind, plain};

/// How a command ended, as its exit status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    Success = 0,
    /// Breaking, incompatible or different.
    Negative = 1,
    Failed = 2,
}

/// Prints an error, and gives the status that it stands for.
pub(super) fn print_error(error: &Error) -> Status {
    let text = with_flags(&error.to_string());
    let lines = text.lines().map(plain);
    // With no standard error, the exit status is all that is left to tell.
    let _ = writeln!(io::stderr(), "error: {}", lines.collect::<Vec<_>>().join("\n"));
    match error.kind() {
        ErrorKind::Incompatible => Status::Negative,
        _ => Status::Failed,
    }
}
