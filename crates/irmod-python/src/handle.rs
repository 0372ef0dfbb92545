//! Something that Python can close while its other threads use it.

use std::sync::{Mutex, PoisonError};

use irmod::Error;
use pyo3::Python;

/// Each call takes a clone, so what a `close` takes away lasts until the calls under way have ended.
///
/// The lock is taken only with the GIL, so it is never held across a fork.
pub struct Handle<T> {
    /// What errors call it, such as `bundle`.
    noun: &'static str,
    value: Mutex<Option<T>>,
}

impl<T: Clone> Handle<T> {
    pub fn new(noun: &'static str, value: T) -> Self {
        Self { noun, value: Mutex::new(Some(value)) }
    }

    #[inline]
    pub fn get(&self, _gil: Python<'_>) -> irmod::Result<T> {
        let value = self.value.lock().unwrap_or_else(PoisonError::into_inner).clone();
        value.ok_or_else(|| Error::invalid(format_args!("the {} is closed", self.noun)))
    }

    /// None if it was closed already.
    pub fn close(&self, _gil: Python<'_>) -> Option<T> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}
