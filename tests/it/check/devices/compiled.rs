//! Real shaders, a real driver's profile, and `spirv-val`'s view of block layouts.

use std::fs;

use irmod::compat::check::{Answer, Checker, Survey, Target};
use irmod::{Module, Registry};
use proptest::prelude::*;
use serde_json::{Value, json};
use snapbox::cmd::Command;

use super::{accepts, device, optional_features, report, verdict};
use crate::support::seeded;

const PRELUDE: &str = "#version 460
#extension GL_EXT_mesh_shader : enable
#extension GL_EXT_scalar_block_layout : enable
#extension GL_EXT_shader_atomic_float : enable
#extension GL_EXT_shader_atomic_int64 : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_shader_realtime_clock : enable
#extension GL_EXT_shader_subgroup_extended_types_int64 : enable
#extension GL_EXT_null_initializer : enable
#extension GL_KHR_shader_subgroup_quad : enable
#extension GL_KHR_shader_subgroup_vote : enable
";

/// Compiles for Vulkan 1.2. The source is the declarations, a `|`, and the body of `main`.
fn compile(stage: &str, source: &str) -> Module {
    let (declarations, body) = source.split_once('|').unwrap();
    let is_ext_mesh = stage == "mesh" && !source.contains("GL_NV_mesh_shader");
    let is_apt = |line: &&str| is_ext_mesh || !line.contains("mesh");
    let prelude = PRELUDE.lines().filter(is_apt).collect::<Vec<_>>().join("\n");
    let folder = tempfile::tempdir().unwrap();
    let name = format!("shader.{stage}");
    let text = format!("{prelude}\n{declarations}\nvoid main() {{ {body} }}\n");
    fs::write(folder.path().join(&name), text).unwrap();
    let arguments = ["--target-env", "vulkan1.2", "-o", "out.spv", &name];
    Command::new("glslangValidator").args(arguments).current_dir(folder.path()).assert().success();
    Registry::new().read(fs::read(folder.path().join("out.spv")).unwrap()).unwrap()
}

#[test]
#[ignore = "needs glslangValidator"]
fn what_the_code_does_needs_features_that_no_capability_tells() {
    let cases = [
        ("frag", "layout(binding = 0) buffer B { int n; }; | n = 1;", "fragmentStoresAndAtomics"),
        (
            "vert",
            "layout(binding = 0, r32f) uniform image2D i; | imageStore(i, ivec2(0), vec4(0));",
            "vertexPipelineStoresAndAtomics",
        ),
        ("frag", "layout(binding = 0) readonly buffer B { int n; }; | int m = n;", ""),
        ("comp", "shared uint64_t n; | atomicAdd(n, 1ul);", "shaderSharedInt64Atomics"),
        (
            "comp",
            "layout(binding = 0) buffer B { float x; }; | atomicAdd(x, 1.0);",
            "shaderBufferFloat32AtomicAdd",
        ),
        ("comp", "shared int n = {}; | n++;", "shaderZeroInitializeWorkgroupMemory"),
        ("comp", "| uvec2 time = clockRealtime2x32EXT();", "shaderDeviceClock"),
        ("comp", "| bool b = subgroupElect();", ""),
        (
            "comp",
            "layout(binding = 0, scalar) buffer B { vec3 v[4]; }; | v[0] = vec3(0);",
            "scalarBlockLayout",
        ),
        ("frag", "bool f() { return subgroupElect(); } | f();", "VK_SHADER_STAGE_FRAGMENT_BIT"),
        (
            "vert",
            "| int n = subgroupQuadSwapVertical(gl_VertexIndex);",
            "VK_SHADER_STAGE_VERTEX_BIT subgroupQuadOperationsInAllStages",
        ),
    ];
    for (stage, source, expected) in cases {
        let verdict = verdict(&compile(stage, source), "vulkan1.2".parse().unwrap());
        let uses = verdict.optional_features.into_iter().filter(|it| it.kind == "feature");
        assert_eq!(uses.map(|it| it.name).collect::<Vec<_>>().join(" "), expected, "{source}");
    }
    let wide_vote = compile("comp", "| uint64_t n = 1ul; subgroupAllEqual(n);");
    let feature = "shaderSubgroupExtendedTypes".to_owned();
    assert!(!optional_features(&wide_vote, "vulkan1.2").contains(&feature));
    assert!(optional_features(&wide_vote, "vulkan1.1spirv1.5").contains(&feature));
}

