//! The impls for a type, with the bounds that its generic parameters need.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Generics, Ident, Path, parse_quote};

use crate::attributes::Role;
use crate::model::{Field, Type};
use crate::{describe, read, write};

/// `library` is the crate to use, unless the type names another.
pub fn all(ty: &Type<'_>, library: &Path) -> TokenStream {
    let library = ty.attributes.library.as_ref().unwrap_or(library);
    let ident = ty.ident;
    let (_, arguments, _) = ty.generics.split_for_impl();
    let (for_writing, for_reading) = (generics_for_writing(ty), generics_for_reading(ty));
    let (write_generics, _, write_bounds) = for_writing.split_for_impl();
    let (read_generics, _, read_bounds) = for_reading.split_for_impl();

    let description = describe::ty(ty, &parameters_in(ty, Field::is_ir));
    let (record_methods, ir_items) = (write::record_methods(ty), write::ir_items(ty));
    let (record_items, from_ir_items) = (read::record_items(ty), read::from_ir_items(ty));
    let root = ty.attributes.dialect.as_ref().map(|dialect| {
        let version = ty.attributes.version.iter();
        quote! {
            #[automatically_derived]
            impl #write_generics __ir::Root for #ident #arguments #write_bounds {
                const DIALECT: &'static str = #dialect;
                #(const VERSION: ::core::option::Option<u64> = ::core::option::Option::Some(#version);)*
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
    if ty.fields().any(is_serde) {
        impls = quote!(__ir::with_serde! { #impls });
    }
    quote! {
        #[allow(unreachable_code, unreachable_patterns, clippy::all, clippy::pedantic)]
        const _: () = {
            use #library::ir::derived as __ir;
            #impls
        };
    }
}

fn is_serde(field: &Field<'_>) -> bool {
    field.role == Some(Role::Serde)
}

fn generics_for_writing(ty: &Type<'_>) -> Generics {
    let mut generics = ty.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    for parameter in parameters_in(ty, Field::is_ir) {
        bounds.push(parse_quote!(#parameter: __ir::Ir));
    }
    for Field { ty, .. } in generic_fields(ty).filter(|field| is_serde(field)) {
        bounds.push(parse_quote!(#ty: __ir::Serialize));
    }
    generics
}

fn generics_for_reading(ty: &Type<'_>) -> Generics {
    let mut generics = generics_for_writing(ty);
    let lifetimes = ty.generics.lifetimes().map(|parameter| &parameter.lifetime);
    generics.params.insert(0, parse_quote!('__a: #(#lifetimes)+*));
    let bounds = &mut generics.make_where_clause().predicates;
    // What is lazy outlives its module, and so cannot borrow from it.
    let is_lazy = ty.fields().any(|field| mentions(field.ty.to_token_stream(), "Lazy"));
    for parameter in parameters_in(ty, Field::is_ir) {
        bounds.push(match is_lazy {
            true => parse_quote!(#parameter: for<'__b> __ir::FromIr<'__b>),
            false => parse_quote!(#parameter: __ir::FromIr<'__a>),
        });
    }
    for field in generic_fields(ty) {
        let Field { ty, default, role, .. } = field;
        if is_serde(field) {
            bounds.push(parse_quote!(#ty: __ir::DeserializeOwned));
        }
        let takes_default_of_type = match default {
            Some(default) => mentions(default.to_token_stream(), "Default"),
            None => *role == Some(Role::Skip),
        };
        if takes_default_of_type {
            bounds.push(parse_quote!(#ty: ::core::default::Default));
        }
    }
    generics
}

/// The type parameters that are in the chosen fields.
fn parameters_in<'a>(ty: &Type<'a>, is_chosen: impl Fn(&Field<'a>) -> bool) -> Vec<&'a Ident> {
    let parameters = ty.generics.type_params().map(|parameter| &parameter.ident);
    let is_used = |parameter: &&Ident| {
        ty.fields().any(|field| is_chosen(field) && has_parameter(field, parameter))
    };
    parameters.filter(is_used).collect()
}

fn generic_fields<'t, 'a>(ty: &'t Type<'a>) -> impl Iterator<Item = &'t Field<'a>> {
    let is_generic =
        |field: &&Field<'_>| ty.generics.type_params().any(|it| has_parameter(field, &it.ident));
    ty.fields().filter(is_generic)
}

fn has_parameter(field: &Field<'_>, parameter: &Ident) -> bool {
    mentions(field.ty.to_token_stream(), &parameter.to_string())
}

fn mentions(tokens: TokenStream, name: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}
