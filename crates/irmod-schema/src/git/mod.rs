//! Files as a git revision has them. Everything here runs `git`, and changes nothing.

mod blobs;
mod commit;
mod path;
mod repository;

pub(crate) use commit::{Commit, Entry};
pub use path::{GitFolder, GitPath};
