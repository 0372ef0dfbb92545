//! The rules about interfaces on their fixtures, waivers, and what no compiler would write.

use std::fs;

use irmod::compat::Severity;
use irmod::compat::module::{Detail, Differ, Differences, InterfaceChange, RULES};
use irmod::{ErrorKind, Module, Registry};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::{fixture, fixture_bytes, fixture_module, irmod, seeded, text_module};

/// What became of the interface, and the findings that break it or warn.
fn compare(old: &Module, new: &Module) -> (InterfaceChange, Vec<String>) {
    let found = Differ::new(&Registry::new()).compare(old, new).unwrap();
    let is_shown = |it: &&irmod::compat::Finding| {
        it.severity != Severity::Info || it.rule.id() == "interface-changed"
    };
    let lines = found.findings.iter().filter(is_shown);
    (found.interface, lines.map(|it| format!("{}: {}", it.rule.id(), it.message)).collect())
}

#[test]
fn each_rule_has_a_pair_that_shows_it() {
    use InterfaceChange::{Breaking, Compatible, Unknown};
    #[rustfmt::skip]
    let cases = [
        ("resource-added", Breaking, "combined image sampler `mask` (set 0, binding 2) is newly needed"),
        ("resource-moved", Breaking, "combined image sampler `albedo` moved from set 0, binding 1 to set 0, binding 2"),
        ("resource-changed", Breaking, "combined image sampler `albedo` (set 0, binding 1) was 2D of float and is cube of float"),
        ("access-widened", Compatible, "storage buffer `source` (set 0, binding 0) is no longer read-only"),
        ("layout-changed", Breaking, "`Light.power` moved from offset 16 to 0"),
        ("layout-unknown", Unknown, "the cbuffer at b0, space0 may have another layout: the code differs, and both modules were stripped of reflection"),
        ("constant-changed", Breaking, "specialization constant `EXPOSURE` moved from ID 0 to 1"),
        ("input-added", Breaking, "input `fog` (location 1) is newly needed"),
        ("input-changed", Breaking, "input `uv` (location 0) was float3 and is float4"),
        ("output-removed", Breaking, "output `glow` (location 1) is gone"),
        ("output-changed", Breaking, "output `glow` moved from location 1 to location 2"),
        ("workgroup-changed", Breaking, "the workgroup size was (64, 1, 1) and is (32, 1, 1)"),
        ("setting-changed", Breaking, "the setting \"input primitive\" was triangles and is lines"),
        ("interface-changed", Compatible, "combined image sampler `albedo` (set 0, binding 1) is no longer needed"),
    ];
    let ids = RULES.iter().map(|rule| rule.id());
    let of_interfaces =
        ids.skip_while(|&id| id != "resource-added").take_while(|&id| id != "symbol-changed");
    assert!(of_interfaces.eq(cases.iter().map(|case| case.0)));
    for (rule, expected, message) in cases {
        let extension = if rule == "layout-unknown" { "dxil" } else { "spv" };
        let [old, new] =
            ["old", "new"].map(|it| fixture_module(&format!("interface/{rule}/{it}.{extension}")));
        let (change, lines) = compare(&old, &new);
        assert_eq!((change, &lines[0]), (expected, &format!("{rule}: {message}")));
        assert!(lines.iter().all(|line| line.starts_with(rule)), "{lines:?}");
        assert_eq!(compare(&old, &old), (InterfaceChange::Unchanged, Vec::new()));
    }
}

