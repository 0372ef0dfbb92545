//! A stable-ID bytecode serializer and versioned module store.
//!
//! A compiler caches its modules, its op enum changes, and the old files are misread. irmod stores
//! each op by a stable name, and reads one that it does not know as `Unrecognized`, whole.
//!
//! ```
//! use irmod::{Builder, Encoding, Module, Op, Operand, Schema};
//!
//! // A new compiler writes a module...
//! let new = Schema::parse("dialect = 'calc'\n[ops]\nsquare = {}\nnumber = {}")?;
//! let ops = new.latest();
//! let mut builder = Builder::new(ops);
//! let seven = builder.push(None, ops.op("number")?).operand(7).id();
//! builder.push(None, ops.op("square")?).operand(seven);
//! let bytes = builder.finish()?.to_bytes(Encoding::Plain)?;
//!
//! // ...and an old one, which has fewer ops in another order, reads it in place.
//! let old = Schema::parse("dialect = 'calc'\n[ops]\nnumber = {}")?;
//! let view = Module::from_bytes(bytes)?.load(old.latest())?;
//! let insts: Vec<_> = view.instructions()?.collect();
//! assert_eq!(insts[0].op().known().map(|op| op.name()), Some("number"));
//! assert!(matches!(insts[1].op(), Op::Unrecognized));
//! assert_eq!(insts[1].stored_op().name, Some("square"));
//! assert_eq!(insts[1].operand(0), Some(Operand::Ref(insts[0].id())));
//! # Ok::<(), irmod::Error>(())
//! ```
//!
//! # Which load to call
//!
//! | You have | Call | Which also |
//! |---|---|---|
//! | Generated ops, or an enum of your own | [`Dialect::load`] | migrates, and gives your enum |
//! | A schema with migrations | [`Migrator::load`] | migrates |
//! | Slang, SPIR-V or DXIL | [`Registry::load`] | names ops that were stored as bare IDs |
//! | One table | [`Module::load`] | does nothing more |
//!
//! All read an unknown op as `Unrecognized`. To refuse it instead, see [`Module::load_strict`].

pub mod cache;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod codegen;
pub mod compat;
pub mod dialects;
mod error;
mod files;
pub mod format;
pub mod limits;
pub mod module;
pub mod schema;
pub mod store;
pub mod text;
pub mod threads;
pub mod typed;

pub use compat::{Migrator, validate};
pub use dialects::Registry;
pub use error::{Error, ErrorKind, Place, Result};
pub use format::Encoding;
pub use module::{Builder, Digest, Inst, InstId, Module, Op, Operand, SymbolKind, View};
pub use schema::{Schema, Table};
pub use store::Store;
pub use typed::{Dialect, OpEnum};

#[cfg(doctest)]
#[doc = include_str!("../docs/native-modules.md")]
struct NativeModulesPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/schemas.md")]
struct SchemasPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/store.md")]
struct StorePage;
