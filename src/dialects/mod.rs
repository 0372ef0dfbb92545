//! The built-in dialects: their native modules and their upstream op tables.

pub(crate) mod comparison;
pub mod dxil;
mod folder;
mod foreign;
mod form;
mod native;
mod registry;
pub mod slang;
pub mod spirv;
mod summary;
mod text;
pub mod upstream;

pub use folder::Found;
pub use form::Form;
use native::{Naming, Native};
pub use registry::Registry;
pub use summary::{OpUse, Summary};
