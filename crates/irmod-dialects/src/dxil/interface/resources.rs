//! The resources that `dx.resources` lists.

use foldhash::HashMap;
use irmod_core::Result;

use super::layout::{Layouts, Packing, component_type};
use crate::dxil::llvm::Program;
use crate::dxil::node::Node;
use crate::interface::{
    Dimension, Image, Length, Place, RegisterClass, Resource, ResourceKind, Scalar, Struct, Type,
};

/// In the order of their lists.
const CLASSES: [RegisterClass; 4] =
    [RegisterClass::T, RegisterClass::U, RegisterClass::B, RegisterClass::S];

// The members of every resource's node.
pub(super) const ID: usize = 0;
pub(super) const VARIABLE: usize = 1;
const NAME: usize = 2;
pub(super) const SPACE: usize = 3;
const REGISTER: usize = 4;
const COUNT: usize = 5;
// Those of one class.
pub(super) const SHAPE: usize = 6;
const CBUFFER_SIZE: usize = 6;
const SAMPLER_TYPE: usize = 6;
const SRV_PROPERTIES: usize = 8;
const UAV_COUNTER: usize = 8;
const UAV_PROPERTIES: usize = 10;

// The tags of a view's properties.
const ELEMENT_TYPE: u32 = 0;
const STRIDE: u32 = 1;
const FEEDBACK: u32 = 2;

/// The register of a resource that a linker is yet to place, and the count of an unbounded array.
const NONE: u32 = u32::MAX;

/// Each resource with its node in `program`. Names and layouts come from `described`, which is a
/// copy of the program that has kept them, or else the program itself.
pub(super) fn read<'a>(
    program: &'a Program<'a>,
    described: &'a Program<'a>,
    structs: &mut Vec<Struct>,
) -> Result<Vec<(Resource, Node<'a>)>> {
    let key =
        |class, node: Node<'_>| (class, [ID, SPACE, REGISTER].map(|it| node.get(it).number()));
    let twins: HashMap<_, _> =
        nodes(described)?.into_iter().map(|(class, node)| (key(class, node), node)).collect();
    let mut layouts = [Layouts::new(described)?, Layouts::new(program)?];
    let mut all = Vec::new();
    for (class, node) in nodes(program)? {
        let (source, layouts) = match twins.get(&key(class, node)) {
            Some(&twin) => (twin, &mut layouts[0]),
            None => (node, &mut layouts[1]),
        };
        all.push((resource(class, source, layouts, structs)?, node));
    }
    Ok(all)
}

pub(super) fn nodes<'a>(program: &'a Program<'a>) -> Result<Vec<(RegisterClass, Node<'a>)>> {
    let mut all = Vec::new();
    for lists in Node::named(program, "dx.resources").take(1) {
        for (position, class) in CLASSES.into_iter().enumerate() {
            all.extend(lists.get(position).list()?.into_iter().map(|node| (class, node)));
        }
    }
    Ok(all)
}

/// What a node says of a resource by itself.
pub(super) fn without_layout(class: RegisterClass, node: Node<'_>) -> Result<Resource> {
    const COMPARISON: u32 = 1;
    node.program.count_copy(size_of::<Resource>())?;
    let number = |position| node.get(position).number().unwrap_or(0);
    let name = node.get(NAME).text()?;
    let place = match number(REGISTER) {
        NONE => Place::Unassigned { name: name.clone().unwrap_or_default() },
        register => Place::Register { space: number(SPACE), class, register },
    };
    let count = match number(COUNT) {
        NONE => Length::Unbounded,
        count => Length::Fixed(count.into()),
    };
    let writable = class == RegisterClass::U;
    let mut resource =
        Resource { name, count, writable, ..Resource::new(place, ResourceKind::Other) };
    match class {
        RegisterClass::S => {
            resource.kind = ResourceKind::Sampler;
            resource.compares = Some(number(SAMPLER_TYPE) == COMPARISON);
        }
        RegisterClass::B => {
            resource.kind = ResourceKind::ConstantBuffer;
            resource.size = Some(number(CBUFFER_SIZE));
        }
        RegisterClass::T | RegisterClass::U => {
            resource.image = image(number(SHAPE), properties(class, node));
            resource.kind = view_kind(number(SHAPE), writable);
            resource.counter = writable && number(UAV_COUNTER) != 0;
        }
    }
    Ok(resource)
}

