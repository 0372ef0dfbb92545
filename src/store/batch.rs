//! Many puts that share one sync.

use std::fmt;
use std::sync::Mutex;

use super::Store;
use super::folder::{Durability, locked};
use super::object::Object;
use super::version::{Select, Version, check_name, check_tag};
use crate::error::Result;
use crate::module::Module;

/// Puts that take effect together, or not at all. They wait in memory for
/// [`commit`](Self::commit), and threads can add to them at once.
#[must_use = "nothing is stored until `commit`"]
pub struct Batch<'a> {
    store: &'a Store,
    puts: Mutex<Vec<(String, Object)>>,
    tags: Vec<String>,
}

/// The outcome of a put.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Put {
    /// The name's latest version.
    pub version: Version,
    /// False if the module was the latest version already.
    pub is_new: bool,
}

impl Store {
    /// Starts a batch of puts.
    pub fn batch(&self) -> Batch<'_> {
        Batch { store: self, puts: Mutex::default(), tags: Vec::new() }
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

    /// Stores every put, durably, and gives their outcomes in order.
    pub fn commit(self) -> Result<Vec<Put>> {
        let (folder, puts) = (self.store.folder()?, std::mem::take(&mut *locked(&self.puts)));
        let outcomes = folder.write(Durability::Synced, |writer| {
            let ids = writer.add_objects(puts.iter().map(|(_, object)| object))?;
            let put = |((name, object), id): (&(String, _), _)| {
                let mut put = writer.put(name, object, id)?;
                for tag in &self.tags {
                    put.version = writer.tag(name, Select::Latest, tag)?;
                }
                Ok(put)
            };
            puts.iter().zip(ids).map(put).collect()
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
