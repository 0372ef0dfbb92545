//! `NAME[@VERSION]`, as people type it.

use super::handle::Store;
use super::version::Select;
use crate::error::{Error, ErrorKind, Result};
use crate::module::Module;

impl Store {
    /// The module that `NAME[@VERSION]` names. See [`with_reference`](Self::with_reference).
    pub fn get_reference(&self, reference: &str) -> Result<Module> {
        self.with_reference(reference, |name, select| self.get(name, select.unwrap_or_default()))
    }

    /// Calls `act` with the name and the version in `NAME[@VERSION]`.
    ///
    /// The last `@` starts the version. If `act` finds nothing and what precedes it is no name in
    /// the store, `act` is called again with the whole text as the name.
    pub fn with_reference<T>(
        &self,
        reference: &str,
        mut act: impl FnMut(&str, Option<Select<'_>>) -> Result<T>,
    ) -> Result<T> {
        let Some((name, version)) = reference.rsplit_once('@') else {
            return act(reference, None);
        };
        let is_missing = |error: &Error| error.kind() == ErrorKind::NotFound;
        let error = match act(name, Some(Select::parse(version))) {
            Err(error) if is_missing(&error) => error,
            result => return result,
        };
        let is_unknown_name = self.log(name).is_err_and(|error| is_missing(&error));
        if !is_unknown_name {
            return Err(error);
        }
        match act(reference, None) {
            // The `@` most likely did start a version.
            Err(literal) if is_missing(&literal) => Err(error),
            result => result,
        }
    }
}
