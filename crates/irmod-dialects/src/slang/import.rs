//! From a `.slang-module` to the model. Slang's IR is the model already, except that a constant's
//! value becomes its last operand.

use std::ops::Range;

use bytes::Bytes;
use foldhash::HashMap;
use irmod_core::limits::Copies;
use irmod_core::module::{AttachmentSlot, BLOCK_LEN, Binding, BlockWriter, Header, InstId, OpList};
use irmod_core::module::{Operand, Parts, Row, Symbol, SymbolKind, encode_blocks, shard_symbols};
use irmod_core::native::Naming;
use irmod_core::schema::{Schema, Table};
use irmod_core::{Error, Result};

use super::dialect::DIALECT;
use super::fossil::Ir;
use super::ids::{self, Payload};
use super::riff::Riff;
use super::scan::{Decoration, Scan};
use super::{archive, container};

pub(super) fn matches(start: &[u8]) -> bool {
    matches!(start.as_chunks().0, [riff, _, kind, ..]
        if riff == b"RIFF" && [*b"SLmc", container::MODULE_TAG, archive::TAG].contains(kind))
}

pub(super) fn import(file: &Bytes, naming: Naming<'_>) -> Result<Parts> {
    let riff = Riff::parse(file)?;
    if riff.root.tag != archive::TAG {
        return import_module(riff, naming.schema);
    }
    let (module, attachment) = archive::unwrap(file, riff)?;
    let parts = Riff::parse(&module).and_then(|riff| import_module(riff, naming.schema));
    let mut parts = parts.map_err(|error| {
        Error::new(error.kind(), format_args!("in the archived module: {error}")).at_offset(0)
    })?;
    // An archive that is kept whole holds all the rest.
    if attachment.binding == Binding::Instructions {
        parts.attachments.clear();
    }
    parts.attachments.push(attachment);
    Ok(parts)
}

fn import_module(mut riff: Riff, schema: &Schema) -> Result<Parts> {
    let mut take =
        |tag| container::blob(&mut riff, tag).map(|(blob, at)| (std::mem::take(blob), at));
    let ast = take(&container::AST_TAG);
    let Some((blob, offset)) = take(&container::IR_TAG) else {
        return Err(match riff.root.find_list(b"Simd") {
            Some(old) => Error::unsupported(super::slangc::BEFORE_STABLE_IDS).at_offset(old.offset),
            None => Error::malformed("the file holds no module with IR").at_offset(0),
        });
    };
    let mut parts = import_ir(&Ir::read(&blob, offset)?, schema)?;
    let attach = |name, bytes: Bytes| AttachmentSlot::new(name, Binding::Independent, bytes);
    parts.attachments.push(attach(container::CONTAINER, riff.to_vec()?.into()));
    parts.attachments.extend(ast.map(|(ast, _)| attach(container::AST, ast)));
    Ok(parts)
}

pub(super) fn import_ir(ir: &Ir<'_>, schema: &Schema) -> Result<Parts> {
    let scan = Scan::new(ir)?;
    let writer = ir.compiler.and_then(|compiler| ids::release(schema, compiler));
    let named = |(&id, &count)| (ids::name(id, writer, schema, ir.version), count);
    let (ops, indexes) = OpList::canonical(scan.counts.iter().map(named));
    let op_indexes: HashMap<u32, u32> = scan.counts.keys().copied().zip(indexes).collect();

    let mut loose = Vec::new();
    if !scan.literals_fit {
        loose.push((container::LITERALS, ir.literals.as_flattened()));
    }
    if scan.strings.is_none() {
        loose.push((container::STRING_LENGTHS, ir.string_lengths.as_flattened()));
        loose.push((container::STRING_BYTES, ir.string_bytes));
    }
    if let Some((_, array)) = loose.first()
        && ops.iter().all(|(op, _)| op.name.is_some())
    {
        return Err(ir.error(array, "the constants and their values differ in number"));
    }
    let attach = |(name, bytes): (_, &[u8])| {
        AttachmentSlot::new(name, Binding::Instructions, bytes.to_vec())
    };

    let symbols: Vec<_> = scan.decorations.iter().filter_map(|d| symbol(ir, &scan, d)).collect();
    let mut copies = Copies::for_file(ir.string_bytes.len() + size_of_val(ir.references));
    for symbol in &symbols {
        copies.add(symbol.name.len()).map_err(|error| ir.locate(symbol.name, error))?;
    }

    Ok(Parts {
        header: header(ir, writer),
        ops,
        blocks: encode_blocks(ir.headers.len(), |range, out| {
            decode(ir, &scan, &op_indexes, range, out)
        })?,
        shards: shard_symbols(symbols)?,
        attachments: loose.into_iter().map(attach).collect(),
    })
}

fn decode(
    ir: &Ir<'_>,
    scan: &Scan<'_>,
    op_indexes: &HashMap<u32, u32>,
    range: Range<usize>,
    out: &mut BlockWriter,
) -> Result<()> {
    let target = |reference: &[u8; 8]| match u64::from_le_bytes(*reference) {
        position if position < ir.headers.len() as u64 => Ok(Some(InstId::at(position as u32))),
        u64::MAX => Ok(None),
        _ => Err(ir.error(reference, "a reference leads to no instruction")),
    };
    let mut cursor = scan.block_starts[range.start / BLOCK_LEN];
    for position in range {
        let (id, operand_count) = ir.header(position);
        let references = &ir.references[cursor.reference..][..=operand_count];
        cursor.reference += references.len();
        for reference in &references[1..] {
            out.operand(target(reference)?.into());
        }
        match (ids::payload(id), &scan.strings) {
            (Payload::Literal, _) if scan.literals_fit => {
                out.operand(Operand::Literal(u64::from_le_bytes(ir.literals[cursor.literal])));
                cursor.literal += 1;
            }
            (Payload::String, Some(strings)) => {
                out.operand(Operand::Bytes(strings[cursor.string].1));
                cursor.string += 1;
            }
            _ => {}
        }
        out.end_row(Row {
            op: op_indexes[&id],
            ty: target(&references[0])?,
            descendants: scan.descendants[position],
            native_id: None,
            location: ir.location(position)?,
            column: None,
        });
    }
    Ok(())
}

/// Linkage names, entry points, and the names that functions have in the source.
fn symbol<'a>(ir: &Ir<'a>, scan: &Scan<'a>, decoration: &Decoration) -> Option<Symbol<'a>> {
    let (kind, operand) = match decoration.id {
        ids::EXPORT => (SymbolKind::Export, 0),
        ids::IMPORT => (SymbolKind::Import, 0),
        ids::ENTRY_POINT => (SymbolKind::EntryPoint, 1),
        _ if ir.header(decoration.parent as usize).0 == ids::FUNC => (SymbolKind::Local, 0),
        _ => return None,
    };
    let constant = u64::from_le_bytes(*ir.references[decoration.operands.clone()].get(operand)?);
    let strings = scan.strings.as_ref()?;
    let index = strings.binary_search_by_key(&constant, |string| string.0.into()).ok()?;
    Some(Symbol::new(strings[index].1, kind, InstId::at(decoration.parent)))
}

fn header(ir: &Ir<'_>, writer: Option<&Table>) -> Header {
    let mut header = Header::new(DIALECT);
    header.release = writer.map(|table| table.release().to_owned());
    header.producer = ir.compiler.map(str::to_owned);
    header.version = Some(ir.version);
    header.name = ir.name.map(str::to_owned);
    header
}
