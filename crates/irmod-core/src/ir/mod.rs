//! Your own structs and enums as a module, by `#[derive(Ir)]`. `docs/derive.md` is the manual.
//!
//! ```
//! #[derive(irmod_core::Ir, Debug, PartialEq)]
//! enum Instruction {
//!     Push { value: i32 },
//!     Add,
//!     #[irmod(unknown)]
//!     Unknown(irmod_core::Unknown),
//! }
//!
//! #[derive(irmod_core::Ir, Debug, PartialEq)]
//! #[irmod(dialect = "calc")]
//! struct Code {
//!     name: String,
//!     instructions: Vec<Instruction>,
//! }
//!
//! let instructions = vec![Instruction::Push { value: -7 }, Instruction::Add];
//! let code = Code { name: "main".into(), instructions };
//! let bytes = irmod_core::to_bytes(&code)?;
//! assert_eq!(irmod_core::from_bytes::<Code>(&bytes)?, code);
//! # Ok::<(), irmod_core::Error>(())
//! ```

mod collections;
mod columns;
mod depth;
#[doc(hidden)]
mod describe;
mod entry_points;
#[cfg(feature = "serde")]
#[doc(hidden)]
mod foreign;
mod label;
mod lazy;
mod leaves;
mod list;
#[doc(hidden)]
mod location;
mod non_zero;
mod op_table;
mod plain;
#[doc(hidden)]
mod plan;
mod range;
#[doc(hidden)]
mod reader;
#[doc(hidden)]
mod record;
mod scalars;
#[cfg(feature = "serde")]
mod survives;
mod tuples;
mod unknown;
mod wrappers;
#[doc(hidden)]
mod writer;

pub use entry_points::{AsModule, from_bytes, from_module, to_bytes, to_module};
pub use label::Label;
pub use lazy::Lazy;
pub use location::Location;
pub use unknown::Unknown;

use crate::error::Result;
use crate::module::{Entry, Operand};
use describe::{Class, Kind};
use reader::Reader;
use record::{Fields, Plain, ReadRecord, Record, Stored};
use writer::{Open, Writer};

/// What derived code and the release check use. It may change in any release.
#[doc(hidden)]
pub mod derived {
    pub use super::describe::{COLUMNS_SUFFIX, Class, Field, Form, Kind, LIST, Limit};
    pub use super::describe::{Type, Variant, type_of};
    #[cfg(feature = "serde")]
    pub use super::foreign::{Foreign, SERDE, write_foreign};
    #[cfg(feature = "serde")]
    pub use serde::{Serialize, de::DeserializeOwned};

    pub use super::location::LocationField;
    pub use super::plan::{Reading, Slot};
    pub use super::reader::Reader;
    pub use super::record::{Fields, NOT_NUMBERS, ReadRecord, Record, Stored};
    pub use super::record::{Plain, as_plain, few_numbers, read_record, write_record};
    pub use super::writer::{Open, Writer};
    pub use super::{FromIr, Ir, Root, Unknown};
    pub use super::{columns::read_columns, leaves::read_children};
    pub use crate::__irmod_with_serde as with_serde;
    pub use crate::error::Result;
    pub use crate::module::{Entry, Operand, PLAIN_OPERANDS};
}

/// A type that can be written to a module. Derive it; its items are not for use or for writing by hand.
#[diagnostic::on_unimplemented(
    message = "irmod cannot store `{Self}`",
    label = "this type is not `Ir`",
    note = "derive `Ir` for it, or mark the field `#[irmod(serde)]` or `#[irmod(skip)]`"
)]
pub trait Ir {
    #[doc(hidden)]
    const KIND: &'static Kind;
    #[doc(hidden)]
    const CLASS: Class;
    /// Whether it is a struct of numbers, so that a list of it is stored as a list for each field.
    #[doc(hidden)]
    const IS_FLAT: bool = false;

    /// Adds the one operand that stands for the value.
    #[doc(hidden)]
    fn write_operand(&self, writer: &mut Writer);

    /// Whether that operand is a reference to a child.
    #[doc(hidden)]
    #[inline]
    fn has_child(&self) -> bool {
        false
    }

    #[doc(hidden)]
    #[inline]
    fn write_child(&self, _: &mut Writer) -> Result<()> {
        Ok(())
    }

