//! `irmod check`.

mod declarations;
mod devices;
mod imports;
mod operands;
mod outside;
mod spirv_val;

use std::fs;

use irmod::compat::check::{Answer, CauseKind, Checker, Verdict};
use irmod::{Encoding, Module, Registry, Schema};
use serde_json::{Value, json};

use crate::support::dxil::{part, with_opcode};
use crate::support::forest::{Forest, SCHEMA};
use crate::support::{fixture, fixture_bytes, fixture_module, irm, irmod};
use crate::support::{native_fixtures, repository, text_module};

fn check(module: &Module, release: &str, target: Option<&str>) -> Verdict {
    let registry = Registry::new();
    let checker = Checker::new(&registry, release).unwrap();
    let checker = target.map_or(checker, |it| checker.with_target(it.parse().unwrap()).unwrap());
    let verdict = checker.check(module).unwrap();
    assert_eq!(verdict.answer == Answer::Accepted, verdict.causes.is_empty());
    verdict
}

/// Each cause as its kind and its op.
fn causes(module: &Module, release: &str, target: Option<&str>) -> Vec<String> {
    let causes = check(module, release, target).causes.into_iter();
    causes.map(|it| format!("{} {}", it.kind, it.op.unwrap_or_default()).trim().into()).collect()
}

fn spirv(version: u32, body: &str) -> Module {
    let registry = Registry::new();
    let built = text_module(&registry, &format!(".dialect spirv\n.version {version}\n{body}"));
    registry.read(registry.to_native(&built).unwrap()).unwrap()
}

fn dxil(file: Vec<u8>) -> Module {
    Registry::new().read(file).unwrap()
}

#[test]
fn spirv_needs_its_opcodes_and_enumerants() {
    const MESH: &str = "OpCapability 5283\nOpExtension \"SPV_EXT_mesh_shader\"";
    let cases: [(String, &[&str], _); 4] = [
        (
            "OpCapability 4473\nOpExtension \"SPV_KHR_untyped_pointers\"\n\
             %t = OpTypeUntypedPointerKHR 4"
                .into(),
            &["missing-op OpTypeUntypedPointerKHR", "missing-enumerant UntypedPointersKHR"],
            "1.3.296.0",
        ),
        (MESH.into(), &["missing-enumerant MeshShadingEXT"], "1.3.231.0"),
        // The parameter of an enumerant.
        (
            format!("{MESH}\n%v = OpTypeVoid\nOpDecorate %v, 11, 5296"),
            &["missing-enumerant PrimitiveTriangleIndicesEXT", "missing-enumerant MeshShadingEXT"],
            "1.3.231.0",
        ),
        // One bit of a mask, after a bit with a parameter.
        (
            "OpCapability 5910\nOpExtension \"SPV_INTEL_memory_access_aliasing\"\n\
             %v = OpTypeVoid\nOpStore %v, %v, 0x10002, 4, %v"
                .into(),
            &[
                "missing-enumerant MemoryAccessAliasingINTEL",
                "missing-enumerant AliasScopeINTELMask",
            ],
            "1.3.211.0",
        ),
    ];
    let schema = irmod::dialects::spirv::schema();
    for (body, cause, oldest) in cases {
        let module = spirv(104, &body);
        assert_eq!(causes(&module, "spirv@1.2.198.0", None), cause);
        assert_eq!(check(&module, "spirv@latest", None).oldest_release.unwrap(), oldest);
        let before = schema.releases().find(|it| it.name() == oldest).unwrap().parent().unwrap();
        assert_eq!(causes(&module, &format!("spirv@{}", before.name()), None), cause);
        assert_eq!(causes(&module, &format!("spirv@{oldest}"), None), [""; 0]);
    }
}

#[test]
fn spirv_needs_its_version_its_optional_operands_and_its_nested_ops() {
    assert_eq!(causes(&spirv(106, "OpNop"), "spirv@1.2.198.0", None), ["version"]);
    assert_eq!(causes(&spirv(100, "%f = OpTypeFloat 16"), "spirv@1.3.290.0", None), [""; 0]);
    let encoded = causes(&spirv(100, "%f = OpTypeFloat 16, 0"), "spirv@1.3.290.0", None);
    assert_eq!(encoded, ["missing-enumerant BFloat16KHR", "operands OpTypeFloat"]);
    let nested = spirv(100, "%t = OpTypeVoid\n%c = OpSpecConstantOp 4460, %t : %t");
    assert_eq!(check(&nested, "spirv@1.2.198.0", None).causes[0].id, Some(4460));
}

