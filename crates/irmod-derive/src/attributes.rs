//! What `#[irmod(..)]` may say of a type, a variant and a field.

use proc_macro2::Span;
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, LitInt, LitStr, Path, Result, Token, parse_quote_spanned};

#[derive(Default)]
pub struct TypeAttributes {
    pub dialect: Option<LitStr>,
    pub version: Option<LitInt>,
    pub former_names: Vec<LitStr>,
    pub old_shapes: Vec<syn::Type>,
    pub library: Option<Path>,
}

#[derive(Default)]
pub struct VariantAttributes {
    pub former_names: Vec<LitStr>,
    pub unknown: Option<Span>,
}

#[derive(Default)]
pub struct FieldAttributes {
    pub former_names: Vec<LitStr>,
    pub default: Option<Expr>,
    /// One of the attributes that exclude each other.
    pub role: Option<(Role, Span)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Skip,
    Serde,
    Labelled,
    Location,
}

impl TypeAttributes {
    pub fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut all = Self::default();
        each(attributes, |key, meta| match key {
            "dialect" => set_once(&mut all.dialect, dialect(meta)?, meta),
            "version" => set_once(&mut all.version, version(meta)?, meta),
            "crate" => set_once(&mut all.library, value(meta, "crate = path::to::irmod")?, meta),
            "was" => former_name(meta).map(|name| all.former_names.push(name)),
            "from" => value(meta, "from = OldType").map(|old| all.old_shapes.push(old)),
            _ => Err(meta.error("a type takes `dialect`, `version`, `was`, `from` or `crate`")),
        })?;
        if let (Some(version), None) = (&all.version, &all.dialect) {
            return Err(Error::new(version.span(), "`version` is for the type that has `dialect`"));
        }
        Ok(all)
    }
}

impl VariantAttributes {
    pub fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut all = Self::default();
        each(attributes, |key, meta| match key {
            "was" => former_name(meta).map(|name| all.former_names.push(name)),
            "unknown" => set_once(&mut all.unknown, meta.path.span(), meta),
            _ => Err(meta.error("a variant takes `was` or `unknown`")),
        })?;
        Ok(all)
    }
}

impl FieldAttributes {
    pub fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut all = Self::default();
        each(attributes, |key, meta| match key {
            "was" => former_name(meta).map(|name| all.former_names.push(name)),
            "default" => set_once(&mut all.default, default(meta)?, meta),
            "skip" => all.set_role(Role::Skip, meta),
            "serde" => all.set_role(Role::Serde, meta),
            "labelled" => all.set_role(Role::Labelled, meta),
            "location" => all.set_role(Role::Location, meta),
            _ => Err(meta.error(
                "a field takes `was`, `default`, `skip`, `serde`, `labelled` or `location`",
            )),
        })?;
        Ok(all)
    }

    fn set_role(&mut self, role: Role, meta: &ParseNestedMeta<'_>) -> Result<()> {
        match self.role.replace((role, meta.path.span())) {
            None => Ok(()),
            Some(_) => {
                Err(meta
                    .error("a field takes only one of `skip`, `serde`, `labelled` and `location`"))
            }
        }
    }
}

fn each(
    attributes: &[Attribute],
    mut take: impl FnMut(&str, &ParseNestedMeta<'_>) -> Result<()>,
) -> Result<()> {
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("irmod")) {
        attribute.parse_nested_meta(|meta| {
            let key = meta.path.get_ident().map(ToString::to_string).unwrap_or_default();
            take(&key, &meta)?;
            if meta.input.peek(Token![=]) {
                return Err(meta.error(format_args!("`{key}` takes no value")));
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn set_once<T>(slot: &mut Option<T>, value: T, meta: &ParseNestedMeta<'_>) -> Result<()> {
    match slot.replace(value) {
        None => Ok(()),
        Some(_) => Err(Error::new(meta.path.span(), "this is given twice")),
    }
}

/// What follows the `=`.
fn value<T: Parse>(meta: &ParseNestedMeta<'_>, example: &str) -> Result<T> {
    let value = meta.value().and_then(|input| input.parse());
    value.map_err(|_| Error::new(meta.path.span(), format_args!("write this as in `{example}`")))
}

fn version(meta: &ParseNestedMeta<'_>) -> Result<LitInt> {
    let number: LitInt = value(meta, "version = 2")?;
    match number.base10_parse::<u64>() {
        Ok(_) => Ok(number),
        Err(_) => Err(Error::new(number.span(), "a version must fit in a `u64`")),
    }
}

fn dialect(meta: &ParseNestedMeta<'_>) -> Result<LitStr> {
    let name = value(meta, "dialect = \"name\"")?;
    word(name, "_-", "a dialect's name has only letters, digits, `_` and `-`")
}

fn former_name(meta: &ParseNestedMeta<'_>) -> Result<LitStr> {
    let name = value(meta, "was = \"old_name\"")?;
    word(name, "_", "give the name alone, as in `was = \"old_name\"`")
}

/// A string of letters, digits and `marks`.
fn word(word: LitStr, marks: &str, problem: &str) -> Result<LitStr> {
    let text = word.value();
    let is_word =
        !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || marks.contains(c));
    if is_word { Ok(word) } else { Err(Error::new(word.span(), problem)) }
}

fn default(meta: &ParseNestedMeta<'_>) -> Result<Expr> {
    if meta.input.peek(Token![=]) {
        return meta.value()?.parse();
    }
    Ok(default_of_type(meta.path.span()))
}

pub fn default_of_type(span: Span) -> Expr {
    parse_quote_spanned!(span=> ::core::default::Default::default())
}
