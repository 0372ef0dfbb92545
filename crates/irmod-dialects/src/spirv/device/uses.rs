//! The features that a module needs for what it does, where its capabilities do not tell. The rules
//! are those of the Vulkan specification's "Runtime SPIR-V Validation".

use std::collections::{BTreeMap, BTreeSet};

use super::code::{Code, Instruction};
use super::demand::{Demand, What};
use super::registry::{self, Names};
use super::{blocks, stores};
use crate::interface::Interface;
use crate::spirv::binary::{OP_ENTRY_POINT, OP_TYPE_INT};
use crate::spirv::interface::numbers::op;
use crate::spirv::interface::workgroup_memory::WORKGROUP_CLASS;

const OP_ATOMIC_STORE: u32 = 228;
const OP_FMA: u32 = 4427;
const OP_GROUP_ROTATE: u32 = 4431;
const OP_READ_CLOCK: u32 = 5056;
const OP_ATOMIC_FLOAT_MIN: u32 = 5614;
const OP_ATOMIC_FLOAT_MAX: u32 = 5615;
const OP_ATOMIC_FLOAT_ADD: u32 = 6035;

const INTERPOLATION_FUNCTION: u32 = 52;

// Execution modes.
const POINT_MODE: u64 = 10;
const ISOLINES: u64 = 25;
const LOCAL_SIZE_ID: u64 = 38;
const FLOAT_CONTROLS: [(u64, &str); 5] = [
    (4459, "DenormPreserve"),
    (4460, "DenormFlushToZero"),
    (4461, "SignedZeroInfNanPreserve"),
    (4462, "RoundingModeRTE"),
    (4463, "RoundingModeRTZ"),
];

// Storage classes.
const UNIFORM: u64 = 2;
const WORKGROUP: u64 = WORKGROUP_CLASS as u64;
const IMAGE: u64 = 11;
const STORAGE_BUFFER: u64 = 12;
const PHYSICAL_STORAGE_BUFFER: u64 = 5349;

const DEVICE_SCOPE: u64 = 1;
const SUBGROUP_SCOPE: u64 = 3;

/// By execution model: a stage's name, its bit in a mask, and the feature that it needs.
const STAGES: [(u64, &str, Names, Names); 16] = [
    (0, "vertex", &["VK_SHADER_STAGE_VERTEX_BIT"], &[]),
    (1, "tessellation control", &["VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT"], TESSELLATION),
    (2, "tessellation evaluation", &["VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT"], TESSELLATION),
    (3, "geometry", &["VK_SHADER_STAGE_GEOMETRY_BIT"], &["geometryShader"]),
    (4, "fragment", &["VK_SHADER_STAGE_FRAGMENT_BIT"], &[]),
    (5, "compute", &["VK_SHADER_STAGE_COMPUTE_BIT"], &[]),
    (5267, "task", &["VK_SHADER_STAGE_TASK_BIT_EXT"], &[]),
    (5268, "mesh", &["VK_SHADER_STAGE_MESH_BIT_EXT"], &[]),
    (5313, "ray generation", &["VK_SHADER_STAGE_RAYGEN_BIT_KHR"], &[]),
    (5314, "intersection", &["VK_SHADER_STAGE_INTERSECTION_BIT_KHR"], &[]),
    (5315, "any-hit", &["VK_SHADER_STAGE_ANY_HIT_BIT_KHR"], &[]),
    (5316, "closest-hit", &["VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR"], &[]),
    (5317, "miss", &["VK_SHADER_STAGE_MISS_BIT_KHR"], &[]),
    (5318, "callable", &["VK_SHADER_STAGE_CALLABLE_BIT_KHR"], &[]),
    (5364, "task", &["VK_SHADER_STAGE_TASK_BIT_EXT"], &["taskShader"]),
    (5365, "mesh", &["VK_SHADER_STAGE_MESH_BIT_EXT"], &["meshShader"]),
];
const LAST_GRAPHICS_MODEL: u64 = 4;
const TESSELLATION: Names = &["tessellationShader"];