/// A device that has every stage, and one limit.
fn limited(name: &str, value: Value) -> Target {
    let stated = json!({ name: value });
    let features = json!({ "geometryShader": true, "tessellationShader": true });
    let block = json!({
        "extensions": { "VK_EXT_mesh_shader": 1 },
        "features": { "VkPhysicalDeviceFeatures": features },
        "properties": {
            "VkPhysicalDeviceProperties": { "limits": stated },
            "VkPhysicalDeviceMeshShaderPropertiesEXT": stated,
        },
    });
    device("1.2.0", block)
}

#[test]
#[ignore = "needs glslangValidator"]
fn each_limit_takes_exactly_what_a_shader_uses() {
    const MESH: &str = "layout(local_size_x = 32, local_size_y = 2) in; shared int n[9000];
        layout(triangles, max_vertices = 200, max_primitives = 250) out; | n[0] = 1;";
    const TEXTURES: &str = "layout(binding = 0) uniform sampler2D a[20];
        layout(binding = 0) uniform sampler3D alias[5]; layout(binding = 1) uniform textureBuffer b;
        layout(binding = 2) uniform sampler2D unused[9]; layout(binding = 3) uniform sampler s;
        | textureSize(a[0], 0); textureSize(alias[0], 0); textureSize(samplerBuffer(b, s));";
    const GEOMETRY: &str =
        "layout(points, invocations = 30) in; layout(points, max_vertices = 200) out; |";
    let cases = [
        ("comp", "layout(local_size_x = 16, local_size_y = 16) in; |", "ComputeWorkGroupInvocations", 256),
        (
            "comp",
            "layout(constant_id = 0) const int N = 2500; shared vec4 a[2 * N]; shared int unused[9];
             | a[0] = vec4(0);",
            "ComputeSharedMemorySize",
            80_000,
        ),
        (
            "comp",
            "layout(push_constant) uniform P { layout(offset = 64) mat4 m[2]; float x; }; | float y = x;",
            "PushConstantsSize",
            196,
        ),
        ("comp", "layout(binding = 0) uniform U { vec4 v[2000]; }; | vec4 w = v[0];", "UniformBufferRange", 32_000),
        ("comp", "layout(set = 5, binding = 0) buffer B { int n; }; | n = 1;", "BoundDescriptorSets", 6),
        ("comp", "layout(binding = 0) buffer B { int n; } b[7]; | b[0].n = 1;", "PerStageDescriptorStorageBuffers", 7),
        ("frag", TEXTURES, "PerStageDescriptorSampledImages", 21),
        ("frag", TEXTURES, "PerStageDescriptorSamplers", 21),
        ("vert", "layout(location = 14) in mat4 m; | gl_Position = m[0];", "VertexInputAttributes", 18),
        ("frag", "layout(location = 3) out vec4 c[3]; | c[0] = vec4(0);", "FragmentOutputAttachments", 6),
        ("tesc", "layout(vertices = 20) out; |", "TessellationPatchSize", 20),
        ("geom", GEOMETRY, "GeometryShaderInvocations", 30),
        ("geom", GEOMETRY, "GeometryOutputVertices", 200),
        ("mesh", MESH, "MeshOutputVertices", 200),
        ("mesh", MESH, "MeshOutputPrimitives", 250),
        ("mesh", MESH, "MeshWorkGroupInvocations", 64),
        ("mesh", MESH, "MeshSharedMemorySize", 36_000),
    ];
    for (stage, source, limit, needed) in cases {
        let (module, limit) = (compile(stage, source), format!("max{limit}"));
        let kind_at = |value: u64| {
            let causes = verdict(&module, limited(&limit, json!(value))).causes;
            causes.iter().find(|it| it.op.as_ref() == Some(&limit)).map(|it| it.kind.to_string())
        };
        assert_eq!([kind_at(needed), kind_at(needed - 1)], [None, Some("limit".into())], "{limit}");

        // With no profile, it is listed just if a profile that states nothing is not enough.
        let listed = verdict(&module, "vulkan1.2".parse().unwrap()).optional_features;
        let listed = listed.iter().find(|it| it.name == limit).and_then(|it| it.at_least);
        let doubts = verdict(&module, device("1.2.0", json!({}))).causes;
        let is_beyond_least = doubts.iter().any(|it| it.op.as_ref() == Some(&limit));
        assert_eq!(listed, is_beyond_least.then_some(needed), "{limit}");
    }

    let deep = compile("comp", "layout(local_size_z = 60) in; |");
    assert!(accepts(&deep, limited("maxComputeWorkGroupSize", json!([1, 1, 60]))));
    let shallow = limited("maxComputeWorkGroupSize", json!([60, 60, 59]));
    assert!(report(&deep, shallow).ends_with("maxComputeWorkGroupSize[2] = 59"));
}

