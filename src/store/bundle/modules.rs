//! The modules of a folder's files, on their way into a bundle.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use irmod_core::bundle::page::Place;

use super::coding::{self, Placed, Wanted};
use super::encode::PartWriter;
use crate::error::{Error, InFile, Result};
use crate::fileset::File;
use crate::module::{Digest, Module};
use crate::store::options::Options;
use crate::store::sharing::{locked, map_all};

/// Modules of about this many bytes wait in memory. Any others are read a second time.
const KEPT_BYTES: usize = 128 << 20;
/// What a module takes in memory besides its content.
const BYTES_PER_MODULE: usize = 2 << 10;

/// What is known of a file once it has been read.
pub(super) struct Surveyed<'a> {
    pub file: File<'a>,
    pub digest: Digest,
    pub dialect: String,
    kept: Mutex<Option<Module>>,
}

pub(super) fn survey<'a>(files: &[File<'a>], options: &Options) -> Result<Vec<Surveyed<'a>>> {
    let progress = options.progress(files.len() as u64);
    let bytes_so_far = AtomicUsize::new(0);
    map_all(files, |&file| {
        let module = module_of(file, options)?;
        let bytes = module.plain_size()? + BYTES_PER_MODULE;
        let is_kept = bytes_so_far.fetch_add(bytes, Relaxed) + bytes <= KEPT_BYTES;
        progress.add(1);
        let (digest, dialect) = (module.digest()?, module.header().dialect.clone());
        Ok(Surveyed { file, digest, dialect, kept: Mutex::new(is_kept.then_some(module)) })
    })
}

/// The same whether the file is on disk, in a store or in another bundle.
fn module_of(file: File<'_>, options: &Options) -> Result<Module> {
    let module = file.to_stored(&options.registry)?;
    if module.is_opaque() || module.native_digest().is_some() {
        return Ok(module);
    }
    options.registry.to_file(&module).and_then(Module::opaque).in_file(file.path())
}

/// Codes the files together, and says where each went.
pub(super) fn write(
    parts: &mut PartWriter<'_>,
    files: &[Surveyed<'_>],
    options: &Options,
) -> Result<Vec<Place>> {
    let wanted: Vec<_> =
        files.iter().map(|it| Wanted { digest: it.digest, dialect: &it.dialect }).collect();
    let get = |index: usize| {
        let Surveyed { file, digest, kept, .. } = &files[index];
        let kept = locked(kept).take();
        let module = kept.map_or_else(|| module_of(*file, options), Ok)?;
        if module.digest()? == *digest { Ok(module) } else { Err(changed_meanwhile(*file)) }
    };
    let placed = coding::write(&wanted, get, &mut |kind, it| parts.add_coded(kind, it), options)?;
    Ok(files.iter().map(|file| place(placed[&file.digest], file.digest)).collect())
}

pub(super) fn place(placed: Placed, digest: Digest) -> Place {
    Place::Coded(placed.address, placed.needs_digest.then_some(digest))
}

pub(super) fn changed_meanwhile(file: File<'_>) -> Error {
    Error::invalid("the file changed while it was being packed").in_file(file.path())
}
