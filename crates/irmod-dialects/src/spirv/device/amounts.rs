//! How much a module uses of each thing that a device limits.

use std::collections::BTreeMap;

use irmod_core::Result;
use irmod_core::requirements::OptionalFeature;

use super::code::Code;
use super::layout::{Alignment, Layout, Vectors};
use super::limits::{self, Limit};
use super::support::Support;
use crate::interface::{
    EntryPoint, Interface, Length, Place, Resource, ResourceKind, Type, Varying,
};
use crate::spirv::binary::OP_ENTRY_POINT;
use crate::spirv::interface::numbers::op;
use crate::spirv::interface::workgroup_memory::{WORKGROUP_CLASS, WorkgroupMemory};

/// With this capability, the blocks in workgroup memory overlap.
const EXPLICIT_WORKGROUP_LAYOUT: u32 = 4428;

/// An execution model, an execution mode, and the limit on the mode's number.
const MODE_LIMITS: [(u64, u64, Limit); 7] = [
    (1, 26, limits::PATCH_SIZE),
    (3, 0, limits::GEOMETRY_INVOCATIONS),
    (3, 26, limits::GEOMETRY_VERTICES),
    (5268, 26, limits::MESH_VERTICES_NV),
    (5268, 5270, limits::MESH_PRIMITIVES_NV),
    (5365, 26, limits::MESH_VERTICES),
    (5365, 5270, limits::MESH_PRIMITIVES),
];

/// How much of one thing is used. The two numbers differ where a driver has a say.
#[derive(Clone, Copy)]
pub(super) struct Amount {
    pub least: u64,
    /// None if irmod cannot tell.
    pub most: Option<u64>,
}

/// For each limit, the most that any entry point uses.
#[derive(Default)]
pub(super) struct Amounts(pub BTreeMap<Limit, Amount>);

impl Amounts {
    pub fn of(code: &Code<'_>, interface: &Interface) -> Result<Self> {
        let mut amounts = Self::default();
        let mut layout = Layout::new(&interface.structs, Alignment::Base, Vectors::Aligned);
        for entry in &interface.entry_points {
            amounts.add_workgroup(entry);
            amounts.add_descriptors(entry);
            amounts.add_blocks(entry, &mut layout);
            match entry.stage.as_str() {
                "vertex" => amounts.add_locations(limits::VERTEX_ATTRIBUTES, &entry.inputs),
                "fragment" => amounts.add_locations(limits::FRAGMENT_OUTPUTS, &entry.outputs),
                _ => {}
            }
        }
        amounts.add_modes(code);
        if interface.entry_points.iter().any(|entry| limits::workgroup(&entry.stage).is_some()) {
            amounts.add_workgroup_memory(code, interface)?;
        }
        Ok(amounts)
    }

    /// The limits of which a device needs more than Vulkan requires of one with this support.
    pub fn beyond(self, least: &Support) -> impl Iterator<Item = OptionalFeature> {
        self.0.into_iter().filter_map(|(limit, amount)| {
            let (required, unit) = (limit.required_of(least), limit.unit);
            let message = match amount.most {
                Some(most) if most <= required => return None,
                Some(most) => {
                    let padding = if amount.least < most { ", with padding," } else { "" };
                    let name = limit.spelled();
                    format!(
                        "{most} {unit}{padding} need {name} >= {most}; Vulkan promises {required}"
                    )
                }
                None => {
                    format!("irmod cannot tell how many {unit} count against {}", limit.spelled())
                }
            };
            Some(OptionalFeature {
                kind: "limit",
                name: limit.spelled(),
                supplied_by: vec![limit.name.to_owned()],
                at_least: amount.most,
                message,
            })
        })
    }

    /// `count` is None if irmod cannot tell.
    fn add(&mut self, limit: Limit, count: Option<u64>) {
        self.add_range(limit, Amount { least: count.unwrap_or(0), most: count });
    }

    fn add_range(&mut self, limit: Limit, new: Amount) {
        let amount = self.0.entry(limit).or_insert(new);
        amount.least = amount.least.max(new.least);
        amount.most = amount.most.zip(new.most).map(|(old, new)| old.max(new));
    }

    fn add_workgroup(&mut self, entry: &EntryPoint) {
        let (Some(size), Some(limits)) = (&entry.workgroup_size, limits::workgroup(&entry.stage))
        else {
            return;
        };
        let mut threads = Some(1u64);
        for (side, limit) in size.iter().map(Length::by_default).zip(limits.size) {
            self.add(limit, side);
            threads = threads.zip(side).map(|(threads, side)| threads.saturating_mul(side));
        }
        self.add(limits.invocations, threads);
    }

