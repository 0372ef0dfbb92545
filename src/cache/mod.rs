//! A compile cache around other programs: `slangc`, `glslc`, `glslangValidator`, and any command
//! whose files you declare.
//!
//! ```no_run
//! use irmod::Store;
//! use irmod::cache::{Run, Verdict};
//!
//! let store = Store::open("shader-cache")?;
//! let outcome = Run::new("glslc").args(["blur.comp", "-o", "blur.spv"]).execute(&store)?;
//! assert!(outcome.status.success());
//! if let Verdict::Uncached(reason) = outcome.verdict {
//!     println!("cargo::warning=blur.comp is not cached: {reason}");
//! }
//! # Ok::<(), irmod::Error>(())
//! ```
//!
//! The key is worked out afresh for every run, from the files as they are: each one that the
//! compiler could find is hashed, whether or not it would choose it. Whatever cannot be accounted
//! for makes the command run uncached. `docs/compile-cache.md` lists what the key covers.

mod compiler;
mod compilers;
mod declared;
mod depfile;
mod disk;
mod entry;
mod facts;
mod folder;
mod job;
mod outcome;
mod process;
mod program;
mod record;
mod run;
mod search;
mod session;
mod standard_input;
mod watch;
mod words;

pub use outcome::{Outcome, Verdict};
pub use run::Run;
