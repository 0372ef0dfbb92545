//! The limits that irmod judges, each with the least that Vulkan allows. Those numbers are in the
//! specification's "Required Limits", and not in the registry.

use super::registry::{self, Name};
use super::support::Support;
use crate::interface::ResourceKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Limit {
    pub name: Name,
    /// Which of its numbers is meant, if it has one for each axis.
    pub axis: Option<usize>,
    /// What it counts, as in "256 bytes of push constants".
    pub unit: &'static str,
    /// The least that a device may have.
    least: u64,
    /// The same from Vulkan 1.4 on.
    least_in_1_4: u64,
    /// What applies in its place if the host makes its descriptor sets with `UPDATE_AFTER_BIND`.
    pub after_bind: Option<Name>,
}

const fn limit(name: Name, unit: &'static str, least: u64) -> Limit {
    Limit { name, axis: None, unit, least, least_in_1_4: least, after_bind: None }
}

impl Limit {
    /// The least that a device with these versions and extensions may have.
    pub fn required_of(self, support: &Support) -> u64 {
        if support.names.contains("VK_VERSION_1_4") { self.least_in_1_4 } else { self.least }
    }

    /// Its name, with the axis as an index.
    pub fn spelled(self) -> String {
        // In a profile, only its struct tells such a limit from the one of the later extension.
        let place = registry::place(self.name).filter(|_| self.name.ends_with("NV"));
        let name = place.unwrap_or(self.name);
        match self.axis {
            Some(axis) => format!("{name}[{axis}]"),
            None => name.to_owned(),
        }
    }

    const fn in_1_4(self, least_in_1_4: u64) -> Self {
        Self { least_in_1_4, ..self }
    }

    const fn after_bind(self, name: Name) -> Self {
        Self { after_bind: Some(name), ..self }
    }
}

pub(super) const DESCRIPTOR_SETS: Limit =
    limit("maxBoundDescriptorSets", "descriptor sets", 4).in_1_4(7);
pub(super) const PUSH_CONSTANTS: Limit =
    limit("maxPushConstantsSize", "bytes of push constants", 128).in_1_4(256);
pub(super) const UNIFORM_RANGE: Limit =
    limit("maxUniformBufferRange", "bytes in a uniform block", 16384).in_1_4(65536);
pub(super) const VERTEX_ATTRIBUTES: Limit =
    limit("maxVertexInputAttributes", "vertex attributes", 16);
pub(super) const FRAGMENT_OUTPUTS: Limit =
    limit("maxFragmentOutputAttachments", "color attachments", 4);
pub(super) const PATCH_SIZE: Limit = limit("maxTessellationPatchSize", "vertices in a patch", 32);
pub(super) const GEOMETRY_INVOCATIONS: Limit =
    limit("maxGeometryShaderInvocations", "geometry invocations", 32);
pub(super) const GEOMETRY_VERTICES: Limit =
    limit("maxGeometryOutputVertices", "output vertices", 256);
pub(super) const MESH_VERTICES: Limit = limit("maxMeshOutputVertices", "output vertices", 256);
pub(super) const MESH_PRIMITIVES: Limit =
    limit("maxMeshOutputPrimitives", "output primitives", 256);
pub(super) const MESH_VERTICES_NV: Limit = limit("maxMeshOutputVerticesNV", "output vertices", 256);
pub(super) const MESH_PRIMITIVES_NV: Limit =
    limit("maxMeshOutputPrimitivesNV", "output primitives", 256);

const SAMPLERS: Limit = limit("maxPerStageDescriptorSamplers", "samplers", 16)
    .after_bind("maxPerStageDescriptorUpdateAfterBindSamplers");
const UNIFORM_BUFFERS: Limit = limit("maxPerStageDescriptorUniformBuffers", "uniform buffers", 12)
    .in_1_4(15)
    .after_bind("maxPerStageDescriptorUpdateAfterBindUniformBuffers");
