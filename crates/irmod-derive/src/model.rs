//! The user's type, once its attributes have been checked against each other.

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{
    Data, DeriveInput, Error, Expr, Fields, Generics, Ident, LitStr, Member, Result, TypePath,
    TypeReference,
};

use crate::attributes::{FieldAttributes, Role, TypeAttributes, VariantAttributes};

pub struct Type<'a> {
    pub ident: &'a Ident,
    pub generics: &'a Generics,
    pub attributes: TypeAttributes,
    pub is_enum: bool,
    /// A struct has one. The unknown one is not among them.
    pub variants: Vec<Variant<'a>>,
    /// The variant for what the enum lacks, and the type of its field.
    pub unknown: Option<(&'a Ident, &'a syn::Type)>,
}

pub struct Variant<'a> {
    /// `Self` or `Self::Name`.
    pub path: TokenStream,
    /// Empty for a struct.
    pub name: String,
    pub former_names: Vec<LitStr>,
    pub is_tuple: bool,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub member: Member,
    /// What a pattern binds it to.
    pub binding: Ident,
    pub name: String,
    pub former_names: Vec<LitStr>,
    pub ty: &'a syn::Type,
    pub default: Option<Expr>,
    pub role: Option<Role>,
}

impl<'a> Type<'a> {
    pub fn parse(input: &'a DeriveInput) -> Result<Self> {
        let mut ty = Self {
            ident: &input.ident,
            generics: &input.generics,
            attributes: TypeAttributes::parse(&input.attrs)?,
            is_enum: matches!(input.data, Data::Enum(_)),
            variants: Vec::new(),
            unknown: None,
        };
        if let Some(old) = ty.attributes.old_shapes.iter().find(|old| is_named(old, ty.ident)) {
            let problem = "`from` takes another type, which has the old fields or variants";
            return Err(Error::new_spanned(old, problem));
        }
        match &input.data {
            Data::Struct(data) => ty.variants.push(Variant::parse(None, &data.fields, Vec::new())?),
            Data::Enum(data) => {
                let mut names = Names::new("variant");
                for variant in &data.variants {
                    ty.add_variant(variant, &mut names)?;
                }
            }
            Data::Union(data) => {
                let problem = "`Ir` is for a struct or an enum, and not a union";
                return Err(Error::new(data.union_token.span, problem));
            }
        }
        Ok(ty)
    }

    fn add_variant(&mut self, variant: &'a syn::Variant, names: &mut Names) -> Result<()> {
        let attributes = VariantAttributes::parse(&variant.attrs)?;
        if let Some(span) = attributes.unknown {
            if let Some(name) = attributes.former_names.first() {
                let problem = "the `unknown` variant's name is never stored, so it needs no `was`";
                return Err(Error::new(name.span(), problem));
            }
            return self.set_unknown(variant, span);
        }
        if let Some(field) = variant.fields.iter().find(|field| is_irmods_unknown(&field.ty)) {
            let problem = "the variant that holds this needs `#[irmod(unknown)]`";
            return Err(Error::new_spanned(&field.ty, problem));
        }
        names.add(
            variant.ident.unraw().to_string(),
            variant.ident.span(),
            &attributes.former_names,
        )?;
        let ident = Some(&variant.ident);
        self.variants.push(Variant::parse(ident, &variant.fields, attributes.former_names)?);
        Ok(())
    }

    fn set_unknown(&mut self, variant: &'a syn::Variant, attribute: Span) -> Result<()> {
        let field = match &variant.fields {
            Fields::Unnamed(fields) if fields.unnamed.len() == 1 => &fields.unnamed[0],
            _ => {
                let problem =
                    "this variant must hold one `Unknown`, as in `Unknown(irmod::Unknown)`";
                return Err(Error::new(variant.ident.span(), problem));
            }
        };
        match self.unknown.replace((&variant.ident, &field.ty)) {
            None => Ok(()),
            Some(_) => Err(Error::new(attribute, "only one variant can be `unknown`")),
        }
    }

    pub fn name(&self) -> String {
        self.ident.unraw().to_string()
    }

    pub fn fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.variants.iter().flat_map(|variant| &variant.fields)
    }

    /// The one stored field of a tuple struct. If it is a number or a string, the struct is stored as it.
    pub fn newtype_field(&self) -> Option<&Field<'a>> {
        let variant = self.variants.first().filter(|variant| !self.is_enum && variant.is_tuple)?;
        let mut kept = variant.fields.iter().filter(|field| field.role != Some(Role::Skip));
        kept.next().filter(|field| field.role.is_none() && kept.next().is_none())
    }
}

