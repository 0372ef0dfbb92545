//! Table against table: the release check, and keeping a history.
//!
//! ```
//! use irmod_core::Schema;
//! use irmod_schema::table::{Decisions, check, release};
//! use irmod_schema::upstream::NoDialects;
//!
//! let decisions = Decisions::default();
//! let schema = Schema::parse("dialect = 'calc'\n[ops]\nadd = {}\nneg = {}")?;
//! let released = release(&schema, "1", &decisions, &NoDialects)?;
//!
//! let edited = Schema::parse(&released.replacen("neg = {}", "", 1))?;
//! let report = check(&edited, &decisions, &NoDialects);
//! assert_eq!(report.findings[0].message, "`neg` was removed");
//! # Ok::<(), irmod_core::Error>(())
//! ```

mod append;
mod availability;
mod capabilities;
mod causes;
mod check;
mod compare;
mod comparison;
mod definitions;
mod effect;
mod enumerants;
mod faults;
mod frozen;
mod identify;
mod identities;
mod import;
mod matrix;
mod moves;
mod pairs;
mod past;
mod places;
mod release;
mod sets;
mod skipped;
mod update;
mod version_ranges;
mod versions;
mod waivers;
mod wording;

pub(crate) use check::AGAINST_HISTORY;
pub use check::{check, diff, lint};
pub(crate) use import::{Import, lacks_stable_ids};
pub use import::{NewRelease, import};
pub use matrix::{Cell, Reading, reading};
pub(crate) use pairs::sole_owners;
pub use release::release;
pub use update::update;

pub use crate::decisions::Decisions;
pub use crate::rules::RULES;
pub use crate::upstream::Updated;
