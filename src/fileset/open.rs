//! Opening the folder that a path stands for: one on disk, or a bundle.

use std::path::Path;

use irmod_core::bundle::{Bundle, Select};

use super::exclude::Exclude;
use super::set::{Content, FileSet, Source};
use crate::error::Result;

impl FileSet<'static> {
    /// The files of the folder or the bundle at `path`. Anything else gives none.
    pub fn open(path: impl AsRef<Path>, exclude: &Exclude) -> Result<Option<Self>> {
        let path = path.as_ref();
        if path.is_dir() {
            return Self::on_disk(path, exclude).map(Some);
        }
        if !Bundle::is_at(path) {
            return Ok(None);
        }
        Ok(Some(Self::of_bundle(path, Bundle::open(path)?)?.excluding(exclude)))
    }

    /// The latest version of each name in a bundle, which messages call `origin`.
    pub fn of_bundle(origin: impl AsRef<Path>, bundle: Bundle) -> Result<Self> {
        let names = bundle.names().collect::<Result<Vec<_>>>()?;
        Ok(Self::new(origin.as_ref(), names.clone(), Bundled { bundle, names }))
    }
}

struct Bundled {
    bundle: Bundle,
    names: Vec<String>,
}

impl Source for Bundled {
    fn read(&self, index: usize) -> Result<Content> {
        self.bundle.get(&self.names[index], Select::Latest).map(Content::Module)
    }
}
