//! Plain lists of what a device has.

use irmod::compat::check::Answer;

use super::{accepts, declaring, optional_features, read, report, verdict};
use crate::support::{fixture_module, native_fixtures};

#[test]
fn a_list_of_spirv_names_has_those_and_what_they_imply() {
    let list =
        read("\u{feff}# Ours\r\nShader, Int64Atomics\r\nSPV_KHR_multiview # too\r\n").unwrap();
    assert!(accepts(&declaring(106, "Matrix Shader Int64 SPV_KHR_multiview"), list));
    let verdict = verdict(&declaring(100, "Shader ImageQuery SPV_KHR_ray_query"), list);
    let lacking: Vec<_> = verdict.causes.iter().flat_map(|cause| &cause.op).collect();
    assert_eq!(lacking, ["ImageQuery", "SPV_KHR_ray_query"]);
    assert!(!accepts(&declaring(104, "Shader"), "Shader,spirv1.3".parse().unwrap()));
}

#[test]
fn a_list_with_a_word_of_vulkans_has_what_vulkan_requires() {
    let list = read("vulkan1.1 VK_KHR_spirv_1_4 shaderInt8 VK_KHR_swapchain Int16").unwrap();
    assert!(accepts(&declaring(104, "Shader ImageQuery MultiView Int8 Int16"), list));
    assert!(!accepts(&declaring(105, "Shader"), list));
    assert!(report(&declaring(100, "Float64"), list).contains("::shaderFloat64, which"));
}

#[test]
fn the_optional_features_of_a_module_are_the_least_list_that_accepts_it() {
    let declared = declaring(103, "Shader Float64 GroupNonUniformVote Kernel SPV_GOOGLE_user_type");
    let fixtures =
        native_fixtures("dxil").into_iter().map(|path| irmod::Registry::new().open(path));
    let cases = fixtures.map(|module| (module.unwrap(), "sm6.9")).chain([(declared, "vulkan1.1")]);
    let mut left_out = 0;
    for (module, version) in cases {
        let names = optional_features(&module, version);
        let list = |names: &[String]| read(format!("{version} {}", names.join(" "))).unwrap();
        assert!(accepts(&module, list(&names)), "{names:?}");
        for index in 0..names.len() {
            let fewer = [&names[..index], &names[index + 1..]].concat();
            assert!(!accepts(&module, list(&fewer)), "{fewer:?}");
            left_out += 1;
        }
    }
    assert!(left_out > 4);
}

#[test]
fn dxil_is_held_to_its_feature_flags_and_its_shader_model() {
    let module = fixture_module("dxil/instance.dxil");
    let answer = |list: &str| verdict(&module, list.parse().unwrap()).answer;
    assert_eq!(answer("ExtendedCommandInfo"), Answer::Accepted);
    assert_eq!(answer("0x100000000"), Answer::Accepted);
    assert_eq!(answer("ExtendedCommandInfo,sm6.6"), Answer::Rejected);
    assert_eq!(
        report(&module, "WaveOps,Doubles".parse().unwrap()),
        "Rejected\n[missing-feature] the module needs the feature flag `ExtendedCommandInfo` \
         (Direct3D's ExtendedCommandInfoSupported), which the list lacks"
    );
}

#[test]
fn a_fault_in_a_list_has_its_place() {
    for (list, expected) in [
        (&b"Shader\n  Flaot64"[..], ":2:3: \"Flaot64\" is not a SPIR-V capability"),
        (b"WaveOps Waves", ":1:9: \"Waves\" is not a feature flag"),
        (b"Shader WaveOps", ":1:8: \"WaveOps\" is not a SPIR-V capability"),
        (b"sm6.0 sm6.1", ":1:7: the list has a shader model already"),
        (b"banana", ":1:1: \"banana\" is not a capability"),
        (b"# nothing", ":1:1: the file has no profile, and lists nothing"),
        (b"\xff\xfeS\0", ": at offset 0: a profile or a list must be UTF-8"),
    ] {
        let error = read(list).unwrap_err().to_string();
        assert!(error.contains(&format!("device.json{expected}")), "{error}");
    }
}

#[test]
fn a_list_may_name_a_capability_that_only_vulkan_has_yet() {
    let list = "Shader,ClusterCullingShadingHUAWEI".parse().unwrap();
    assert!(accepts(&declaring(100, "Shader"), list));
    assert!(!accepts(&declaring(100, "Shader Float64"), list));
}
