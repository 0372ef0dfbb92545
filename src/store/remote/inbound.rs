//! The files and listings of folder versions, on their way from a remote.
//!
//! They travel as any module does. A version counts as having arrived only once all of them have.

use foldhash::{HashMap, HashSet};

use super::concurrent::concurrently;
use super::modules::Fetched;
use super::transfer::Transfer;
use crate::error::Result;
use crate::module::Digest;
use crate::store::folder::Folder;
use crate::store::intake::Intake;
use crate::store::listing::Reach;
use crate::store::object::Object;
use crate::store::options::Options;

/// Gives a module from this store, or else from the remote.
pub(super) type Fetch<'a> = &'a (dyn Fn(Digest) -> Result<Fetched> + Sync);

/// What a pull has brought of its folders.
pub(super) struct Inbound<'a> {
    folder: &'a Folder,
    options: &'a Options,
    fetch: Fetch<'a>,
    intake: Intake<'a>,
    reach: Reach,
    /// The modules that could not be had, and the listings that lead to them.
    failed: HashSet<Digest>,
}

impl<'a> Inbound<'a> {
    pub fn begin(folder: &'a Folder, options: &'a Options, fetch: Fetch<'a>) -> Result<Self> {
        let intake = Intake::begin(folder)?;
        let (reach, failed) = Default::default();
        Ok(Self { folder, options, fetch, intake, reach, failed })
    }

    /// Stores all that a root listing leads to. False if any of it is missing or damaged.
    pub fn bring(&mut self, root: &Object, transfer: &mut Transfer) -> Result<bool> {
        let brought = self.add_to_intake(root, transfer);
        // Also after a failure, so that the next pull goes on from there.
        let flushed = self.intake.flush();
        brought.and(flushed).map(|()| !self.failed.contains(&root.digest))
    }

    fn add_to_intake(&mut self, root: &Object, transfer: &mut Transfer) -> Result<()> {
        let (new, mut listings) = self.fetch_listings(root, transfer)?;
        let are_here = self.folder.are_sound_members(&new)?;
        let is_file =
            |digest: &Digest| !listings.contains_key(digest) && !self.failed.contains(digest);
        let lacking = new.iter().zip(&are_here).filter(|(_, is_here)| !**is_here);
        let lacking_files: Vec<_> = lacking.map(|(digest, _)| *digest).filter(is_file).collect();
        self.add_files(&lacking_files, transfer)?;

        for (digest, is_here) in new.into_iter().zip(are_here) {
            let Some(object) = listings.remove(&digest) else { continue };
            if object.listed().any(|listed| self.failed.contains(&listed)) {
                self.failed.insert(digest);
            } else if !is_here {
                self.intake.add(object)?;
            }
        }
        Ok(())
    }

    /// The modules of a folder that no earlier one had, and the sound listings among them.
    fn fetch_listings(
        &mut self,
        root: &Object,
        transfer: &mut Transfer,
    ) -> Result<(Vec<Digest>, HashMap<Digest, Object>)> {
        let fetch = self.fetch;
        let mut listings = HashMap::default();
        let new = self.reach.add(root.digest, |digests| {
            let fetched = concurrently(digests, |&digest| match digest == root.digest {
                true => Ok(Fetched { travelled: None, object: Ok(root.clone()) }),
                false => fetch(digest),
            })?;
            let mut level = Vec::new();
            for (&digest, fetched) in digests.iter().zip(fetched) {
                let Some(object) = fetched.count_in(transfer) else {
                    self.failed.insert(digest);
                    continue;
                };
                level.push(object.listing.clone());
                listings.insert(digest, object);
            }
            Ok(level)
        })?;
        Ok((new, listings))
    }

    /// Each is handed on as it arrives, so that few are in memory, however large they are.
    fn add_files(&mut self, digests: &[Digest], transfer: &mut Transfer) -> Result<()> {
        let progress = self.options.progress(digests.len() as u64);
        let outcomes = concurrently(digests, |&digest| {
            let Fetched { travelled, object } = (self.fetch)(digest)?;
            progress.add(1);
            let object = match object {
                Ok(object) => Ok(self.intake.add(object)?),
                Err(damage) => Err(damage),
            };
            Ok(Fetched { travelled, object })
        })?;
        for (&digest, outcome) in digests.iter().zip(outcomes) {
            if outcome.count_in(transfer).is_none() {
                self.failed.insert(digest);
            }
        }
        Ok(())
    }
}
