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
//! This crate has everything. A program that only loads and writes modules needs just `irmod-core`,
//! with `irmod-schema` in its build script.

pub mod bundle;
pub mod cache;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod codegen;
pub mod compat;
pub mod dialects;
pub mod fileset;
pub mod store;
pub mod typed;
#[cfg(windows)]
mod windows;

pub use dialects::Registry;
pub use irmod_core::ir::{Ir, Label, Lazy, Location, Unknown};
pub use irmod_core::ir::{from_bytes, from_module, to_bytes, to_module};
pub use irmod_core::{
    Builder, Digest, Inst, InstId, Module, Op, Operand, OwnedView, SymbolKind, View,
};
pub use irmod_core::{Encoding, Loader, Migrator, OpEnum, Schema, Strictness, Table, validate};
pub use irmod_core::{Error, ErrorKind, MissingOp, Place, Result};
use irmod_core::{error, files};
pub use irmod_core::{format, include_ops, ir, limits, module, schema, text, threads};
/// Lets a struct or an enum be stored in a module. See [`irmod_core::Ir`](macro@irmod_core::Ir) for its attributes.
pub use irmod_derive::IrOfIrmod as Ir;
pub use irmod_schema::assert_in_step;
pub use store::Store;
pub use typed::Dialect;

#[cfg(doctest)]
#[doc = include_str!("../docs/bundles.md")]
struct BundlesPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/codegen.md")]
struct CodegenPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/derive.md")]
struct DerivePage;

#[cfg(doctest)]
#[doc = include_str!("../docs/interface.md")]
struct InterfacePage;

#[cfg(doctest)]
#[doc = include_str!("../docs/native-modules.md")]
struct NativeModulesPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/schemas.md")]
struct SchemasPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/store.md")]
struct StorePage;
