//! The files and listings of folder versions, on their way to a remote.
//!
//! They travel as any module does. A version's record is written only once all of them have.

use foldhash::{HashMap, HashSet};

use crate::error::Result;
use crate::module::Digest;
use crate::store::folder::Folder;
use crate::store::listing::Reach;
use crate::store::sharing::map_all;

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
