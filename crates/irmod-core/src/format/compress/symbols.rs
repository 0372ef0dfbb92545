//! How the symbol index is coded. A name is nearly always some instruction's operand as well, so
//! it is written as that string's number.

use foldhash::HashMap;

use super::streams::{Readers, Stream, Writers};
use crate::error::{Error, Result};
use crate::limits;
use crate::module::{InstId, Module, Symbol, SymbolKind};
use crate::wire::{put_bytes, step, take_step};

/// Added to a symbol's kind when its name is written out.
const SPELLED: u64 = 4;

/// Names taken by number may add up to this many times all strings, which bounds their expansion.
const REUSE: usize = 4;

fn reuse_budget(strings: &[&[u8]]) -> usize {
    REUSE * strings.iter().map(|string| string.len()).sum::<usize>()
}

/// `strings` are the module's byte operands, in order.
pub(super) fn encode(streams: &mut Writers, module: &Module, strings: &[&[u8]]) -> Result<()> {
    let numbers: HashMap<&[u8], u32> = strings.iter().copied().zip(0..).collect();
    let mut budget = reuse_budget(strings);
    let mut symbols = module.symbols()?;
    symbols.sort_by_key(|symbol| (symbol.kind, symbol.target));
    streams.put(Stream::Symbols, symbols.len() as u64);
    let (mut last_target, mut last_number) = (0, 0);
    for Symbol { name, kind, target } in symbols {
        let number = numbers.get(name).filter(|_| name.len() <= budget);
        streams.put(Stream::Symbols, kind as u64 + number.map_or(SPELLED, |_| 0));
        streams.put(
            Stream::Symbols,
            step(std::mem::replace(&mut last_target, target.position()), target.position()),
        );
        match number {
            Some(&number) => {
                budget -= name.len();
                streams.put(
                    Stream::Symbols,
                    step(std::mem::replace(&mut last_number, number), number),
                );
            }
            None => put_bytes(streams.buffer(Stream::Strings), name),
        }
    }
    Ok(())
}

pub(super) fn decode<'a>(
    streams: &mut Readers<'a>,
    instructions: usize,
    strings: &[&'a [u8]],
) -> Result<Vec<Symbol<'a>>> {
    let out_of_range = || Error::malformed("a symbol is out of range");
    let mut budget = reuse_budget(strings);
    let (mut target, mut number) = (0, 0);
    let count = streams.get(Stream::Symbols).count()?;
    limits::check("symbols", count as u64, limits::SYMBOLS)?;
    let symbol = |_| {
        let reader = streams.get(Stream::Symbols);
        let code = reader.number()?;
        target = take_step(target, reader.u32()?);
        if code >= 2 * SPELLED || target as usize >= instructions {
            return Err(out_of_range());
        }
        let name = if code < SPELLED {
            number = take_step(number, reader.u32()?);
            let name = *strings.get(number as usize).ok_or_else(out_of_range)?;
            budget = budget.checked_sub(name.len()).ok_or_else(out_of_range)?;
            name
        } else {
            streams.get(Stream::Strings).bytes()?
        };
        Ok(Symbol {
            name,
            kind: SymbolKind::ALL[(code % SPELLED) as usize],
            target: InstId::at(target),
        })
    };
    (0..count).map(symbol).collect()
}
