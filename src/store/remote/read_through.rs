//! Asking the remote for a name that the store lacks.

use crate::error::{Error, ErrorKind, Result};
use crate::store::handle::Store;

impl Store {
    /// Runs `get`, and if it finds nothing, pulls `name` and runs it again.
    #[inline]
    pub(in crate::store) fn reading_through<T>(
        &self,
        name: &str,
        get: impl Fn() -> Result<T>,
    ) -> Result<T> {
        let is_miss =
            |error: &Error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Incompatible);
        let remote = match (get(), &self.options.remote) {
            (Err(error), Some(remote)) if is_miss(&error) && self.folder().is_ok() => remote,
            (result, _) => return result,
        };
        let pulled = self.pull_if_there(remote, name)?;
        if !pulled.diverged.is_empty() {
            self.options
                .warn(&Error::invalid(format_args!("{name:?} has diverged from the remote")));
        }
        let mut failures = pulled.failures.into_iter();
        let found = get().map_err(|error| failures.next().unwrap_or(error))?;
        // What was asked for is whole, whatever else is damaged.
        failures.for_each(|failure| self.options.warn(&failure));
        Ok(found)
    }
}
