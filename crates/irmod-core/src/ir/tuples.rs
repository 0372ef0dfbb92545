//! Tuples, which are records with the name `tuple` and numbers for fields.

use super::columns::read_columns;
use super::describe::{Class, Field, Kind, TUPLE, Type, Variant, type_of};
use super::reader::Reader;
use super::record::{Fields, ReadRecord, Record, Stored, read_record, write_record};
use super::writer::{Open, Writer};
use super::{FromIr, Ir};
use crate::error::Result;
use crate::module::{Entry, Operand, PLAIN_OPERANDS};

fn find_variant(name: &str) -> Option<usize> {
    name.is_empty().then_some(0)
}

macro_rules! tuples {
    ($(($($index:tt $element:ident)*))*) => {$(
        #[allow(unused_variables, reason = "the empty tuple has no fields")]
        impl<$($element: Ir),*> Record for ($($element,)*) {
            const TYPE: &'static Type = &Type {
                name: TUPLE,
                module_path: "core",
                former_names: &[],
                arguments: &[$($element::KIND),*],
                variants: &[Variant {
                    name: "",
                    former_names: &[],
                    fields: &[$(Field {
                        name: stringify!($index),
                        former_names: &[],
                        kind: $element::KIND,
                        has_default: false,
                    }),*],
                    skipped: &[],
                    needs_location: false,
                }],
                find_variant,
                old_shapes: &[],
                labelled_field: None,
            };

            #[inline]
            fn write_operands(&self, writer: &mut Writer) {
                $(self.$index.write_operand(writer);)*
            }

            #[inline]
            fn write_children(&self, writer: &mut Writer, open: &Open) -> Result<()> {
                $(writer.field_child(open, $index, &self.$index)?;)*
                Ok(())
            }
        }

        impl<$($element: Ir),*> Ir for ($($element,)*) {
            const KIND: &'static Kind = &Kind::Record(type_of::<Self>);
            const CLASS: Class = Class::Record;
            const IS_FLAT: bool = Class::are_flat(&[$($element::CLASS),*]);

            #[inline]
            fn write_operand(&self, writer: &mut Writer) {
                writer.reference();
            }

            #[inline]
            fn has_child(&self) -> bool {
                true
            }

            #[inline]
            fn write_child(&self, writer: &mut Writer) -> Result<()> {
                write_record(self, writer)
            }

            #[inline(always)]
            fn field_number(&self, field: usize) -> u64 {
                let numbers: &[u64] = &[$(self.$index.number()),*];
                numbers[field]
            }
        }

        #[allow(unused_variables, reason = "the empty tuple has no fields")]
        impl<'a, $($element: FromIr<'a>),*> ReadRecord<'a> for ($($element,)*) {
            #[inline(always)]
            fn from_numbers(variant: usize, numbers: [i64; PLAIN_OPERANDS]) -> Option<Self> {
                let numbers = (variant == 0).then_some(numbers)?;
                Some(($($element::from_small_literal(*numbers.get($index)?)?,)*))
            }

            #[inline(always)]
            fn read_variant<'m>(
                _: usize,
                stored: Stored<'m, impl Fields<'m>>,
                reader: &mut Reader<'a, 'm>,
            ) -> Result<Self> {
                Ok(($(stored.field::<$element>($index, reader)?,)*))
            }
        }

        impl<'a, $($element: FromIr<'a>),*> FromIr<'a> for ($($element,)*) {
            #[inline]
            fn read<'m>(operand: Operand<'m>, reader: &mut Reader<'a, 'm>) -> Result<Self> {
                read_record(operand, reader)
            }

            fn read_columns<'m>(list: Entry<'m>, reader: &mut Reader<'a, 'm>) -> Result<Vec<Self>> {
                read_columns(list, reader)
            }
        }
    )*};
}

tuples! {
    ()
    (0 A)
    (0 A 1 B)
    (0 A 1 B 2 C)
    (0 A 1 B 2 C 3 D)
    (0 A 1 B 2 C 3 D 4 E)
    (0 A 1 B 2 C 3 D 4 E 5 F)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L)
}
