//! Vulkan Profiles files.

use std::fs;

use irmod::compat::check::{Answer, Target};
use irmod::{ErrorKind, Registry, limits};
use proptest::prelude::*;
use serde_json::json;

use super::{accepts, declaring, device, profile, read, report, verdict};
use crate::support::{fixture, fixture_bytes, fixture_module, seeded};

fn phone(name: &str) -> Target {
    format!("{}#{name}", fixture("devices/phones.json").display()).parse().unwrap()
}

#[test]
fn each_lack_is_named_with_what_would_supply_it() {
    let module = declaring(104, "Shader Float64 RayQueryKHR Kernel SPV_KHR_ray_query");
    assert_eq!(
        report(&module, phone("VP_GAME_old")),
        "Rejected
[target] SPIR-V version 1.4 needs Vulkan 1.2 or VK_KHR_spirv_1_4, which VP_GAME_old lacks
[missing-feature] Capability `Kernel` (6) is not in Vulkan 1.4.360
[missing-feature] Capability `Float64` (10) needs VkPhysicalDeviceFeatures::shaderFloat64, which \
VP_GAME_old lacks
[missing-feature] Capability `RayQueryKHR` (4472) needs VkPhysicalDeviceRayQueryFeaturesKHR::rayQuery \
(with VK_KHR_ray_query), which VP_GAME_old lacks
[missing-feature] the extension `SPV_KHR_ray_query` needs VK_KHR_ray_query, which VP_GAME_old lacks"
    );
}

#[test]
fn an_extension_that_the_registry_lacks_is_not_assured() {
    let module = declaring(100, "Shader SPV_EXT_next_year SPV_EXT_year_after");
    assert_eq!(verdict(&module, phone("VP_GAME_new")).answer, Answer::NotAssured);
}

#[test]
fn a_feature_counts_in_any_of_its_structs_with_its_version_or_extension() {
    let module = declaring(100, "Int8");
    for holder in ["ShaderFloat16Int8Features", "Float16Int8FeaturesKHR", "Vulkan12Features"] {
        let features = json!({ format!("VkPhysicalDevice{holder}"): { "shaderInt8": true } });
        let extensions = json!({ "VK_KHR_shader_float16_int8": 1 });
        assert!(accepts(&module, device("1.2.0", json!({ "features": features }))));
        assert!(!accepts(&module, device("1.1.0", json!({ "features": features }))));
        let both = json!({ "features": features, "extensions": extensions });
        assert!(accepts(&module, device("1.1.0", both)));
    }
    let nested = json!({ "VkPhysicalDeviceFeatures2": { "features": { "shaderInt64": true } } });
    assert!(accepts(&declaring(100, "Int64"), device("1.1.0", json!({ "features": nested }))));

    // The same field of another vendor's struct is another feature.
    let module = declaring(103, "CooperativeMatrixKHR SPV_KHR_cooperative_matrix");
    let block = json!({
        "extensions": { "VK_KHR_cooperative_matrix": 1, "VK_NV_cooperative_matrix": 1 },
        "features": {
            "VkPhysicalDeviceCooperativeMatrixFeaturesKHR": { "cooperativeMatrix": false },
            "VkPhysicalDeviceCooperativeMatrixFeaturesNV": { "cooperativeMatrix": true },
        },
    });
    assert!(!accepts(&module, device("1.3.0", block)));
}

#[test]
fn what_vulkan_requires_counts_unless_it_is_said_to_be_false() {
    let module = declaring(105, "Shader VulkanMemoryModel");
    assert!(!accepts(&module, device("1.2.0", json!({}))));
    assert!(accepts(&module, device("1.3.0", json!({}))));
    let denied = json!({ "VkPhysicalDeviceVulkan12Features": { "vulkanMemoryModel": false } });
    assert!(!accepts(&module, device("1.3.0", json!({ "features": denied }))));
}