#[test]
fn dxil_has_the_same_rules() {
    let scene = |suffix: &str| fixture_module(&format!("interface/dxil/scene{suffix}.dxil"));
    #[rustfmt::skip]
    let breaking = [
        ("-moved", "resource-moved: sampled image `albedo` moved from t0, space0 to t5, space0"),
        ("-reordered", "layout-changed: `Light.power` moved from offset 12 to 0"),
        ("-transposed", "layout-changed: `Scene.view` was column-major and is row-major"),
        ("-widened", "layout-changed: structured buffer `particles` had an array stride of 16 and has 24"),
        ("-repacked", "input-changed: input `INDEX0` had `register 2.x` and has `register 1.x`"),
    ];
    for (suffix, first) in breaking {
        let (change, lines) = compare(&scene(""), &scene(suffix));
        assert_eq!((change, &lines[0][..]), (InterfaceChange::Breaking, first));
    }
    assert_eq!(compare(&scene(""), &scene("-renamed")), (InterfaceChange::Unchanged, Vec::new()));
    assert_eq!(compare(&scene(""), &scene("-unshadowed")).0, InterfaceChange::Compatible);
    assert_eq!(compare(&scene("-unshadowed"), &scene("")).0, InterfaceChange::Breaking);
    // With the same code there are grounds, and with other code there are none.
    assert_eq!(compare(&scene(""), &scene("-stripped")), (InterfaceChange::Unchanged, Vec::new()));
    assert_eq!(compare(&scene("-stripped"), &scene("-transposed")).0, InterfaceChange::Unknown);
}

#[test]
fn a_waiver_names_a_subject_a_file_or_both() {
    let root = tempfile::tempdir().unwrap();
    for side in ["old", "new"] {
        fs::create_dir_all(root.path().join(side).join("sub")).unwrap();
        let file = fixture_bytes(&format!("interface/resource-moved/{side}.spv"));
        fs::write(root.path().join(side).join("sub/lit.spv"), file).unwrap();
    }
    let status = |waiver: &str, sides: [&str; 2]| {
        fs::write(
            root.path().join("irmod.toml"),
            format!("waive.{waiver} = 'The host moved too.'"),
        )
        .unwrap();
        let output =
            irmod(["diff", "--breaking"]).args(sides).current_dir(root.path()).output().unwrap();
        let has_reason =
            String::from_utf8(output.stdout).unwrap().contains("waived: The host moved too.");
        assert_eq!(has_reason, output.status.success());
        output.status.code().unwrap()
    };
    for sides in [["old", "new"], ["old/sub/lit.spv", "new/sub/lit.spv"]] {
        for key in ["albedo", "lit.spv", "sub/lit.spv:albedo", "*"] {
            assert_eq!(status(&format!("resource-moved.'{key}'"), sides), 0, "{key}");
        }
        for key in ["light", "it.spv", "other.spv:albedo", "lit.spv:light"] {
            assert_eq!(status(&format!("resource-moved.'{key}'"), sides), 1, "{key}");
        }
        assert_eq!(status("resource-added.albedo", sides), 1);
        assert_eq!(status("resource-move.albedo", sides), 2);
    }
}

#[test]
fn info_gives_the_interface_as_json() {
    let interface_of = |path: &str| {
        let output = irmod(["info", "--format", "json"]).arg(fixture(path)).output().unwrap();
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["interface"].take()
    };
    let interface = interface_of("interface/layout-changed/old.spv");
    let light = &interface["entry_points"][0]["resources"][0];
    assert_eq!(light["place"], serde_json::json!({"kind": "binding", "set": 0, "binding": 0}));
    assert_eq!((&light["kind"], &light["count"]), (&"uniform-buffer".into(), &1.into()));
    let members =
        &interface["structs"][light["layout"]["index"].as_u64().unwrap() as usize]["members"];
    let power = serde_json::json!({"name": "power", "offset": 16, "type": {"kind": "scalar", "scalar": "float"}});
    assert_eq!(members[2], power);

    let slang = interface_of("slang/2026.14.1/lighting.slang-module");
    let has = |list: &str, name: &str| {
        slang[list].as_array().unwrap().iter().any(|it| it["source_name"] == name)
    };
    assert!(
        has("exports", "InverseSquare.at") && has("imports", "IFloat") && !has("exports", "IFloat")
    );
}

