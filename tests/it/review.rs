//! What makes a dump or a comparison fit for a person to review.

use std::fs;

use irmod::Registry;
use irmod::compat::module::Differ;
use serde_json::{Value, json};

use crate::support::{fixture, fixture_bytes, fixture_module, irmod, text_module};

fn with_extended(set: &str, instruction: &str) -> String {
    format!(
        ".dialect spirv\n%set = OpExtInstImport \"{set}\"\n%float = OpTypeFloat 32\n\
         %one = OpConstant 1.0f32 : %float\n%x = OpExtInst %set, {instruction}, %one, %one : %float\n"
    )
}

fn parsed(text: &str) -> irmod::Module {
    text_module(&Registry::new(), text)
}

fn dump(text: &str) -> String {
    Registry::new().printer(&parsed(text), None).unwrap().to_text().unwrap()
}

#[test]
fn an_extended_instruction_prints_by_name_and_reads_back() {
    for (set, number, name) in [
        ("GLSL.std.450", "26", "GLSL.std.450.Pow"),
        ("OpenCL.std", "26", "OpenCL.std.fma"),
        ("NonSemantic.Shader.DebugInfo.100", "103", "NonSemantic.Shader.DebugInfo.DebugLine"),
        ("GLSL.std.450", "9999", "9999"),
        ("NonSemantic.Mine", "26", "26"),
    ] {
        let text = with_extended(set, number);
        let dumped = dump(&text);
        assert!(dumped.contains(&format!(", {name}, ")), "{dumped}");
        let digest = |text: &str| parsed(text).digest().unwrap();
        assert_eq!(digest(&dumped), digest(&text));
        assert_eq!(digest(&with_extended(set, name)), digest(&text));
    }
    let unknown =
        Registry::new().read(with_extended("GLSL.std.450", "GLSL.std.450.Pox").into_bytes());
    assert!(unknown.unwrap_err().message().contains("has no value `GLSL.std.450.Pox`"));
}

fn listings(old: &irmod::Module, new: &irmod::Module) -> String {
    let findings = Differ::new(&Registry::new()).diff(old, new).unwrap();
    findings.into_iter().filter_map(|finding| finding.diff).collect()
}

#[test]
fn a_comparison_names_extended_instructions() {
    let [old, new] = ["26", "37"].map(|it| parsed(&with_extended("GLSL.std.450", it)));
    let listed = listings(&old, &new);
    assert!(
        listed.contains("GLSL.std.450.Pow") && listed.contains("GLSL.std.450.FMin"),
        "{listed}"
    );
}

#[test]
fn dxil_bindings_print_as_bindings() {
    let listed = listings(&fixture_module("dxil/tint.dxil"), &fixture_module("dxil/instance.dxil"));
    for binding in [
        "\"b0, space0: cbuffer, bytes 16\"",
        "\"t0, space0: sampled image",
        "\"s0, space0: sampler\"",
    ] {
        assert!(listed.contains(binding), "{listed}");
    }
}

#[test]
fn a_table_leads_a_comparison_of_folders() {
    let folder = tempfile::tempdir().unwrap();
    for (path, source) in [
        ("old/same.spv", "spirv/blur.comp.spv"),
        ("new/same.spv", "spirv/blur.comp.spv"),
        ("old/edited.dxil", "dxil/tint.dxil"),
        ("new/edited.dxil", "dxil/tint-add.dxil"),
        ("old/gone.dxil", "dxil/rays.dxil"),
        ("new/came.dxil", "dxil/reduce.dxil"),
    ] {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::copy(fixture(source), path).unwrap();
    }
    let run = |options: &[&str]| {
        let command = irmod(["diff", "old", "new"]).args(options).current_dir(folder.path());
        String::from_utf8(command.assert().code(1).get_output().stdout.clone()).unwrap()
    };
    let size = |name| json!({ "bytes": fixture_bytes(name).len(), "instructions": fixture_module(name).len() });
    let report: Value = serde_json::from_str(&run(&["--stat", "--format", "json"])).unwrap();
    let expected = json!([
        { "name": "came.dxil", "before": null, "after": size("dxil/reduce.dxil"), "interface": null },
        { "name": "edited.dxil", "before": size("dxil/tint.dxil"), "after": size("dxil/tint-add.dxil"), "interface": "unchanged" },
        { "name": "gone.dxil", "before": size("dxil/rays.dxil"), "after": null, "interface": null },
    ]);
    assert_eq!((&report["modules"], report.get("findings")), (&expected, None));

    for format in ["text", "markdown"] {
        let (whole, only_table) =
            (run(&["--format", format]), run(&["--stat", "--format", format]));
        let (table, verdict) = only_table.split_once("\n\n").unwrap();
        assert!(whole.starts_with(table) && whole.contains("module-removed"));
        let outcome = verdict.strip_suffix("(3 changed modules, 1 breaking change)\n").unwrap();
        assert!(whole.ends_with(&format!("{outcome}(3 differences, 1 breaking)\n")), "{whole}");
        assert!(
            verdict.starts_with("different")
                && table.contains("3 modules")
                && !table.contains("same.spv")
        );
    }
}
