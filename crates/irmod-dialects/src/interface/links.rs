//! Imports and exports.

use irmod_core::{Module, Result, SymbolKind};
use serde::Serialize;

/// An import or an export.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Link {
    /// The name that a linker goes by.
    pub name: String,
    /// The name in the source, if the module has it and it is another.
    pub source_name: Option<String>,
}

impl Link {
    /// A link by this name alone.
    pub fn new(name: &[u8]) -> Self {
        Self { name: String::from_utf8_lossy(name).into_owned(), source_name: None }
    }
}

/// The imports, and then the exports.
pub(super) fn of(module: &Module) -> Result<[Vec<Link>; 2]> {
    let symbols = module.symbols()?;
    Ok([SymbolKind::Import, SymbolKind::Export].map(|kind| {
        let of_kind = symbols.iter().filter(|symbol| symbol.kind == kind);
        let mut links: Vec<_> = of_kind.map(|symbol| Link::new(symbol.name)).collect();
        links.dedup();
        links
    }))
}
