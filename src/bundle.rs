//! A folder as one compressed file, and patches from one folder to the next.
//!
//! ```
//! use irmod::Registry;
//! use irmod::bundle::{Bundle, Packer};
//! use irmod::fileset::{Exclude, FileSet};
//! # let scratch = tempfile::tempdir()?;
//! # let path = scratch.path().join("shaders.irb");
//!
//! let folder = FileSet::on_disk("compat-fixtures/spirv", &Exclude::default())?;
//! Packer::new(&Registry::new()).write(&folder, &path)?;
//!
//! let bundle = Bundle::open(&path)?;
//! assert_eq!(bundle.read("blur.comp.spv")?, std::fs::read("compat-fixtures/spirv/blur.comp.spv")?);
//! # Ok::<(), irmod::Error>(())
//! ```
//!
//! A program that only reads needs just `irmod-core`. `docs/bundles.md` is the manual.

pub use irmod_core::bundle::{Bundle, Input, Located, Options, Outline, Select, Version};

pub use crate::store::{Changes, Packed, Packer};
