//! Whether one release can read what another wrote.

pub mod check;
pub mod module;
mod report;
mod rule;
pub mod table;

pub use irmod_core::migrate::{Migrator, Plan};
pub use irmod_core::validate;
pub use report::{Breaks, Bump, Excuse, Files, Finding, Level, Outcome, Report};
pub use rule::{Rule, Severity};
