//! Inputs and outputs that are not built in.

use irmod_core::comparison::{Node, follow};
use irmod_core::{Result, limits};

use super::declarations::{Declarations, Target, content_of, opcode, targets, whole, word};
use super::numbers::{class, decoration, model, op};
use super::types::Types;
use crate::interface::{Fit, Place, Varying};

/// Those of a variable in a shader of this execution model: one, or one for each member of a block.
pub(super) fn read<'a>(
    variable: Node<'a>,
    model: u32,
    types: &mut Types<'_, 'a>,
) -> Result<Vec<Varying>> {
    let declarations = types.declarations;
    let is_input = word(variable, 0) == Some(class::INPUT);
    let own = whole(variable);
    let mut ty = content_of(variable);
    if let Some(array) =
        ty.filter(|it| matches!(opcode(*it), op::TYPE_ARRAY | op::TYPE_RUNTIME_ARRAY))
        && is_for_each_vertex(own, array, model, is_input, declarations)
    {
        ty = follow(array, 0);
    }
    let faces_host = model == if is_input { model::VERTEX } else { model::FRAGMENT };
    let fit = if faces_host { Fit::Converted } else { Fit::Exact };
    let name = declarations.name(own)?;
    let mut reader = Reader { types, own, fit, next_location: None, found: Vec::new() };
    reader.add(ty, own, name, 0)?;
    Ok(reader.found)
}

/// Whether the variable's outermost array is over vertices or primitives, and no part of its type.
fn is_for_each_vertex(
    variable: Target,
    array: Node<'_>,
    model: u32,
    is_input: bool,
    declarations: &Declarations<'_>,
) -> bool {
    let first_member = follow(array, 0).map(|block| (block.id(), Some(0)));
    let has = |it| [variable].into_iter().chain(first_member).any(|on| declarations.has(on, it));
    match model {
        _ if has(decoration::PATCH) || has(decoration::PER_TASK) => false,
        model::TESSELLATION_CONTROL => true,
        model::TESSELLATION_EVALUATION | model::GEOMETRY => is_input,
        model::FRAGMENT => has(decoration::PER_VERTEX),
        _ => model::MESHES.contains(&model) && !is_input,
    }
}

struct Reader<'t, 'd, 'a> {
    types: &'t mut Types<'d, 'a>,
    /// The variable, whose decorations hold for each member.
    own: Target,
    fit: Fit,
    /// A member with no location of its own follows the one before.
    next_location: Option<u32>,
    found: Vec<Varying>,
}

impl<'a> Reader<'_, '_, 'a> {
    fn add(
        &mut self,
        ty: Option<Node<'a>>,
        target: Target,
        name: Option<String>,
        depth: u64,
    ) -> Result<()> {
        limits::check("levels of nesting in a type", depth, limits::SYNTAX_DEPTH)?;
        let declarations = self.types.declarations;
        declarations.count_copy(size_of::<Varying>() + name.as_ref().map_or(0, String::len))?;
        if declarations.has(target, decoration::BUILT_IN) {
            return Ok(());
        }
        self.next_location =
            declarations.value(target, decoration::LOCATION).or(self.next_location);
        if let Some(block) = ty.filter(|it| opcode(*it) == op::TYPE_STRUCT) {
            for (member_type, index) in targets(block).zip(0..) {
                let member = (block.id(), Some(index));
                let member_name = declarations.name(member)?.map(|member| match &name {
                    Some(name) => format!("{name}.{member}"),
                    None => member,
                });
                self.add(member_type, member, member_name, depth + 1)?;
            }
            return Ok(());
        }

        let own = self.own;
        let value = |it| declarations.value(target, it).or(declarations.value(own, it));
        let place = match self.next_location {
            Some(location) => Place::Location {
                location,
                component: value(decoration::COMPONENT).unwrap_or(0),
                index: value(decoration::INDEX).unwrap_or(0),
            },
            None => Place::Unassigned { name: name.clone().unwrap_or_default() },
        };
        let mut varying = Varying::new(place, self.types.read(ty)?, self.fit);
        varying.name = name;
        varying.per_patch = value(decoration::PATCH).is_some();
        varying.qualifiers = qualifiers(value);
        self.found.push(varying);
        let taken = self.locations(ty, depth)?;
        self.next_location = self.next_location.map(|location| location.saturating_add(taken));
        Ok(())
    }

    /// How many locations a type takes.
    fn locations(&self, ty: Option<Node<'_>>, depth: u64) -> Result<u32> {
        limits::check("levels of nesting in a type", depth, limits::SYNTAX_DEPTH)?;
        self.types.declarations.count_copy(size_of::<Varying>())?;
        let Some(ty) = ty else { return Ok(1) };
        let each = || self.locations(follow(ty, 0), depth + 1);
        Ok(match opcode(ty) {
            op::TYPE_VECTOR => {
                let is_wide = follow(ty, 0).and_then(|scalar| word(scalar, 0)) == Some(64);
                if is_wide && word(ty, 1) > Some(2) { 2 } else { 1 }
            }
            op::TYPE_MATRIX => each()?.saturating_mul(word(ty, 1).unwrap_or(1)),
            op::TYPE_ARRAY => {
                let length = self.types.array_length(ty).by_default().unwrap_or(1);
                each()?.saturating_mul(length as u32)
            }
            op::TYPE_STRUCT => {
                let mut sum = 0u32;
                for member in targets(ty) {
                    sum = sum.saturating_add(self.locations(member, depth + 1)?);
                }
                sum
            }
            _ => 1,
        })
    }
}

/// Precision, invariance and interpolation need not match between stages, and are left out.
fn qualifiers(value: impl Fn(u32) -> Option<u32>) -> Vec<String> {
    let mut all = Vec::new();
    all.extend(value(decoration::PER_PRIMITIVE).map(|_| "per primitive".to_owned()));
    all.extend(value(decoration::STREAM).filter(|&it| it != 0).map(|it| format!("stream {it}")));
    // Only an output with an offset is captured.
    if let (Some(offset), Some(buffer)) = (value(decoration::OFFSET), value(decoration::XFB_BUFFER))
    {
        all.extend([format!("xfb_buffer {buffer}"), format!("xfb_offset {offset}")]);
        all.extend(value(decoration::XFB_STRIDE).map(|stride| format!("xfb_stride {stride}")));
    }
    all
}
