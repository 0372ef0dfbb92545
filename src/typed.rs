//! Reading and writing modules through an enum of ops: one that [`codegen`](crate::codegen)
//! generates, or one of your own.

use std::ops::Deref;

pub use irmod_core::typed::*;

use crate::{Migrator, Registry, Result};

/// [`irmod_core::Dialect`], which has the methods that build and load modules, with the release check.
#[derive(Debug)]
pub struct Dialect<E: 'static>(irmod_core::Dialect<E>);

impl<E: OpEnum> Dialect<E> {
    /// A dialect whose migrations are all in its schema.
    #[expect(clippy::new_without_default, reason = "only a `static` is of any use")]
    pub const fn new() -> Self {
        Self(irmod_core::Dialect::new())
    }

    /// A dialect with migration hooks, which `hooks` adds by [`Migrator::up`] and
    /// [`Migrator::down`].
    pub const fn with_hooks(hooks: fn(Migrator<'static>) -> Result<Migrator<'static>>) -> Self {
        Self(irmod_core::Dialect::with_hooks(hooks))
    }

    /// For a test: panics if the schema breaks modules of its last release, if someone has edited a
    /// release, or if a hook that it declares is missing.
    #[track_caller]
    pub fn assert_compatible(&'static self) {
        irmod_schema::assert_keeps_history(&self.0, &Registry::new());
    }
}

impl<E> Deref for Dialect<E> {
    type Target = irmod_core::Dialect<E>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
