//! Packing a folder as a bundle, or as a patch.

use std::io::Write;
use std::path::Path;

use irmod_core::Bundle;
use irmod_core::bundle::layout::Fingerprint;

use super::encode::{Head, PartWriter};
use super::pages::{self, PAGE_ROWS, Row};
use super::{modules, patch};
use crate::dialects::Registry;
use crate::error::{Error, Result};
use crate::files;
use crate::fileset::FileSet;
use crate::store::options::Options;

/// Writes bundles and patches. The same files give the same bytes, on any number of threads.
#[derive(Clone, Debug)]
#[must_use]
pub struct Packer {
    options: Options,
    base: Option<Bundle>,
}

/// What a [`Packer`] wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packed {
    /// The number of files in the folder.
    pub files: u64,
    /// The size of the bundle or the patch.
    pub bytes: u64,
    /// For a patch, what it does to its base.
    pub changes: Option<patch::Changes>,
}

impl Packer {
    /// Native files of the registry's dialects are packed as modules, and all others as bytes.
    pub fn new(registry: &Registry) -> Self {
        Self::with_options(Options::new().registry(registry.clone()))
    }

    pub(in crate::store) fn with_options(options: Options) -> Self {
        Self { options, base: None }
    }

    /// Writes only what turns `base`, which may itself be [patched](Bundle::patched), into the folder.
    pub fn base(self, base: Bundle) -> Self {
        Self { base: Some(base), ..self }
    }

    /// See [`Options::on_progress`].
    pub fn on_progress(self, on_progress: impl Fn(u64, u64) + Send + Sync + 'static) -> Self {
        Self { options: self.options.on_progress(on_progress), ..self }
    }

    /// Writes a file, which appears whole or not at all. A patch cannot replace its own base.
    pub fn write(&self, folder: &FileSet<'_>, path: impl AsRef<Path>) -> Result<Packed> {
        let path = path.as_ref();
        if self.base.iter().flat_map(Bundle::origins).any(|base| is_same_file(base, path)) {
            return Err(Error::invalid("a patch cannot replace its own base").in_file(path));
        }
        let mut packed = None;
        files::replace(path, |out| self.write_to(folder, out).map(|it| packed = Some(it)))?;
        Ok(packed.expect("the file has been written"))
    }

    /// Writes to a stream, from start to end.
    pub fn write_to(&self, folder: &FileSet<'_>, out: &mut dyn Write) -> Result<Packed> {
        let files = folder.files().len() as u64;
        let Some(base) = &self.base else {
            return Ok(Packed { files, bytes: self.write_whole(folder, out)?, changes: None });
        };
        let (bytes, changes) = patch::make(base, folder, &self.options)?;
        out.write_all(&bytes)?;
        Ok(Packed { files, bytes: bytes.len() as u64, changes: Some(changes) })
    }

    fn write_whole(&self, folder: &FileSet<'_>, out: &mut dyn Write) -> Result<u64> {
        let files: Vec<_> = folder.files().collect();
        let names = files.iter().map(|file| file.stored_name()).collect::<Result<Vec<_>>>()?;
        let surveyed = modules::survey(&files, &self.options)?;
        let mut parts = PartWriter::start(out)?;
        let places = modules::write(&mut parts, &surveyed, &self.options)?;

        let mut fingerprint = Fingerprint::default();
        let mut rows = Vec::new();
        for ((name, file), place) in names.into_iter().zip(&surveyed).zip(places) {
            fingerprint.add(name, file.digest);
            rows.push(Row::new(name, place, &file.dialect));
        }
        let names = pages::write(&mut parts, &pages::cut(&rows, PAGE_ROWS), rows.len())?;
        parts.finish(&Head::new(fingerprint.finish(), names))
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((files::real_path(a), files::real_path(b)), (Ok(a), Ok(b)) if a == b)
}
