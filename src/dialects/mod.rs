//! The built-in dialects: their native modules and their upstream op tables.

pub mod dxil;
mod registry;
pub mod slang;
pub mod spirv;
pub mod upstream;

pub use registry::Registry;