#[test]
fn subgroup_operations_are_properties_under_either_name() {
    let vote = json!(["VK_SUBGROUP_FEATURE_VOTE_BIT"]);
    for properties in [
        json!({ "VkPhysicalDeviceSubgroupProperties": { "supportedOperations": vote } }),
        json!({ "VkPhysicalDeviceVulkan11Properties": { "subgroupSupportedOperations": vote } }),
    ] {
        let device = device("1.2.0", json!({ "properties": properties }));
        assert!(accepts(&declaring(103, "GroupNonUniformVote"), device));
        assert!(!accepts(&declaring(103, "GroupNonUniformBallot"), device));
    }
}

#[test]
fn a_need_has_to_be_met_in_every_alternative() {
    // Each has 16-bit floats in its own way.
    assert!(accepts(&declaring(100, "Float16 Int16"), phone("VP_GAME_new")));
    let doubles = report(&declaring(100, "Float64"), phone("VP_GAME_new"));
    assert!(doubles.starts_with("Rejected") && doubles.ends_with("in some of its alternatives"));
}

#[test]
fn a_limit_is_the_largest_that_the_required_blocks_state() {
    let module = fixture_module("spirv/blur.comp.spv");
    assert!(accepts(&module, phone("VP_GAME_new")));
    assert_eq!(
        report(&module, phone("VP_GAME_old")),
        "Rejected\n[limit] the module needs 64 invocations in a workgroup, and VP_GAME_old has \
         maxComputeWorkGroupInvocations = 32"
    );
}

#[test]
fn a_required_profile_may_be_in_a_file_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut file = profile("1.0.0", json!({}));
    file["profiles"]["VP_TEST_one"]["profiles"] = json!(["VP_GAME_old", "VP_TEST_one"]);
    let path = folder.path().join("ours.json");
    fs::write(&path, file.to_string()).unwrap();
    fs::write(folder.path().join("other.json"), "{ \"profiles\": ").unwrap();
    let target = || Target::read(&Registry::new(), &path, None);
    let answer = |names| verdict(&declaring(100, names), target().unwrap()).answer;
    assert_eq!([answer("Shader"), answer("Int16")], [Answer::Accepted, Answer::NotAssured]);

    fs::copy(fixture("devices/phones.json"), folder.path().join("a.json")).unwrap();
    assert_eq!([answer("Int16"), answer("Int64")], [Answer::Accepted, Answer::Rejected]);

    fs::copy(fixture("devices/phones.json"), folder.path().join("b.json")).unwrap();
    assert!(target().unwrap_err().to_string().contains("a.json too"));
}

