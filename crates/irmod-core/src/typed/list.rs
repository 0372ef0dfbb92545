//! Lists of numbers as Rust values.

use std::borrow::Borrow;
use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::ops::Range;

use super::Field;
use crate::module::{Numbers, Operand};

/// A Rust type that a literal holds, and that a [`List`] can have.
pub trait Number: Copy {
    /// The value, if the type has one that is stored so.
    fn from_literal(literal: u64) -> Option<Self>;
    /// The literal that stores the value.
    fn to_literal(self) -> u64;
}

macro_rules! numbers {
    ($($($ty:ty),*: $read:expr, $write:expr;)*) => {$($(
        impl Number for $ty {
            #[inline]
            fn from_literal(literal: u64) -> Option<Self> {
                $read(literal)
            }

            #[inline]
            fn to_literal(self) -> u64 {
                $write(self)
            }
        }
    )*)*};
}

numbers! {
    u64: Some, std::convert::identity;
    i64: |it: u64| Some(it.cast_signed()), i64::cast_unsigned;
    u8, u16, u32, bool: |it: u64| it.try_into().ok(), u64::from;
    i8, i16, i32: |it: u64| it.cast_signed().try_into().ok(), |it| i64::from(it).cast_unsigned();
    f32: |it| u32::try_from(it).ok().map(f32::from_bits), |it: f32| it.to_bits().into();
    f64: |it| Some(f64::from_bits(it)), f64::to_bits;
    char: |it| char::from_u32(u32::try_from(it).ok()?), u64::from;
}

/// An operand of a kind such as `[u32]`, read in place.
///
/// ```
/// use irmod_core::typed::{Field, Fields, List, ListBuf};
/// use irmod_core::{Builder, Schema};
///
/// let schema = Schema::parse("dialect = 'calc'\nops.table = { operands = ['cells: [i16]'] }")?;
/// let mut builder = Builder::new(schema.latest());
/// let cells = ListBuf::<i16>::new([3, -1, 4]);
/// builder.push(None, schema.latest().op("table")?).operand(cells.as_list().into_operand());
///
/// let view = builder.finish()?.load(schema.latest())?;
/// let cells: List<'_, i16> = Fields::of(view.instructions()?.next().unwrap()).one()?;
/// assert_eq!((cells.len(), cells.get(1)), (3, Some(-1)));
/// assert_eq!(cells.iter().sum::<i16>(), 6);
/// # Ok::<(), irmod_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct List<'a, T> {
    bytes: &'a [u8],
    /// Each of them fits `T`.
    numbers: Numbers<'a>,
    item: PhantomData<T>,
}

impl<'a, T: Number> List<'a, T> {
    /// How many numbers there are.
    #[inline]
    pub fn len(self) -> usize {
        self.numbers.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.numbers.is_empty()
    }

    /// The number at `index`.
    #[inline]
    pub fn get(self, index: usize) -> Option<T> {
        T::from_literal(self.numbers.get(index)?)
    }

    /// The numbers, in order.
    #[inline]
    pub fn iter(self) -> ListIter<'a, T> {
        ListIter { list: self, rest: 0..self.len() }
    }

    /// A copy of the numbers.
    pub fn to_vec(self) -> Vec<T> {
        self.iter().collect()
    }
}

impl<'a, T: Number> Field<'a> for List<'a, T> {
    #[inline]
    fn from_operand(operand: Operand<'a>) -> Option<Self> {
        let bytes = operand.bytes()?;
        let numbers = Numbers::read(bytes)?;
        let all_fit = numbers.iter().all(|number| T::from_literal(number).is_some());
        all_fit.then_some(Self { bytes, numbers, item: PhantomData })
    }

    #[inline]
    fn into_operand(self) -> Operand<'a> {
        Operand::Bytes(self.bytes)
    }
}

impl<'a, T: Number> IntoIterator for List<'a, T> {
    type Item = T;
    type IntoIter = ListIter<'a, T>;

    #[inline]
    fn into_iter(self) -> ListIter<'a, T> {
        self.iter()
    }
}

impl<T: Number + fmt::Debug> fmt::Debug for List<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// The numbers of a [`List`], in order.
#[derive(Clone)]
pub struct ListIter<'a, T> {
    list: List<'a, T>,
    rest: Range<usize>,
}

impl<T: Number> Iterator for ListIter<'_, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.list.get(self.rest.next()?)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rest.size_hint()
    }
}

impl<T: Number> DoubleEndedIterator for ListIter<'_, T> {
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        self.list.get(self.rest.next_back()?)
    }
}

impl<T: Number> ExactSizeIterator for ListIter<'_, T> {}
impl<T: Number> FusedIterator for ListIter<'_, T> {}

impl<T: Number + fmt::Debug> fmt::Debug for ListIter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.clone()).finish()
    }
}

/// A [`List`] that owns its bytes, from which to make an operand.
#[derive(Clone)]
pub struct ListBuf<T> {
    bytes: Vec<u8>,
    item: PhantomData<T>,
}

impl<T: Number> ListBuf<T> {
    /// Packs the numbers of a slice, an array or an iterator.
    pub fn new(numbers: impl IntoIterator<Item: Borrow<T>>) -> Self {
        // Packing goes over them twice.
        let literals: Vec<_> = numbers.into_iter().map(|it| it.borrow().to_literal()).collect();
        let mut bytes = Vec::new();
        Numbers::pack(literals.iter().copied(), &mut bytes);
        Self { bytes, item: PhantomData }
    }

    /// The list, which is a [`Field`].
    pub fn as_list(&self) -> List<'_, T> {
        let numbers = Numbers::read(&self.bytes).expect("these bytes were packed as a list");
        List { bytes: &self.bytes, numbers, item: PhantomData }
    }
}

impl<T: Number + fmt::Debug> fmt::Debug for ListBuf<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_list().fmt(f)
    }
}