/// Checks that a gate finds the same as a whole comparison does, but for notes about the body.
fn assert_gate_agrees(differ: Differ<'_>, old: &Module, new: &Module) {
    let [whole, gate] =
        [Detail::Lines, Detail::Interface].map(|it| differ.detail(it).compare(old, new));
    let (Ok(whole), Ok(gate)) = (whole, gate) else { return };
    let serious = |found: &Differences| -> Vec<String> {
        let serious = found.findings.iter().filter(|it| it.severity != Severity::Info);
        serious.map(|it| format!("{} {it}", it.rule.id())).collect()
    };
    assert_eq!(serious(&gate), serious(&whole));
    assert_eq!((gate.are_equal, gate.interface), (whole.are_equal, whole.interface));
    assert_eq!(whole.are_equal, whole.findings.is_empty());
    assert!(gate.findings.iter().all(|it| it.diff.is_none()));
}

#[test]
fn a_gate_comes_to_what_a_whole_comparison_does() {
    let registry = Registry::new();
    for folder in ["spirv", "dxil", "interface/layout-changed", "slang/2026.14.1"] {
        let paths = registry.find_modules(fixture(folder)).unwrap();
        let open = |path| registry.open(fixture(folder).join(path)).unwrap();
        let modules: Vec<_> = paths.iter().take(6).map(open).collect();
        for (old, new) in modules.iter().flat_map(|old| modules.iter().map(move |new| (old, new))) {
            assert_gate_agrees(Differ::new(&registry), old, new);
            assert_gate_agrees(Differ::new(&registry).ignore_debug(true), old, new);
        }
    }
}

/// Folders `old` and `new`, in which a body has changed and a binding has moved.
fn two_builds() -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (side, tint) in [("old", "tint"), ("new", "tint-add")] {
        let folder = root.path().join(side);
        fs::create_dir(&folder).unwrap();
        fs::copy(fixture(&format!("dxil/{tint}.dxil")), folder.join("tint.dxil")).unwrap();
        fs::copy(fixture(&format!("interface/resource-moved/{side}.spv")), folder.join("lit.spv"))
            .unwrap();
    }
    root
}

#[test]
fn a_gate_over_folders_lists_no_body_unless_asked_to() {
    let root = two_builds();
    let printed = |options: &[&str]| {
        let command = irmod(["diff", "old", "new", "--breaking"]).args(options);
        String::from_utf8(
            command.current_dir(root.path()).assert().code(1).get_output().stdout.clone(),
        )
        .unwrap()
    };
    let brief = printed(&[]);
    assert!(brief.contains("unchanged  tint.dxil") && brief.contains("error[resource-moved]"));
    assert!(
        brief.ends_with("(2 changed modules, 1 breaking change)\n") && !brief.contains("@@"),
        "{brief}"
    );
    assert!(printed(&["--lines"]).contains("@@ new"));
    assert!(printed(&["--deny", "symbol-changed"]).contains("error[symbol-changed]"));
}

#[test]
fn a_waiver_that_matches_no_finding_is_reported() {
    let root = two_builds();
    let waivers =
        "waive.resource-moved.albedo = 'Known.'\nwaive.layout-changed.'Light.power' = 'Old.'";
    fs::write(root.path().join("irmod.toml"), waivers).unwrap();
    let run = |arguments: &str, status: i32| {
        let command = irmod(["diff"]).args(arguments.split(' ')).current_dir(root.path());
        String::from_utf8(command.assert().code(status).get_output().stdout.clone()).unwrap()
    };
    let gate = run("old new --breaking", 0);
    assert!(
        gate.contains("warning[unused-waiver]: the waiver of `layout-changed` for `Light.power`")
    );
    assert!(gate.contains("irmod.toml:2:") && gate.matches("unused-waiver").count() == 1, "{gate}");
    assert!(run("old new --breaking --deny unused-waiver", 1).contains("error[unused-waiver]"));
    // It is no difference between the modules.
    assert!(run("old/lit.spv old/lit.spv", 0).contains("(0 differences, 0 breaking)"));

    fs::write(root.path().join("new/lit.spv"), "damaged").unwrap();
    assert!(!run("old new --breaking", 2).contains("unused-waiver"));
}

