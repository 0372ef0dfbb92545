//! The interface of a Slang module. It has no bindings until it is linked for a target.

use irmod_core::comparison::Comparison;
use irmod_core::{Module, Result, SymbolKind};

use super::comparison::Slang;
use crate::interface::{Interface, Link, Reflection, name_from};

pub(super) struct SlangReflection;

impl Reflection for SlangReflection {
    /// The exports are the entry points, and whatever is `public`.
    fn interface(&self, module: &Module) -> Result<Interface> {
        let view = module.unresolved();
        let mut interface = Interface::default();
        let mut copies = irmod_core::limits::Copies::for_file(module.len());
        for symbol in module.symbols()? {
            let inst = view.get(symbol.target)?;
            let links = match symbol.kind {
                SymbolKind::Import => &mut interface.imports,
                SymbolKind::EntryPoint => &mut interface.exports,
                SymbolKind::Export if Slang.is_visible(inst) => &mut interface.exports,
                _ => continue,
            };
            let hint = Slang.name(inst).map(|(_, name)| name).filter(|&name| name != symbol.name);
            copies.add(hint.map_or(0, <[u8]>::len))?;
            let link = Link { source_name: hint.and_then(name_from), ..Link::new(symbol.name) };
            if links.last().is_none_or(|last| last.name != link.name) {
                links.push(link);
            }
        }
        Ok(interface)
    }
}