    fn add_descriptors(&mut self, entry: &EntryPoint) {
        // Variables may share a binding.
        let mut counts = BTreeMap::new();
        for resource in entry.resources.iter().filter(|resource| resource.used) {
            let Place::Binding { set, binding } = resource.place else { continue };
            self.add(limits::DESCRIPTOR_SETS, Some(u64::from(set) + 1));
            let count = match &resource.count {
                Length::Unbounded => Some(1),
                length => length.by_default(),
            };
            for &limit in limits::of_descriptors(resource.kind) {
                let known = counts.entry((limit, set, binding)).or_insert(count);
                *known = known.zip(count).map(|(known, count)| known.max(count));
            }
        }
        let mut totals = BTreeMap::new();
        for ((limit, ..), count) in counts {
            let total = totals.entry(limit).or_insert(Some(0u64));
            *total = total.zip(count).map(|(total, count)| total.saturating_add(count));
        }
        totals.into_iter().for_each(|(limit, total)| self.add(limit, total));
    }

    fn add_blocks(&mut self, entry: &EntryPoint, layout: &mut Layout<'_>) {
        let mut size = |block: &Resource| Some(layout.measure(block.layout.as_ref()?)?.size);
        for block in entry.push_constants.iter().filter(|block| block.used) {
            self.add(limits::PUSH_CONSTANTS, size(block));
        }
        for block in &entry.resources {
            if block.used && block.kind == ResourceKind::UniformBuffer {
                self.add(limits::UNIFORM_RANGE, size(block));
            }
        }
    }

    fn add_locations(&mut self, limit: Limit, varyings: &[Varying]) {
        for varying in varyings {
            if let Place::Location { location, .. } = varying.place {
                let count = locations(&varying.ty);
                self.add(limit, count.map(|count| count.saturating_add(location.into())));
            }
        }
    }

    fn add_modes(&mut self, code: &Code<'_>) {
        let entries = code.all(|opcode| opcode == OP_ENTRY_POINT);
        let models: BTreeMap<_, _> =
            entries.filter_map(|entry| Some((entry.follow(1)?.id, entry.literal(0)?))).collect();
        for mode in code.all(|opcode| opcode == op::EXECUTION_MODE) {
            let model = mode.follow(0).and_then(|function| models.get(&function.id).copied());
            let own = model.zip(mode.literal(1));
            if let Some(&(.., limit)) = MODE_LIMITS.iter().find(|it| Some((it.0, it.1)) == own) {
                self.add(limit, mode.literal(2));
            }
        }
    }

    /// A driver may pad the variables, but no more than the base alignment does.
    fn add_workgroup_memory(&mut self, code: &Code<'_>, interface: &Interface) -> Result<()> {
        let mut variables = code.globals(|it| it == op::VARIABLE || it == op::UNTYPED_VARIABLE);
        if !variables.any(|variable| variable.literal(0) == Some(WORKGROUP_CLASS.into())) {
            return Ok(());
        }
        let variables_overlap = code.declares(EXPLICIT_WORKGROUP_LAYOUT);
        let memory = WorkgroupMemory::of(code.module)?;
        let mut layout = Layout::new(&memory.structs, Alignment::Base, Vectors::Aligned);
        for (entry, types) in interface.entry_points.iter().zip(&memory.variables) {
            let Some(limits) = limits::workgroup(&entry.stage) else { continue };
            if variables_overlap {
                for ty in types {
                    self.add(limits.memory, layout.measure(ty).map(|it| it.size));
                }
                continue;
            }
            let measure = layout.measure_together(types);
            let least = measure.map_or(0, |it| it.packed);
            self.add_range(limits.memory, Amount { least, most: measure.map(|it| it.size) });
        }
        Ok(())
    }
}

/// How many locations a vertex attribute or a render target takes.
fn locations(ty: &Type) -> Option<u64> {
    let of_vector = |bits, components| if bits == 64 && components > 2 { 2 } else { 1 };
    match ty {
        Type::Scalar { .. } => Some(1),
        Type::Vector { scalar, components } => Some(of_vector(scalar.bits, *components)),
        Type::Matrix { scalar, rows, columns, .. } => {
            Some(of_vector(scalar.bits, *rows) * u64::from(*columns))
        }
        Type::Array { element, length, .. } => {
            Some(locations(element)?.saturating_mul(length.by_default()?))
        }
        _ => None,
    }
}
