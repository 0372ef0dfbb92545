//! What a module needs of a release.

/// What a dialect's modules need of a release, beyond their ops and their version.
pub trait Requirements: Send + Sync {}