/// For each feature that is needed, the first use that needs it, in words.
#[derive(Default)]
struct Uses(BTreeMap<Names, String>);

/// Adds to a module's demands, but none for a feature that one of them already needs.
pub(super) fn add(code: &Code<'_>, interface: &Interface, demands: &mut Vec<Demand>) {
    let mut uses = Uses::default();
    let entries = code.all(|opcode| opcode == OP_ENTRY_POINT);
    let models: BTreeSet<_> = entries.filter_map(|entry| entry.literal(0)).collect();
    uses.add_stages(code, &models);
    for (feature, words) in interface.entry_points.iter().filter_map(stores::use_in) {
        uses.add(feature, words);
    }
    if code.declares(INTERPOLATION_FUNCTION) {
        uses.add(&["shaderSampleRateInterpolationFunctions"], "an interpolation function");
    }
    if models.iter().any(|&model| model > LAST_GRAPHICS_MODEL) && initializes_workgroup(code) {
        uses.add(&["shaderZeroInitializeWorkgroupMemory"], "initialized workgroup memory");
    }
    for instruction in code.all(|opcode| rule_for(opcode).is_some()) {
        if let Some(rule) = rule_for(instruction.opcode) {
            rule(&mut uses, instruction);
        }
    }
    for demand in demands.iter() {
        uses.0.remove(demand.suppliers);
    }
    let demand = |(suppliers, words)| Demand { what: What::Use(words), suppliers };
    demands.extend(uses.0.into_iter().map(demand));
    demands.extend(blocks::demands(interface));
}

fn initializes_workgroup(code: &Code<'_>) -> bool {
    let mut variables = code.globals(|opcode| opcode == op::VARIABLE);
    variables.any(|it| it.literal(0) == Some(WORKGROUP) && it.operand(1).is_some())
}

