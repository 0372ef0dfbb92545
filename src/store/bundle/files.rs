//! A bundle as a folder.

use std::path::Path;

use irmod_core::Bundle;
use irmod_core::bundle::layout::MAGIC;
use irmod_core::bundle::{self, Input, coding};

use crate::dialects::Registry;
use crate::error::{Error, InFile, Result};
use crate::fileset::{Content, Exclude, FileSet, GitPath, Source};
use crate::limits;
use crate::module::{Digest, Module, OPAQUE_DIALECT};
use crate::store::listing::{self, FOLDER_DIALECT, Listing};

impl Registry {
    /// The options for opening a bundle that may hold files of these dialects.
    pub fn bundle_options(&self) -> bundle::Options {
        self.added_schemas().cloned().fold(bundle::Options::default(), bundle::Options::dialect)
    }
}

impl FileSet<'static> {
    /// The files of the folder or the bundle at `path`. Anything else gives none.
    pub fn open(
        registry: &Registry,
        path: impl AsRef<Path>,
        exclude: &Exclude,
    ) -> Result<Option<Self>> {
        let path = path.as_ref();
        if path.is_dir() {
            return Self::on_disk(path, exclude).map(Some);
        }
        if !Bundle::is_at(path) {
            return Ok(None);
        }
        Ok(Some(Self::of_bundle(&registry.bundle_options().open(path)?)?.excluding(exclude)))
    }

    /// The same for a folder or a bundle of a git revision.
    pub fn open_in_git(
        registry: &Registry,
        path: &GitPath,
        exclude: &Exclude,
    ) -> Result<Option<Self>> {
        if path.is_folder() {
            return Self::in_git(path, exclude).map(Some);
        }
        // Why it cannot be read is told when it is opened as a module.
        let file = path.read(limits::MODULE_BYTES).ok();
        let Some(bytes) = file.filter(|bytes| bytes.starts_with(&MAGIC[..4])) else {
            return Ok(None);
        };
        let bundle = registry.bundle_options().open(Input::bytes(bytes).named(path.name()))?;
        Ok(Some(Self::of_bundle(&bundle)?.excluding(exclude)))
    }

    /// The files of a bundle. Of a store's names, these are the latest versions, and a version that
    /// is a folder is a folder of that name.
    pub fn of_bundle(bundle: &Bundle) -> Result<Self> {
        let (mut names, mut files) = (Vec::new(), Vec::new());
        for ordinal in 0..bundle.len() {
            let entry = bundle.entry_at(ordinal)?;
            let dialect = entry.dialect()?;
            if dialect != FOLDER_DIALECT {
                let (digest, is_module) = (entry.stated_digest(), dialect != OPAQUE_DIALECT);
                names.push(entry.name().to_owned());
                files.push(Bundled::Named { ordinal, digest, is_module });
                continue;
            }
            let open = |digest| Listing::of(&member(bundle, digest)?);
            let root = Listing::of(&entry.module()?)?;
            for file in listing::files_under(&root, "", &open).in_file(bundle.origin())? {
                names.push(format!("{}/{}", entry.name(), file.path));
                files.push(Bundled::Member(file.digest));
            }
        }
        let set = Self::new(bundle.origin(), names, Files { bundle: bundle.clone(), files });
        let repeated = set.files().zip(set.files().skip(1)).find(|(a, b)| a.name() == b.name());
        if let Some((file, _)) = repeated {
            let cause = "two files have this path, so open the bundle as a store";
            return Err(Error::invalid(cause).in_file(file.path()));
        }
        Ok(set)
    }
}

/// A file or a listing of a folder version.
pub(in crate::store) fn member(bundle: &Bundle, digest: Digest) -> Result<Module> {
    bundle.member(digest)?.ok_or_else(|| {
        let cause =
            format_args!("the bundle lacks the module {digest:.12}, which is part of a folder");
        Error::malformed(cause).in_file(bundle.origin())
    })
}

struct Files {
    bundle: Bundle,
    files: Vec<Bundled>,
}

enum Bundled {
    Named { ordinal: u64, digest: Option<Digest>, is_module: bool },
    Member(Digest),
}

impl Source for Files {
    fn read(&self, index: usize) -> Result<Content> {
        Ok(match self.files[index] {
            Bundled::Member(digest) => Content::Module(member(&self.bundle, digest)?),
            Bundled::Named { ordinal, .. } => match self.bundle.entry_at(ordinal)?.content()? {
                coding::Content::File(file) => Content::Bytes(file.into()),
                coding::Content::Module(module) => Content::Module(module),
            },
        })
    }

    fn digest(&self, index: usize) -> Option<Digest> {
        match self.files[index] {
            Bundled::Named { digest, .. } => digest,
            Bundled::Member(digest) => Some(digest),
        }
    }

    fn is_module(&self, index: usize) -> bool {
        matches!(self.files[index], Bundled::Named { is_module: true, .. })
    }
}
