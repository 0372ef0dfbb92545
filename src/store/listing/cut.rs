//! Cutting a list of files into a tree of listings.
//!
//! The cuts depend on the paths alone, and each on the few paths before it. So a changed, added or
//! removed file changes about one listing on each level. A folder's digest depends on these rules.

use super::{Entry, Listing};
use crate::error::Result;
use crate::module::Module;
use crate::store::version::short_hash;

const FEWEST_ENTRIES: usize = 16;
const MOST_ENTRIES: usize = 256;
/// Once a listing has the fewest entries, one path in this many ends it.
const CUT_ODDS: u8 = 32;

/// The listings of these files, which are sorted. Each follows those that it lists, so the last is
/// the root.
pub(in crate::store) fn listings_of(files: Vec<Entry>) -> Result<Vec<Module>> {
    let mut modules = Vec::new();
    let mut entries = files;
    let mut level = 0;
    while entries.len() > MOST_ENTRIES {
        let mut above = Vec::new();
        for listing in cut(level, entries) {
            let module = listing.to_module()?;
            let path = listing.entries[0].path.clone();
            above.push(Entry { path, digest: module.digest()?, is_opaque: false });
            modules.push(module);
        }
        entries = above;
        level += 1;
    }
    modules.push(Listing { level, entries }.to_module()?);
    Ok(modules)
}

fn cut(level: u64, entries: Vec<Entry>) -> Vec<Listing> {
    let mut listings = Vec::new();
    let mut open = Vec::new();
    for entry in entries {
        let count = open.len() + 1;
        let is_last =
            count == MOST_ENTRIES || (count >= FEWEST_ENTRIES && is_cut_after(level, &entry.path));
        open.push(entry);
        if is_last {
            listings.push(Listing { level, entries: std::mem::take(&mut open) });
        }
    }
    if !open.is_empty() {
        listings.push(Listing { level, entries: open });
    }
    listings
}

fn is_cut_after(level: u64, path: &str) -> bool {
    let [byte] = short_hash(&[&[level as u8], path.as_bytes()]);
    byte % CUT_ODDS == 0
}