/// It gives None where the instruction needs nothing.
type Rule = fn(&mut Uses, Instruction<'_>) -> Option<()>;

fn rule_for(opcode: u32) -> Option<Rule> {
    Some(match opcode {
        op::EXECUTION_MODE | op::EXECUTION_MODE_ID => Uses::add_mode,
        227..=242 | OP_ATOMIC_FLOAT_MIN | OP_ATOMIC_FLOAT_MAX | OP_ATOMIC_FLOAT_ADD => {
            Uses::add_atomic
        }
        OP_READ_CLOCK => Uses::add_clock,
        OP_FMA => Uses::add_fma,
        _ if is_subgroup_op(opcode) => Uses::add_subgroup_op,
        _ => return None,
    })
}

/// The ops whose names start with `OpGroupNonUniform`.
fn is_subgroup_op(opcode: u32) -> bool {
    matches!(opcode, 333..=364 | OP_GROUP_ROTATE | 5296) || is_quad_op(opcode)
}

fn is_quad_op(opcode: u32) -> bool {
    matches!(opcode, 365 | 366 | 5110 | 5111)
}

impl Uses {
    fn add(&mut self, suppliers: Names, words: impl ToString) {
        self.0.entry(suppliers).or_insert_with(|| words.to_string());
    }

    fn add_stages(&mut self, code: &Code<'_>, models: &BTreeSet<u64>) {
        for &(model, stage, bit, feature) in STAGES.iter().filter(|it| models.contains(&it.0)) {
            if !feature.is_empty() {
                self.add(feature, format_args!("a {stage} shader"));
            }
            // Every device with subgroups has them in compute shaders.
            if stage == "compute" || !code.has(is_subgroup_op) {
                continue;
            }
            code.visit_stage(model, |instruction| {
                if is_subgroup_op(instruction.opcode) {
                    self.add(bit, format_args!("a subgroup operation in the {stage} stage"));
                }
                if is_quad_op(instruction.opcode) && stage != "fragment" {
                    let words = "a quad operation outside the fragment and compute stages";
                    self.add(&["subgroupQuadOperationsInAllStages"], words);
                }
            });
        }
    }

    fn add_mode(&mut self, instruction: Instruction<'_>) -> Option<()> {
        let mode = instruction.literal(1)?;
        match mode {
            POINT_MODE => self.add(&["tessellationPointMode"], "the execution mode `PointMode`"),
            ISOLINES => self.add(&["tessellationIsolines"], "the execution mode `Isolines`"),
            LOCAL_SIZE_ID => self.add(&["maintenance4"], "the execution mode `LocalSizeId`"),
            _ => {}
        }
        let (_, name) = FLOAT_CONTROLS.iter().find(|control| control.0 == mode)?;
        let width = instruction.literal(2)?;
        let property = registry::member(&format!("shader{name}Float{width}"))?;
        self.add(property, format_args!("the execution mode `{name}` for {width}-bit floats"));
        Some(())
    }

    fn add_atomic(&mut self, atomic: Instruction<'_>) -> Option<()> {
        let value = if atomic.opcode == OP_ATOMIC_STORE { atomic.follow(3)? } else { atomic };
        let ty = value.ty()?;
        let (sort, noun, width) = match (ty.opcode, ty.literal(0)?) {
            (OP_TYPE_INT, 64) => ("Int", "integer", 64),
            (op::TYPE_FLOAT, width) => ("Float", "float", width),
            _ => return None,
        };
        let (place, place_in_words) = match atomic.follow(0)?.ty()?.literal(0)? {
            UNIFORM | STORAGE_BUFFER | PHYSICAL_STORAGE_BUFFER => ("Buffer", "a buffer"),
            WORKGROUP => ("Shared", "workgroup memory"),
            IMAGE => ("Image", "an image"),
            _ => return None,
        };
        let (operation, verb) = match atomic.opcode {
            OP_ATOMIC_FLOAT_ADD => ("AtomicAdd", "addition"),
            OP_ATOMIC_FLOAT_MIN | OP_ATOMIC_FLOAT_MAX => ("AtomicMinMax", "minimum or maximum"),
            _ => ("Atomics", "operation"),
        };
        let feature = registry::member(&format!("shader{place}{sort}{width}{operation}"));
        let words = format_args!("an atomic {verb} on a {width}-bit {noun} in {place_in_words}");
        self.add(feature.unwrap_or_default(), words);
        Some(())
    }

    fn add_clock(&mut self, read: Instruction<'_>) -> Option<()> {
        match read.follow(0).filter(|scope| scope.opcode == op::CONSTANT)?.literal(0)? {
            DEVICE_SCOPE => self.add(&["shaderDeviceClock"], "reading the device's clock"),
            SUBGROUP_SCOPE => self.add(&["shaderSubgroupClock"], "reading the subgroup's clock"),
            _ => {}
        }
        Some(())
    }

    fn add_fma(&mut self, fma: Instruction<'_>) -> Option<()> {
        let width = scalar_of(fma.ty()?)?.literal(0)?;
        let feature = registry::member(&format!("shaderFmaFloat{width}"))?;
        self.add(feature, format_args!("`OpFmaKHR` on {width}-bit floats"));
        Some(())
    }

    fn add_subgroup_op(&mut self, group_op: Instruction<'_>) -> Option<()> {
        if group_op.opcode == OP_GROUP_ROTATE && group_op.operand(3).is_some() {
            self.add(&["shaderSubgroupRotateClustered"], "a subgroup rotation in clusters");
        }
        // A vote has a boolean result, whatever it compares.
        let values = [Some(group_op), group_op.follow(1)].into_iter().flatten();
        for scalar in values.filter_map(|value| scalar_of(value.ty()?)) {
            let ty = (scalar.opcode, scalar.literal(0));
            if matches!(ty, (OP_TYPE_INT, Some(8 | 16 | 64)) | (op::TYPE_FLOAT, Some(16))) {
                let words = "a subgroup operation on 8-bit, 16-bit or 64-bit values";
                self.add(&["shaderSubgroupExtendedTypes"], words);
            }
        }
        Some(())
    }
}

fn scalar_of(ty: Instruction<'_>) -> Option<Instruction<'_>> {
    if ty.opcode == op::TYPE_VECTOR { ty.follow(0) } else { Some(ty) }
}