const STORAGE_BUFFERS: Limit = limit("maxPerStageDescriptorStorageBuffers", "storage buffers", 4)
    .after_bind("maxPerStageDescriptorUpdateAfterBindStorageBuffers");
const SAMPLED_IMAGES: Limit = limit("maxPerStageDescriptorSampledImages", "sampled images", 16)
    .after_bind("maxPerStageDescriptorUpdateAfterBindSampledImages");
const STORAGE_IMAGES: Limit = limit("maxPerStageDescriptorStorageImages", "storage images", 4)
    .after_bind("maxPerStageDescriptorUpdateAfterBindStorageImages");
const INPUT_ATTACHMENTS: Limit =
    limit("maxPerStageDescriptorInputAttachments", "input attachments", 4)
        .after_bind("maxPerStageDescriptorUpdateAfterBindInputAttachments");

/// The limits that a descriptor counts against.
pub(super) fn of_descriptors(kind: ResourceKind) -> &'static [Limit] {
    match kind {
        ResourceKind::UniformBuffer => &[UNIFORM_BUFFERS],
        ResourceKind::StorageBuffer => &[STORAGE_BUFFERS],
        ResourceKind::Sampler => &[SAMPLERS],
        ResourceKind::CombinedImageSampler => &[SAMPLERS, SAMPLED_IMAGES],
        ResourceKind::SampledImage | ResourceKind::UniformTexelBuffer => &[SAMPLED_IMAGES],
        ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer => &[STORAGE_IMAGES],
        ResourceKind::InputAttachment => &[INPUT_ATTACHMENTS],
        _ => &[],
    }
}

pub(super) struct WorkgroupLimits {
    pub size: [Limit; 3],
    pub invocations: Limit,
    pub memory: Limit,
}

/// Those of a stage, by its name in an interface.
pub(super) fn workgroup(stage: &str) -> Option<WorkgroupLimits> {
    const THREADS: &str = "invocations in a workgroup";
    const MEMORY: &str = "bytes of workgroup memory";
    Some(match stage {
        "compute" => WorkgroupLimits {
            size: sides("maxComputeWorkGroupSize", [128, 128, 64], [256, 256, 64]),
            invocations: limit("maxComputeWorkGroupInvocations", THREADS, 128).in_1_4(256),
            memory: limit("maxComputeSharedMemorySize", MEMORY, 16384),
        },
        "task" => WorkgroupLimits {
            size: sides("maxTaskWorkGroupSize", [128; 3], [128; 3]),
            invocations: limit("maxTaskWorkGroupInvocations", THREADS, 128),
            memory: limit("maxTaskSharedMemorySize", MEMORY, 32768),
        },
        "mesh" => WorkgroupLimits {
            size: sides("maxMeshWorkGroupSize", [128; 3], [128; 3]),
            invocations: limit("maxMeshWorkGroupInvocations", THREADS, 128),
            memory: limit("maxMeshSharedMemorySize", MEMORY, 28672),
        },
        "task (NV)" => WorkgroupLimits {
            size: sides("maxTaskWorkGroupSizeNV", [32, 1, 1], [32, 1, 1]),
            invocations: limit("maxTaskWorkGroupInvocationsNV", THREADS, 32),
            memory: limit("maxTaskTotalMemorySize", MEMORY, 16384),
        },
        "mesh (NV)" => WorkgroupLimits {
            size: sides("maxMeshWorkGroupSizeNV", [32, 1, 1], [32, 1, 1]),
            invocations: limit("maxMeshWorkGroupInvocationsNV", THREADS, 32),
            memory: limit("maxMeshTotalMemorySize", MEMORY, 16384),
        },
        _ => return None,
    })
}

fn sides(name: Name, least: [u64; 3], least_in_1_4: [u64; 3]) -> [Limit; 3] {
    const UNITS: [&str; 3] = ["invocations along x", "invocations along y", "invocations along z"];
    let side = |axis: usize| limit(name, UNITS[axis], least[axis]).in_1_4(least_in_1_4[axis]);
    [0, 1, 2].map(|axis| Limit { axis: Some(axis), ..side(axis) })
}
