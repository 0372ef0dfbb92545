//! Why a run is not cached.

use crate::error::Error;
use crate::store::Reason;

/// A cause in words, and the kind under which it is counted.
pub(super) struct Doubt {
    pub reason: Reason,
    pub cause: Error,
}

pub(super) trait CountsAs<T> {
    /// Makes an error the cause of a run's not being cached.
    fn counts_as(self, reason: Reason) -> Result<T, Doubt>;
}

impl<T> CountsAs<T> for Result<T, Error> {
    fn counts_as(self, reason: Reason) -> Result<T, Doubt> {
        self.map_err(|cause| Doubt { reason, cause })
    }
}
