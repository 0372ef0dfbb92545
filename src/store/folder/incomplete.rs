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
    /// The level of each listing that has been seen, and its paths or else its first fault.
    known: HashMap<Digest, (u64, Result<Span, Fault>)>,
}

/// The first and the last path under a listing.
#[derive(Clone)]
struct Span {
    first: String,
    last: String,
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

    /// `level` is the one that the listing must be of, unless it is a root.
    fn paths_under(&mut self, digest: Digest, level: Option<u64>) -> Result<Result<Span, Fault>> {
        let unreadable = Err(Fault { digest, path: None });
        let fits = |found: u64| level.is_none_or(|level| level == found);
        if let Some((level, paths)) = self.known.get(&digest) {
            return Ok(if fits(*level) { paths.clone() } else { unreadable });
        }
        if !self.has(digest)? {
            return Ok(unreadable);
        }
        let listing = match self.snapshot.member(digest).and_then(|it| Listing::of(&it)) {
            Ok(listing) if fits(listing.level) => listing,
            Err(error) if !is_damage(&error) => return Err(error),
            _ => return Ok(unreadable),
        };
        let paths = self.paths_in(&listing, digest)?;
        self.known.insert(digest, (listing.level, paths.clone()));
        Ok(paths)
    }

    /// Also checks what a walk relies on: that each part starts where `listing` says, after the one before.
    fn paths_in(&mut self, listing: &Listing, digest: Digest) -> Result<Result<Span, Fault>> {
        let mut last = String::new();
        for entry in &listing.entries {
            let path = &entry.path;
            let part = match listing.level.checked_sub(1) {
                Some(below) => self.paths_under(entry.digest, Some(below))?,
                None if self.has(entry.digest)? => {
                    Ok(Span { first: path.clone(), last: path.clone() })
                }
                None => Err(Fault { digest: entry.digest, path: Some(path.clone()) }),
            };
            match part {
                Ok(part) if part.first == *path && last < *path => last = part.last,
                Ok(_) => return Ok(Err(Fault { digest, path: None })),
                Err(fault) => return Ok(Err(fault)),
            }
        }
        let first = listing.entries.first().map(|entry| entry.path.clone()).unwrap_or_default();
        Ok(Ok(Span { first, last }))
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
                if let Err(fault) = search.paths_under(root, None)? {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::module::Module;
    use crate::store::{Select, Store};

    fn listing(level: u64, entries: &[(&str, &Module)]) -> Module {
        let entry = |&(path, module): &(&str, &Module)| Entry {
            path: path.into(),
            digest: module.digest().unwrap(),
            is_opaque: level == 0,
        };
        Listing { level, entries: entries.iter().map(entry).collect() }.to_module().unwrap()
    }

    #[test]
    fn a_folder_is_sound_only_if_it_can_be_listed() {
        let file = Module::opaque(b"text".to_vec()).unwrap();
        let first = listing(0, &[("a", &file), ("c", &file)]);
        let [overlapping, next] = ["b", "d"].map(|path| listing(0, &[(path, &file)]));
        for (root, is_sound) in [
            (listing(1, &[("a", &first), ("d", &next)]), true),
            (listing(1, &[("a", &first), ("e", &next)]), false),
            (listing(1, &[("a", &first), ("b", &overlapping)]), false),
            (listing(2, &[("a", &first)]), false),
        ] {
            let scratch = tempfile::tempdir().unwrap();
            let store = Store::open(&scratch).unwrap();
            let modules = [&file, &first, &overlapping, &next, &root];
            let objects = modules.map(|module| Object::of_built(module).unwrap());
            let put = |writer: &mut Writer<'_>| {
                let ids = writer.add_objects(objects.iter())?;
                writer.put("build", &objects[4], ids[4])
            };
            store.folder().unwrap().write(Durability::Synced, put).unwrap();
            let files = store.get_folder("build", Select::Latest).unwrap().files();
            assert_eq!(files.is_ok(), is_sound);
            assert_eq!(store.verify().unwrap().damage.is_empty(), is_sound);
            store.repair().unwrap();
            assert!(store.verify().unwrap().damage.is_empty());
        }
    }
}