#[test]
#[ignore = "needs glslangValidator"]
fn a_limit_that_cannot_be_judged_is_not_assured() {
    let wide = compile("comp", "layout(local_size_x = 16, local_size_y = 16) in; |");
    assert_eq!(verdict(&wide, device("1.3.0", json!({}))).answer, Answer::NotAssured);
    assert!(accepts(&wide, device("1.4.0", json!({}))));

    let padded = compile("comp", "shared vec3 a[1100]; | a[0] = vec3(0);");
    let target = limited("maxComputeSharedMemorySize", json!(16384));
    assert!(report(&padded, target).starts_with("NotAssured\n[not-assured] with padding"));

    let many = compile(
        "frag",
        "layout(binding = 0) uniform texture2D t[99]; layout(binding = 1) \
        uniform sampler s; | textureSize(sampler2D(t[0], s), 0);",
    );
    let properties = json!({
        "VkPhysicalDeviceProperties": { "limits": { "maxPerStageDescriptorSampledImages": 16 } },
        "VkPhysicalDeviceVulkan12Properties": { "maxPerStageDescriptorUpdateAfterBindSampledImages": 99 },
    });
    let target = device("1.2.0", json!({ "properties": properties }));
    assert_eq!(verdict(&many, target).answer, Answer::NotAssured);
}

#[test]
#[ignore = "needs glslangValidator"]
fn a_set_needs_the_most_that_any_of_its_modules_does() {
    let registry = Registry::new();
    let mut survey = Survey::new(Checker::new(&registry, "spirv@latest").unwrap());
    for (name, rows) in [("narrow", 4), ("small", 2), ("wide", 8)] {
        let source = format!("layout(local_size_x = 64, local_size_y = {rows}) in; |");
        survey.add(name, survey.checker().check(&compile("comp", &source)).unwrap());
    }
    let limits = survey.optional_features().into_iter().filter(|it| it.feature.kind == "limit");
    let limits: Vec<_> =
        limits.map(|it| format!("{} {:?}", it.feature.message, it.files)).collect();
    assert_eq!(
        limits,
        ["512 invocations in a workgroup need maxComputeWorkGroupInvocations >= 512; Vulkan \
             promises 128 [\"wide\", \"narrow\"]"]
    );
}

#[test]
#[ignore = "needs glslangValidator"]
fn a_portability_subset_may_lack_modes_of_tessellation() {
    let module = compile("tese", "layout(isolines, point_mode) in; |");
    let with = |extensions| {
        let features = json!({ "VkPhysicalDeviceFeatures": { "tessellationShader": true } });
        device("1.2.0", json!({ "features": features, "extensions": extensions }))
    };
    assert!(accepts(&module, with(json!({}))));
    let lacks = report(&module, with(json!({ "VK_KHR_portability_subset": 1 })));
    assert!(lacks.contains("::tessellationIsolines") && lacks.contains("::tessellationPointMode"));
}

#[test]
#[ignore = "needs glslangValidator"]
fn the_earlier_mesh_extension_has_limits_of_its_own() {
    let source = "#extension GL_NV_mesh_shader : enable\nlayout(local_size_x = 32) in;
        layout(points, max_vertices = 8, max_primitives = 8) out; |";
    let module = compile("mesh", source);
    let with = |invocations: u32| {
        let properties = json!({
            "VkPhysicalDeviceMeshShaderPropertiesNV": { "maxMeshWorkGroupInvocations": invocations },
            "VkPhysicalDeviceMeshShaderPropertiesEXT": { "maxMeshWorkGroupInvocations": 128 },
        });
        let extensions = json!({ "VK_NV_mesh_shader": 1, "VK_EXT_mesh_shader": 1 });
        device("1.2.0", json!({ "properties": properties, "extensions": extensions }))
    };
    assert!(accepts(&module, with(32)));
    assert!(report(&module, with(31)).ends_with("NV::maxMeshWorkGroupInvocations = 31"));
}

