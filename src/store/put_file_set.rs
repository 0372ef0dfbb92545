//! Putting a folder, with every file in it, as one version.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::handle::Store;
use super::intake::Intake;
use super::listing::{self, Entry};
use super::object::Object;
use super::reports::Put;
use super::sharing::map_all;
use crate::error::{Error, InFile, Result};
use crate::fileset::{Content, File, FileSet};
use crate::module::Module;

impl Store {
    /// Makes a folder, with every file in it, the latest version of `name`, unless it is that
    /// already. The version appears whole or not at all, and once this returns it survives a power cut.
    ///
    /// A file that the store has already is only hashed. [`get_folder`](Self::get_folder) gives the
    /// files back.
    pub fn put_file_set(&self, name: &str, files: &FileSet<'_>) -> Result<Put> {
        let batch = self.batch();
        batch.put_file_set(name, files)?;
        Ok(batch.commit()?.remove(0))
    }

    /// Stores all of a folder but its root listing, and gives that.
    pub(super) fn stage_file_set(&self, intake: &Intake<'_>, set: &FileSet<'_>) -> Result<Object> {
        let entries = self.stage_files(intake, &set.files_outside_open_stores())?;
        let mut listings = listing::listings_of(entries)?;
        let root = listings.pop().expect("a folder has a root");
        let digests = listings.iter().map(Module::digest).collect::<Result<Vec<_>>>()?;
        for (listing, is_here) in listings.iter().zip(self.folder()?.are_sound_members(&digests)?) {
            if !is_here {
                intake.add(Object::of_built(listing)?)?;
            }
        }
        intake.flush()?;
        Object::of_built(&root)
    }

    fn stage_files(&self, intake: &Intake<'_>, files: &[File<'_>]) -> Result<Vec<Entry>> {
        if let Some([file, _]) = files.array_windows().find(|[a, b]| a.name() == b.name()) {
            return Err(Error::invalid("two files have this name").in_file(file.path()));
        }
        let mut entries = self.with_progress(files, |&file| self.likely_entry(file))?;
        let digests: Vec<_> = entries.iter().map(|entry| entry.digest).collect();
        let are_here = self.folder()?.are_sound_members(&digests)?;
        let lacking: Vec<_> = (0..files.len()).filter(|&index| !are_here[index]).collect();
        let stage = |&index: &usize| match intake.has_added(digests[index]) {
            true => Ok(entries[index].clone()),
            false => self.stage_file(intake, files[index]),
        };
        let staged = self.with_progress(&lacking, stage)?;
        for (index, entry) in lacking.into_iter().zip(staged) {
            entries[index] = entry;
        }
        Ok(entries)
    }

    /// A file's entry, for the cost of a hash. It is right if any module has its digest.
    fn likely_entry(&self, file: File<'_>) -> Result<Entry> {
        let registry = &self.options.registry;
        if let Some(digest) = file.known_digest().filter(|_| file.is_known_module()) {
            return Ok(Entry { path: file.stored_name()?.to_owned(), digest, is_opaque: false });
        }
        match file.content()? {
            Content::Module(module) => entry_of(file, &module),
            Content::Bytes(bytes) => Ok(Entry {
                path: file.stored_name()?.to_owned(),
                digest: registry.likely_digest(&bytes).map_err(|it| it.in_file(file.path()))?,
                is_opaque: registry.importer_of(&bytes).is_none(),
            }),
        }
    }

    /// The entry is not the likely one for a damaged module, or a file that has just changed.
    fn stage_file(&self, intake: &Intake<'_>, file: File<'_>) -> Result<Entry> {
        let registry = &self.options.registry;
        let module = file.to_stored(registry)?;
        let entry = entry_of(file, &module)?;
        intake.add(Object::new(&module, registry).in_file(file.path())?).map(|()| entry)
    }

    /// One stage of progress, on several threads. After a failure, no more jobs are started.
    fn with_progress<I: Sync, T: Send>(
        &self,
        items: &[I],
        job: impl Fn(&I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let progress = self.options.progress(items.len() as u64);
        let has_failed = AtomicBool::new(false);
        let results = map_all(items, |item| {
            if has_failed.load(Relaxed) {
                return Ok(None);
            }
            let result = job(item).inspect_err(|_| has_failed.store(true, Relaxed));
            progress.add(1);
            result.map(Some)
        })?;
        Ok(results.into_iter().flatten().collect())
    }
}

fn entry_of(file: File<'_>, module: &Module) -> Result<Entry> {
    if listing::is_listing(module) {
        return Err(listing::not_a_module().in_file(file.path()));
    }
    let path = file.stored_name()?.to_owned();
    Ok(Entry { path, digest: module.digest().in_file(file.path())?, is_opaque: module.is_opaque() })
}
