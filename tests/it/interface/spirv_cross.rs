//! A SPIR-V interface against `spirv-cross --reflect`. Each side becomes a sorted list of facts.

use irmod::Registry;
use irmod::dialects::interface::{
    Dimension, EntryPoint, Length, MatrixOrder, Place, Resource, ResourceKind, Scalar, ScalarClass,
    Struct, Type,
};
use serde_json::Value;

use super::tools::{output_of, spirv_modules};

/// How many pointers are followed, since a structure may point to itself.
const POINTERS: u32 = 2;

fn list<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().map_or(&[], Vec::as_slice)
}

/// The lengths from the outermost, with 0 for unbounded and `?` for a specialized one.
fn their_lengths(item: &Value) -> String {
    let lengths = list(item, "array").iter().zip(list(item, "array_size_is_literal")).rev();
    lengths
        .map(
            |(length, is_literal)| {
                if is_literal == true { format!("[{length}]") } else { "[?]".into() }
            },
        )
        .collect()
}

fn their_type(all: &Value, item: &Value, pointers: u32) -> String {
    let name = item["type"].as_str().unwrap();
    let is_pointer = item["physical_pointer"] == true;
    if is_pointer && pointers == 0 {
        return "*".to_owned();
    }
    let Some(definition) = all["types"].get(name) else { return name.to_owned() };
    if is_pointer && list(definition, "members").is_empty() {
        // What is no structure is listed as one, under the name of its type.
        return definition["name"].as_str().unwrap().to_owned();
    }
    let member = |member: &Value| {
        let ty = their_type(all, member, pointers - u32::from(is_pointer));
        let [offset, stride, matrix] =
            ["offset", "array_stride", "matrix_stride"].map(|key| member[key].as_u64());
        let stride = stride.filter(|_| member.get("array").is_some());
        let is_row_major = member["row_major"] == true;
        format!("{offset:?} {ty}{} {stride:?} {matrix:?} {is_row_major}; ", their_lengths(member))
    };
    format!("{{{}}}", list(definition, "members").iter().map(member).collect::<String>())
}

fn theirs(all: &Value) -> Vec<String> {
    let mut facts = Vec::new();
    let kinds = "ubos ssbos textures separate_images separate_samplers images subpass_inputs \
        acceleration_structures push_constants";
    for kind in kinds.split(' ') {
        for item in list(all, kind) {
            let ty = their_type(all, item, POINTERS).replace("Shadow", "");
            let ty = ty.replace("accelerationStructureNV", "accelerationStructureEXT");
            let [set, binding, input] =
                ["set", "binding", "input_attachment_index"].map(|key| item[key].as_u64());
            let (count, format) = (their_lengths(item).replace("[1]", ""), item["format"].as_str());
            facts.push(format!("{kind} {set:?} {binding:?} {ty}{count} {format:?} {input:?}"));
        }
    }
    for kind in ["inputs", "outputs"] {
        for item in list(all, kind) {
            // Each member of a block is an input of its own here.
            let types = match all["types"].get(item["type"].as_str().unwrap()) {
                Some(block) => list(block, "members"),
                None => std::slice::from_ref(item),
            };
            facts.extend(types.iter().map(|it| format!("{kind} {}", it["type"].as_str().unwrap())));
            facts.extend(item["location"].as_u64().map(|location| format!("{kind} at {location}")));
        }
    }
    for item in list(all, "specialization_constants") {
        let default = item["default_value"].as_f64().map(|it| it as f32);
        let default = default.or(item["default_value"].as_bool().map(f32::from));
        facts.push(format!(
            "constant {} {} {default:?}",
            item["id"],
            item["type"].as_str().unwrap()
        ));
    }
    let entry = &all["entryPoints"][0];
    let sides =
        list(entry, "workgroup_size").iter().zip(list(entry, "workgroup_size_is_spec_constant_id"));
    for (axis, (size, is_id)) in sides.enumerate() {
        facts.push(format!("side {axis} {}{size}", if is_id == true { "#" } else { "" }));
    }
    facts
}

