//! For the author of an IR: generates Rust from a schema, and checks that a change to the schema
//! keeps stored modules loading.
//!
//! A program that loads its modules with `irmod-core` needs this crate only in its build script and
//! in its tests.
//!
//! ```no_run
//! // build.rs
//! irmod_schema::codegen::build("ops.toml");
//! ```
//!
//! | Item | Is for |
//! |---|---|
//! | [`codegen`] | Rust from a schema |
//! | [`assert_compatible`] | The release check as a one-line test |
//! | [`assert_in_step`] | The same for derived types, with a schema that it keeps |
//! | [`table`] | Comparing op tables, and adding releases and IDs to a schema |
//! | [`project`] | The same for the tables that an `irmod.toml` names, and for a repository's tags |
//! | [`upstream`] | Reading an op table as another project keeps it |
//! | [`git`] | Reading `REV:PATH` |
//! | [`report`] | What a check found |

mod assertion;
pub mod codegen;
mod decisions;
#[doc(hidden)]
pub mod derived;
pub mod git;
#[doc(hidden)]
pub mod module_rules;
mod module_waivers;
pub mod project;
mod prose;
pub mod report;
mod rules;
pub mod table;
pub mod upstream;

#[doc(hidden)]
pub use assertion::assert_keeps_history;
pub use assertion::{assert_compatible, assert_in_step};
#[doc(hidden)]
pub use module_waivers::ModuleWaivers;
#[doc(hidden)]
pub use rules::UNUSED_WAIVER;
