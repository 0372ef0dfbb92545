//! A folder of files, wherever it is: on disk, in a bundle, in a store or in git.
//!
//! ```
//! use irmod::Registry;
//! use irmod::fileset::{Exclude, FileSet};
//! # let scratch = tempfile::tempdir()?;
//! # let copy = scratch.path().join("copy");
//!
//! let files = FileSet::on_disk("compat-fixtures/spirv", &Exclude::globs(["*-debug.*"])?)?;
//! assert!(files.file("blur.comp.spv").is_some());
//! files.write(&Registry::new(), &copy)?;
//! # Ok::<(), irmod::Error>(())
//! ```

mod access;
mod exclude;
mod git;
mod mark;
mod names;
mod open_stores;
mod opened;
mod scratch;
mod set;
mod walk;
mod write;

pub use exclude::{Exclude, PassedOver};
pub use irmod_schema::git::GitPath;
pub(crate) use names::check_parts;
pub(crate) use open_stores::OpenStore;
pub(crate) use opened::OpenedFile;
pub use set::{Content, File, FileSet, Source};