fn prefix(scalar: Scalar) -> String {
    let letter = match scalar.class {
        ScalarClass::Bool => "b",
        ScalarClass::Int => "i",
        ScalarClass::Uint => "u",
        _ => "f",
    };
    match (letter, scalar.bits) {
        ("f", 32) => String::new(),
        ("f", 64) => "d".to_owned(),
        (_, 32) => letter.to_owned(),
        (_, bits) => format!("{letter}{bits}"),
    }
}

fn in_brackets(length: &Length) -> String {
    match length {
        Length::Fixed(length) => format!("[{length}]"),
        Length::Specialized { .. } => "[?]".to_owned(),
        Length::Unbounded => "[0]".to_owned(),
    }
}

/// The element of an array at any depth, and the lengths.
fn without_arrays(mut ty: &Type) -> (&Type, String) {
    let mut lengths = String::new();
    while let Type::Array { element, length, .. } = ty {
        lengths += &in_brackets(length);
        ty = element;
    }
    (ty, lengths)
}

fn our_type(structs: &[Struct], ty: &Type, pointers: u32) -> String {
    match *without_arrays(ty).0 {
        Type::Scalar { scalar } => scalar.to_string().replace("half", "float16_t"),
        Type::Vector { scalar, components } => format!("{}vec{components}", prefix(scalar)),
        Type::Matrix { scalar, rows, columns, .. } if rows == columns => {
            format!("{}mat{rows}", prefix(scalar))
        }
        Type::Matrix { scalar, rows, columns, .. } => {
            format!("{}mat{columns}x{rows}", prefix(scalar))
        }
        Type::Pointer { .. } if pointers == 0 => "*".to_owned(),
        Type::Pointer { ref target, .. } => our_type(structs, target, pointers - 1),
        Type::Struct { index } => {
            let mut text = String::new();
            for member in &structs[index].members {
                let (element, lengths) = without_arrays(&member.ty);
                let stride = if let Type::Array { stride, .. } = member.ty { stride } else { None };
                let (matrix, is_row_major) = match *element {
                    Type::Matrix { stride, order, .. } => {
                        (stride, order == Some(MatrixOrder::RowMajor))
                    }
                    _ => (None, false),
                };
                let (offset, ty) = (member.offset, our_type(structs, element, pointers));
                text += &format!("{offset:?} {ty}{lengths} {stride:?} {matrix:?} {is_row_major}; ");
            }
            format!("{{{text}}}")
        }
        ref other => format!("{other:?}"),
    }
}

fn our_resource(structs: &[Struct], resource: &Resource) -> String {
    let (kind, word) = match resource.kind {
        ResourceKind::UniformBuffer => ("ubos", ""),
        ResourceKind::StorageBuffer => ("ssbos", ""),
        ResourceKind::Constants => ("push_constants", ""),
        ResourceKind::CombinedImageSampler => ("textures", "sampler"),
        ResourceKind::SampledImage => ("separate_images", "texture"),
        ResourceKind::UniformTexelBuffer => ("texels", "sampler"),
        ResourceKind::Sampler => ("separate_samplers", "sampler"),
        ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer => ("images", "image"),
        ResourceKind::InputAttachment => ("subpass_inputs", "subpass"),
        _ => ("acceleration_structures", "accelerationStructureEXT"),
    };
    let ty = match (&resource.layout, &resource.image) {
        (Some(layout), _) => our_type(structs, layout, POINTERS),
        (_, Some(image)) => {
            let dimension = match image.dimension {
                Dimension::One => "1D",
                Dimension::Two => "2D",
                Dimension::Three => "3D",
                Dimension::Cube => "Cube",
                Dimension::Buffer => "Buffer",
                _ => "Input",
            };
            let samples = if image.multisampled { "MS" } else { "" };
            let layers = if image.arrayed { "Array" } else { "" };
            format!("{}{word}{dimension}{samples}{layers}", prefix(image.scalar.unwrap()))
        }
        _ => word.to_owned(),
    };
    let (set, binding) = match resource.place {
        Place::Binding { set, binding } => (Some(set), Some(binding)),
        _ => (None, None),
    };
    let count = in_brackets(&resource.count).replace("[1]", "");
    let format = resource.image.as_ref().and_then(|image| image.format.as_deref());
    let input = resource.image.as_ref().and_then(|image| image.attachment);
    format!("{kind} {set:?} {binding:?} {ty}{count} {format:?} {input:?}")
}

