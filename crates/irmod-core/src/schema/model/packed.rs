//! A history as bytes, so that a program can hold it as static data and parse no TOML.
//!
//! These bytes come only from irmod's own build scripts, and are never read from a file.

use std::sync::Arc;

use crate::wire::{Reader, put_bytes, put_number};

const TRUSTED: &str = "a build script packed this schema";

/// A value with a packed form: its fields in order, numbers in LEB128.
pub trait Pack: Sized {
    fn pack(&self, out: &mut Vec<u8>);
    fn unpack(from: &mut Reader<'static>) -> Self;
}

/// Implements [`Pack`] for a struct. A field that is left out fails to compile.
///
/// A last field after `; if_any` is an option that takes no bytes if it is `None`. Nothing may follow
/// such a struct, which is so inside a [`Lazy`](super::lazy::Lazy).
macro_rules! pack_fields {
    ($name:ident { $($field:ident),* $(,)? $(; if_any $last:ident)? }) => {
        impl $crate::schema::model::packed::Pack for $name {
            fn pack(&self, out: &mut Vec<u8>) {
                $($crate::schema::model::packed::Pack::pack(&self.$field, out);)*
                $(if let Some(last) = &self.$last {
                    $crate::schema::model::packed::Pack::pack(last, out);
                })?
            }

            fn unpack(from: &mut $crate::wire::Reader<'static>) -> Self {
                Self {
                    $($field: $crate::schema::model::packed::Pack::unpack(from),)*
                    $($last: (!from.0.is_empty())
                        .then(|| $crate::schema::model::packed::Pack::unpack(from)),)?
                }
            }
        }
    };
}
pub(super) use pack_fields;

/// Implements [`Pack`] for an enum with no fields. List its variants in their own order.
macro_rules! pack_variants {
    ($name:ident { $($variant:ident),* }) => {
        impl $crate::schema::model::packed::Pack for $name {
            fn pack(&self, out: &mut Vec<u8>) {
                let ($(Self::$variant)|*) = self;
                out.push(*self as u8);
            }

            fn unpack(from: &mut $crate::wire::Reader<'static>) -> Self {
                [$(Self::$variant),*][<usize as $crate::schema::model::packed::Pack>::unpack(from)]
            }
        }
    };
}
pub(super) use pack_variants;

macro_rules! pack_numbers {
    ($($number:ty),*) => {$(
        impl Pack for $number {
            fn pack(&self, out: &mut Vec<u8>) {
                put_number(out, *self as u64);
            }

            fn unpack(from: &mut Reader<'static>) -> Self {
                from.number().expect(TRUSTED) as Self
            }
        }
    )*};
}
pack_numbers!(u8, u32, u64, usize);

impl Pack for bool {
    fn pack(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    fn unpack(from: &mut Reader<'static>) -> Self {
        u8::unpack(from) != 0
    }
}

impl Pack for &'static [u8] {
    fn pack(&self, out: &mut Vec<u8>) {
        put_bytes(out, self);
    }

    fn unpack(from: &mut Reader<'static>) -> Self {
        from.bytes().expect(TRUSTED)
    }
}

impl Pack for String {
    fn pack(&self, out: &mut Vec<u8>) {
        put_bytes(out, self.as_bytes());
    }

    fn unpack(from: &mut Reader<'static>) -> Self {
        from.text().expect(TRUSTED).to_owned()
    }
}

impl<T: Pack> Pack for Option<T> {
    fn pack(&self, out: &mut Vec<u8>) {
        self.is_some().pack(out);
        if let Some(value) = self {
            value.pack(out);
        }
    }

    fn unpack(from: &mut Reader<'static>) -> Self {
        bool::unpack(from).then(|| T::unpack(from))
    }
}

impl<T: Pack> Pack for Vec<T> {
    fn pack(&self, out: &mut Vec<u8>) {
        self.len().pack(out);
        self.iter().for_each(|item| item.pack(out));
    }

    fn unpack(from: &mut Reader<'static>) -> Self {
        (0..usize::unpack(from)).map(|_| T::unpack(from)).collect()
    }
}

impl<T: Pack> Pack for Arc<T> {
    fn pack(&self, out: &mut Vec<u8>) {
        T::pack(self, out);
    }

    fn unpack(from: &mut Reader<'static>) -> Self {
        Self::new(T::unpack(from))
    }
}

impl<T: Pack> Pack for [T; 2] {
    fn pack(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|item| item.pack(out));
    }

    fn unpack(from: &mut Reader<'static>) -> Self {
        [T::unpack(from), T::unpack(from)]
    }
}

impl<A: Pack, B: Pack> Pack for (A, B) {
    fn pack(&self, out: &mut Vec<u8>) {
        self.0.pack(out);
        self.1.pack(out);
    }

    fn unpack(from: &mut Reader<'static>) -> Self {
        (A::unpack(from), B::unpack(from))
    }
}
