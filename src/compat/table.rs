//! Table against table: the release check, and keeping a history.
//!
//! ```
//! use irmod::compat::table::{Decisions, diff};
//! use irmod::dialects::{Registry, upstream::Input};
//!
//! let registry = Registry::new();
//! let old = Input::open("dxil@1.6.2112", &registry)?;
//! let new = Input::open("dxil@1.7.2207", &registry)?;
//! let report = diff(&old, &new, &Decisions::default())?;
//! assert_eq!((report.findings[0].rule.id(), report.findings[0].id), ("id-reused", Some(222)));
//! # Ok::<(), irmod::Error>(())
//! ```

pub use irmod_schema::project::{Baseline, ImportedTags, Project};
use irmod_schema::report::Report;
pub use irmod_schema::table::{
    Cell, Decisions, NewRelease, RULES, Reading, Updated, diff, import, lint, reading, update,
};

use crate::{Registry, Result, Schema};

/// Whether a schema's working table is fit to follow its last release.
///
/// This is [`irmod_schema::table::check`] with the built-in dialects.
pub fn check(schema: &Schema, decisions: &Decisions) -> Report {
    irmod_schema::table::check(schema, decisions, &Registry::new())
}

/// The TOML of `schema` with its working table frozen as the release `name`, if [`check`] passes.
///
/// This is [`irmod_schema::table::release`] with the built-in dialects.
pub fn release(schema: &Schema, name: &str, decisions: &Decisions) -> Result<String> {
    irmod_schema::table::release(schema, name, decisions, &Registry::new())
}
