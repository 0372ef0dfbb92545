//! Where `check` and `spirv-val` differ, and why. Any other difference fails the test.

use irmod::compat::check::{Cause, CauseKind};

/// What `spirv-val` made of a sample.
#[derive(Debug, PartialEq)]
pub enum Said {
    Allowed,
    Refused(String),
    /// It stopped for another reason.
    Nothing(String),
}

/// The kinds that no operand has: their values are in constants, or are the results of queries.
/// `spirv-val` does not hold those against the grammar, so there is nothing to compare.
pub const IN_CONSTANTS: [&str; 19] = [
    "ComponentType",
    "CooperativeMatrixLayout",
    "CooperativeMatrixUse",
    "CooperativeVectorMatrixLayout",
    "FragmentShadingRate",
    "GatherModes",
    "ImageChannelDataType",
    "ImageChannelOrder",
    "KernelEnqueueFlags",
    "KernelProfilingInfo",
    "MemorySemantics",
    "OverflowModes",
    "QuantizationModes",
    "RayFlags",
    "RayQueryCandidateIntersectionType",
    "RayQueryCommittedIntersectionType",
    "RayQueryIntersection",
    "Scope",
    "TensorClampMode",
];

/// Each needs a later version or an extension, though its capability does not.
const NEWER_THAN_THEIR_CAPABILITY: [&str; 3] = ["OpIsHelperInvocationEXT", "OpPtrDiff", "OpSizeOf"];

/// Each is valid only beside other instructions, which the sample lacks.
const NEED_COMPANY: [&str; 9] = [
    "OpAliasScopeDeclINTEL",
    "OpGraphARM",
    "OpGraphEndARM",
    "OpGraphEntryPointARM",
    "OpGraphInputARM",
    "OpGraphSetOutputARM",
    "OpGroupDecorate",
    "OpGroupMemberDecorate",
    "OpSourceContinued",
];

/// `name` is the op or value of the sample, and `causes` are irmod's.
pub fn reason(name: &str, said: &Said, causes: &[Cause]) -> Option<&'static str> {
    let only = |test: &dyn Fn(&Cause) -> bool| !causes.is_empty() && causes.iter().all(test);
    let is_about_extension = |it: &Cause| it.message.starts_with("the extension");
    let is_about_the_op = |it: &Cause| it.op.as_deref() == Some(name);
    let is_amd_group_op = name.starts_with("OpGroup") && name.ends_with("NonUniformAMD");
    Some(match said {
        Said::Allowed if !name.starts_with("SPV_") && only(&is_about_extension) => {
            "spirv-val judges an extension's version in a later pass, which is compared separately"
        }
        Said::Allowed
            if name.starts_with("GLSL.std.450") && only(&|it| it.kind == CauseKind::Undeclared) =>
        {
            "spirv-val asks for this capability in a later pass, with the instruction's types"
        }
        Said::Allowed
            if (NEWER_THAN_THEIR_CAPABILITY.contains(&name) || is_amd_group_op)
                && only(&is_about_the_op) =>
        {
            "spirv-val ignores the version and extensions of an op that has a capability"
        }
        Said::Nothing(_) if NEED_COMPANY.contains(&name) => {
            "spirv-val stops at the layout, before it judges the op"
        }
        Said::Nothing(message) if message.contains("Unhandled operand type") => {
            "spirv-val 2026.4 cannot parse the parameter of `InitModeALTERA`"
        }
        Said::Nothing(message)
            if message.contains("defined more than once")
                && causes.iter().any(|it| it.kind == CauseKind::Operands) =>
        {
            "both refuse an op that has lost its result, but spirv-val blames the id in that place"
        }
        _ => return None,
    })
}
