//! Whether one release can read what another wrote.

pub mod check;
pub mod module;
mod subject;
pub mod table;

pub use irmod_core::migrate::{Migrator, Plan};
pub use irmod_core::validate;
pub use irmod_schema::report::{
    Breaks, Bump, Excuse, Files, Finding, Level, Outcome, Report, Rule, Severity,
};
pub use subject::{are_folders_of_modules, is_module_or_bundle};

/// The rule with this ID, among those for [tables](table::RULES) and for [modules](module::RULES).
pub fn find_rule(id: &str) -> Option<&'static Rule> {
    table::RULES.iter().chain(module::RULES).copied().find(|rule| rule.id() == id)
}
