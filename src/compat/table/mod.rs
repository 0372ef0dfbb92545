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

mod availability;
mod check;
mod decisions;
mod definitions;
mod enumerants;
mod faults;
mod identities;
mod keep;
mod matrix;
mod pairs;
mod past;
mod places;
mod rules;
mod sets;
mod update;
mod versions;

pub(crate) use check::AGAINST_HISTORY;
pub use check::{check, diff, lint};
pub use decisions::Decisions;
pub use keep::{NewRelease, import, release};
pub use matrix::{Cell, Reading, reading};
pub use rules::RULES;
pub use update::{Updated, update};
