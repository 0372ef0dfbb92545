//! From a SPIR-V binary to the model. Ids become references, a function holds its parameters and
//! labels, and a label holds its block's instructions.

use std::borrow::Cow;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::Mutex;

use bytes::Bytes;
use foldhash::HashMap;
use irmod_core::module::{
    AttachmentSlot, Binding, BlockWriter, Header, Parts, Row, Symbol, SymbolKind,
};
use irmod_core::module::{encode_blocks, shard_symbols};
use irmod_core::native::Naming;
use irmod_core::threads;
use irmod_core::{Error, Result};

use super::binary::{self, HEADER_WORDS, Word, value};
use super::dialect::DIALECT;
use super::operands::Decoder;
use super::plan::{Form, Plans};
use super::scan::Scan;

pub(super) fn matches(start: &[u8]) -> bool {
    start.starts_with(&binary::MAGIC.to_le_bytes()) || binary::is_big_endian(start)
}

pub(super) fn import(file: &Bytes, naming: Naming<'_>) -> Result<Parts> {
    let mut bytes = Cow::Borrowed(file.as_ref());
    if binary::is_big_endian(file) {
        binary::swap_byte_order(bytes.to_mut());
    }
    let (words, odd) = bytes.as_chunks::<4>();
    let ends_function = |word: &Word| value(*word) == 1 << 16 | binary::OP_FUNCTION_END;
    if !odd.is_empty() && words.last().is_some_and(ends_function) {
        let cause = format!(
            "there are extra bytes after the last function, \"{}\": the file has been handled as \
             text, or is truncated",
            file[4 * words.len()..].escape_ascii()
        );
        return Err(Error::malformed(cause).at_offset(4 * words.len()));
    }
    if words.len() < HEADER_WORDS || !odd.is_empty() {
        let place = if words.len() < HEADER_WORDS { "its header" } else { "a word" };
        let error = Error::malformed(format_args!("the file is truncated: it ends inside {place}"));
        return Err(error.at_offset(4 * words.len()));
    }
    let generator = value(words[binary::GENERATOR_WORD]);
    let mut header = Header::new(DIALECT);
    header.producer =
        Some(format!("generator {}, version {}", generator >> 16, generator & 0xffff));
    header.version = Some(binary::module_version(value(words[binary::VERSION_WORD])));
    let attach = |name, bytes: Vec<u8>| AttachmentSlot::new(name, Binding::Independent, bytes);
    let mut attachments = vec![attach(binary::HEADER, file[..4 * HEADER_WORDS].to_vec())];

    Plans::with(naming, |plans| {
        let scan = Scan::new(words, plans)?;
        let undefined_types = Mutex::new(Vec::new());
        let fill = |range: Range<usize>, out: &mut BlockWriter| {
            range.for_each(|position| decode(&scan, plans, position, out, &undefined_types));
            Ok(())
        };
        let (blocks, shards) = threads::both(
            file.len(),
            || encode_blocks(scan.len(), fill),
            || shard_symbols(symbols(&scan)),
        );
        let mut undefined_types = undefined_types.into_inner().expect("no thread panicked");
        if !undefined_types.is_empty() {
            undefined_types.sort_unstable_by_key(|&[result, _]| value(result));
            let pairs = undefined_types.as_flattened().as_flattened().to_vec();
            attachments.push(attach(binary::UNDEFINED_TYPES, pairs));
        }
        Ok(Parts { header, ops: scan.ops, blocks: blocks?, shards: shards?, attachments })
    })
}

#[inline]
fn decode(
    scan: &Scan<'_>,
    plans: &Plans<'_>,
    position: usize,
    out: &mut BlockWriter,
    undefined_types: &Mutex<Vec<[Word; 2]>>,
) {
    let (opcode, mut words) = scan.instruction(position);
    let decoded = plans.fitting(opcode, 1 + words.len()).filter(|_| !scan.is_raw(position));
    let plan = decoded.map(|(plan, _)| plan);
    let op = scan.op_index(opcode, decoded.map_or(Form::Raw, |(_, form)| form));
    let mut row = Row { op, descendants: scan.descendants[position], ..Row::default() };
    if let Some(plan) = plan.filter(|plan| plan.has_result) {
        let result = words[usize::from(plan.has_type)];
        row.native_id = NonZeroU32::new(value(result));
        if plan.has_type {
            row.ty = scan.definition(words[0]);
            if row.ty.is_none() {
                undefined_types.lock().expect("no thread panicked").push([result, words[0]]);
            }
        }
        words = &words[1 + usize::from(plan.has_type)..];
    }
    Decoder { scan, plans, out, all: words, rest: words }.decode(plan);
    out.end_row(row);
}

/// Entry points, linkage names, and the debug names of functions where those say something more.
fn symbols<'a>(scan: &Scan<'a>) -> Vec<Symbol<'a>> {
    let symbol = |&position: &u32| {
        let (id, name, kind) = match scan.instruction(position as usize) {
            (binary::OP_ENTRY_POINT, [_, id, name @ ..]) => (id, name, SymbolKind::EntryPoint),
            (binary::OP_DECORATE, [id, _, name @ .., linkage]) => match value(*linkage) {
                binary::LINKAGE_IMPORT => (id, name, SymbolKind::Import),
                _ => (id, name, SymbolKind::Export),
            },
            (binary::OP_NAME, [id, name @ ..])
                if scan.defined_by(*id)?.0 == binary::OP_FUNCTION =>
            {
                (id, name, SymbolKind::Local)
            }
            _ => return None,
        };
        Some(Symbol::new(binary::split_string(name)?.0, kind, scan.definition(*id)?))
    };
    let mut symbols: Vec<_> = scan.namers.iter().filter_map(symbol).collect();
    let is_public = |symbol: &&Symbol<'_>| symbol.kind != SymbolKind::Local;
    let public: HashMap<_, _> =
        symbols.iter().filter(is_public).map(|symbol| (symbol.target, symbol.name)).collect();
    symbols.retain(|symbol| is_public(&symbol) || public.get(&symbol.target) != Some(&symbol.name));
    symbols
}
