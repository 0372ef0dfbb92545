//! Caching a result, and saying why there was none.

use std::path::{Path, PathBuf};

use super::{Prepared, Reach};
use crate::cache::entry::{self, decode, encode};
use crate::cache::facts::{Facts, Observation};
use crate::cache::folder::bytes;
use crate::cache::placement::{self, Placement};
use crate::cache::record::Product;
use crate::cache::tie::Tie;
use crate::error::Error;
use crate::store::{Key, Reason};

/// How many different lists of a declared depfile are remembered for one command.
const LISTINGS: usize = 16;

const FIRST_COMPILE: &str = "this is the first compile here";

/// What became of a result that was fit to cache.
pub(super) enum Saved {
    Stored { reason: Reason, cause_of_miss: String },
    Refused(Error),
}

impl Prepared<'_> {
    pub(super) fn save(
        &self,
        mut product: Product,
        after: &Observation,
        listed: Vec<PathBuf>,
        in_the_way: Option<&Path>,
    ) -> Saved {
        let store = self.session.store;
        let paths = after.path_finder(&self.session.program, &self.session.folder);
        let Placement { key, tie, is_shared } = placement::place(&mut product, after, &paths);
        let mut entries = product.into_entries(key);
        if self.before.job.learns_inputs() {
            let mut listings = self.listings(Reach::Local);
            listings.retain(|other| *other != listed);
            listings.insert(0, listed);
            listings.truncate(LISTINGS);
            entries.push((self.command_key(), encode(&listings)));
        }
        let (reason, cause_of_miss) = match in_the_way {
            Some(path) => (
                Reason::OldOutput,
                format!("the command may build on what {} holds", path.display()),
            ),
            None => self.cause_of_miss(after, tie),
        };
        let (shared, mut own) =
            if is_shared { (entries, Vec::new()) } else { (Vec::new(), entries) };
        own.push((self.history_key(), encode(&after.facts)));
        match store.insert_both(&shared, &own) {
            Ok(()) => Saved::Stored { reason, cause_of_miss },
            Err(error) => Saved::Refused(error),
        }
    }

    /// Where the facts of the last compile of the same outputs are kept, to explain a miss.
    fn history_key(&self) -> Key {
        let job = &self.before.job;
        let key = entry::key("history").with(bytes(self.session.folder.path()));
        match job.outputs.first() {
            Some(output) => key.with(bytes(output)),
            None => job.sources.iter().fold(key, |key, (source, _)| key.with(bytes(source))),
        }
    }

    fn cause_of_miss(&self, after: &Observation, tie: Option<Tie>) -> (Reason, String) {
        let earlier: Option<Facts> = decode(self.session.store.cached_here(self.history_key()));
        let Some(earlier) = earlier else {
            return match tie {
                Some(tie) => (Reason::TiedToFolder, format!("{FIRST_COMPILE}, and {tie}")),
                None => (Reason::FirstCompile, FIRST_COMPILE.into()),
            };
        };
        let reason = after.facts.kind_of_change_since(&earlier).unwrap_or(Reason::Evicted);
        let cause = match (after.facts.changes_since(&earlier), tie) {
            (Some(changes), None | Some(Tie::Undeclared)) => changes,
            (Some(changes), Some(tie)) => format!("{changes}, and {tie}"),
            (None, Some(_)) => "the result was evicted, or a path in it has changed".into(),
            (None, None) => "the result was evicted".into(),
        };
        (reason, cause)
    }
}
