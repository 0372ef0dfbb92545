//! The command line's advice on the store's errors. The library names no commands.

use crate::error::Error;
use crate::store::is_index_damage;

const REPAIR: &str = "; `irmod store verify --repair` keeps what is sound";

/// The error, with the command that mends it if there is one.
pub(in crate::cli) fn advised(error: Error) -> Error {
    advised_copy(&error).unwrap_or(error)
}

/// The same as text.
pub(in crate::cli) fn advised_text(error: &Error) -> String {
    advised_copy(error).as_ref().unwrap_or(error).to_string()
}

fn advised_copy(error: &Error) -> Option<Error> {
    if !is_index_damage(error) || error.message().ends_with(REPAIR) {
        return None;
    }
    let mut copy = Error::new(error.kind(), format_args!("{}{REPAIR}", error.message()));
    if let Some(file) = error.file() {
        copy = copy.in_file(file);
    }
    if let Some(place) = error.place() {
        copy = copy.at(place);
    }
    Some(copy)
}
