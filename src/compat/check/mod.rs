//! Whether a release accepts a module, and why not.
//!
//! ```
//! use irmod::Registry;
//! use irmod::compat::check::{Answer, Checker};
//!
//! let registry = Registry::new();
//! let module = registry.open("compat-fixtures/dxil/instance.dxil")?;
//! let verdict = Checker::new(&registry, "dxil@1.7.2308")?.check(&module)?;
//! assert_eq!(verdict.answer, Answer::Rejected);
//! assert_eq!(verdict.oldest_release.as_deref(), Some("1.8.2403"));
//! # Ok::<(), irmod::Error>(())
//! ```
//!
//! [`Checkers::check_paths`] does the same for files and folders, and groups the causes. What is
//! special to a dialect is in its [`Requirements`](crate::dialects::Requirements).

mod checker;
mod checkers;
mod imports;
mod program;
mod report;
mod survey;
mod target;
mod verdict;

pub use checker::Checker;
pub(super) use checker::requirements_of;
pub use checkers::Checkers;
pub use imports::Imports;
pub use irmod_core::requirements::{Cause, CauseKind, OptionalFeature};
pub use report::{CheckReport, CheckedModule, ReleaseReport, ReportBuilder, UncheckedFile};
pub use survey::{FeatureGroup, Group, Survey};
pub use target::Target;
pub use verdict::{Answer, Resolution, Verdict};
