//! Slang, SPIR-V and DXIL for irmod, each behind a feature of its name.
//!
//! A dialect is one folder, and one [`Plugin`]: its schema, its native format, its upstream op tables,
//! what its modules need of a release, how two of them compare, and their [`interface`]. The `Registry` of the `irmod` crate
//! holds the [built-in](BUILT_IN) ones, and takes yours beside them.
//!
//! A schema alone is enough to convert:
//!
//! ```no_run
//! let spirv = irmod_dialects::spirv::schema();
//! let file = std::fs::read("blur.spv")?;
//! let module = spirv.import(file.clone())?;
//! assert_eq!(spirv.export(&module)?, file);
//! # Ok::<(), irmod_core::Error>(())
//! ```

#[cfg(any(feature = "dxil", feature = "slang", feature = "spirv"))]
mod built_in;
#[cfg(feature = "dxil")]
pub mod dxil;
pub mod interface;
mod plugin;
#[cfg(feature = "slang")]
pub mod slang;
#[cfg(feature = "spirv")]
pub mod spirv;
#[cfg(any(feature = "dxil", feature = "spirv"))]
mod target;

pub use plugin::Plugin;

/// Each dialect whose feature is on.
pub static BUILT_IN: &[Plugin] = &[
    #[cfg(feature = "slang")]
    slang::PLUGIN,
    #[cfg(feature = "spirv")]
    spirv::PLUGIN,
    #[cfg(feature = "dxil")]
    dxil::PLUGIN,
];
