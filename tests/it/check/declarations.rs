//! What a module's own version, extensions and capabilities allow it.

use super::{causes, check, dxil, spirv};
use crate::support::dxil::part;
use crate::support::fixture_bytes;

fn at(version: u32, body: &str) -> Vec<String> {
    causes(&spirv(version, body), "spirv@latest", None)
}

#[test]
fn a_value_must_be_in_the_version_of_its_own_module() {
    assert_eq!(at(102, "OpCapability 61"), ["version GroupNonUniform"]);
    assert_eq!(at(103, "OpCapability 61"), [""; 0]);
    let buffer_block = "OpCapability 1\n%v = OpTypeVoid\nOpDecorate %v, 3";
    assert_eq!(at(103, buffer_block), [""; 0]);
    for target in [None, Some("vulkan1.2")] {
        let module = spirv(104, buffer_block);
        assert_eq!(causes(&module, "spirv@latest", target), ["version BufferBlock"]);
        assert_eq!(check(&module, "spirv@latest", target).oldest_release, None);
    }
}

#[test]
fn a_capability_is_not_supplied_by_one_that_it_implies() {
    let with = |extension| at(100, &format!("OpCapability 5255\nOpExtension \"{extension}\""));
    assert_eq!(with("SPV_EXT_shader_viewport_index_layer"), ["undeclared ShaderViewportMaskNV"]);
    assert_eq!(with("SPV_NV_viewport_array2"), [""; 0]);
}

#[test]
fn an_op_needs_a_capability_that_is_declared_or_implied() {
    assert_eq!(at(100, "OpKill"), ["undeclared OpKill"]);
    // Geometry implies Shader.
    assert_eq!(at(100, "OpCapability 2\nOpKill"), [""; 0]);
}

#[test]
fn an_extension_needs_its_own_version() {
    let mesh = "OpExtension \"SPV_EXT_mesh_shader\"";
    assert_eq!(at(103, mesh), ["version SPV_EXT_mesh_shader"]);
    assert_eq!(at(104, mesh), [""; 0]);
}

#[test]
fn a_scope_in_a_constant_is_judged_too() {
    let barrier = |scope| {
        format!(
            "%u = OpTypeInt 32, 0\n%scope = OpConstant {scope} : %u\n%none = OpConstant 0 : %u\n\
             OpMemoryBarrier %scope, %none"
        )
    };
    assert_eq!(at(100, &barrier(2)), [""; 0]);
    assert_eq!(at(100, &barrier(5)), ["version QueueFamily"]);
    assert_eq!(at(100, &barrier(77)), ["missing-enumerant"]);
    let model = "OpCapability 5345\nOpExtension \"SPV_KHR_vulkan_memory_model\"";
    assert_eq!(at(103, &format!("{model}\n{}", barrier(5))), [""; 0]);
}

#[test]
fn a_dxil_op_must_be_in_the_shader_model_of_its_own_module() {
    let mut file = fixture_bytes("dxil/instance.dxil");
    let profile = part(&file, b"DXIL").start;
    file[profile] = 0x67;
    for target in [None, Some("6.8")] {
        let causes = causes(&dxil(file.clone()), "dxil@latest", target);
        assert_eq!(causes, ["version StartInstanceLocation"]);
    }
}
