//! Going down a tree of listings.

use foldhash::HashSet;

use super::{Entry, Listing, out_of_order};
use crate::error::Result;
use crate::module::Digest;

/// Gives the listing that has a digest.
type Open<'a> = &'a dyn Fn(Digest) -> Result<Listing>;

impl Listing {
    /// Refuses a listing that does not fit under entry `index`. If all fit, no path comes twice, so
    /// a walk is no longer than the listings that it reads.
    fn check_child(&self, index: usize, child: &Self) -> Result<()> {
        let starts_there =
            child.entries.first().is_some_and(|first| first.path == self.entries[index].path);
        if starts_there && child.level + 1 == self.level { Ok(()) } else { Err(out_of_order()) }
    }

    /// The entry under which `path` would be.
    fn place_of(&self, path: &str) -> Option<usize> {
        self.entries.partition_point(|entry| entry.path.as_str() <= path).checked_sub(1)
    }
}

/// The files whose paths start with `prefix`, in order.
pub(in crate::store) fn files_under(
    root: &Listing,
    prefix: &str,
    open: Open<'_>,
) -> Result<Vec<Entry>> {
    let mut files = Vec::new();
    add_files(root, prefix, open, &mut String::new(), &mut files)?;
    Ok(files)
}

/// `last` is the last path that the walk has passed.
fn add_files(
    listing: &Listing,
    prefix: &str,
    open: Open<'_>,
    last: &mut String,
    files: &mut Vec<Entry>,
) -> Result<()> {
    let first = listing.place_of(prefix).unwrap_or(0);
    for (index, entry) in listing.entries.iter().enumerate().skip(first) {
        let is_within = entry.path.starts_with(prefix);
        if entry.path <= *last {
            return Err(out_of_order());
        }
        if !is_within && entry.path.as_str() > prefix {
            break;
        }
        if listing.holds_files() {
            last.clone_from(&entry.path);
            files.extend(is_within.then(|| entry.clone()));
        } else {
            let child = open(entry.digest)?;
            listing.check_child(index, &child)?;
            add_files(&child, prefix, open, last, files)?;
        }
    }
    Ok(())
}

/// The digest of the file at `path`. This opens one listing on each level.
pub(in crate::store) fn find_file(
    listing: &Listing,
    path: &str,
    open: Open<'_>,
) -> Result<Option<Digest>> {
    let Some(index) = listing.place_of(path) else { return Ok(None) };
    let entry = &listing.entries[index];
    if listing.holds_files() {
        return Ok((entry.path == path).then_some(entry.digest));
    }
    let child = open(entry.digest)?;
    listing.check_child(index, &child)?;
    find_file(&child, path, open)
}

/// All that some folders hold, each module once, however many of them share it.
#[derive(Default)]
pub(in crate::store) struct Reach {
    listings: HashSet<Digest>,
    files: HashSet<Digest>,
}

impl Reach {
    pub fn contains(&self, digest: Digest) -> bool {
        self.files.contains(&digest) || self.listings.contains(&digest)
    }

    /// Adds the folder with this root, and gives the modules that are new, each listing after all
    /// that it lists. `open` is asked for a level at a time, and may pass over any listing.
    pub fn add(
        &mut self,
        root: Digest,
        mut open: impl FnMut(&[Digest]) -> Result<Vec<Option<Listing>>>,
    ) -> Result<Vec<Digest>> {
        let mut files = Vec::new();
        let mut listings = Vec::new();
        let mut level = vec![root];
        loop {
            level.retain(|&digest| self.listings.insert(digest));
            if level.is_empty() {
                files.extend(listings.into_iter().rev());
                return Ok(files);
            }
            let mut below = Vec::new();
            for listing in open(&level)?.into_iter().flatten() {
                if listing.holds_files() {
                    files.extend(listing.digests().filter(|&file| self.files.insert(file)));
                } else {
                    below.extend(listing.digests());
                }
            }
            listings.extend(std::mem::replace(&mut level, below));
        }
    }
}