fn properties(class: RegisterClass, node: Node<'_>) -> Node<'_> {
    node.get(if class == RegisterClass::U { UAV_PROPERTIES } else { SRV_PROPERTIES })
}

fn resource<'a>(
    class: RegisterClass,
    node: Node<'a>,
    layouts: &mut Layouts<'a>,
    structs: &mut Vec<Struct>,
) -> Result<Resource> {
    let mut resource = without_layout(class, node)?;
    let ty = layouts.innermost(node.get(VARIABLE).value_type().unwrap_or(u64::MAX));
    match resource.kind {
        ResourceKind::ConstantBuffer | ResourceKind::TextureBuffer => {
            add_block(&mut resource, ty, layouts, structs)?;
        }
        ResourceKind::StructuredBuffer => {
            let stride = properties(class, node).tagged(STRIDE).and_then(Node::number);
            add_elements(&mut resource, ty, stride, layouts, structs)?;
        }
        ResourceKind::Other => {
            resource.layout =
                Some(Type::Other { description: format!("shape {}", node.get(SHAPE).spell(0)?) });
        }
        _ => {}
    }
    Ok(resource)
}

/// By `DXIL::ResourceKind`.
fn view_kind(shape: u32, writable: bool) -> ResourceKind {
    match shape {
        1..=9 if writable => ResourceKind::StorageImage,
        1..=9 => ResourceKind::SampledImage,
        10 if writable => ResourceKind::StorageTexelBuffer,
        10 => ResourceKind::UniformTexelBuffer,
        11 => ResourceKind::RawBuffer,
        12 => ResourceKind::StructuredBuffer,
        15 => ResourceKind::TextureBuffer,
        16 => ResourceKind::AccelerationStructure,
        17 | 18 => ResourceKind::FeedbackImage,
        _ => ResourceKind::Other,
    }
}

fn image(shape: u32, properties: Node<'_>) -> Option<Image> {
    let dimension = match shape {
        1 | 6 => Dimension::One,
        2 | 3 | 7 | 8 | 17 | 18 => Dimension::Two,
        4 => Dimension::Three,
        5 | 9 => Dimension::Cube,
        10 => Dimension::Buffer,
        _ => return None,
    };
    let property = |tag| properties.tagged(tag)?.number();
    let format = match (property(FEEDBACK), property(ELEMENT_TYPE)) {
        (Some(0), _) => Some("min mip"),
        (Some(_), _) => Some("mip region used"),
        (_, Some(11 | 13 | 15)) => Some("snorm"),
        (_, Some(12 | 14 | 16)) => Some("unorm"),
        _ => None,
    };
    Some(Image {
        dimension,
        arrayed: matches!(shape, 6..=9 | 18),
        multisampled: matches!(shape, 3 | 8),
        scalar: property(ELEMENT_TYPE).and_then(component_type),
        format: format.map(str::to_owned),
        attachment: None,
    })
}

fn add_block(
    resource: &mut Resource,
    ty: u64,
    layouts: &mut Layouts<'_>,
    structs: &mut Vec<Struct>,
) -> Result<()> {
    resource.stripped = layouts.field(ty, 0).is_none();
    if !resource.stripped {
        resource.layout = Some(layouts.read(ty, None, Packing::Rows, structs)?.ty);
    } else if let Some(&[only]) = layouts.fields(ty) {
        // With `packoffset` members may be in any order, so only a lone vector has a known place.
        let fills_it = |&(scalar, components): &(Scalar, u32)| {
            resource.size == (scalar.bits / 8).checked_mul(components)
        };
        let vector = layouts.vector(only, None).filter(fills_it);
        resource.layout = vector.map(|(scalar, components)| Type::vector(scalar, components));
    }
    Ok(())
}

/// The type of a structured buffer has one field, which is an element.
fn add_elements(
    resource: &mut Resource,
    ty: u64,
    stride: Option<u32>,
    layouts: &mut Layouts<'_>,
    structs: &mut Vec<Struct>,
) -> Result<()> {
    let field = layouts.field(ty, 0);
    resource.stripped = field.is_none();
    let element = match layouts.fields(ty) {
        Some(&[element, ..]) => layouts.read(element, field, Packing::Tight, structs)?.ty,
        _ => Type::Other { description: "unknown".to_owned() },
    };
    resource.layout =
        Some(Type::Array { element: element.into(), length: Length::Unbounded, stride });
    Ok(())
}
