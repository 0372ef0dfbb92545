//! The impls for a type.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Path;

use crate::attributes::Role;
use crate::model::{Field, Type};
use crate::{bounds, describe, read, write};

/// `library` is the crate to use, unless the type names another.
pub fn all(ty: &Type<'_>, library: &Path) -> TokenStream {
    let library = ty.attributes.library.as_ref().unwrap_or(library);
    let ident = ty.ident;
    let (_, arguments, _) = ty.generics.split_for_impl();
    let (for_writing, for_reading) = (bounds::for_writing(ty), bounds::for_reading(ty));
    let (write_generics, _, write_bounds) = for_writing.split_for_impl();
    let (read_generics, _, read_bounds) = for_reading.split_for_impl();

    let description = describe::ty(ty, &bounds::stored_arguments(ty));
    let (record_methods, ir_items) = (write::record_methods(ty), write::ir_items(ty));
    let (record_items, from_ir_items) = (read::record_items(ty), read::from_ir_items(ty));
    let root = ty.attributes.dialect.as_ref().map(|dialect| {
        let version = ty.attributes.version.iter();
        quote! {
            #[automatically_derived]
            impl #write_generics __ir::Root for #ident #arguments #write_bounds {
                const DIALECT: &'static ::core::primitive::str = #dialect;
                #(const VERSION: ::core::option::Option<::core::primitive::u64> = ::core::option::Option::Some(#version);)*
            }
        }
    });
    let mut impls = quote! {
        #[automatically_derived]
        impl #write_generics __ir::Record for #ident #arguments #write_bounds {
            const TYPE: &'static __ir::Type = &#description;
            #record_methods
        }

        #[automatically_derived]
        impl #write_generics __ir::Ir for #ident #arguments #write_bounds {
            #ir_items
        }

        #[automatically_derived]
        impl #read_generics __ir::ReadRecord<'__a> for #ident #arguments #read_bounds {
            #record_items
        }

        #[automatically_derived]
        impl #read_generics __ir::FromIr<'__a> for #ident #arguments #read_bounds {
            #from_ir_items
        }

        #root
    };
    if ty.generics.params.is_empty() && ty.fields().any(|it| it.role == Some(Role::Labelled)) {
        // So that `cargo check` finds a list that cannot be labelled.
        impls.extend(quote!(const _: &__ir::Type = <#ident as __ir::Record>::TYPE;));
    }
    if ty.fields().any(Field::is_serde) {
        impls = quote!(__ir::with_serde! { #impls });
    }
    quote! {
        #[allow(deprecated)]
        const _: () = {
            use #library::ir::derived as __ir;
            #impls
        };
    }
}
