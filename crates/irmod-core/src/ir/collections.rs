//! Vectors, arrays, sets and maps. Each is a [list](super::list), and a map is one of pairs.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

use super::describe::{Class, Kind, Limit};
use super::list;
use super::reader::{Reader, misfit};
use super::writer::Writer;
use super::{FromIr, Ir};
use crate::error::Result;
use crate::module::Operand;

/// Implements [`Ir`] for a collection, given its elements in order.
macro_rules! lists {
    ($([$($parameters:tt)*] $ty:ty: $element:ty, $limit:ident, |$it:ident| $elements:expr;)*) => {$(
        impl<$($parameters)*> Ir for $ty {
            const KIND: &'static Kind = &Kind::List(<$element>::KIND, Limit::$limit);
            const CLASS: Class = Class::Other;

            #[inline]
            fn write_operand(&self, writer: &mut Writer) {
                if <$element>::CLASS.is_number() {
                    let $it = self;
                    list::write_operand($elements, writer);
                } else {
                    list::write_reference(self.len(), writer);
                }
            }

            #[inline]
            fn has_child(&self) -> bool {
                list::has_child::<$element>(self.len())
            }

            fn write_child(&self, writer: &mut Writer) -> Result<()> {
                let $it = self;
                list::write_child($elements, writer)
            }
        }
    )*};
}

lists! {
    [T: Ir] [T]: T, None, |it| it.iter();
    [T: Ir] VecDeque<T>: T, None, |it| it.iter();
    [T: Ir] BTreeSet<T>: T, DistinctElements, |it| it.iter();
    [K: Ir, V: Ir] BTreeMap<K, V>: (K, V), DistinctKeys, |it| it.iter();
    [T: Ir + Hash, S] HashSet<T, S>: T, DistinctElements, |it| in_fixed_order(it, |key| key);
    [K: Ir + Hash, V: Ir, S] HashMap<K, V, S>: (K, V), DistinctKeys,
        |it| in_fixed_order(it, |pair| pair.0);
}

/// So that equal collections give equal bytes, even if their keys have no order.
fn in_fixed_order<T: Copy, K: Hash>(
    elements: impl IntoIterator<Item = T>,
    key: impl Fn(T) -> K,
) -> std::vec::IntoIter<T> {
    let hasher = foldhash::quality::FixedState::default();
    let mut elements = Vec::from_iter(elements);
    elements.sort_by_cached_key(|&element| hasher.hash_one(key(element)));
    elements.into_iter()
}

impl<'a, T: FromIr<'a>> FromIr<'a> for Vec<T> {
    #[inline]
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
        list::read(operand, reader)
    }
}

impl<'a, T: FromIr<'a>> FromIr<'a> for VecDeque<T> {
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
        list::read(operand, reader).map(Self::from)
    }
}

impl<'a, T: FromIr<'a>, const N: usize> FromIr<'a> for [T; N] {
    fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
        let wrong_len = |list: Vec<T>| {
            misfit(format_args!("a list of {} does not fit in an array of {N}", list.len()))
        };
        list::read(operand, reader)?.try_into().map_err(wrong_len)
    }
}

/// Implements [`FromIr`] for a collection whose keys differ.
macro_rules! read_keyed {
    ($([$($parameters:tt)*] $ty:ty: $element:ty;)*) => {$(
        impl<'a, $($parameters)*> FromIr<'a> for $ty {
            fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
                let elements = list::read::<$element>(operand, reader)?;
                let len = elements.len();
                let collection = Self::from_iter(elements);
                match collection.len() == len {
                    true => Ok(collection),
                    false => Err(misfit("the list has a key twice, so one would be lost")),
                }
            }
        }
    )*};
}

read_keyed! {
    [T: FromIr<'a> + Ord] BTreeSet<T>: T;
    [K: FromIr<'a> + Ord, V: FromIr<'a>] BTreeMap<K, V>: (K, V);
    [T: FromIr<'a> + Hash + Eq, S: BuildHasher + Default] HashSet<T, S>: T;
    [K: FromIr<'a> + Hash + Eq, V: FromIr<'a>, S: BuildHasher + Default] HashMap<K, V, S>: (K, V);
}
