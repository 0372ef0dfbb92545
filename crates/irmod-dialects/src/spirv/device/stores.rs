//! The features that a graphics stage needs for a buffer or an image that it may write to.

use irmod_core::Result;

use super::code::{Code, Instruction};
use super::registry::Names;
use crate::interface::Reflection;
use crate::spirv::binary::OP_DECORATE;
use crate::spirv::interface::SpirvReflection;
use crate::spirv::interface::numbers::{decoration, op};

pub(super) const STORAGE_BUFFER: u64 = 12;

/// An `OpTypeImage`'s operand `Sampled`, and the value that makes it a storage image.
const SAMPLED: usize = 5;
const STORAGE: u64 = 2;

/// Each feature, with the use that needs it in words.
pub(super) fn uses(code: &Code<'_>) -> Result<Vec<(Names, &'static str)>> {
    // Most modules can be passed over without reading their interface.
    let may_show_storage =
        |opcode| matches!(opcode, OP_DECORATE | op::TYPE_IMAGE | op::TYPE_POINTER);
    if !code.globals(may_show_storage).any(shows_storage) {
        return Ok(Vec::new());
    }
    let mut uses = Vec::new();
    for entry in SpirvReflection.interface(code.module)?.entry_points {
        if !entry.resources.iter().any(|resource| resource.used && resource.writable) {
            continue;
        }
        match entry.stage.as_str() {
            "fragment" => uses.push(IN_FRAGMENT),
            "vertex" | "tessellation control" | "tessellation evaluation" | "geometry" => {
                uses.push(BEFORE_FRAGMENT);
            }
            _ => {}
        }
    }
    Ok(uses)
}

const IN_FRAGMENT: (Names, &str) =
    (&["fragmentStoresAndAtomics"], "a writable buffer or image in the fragment stage");
const BEFORE_FRAGMENT: (Names, &str) =
    (&["vertexPipelineStoresAndAtomics"], "a writable buffer or image before the fragment stage");

fn shows_storage(instruction: Instruction<'_>) -> bool {
    match instruction.opcode {
        OP_DECORATE => instruction.literal(1) == Some(decoration::BUFFER_BLOCK.into()),
        op::TYPE_IMAGE => instruction.literal(SAMPLED) == Some(STORAGE),
        _ => instruction.literal(0) == Some(STORAGE_BUFFER),
    }
}
