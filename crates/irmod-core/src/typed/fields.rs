//! Operands as Rust values.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

use super::Number;
use crate::error::{Error, Result};
use crate::module::{Inst, InstId, Module, Operand, Operands};

/// A Rust type that one operand holds.
pub trait Field<'a>: Sized {
    /// The value, if the operand is of this kind.
    fn from_operand(operand: Operand<'a>) -> Option<Self>;
    /// The operand that stores the value.
    fn into_operand(self) -> Operand<'a>;
}

macro_rules! fields {
    ($($ty:ty: $read:expr, $write:expr;)*) => {$(
        impl<'a> Field<'a> for $ty {
            #[inline]
            fn from_operand(operand: Operand<'a>) -> Option<Self> {
                $read(operand)
            }

            #[inline]
            fn into_operand(self) -> Operand<'a> {
                $write(self)
            }
        }
    )*};
}

fields! {
    Operand<'a>: Some, std::convert::identity;
    InstId: Operand::target, Operand::Ref;
    &'a [u8]: Operand::bytes, Operand::Bytes;
    &'a str: |it: Operand<'a>| str::from_utf8(it.bytes()?).ok(), Operand::from;
}

macro_rules! number_fields {
    ($($ty:ty),*) => {
        fields! {$(
            $ty: |it: Operand<'_>| <$ty>::from_literal(it.literal()?), |it: $ty| it.to_literal().into();
        )*}
    };
}

number_fields!(u8, u16, u32, u64, i8, i16, i32, i64, f32, f64, bool, char);

/// Reads the operands of an instruction in order, and fails if they are not of the kinds asked for.
///
/// ```
/// use irmod_core::typed::Fields;
/// use irmod_core::{Schema, text};
///
/// let schema = Schema::parse("dialect = 'calc'\nops.say = { operands = ['s: string', 'n: int*'] }")?;
/// let view = text::parse(".dialect calc\nsay \"hi\", -1, 2", &schema)?.load(schema.latest())?;
/// let mut fields = Fields::of(view.instructions()?.next().unwrap());
/// assert_eq!(fields.one::<&str>()?, "hi");
/// assert_eq!(fields.many::<i64>()?.sum::<i64>(), 1);
/// fields.end()?;
/// # Ok::<(), irmod_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Fields<'a> {
    module: &'a Module,
    id: InstId,
    rest: Operands<'a>,
}

impl<'a> Fields<'a> {
    /// Starts at the first operand.
    #[inline(always)]
    pub fn of<O: Copy>(inst: Inst<'a, O>) -> Self {
        Self { module: inst.view().module(), id: inst.id(), rest: inst.operands() }
    }

    /// A required operand.
    #[inline(always)]
    pub fn one<T: Field<'a>>(&mut self) -> Result<T> {
        self.rest.next().and_then(T::from_operand).ok_or_else(|| misfit(self.module, self.id))
    }

    /// An optional operand, which is absent or null if it is left out.
    #[inline(always)]
    pub fn optional<T: Field<'a>>(&mut self) -> Result<Option<T>> {
        let read = |operand| T::from_operand(operand).ok_or_else(|| misfit(self.module, self.id));
        self.rest.next().filter(|&operand| operand != Operand::Null).map(read).transpose()
    }

    /// All remaining operands.
    #[inline(always)]
    pub fn many<T: Field<'a>>(&mut self) -> Result<Many<'a, T>> {
        let many = Many { operands: self.rest.clone(), item: PhantomData };
        match self.rest.all(|operand| T::from_operand(operand).is_some()) {
            true => Ok(many),
            false => Err(misfit(self.module, self.id)),
        }
    }

    /// Fails if any operand is left, since ignoring one could change what the instruction means.
    #[inline(always)]
    pub fn end(mut self) -> Result<()> {
        if self.rest.next().is_none() { Ok(()) } else { Err(misfit(self.module, self.id)) }
    }
}

#[cold]
#[inline(never)]
fn misfit(module: &Module, id: InstId) -> Error {
    let error = module.unwritable(id, "has operands that this release does not allow");
    module.blame(Error::malformed(error.message()))
}

/// The values of an operand that repeats, read in place.
pub struct Many<'a, T> {
    operands: Operands<'a>,
    item: PhantomData<T>,
}

impl<'a, T: Field<'a>> Iterator for Many<'a, T> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        self.operands.next().and_then(T::from_operand)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.operands.size_hint()
    }
}

impl<'a, T: Field<'a>> ExactSizeIterator for Many<'a, T> {}
impl<'a, T: Field<'a>> FusedIterator for Many<'a, T> {}

impl<T> Clone for Many<'_, T> {
    fn clone(&self) -> Self {
        Self { operands: self.operands.clone(), item: PhantomData }
    }
}

impl<'a, T: Field<'a> + fmt::Debug> fmt::Debug for Many<'a, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// The operands after the required ones, as a module stores them: an optional one that is left out
/// is null if any follows it, and is otherwise absent.
#[inline]
pub fn trailing<'a, const N: usize>(
    optional: [Option<Operand<'a>>; N],
    repeated: impl IntoIterator<Item = Operand<'a>>,
) -> impl Iterator<Item = Operand<'a>> {
    let mut repeated = repeated.into_iter().peekable();
    let given = optional.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
    let len = if repeated.peek().is_some() { N } else { given };
    optional.into_iter().take(len).map(|it| it.unwrap_or(Operand::Null)).chain(repeated)
}
