//! The items of `Record` and `Ir`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use crate::attributes::Role;
use crate::model::{Field, Type, Variant, at};

pub fn record_methods(ty: &Type<'_>) -> TokenStream {
    let indexes = ty.variants.iter().enumerate().map(|(index, variant)| {
        let any = variant.pattern(std::iter::empty());
        quote!(#any => #index,)
    });
    let numbers = ty.variants.iter().map(numbers);
    let operands = ty.variants.iter().map(write_operands);
    let children = ty.variants.iter().map(write_children);
    let unknown_arm =
        ty.unknown.map(|(ident, _)| quote!(Self::#ident(_) => ::core::unreachable!(),));
    let unknown = Vec::from_iter(ty.unknown.map(|(ident, _)| quote!(Self::#ident(_))));
    let as_unknown = ty.unknown.map(|(ident, field)| {
        let unknown = quote_spanned!(at(field)=> ::core::option::Option::Some(__unknown));
        quote! {
            #[inline(always)]
            fn as_unknown(&self) -> ::core::option::Option<&__ir::Unknown> {
                match self {
                    Self::#ident(__unknown) => #unknown,
                    _ => ::core::option::Option::None,
                }
            }
        }
    });
    // A reference to an enum with no variants is not known to be impossible.
    let value =
        if ty.variants.is_empty() && ty.unknown.is_none() { quote!(*self) } else { quote!(self) };
    quote! {
        #[inline(always)]
        fn variant(&self) -> ::core::primitive::usize {
            match #value { #(#indexes)* #(#unknown => 0,)* }
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn numbers(&self) -> [::core::primitive::u64; __ir::PLAIN_OPERANDS] {
            match #value { #(#numbers)* #(#unknown => __ir::NOT_NUMBERS,)* }
        }

        #[inline]
        fn write_operands(&self, __writer: &mut __ir::Writer) {
            match #value { #(#operands)* #unknown_arm }
        }

        fn write_children(
            &self,
            __writer: &mut __ir::Writer,
            __open: &__ir::Open,
        ) -> __ir::Result<()> {
            match #value { #(#children)* #unknown_arm }
        }

        #as_unknown
    }
}

fn numbers(variant: &Variant<'_>) -> TokenStream {
    if !variant.fields.iter().all(|field| matches!(field.role, None | Some(Role::Skip))) {
        let any = variant.pattern(std::iter::empty());
        return quote!(#any => __ir::NOT_NUMBERS,);
    }
    let pattern = variant.pattern(variant.operands());
    let numbers = variant.operands().map(
        |Field { binding, ty, .. }| quote_spanned!(at(ty)=> <#ty as __ir::Ir>::number(#binding)),
    );
    quote!(#pattern => __ir::few_numbers([#(#numbers),*]),)
}

fn write_operands(variant: &Variant<'_>) -> TokenStream {
    let fields = || variant.fields.iter().filter(|field| field.role != Some(Role::Skip));
    let pattern = variant.pattern(fields());
    let writes = fields().map(|Field { binding, ty, role, .. }| match role {
        Some(Role::Serde) => {
            quote_spanned!(at(ty)=> __ir::write_foreign::<#ty>(#binding, __writer);)
        }
        Some(Role::Location) => {
            quote_spanned!(at(ty)=> __writer.locate(&<#ty as __ir::LocationField>::get(#binding));)
        }
        _ => quote_spanned!(at(ty)=> <#ty as __ir::Ir>::write_operand(#binding, __writer);),
    });
    quote!(#pattern => { #(#writes)* })
}

fn write_children(variant: &Variant<'_>) -> TokenStream {
    let fields = || variant.operands().enumerate().filter(|(_, field)| field.is_ir());
    let pattern = variant.pattern(fields().map(|(_, field)| field));
    let writes = fields().map(|(index, Field { binding, ty, .. })| {
        quote_spanned!(at(ty)=> <#ty as __ir::Ir>::write_field_child(#binding, __writer, __open, #index)?;)
    });
    let any = variant.pattern(std::iter::empty());
    // With no optimisation, whatever an arm binds or captures would add to the frame of every level.
    quote! {
        #any => {
            let __write: fn(&Self, &mut __ir::Writer, &__ir::Open) -> __ir::Result<()> =
                |__value, __writer, __open| {
                    let #pattern = __value else { ::core::unreachable!() };
                    #(#writes)*
                    ::core::result::Result::Ok(())
                };
            __write(self, __writer, __open)
        }
    }
}

pub fn ir_items(ty: &Type<'_>) -> TokenStream {
    let flat = flat_items(ty);
    let Some(Field { member, ty: inner, .. }) = ty.newtype_field() else {
        return quote! {
            const KIND: &'static __ir::Kind = &__ir::Kind::Record(__ir::type_of::<Self>);
            const CLASS: __ir::Class = __ir::Class::Record;

            #[inline]
            fn write_operand(&self, __writer: &mut __ir::Writer) {
                __writer.reference();
            }

            #[inline]
            fn has_child(&self) -> ::core::primitive::bool {
                true
            }

            #[inline]
            fn write_child(&self, __writer: &mut __ir::Writer) -> __ir::Result<()> {
                __ir::write_record(self, __writer)
            }

            #[inline(always)]
            fn as_plain(&self) -> ::core::option::Option<__ir::Plain> {
                __ir::as_plain(self)
            }

            #flat
        };
    };
    let inner = quote_spanned!(at(inner)=> <#inner as __ir::Ir>);
    quote! {
        const KIND: &'static __ir::Kind = &match <Self as __ir::Ir>::CLASS.is_record() {
            true => __ir::Kind::Record(__ir::type_of::<Self>),
            false => __ir::Kind::Newtype(__ir::type_of::<Self>),
        };
        const CLASS: __ir::Class = #inner::CLASS.wrapped();

        #[inline]
        fn write_operand(&self, __writer: &mut __ir::Writer) {
            match <Self as __ir::Ir>::CLASS.is_record() {
                true => __writer.reference(),
                false => #inner::write_operand(&self.#member, __writer),
            }
        }

        #[inline]
        fn has_child(&self) -> ::core::primitive::bool {
            <Self as __ir::Ir>::CLASS.is_record()
        }

        #[inline]
        fn write_child(&self, __writer: &mut __ir::Writer) -> __ir::Result<()> {
            __ir::write_record(self, __writer)
        }

        #[inline]
        fn number(&self) -> ::core::primitive::u64 {
            match <Self as __ir::Ir>::CLASS.is_number() {
                true => #inner::number(&self.#member),
                false => ::core::primitive::u64::MAX,
            }
        }
    }
}

/// For a struct that is flat if the types of its fields turn out to be numbers.
fn flat_items(ty: &Type<'_>) -> Option<TokenStream> {
    let may_be_flat = ty.fields().all(|field| matches!(field.role, None | Some(Role::Skip)));
    let variant = ty.variants.first().filter(|_| may_be_flat && !ty.is_enum)?;
    let as_ir = |Field { ty, .. }: &Field<'_>| quote_spanned!(at(ty)=> <#ty as __ir::Ir>);
    let types = variant.operands().map(as_ir);
    let numbers = variant.operands().enumerate().map(|(index, field)| {
        let (ty, member) = (as_ir(field), &field.member);
        quote!(#index => #ty::number(&self.#member))
    });
    Some(quote! {
        const IS_FLAT: ::core::primitive::bool = __ir::Class::are_flat(&[#(#types::CLASS),*]);

        #[inline(always)]
        fn field_number(&self, __field: ::core::primitive::usize) -> ::core::primitive::u64 {
            match __field { #(#numbers,)* _ => 0 }
        }
    })
}
