//! The items of `ReadRecord` and `FromIr`. The module lives for `'__a`.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use crate::attributes::{Role, default_of_type};
use crate::bounds::mentions;
use crate::model::{Field, Type, Variant, at};

pub fn record_items(ty: &Type<'_>) -> TokenStream {
    let unknown = ty.unknown.map(|(ident, field)| {
        let variant = quote_spanned!(at(field)=> ::core::option::Option::Some(Self::#ident));
        quote!(const UNKNOWN: ::core::option::Option<fn(__ir::Unknown) -> Self> = #variant;)
    });
    // A closure for each variant keeps the frame small in a build with no optimisation.
    let arms = ty.variants.iter().map(construct).enumerate().map(|(index, value)| {
        let read = quote! {
            #[cfg_attr(not(debug_assertions), inline(always))]
            |__stored, __reader| ::core::result::Result::Ok(#value)
        };
        quote!(#index => __stored.with(__reader, #read))
    });
    let from_numbers = ty.variants.iter().enumerate().filter_map(from_numbers);
    let convert = convert(ty);
    quote! {
        #unknown

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn from_numbers(
            __index: ::core::primitive::usize,
            __numbers: [::core::primitive::i64; __ir::PLAIN_OPERANDS],
        ) -> ::core::option::Option<Self> {
            match __index { #(#from_numbers,)* _ => ::core::option::Option::None }
        }

        #[cfg_attr(not(debug_assertions), inline(always))]
        fn read_variant<'__m>(
            __index: ::core::primitive::usize,
            __stored: __ir::Stored<'__m, impl __ir::Fields<'__m>>,
            __reader: &mut __ir::Reader<'__a, '__m>,
        ) -> __ir::Result<Self> {
            match __index { #(#arms,)* _ => ::core::unreachable!() }
        }

        #convert
    }
}

/// The arm for a variant whose fields may turn out to be numbers.
fn from_numbers((index, variant): (usize, &Variant<'_>)) -> Option<TokenStream> {
    let is_bare = |field: &Field<'_>| field.role.is_none();
    let path = Some(&variant.path).filter(|_| variant.fields.iter().all(is_bare))?;
    let fields = variant.fields.iter().enumerate().map(|(at_index, Field { member, ty, .. })| {
        let from_ir = quote_spanned!(at(ty)=> <#ty as __ir::FromIr<'_>>);
        quote!(#member: #from_ir::from_small_literal(*__numbers.get(#at_index)?)?)
    });
    Some(quote!(#index => ::core::option::Option::Some(#path { #(#fields),* })))
}

fn construct(variant: &Variant<'_>) -> TokenStream {
    let path = &variant.path;
    let mut next_operand = 0..;
    let fields = variant.fields.iter().map(|field| {
        let member = &field.member;
        let value = match field.is_operand() {
            true => read_operand(field, next_operand.next().expect("the range has no end")),
            false => without_operand(field),
        };
        quote!(#member: #value)
    });
    let fields = Vec::from_iter(fields);
    quote!(#path { #(#fields),* })
}

fn read_operand(field: &Field<'_>, index: usize) -> TokenStream {
    let ty = field.ty;
    let value = match field.role {
        Some(Role::Serde) => {
            quote_spanned!(at(ty)=> __stored.field::<__ir::Foreign<#ty>>(#index, __reader)?.0)
        }
        _ => {
            let from_ir = quote_spanned!(at(ty)=> <#ty as __ir::FromIr<'_>>);
            unborrowed(ty, quote!(#from_ir::read_field(__stored, #index, __reader)))
        }
    };
    match &field.default {
        Some(default) => quote!(if __stored.has(#index) { #value } else { #default }),
        None => value,
    }
}

/// The value that `read` gives. A type such as `Cow<'static, str>` outlives the module, and so gets a
/// reader that lends nothing.
fn unborrowed(ty: &syn::Type, read: TokenStream) -> TokenStream {
    match mentions(ty, "static") {
        true => quote!(__reader.without_lending(|__reader| #read)?),
        false => quote!(#read?),
    }
}

fn without_operand(field: &Field<'_>) -> TokenStream {
    let ty = field.ty;
    if field.role == Some(Role::Location) {
        return quote_spanned!(at(ty)=> __stored.location::<#ty>(__reader)?);
    }
    let default = field.default.clone().unwrap_or_else(|| default_of_type(at(ty)));
    quote!(#default)
}

fn convert(ty: &Type<'_>) -> Option<TokenStream> {
    let old_shapes = Some(&ty.attributes.old_shapes).filter(|shapes| !shapes.is_empty())?;
    let arms = old_shapes.iter().enumerate().map(|(index, old)| {
        quote_spanned! {at(old)=>
            #index => __reading
                .read::<#old>(__fields, __reader)
                .map(<Self as ::core::convert::From<#old>>::from)
        }
    });
    Some(quote! {
        fn convert<'__m>(
            __old_shape: ::core::primitive::usize,
            __reading: &'__m __ir::Reading,
            __fields: impl __ir::Fields<'__m>,
            __reader: &mut __ir::Reader<'__a, '__m>,
        ) -> __ir::Result<Self> {
            match __old_shape { #(#arms,)* _ => ::core::unreachable!() }
        }
    })
}

pub fn from_ir_items(ty: &Type<'_>) -> TokenStream {
    let unwrapped = ty.newtype_field().map(|field| {
        let Field { member, ty: inner, .. } = field;
        let read =
            quote_spanned!(at(inner)=> <#inner as __ir::FromIr<'_>>::read(__operand, __reader));
        let value = unborrowed(inner, read);
        let skipped = skipped_fields(ty);
        quote! {
            if !<Self as __ir::Ir>::CLASS.is_record() {
                return ::core::result::Result::Ok(Self { #member: #value, #skipped });
            }
        }
    });
    let small = ty.newtype_field().map(|Field { member, ty: inner, .. }| {
        let skipped = skipped_fields(ty);
        let inner = quote_spanned!(at(inner)=> <#inner as __ir::FromIr<'_>>);
        quote! {
            #[inline(always)]
            fn from_small_literal(__literal: ::core::primitive::i64) -> ::core::option::Option<Self> {
                if !<Self as __ir::Ir>::CLASS.is_number() {
                    return ::core::option::Option::None;
                }
                let __value = #inner::from_small_literal(__literal)?;
                ::core::option::Option::Some(Self { #member: __value, #skipped })
            }
        }
    });
    // An enum may have been a struct.
    let may_meet_columns = !ty.is_enum || !ty.attributes.old_shapes.is_empty();
    let read_columns = may_meet_columns.then(|| {
        quote! {
            fn read_columns<'__m>(
                __list: __ir::Entry<'__m>,
                __reader: &mut __ir::Reader<'__a, '__m>,
            ) -> __ir::Result<::std::vec::Vec<Self>> {
                __ir::read_columns(__list, __reader)
            }
        }
    });
    quote! {
        #[inline]
        fn read<'__m>(
            __operand: __ir::Operand<'__m>,
            __reader: &mut __ir::Reader<'__a, '__m>,
        ) -> __ir::Result<Self> {
            #unwrapped
            __ir::read_record(__operand, __reader)
        }

        fn read_children(
            __values: &mut ::std::vec::Vec<Self>,
            __reader: &mut __ir::Reader<'__a, '_>,
        ) -> __ir::Result<()> {
            __ir::read_children(__values, __reader)
        }

        #small
        #read_columns
    }
}

/// The rest of a newtype's fields, with their defaults.
fn skipped_fields(ty: &Type<'_>) -> TokenStream {
    let fields = ty.fields().filter(|field| !field.is_operand()).map(|field| {
        let (member, value) = (&field.member, without_operand(field));
        quote!(#member: #value)
    });
    quote!(#(#fields),*)
}
