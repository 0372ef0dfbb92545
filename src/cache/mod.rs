//! A compile cache around other programs: `slangc`, `glslc`, `glslangValidator`, `dxc`, `spirv-opt`,
//! and any command whose files you declare.
//!
//! ```no_run
//! use irmod::Store;
//! use irmod::cache::{CacheUse, Run, Surroundings};
//!
//! let store = Store::open("shader-cache")?;
//! let shaders = Surroundings::new("shaders").variables(std::env::vars_os());
//! let outcome = Run::new("glslc", shaders).args(["blur.comp", "-o", "blur.spv"]).execute(&store)?;
//! assert!(outcome.status.success(), "{}", String::from_utf8_lossy(&outcome.stderr));
//! if let CacheUse::Uncached(reason) = outcome.cache_use {
//!     println!("cargo::warning=blur.comp is not cached: {reason}");
//! }
//! # Ok::<(), irmod::Error>(())
//! ```
//!
//! The key is worked out afresh for every run, from the files as they are: each one that the
//! compiler could find is hashed, whether or not it would choose it. Whatever cannot be accounted
//! for makes the command run uncached. `docs/compile-cache.md` lists what the key covers.

mod arguments;
mod compiler;
mod compilers;
mod declared;
mod definitions;
mod depfile;
mod disk;
mod doubt;
mod entry;
mod facts;
mod folder;
mod job;
mod old_output;
mod outcome;
mod overwriters;
mod placement;
mod process;
mod program;
mod real_paths;
mod record;
mod relocation;
mod run;
mod search;
mod session;
mod side_output;
mod stale_import;
mod standard_input;
mod surroundings;
mod tie;
mod watch;
mod words;

pub use outcome::{CacheUse, RunOutcome};
#[cfg(feature = "cli")]
pub(crate) use program::DECLARE_FILES;
pub use run::Run;
pub use stale_import::StaleImport;
pub use surroundings::Surroundings;
