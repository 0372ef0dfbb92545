//! Reading JSON a part at a time, so that an error has its place in the whole.

use irmod_core::Result;
use irmod_core::schema::Source;
use serde::Deserialize;

/// Parses the value at the start of `json`, which is a part of the source.
pub(super) fn parse<'a, T: Deserialize<'a>>(source: &Source, json: &'a str) -> Result<T> {
    T::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        let lines_before = json.split_inclusive('\n').take(error.line().saturating_sub(1));
        let inside = lines_before.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&message[..], |(cause, _)| cause);
        source.error(offset_in(source.text(), json) + inside, cause)
    })
}

pub(super) fn offset_in(whole: &str, part: &str) -> usize {
    part.as_ptr().addr() - whole.as_ptr().addr()
}