#[test]
fn what_no_release_has_is_never_accepted() {
    let mut file = fixture_bytes("spirv/cutout.frag.spv");
    let header = Registry::new().read(file[..20].to_vec()).unwrap();
    assert_eq!(causes(&header, "spirv@latest", None), ["container"]);
    file.extend((1u32 << 16 | 60000).to_le_bytes());
    for module in [Registry::new().read(file).unwrap(), spirv(100, "OpCapability 60000")] {
        let verdict = check(&module, "spirv@latest", None);
        assert_eq!((verdict.causes[0].id, verdict.oldest_release), (Some(60000), None));
    }
}

#[test]
fn a_spirv_target_counts_extensions() {
    let at = |module: &Module, target| causes(module, "spirv@latest", Some(target));
    assert_eq!(at(&spirv(104, "OpNop"), "vulkan1.1"), ["target"]);
    assert_eq!(at(&spirv(104, "OpNop"), "spv1.4"), [""; 0]);
    assert_eq!(at(&spirv(100, "OpTerminateInvocation"), "1.5"), ["target OpTerminateInvocation"]);
    let supplied =
        "OpCapability 1\nOpExtension \"SPV_KHR_terminate_invocation\"\nOpTerminateInvocation";
    assert_eq!(at(&spirv(100, supplied), "1.5"), [""; 0]);
    assert_eq!(at(&spirv(100, "OpCapability 4472"), "1.6"), ["target RayQueryKHR"]);
    let demote = "OpCapability 5379\nOpDemoteToHelperInvocation";
    assert_eq!(at(&spirv(100, demote), "1.0").len(), 2);
    let extension = format!("OpExtension \"SPV_EXT_demote_to_helper_invocation\"\n{demote}");
    assert_eq!(at(&spirv(100, &extension), "1.0"), [""; 0]);
}

#[test]
fn dxil_needs_its_ops_overloads_and_stages() {
    let (instance, tint) = (fixture_bytes("dxil/instance.dxil"), fixture_bytes("dxil/tint.dxil"));
    let latest = |file| causes(&dxil(file), "dxil@latest", None);
    assert_eq!(latest(with_opcode(&instance, 257, 4000)), ["missing-op"]);
    assert_eq!(latest(with_opcode(&instance, 257, 230)), ["reserved-op"]);
    // `unary.f32` suits `Cos`, but not an op for integers, nor one of another class.
    assert_eq!(latest(with_opcode(&instance, 13, 12)), [""; 0]);
    assert_eq!(latest(with_opcode(&instance, 13, 30)), ["overload Bfrev"]);
    assert_eq!(latest(with_opcode(&instance, 13, 35)), ["renumbered-op FMax"]);

    let mut as_vertex = tint.clone();
    as_vertex[part(&tint, b"DXIL").start + 2] = 1;
    assert_eq!(latest(as_vertex), ["stage Sample", "stage Discard"]);
}

#[test]
fn a_library_function_has_the_stages_of_its_callers() {
    let module = |stage| {
        let text = format!(
            ".dialect dxil\n%t = irmod.type \"ignoreHit\"\n\
             %helper = irmod.function \"helper\", \"Library\", \"void ()\" {{\nIgnoreHit : %t\n}}\n\
             irmod.function \"main\", \"{stage}\", \"void ()\", %helper"
        );
        text_module(&Registry::new(), &text)
    };
    assert_eq!(causes(&module("AnyHit"), "dxil@latest", None), [""; 0]);
    assert_eq!(causes(&module("Miss"), "dxil@latest", None), ["stage IgnoreHit"]);
}

#[test]
fn an_unnamed_dxil_op_is_not_taken_for_an_older_meaning_of_its_id() {
    let module = fixture_module("dxil/reduce.dxil");
    let expected = ["version", "overload AtomicBinOp", "renumbered-op", "renumbered-op"];
    assert_eq!(causes(&module, "dxil@1.5.2010", None), expected);
    assert_eq!(check(&module, "dxil@latest", None).oldest_release.unwrap(), "1.6.2104");
}

