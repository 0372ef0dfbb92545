//! The files and listings of folder versions, on their way to a remote or from one.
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
use crate::store::listing::{Listing, Reach};
use crate::store::object::Object;
use crate::store::options::Options;
use crate::store::sharing::map_all;

/// How many files are fetched before they are handed on.
const FILES_AT_ONCE: usize = 128;

/// What a push has to send of its folders.
#[derive(Default)]
pub(super) struct Outbound {
    reach: Reach,
    /// Each listing with what it lists, after those of them that are listings.
    listings: Vec<(Digest, Vec<Digest>)>,
}

impl Outbound {
    /// The modules of a folder that no earlier one had. A listing that cannot be read is among them,
    /// and fails when it is to be sent.
    pub fn add(&mut self, folder: &Folder, root: Digest) -> Result<Vec<Digest>> {
        let mut listed = HashMap::default();
        let new = self.reach.add(root, |digests| {
            let listings = map_all(digests, |&digest| Ok(folder.listing(digest).ok()))?;
            for (&digest, listing) in digests.iter().zip(&listings) {
                listed.extend(listing.as_ref().map(|it| (digest, it.digests().collect())));
            }
            Ok(listings)
        })?;
        self.listings.extend(new.iter().filter_map(|digest| listed.remove_entry(digest)));
        Ok(new)
    }

    /// Adds to `unsent` each listing that leads to one of those.
    pub fn spread(&self, unsent: &mut HashSet<Digest>) {
        for (listing, listed) in &self.listings {
            if listed.iter().any(|digest| unsent.contains(digest)) {
                unsent.insert(*listing);
            }
        }
    }
}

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
        let mut listings = HashMap::from_iter([(root.digest, root.clone())]);
        let mut reach = std::mem::take(&mut self.reach);
        let new = reach.add(root.digest, |digests| {
            let unseen: Vec<_> = digests.iter().copied().filter(|it| *it != root.digest).collect();
            listings
                .extend(self.fetch_all(&unseen, transfer)?.into_iter().map(|it| (it.digest, it)));
            let listing = |digest| listings.get(digest).and_then(|it: &Object| it.listing.clone());
            Ok(digests.iter().map(listing).collect::<Vec<Option<Listing>>>())
        })?;
        self.reach = reach;

        let are_here = self.folder.are_sound_members(&new)?;
        let lacking_files = (new.iter().zip(&are_here))
            .filter(|(digest, is_here)| !**is_here && !listings.contains_key(*digest))
            .map(|(digest, _)| *digest)
            .filter(|digest| !self.failed.contains(digest));
        self.add_files(&lacking_files.collect::<Vec<_>>(), transfer)?;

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

    fn add_files(&mut self, digests: &[Digest], transfer: &mut Transfer) -> Result<()> {
        let progress = self.options.progress(digests.len() as u64);
        for digests in digests.chunks(FILES_AT_ONCE) {
            for object in self.fetch_all(digests, transfer)? {
                self.intake.add(object)?;
            }
            progress.add(digests.len() as u64);
        }
        Ok(())
    }

    /// Those of the modules that are sound.
    fn fetch_all(&mut self, digests: &[Digest], transfer: &mut Transfer) -> Result<Vec<Object>> {
        let fetch = self.fetch;
        let mut objects = Vec::new();
        for (&digest, fetched) in digests.iter().zip(concurrently(digests, |&it| fetch(it))?) {
            match fetched.count_in(transfer) {
                Some(object) => objects.push(object),
                None => drop(self.failed.insert(digest)),
            }
        }
        Ok(objects)
    }
}
