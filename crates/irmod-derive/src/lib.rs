//! `#[derive(Ir)]`. Use it as `irmod::Ir` or `irmod_core::Ir`; `docs/derive.md` is the manual.
//!
//! The generated code only lists a type's variants and fields. All that is done with them is in
//! `irmod_core::ir`.

mod attributes;
mod bounds;
mod describe;
mod expand;
mod library;
mod model;
mod read;
mod write;

use proc_macro::TokenStream;
use syn::{DeriveInput, Path, parse_macro_input, parse_quote};

/// Lets a struct or an enum be stored in a module, with its variants and fields matched by name.
///
/// | `#[irmod(..)]` on | Attribute | Meaning |
/// |---|---|---|
/// | a type | `dialect = "NAME"` | It is what a whole module holds |
/// | | `version = N` | With `dialect`: the module version. Modules of any other are refused |
/// | | `from = Old` | What does not fit it is read as the type `Old`, and converted by `From` |
/// | | `crate = path` | Where `irmod` or `irmod_core` is, if it has another name |
/// | a type, a variant or a field | `was = "old"` | A name that it had |
/// | a variant | `unknown` | It holds an `Unknown`, for whatever the enum lacks |
/// | a field | `default`, `default = value` | Its value in a module that lacks it |
/// | | `skip` | It is not stored, and takes its default |
/// | | `serde` | It goes through its serde impl |
/// | | `labelled` | It is the list that the `Label`s in this struct point into |
/// | | `location` | It is the `Location` of the value's own instruction |
#[proc_macro_derive(Ir, attributes(irmod))]
pub fn derive(input: TokenStream) -> TokenStream {
    derive_in(library::core(), input)
}

/// The same as [`Ir`], for a program that depends on `irmod` and not on `irmod-core`.
#[proc_macro_derive(IrOfIrmod, attributes(irmod))]
pub fn derive_for_irmod(input: TokenStream) -> TokenStream {
    derive_in(parse_quote!(::irmod), input)
}

fn derive_in(library: Path, input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let expanded = model::Type::parse(&input).map(|ty| expand::all(&ty, &library));
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}
