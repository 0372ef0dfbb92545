//! The dialects that a program knows, and what it takes to add one.

mod convert;
mod files;
mod folder;
mod foreign;
mod form;
mod inputs;
mod migrate;
mod registry;
mod summary;

pub use bytes::Bytes;
pub use convert::{Conversion, Converted, FolderPlan};
pub use folder::Found;
pub use form::Form;
pub use inputs::{InputFile, Inputs, map_in_batches};
pub use irmod_core::comparison::{self, Comparison};
pub use irmod_core::native::{Naming, NativeFormat, Notation};
pub use irmod_core::requirements::{self, Requirements};
pub use irmod_dialects::{Plugin, dxil, interface, slang, spirv};
pub use irmod_schema::upstream::{self, TableImporter};
pub use migrate::MigrationScope;
#[doc(hidden)]
pub use registry::ADD_DIALECT;
pub use registry::Registry;
pub use summary::{FileSummary, OpUse, Summary};