#[test]
#[ignore = "needs vulkaninfo, Mesa's software driver and Khronos's roadmap profile"]
fn the_profiles_of_vulkaninfo_and_of_khronos_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let driver = format!("/usr/share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH);
    let vulkaninfo = Command::new("vulkaninfo").arg("--json").env("VK_ICD_FILENAMES", driver);
    vulkaninfo.current_dir(folder.path()).assert().success();
    let written = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    let read = |path| Target::read(&Registry::new(), path, None).unwrap();
    let driver = read(written);
    let roadmap = read("/usr/share/vulkan/registry/profiles/VP_KHR_roadmap_2022.json".into());

    for (source, on_driver, in_roadmap) in [
        ("layout(local_size_x = 256) in; | subgroupAll(true);", true, true),
        ("| double x = 1.0lf;", true, false),
        ("layout(local_size_x = 1024) in; |", true, false),
        ("layout(local_size_x = 1024, local_size_y = 2) in; |", false, false),
        ("shared float x; | atomicAdd(x, 1.0);", true, false),
    ] {
        let module = compile("comp", source);
        assert_eq!(
            [accepts(&module, driver), accepts(&module, roadmap)],
            [on_driver, in_roadmap],
            "{source}"
        );
    }
}

/// A block with members of these types at these offsets, in SPIR-V's assembly.
fn block(class: &str, members: &[(&str, u32)], stride: u32) -> String {
    let mut decorations = String::new();
    for (index, (ty, offset)) in members.iter().enumerate() {
        decorations += &format!("OpMemberDecorate %block {index} Offset {offset}\n");
        if *ty == "%matrix" {
            decorations += &format!("OpMemberDecorate %block {index} ColMajor\n");
            decorations += &format!("OpMemberDecorate %block {index} MatrixStride {stride}\n");
        }
    }
    let types: Vec<_> = members.iter().map(|member| member.0).collect();
    format!(
        "OpCapability Shader\nOpExtension \"SPV_KHR_storage_buffer_storage_class\"
        OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1\nOpDecorate %block Block\nOpDecorate %it Binding 0
        OpDecorate %it DescriptorSet 0\nOpDecorate %array ArrayStride {stride}
        OpMemberDecorate %inner 0 Offset 0\n{decorations}
        %void = OpTypeVoid\n%signature = OpTypeFunction %void\n%float = OpTypeFloat 32
        %uint = OpTypeInt 32 0\n%two = OpConstant %uint 2\n%v2 = OpTypeVector %float 2
        %v3 = OpTypeVector %float 3\n%v4 = OpTypeVector %float 4\n%matrix = OpTypeMatrix %v2 2
        %array = OpTypeArray %float %two\n%inner = OpTypeStruct %float\n%block = OpTypeStruct {}
        %pointer = OpTypePointer {class} %block\n%it = OpVariable %pointer {class}
        %main = OpFunction %void None %signature\n%start = OpLabel\nOpReturn\nOpFunctionEnd",
        types.join(" ")
    )
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    #[ignore = "needs spirv-as and spirv-val"]
    fn a_block_needs_the_layout_that_spirv_val_asks_for(
        class in prop::sample::select(&["Uniform", "StorageBuffer"]),
        types in prop::collection::vec(0..7usize, 1..4),
        gaps in prop::array::uniform3(prop::sample::select(&[0u32, 0, 4, 8, 12])),
        stride in prop::sample::select(&[8u32, 12, 16, 16]),
    ) {
        let sizes = [
            ("%float", 4), ("%v2", 8), ("%v3", 12), ("%v4", 16), ("%inner", 4),
            ("%matrix", 2 * stride), ("%array", 2 * stride),
        ];
        let (mut members, mut offset) = (Vec::new(), 0);
        for (ty, gap) in types.into_iter().zip(gaps) {
            members.push((sizes[ty].0, offset + gap));
            offset += gap + sizes[ty].1;
        }
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("in"), block(class, &members, stride)).unwrap();
        let run = |program, arguments: &str| {
            let command = Command::new(program).args(arguments.split_whitespace());
            command.current_dir(folder.path()).output().unwrap().status.success()
        };
        prop_assert!(run("spirv-as", "--target-env vulkan1.0 in -o out.spv"));
        let module = Registry::new().read(fs::read(folder.path().join("out.spv")).unwrap()).unwrap();

        for (version, extension, option) in [
            ("1.0", "VK_KHR_swapchain", ""),
            ("1.1", "VK_KHR_swapchain", ""),
            ("1.1", "VK_KHR_uniform_buffer_standard_layout", "--uniform-buffer-standard-layout"),
            ("1.1", "VK_EXT_scalar_block_layout", "--scalar-block-layout"),
        ] {
            let extensions = json!({ "VK_KHR_storage_buffer_storage_class": 1, extension: 1 });
            let target = device(version, json!({ "extensions": extensions }));
            let is_valid = run("spirv-val", &format!("--target-env vulkan{version} {option} out.spv"));
            prop_assert_eq!(accepts(&module, target), is_valid, "{} {} {:?}", version, option, members);
        }
    }
}
