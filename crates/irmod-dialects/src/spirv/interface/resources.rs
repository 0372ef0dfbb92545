//! The variables that a host binds.

use irmod_core::comparison::{Node, follow};
use irmod_core::{Result, limits};

use super::constants::scalar;
use super::declarations::{Declarations, content_of, opcode, whole, word};
use super::numbers::{FORMATS, class, decoration, op};
use super::samplers::Samplers;
use super::types::Types;
use crate::interface::{Dimension, Image, Length, Place, Resource, ResourceKind};

// The operands of `OpTypeImage`.
const SAMPLED_TYPE: usize = 0;
const DIM: usize = 1;
const DEPTH: usize = 2;
const ARRAYED: usize = 3;
const MULTISAMPLED: usize = 4;
const SAMPLED: usize = 5;
const FORMAT: usize = 6;

/// None if the variable's storage class is not the host's.
pub(super) fn read<'a>(
    variable: Node<'a>,
    types: &mut Types<'_, 'a>,
    samplers: &Samplers,
) -> Result<Option<Resource>> {
    let declarations = types.declarations;
    let (count, content) = without_arrays(content_of(variable), types);
    let block = content.filter(|it| opcode(*it) == op::TYPE_STRUCT);
    let is_buffer_block =
        block.is_some_and(|it| declarations.has(whole(it), decoration::BUFFER_BLOCK));
    let class = word(variable, 0);
    let kind = match class {
        Some(class::UNIFORM) if !is_buffer_block => ResourceKind::UniformBuffer,
        Some(class::UNIFORM | class::STORAGE_BUFFER) => ResourceKind::StorageBuffer,
        Some(class::PUSH_CONSTANT | class::SHADER_RECORD) => ResourceKind::Constants,
        Some(class::UNIFORM_CONSTANT) => content.map_or(ResourceKind::Other, opaque_kind),
        Some(class::ATOMIC_COUNTER) => ResourceKind::Other,
        _ => return Ok(None),
    };
    let name = match (declarations.name(whole(variable))?, block) {
        (None, Some(block)) => declarations.name(whole(block))?,
        (name, _) => name,
    };
    let Some(place) = place(variable, name.as_deref(), kind, declarations) else { return Ok(None) };
    let mut resource = Resource { name, count, ..Resource::new(place, kind) };

    let image_type = content.and_then(image_type);
    resource.image = image_type.map(|ty| image(ty, variable, declarations));
    match kind {
        ResourceKind::Sampler | ResourceKind::CombinedImageSampler => {
            // A depth of 2 says nothing.
            let depth = image_type.and_then(|ty| word(ty, DEPTH)).filter(|&depth| depth < 2);
            resource.compares = samplers.compares(variable.id(), depth.map(|depth| depth == 1));
        }
        ResourceKind::AccelerationStructure => {}
        _ if image_type.is_some() => {}
        _ => resource.layout = Some(types.read(content)?),
    }
    let is_storage = matches!(
        kind,
        ResourceKind::StorageBuffer | ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer
    );
    resource.writable = is_storage && !is_read_only(variable, block, declarations)?;
    Ok(Some(resource))
}

/// The number of descriptors, and the type of each.
fn without_arrays<'a>(
    mut ty: Option<Node<'a>>,
    types: &Types<'_, 'a>,
) -> (Length, Option<Node<'a>>) {
    let mut count = Length::Fixed(1);
    for _ in 0..limits::SYNTAX_DEPTH {
        let is_array =
            |ty: &Node<'_>| matches!(opcode(*ty), op::TYPE_ARRAY | op::TYPE_RUNTIME_ARRAY);
        let Some(array) = ty.filter(is_array) else { break };
        count = match (count, types.array_length(array)) {
            (Length::Fixed(1), inner) => inner,
            (Length::Fixed(outer), Length::Fixed(inner)) => {
                Length::Fixed(outer.saturating_mul(inner))
            }
            (Length::Unbounded, _) | (_, Length::Unbounded) => Length::Unbounded,
            (outer, inner) => {
                Length::Specialized { formula: format!("({outer}) * ({inner})"), default: None }
            }
        };
        ty = follow(array, 0);
    }
    (count, ty)
}

