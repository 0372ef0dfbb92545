//! Whether one release can read what another wrote.

pub mod check;
mod report;
pub mod table;

pub use report::{Breaks, Bump, Excuse, Files, Finding, Level, Report, Rule, Severity};
