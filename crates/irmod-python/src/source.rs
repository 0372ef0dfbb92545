//! An argument that is a module or a folder, in any of the ways that Python can give one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use irmod::fileset::{self, Content, Exclude, FileSet, GitPath};
use irmod::{Error, Registry, Result, limits};
use irmod_core::files;
use pyo3::prelude::*;
use pyo3::types::{PyMapping, PyString};

use crate::arguments::{File, expected, file_name};
use crate::bundle::Bundle;
use crate::errors::Failure;
use crate::folder::{Folder, OpenFolder};
use crate::module::{IN_MEMORY, Module};

pub enum Source {
    /// A module's file, or the path of a folder or a bundle. A path may be `REV:PATH`.
    File(File),
    Module {
        name: PathBuf,
        module: irmod::Module,
    },
    Bundle(irmod::bundle::Bundle),
    Folder(Arc<OpenFolder>),
    Mapping(Vec<(String, File)>),
}

/// What a source turns out to be.
pub enum Opened<'s> {
    Module(irmod::Module),
    Files(FileSet<'s>),
}

impl Source {
    pub fn open(&self, registry: &Registry, exclude: &Exclude) -> Result<Opened<'_>> {
        let files = match self {
            Self::File(File::Path(path)) => return open_path(path, registry, exclude),
            Self::File(File::Content(bytes)) => {
                return registry.read(bytes.clone()).map(Opened::Module);
            }
            Self::Module { module, .. } => return Ok(Opened::Module(module.clone())),
            Self::Bundle(bundle) => FileSet::of_bundle(bundle)?,
            Self::Folder(opened) => opened.borrow_dependent().folder.files()?,
            Self::Mapping(files) => {
                let names = files.iter().map(|(name, _)| name.clone());
                FileSet::new(self.name(), names, Mapped(files))
            }
        };
        Ok(Opened::Files(files.excluding(exclude)))
    }

    /// The files of a source that has to be a folder.
    pub fn files(&self, registry: &Registry, exclude: &Exclude) -> Result<FileSet<'_>> {
        match self.open(registry, exclude)? {
            Opened::Files(files) => Ok(files),
            Opened::Module(_) => {
                Err(Error::invalid("this is a module, and no folder or bundle")
                    .in_file(self.name()))
            }
        }
    }

    /// What reports call it, if it is a module.
    pub fn name(&self) -> &Path {
        match self {
            Self::File(File::Path(name)) | Self::Module { name, .. } => name,
            _ => IN_MEMORY.as_ref(),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::File(File::Path(path)) = self { Some(path) } else { None }
    }
}

fn open_path(path: &Path, registry: &Registry, exclude: &Exclude) -> Result<Opened<'static>> {
    let in_git = GitPath::parse(path)?;
    let files = match &in_git {
        Some(found) => FileSet::open_in_git(registry, found, exclude)?,
        None => FileSet::open(registry, path, exclude)?,
    };
    Ok(match (files, in_git) {
        (Some(files), _) => Opened::Files(files),
        (None, Some(found)) => Opened::Module(registry.identify_in_git(&found)?.0),
        (None, None) => Opened::Module(registry.open(path)?),
    })
}

impl FromPyObject<'_, '_> for Source {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(module) = object.cast::<Module>() {
            let Module { name, module, .. } = module.get();
            Ok(Self::Module { name: name.clone(), module: module.clone() })
        } else if let Ok(bundle) = object.cast::<Bundle>() {
            Ok(Self::Bundle(bundle.get().opened(object.py()).map_err(Failure::from)?))
        } else if let Ok(folder) = object.cast::<Folder>() {
            Ok(Self::Folder(folder.get().opened.clone()))
        } else if let Some(file) = File::of(&object)? {
            Ok(Self::File(file))
        } else if let Ok(mapping) = object.cast::<PyMapping>() {
            files_of(&mapping).map(Self::Mapping)
        } else {
            let kinds = "a path, a bytes-like object, a Module or a mapping from names to files";
            Err(expected(kinds, &object))
        }
    }
}

fn files_of(mapping: &Bound<'_, PyMapping>) -> PyResult<Vec<(String, File)>> {
    let mut files = Vec::new();
    for item in mapping.items()? {
        let (key, value): (Bound<'_, PyAny>, Bound<'_, PyAny>) = item.extract()?;
        let name =
            file_name(&key)?.ok_or_else(|| expected("a file's name as Unicode text", &key))?;
        // A string could be meant as a path or as the file's text.
        let file = File::of(&value)?.filter(|_| !value.is_instance_of::<PyString>());
        let what = || format!("a bytes-like object or a pathlib.Path for {:?}", &*name);
        files.push((name.to_string(), file.ok_or_else(|| expected(&what(), &value))?));
    }
    // A path and a string are two keys, and may be one name.
    files.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    if let Some([(name, _), _]) = files.array_windows().find(|[a, b]| a.0 == b.0) {
        return Err(
            Failure::from(Error::invalid(format_args!("two files are named {name:?}"))).into()
        );
    }
    Ok(files)
}

struct Mapped<'s>(&'s [(String, File)]);

impl fileset::Source for Mapped<'_> {
    fn read(&self, index: usize) -> Result<Content> {
        Ok(Content::Bytes(match &self.0[index].1 {
            File::Content(bytes) => bytes.clone(),
            File::Path(path) => files::read(path, limits::OPAQUE_BYTES)?.into(),
        }))
    }
}
