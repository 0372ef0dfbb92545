//! A module as it comes out of a bundle.

use crate::module::Module;

/// What is at an address.
pub enum Content {
    /// The module's native file, which has matched its checksum.
    File(Vec<u8>),
    Module(Module),
}
