//! The features that a module needs for how its buffers are laid out.

use super::demand::{Demand, What};
use super::layout::{Alignment, Layout, Vectors};
use super::registry::Names;
use crate::interface::{Interface, ResourceKind, Type};

/// From the strictest layout: what the last of those that a block fits needs, in words and by name.
const LOOSER: [(&str, Names); 3] = [
    (
        "a vector that is not aligned to its size",
        &["VK_VERSION_1_1", "VK_KHR_relaxed_block_layout", "scalarBlockLayout"],
    ),
    ("a uniform block in the std430 layout", &["uniformBufferStandardLayout", "scalarBlockLayout"]),
    ("a block in the scalar layout", &["scalarBlockLayout"]),
];

pub(super) fn demands(interface: &Interface) -> Vec<Demand> {
    let layout = |alignment, vectors| Layout::new(&interface.structs, alignment, vectors);
    let both = |alignment| [Vectors::Aligned, Vectors::Relaxed].map(|it| layout(alignment, it));
    let (mut extended, mut base) = (both(Alignment::Extended), both(Alignment::Base));
    // An index in `LOOSER`, or None if every device takes the block.
    let mut looseness = |block: &Type, kind| {
        let fits = |layout: &mut Layout<'_>| layout.measure(block).is_none_or(|it| it.fits);
        let own = if kind == ResourceKind::UniformBuffer { &mut extended } else { &mut base };
        match own.each_mut().map(fits) {
            [true, _] => None,
            [_, true] => Some(0),
            _ if fits(&mut base[1]) => Some(1),
            _ => Some(2),
        }
    };

    let mut needed = [false; LOOSER.len()];
    let entries = interface.entry_points.iter();
    let resources = entries.flat_map(|entry| entry.resources.iter().chain(&entry.push_constants));
    let bound = resources.filter_map(|resource| Some((resource.layout.as_ref()?, resource.kind)));
    let members = interface.structs.iter().flat_map(|it| &it.members);
    let addressed = members.filter_map(|member| match &member.ty {
        Type::Pointer { target, .. } => Some((&**target, ResourceKind::StorageBuffer)),
        _ => None,
    });
    for index in bound.chain(addressed).filter_map(|(block, kind)| looseness(block, kind)) {
        needed[index] = true;
    }
    let demand =
        |(words, suppliers): (&str, _)| Demand { what: What::Use(words.into()), suppliers };
    LOOSER
        .into_iter()
        .zip(needed)
        .filter(|&(_, is_needed)| is_needed)
        .map(|it| demand(it.0))
        .collect()
}
