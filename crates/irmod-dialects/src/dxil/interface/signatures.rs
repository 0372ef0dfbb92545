//! The inputs and outputs of an entry point.

use irmod_core::Result;

use super::layout::component_type;
use crate::dxil::node::Node;
use crate::interface::{EntryPoint, Fit, Place, Type, Varying};

// The members of an element's node.
const SEMANTIC: usize = 1;
const COMPONENT_TYPE: usize = 2;
const SYSTEM_VALUE: usize = 3;
const SEMANTIC_INDEXES: usize = 4;
const COLUMNS: usize = 7;
const FIRST_ROW: usize = 8;
const FIRST_COLUMN: usize = 9;
const PROPERTIES: usize = 10;

const STREAM_TAG: u32 = 0;
const ARBITRARY: u32 = 0;
/// The system values that no earlier stage has to give: the vertex, instance and primitive IDs, and the face.
const GENERATED: [u32; 4] = [1, 2, 10, 13];
/// The row of a value that takes no register, such as `SV_Depth`.
const NO_ROW: u32 = u32::MAX;

/// Direct3D wants every element of a signature supplied, read or not, so all count as used.
pub(super) fn add(signatures: Node<'_>, entry: &mut EntryPoint) -> Result<()> {
    let fit = |faces_host| if faces_host { Fit::Converted } else { Fit::Prefix };
    entry.inputs = elements(signatures.get(0), fit(entry.stage == "vertex"))?;
    entry.outputs = elements(signatures.get(1), fit(entry.stage == "pixel"))?;
    for mut varying in elements(signatures.get(2), Fit::Prefix)? {
        match &entry.stage[..] {
            "mesh" => varying.qualifiers.push("per primitive".to_owned()),
            _ => varying.per_patch = true,
        }
        let list = if entry.stage == "domain" { &mut entry.inputs } else { &mut entry.outputs };
        list.push(varying);
    }
    Ok(())
}

/// One for each row, as Direct3D's own reflection has it.
fn elements(signature: Node<'_>, fit: Fit) -> Result<Vec<Varying>> {
    let mut all = Vec::new();
    for element in signature.list()? {
        let number = |position| element.get(position).number().unwrap_or(0);
        if number(FIRST_ROW) == NO_ROW {
            continue;
        }
        let ty = match component_type(number(COMPONENT_TYPE)) {
            Some(scalar) => Type::vector(scalar, number(COLUMNS)),
            None => Type::Other { description: format!("type {}", number(COMPONENT_TYPE)) },
        };
        let stream = element.get(PROPERTIES).tagged(STREAM_TAG).and_then(Node::number);
        for (row, index) in element.get(SEMANTIC_INDEXES).list()?.into_iter().enumerate() {
            signature.program.count_copy(size_of::<Varying>())?;
            let semantic = element.get(SEMANTIC).text()?.unwrap_or_default().to_ascii_uppercase();
            let place = Place::Semantic { semantic, index: index.number().unwrap_or(0) };
            let mut varying = Varying::new(place, ty.clone(), fit);
            varying.built_in = number(SYSTEM_VALUE) != ARBITRARY;
            // Stages are linked by register too. Attributes and targets go by their semantics alone.
            if fit != Fit::Converted && !GENERATED.contains(&number(SYSTEM_VALUE)) {
                let register = u64::from(number(FIRST_ROW)) + row as u64;
                let column = ["x", "y", "z", "w"].get(number(FIRST_COLUMN) as usize);
                varying.qualifiers.push(format!("register {register}.{}", column.unwrap_or(&"?")));
            }
            varying
                .qualifiers
                .extend(stream.filter(|&it| it != 0).map(|it| format!("stream {it}")));
            all.push(varying);
        }
    }
    Ok(all)
}
