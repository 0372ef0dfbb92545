//! The names that a module gives to its instructions.

use std::ffi::c_char;

use irmod::SymbolKind;
use irmod::module::Symbol;

use super::operand::irmod_id;

/// Who a symbol is for: one of `IRMOD_SYMBOL_*`.
pub type irmod_symbol_kind = u32;

/// Where execution can start.
pub const IRMOD_SYMBOL_ENTRY_POINT: irmod_symbol_kind = 0;
/// Defined here, for other modules.
pub const IRMOD_SYMBOL_EXPORT: irmod_symbol_kind = 1;
/// Defined in another module.
pub const IRMOD_SYMBOL_IMPORT: irmod_symbol_kind = 2;
/// A name for people and tools.
pub const IRMOD_SYMBOL_LOCAL: irmod_symbol_kind = 3;

pub(super) const KINDS: [(irmod_symbol_kind, SymbolKind); 4] = [
    (IRMOD_SYMBOL_ENTRY_POINT, SymbolKind::EntryPoint),
    (IRMOD_SYMBOL_EXPORT, SymbolKind::Export),
    (IRMOD_SYMBOL_IMPORT, SymbolKind::Import),
    (IRMOD_SYMBOL_LOCAL, SymbolKind::Local),
];

/// A name for an instruction.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct irmod_symbol {
    /// Any bytes, followed by a zero. They last as long as the view.
    pub name: *const c_char,
    /// The number of bytes before that zero.
    pub name_size: usize,
    /// Who it is for.
    pub kind: irmod_symbol_kind,
    /// The instruction.
    pub target: irmod_id,
}

/// A symbol that holds its name as C needs it.
pub(super) struct HeldSymbol {
    name_and_zero: Vec<u8>,
    kind: irmod_symbol_kind,
    target: irmod_id,
}

impl HeldSymbol {
    pub fn of(symbol: Symbol<'_>) -> Self {
        let known = KINDS.iter().find(|(_, kind)| *kind == symbol.kind);
        Self {
            name_and_zero: [symbol.name, &[0]].concat(),
            kind: known.map_or(IRMOD_SYMBOL_LOCAL, |(constant, _)| *constant),
            target: symbol.target.position(),
        }
    }

    pub fn lend(&self) -> irmod_symbol {
        let name = self.name_and_zero.as_ptr().cast();
        let name_size = self.name_and_zero.len() - 1;
        irmod_symbol { name, name_size, kind: self.kind, target: self.target }
    }
}