/// The facts that both have, and the locations, of which spirv-cross has only the first of a block.
fn ours(entry: &EntryPoint, structs: &[Struct]) -> [Vec<String>; 2] {
    let resources = entry.resources.iter().chain(&entry.push_constants);
    let resources = resources.filter(|it| it.place != Place::ShaderRecord);
    let mut facts: Vec<_> = resources.map(|resource| our_resource(structs, resource)).collect();
    let mut locations = Vec::new();
    for (kind, varyings) in [("inputs", &entry.inputs), ("outputs", &entry.outputs)] {
        for varying in varyings {
            facts.push(format!("{kind} {}", our_type(structs, &varying.ty, 0)));
            if let Place::Location { location, .. } = varying.place {
                locations.push(format!("{kind} at {location}"));
            }
        }
    }
    for constant in &entry.specialization_constants {
        let default = constant.default.replace("true", "1").replace("false", "0");
        facts.push(format!(
            "constant {} {} {:?}",
            constant.id,
            constant.ty,
            default.parse::<f32>().ok()
        ));
    }
    for (axis, size) in entry.workgroup_size.iter().flatten().enumerate() {
        facts.push(format!("side {axis} {}", size.to_string().split(' ').next().unwrap()));
    }
    [facts, locations]
}

#[test]
#[ignore = "needs spirv-cross and glslang"]
fn the_interface_is_what_spirv_cross_reflects() {
    let registry = Registry::new();
    let (mut compared, mut refused, mut wrong) = (0, 0, Vec::new());
    for (name, file) in spirv_modules() {
        let interface = registry.interface(&registry.read(file.clone()).unwrap()).unwrap();
        let reflected = output_of("spirv-cross", &["--reflect"], &file);
        let Some(all) = reflected.and_then(|text| serde_json::from_str::<Value>(&text).ok()) else {
            refused += 1;
            continue;
        };
        let entry = &interface.entry_points[0];
        assert_eq!(all["entryPoints"][0]["name"], entry.name, "{name}");
        let [mut ours, locations] = ours(entry, &interface.structs);
        let mut theirs = theirs(&all);
        theirs.retain(|fact| !locations.contains(fact));
        for fact in theirs.iter_mut().filter(|fact| fact.contains("Buffer ")) {
            // Vulkan has one kind of descriptor for both.
            *fact = fact.replace("textures", "texels").replace("separate_images", "texels");
        }
        // It has a size only for compute shaders.
        ours.retain(|fact| entry.stage == "compute" || !fact.starts_with("side "));
        for facts in [&mut ours, &mut theirs] {
            facts.sort();
        }
        compared += 1;
        if ours != theirs {
            let only = |here: &[String], there: &[String]| {
                Vec::from_iter(here.iter().filter(|fact| !there.contains(fact)).cloned())
            };
            wrong.push(format!(
                "{name}\n  ours {:?}\n  theirs {:?}",
                only(&ours, &theirs),
                only(&theirs, &ours)
            ));
        }
    }
    println!("{compared} modules compared, and spirv-cross refused {refused}");
    assert!(compared >= 30 && wrong.is_empty(), "{}", wrong.join("\n"));
}
