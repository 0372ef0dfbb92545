//! What the reader of each language does.

use super::constants::Constants;
use super::files::Files;
use super::listing::{Candidate, Listing};
use super::pattern::Pattern;
use super::problem::Outcome;

pub(super) trait Reader<'a> {
    fn files(&self) -> &Files<'a>;

    /// What could be the file's table.
    fn candidates(&mut self) -> Outcome<Vec<Candidate<'a>>>;

    /// What the pattern names, which may be nothing.
    fn listings(&mut self, pattern: &Pattern) -> Outcome<Vec<Listing<'a>>>;

    /// The file's named numbers.
    fn constants(&mut self) -> &mut Constants<'a>;

    /// What was assumed of the conditions that the numbers worked out so far depend on.
    fn assumed(&mut self) -> Outcome<Vec<String>> {
        Ok(Vec::new())
    }

    /// What was assumed of any condition, to explain why nothing was found.
    fn all_assumed(&self) -> Option<String> {
        None
    }
}
