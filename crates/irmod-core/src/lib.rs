//! Loads and writes bytecode modules whose ops are stored by stable name.
//!
//! A compiler caches its modules, its op enum changes, and the old files are misread. irmod stores
//! each op by a stable name, and reads one that it does not know as `Unrecognized`, whole.
//!
//! ```
//! use irmod_core::{Builder, Encoding, Module, Op, Operand, Schema};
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
//! # Ok::<(), irmod_core::Error>(())
//! ```
//!
//! This crate is what a program needs at run time. With no feature it has no threads and no TOML,
//! needs no C compiler, and builds for wasm32. `irmod-schema` generates code for it in a build
//! script, and `irmod` adds the store, the checks and the built-in dialects.
//!
//! | Feature | Adds |
//! |---|---|
//! | `map` | `Module::map` |
//! | `serde` | `Serialize` and `Deserialize` for headers, digests and the like |
//! | `text` | The text form |
//! | `threads` | Several [`threads`] for work on large inputs |
//! | `toml` | `Schema::parse`, for a schema that is read at run time |
//! | `zstd` | Compressed modules and bundles |

#[cfg(feature = "zstd")]
pub mod bundle;
pub mod comparison;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod files;
pub mod format;
mod hash_index;
pub mod ir;
pub mod limits;
mod load;
pub mod migrate;
pub mod module;
pub mod native;
pub mod requirements;
pub mod schema;
#[cfg(feature = "text")]
pub mod text;
pub mod threads;
pub mod typed;
mod utf8;
mod validate;
#[doc(hidden)]
pub mod verify;
#[doc(hidden)]
pub mod wire;

#[cfg(feature = "zstd")]
pub use bundle::Bundle;
pub use error::{Error, ErrorKind, MissingOp, Place, Result};
pub use format::Encoding;
pub use ir::{Ir, Label, Lazy, Location, Unknown, from_bytes, from_module, to_bytes, to_module};
pub use irmod_derive::Ir;
pub use load::{Loader, Strictness};
pub use migrate::Migrator;
pub use module::{Builder, Digest, Inst, InstId, Module, Op, Operand, OwnedView, SymbolKind, View};
pub use schema::{Schema, Table};
pub use typed::{Dialect, OpEnum};
pub use validate::validate;

/// Declares the module that a build script has generated from `NAME.toml`.
#[macro_export]
macro_rules! include_ops {
    ($name:literal) => {
        include!(concat!(env!("OUT_DIR"), "/", $name, ".rs"));
    };
}
