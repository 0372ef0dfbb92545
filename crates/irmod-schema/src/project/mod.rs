//! Op tables as a project's `irmod.toml` names them, with their version constants.
//!
//! ```no_run
//! use irmod_schema::project::{Baseline, Project};
//! use irmod_schema::upstream::NoDialects;
//!
//! let project = Project::here(&NoDialects)?;
//! let report = project.diff("origin/main:", ".", Baseline::Required)?;
//! assert!(report.passes(), "{report}");
//! # Ok::<(), irmod_core::Error>(())
//! ```

mod baseline;
mod diff;
mod entry;
mod handle;
mod histories;
mod matching;
mod place;
mod side;
mod tag_walk;
mod tags;

pub use baseline::Baseline;
pub use handle::Project;
pub use tags::ImportedTags;
