//! A place in the source.

/// A line and a column in the source.
///
/// A field of this type, or an `Option` of it, can be marked `#[irmod(location)]`. It is then the
/// location of its value's own instruction, which a dump shows as such and a migration keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, irmod_derive::Ir)]
#[irmod(crate = crate)]
pub struct Location {
    /// The line, counted as you like.
    pub line: u32,
    /// The column, likewise.
    pub column: u32,
}

#[diagnostic::on_unimplemented(
    message = "`#[irmod(location)]` is for a `Location` or an `Option<Location>`, not `{Self}`"
)]
pub trait LocationField: Sized {
    const IS_REQUIRED: bool;

    fn of(location: Option<Location>) -> Option<Self>;
    fn get(&self) -> Option<Location>;
}

impl LocationField for Location {
    const IS_REQUIRED: bool = true;

    fn of(location: Option<Location>) -> Option<Self> {
        location
    }

    #[inline]
    fn get(&self) -> Option<Location> {
        Some(*self)
    }
}

impl LocationField for Option<Location> {
    const IS_REQUIRED: bool = false;

    fn of(location: Option<Location>) -> Option<Self> {
        Some(location)
    }

    #[inline]
    fn get(&self) -> Option<Location> {
        *self
    }
}
