//! A named number in another project's source.

use std::ffi::OsStr;
use std::path::Path;

use irmod_core::Result;
use irmod_core::schema::Location;

use super::file::UpstreamFile;
use super::forms;
use super::selection::Define;
use super::tree::Tree;
use crate::git::GitPath;

/// The value of a `#define`, an enumerator, a `const` or a Python assignment, such as the version of
/// a bytecode.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Constant {
    /// Its value.
    pub value: u64,
    /// Where it is defined.
    pub at: Location,
    /// What was assumed of the conditions that decide it, a sentence for each.
    pub assumed: Vec<String>,
}

impl Constant {
    /// Finds it in a file, which may be `REV:PATH`. The name may be a path, such as `Version::Current`.
    ///
    /// If the file has no such name, the error is of kind [`NotFound`](irmod_core::ErrorKind::NotFound).
    pub fn read(file: impl AsRef<OsStr>, name: &str, defines: &[Define]) -> Result<Self> {
        let path = Path::new(file.as_ref());
        match GitPath::parse(path)? {
            Some(found) => Self::read_in(&Tree::Git(found.commit), &found.path, name, defines),
            None => Self::read_in(&Tree::Disk, path, name, defines),
        }
    }

    pub(crate) fn read_in(
        tree: &Tree,
        path: &Path,
        name: &str,
        defines: &[Define],
    ) -> Result<Self> {
        let (value, at, assumed) =
            forms::constant(&UpstreamFile::read(tree, path)?, name, defines)?;
        Ok(Self { value, at, assumed })
    }
}
