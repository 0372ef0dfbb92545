//! `irmod check` against devices.

mod compiled;
mod lists;
mod profiles;

use std::fs;

use irmod::compat::check::{Answer, Checkers, Target, Verdict};
use irmod::{Module, Registry, Result};
use serde_json::{Value, json};

use super::spirv;
use crate::support::{fixture, irmod};

/// A module that declares some capabilities and extensions, and does nothing.
fn declaring(version: u32, names: &str) -> Module {
    let capabilities = irmod::dialects::spirv::schema().latest().enumeration("Capability").unwrap();
    let line = |name: &str| match capabilities.enumerants().iter().find(|it| it.name() == name) {
        Some(capability) => format!("OpCapability {}\n", capability.value()),
        None => format!("OpExtension {name:?}\n"),
    };
    spirv(version, &names.split(' ').map(line).collect::<String>())
}

/// A file with one profile, which has one block.
fn profile(api_version: &str, block: Value) -> Value {
    let definition = json!({ "api-version": api_version, "capabilities": ["block"] });
    json!({ "capabilities": { "block": block }, "profiles": { "VP_TEST_one": definition } })
}

fn read(text: impl AsRef<[u8]>) -> Result<Target> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("device.json");
    fs::write(&path, text).unwrap();
    Target::read(&Registry::new(), path, None)
}

fn device(api_version: &str, block: Value) -> Target {
    read(profile(api_version, block).to_string()).unwrap()
}

fn verdict(module: &Module, target: Target) -> Verdict {
    let registry = Registry::new();
    let checkers = Checkers::new(&registry, &[""; 0], &[target]).unwrap();
    checkers.check(Ok(module.clone())).unwrap().1
}

/// The answer, and then each cause with its kind.
fn report(module: &Module, target: Target) -> String {
    let verdict = verdict(module, target);
    let causes = verdict.causes.iter().map(|it| format!("\n[{}] {}", it.kind, it.message));
    format!("{:?}{}", verdict.answer, causes.collect::<String>())
}

fn accepts(module: &Module, target: Target) -> bool {
    verdict(module, target).answer == Answer::Accepted
}

fn optional_features(module: &Module, target: &str) -> Vec<String> {
    let verdict = verdict(module, target.parse().unwrap());
    assert_eq!(verdict.answer, Answer::Accepted);
    verdict.optional_features.into_iter().map(|feature| feature.name).collect()
}

#[test]
fn a_version_accepts_optional_features_and_lists_them() {
    let module = declaring(103, "Shader Float64 RayQueryKHR MultiView SPV_KHR_ray_query");
    let expected = ["Float64", "RayQueryKHR", "SPV_KHR_ray_query"];
    assert_eq!(optional_features(&module, "vulkan1.1"), expected);

    // Vulkan 1.3 requires this one.
    let module = declaring(105, "Shader VulkanMemoryModel");
    assert_eq!(optional_features(&module, "vulkan1.2"), ["VulkanMemoryModel"]);
    assert_eq!(optional_features(&module, "vulkan1.3"), [""; 0]);
}

#[test]
fn with_no_release_and_no_target_the_report_has_what_the_set_needs() {
    let command = irmod(["check", "spirv", "dxil", "--format", "json"]).current_dir(fixture(""));
    let report: Value =
        serde_json::from_slice(&command.assert().success().get_output().stdout).unwrap();
    let named = |release: usize, name: &str| {
        let features = report["releases"][release]["optional_features"].as_array().unwrap();
        features.iter().find(|it| it["name"] == name).unwrap().clone()
    };
    let extension = named(0, "SPV_KHR_terminate_invocation");
    let suppliers = json!(["VK_VERSION_1_3", "VK_KHR_shader_terminate_invocation"]);
    assert_eq!(extension["supplied_by"], suppliers);
    assert_eq!(extension["files"].as_array().unwrap().len(), 1);
    assert_eq!(named(1, "ExtendedCommandInfo")["kind"], "flag");
}

#[test]
fn vulkan_1_1_may_be_given_spirv_1_4() {
    for spelling in ["vulkan1.1spirv1.4", "vulkan1.1spv1.4", "Vulkan1.1-SPIRV-1.4"] {
        let target = spelling.parse().unwrap();
        assert!(accepts(&declaring(104, "Shader"), target));
        assert!(!accepts(&declaring(105, "Shader"), target));
    }
    for wrong in ["vulkan1.1spirv", "vulkan1.9spirv1.4", "vulkan1.1spirv2.0", "vulkanspirv1.4"] {
        assert!(wrong.parse::<Target>().is_err(), "{wrong}");
    }
}

#[test]
fn only_a_program_with_a_compilers_name_is_run() {
    let run =
        |against: &str| irmod(["check", "slang", "--against", against]).current_dir(fixture(""));
    run(env!("CARGO_BIN_EXE_irmod")).assert().code(2).stderr_eq("[..]nor the path of a slangc\n");
    run("nowhere/slangc").assert().code(2).stderr_eq("error: nowhere/slangc: [..]\n");
}

#[test]
#[ignore = "needs two releases of slangc"]
fn a_slangc_stands_for_its_release() {
    for (variable, status) in [("IRMOD_SLANGC_NEW", 0), ("IRMOD_SLANGC_OLD", 1)] {
        let slangc = std::env::var(variable).unwrap();
        let command = irmod(["check", "slang/2026.14.1/tiles.slang-module", "--against", &slangc]);
        let release = if status == 0 { "2026.14.1" } else { "2025.19.1" };
        let summary = format!("...\nslang@{release} accepts [..]\n...");
        command.current_dir(fixture("")).assert().code(status).stdout_eq(summary);
    }
}