#[test]
fn a_dxil_target_names_the_ops_that_need_more() {
    let module = fixture_module("dxil/instance.dxil");
    assert_eq!(
        causes(&module, "dxil@latest", Some("6_7")),
        ["target", "target StartInstanceLocation"]
    );
    assert_eq!(causes(&module, "dxil@latest", Some("sm6.10")), [""; 0]);
    let mut relabelled = fixture_bytes("dxil/tint.dxil");
    let profile = part(&relabelled, b"DXIL").start;
    relabelled[profile] = 0x68;
    assert_eq!(causes(&dxil(relabelled), "dxil@latest", Some("6.0")), ["target"]);
    let atomics = causes(&fixture_module("dxil/reduce.dxil"), "dxil@latest", Some("6.5"));
    assert!(atomics.contains(&"target AtomicBinOp".to_owned()));
}

#[test]
fn only_its_own_slangc_is_said_to_load_a_module() {
    let registry = Registry::new();
    for path in native_fixtures("slang") {
        let module = registry.open(path).unwrap();
        let writer = module.header().release.as_deref();
        for release in registry.schema("slang").unwrap().releases() {
            let verdict = check(&module, &format!("slang@{}", release.name()), None);
            assert_eq!(verdict.answer == Answer::Accepted, Some(release.name()) == writer);
            assert_eq!(verdict.oldest_release.as_deref(), writer);
        }
    }
}

#[test]
fn slang_gets_one_answer_for_the_ir_and_another_for_slangc() {
    let answers = |file, release| {
        let verdict = check(&fixture_module(file), release, None);
        (verdict.ir.unwrap().resolves, verdict.answer, verdict.causes[0].kind)
    };
    let (old, new) = ("slang/2025.15.1/tiles.slang-module", "slang/2026.14.1/tiles.slang-module");
    assert_eq!(answers(old, "slang@2025.17"), (true, Answer::NotAssured, CauseKind::NotAssured));
    assert_eq!(answers(old, "slang@2025.24.1"), (false, Answer::NotAssured, CauseKind::NotAssured));
    assert_eq!(answers(old, "slang@2025.24.2"), (false, Answer::Rejected, CauseKind::Container));
    assert_eq!(answers(new, "slang@2026.4.1"), (false, Answer::Rejected, CauseKind::RenumberedOp));
}

#[test]
fn a_slang_module_from_before_stable_ids_is_rejected_and_is_no_error() {
    let file = fixture("slang/2025.11.1/tiles.slang-module");
    let command = irmod(["check", "--against", "slang@latest"]).arg(file);
    command.assert().code(1).stdout_eq("rejected [..]\n...\n[..]before 2025.13[..]\n...");
}

#[test]
fn a_dialect_of_your_own_needs_its_ops_and_version_or_a_migration() {
    let mut registry = Registry::new();
    registry.add(Schema::read(repository("examples/tally/language/v3/ops.toml")).unwrap());
    let answer = |writer, body, reader| {
        let module = text_module(
            &registry,
            &format!(".dialect tally\n.release {writer}\n%n = number 1\n{body}"),
        );
        let verdict = Checker::new(&registry, reader).unwrap().check(&module).unwrap();
        (verdict.answer, verdict.causes.iter().map(|it| it.kind).collect::<Vec<_>>())
    };
    use CauseKind::{MissingOp, Operands, Version};
    assert_eq!(answer(1, "plus %n, %n", "tally@2"), (Answer::Accepted, vec![]));
    assert_eq!(answer(1, "print %n", "tally@2"), (Answer::NeedsMigration, vec![Operands]));
    assert_eq!(
        answer(2, "negate %n", "tally@3"),
        (Answer::NeedsMigration, vec![Version, MissingOp])
    );
    assert_eq!(answer(2, "trace %n", "tally@3").0, Answer::Rejected);
    assert_eq!(answer(3, "pow %n, %n", "tally@2"), (Answer::Rejected, vec![Version, MissingOp]));
    // The way down depends on the operand.
    assert_eq!(answer(2, "print %n, true", "tally@1").0, Answer::NeedsMigration);
    assert_eq!(answer(2, "print %n, false", "tally@1").0, Answer::Rejected);
}

