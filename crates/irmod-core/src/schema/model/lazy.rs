//! A value that a precompiled schema decodes only when someone asks for it.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::OnceLock;

use super::packed::Pack;
use crate::wire::{Reader, put_bytes};

#[derive(Clone)]
#[doc(hidden)]
pub struct Lazy<T> {
    packed: &'static [u8],
    value: OnceLock<Box<T>>,
}

impl<T> Lazy<T> {
    /// The value that all of `packed` holds.
    pub(crate) fn of_packed(packed: &'static [u8]) -> Self {
        Self { packed, value: OnceLock::new() }
    }
}

impl<T> From<T> for Lazy<T> {
    fn from(value: T) -> Self {
        Self { packed: &[], value: OnceLock::from(Box::new(value)) }
    }
}

impl<T: Pack> Deref for Lazy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.get_or_init(|| Box::new(T::unpack(&mut Reader(self.packed))))
    }
}

impl<T: Pack + fmt::Debug> fmt::Debug for Lazy<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: Pack> Pack for Lazy<T> {
    fn pack(&self, out: &mut Vec<u8>) {
        let mut packed = Vec::new();
        T::pack(self, &mut packed);
        put_bytes(out, &packed);
    }

    fn unpack(from: &mut Reader<'static>) -> Self {
        Self::of_packed(Pack::unpack(from))
    }
}

impl<T: Pack + Hash> Hash for Lazy<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::hash(self, state);
    }
}
