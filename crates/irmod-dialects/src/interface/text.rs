//! An interface as text for people.

use std::fmt::{self, Formatter};

use irmod_core::error::plain;

use super::entry_point::{EntryPoint, SpecializationConstant, Varying};
use super::links::Link;
use super::place::Place;
use super::resource::{Resource, ResourceKind};
use super::subobject::Subobject;
use super::types::{Length, Member, Struct, Type};

pub(super) fn write(
    f: &mut Formatter<'_>,
    entry_points: &[EntryPoint],
    structs: &[Struct],
    [imports, exports]: [&[Link]; 2],
) -> fmt::Result {
    for entry_point in entry_points {
        writeln!(f, "entry point {} ({})", plain(&entry_point.name), entry_point.stage)?;
        write_entry_point(f, entry_point, structs)?;
    }
    for (index, declaration) in structs.iter().enumerate() {
        writeln!(f, "struct {}", plain(&Type::Struct { index }.spell(structs)))?;
        for (position, member) in declaration.members.iter().enumerate() {
            let place = match member.offset {
                Some(offset) => format!("offset {offset}"),
                None => format!("member {position}"),
            };
            row(f, &place, member.name.as_deref(), &member_details(member, structs))?;
        }
    }
    for (heading, links) in [("imports", imports), ("exports", exports)] {
        if !links.is_empty() {
            writeln!(f, "{heading}")?;
        }
        for link in links {
            match &link.source_name {
                Some(name) => writeln!(f, "  {} ({})", plain(name), plain(&link.name))?,
                None => writeln!(f, "  {}", plain(&link.name))?,
            }
        }
    }
    Ok(())
}

pub(super) fn write_subobjects(f: &mut Formatter<'_>, subobjects: &[Subobject]) -> fmt::Result {
    if !subobjects.is_empty() {
        writeln!(f, "subobjects")?;
    }
    for Subobject { name, kind, value, applies_to } in subobjects {
        let mut details = vec![value.clone()];
        if !applies_to.is_empty() {
            details.push(format!("for {}", applies_to.join(", ")));
        }
        row(f, &kind.to_string(), Some(name), &details)?;
    }
    Ok(())
}

fn write_entry_point(f: &mut Formatter<'_>, entry: &EntryPoint, structs: &[Struct]) -> fmt::Result {
    if let Some([x, y, z]) = &entry.workgroup_size {
        row(f, "workgroup size", None, &[format!("{x}, {y}, {z}")])?;
    }
    for setting in &entry.settings {
        row(f, setting.name, None, std::slice::from_ref(&setting.value))?;
    }
    for resource in entry.resources.iter().chain(&entry.push_constants) {
        let details = resource_details(resource, structs);
        row(f, &resource.place.to_string(), resource.name.as_deref(), &details)?;
    }
    for SpecializationConstant { name, id, ty, default, used } in &entry.specialization_constants {
        let mut details = vec![format!("{ty} = {default}")];
        details.extend(flags([(!used, "unused")]));
        row(f, &format!("constant #{id}"), name.as_deref(), &details)?;
    }
    for (direction, varyings) in [("in", &entry.inputs), ("out", &entry.outputs)] {
        for Varying { name, place, ty, per_patch, used, qualifiers, .. } in varyings {
            let mut details = vec![ty.spell(structs)];
            details.extend(qualifiers.iter().cloned());
            details.extend(flags([(*per_patch, "per patch"), (!used, "unused")]));
            row(f, &format!("{direction} {place}"), name.as_deref(), &details)?;
        }
    }
    for payload in &entry.payloads {
        row(f, payload.role, None, &[payload.ty.spell(structs)])?;
    }
    Ok(())
}

fn row(f: &mut Formatter<'_>, place: &str, name: Option<&str>, details: &[String]) -> fmt::Result {
    let name = name.map(|name| format!("{name}: ")).unwrap_or_default();
    writeln!(f, "  {}", plain(&format!("{place:<21} {name}{}", details.join(", "))))
}

fn flags<const N: usize>(all: [(bool, &str); N]) -> impl Iterator<Item = String> {
    all.into_iter().filter(|&(is_set, _)| is_set).map(|(_, word)| word.to_owned())
}

fn resource_details(resource: &Resource, structs: &[Struct]) -> Vec<String> {
    let mut details = Vec::new();
    let place_says_it = matches!(resource.place, Place::PushConstants | Place::ShaderRecord);
    if !(place_says_it && resource.kind == ResourceKind::Constants) {
        details.push(resource.kind.to_string());
    }
    if resource.count != Length::Fixed(1) {
        details.push(format!("count {}", resource.count));
    }
    details.extend(resource.image.iter().map(ToString::to_string));
    if let Some(layout) = &resource.layout {
        details.push(layout.spell(structs));
        details.extend(spacing(layout));
    }
    details.extend(resource.size.map(|size| format!("{size} bytes")));
    details.extend(flags([
        (resource.compares == Some(true), "comparison"),
        (resource.writable, "writable"),
        (resource.counter, "with a counter"),
        (resource.stripped, "reflection stripped"),
        (!resource.used, "unused"),
    ]));
    details
}

fn member_details(member: &Member, structs: &[Struct]) -> Vec<String> {
    let mut details = vec![member.ty.spell(structs)];
    details.extend(spacing(&member.ty));
    details
}

/// The strides of arrays from the outermost, and then the order and stride of a matrix.
fn spacing(mut ty: &Type) -> Vec<String> {
    let mut details = Vec::new();
    while let Type::Array { element, stride, .. } = ty {
        details.extend(stride.map(|stride| format!("stride {stride}")));
        ty = element;
    }
    if let Type::Matrix { order, stride, .. } = ty {
        details.extend(order.map(|order| order.to_string()));
        details.extend(stride.map(|stride| format!("matrix stride {stride}")));
    }
    details
}