#[test]
fn an_optional_operand_needs_the_release_that_added_it() {
    let schema = "dialect = 'x'\nops.put.operands = ['a: int', 'b: bool?']\n\
                  [[release]]\nname = '1'\nops.put.operands = ['a: int']";
    let mut registry = Registry::new();
    registry.add(Schema::parse(schema).unwrap());
    let verdict = |body| {
        let module = text_module(&registry, &format!(".dialect x\n{body}"));
        let verdict = Checker::new(&registry, "x@1").unwrap().check(&module).unwrap();
        (verdict.answer, verdict.oldest_release.unwrap())
    };
    assert_eq!(verdict("put 1"), (Answer::Accepted, "1".into()));
    assert_eq!(verdict("put 1, true"), (Answer::Rejected, "unreleased".into()));
}

#[test]
fn operands_that_changed_in_an_unreleased_table_are_not_accepted() {
    let registry = |operands| {
        let mut registry = Registry::new();
        registry
            .add(Schema::parse(&format!("dialect = 'x'\nops.put.operands = {operands}")).unwrap());
        registry
    };
    let [before, after] = ["['a: int', 'b: string']", "['b: string', 'a: int']"].map(registry);
    let module = text_module(&before, ".dialect x\nput 1, \"one\"");
    let answer =
        |registry| Checker::new(registry, "x@latest").unwrap().check(&module).unwrap().answer;
    assert_eq!([&before, &after].map(answer), [Answer::Accepted, Answer::Rejected]);
}

#[test]
fn the_op_list_decides_without_any_other_section() {
    let mut registry = Registry::new();
    registry.add(SCHEMA.clone());
    let slang = fixture_module("slang/2026.14.1/lighting.slang-module");
    let own = Forest::functions(400).build(false);
    for (module, release) in [(slang, "slang@2026.14.1"), (own, "forest@latest")] {
        let mut file = module.to_bytes(Encoding::Plain).unwrap();
        let second = irm::places(&file)[1].start;
        file[second..].fill(0xff);
        let damaged = Module::from_bytes(file).unwrap();
        assert!(damaged.verify().is_err());
        let verdict = Checker::new(&registry, release).unwrap().check(&damaged).unwrap();
        assert_eq!(verdict.answer, Answer::Accepted);
    }
}

#[test]
fn a_folder_is_checked_to_its_end_and_its_causes_are_grouped() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("b.dxil", "dxil/instance.dxil"),
        ("c.cso", "dxil/instance.dxil"),
        ("d.dxil", "dxil/tint.dxil"),
        ("e.spv", "spirv/blur.comp.spv"),
        ("f.hlsl", "dxil/tint.hlsl"),
    ];
    files
        .iter()
        .for_each(|(name, from)| fs::write(folder.path().join(name), fixture_bytes(from)).unwrap());
    let run = |arguments: &str, status| {
        let command = irmod(["check", ".", "--format", "json"]).args(arguments.split(' '));
        let output = command.current_dir(folder.path()).assert().code(status);
        serde_json::from_slice::<Value>(&output.get_output().stdout).unwrap()
    };
    assert_eq!(run("--against dxil@latest --against spirv@latest", 0)["accepted"], true);
    let report = run("--against dxil@1.7.2308 --against spirv@latest", 1);
    let dxil = &report["releases"][0];
    assert_eq!([&dxil["accepted"], &dxil["rejected"]], [1, 2]);
    assert_eq!(dxil["oldest_release"], "1.8.2403");
    assert_eq!(dxil["causes"][1]["op"], "StartInstanceLocation");
    assert_eq!(dxil["causes"][1]["files"].as_array().unwrap().len(), 2);

    fs::write(folder.path().join("a.dxil"), &fixture_bytes("dxil/tint.dxil")[..100]).unwrap();
    let report = run("--against dxil@latest", 2);
    assert_eq!(
        (&report["accepted"], &report["releases"][0]["accepted"]),
        (&json!(false), &json!(3))
    );
    let error = |index: usize| report["errors"][index]["message"].as_str().unwrap();
    assert!(error(0).contains("a.dxil: at offset 100: the file is truncated"));
    assert!(error(1).contains("check it against spirv@RELEASE"));
}

#[test]
fn a_request_that_makes_no_sense_is_an_error() {
    for arguments in [
        "--against spirv@latest --target 6.6",
        "--against spirv@latest --target 1.3 --target 1.4",
        "--against spirv@latest --target banana",
        "--against spirv@latest --against spirv@1.2.198.0",
        "--against spirv@9",
        "--against slang@latest",
    ] {
        let command =
            irmod(["check"]).arg(fixture("spirv/blur.comp.spv")).args(arguments.split(' '));
        command.assert().code(2).stderr_eq("error: [..]\n...");
    }
}
