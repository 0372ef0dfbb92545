//! From instructions to streams.

use super::native_ids::NativeIds;
use super::references::{Encoder, Site};
use super::shapes::{self, Shapes};
use super::streams::{Stream, Writers};
use super::symbols;
use crate::error::Result;
use crate::module::{Module, Operand};
use crate::wire::{put_bytes, step};

/// `codes` gives each instruction's shape, whose op is one of `op_count`. The module is sound.
pub(super) fn instructions(
    module: &Module,
    shapes: &Shapes,
    codes: &[u32],
    op_count: usize,
    mut streams: Writers,
) -> Result<Writers> {
    let blocks = module.blocks()?;
    let rows = || blocks.iter().flat_map(|block| block.rows());
    let mut uses = vec![0; module.len()];
    for (row, operands) in rows() {
        let targets = row.ty.into_iter().chain(operands.filter_map(Operand::target));
        targets.for_each(|target| uses[target.index()] += 1);
    }

    // Under a single root, the scopes are that root's children.
    let has_one_root =
        rows().next().is_some_and(|(row, _)| row.descendants as usize + 1 == module.len());
    streams.put(Stream::Shapes, has_one_root);
    let mut next_scope = u32::from(has_one_root);
    let mut references = Encoder::new(op_count, uses);
    let mut ids = NativeIds::new(module.len());
    let mut last_location = 0;
    let mut strings = Vec::new();

    for (((row, operands), &code), position) in rows().zip(codes).zip(0..) {
        let shape = shapes.get(code as usize).expect("each code is that of a shape");
        streams.put(Stream::Shapes, code);
        if position == next_scope {
            next_scope += 1 + row.descendants;
            if row.descendants > 0 {
                references.enter_scope(position..next_scope);
            }
        }
        if let Some(id) = row.native_id {
            let predicted = ids.advance(id.get());
            if shape.flags & shapes::OTHER_ID != 0 {
                streams.put(Stream::NativeIds, step(predicted, id.get()));
            }
        }
        if let Some(location) = row.location {
            streams.put(Stream::Locations, step(last_location, location));
            last_location = location;
        }
        if let Some(column) = row.column {
            streams.put(Stream::Locations, column);
        }
        let site = |slot| Site { position, op: shape.op, slot };
        if row.ty.is_some() {
            references.encode(&mut streams, site(0), row.ty);
        }
        for ((operand, &kind), slot) in operands.zip(&shape.operands).zip(1..) {
            match operand {
                Operand::Ref(_) | Operand::Null => {
                    references.encode(&mut streams, site(slot), operand.target());
                }
                Operand::Literal(value) => streams.put(Stream::Literals, value),
                Operand::Bytes(bytes) => {
                    strings.push(bytes);
                    let out = streams.buffer(Stream::Strings);
                    match kind {
                        shapes::TEXT => out.extend(bytes.iter().chain(&[0])),
                        _ => put_bytes(out, bytes),
                    }
                }
            }
        }
    }
    symbols::encode(&mut streams, module, &strings)?;
    Ok(streams)
}
