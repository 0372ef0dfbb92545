//! A DXIL interface against the metadata that `llvm-dis` prints.

use std::collections::{BTreeSet, HashMap};

use irmod::Registry;
use irmod::dialects::interface::{Interface, Length, Place, ResourceKind, Type};

use super::tools::{files, output_of};
use crate::support::dxil::{bitcode, part};

/// The members of each node, by `!3` or `!dx.resources`.
struct Metadata(HashMap<String, Vec<String>>);

impl Metadata {
    fn of(bitcode: &[u8]) -> Option<Self> {
        let text = output_of("llvm-dis-14", &["-o", "-"], bitcode)?;
        let node = |line: &str| {
            let (name, rest) = line.split_once(" = ").filter(|_| line.starts_with('!'))?;
            Some((name.to_owned(), members(rest.split_once('{')?.1.strip_suffix('}')?)))
        };
        Some(Self(text.lines().filter_map(node).collect()))
    }

    fn node(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    fn tagged(&self, name: &str, tag: i64) -> Option<&str> {
        self.node(name)
            .as_chunks()
            .0
            .iter()
            .find(|[own, _]| number(own) == tag)
            .map(|[_, it]| &it[..])
    }
}

/// Splits at the commas that are in no quotes or brackets.
fn members(text: &str) -> Vec<String> {
    let (mut depth, mut is_quoted) = (0, false);
    let is_separator = |letter| {
        match letter {
            '"' => is_quoted = !is_quoted,
            '(' | '[' | '{' | '<' if !is_quoted => depth += 1,
            ')' | ']' | '}' | '>' if !is_quoted => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0 && !is_quoted
    };
    text.split(is_separator).map(|member| member.trim().to_owned()).collect()
}

fn number(member: &str) -> i64 {
    member
        .rsplit(' ')
        .next()
        .unwrap()
        .replace("true", "1")
        .replace("false", "0")
        .parse()
        .unwrap_or(-2)
}

fn string(member: &str) -> &str {
    member.trim_matches(['!', '"'])
}

/// By `DXIL::ResourceKind`, from 1.
const SHAPES: &str = "1D,2D,2D multisampled,3D,cube,1D array,2D array,2D multisampled array,cube array,\
    buffer,raw buffer,structured buffer,,,tbuffer,acceleration structure,2D,2D array";

fn theirs(metadata: &Metadata) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    let lists = metadata.node("!dx.resources").first().map_or(&[][..], |it| metadata.node(it));
    for (letter, list) in ['t', 'u', 'b', 's'].into_iter().zip(lists) {
        for node in metadata.node(list).iter().map(|it| metadata.node(it)) {
            let [space, register, count, detail] = [3, 4, 5, 6].map(|it| number(&node[it]));
            let place = if register == -1 {
                "no fixed place".to_owned()
            } else {
                format!("{letter}{register}, space{space}")
            };
            let detail = match letter {
                'b' | 's' => detail.to_string(),
                _ => {
                    let shape = SHAPES.split(',').nth(detail as usize - 1).unwrap();
                    let stride = metadata.tagged(node.last().unwrap(), 1).map(number);
                    format!("{shape} {stride:?} {}", letter == 'u' && number(&node[8]) == 1)
                }
            };
            facts.insert(format!("{place}: {count} {detail}"));
        }
    }
    for entry in metadata.node("!dx.entryPoints").iter().map(|it| metadata.node(it)) {
        for element in metadata.node(&entry[2]).iter().flat_map(|it| metadata.node(it)) {
            let element = metadata.node(element);
            let ty = [
                "bool", "int16_t", "uint16_t", "int", "uint", "int64_t", "uint64_t", "half",
                "float", "double",
            ];
            let ty = ty[number(&element[2]) as usize - 1];
            for index in metadata.node(&element[4]).iter().filter(|_| number(&element[8]) != -1) {
                let semantic = string(&element[1]).to_uppercase();
                facts.insert(format!("{semantic}{} {ty} {}", number(index), number(&element[7])));
            }
        }
        let state = [9, 10].into_iter().find_map(|tag| metadata.tagged(&entry[4], tag));
        let threads = metadata.tagged(&entry[4], 4).or(state.map(|it| &metadata.node(it)[0][..]));
        facts.extend(threads.map(|it| {
            format!("{:?}", Vec::from_iter(metadata.node(it).iter().map(|it| number(it))))
        }));
    }
    facts
}

fn ours(interface: &Interface) -> BTreeSet<String> {
    let mut facts = BTreeSet::new();
    for entry in &interface.entry_points {
        for resource in entry.resources.iter().filter(|it| it.kind != ResourceKind::DescriptorHeap)
        {
            let count = if let Length::Fixed(count) = resource.count { count as i64 } else { -1 };
            let shape =
                resource.image.as_ref().map_or(resource.kind.to_string(), ToString::to_string);
            let shape = shape.split(" of ").next().unwrap().split(" in ").next().unwrap();
            let stride =
                if let Some(Type::Array { stride, .. }) = resource.layout { stride } else { None };
            let detail = match resource.kind {
                ResourceKind::ConstantBuffer => resource.size.unwrap().to_string(),
                ResourceKind::Sampler => u8::from(resource.compares.unwrap()).to_string(),
                _ => format!("{shape} {stride:?} {}", resource.counter),
            };
            facts.insert(format!("{}: {count} {detail}", resource.place));
        }
        for varying in entry.inputs.iter().chain(&entry.outputs) {
            assert!(matches!(varying.place, Place::Semantic { .. }));
            let (scalar, columns) = varying.ty.components().unwrap();
            facts.insert(format!("{} {scalar} {columns}", varying.place));
        }
        let sides = entry.workgroup_size.as_ref();
        facts.extend(
            sides.map(|it| format!("{:?}", it.each_ref().map(|it| it.by_default().unwrap()))),
        );
    }
    facts
}

/// Each member of each cbuffer has the name and the offset that the `STAT` part gives it.
fn check_members(interface: &Interface, metadata: &Metadata) -> usize {
    let fields: BTreeSet<_> = (metadata.0.keys())
        .filter_map(|node| {
            Some((string(metadata.tagged(node, 6)?), number(metadata.tagged(node, 3)?)))
        })
        .collect();
    let resources = interface.entry_points.iter().flat_map(|entry| &entry.resources);
    let cbuffers = resources.filter(|it| it.kind == ResourceKind::ConstantBuffer);
    let mut pending: Vec<_> = cbuffers.map(|it| it.layout.as_ref().unwrap()).collect();
    let mut checked = 0;
    while let Some(ty) = pending.pop() {
        match ty {
            Type::Array { element, .. } => pending.push(element),
            Type::Struct { index } => {
                for member in &interface.structs[*index].members {
                    let field = (member.name.as_deref().unwrap(), member.offset.unwrap().into());
                    assert!(fields.contains(&field), "{field:?}");
                    pending.push(&member.ty);
                    checked += 1;
                }
            }
            _ => {}
        }
    }
    checked
}

#[test]
#[ignore = "needs llvm-dis-14"]
fn the_interface_is_what_llvm_dis_prints() {
    let registry = Registry::new();
    let (mut compared, mut members, mut wrong) = (0, 0, Vec::new());
    for (name, file) in files("dxil") {
        let interface = registry.interface(&registry.read(file.clone()).unwrap()).unwrap();
        let Some(metadata) = Metadata::of(&file[bitcode(&file)]) else { continue };
        let (ours, theirs) = (ours(&interface), theirs(&metadata));
        if ours != theirs {
            wrong.push(format!(
                "{name}\n  ours {:?}\n  theirs {:?}",
                &ours - &theirs,
                &theirs - &ours
            ));
        }
        compared += 1;
        if file.windows(4).any(|tag| tag == b"STAT") {
            // The bitcode follows a header of 24 bytes.
            members += check_members(
                &interface,
                &Metadata::of(&file[part(&file, b"STAT")][24..]).unwrap(),
            );
        }
    }
    println!("{compared} containers, and {members} members of cbuffers");
    assert!(compared >= 15 && members >= 40 && wrong.is_empty(), "{}", wrong.join("\n"));
}