impl<'a> Variant<'a> {
    fn parse(ident: Option<&Ident>, fields: &'a Fields, former_names: Vec<LitStr>) -> Result<Self> {
        let mut variant = Self {
            path: ident.map_or_else(|| quote!(Self), |ident| quote!(Self::#ident)),
            name: ident.map(|ident| ident.unraw().to_string()).unwrap_or_default(),
            former_names,
            is_tuple: matches!(fields, Fields::Unnamed(_)),
            fields: Vec::new(),
        };
        let mut names = Names::new("field");
        for (index, (field, member)) in fields.iter().zip(fields.members()).enumerate() {
            let FieldAttributes { former_names, default, role } =
                FieldAttributes::parse(&field.attrs)?;
            if let Some((role, span)) = role {
                variant.check_role(role, span, default.as_ref())?;
            }
            let name = match &member {
                Member::Named(ident) => ident.unraw().to_string(),
                Member::Unnamed(_) => index.to_string(),
            };
            names.add(name.clone(), field.span(), &former_names)?;
            let role = role.map(|(role, _)| role).or(is_phantom(&field.ty).then_some(Role::Skip));
            if matches!(role, None | Some(Role::Labelled)) {
                check_loadable(&field.ty)?;
            }
            let binding = format_ident!("__field_{index}");
            let ty = &field.ty;
            variant.fields.push(Field { member, binding, name, former_names, ty, default, role });
        }
        Ok(variant)
    }

    fn check_role(&self, role: Role, span: Span, default: Option<&Expr>) -> Result<()> {
        let is_taken = self.fields.iter().any(|field| field.role == Some(role));
        let problem = match role {
            Role::Labelled if !self.name.is_empty() => "`labelled` is for a field of a struct",
            Role::Labelled if is_taken => "only one field can be `labelled`",
            Role::Location if is_taken => "only one field can be the `location`",
            Role::Location if default.is_some() => {
                "a `location` takes no default; make it an `Option<Location>`"
            }
            _ => return Ok(()),
        };
        Err(Error::new(span, problem))
    }

    /// The fields that are operands, in their order.
    pub fn operands(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().filter(|field| field.is_operand())
    }

    /// A pattern that binds these fields.
    pub fn pattern<'f>(&self, fields: impl Iterator<Item = &'f Field<'f>>) -> TokenStream {
        let path = &self.path;
        let bindings = fields.map(|Field { member, binding, .. }| quote!(#member: #binding));
        quote!(#path { #(#bindings,)* .. })
    }
}

impl Field<'_> {
    pub fn is_operand(&self) -> bool {
        !matches!(self.role, Some(Role::Skip | Role::Location))
    }

    pub fn is_serde(&self) -> bool {
        self.role == Some(Role::Serde)
    }

    /// Whether it goes through its own `Ir`.
    pub fn is_ir(&self) -> bool {
        matches!(self.role, None | Some(Role::Labelled))
    }
}

/// A bare `Unknown` may be a type of the user's.
fn is_irmods_unknown(ty: &syn::Type) -> bool {
    let syn::Type::Path(TypePath { path, .. }) = ty else { return false };
    let names = Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string()));
    names == ["irmod", "Unknown"] || names == ["irmod_core", "Unknown"]
}

fn is_named(ty: &syn::Type, ident: &Ident) -> bool {
    matches!(ty, syn::Type::Path(it) if it.path.is_ident(ident) || it.path.is_ident("Self"))
}

/// Refuses a `&'static`, for which the compiler's own error is about a lifetime of the macro's.
fn check_loadable(ty: &syn::Type) -> Result<()> {
    struct Finder(Result<()>);

    impl Visit<'_> for Finder {
        fn visit_type_reference(&mut self, reference: &TypeReference) {
            if reference.lifetime.as_ref().is_some_and(|lifetime| lifetime.ident == "static") {
                let problem = "a `&'static` cannot be loaded; \
                               give the type a lifetime, or use `Cow<'static, _>`";
                self.0 = Err(Error::new_spanned(reference, problem));
            }
        }
    }

    let mut finder = Finder(Ok(()));
    finder.visit_type(ty);
    finder.0
}

fn is_phantom(ty: &syn::Type) -> bool {
    match ty {
        syn::Type::Path(TypePath { path, .. }) => {
            path.segments.last().is_some_and(|segment| segment.ident == "PhantomData")
        }
        // As a `macro_rules!` passes a type on.
        syn::Type::Group(group) => is_phantom(&group.elem),
        _ => false,
    }
}

/// The names that a module may have for the variants of one enum, or the fields of one variant.
struct Names {
    of: &'static str,
    taken: HashSet<String>,
}

impl Names {
    fn new(of: &'static str) -> Self {
        Self { of, taken: HashSet::new() }
    }

    fn add(&mut self, name: String, span: Span, former_names: &[LitStr]) -> Result<()> {
        let former_names = former_names.iter().map(|name| (name.value(), name.span()));
        for (name, span) in std::iter::once((name, span)).chain(former_names) {
            if !self.taken.insert(name.clone()) {
                let problem = format!("a module's `{name}` would stand for two {}s", self.of);
                return Err(Error::new(span, problem));
            }
        }
        Ok(())
    }
}

/// The span for generated code whose errors should point at `ty`. Its names are still the derive's
/// own, even if the type came through a `macro_rules!`.
pub fn at(ty: &syn::Type) -> Span {
    Span::call_site().located_at(ty.span())
}
