//! Named versions and cache entries, on disk.
//!
//! ```
//! use irmod::store::{Key, Select, Store};
//! # let scratch = tempfile::tempdir()?;
//! # let path = scratch.path();
//! # let schema = irmod::Schema::parse("dialect = 'calc'\n[ops]\nnumber = {}")?;
//! # let compile = |_: &str| irmod::Builder::new(schema.latest()).finish();
//!
//! let store = Store::open(path)?;
//!
//! // A cache entry is compiled once, and stays until it is evicted.
//! let source = "7 * 7";
//! let key = Key::new("calc 1.2").with(source);
//! let module = store.get_or_insert_with(key, || compile(source))?;
//!
//! // A named version stays until you remove it.
//! assert_eq!(store.put("answer", &module)?.version.number, 1);
//! assert_eq!(store.get("answer", Select::Latest)?.digest()?, module.digest()?);
//! # Ok::<(), irmod::Error>(())
//! ```
//!
//! Any number of threads and processes may use one store at once, and a process may fork between
//! calls. `docs/store.md` has the rules for that, and `docs/store-layout.md` describes the files.

mod batch;
mod bundle;
mod cache;
mod disk;
mod export;
mod folder;
mod fork;
mod handle;
mod intake;
mod key;
mod listing;
mod marker;
mod object;
mod options;
mod pack;
#[cfg(feature = "remote")]
mod pull_bundle;
mod put_file_set;
mod put_files;
mod readable;
mod reasons;
mod reference;
#[cfg(feature = "remote")]
mod remote;
mod reports;
mod shared_pack;
mod sharing;
mod snapshot;
mod stored_folder;
#[cfg(test)]
mod tests;
mod tree;
mod upkeep;
mod version;

pub use batch::Batch;
pub use bundle::{Changes, Packed, Packer};
pub use cache::Blob;
pub use export::Export;
pub use folder::is_index_damage;
pub(crate) use folder::keeping_connections;
pub use handle::Store;
pub use irmod_core::Bundle;
pub use key::Key;
pub use listing::FOLDER_DIALECT;
pub use options::Options;
#[cfg(feature = "cli")]
pub(crate) use options::parse_size;
#[cfg(feature = "remote")]
pub use pull_bundle::Pulled;
pub use put_files::{FailedFile, FilesPut, Naming};
pub use reasons::{Reason, Reasons};
#[cfg(feature = "remote")]
pub use remote::{Remote, Transfer};
pub use reports::{Collect, Collected, Compacted, Damage, Put, Remnant, Stats, Verified};
pub use snapshot::Snapshot;
pub use stored_folder::{Item, StoredFolder};
pub use version::{Select, Version};
