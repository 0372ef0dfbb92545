//! Many puts that share one sync.

use std::fmt;
use std::sync::Mutex;

use super::folder::Durability;
use super::handle::Store;
use super::intake::Intake;
use super::object::Object;
use super::reports::Put;
use super::sharing::locked;
use super::version::{Select, check_name, check_tag};
use crate::error::Result;
use crate::fileset::FileSet;
use crate::module::Module;

/// Puts that take effect together, or not at all. They wait in memory for
/// [`commit`](Self::commit), and threads can add to them at once.
#[must_use = "nothing is stored until `commit`"]
pub struct Batch<'a> {
    store: &'a Store,
    puts: Mutex<Vec<(String, Object)>>,
    tags: Vec<String>,
    /// One for each folder, which keeps its files in the store until the commit.
    intakes: Mutex<Vec<Intake<'a>>>,
}

impl Store {
    /// Starts a batch of puts.
    pub fn batch(&self) -> Batch<'_> {
        Batch { store: self, puts: Mutex::default(), tags: Vec::new(), intakes: Mutex::default() }
    }
}

impl Batch<'_> {
    /// Gives this tag to every version that the batch puts, or finds to be the latest already.
    pub fn tagged(mut self, tag: &str) -> Result<Self> {
        check_tag(tag)?;
        self.tags.push(tag.to_owned());
        Ok(self)
    }

    /// Adds a put, as [`Store::put`] would do it.
    pub fn put(&self, name: &str, module: &Module) -> Result<()> {
        check_name(name)?;
        let object = Object::new(module, &self.store.options.registry)?;
        locked(&self.puts).push((name.to_owned(), object));
        Ok(())
    }

    /// Adds a put, as [`Store::put_file_set`] would do it. The files do not wait in memory: they are
    /// stored at once, and if there is no commit, the next [collection](Store::collect) removes them.
    pub fn put_file_set(&self, name: &str, files: &FileSet<'_>) -> Result<()> {
        check_name(name)?;
        let intake = Intake::begin(self.store.folder()?)?;
        let root = self.store.stage_file_set(&intake, files)?;
        locked(&self.intakes).push(intake);
        locked(&self.puts).push((name.to_owned(), root));
        Ok(())
    }

    /// Stores every put, durably, and gives their outcomes in order.
    pub fn commit(self) -> Result<Vec<Put>> {
        let folder = self.store.folder()?;
        let puts = std::mem::take(&mut *locked(&self.puts));
        let outcomes = folder.write(Durability::Synced, |writer| {
            let ids = writer.add_objects(puts.iter().map(|(_, object)| object))?;
            let mut outcomes = Vec::with_capacity(puts.len());
            for ((name, object), id) in puts.iter().zip(ids) {
                let mut outcome = writer.put(name, object, id)?;
                for tag in &self.tags {
                    outcome.version = writer.tag(name, Select::Latest, tag)?;
                }
                outcomes.push(outcome);
            }
            Ok(outcomes)
        })?;
        self.store.options.tolerate(folder.merge_small_packs());
        Ok(outcomes)
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("puts", &locked(&self.puts).len()).finish_non_exhaustive()
    }
}