/// SPIR-V 1.0, where an entry point does not list its resources. Only `second` reaches the block.
fn two_entry_points(binding: u32, types: &str) -> Module {
    let text = format!(
        ".dialect spirv\n.version 100
        OpEntryPoint ExecutionModel.Fragment, %first, \"first\"
        OpEntryPoint ExecutionModel.Fragment, %second, \"second\"
        OpDecorate %group, Decoration.Binding, {binding}
        %group = OpDecorationGroup
        OpGroupDecorate %group, %block
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %t0 = OpTypeFloat 32
        {types}
        %pointer = OpTypePointer StorageClass.Uniform, %content
        %block = OpVariable StorageClass.Uniform : %pointer
        %helper = OpFunction 0, %action : %void {{\n%a = OpLabel {{\n%v = OpLoad %block : %content\n}}\nOpFunctionEnd\n}}
        %first = OpFunction 0, %action : %void {{\nOpFunctionEnd\n}}
        %second = OpFunction 0, %action : %void {{\n%b = OpLabel {{\n%r = OpFunctionCall %helper : %void\n}}\nOpFunctionEnd\n}}"
    );
    let registry = Registry::new();
    registry.read(registry.to_native(&text_module(&registry, &text)).unwrap()).unwrap()
}

#[test]
fn an_entry_point_has_the_resources_that_it_reaches() {
    let [old, new] = [3, 4].map(|binding| two_entry_points(binding, "%content = OpTypeStruct %t0"));
    let interface = Registry::new().interface(&old).unwrap();
    assert!(interface.entry_points.iter().map(|it| it.resources.len()).eq([0, 1]));
    let added =
        "resource-added: in `second`, the uniform buffer at set 0, binding 4 is newly needed";
    assert_eq!(compare(&old, &new).1[0], added);
}

#[test]
fn types_that_are_huge_or_endless_take_little_time() {
    let doubling = |leaf: &str| {
        let levels: String =
            (2..200).map(|it| format!("%t{it} = OpTypeStruct %t{0}, %t{0}\n", it - 1)).collect();
        two_entry_points(0, &format!("%t1 = {leaf}\n{levels}%content = OpTypeStruct %t199"))
    };
    let (change, lines) = compare(&doubling("OpTypeInt 32, 0"), &doubling("OpTypeInt 32, 1"));
    assert_eq!((change, lines.len()), (InterfaceChange::Breaking, 2));

    let endless = two_entry_points(0, "%t1 = OpTypeRuntimeArray %t1\n%content = OpTypeStruct %t1");
    assert_eq!(Registry::new().interface(&endless).unwrap_err().kind(), ErrorKind::Limit);
}

proptest! {
    #![proptest_config(seeded(600))]
    #[test]
    fn a_damaged_shader_has_an_interface_or_an_error(
        name in prop::sample::select(vec!["layout-changed/old.spv", "setting-changed/old.spv", "dxil/scene.dxil"]),
        changes in prop::collection::vec((any::<Index>(), 0..48u8), 1..4),
    ) {
        let registry = Registry::new();
        let mut file = fixture_bytes(&format!("interface/{name}"));
        let old = registry.read(file.clone()).unwrap();
        for (place, value) in changes {
            let word = place.index(file.len() / 4);
            file[4 * word] = value;
        }
        let Ok(new) = registry.read(file) else { return Ok(()) };
        if let Ok(interface) = registry.interface(&new) {
            prop_assert_eq!(interface.to_string().is_empty(), interface.is_empty());
            assert_gate_agrees(Differ::new(&registry), &old, &new);
            if let Ok(found) = Differ::new(&registry).compare(&old, &new) {
                prop_assert!(found.interface == InterfaceChange::Unchanged || !found.findings.is_empty());
            }
        }
    }
}
