//! Sharing a store between machines. `docs/remotes.md` gives the layout.
//!
//! Nothing on a remote is ever deleted, or changed unless it is damaged or a cache entry, and
//! nothing from one is believed until it has been checked.

mod backoff;
mod cache;
mod catalogue;
mod client;
mod concurrent;
mod copies;
mod difference;
mod explain;
mod failure;
mod gaps;
mod handle;
mod inbound;
mod layout;
mod modules;
mod outbound;
mod pull;
mod push;
mod read_through;
mod records;
mod resolver;
mod rest;
mod settings;
mod transfer;
mod transport;

pub use handle::Remote;
pub use transfer::Transfer;
