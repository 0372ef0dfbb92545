//! The bounds that a type's generic parameters need.

use std::collections::BTreeMap;

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::{Generics, Ident, TypePath, WherePredicate, parse_quote};

use crate::attributes::Role;
use crate::model::{Field, Type};

pub fn for_writing(ty: &Type<'_>) -> Generics {
    let mut generics = ty.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    for argument in stored_arguments(ty) {
        bounds.push(parse_quote!(#argument: __ir::Ir));
    }
    for Field { ty, .. } in generic_fields(ty).filter(|field| field.is_serde()) {
        bounds.push(parse_quote!(#ty: __ir::Serialize));
    }
    generics
}

pub fn for_reading(ty: &Type<'_>) -> Generics {
    let mut generics = for_writing(ty);
    let lifetimes = ty.generics.lifetimes().map(|parameter| &parameter.lifetime);
    generics.params.insert(0, parse_quote!('__a: #(#lifetimes)+*));
    let bounds = &mut generics.make_where_clause().predicates;
    // What is lazy outlives its module, and so cannot borrow from it.
    let is_lazy = ty.fields().any(|field| mentions(field.ty, "Lazy"));
    for argument in stored_arguments(ty) {
        // A second bound would be ambiguous.
        if is_declared_from_ir(ty.generics, &argument) {
            continue;
        }
        bounds.push(match is_lazy {
            true => parse_quote!(#argument: for<'__b> __ir::FromIr<'__b>),
            false => parse_quote!(#argument: __ir::FromIr<'__a>),
        });
    }
    for field in generic_fields(ty) {
        let Field { ty, default, role, .. } = field;
        if field.is_serde() {
            bounds.push(parse_quote!(#ty: __ir::DeserializeOwned));
        }
        let takes_default_of_type = match default {
            Some(default) => mentions(default, "Default"),
            None => *role == Some(Role::Skip),
        };
        if takes_default_of_type {
            bounds.push(parse_quote!(#ty: ::core::default::Default));
        }
    }
    generics
}

/// The type parameters that are stored, and then their associated types that are.
pub fn stored_arguments(ty: &Type<'_>) -> Vec<TokenStream> {
    let mut uses = Uses { ty, parameters: Vec::new(), associated: BTreeMap::new() };
    for field in ty.fields().filter(|field| field.is_ir()) {
        uses.visit_type(field.ty);
    }
    let stored = parameters(ty).filter(|parameter| uses.parameters.contains(parameter));
    stored.map(Ident::to_token_stream).chain(uses.associated.into_values()).collect()
}

/// What the fields of `ty` hold of its parameters.
struct Uses<'a> {
    ty: &'a Type<'a>,
    parameters: Vec<&'a Ident>,
    /// By spelling, so that their order does not follow that of the fields.
    associated: BTreeMap<String, TokenStream>,
}

impl<'a> Visit<'a> for Uses<'a> {
    fn visit_type_path(&mut self, path: &'a TypePath) {
        let first = &path.path.segments[0].ident;
        let starts_with_parameter = parameters(self.ty).any(|parameter| parameter == first);
        let is_associated = match &path.qself {
            Some(owner) => is_generic(&owner.ty, self.ty),
            None => starts_with_parameter && path.path.segments.len() > 1,
        };
        if is_associated {
            self.associated.insert(spelling(path), path.to_token_stream());
        } else if starts_with_parameter {
            self.parameters.push(first);
        } else if !is_itself(path, self.ty) {
            visit::visit_type_path(self, path);
        }
    }
}

/// Whether the path is `Self`, written out.
fn is_itself(path: &TypePath, ty: &Type<'_>) -> bool {
    let (ident, (_, arguments, _)) = (ty.ident, ty.generics.split_for_impl());
    spelling(path) == spelling(quote!(#ident #arguments))
}

fn is_declared_from_ir(generics: &Generics, argument: &TokenStream) -> bool {
    let inline = generics.type_params().map(|it| (spelling(&it.ident), &it.bounds));
    let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let in_clause = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(it) => Some((spelling(&it.bounded_ty), &it.bounds)),
        _ => None,
    });
    let mut declared = inline.chain(in_clause);
    declared.any(|(name, bounds)| name == spelling(argument) && mentions(bounds, "FromIr"))
}

fn parameters<'a>(ty: &Type<'a>) -> impl Iterator<Item = &'a Ident> {
    ty.generics.type_params().map(|parameter| &parameter.ident)
}

fn generic_fields<'t, 'a>(ty: &'t Type<'a>) -> impl Iterator<Item = &'t Field<'a>> {
    ty.fields().filter(|field| is_generic(field.ty, ty))
}

fn is_generic(part: &syn::Type, owner: &Type<'_>) -> bool {
    parameters(owner).any(|parameter| mentions(part, &parameter.to_string()))
}

fn spelling(code: impl ToTokens) -> String {
    code.to_token_stream().to_string().replace(char::is_whitespace, "")
}

/// Whether the code has this name anywhere, as an identifier or a lifetime.
pub fn mentions(code: impl ToTokens, name: &str) -> bool {
    code.into_token_stream().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}
