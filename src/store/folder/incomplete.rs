//! Finding the folder versions that damage spoils, and keeping what is left of them.

use foldhash::{HashMap, HashSet};

use super::get::Snapshot;
use super::index::{self, Db, Durability, Hash};
use super::writer::Writer;
use super::{Folder, members, objects};
use crate::error::{Error, ErrorKind, InFile, Result};
use crate::module::Digest;
use crate::store::listing::{self, Entry, FOLDER_DIALECT, Listing};
use crate::store::object::Object;
use crate::store::reports::Remnant;
use crate::store::version::{self, RECOVERED};

/// A folder version of which a file or a listing cannot be had.
pub(super) struct Incomplete {
    pub name: String,
    pub number: u64,
    /// The first that cannot.
    pub fault: Fault,
}

#[derive(Clone)]
pub(super) struct Fault {
    pub digest: Digest,
    /// None for a listing.
    pub path: Option<String>,
}

/// What a repair did with one.
pub(super) struct Removed {
    pub incomplete: Incomplete,
    pub tags: Vec<String>,
    /// None if no file of it can be found.
    pub remnant: Option<Remnant>,
}

impl Incomplete {
    /// For a fault that no other damage explains.
    pub fn error(&self) -> Error {
        let error = match &self.fault.path {
            Some(path) => Error::malformed(format_args!("the file {path:?} is missing")),
            None => Error::malformed("a part of the folder's listing is missing or damaged"),
        };
        error.in_file(version::reference(&self.name, self.number))
    }
}

/// The name, number and root of each folder version.
fn folder_versions(db: &Db) -> Result<Vec<(String, u64, Digest)>> {
    let sql = "SELECT name, number, digest FROM versions JOIN objects ON objects.id = object
        WHERE origin IN (SELECT id FROM origins WHERE dialect = ?) ORDER BY name, number";
    let rows = db.rows(sql, [FOLDER_DIALECT])?;
    Ok(rows.into_iter().map(|(name, number, Hash(root))| (name, number, root)).collect())
}

/// Whether a failure to read a module is the fault of what is stored.
fn is_damage(error: &Error) -> bool {
    error.kind() == ErrorKind::NotFound || super::space::is_lost(error.kind())
}

/// Goes through the folders of one moment, and through each listing once.
struct Search<'a> {
    snapshot: &'a Snapshot<'a>,
    damaged: &'a HashSet<Digest>,
    members: HashMap<Digest, objects::ObjectId>,
    /// The level of each listing that has been seen, and its first fault.
    known: HashMap<Digest, (u64, Option<Fault>)>,
}

impl Search<'_> {
    fn has(&self, digest: Digest) -> Result<bool> {
        if self.members.contains_key(&digest) {
            return Ok(!self.damaged.contains(&digest));
        }
        match objects::find(self.snapshot.db(), digest)? {
            Some(_) => Err(index::damaged("it does not know of a folder's file")),
            None => Ok(false),
        }
    }

    /// The listing must be of a level below `above`.
    fn first_fault(&mut self, digest: Digest, above: u64) -> Result<Option<Fault>> {
        let unreadable = Some(Fault { digest, path: None });
        if let Some((level, fault)) = self.known.get(&digest) {
            return Ok(if *level < above { fault.clone() } else { unreadable });
        }
        if !self.has(digest)? {
            return Ok(unreadable);
        }
        let listing = match self.snapshot.member(digest).and_then(|it| Listing::of(&it)) {
            Ok(listing) if listing.level < above => listing,
            Err(error) if !is_damage(&error) => return Err(error),
            _ => return Ok(unreadable),
        };
        let mut fault = None;
        for Entry { path, digest, .. } in &listing.entries {
            if !listing.holds_files() {
                fault = self.first_fault(*digest, listing.level)?;
            } else if !self.has(*digest)? {
                fault = Some(Fault { digest: *digest, path: Some(path.clone()) });
            }
            if fault.is_some() {
                break;
            }
        }
        self.known.insert(digest, (listing.level, fault.clone()));
        Ok(fault)
    }
}

impl Folder {
    /// The folder versions that lack a module, or have one of the `damaged`.
    pub(super) fn incomplete_versions(&self, damaged: &HashSet<Digest>) -> Result<Vec<Incomplete>> {
        if self.read(folder_versions)?.is_empty() {
            return Ok(Vec::new());
        }
        let snapshot = &self.lasting_snapshot()?;
        let search = || {
            let members = members::all(snapshot.db())?;
            let mut search = Search { snapshot, damaged, members, known: HashMap::default() };
            let mut incomplete = Vec::new();
            for (name, number, root) in folder_versions(snapshot.db())? {
                if let Some(fault) = search.first_fault(root, u64::MAX)? {
                    incomplete.push(Incomplete { name, number, fault });
                }
            }
            Result::<_>::Ok(incomplete)
        };
        search().in_file(&self.root)
    }

    /// Removes the folder versions that lack a module.
    pub(super) fn remove_incomplete(&self) -> Result<Vec<Removed>> {
        self.write(Durability::Synced, |writer| {
            let mut removed = Vec::new();
            for incomplete in self.incomplete_versions(&HashSet::default())? {
                let (name, number) = (&incomplete.name, incomplete.number);
                let version = writer.remove(name, Some(version::Select::Number(number)))?.remove(0);
                let remnant = writer.put_remnant(&version)?;
                removed.push(Removed { incomplete, tags: version.tags, remnant });
            }
            Ok(removed)
        })
    }
}

impl Writer<'_> {
    /// Makes a version of the files of `lost` that are still here.
    fn put_remnant(&mut self, lost: &version::Version) -> Result<Option<Remnant>> {
        let mut files = Vec::new();
        self.add_files_that_are_here(lost.digest, u64::MAX, &mut files)?;
        if files.is_empty() {
            return Ok(None);
        }
        let count = files.len() as u64;
        let listings = listing::listings_of(files)?;
        let listings = listings.iter().map(Object::of_built).collect::<Result<Vec<_>>>()?;
        let ids = self.add_objects(listings.iter())?;
        let (root, id) = listings.last().zip(ids.last()).expect("a folder has a root");

        let mut name = format!("{RECOVERED}{}", lost.name);
        if version::check_name(&name).is_err() {
            name = format!("{RECOVERED}{}", lost.digest);
        }
        let version = self.put(&name, root, *id)?.version;
        Ok(Some(Remnant { of: (lost.name.clone(), lost.number), version, files: count }))
    }

    fn add_files_that_are_here(
        &self,
        listing: Digest,
        above: u64,
        files: &mut Vec<Entry>,
    ) -> Result<()> {
        let listing = match self.folder.listing(listing) {
            Ok(listing) if listing.level < above => listing,
            Err(error) if !is_damage(&error) => return Err(error),
            _ => return Ok(()),
        };
        let (level, holds_files) = (listing.level, listing.holds_files());
        for entry in listing.entries {
            if files.last().is_some_and(|last| last.path >= entry.path) {
                continue;
            }
            if !holds_files {
                self.add_files_that_are_here(entry.digest, level, files)?;
            } else if objects::find(self.db, entry.digest)?.is_some() {
                files.push(entry);
            }
        }
        Ok(())
    }
}