    /// Derived code calls this and not the writer, so that a type which is not `Ir` is one error.
    #[doc(hidden)]
    #[inline(always)]
    fn write_field_child(&self, writer: &mut Writer, open: &Open, index: usize) -> Result<()>
    where
        Self: Sized,
    {
        writer.field_child(open, index, self)
    }

    /// The literal, for the class of numbers. Any other gives its literal or `u64::MAX`.
    #[doc(hidden)]
    #[inline]
    fn number(&self) -> u64 {
        u64::MAX
    }

    /// The variant and its literals, if the value is a record of a few small numbers.
    #[doc(hidden)]
    #[inline(always)]
    fn as_plain(&self) -> Option<Plain> {
        None
    }

    /// The literal of one field, for a flat type.
    #[doc(hidden)]
    #[inline]
    fn field_number(&self, _field: usize) -> u64 {
        0
    }
}

/// A type that can be read from a module that lives for `'a`. `#[derive(Ir)]` implements it too.
///
/// One that borrows nothing is `for<'a> FromIr<'a>`.
#[diagnostic::on_unimplemented(
    message = "irmod cannot load `{Self}`",
    note = "derive `Ir` for it. Only `&str` and `&[u8]` can be borrowed from a module"
)]
pub trait FromIr<'a>: Ir + Sized {
    #[doc(hidden)]
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self>;

    /// The value for a literal, where that is quicker than [`read`](Self::read). A signed integer
    /// gets one only from a field that was stored as signed.
    #[doc(hidden)]
    #[inline(always)]
    fn from_small_literal(_: i64) -> Option<Self> {
        None
    }

    /// The value for a string, where that is quicker than [`read`](Self::read).
    #[doc(hidden)]
    #[inline(always)]
    fn from_text(_: &str) -> Option<Self> {
        None
    }

    /// Appends the children of the reader's scope.
    #[doc(hidden)]
    fn read_children(values: &mut Vec<Self>, reader: &mut Reader<'a, '_>) -> Result<()> {
        list::read_each_child(values, reader)
    }

    /// A list that was stored as a list for each field.
    #[doc(hidden)]
    fn read_columns<'m>(_: Entry<'m>, reader: &mut Reader<'a, 'm>) -> Result<Vec<Self>> {
        Err(reader.mismatch("the list is of a struct, and this type is not one"))
    }

    /// Derived code calls this, for the same reason as [`Ir::write_field_child`].
    #[doc(hidden)]
    #[inline(always)]
    fn read_field<'m>(
        stored: &Stored<'m, impl Fields<'m>>,
        index: usize,
        reader: &mut Reader<'a, 'm>,
    ) -> Result<Self> {
        stored.field(index, reader)
    }

    /// A list that was stored as plain bytes, if copying them is enough.
    #[doc(hidden)]
    #[inline]
    fn copy_bytes(_: &[u8]) -> Option<Vec<Self>> {
        None
    }
}

/// A derived type with `#[irmod(dialect = "NAME")]`, which is what a whole module holds.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a whole module",
    note = "derive `Ir` for it, and give it `#[irmod(dialect = \"NAME\")]`"
)]
pub trait Root: Record {
    /// The dialect of its modules.
    const DIALECT: &'static str;
    /// Their module version. A module of any other is refused.
    const VERSION: Option<u64> = None;
}

/// A [`Root`] that can be read from a module that lives for `'a`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be loaded as a whole module",
    note = "derive `Ir` for it, and give it `#[irmod(dialect = \"NAME\")]`"
)]
pub trait FromModule<'a>: Root + ReadRecord<'a> {}

impl<'a, T: Root + ReadRecord<'a>> FromModule<'a> for T {}

/// Gives its input if there is the feature `serde`, and otherwise says that it is needed.
#[cfg(feature = "serde")]
#[doc(hidden)]
#[macro_export]
macro_rules! __irmod_with_serde {
    ($($code:tt)*) => { $($code)* };
}

#[cfg(not(feature = "serde"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __irmod_with_serde {
    ($($code:tt)*) => {
        ::core::compile_error!("`#[irmod(serde)]` needs irmod-core's feature `serde`");
    };
}
