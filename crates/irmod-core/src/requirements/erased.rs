//! Trait objects that can be kept in a set.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A value behind the trait object `T`, which compares and hashes as its own type does.
pub(super) struct Erased<T: ?Sized> {
    pub value: Arc<T>,
    /// The same value.
    pub key: Arc<dyn Key>,
}

/// `Eq` and `Hash` in a form that a trait object can have.
pub(super) trait Key: Any + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
    fn hash_into(&self, hasher: &mut dyn Hasher);
}

impl<K: Any + Eq + Hash + Send + Sync> Key for K {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn hash_into(&self, mut hasher: &mut dyn Hasher) {
        self.hash(&mut hasher);
    }
}

impl<T: ?Sized> PartialEq for Erased<T> {
    fn eq(&self, other: &Self) -> bool {
        (*self.key).equals(&*other.key)
    }
}

impl<T: ?Sized> Eq for Erased<T> {}

impl<T: ?Sized> Hash for Erased<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (*self.key).hash_into(hasher);
    }
}

impl<T: ?Sized> Clone for Erased<T> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), key: self.key.clone() }
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Erased<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}
