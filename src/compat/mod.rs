//! Whether one release can read what another wrote.

pub mod check;
mod migrate;
pub mod module;
mod report;
mod rule;
pub mod table;
mod validate;

pub use migrate::{Migrator, Plan};
pub use report::{Breaks, Bump, Excuse, Files, Finding, Level, Outcome, Report};
pub use rule::{Rule, Severity};
pub use validate::validate;
