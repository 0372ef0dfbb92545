//! Reads an op table in whatever form a user has it.
//!
//! A schema needs nothing more, and an enum, an X-macro or the like at most a [`Selection`]. For a
//! table of any other form, the dialect has a [`TableImporter`]. This one reads a file with a line such as `7 add lhs rhs` for each op:
//!
//! ```
//! use irmod_core::{Result, Table};
//! use irmod_schema::upstream::{TableBuilder, TableImporter, UpstreamFile};
//!
//! struct Listing;
//!
//! impl TableImporter for Listing {
//!     fn project(&self) -> &str {
//!         "Calc"
//!     }
//!
//!     fn formats(&self) -> &str {
//!         "Calc's list of opcodes"
//!     }
//!
//!     fn import(&self, file: &UpstreamFile<'_>) -> Result<Option<Table>> {
//!         if !file.text().starts_with("# calc opcodes") {
//!             return Ok(None);
//!         }
//!         let mut table = TableBuilder::new("calc");
//!         for (line, at) in file.lines().skip(1) {
//!             let [id, name, operands @ ..] = &line.split(' ').collect::<Vec<_>>()[..] else {
//!                 return Err(at.error("expected an ID and a name"));
//!             };
//!             let id = id.parse().map_err(|error| at.error(error))?;
//!             let op = table.op(name, &at).id(id);
//!             for operand in operands {
//!                 op.operand(operand.parse().map_err(|error| at.error(error))?);
//!             }
//!         }
//!         table.finish().map(Some)
//!     }
//! }
//! ```

mod builder;
mod constant;
mod file;
#[doc(hidden)]
pub mod forms;
mod ids;
mod importer;
mod input;
mod known;
mod open;
mod reading;
mod selection;
pub(crate) mod source_code;
#[doc(hidden)]
pub mod tokens;
mod tree;
mod version_constants;

pub use builder::{OpBuilder, TableBuilder};
pub use constant::Constant;
pub use file::UpstreamFile;
pub use ids::{FreshIds, Updated};
pub use importer::{InstructionSets, TableImporter, Unversioned};
pub use input::Input;
pub(crate) use input::Origin;
pub use known::{KnownDialects, NoDialects};
pub use open::is_checkout;
pub(crate) use open::read;
pub use selection::{Define, Selection};
pub(crate) use tree::Tree;
pub(crate) use version_constants::{VersionConstant, VersionConstants};
