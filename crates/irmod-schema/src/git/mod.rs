//! Files as a git revision has them. Everything here runs `git`, and changes nothing.

mod blobs;
mod commit;
mod path;
mod repository;
mod tags;

pub(crate) use commit::{Commit, Entry};
pub use path::{GitFolder, GitPath};
pub(crate) use repository::Repository;
pub(crate) use tags::{has_version, is_earlier_version};