/// None for the constant data of an OpenCL kernel, which has the storage class of a plain uniform.
fn place(
    variable: Node<'_>,
    name: Option<&str>,
    kind: ResourceKind,
    declarations: &Declarations<'_>,
) -> Option<Place> {
    let value = |decoration| declarations.value(whole(variable), decoration);
    let class = word(variable, 0)?;
    Some(match (class, value(decoration::BINDING), value(decoration::LOCATION)) {
        (class::PUSH_CONSTANT, ..) => Place::PushConstants,
        (class::SHADER_RECORD, ..) => Place::ShaderRecord,
        (_, Some(binding), _) => {
            Place::Binding { set: value(decoration::DESCRIPTOR_SET).unwrap_or(0), binding }
        }
        (_, _, Some(location)) => Place::Location { location, component: 0, index: 0 },
        (class::UNIFORM_CONSTANT, ..) if kind == ResourceKind::Other => return None,
        _ => Place::Unassigned { name: name.unwrap_or_default().to_owned() },
    })
}

fn image_type(ty: Node<'_>) -> Option<Node<'_>> {
    match opcode(ty) {
        op::TYPE_IMAGE => Some(ty),
        op::TYPE_SAMPLED_IMAGE => follow(ty, 0),
        _ => None,
    }
}

fn opaque_kind(ty: Node<'_>) -> ResourceKind {
    const STORAGE: u32 = 2;
    let Some(image) = image_type(ty) else {
        return match opcode(ty) {
            op::TYPE_SAMPLER => ResourceKind::Sampler,
            op::TYPE_ACCELERATION_STRUCTURE => ResourceKind::AccelerationStructure,
            _ => ResourceKind::Other,
        };
    };
    let is_storage = word(image, SAMPLED) == Some(STORAGE);
    match dimension(image) {
        Dimension::Subpass => ResourceKind::InputAttachment,
        Dimension::Buffer if is_storage => ResourceKind::StorageTexelBuffer,
        Dimension::Buffer => ResourceKind::UniformTexelBuffer,
        _ if opcode(ty) == op::TYPE_SAMPLED_IMAGE => ResourceKind::CombinedImageSampler,
        _ if is_storage => ResourceKind::StorageImage,
        _ => ResourceKind::SampledImage,
    }
}

fn dimension(image: Node<'_>) -> Dimension {
    match word(image, DIM) {
        Some(0) => Dimension::One,
        Some(1) => Dimension::Two,
        Some(2) => Dimension::Three,
        Some(3) => Dimension::Cube,
        Some(4) => Dimension::Rectangle,
        Some(5) => Dimension::Buffer,
        Some(6) => Dimension::Subpass,
        _ => Dimension::Other,
    }
}

fn image(ty: Node<'_>, variable: Node<'_>, declarations: &Declarations<'_>) -> Image {
    let format_name = |format: u32| match FORMATS.split(' ').nth(format as usize - 1) {
        Some(name) => name.to_owned(),
        None => format!("format {format}"),
    };
    Image {
        dimension: dimension(ty),
        arrayed: word(ty, ARRAYED) == Some(1),
        multisampled: word(ty, MULTISAMPLED) == Some(1),
        scalar: follow(ty, SAMPLED_TYPE).and_then(scalar),
        format: word(ty, FORMAT).filter(|&format| format != 0).map(format_name),
        attachment: declarations.value(whole(variable), decoration::INPUT_ATTACHMENT_INDEX),
    }
}

/// Some compilers say so on the variable, and some on each member of its block.
fn is_read_only(
    variable: Node<'_>,
    block: Option<Node<'_>>,
    declarations: &Declarations<'_>,
) -> Result<bool> {
    let says_so = |target| declarations.has(target, decoration::NON_WRITABLE);
    let Some(block) = block else { return Ok(says_so(whole(variable))) };
    declarations.count_copy(block.operands().len())?;
    let mut members = 0..block.operands().len() as u32;
    Ok(says_so(whole(variable)) || members.all(|member| says_so((block.id(), Some(member)))))
}