#[test]
fn a_fault_in_a_profile_has_its_place() {
    let text = String::from_utf8(fixture_bytes("devices/phones.json")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("p.json");
    let read = |text: &str, name| {
        fs::write(&path, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        Target::read(&Registry::new(), &path, name)
    };
    assert_eq!(read(&text, Some("VP_GAME_new")).unwrap(), phone("VP_GAME_new"));
    for name in [None, Some("VP_GAME")] {
        let error = read(&text, name).unwrap_err().to_string();
        assert!(error.contains("The file has VP_GAME_new, VP_GAME_old: choose"), "{error}");
    }
    for (good, bad, expected) in [
        ("true", "\"yes\"", "4:66: in `shaderInt16`: expected true or false"),
        (": 32", ": -1", "6:88: in `maxComputeWorkGroupInvocations`: invalid value"),
        ("[\"base\"]", "[\"bass\"]", "33:24: the file's `capabilities` has no \"bass\""),
        ("[\"base\"]", "[[]]", "33:24: a list of alternatives is empty"),
        ("1.1.0", "one", "30:22: expected a version of Vulkan"),
        ("\"profiles\": {", "\"others\": {", "1:1: this is no Vulkan Profiles file"),
        ("\n}\n", "\n}}", "44:2: there is more after"),
        ("\"base\": {", "\"base\" {", "3:12: expected `:`"),
    ] {
        let error =
            read(&text.replacen(good, bad, 1), Some("VP_GAME_new")).unwrap_err().to_string();
        assert!(error.contains(&format!("p.json:{expected}")), "{error}");
    }
}

#[test]
fn a_profile_has_limits_of_its_own() {
    let mut file = profile("1.0.0", json!({}));
    let blocks = vec!["block"; limits::PROFILE_PARTS as usize + 1];
    file["profiles"]["VP_TEST_one"]["capabilities"] = json!([blocks]);
    assert_eq!(read(file.to_string()).unwrap_err().kind(), ErrorKind::Limit);
    let long = vec![b' '; limits::PROFILE_BYTES as usize + 1];
    assert_eq!(read(long).unwrap_err().kind(), ErrorKind::Limit);
    assert!(read(format!("{{\"profiles\": {}", "[".repeat(100_000))).is_err());
}

const FEATURES: [(&str, &str); 3] =
    [("shaderInt16", "Int16"), ("shaderInt64", "Int64"), ("shaderFloat64", "Float64")];

proptest! {
    #![proptest_config(seeded(48))]

    /// Each alternative is a mask of `FEATURES`.
    #[test]
    fn a_profile_accepts_what_each_device_that_meets_it_does(
        choices in prop::collection::vec(prop::collection::vec(0..8usize, 1..4), 1..4),
    ) {
        let mut file = profile("1.0.0", json!({}));
        for mask in 0..8 {
            let has = |bit: usize| (FEATURES[bit].0.to_owned(), json!(mask >> bit & 1 == 1));
            let features: serde_json::Map<_, _> = (0..3).map(has).collect();
            let block = json!({ "features": { "VkPhysicalDeviceFeatures": features } });
            file["capabilities"][mask.to_string()] = block;
        }
        let names = |choice: &Vec<usize>| choice.iter().map(usize::to_string).collect();
        file["profiles"]["VP_TEST_one"]["capabilities"] =
            json!(choices.iter().map(names).collect::<Vec<Vec<_>>>());
        let target = read(file.to_string()).unwrap();

        let mut devices = vec![0];
        for choice in &choices {
            devices = devices.iter().flat_map(|has| choice.iter().map(move |it| has | it)).collect();
        }
        for (bit, (_, capability)) in FEATURES.into_iter().enumerate() {
            let all_have_it = devices.iter().all(|has| has >> bit & 1 == 1);
            prop_assert_eq!(accepts(&declaring(100, capability), target), all_have_it);
        }
    }
}

#[test]
fn what_one_struct_gives_and_another_denies_is_not_assured() {
    let module = declaring(104, "DenormPreserve");
    let saying = |of_version: bool| {
        let properties = json!({
            "VkPhysicalDeviceFloatControlsPropertiesKHR": { "shaderDenormPreserveFloat32": true },
            "VkPhysicalDeviceVulkan12Properties": { "shaderDenormPreserveFloat32": of_version },
        });
        device("1.2.0", json!({ "properties": properties }))
    };
    assert!(accepts(&module, saying(true)));
    let doubt = report(&module, saying(false));
    assert!(doubt.starts_with("NotAssured") && doubt.ends_with("not in another"), "{doubt}");
}

#[test]
fn a_portability_subset_has_to_state_what_every_other_device_has() {
    let module = declaring(100, "InterpolationFunction");
    let with = |extensions, is_stated: bool| {
        let mut features = json!({ "VkPhysicalDeviceFeatures": { "sampleRateShading": true } });
        if is_stated {
            features["VkPhysicalDevicePortabilitySubsetFeaturesKHR"] =
                json!({ "shaderSampleRateInterpolationFunctions": true });
        }
        device("1.2.0", json!({ "features": features, "extensions": extensions }))
    };
    assert!(accepts(&module, with(json!({}), false)));
    assert!(accepts(&module, with(json!({ "VK_KHR_portability_subset": 1 }), true)));
    assert!(!accepts(&module, with(json!({ "VK_KHR_portability_subset": 1 }), false)));
}

#[test]
fn a_capability_that_is_newer_than_the_grammar_is_not_said_to_be_outside_vulkan() {
    let module = crate::check::spirv(100, "OpCapability 65000\n");
    let report = report(&module, phone("VP_GAME_new"));
    assert!(report.contains("has no name in any grammar that irmod knows, so"), "{report}");
}
