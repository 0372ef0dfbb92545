//! The interface of a DXIL container, from the metadata of its program.

pub(super) mod bindings;
mod layout;
mod properties;
mod reach;
mod resources;
mod signatures;
mod subobjects;

use foldhash::HashMap;
use irmod_core::{Module, Result, SymbolKind};
use layout::{Layouts, Packing};
use reach::Reach;

use super::bitstream::Stream;
use super::container::{self, CONTAINER, Container};
use super::import::Function;
use super::llvm::Program;
use super::records::ty;
use crate::dxil::node::Node;
use crate::interface::{
    EntryPoint, Interface, Payload, Place, Reflection, Resource, ResourceKind, Setting, Struct,
};

/// The parts with a copy of the program that has kept its names and annotations.
const DESCRIBED: [&[u8; 4]; 2] = [b"STAT", b"ILDB"];
const ROOT_SIGNATURE: &[u8; 4] = b"RTS0";
const FEATURES: &[u8; 4] = b"SFI0";

/// The features that a root signature has to allow, by their bits.
const HEAPS: [(u32, &str); 2] = [(25, "ResourceDescriptorHeap"), (26, "SamplerDescriptorHeap")];

// The members of an entry point's node.
const FUNCTION: usize = 0;
const SIGNATURES: usize = 2;
const PROPERTIES: usize = 4;

pub(super) struct DxilReflection;

impl Reflection for DxilReflection {
    fn interface(&self, module: &Module) -> Result<Interface> {
        let mut interface = Interface::of_symbols(module)?;
        let Some(file) = module.attachment(CONTAINER) else { return Ok(interface) };
        let container = Container::parse(file.bytes()?)?;
        let header = container.program()?;
        let stream = Stream::parse(header.bitcode)?;
        let program = Program::read(&stream)?;
        // A copy that cannot be read is as good as stripped.
        let copy = |tag| Stream::parse(container.part(tag)?.program().ok()?.bitcode).ok();
        let copy = DESCRIBED.into_iter().find_map(copy);
        let copy = copy.as_ref().and_then(|stream| Program::read(stream).ok());
        let described = match &copy {
            Some(copy) if !Layouts::new(&program)?.has_annotations() => copy,
            _ => &program,
        };

        let resources = resources::read(&program, described, &mut interface.structs)?;
        let is_library = container::stage_name(header.stage().into()) == container::LIBRARY;
        let mut reader = Reader {
            program: &program,
            resources,
            reach: is_library.then(|| Reach::new(&program)).transpose()?,
            layouts: Layouts::new(&program)?,
            structs: &mut interface.structs,
        };
        let nodes = Node::named(&program, "dx.entryPoints");
        let nodes: HashMap<_, _> = nodes.map(|node| (node.get(FUNCTION).value(), node)).collect();
        // An export of a library brings its resources into whatever calls it.
        for function in Function::all(&program, header.stage())? {
            if matches!(function.kind, SymbolKind::EntryPoint | SymbolKind::Export) {
                let mut entry = reader.entry_point(&function, nodes.get(&Some(function.id)))?;
                add_parts(&container, &mut entry);
                entry.sort();
                interface.entry_points.push(entry);
            }
        }
        interface.subobjects = subobjects::read(&container, &program)?;
        Ok(interface)
    }
}

struct Reader<'s, 'a> {
    program: &'a Program<'a>,
    resources: Vec<(Resource, Node<'a>)>,
    /// A program that is no library lists only what it uses.
    reach: Option<Reach<'a>>,
    layouts: Layouts<'a>,
    structs: &'s mut Vec<Struct>,
}

impl<'a> Reader<'_, 'a> {
    fn entry_point(
        &mut self,
        function: &Function<'_>,
        node: Option<&Node<'a>>,
    ) -> Result<EntryPoint> {
        let mut entry = EntryPoint {
            name: String::from_utf8_lossy(function.symbol).into_owned(),
            implicit: self.reach.is_none(),
            stage: stage_words(&function.stage),
            ..EntryPoint::default()
        };
        let mut functions = vec![function.id];
        if let Some(node) = node {
            signatures::add(node.get(SIGNATURES), &mut entry)?;
            properties::add(node.get(PROPERTIES), &mut entry)?;
            let hull_state = node.get(PROPERTIES).tagged(properties::HULL);
            functions.extend(hull_state.and_then(|state| state.get(0).value()));
            entry.payloads = self.payloads(function.id, &entry.stage)?;
        }
        entry.resources = self.resources_of(functions)?;
        Ok(entry)
    }

    fn resources_of(&self, functions: Vec<usize>) -> Result<Vec<Resource>> {
        let reached = self.reach.as_ref().map(|reach| reach.from(functions)).transpose()?;
        let mut found = Vec::new();
        for (resource, node) in &self.resources {
            let value = Vec::from_iter(node.get(resources::VARIABLE).value());
            let variables = reach::globals_in(self.program, None, value)?;
            // With no variable, nothing shows which function uses it.
            let is_used = reached.as_ref().is_none_or(|reached| {
                variables.is_empty() || variables.iter().any(|it| reached.contains(it))
            });
            if is_used {
                let name_len = resource.name.as_ref().map_or(0, String::len);
                self.program.count_copy(size_of::<Resource>() + name_len)?;
                found.push(resource.clone());
            }
        }
        Ok(found)
    }

    /// These are the parameters of a ray tracing shader.
    fn payloads(&mut self, function: usize, stage: &str) -> Result<Vec<Payload>> {
        let roles: &[_] = match stage {
            "callable" => &["incoming callable data"],
            _ => &["incoming ray payload", "hit attributes"],
        };
        let own_type = self.program.function(function).and_then(|it| it.fields.first().copied());
        let signature = own_type.and_then(|id| self.program.ty(self.layouts.innermost(id)));
        // They follow a flag and the result's type.
        let parameters =
            signature.filter(|it| it.code == ty::FUNCTION).and_then(|it| it.fields.get(2..));
        let mut payloads = Vec::new();
        for (&role, &parameter) in roles.iter().zip(parameters.unwrap_or_default()) {
            let target = self.layouts.innermost(parameter);
            let ty = self.layouts.read(target, None, Packing::Tight, self.structs)?.ty;
            payloads.push(Payload { role, ty });
        }
        Ok(payloads)
    }
}

/// What only the container's other parts say.
fn add_parts(container: &Container<'_>, entry: &mut EntryPoint) {
    if let Some(part) = container.part(ROOT_SIGNATURE) {
        let value = subobjects::short_hash(part.bytes);
        entry.settings.push(Setting { name: "root signature", value });
    }
    let features = container.part(FEATURES).and_then(|part| part.bytes.first_chunk().copied());
    let features = features.map_or(0, u32::from_le_bytes);
    for (_, name) in HEAPS.into_iter().filter(|(bit, _)| features >> bit & 1 == 1) {
        let place = Place::Unassigned { name: name.to_owned() };
        let heap = Resource::new(place, ResourceKind::DescriptorHeap);
        entry.resources.push(Resource { name: Some(name.to_owned()), ..heap });
    }
}

/// "closest hit" for `ClosestHit`.
fn stage_words(stage: &str) -> String {
    let mut words = String::new();
    for letter in stage.chars() {
        if letter.is_ascii_uppercase() && !words.is_empty() {
            words.push(' ');
        }
        words.push(letter.to_ascii_lowercase());
    }
    words
}
