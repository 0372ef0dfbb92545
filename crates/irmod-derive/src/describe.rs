//! The static description of a type.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

use crate::attributes::Role;
use crate::model::{Field, Type, Variant, at};

/// `arguments` are the generic parameters that are stored.
pub fn ty(ty: &Type<'_>, arguments: &[TokenStream]) -> TokenStream {
    let name = ty.name();
    let former_names = &ty.attributes.former_names;
    let variants = ty.variants.iter().map(variant);
    let finds = ty.variants.iter().enumerate().map(|(index, Variant { name, former_names, .. })| {
        quote!(#name #(| #former_names)* => ::core::option::Option::Some(#index))
    });
    let old_shapes = ty.attributes.old_shapes.iter();
    let old_shapes = old_shapes.map(|old| quote_spanned!(at(old)=> <#old as __ir::Record>::TYPE));
    let labelled_field = labelled_field(ty);
    quote! {
        __ir::Type {
            name: #name,
            module_path: ::core::module_path!(),
            former_names: &[#(#former_names),*],
            arguments: &[#(<#arguments as __ir::Ir>::KIND),*],
            variants: &[#(#variants),*],
            find_variant: |__name| match __name {
                #(#finds,)*
                _ => ::core::option::Option::None,
            },
            old_shapes: &[#(#old_shapes),*],
            labelled_field: #labelled_field,
        }
    }
}

/// Its index, once the compiler has seen that its elements are instructions.
fn labelled_field(ty: &Type<'_>) -> TokenStream {
    let mut operands = ty.variants.iter().flat_map(Variant::operands).enumerate();
    let Some((index, Field { ty, .. })) = operands.find(|(_, it)| it.role == Some(Role::Labelled))
    else {
        return quote!(::core::option::Option::None);
    };
    quote_spanned! {at(ty)=>
        match <#ty as __ir::Ir>::KIND {
            __ir::Kind::List(__ir::Kind::Record(_), _)
            | __ir::Kind::Option(__ir::Kind::List(__ir::Kind::Record(_), _)) => {
                ::core::option::Option::Some(#index)
            }
            _ => ::core::panic!("`labelled` is for a list of enums, structs or tuples"),
        }
    }
}

fn variant(variant: &Variant<'_>) -> TokenStream {
    let Variant { name, former_names, .. } = variant;
    let fields = variant.operands().map(field);
    let skipped = variant.fields.iter().filter(|field| field.role == Some(Role::Skip));
    let skipped = skipped.map(|Field { name, former_names, .. }| quote!(#name #(, #former_names)*));
    let needs_location = match variant.fields.iter().find(|it| it.role == Some(Role::Location)) {
        Some(Field { ty, .. }) => {
            quote_spanned!(at(ty)=> <#ty as __ir::LocationField>::IS_REQUIRED)
        }
        None => quote!(false),
    };
    quote! {
        __ir::Variant {
            name: #name,
            former_names: &[#(#former_names),*],
            fields: &[#(#fields),*],
            skipped: &[#(#skipped),*],
            needs_location: #needs_location,
        }
    }
}

fn field(field: &Field<'_>) -> TokenStream {
    let Field { name, former_names, ty, .. } = field;
    let has_default = field.default.is_some();
    let kind = match field.role {
        Some(Role::Serde) => quote!(__ir::SERDE),
        _ => quote_spanned!(at(ty)=> <#ty as __ir::Ir>::KIND),
    };
    quote! {
        __ir::Field {
            name: #name,
            former_names: &[#(#former_names),*],
            kind: #kind,
            has_default: #has_default,
        }
    }
}
