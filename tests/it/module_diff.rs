//! `irmod diff` of modules and folders.

use std::fs;
use std::num::NonZeroU32;

use irmod::compat::module::Differ;
use irmod::compat::{Finding, Severity};
use irmod::{Encoding, Module, Registry, Schema};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::support::dxil::{part, with_string};
use crate::support::forest::{Forest, SCHEMA, Value, forests};
use crate::support::inspect;
use crate::support::{fixture, fixture_bytes, fixture_module, irmod, native_fixtures};
use crate::support::{repository, seeded, text_module};

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.add(SCHEMA.clone());
    registry
}

fn diff(old: &Module, new: &Module, ignore_debug: bool) -> Vec<Finding> {
    Differ::new(&registry()).ignore_debug(ignore_debug).diff(old, new).unwrap()
}

/// Each finding as its rule and its symbol or op, with `!` before one that is breaking.
fn summary(findings: Vec<Finding>) -> String {
    let findings = findings.into_iter().map(|it| {
        let mark = if it.severity == Severity::Error { "!" } else { "" };
        format!("{mark}{} {}", it.rule.id(), it.symbol.or(it.op).unwrap_or_default())
            .trim()
            .to_owned()
    });
    findings.collect::<Vec<_>>().join(", ")
}

fn read(file: Vec<u8>) -> Module {
    Registry::new().read(file).unwrap()
}

fn replaced(file: &[u8], from: &[u8], to: &[u8]) -> Vec<u8> {
    let at = file.windows(from.len()).rposition(|it| it == from).unwrap();
    [&file[..at], to, &file[at + from.len()..]].concat()
}

const SHADER: &str = r#".dialect spirv
.version 100
OpCapability Capability.Shader
OpEntryPoint ExecutionModel.Fragment, %main, "main", %in
OpName %a, "a"
OpName %b, "b"
OpDecorate %in, Decoration.Location, 0
OpDecorate %area, Decoration.LinkageAttributes, "area", LinkageType.Export
%void = OpTypeVoid
%float = OpTypeFloat 32
%int = OpTypeInt 32, 1
%point = OpTypeStruct %float, %float
%private = OpTypePointer StorageClass.Private, %float
%input = OpTypePointer StorageClass.Input, %float
%action = OpTypeFunction %void
%measure = OpTypeFunction %float, %point
%one = OpConstant 1.0f32 : %float
%a = OpVariable StorageClass.Private : %private
%b = OpVariable StorageClass.Private : %private
%in = OpVariable StorageClass.Input : %input
%helper = OpFunction 0, %action : %void {
  %h = OpLabel {
    OpStore %a, %one
    OpStore %b, %one
    OpReturn
  }
  OpFunctionEnd
}
%area = OpFunction 0, %measure : %float {
  %p = OpFunctionParameter : %point
  %l = OpLabel {
    %x = OpCompositeExtract %p, 0 : %float
    %y = OpFAdd %x, %one : %float
    OpReturnValue %y
  }
  OpFunctionEnd
}
%main = OpFunction 0, %action : %void {
  %m = OpLabel {
    %r = OpFunctionCall %helper : %void
    %v = OpLoad %a : %float
    %w = OpLoad %in : %float
    OpReturn
  }
  OpFunctionEnd
}
"#;

/// By way of its native file, which is where its symbols come from.
fn shader(text: &str) -> Module {
    let registry = Registry::new();
    read(registry.to_native(&text_module(&registry, text)).unwrap())
}

fn edited_shader(from: &str, to: &str, ignore_debug: bool) -> Vec<Finding> {
    assert!(SHADER.contains(from), "{from}");
    diff(&shader(SHADER), &shader(&SHADER.replace(from, to)), ignore_debug)
}

#[test]
fn each_change_to_a_shader_is_put_down_to_what_changed() {
    let cases = [
        ("OpFAdd", "OpFMul", "symbol-changed area, op-needed OpFMul"),
        ("%x, %one", "%one, %x", "symbol-changed area"),
        // Not its caller.
        ("OpStore %b, %one", "OpStore %a, %one", "symbol-changed %OpFunction"),
        ("OpLoad %a", "OpLoad %b", "symbol-changed main"),
        ("\"area\"", "\"size\"", "!symbol-removed area, symbol-added size"),
        (
            "Struct %float, %float",
            "Struct %float, %int",
            "!symbol-retyped area, symbol-changed area, declarations-changed",
        ),
        (
            "Location, 0",
            "Location, 1",
            "!input-added location 1, interface-changed location 0, declarations-changed",
        ),
        (
            "Model.Fragment",
            "Model.Vertex",
            "!symbol-retyped main, symbol-changed main, op-needed Vertex",
        ),
        (
            "Capability.Shader",
            "Capability.MeshShadingEXT",
            "declarations-changed, op-needed MeshShadingEXT, !release-needed",
        ),
        (".version 100", ".version 103", "header-changed"),
        (".version 100", ".version 106", "header-changed, !release-needed"),
        ("OpTypeInt 32, 1", "OpTypeInt 32, 0", "declarations-changed"),
    ];
    for (from, to, expected) in cases {
        assert_eq!(summary(edited_shader(from, to, false)), expected, "{from} -> {to}");
        assert!(!edited_shader(from, to, true).is_empty(), "{from} -> {to}");
    }
}

#[test]
fn the_order_of_decorations_breaks_nothing() {
    let with = |decorations: [&str; 2]| {
        let lines = decorations.map(|it| format!("OpDecorate %in, Decoration.{it}\n")).concat();
        shader(&SHADER.replace("OpDecorate %in, Decoration.Location, 0\n", &lines))
    };
    let (old, new) = (with(["Location, 0", "Flat"]), with(["Flat", "Location, 0"]));
    assert_eq!(summary(diff(&old, &new, false)), "reordered");
    assert_eq!(summary(diff(&old, &new, true)), "");
}

#[test]
fn entry_points_that_share_a_name_or_a_function_are_told_apart() {
    let with = |entry: &str| {
        let entry = format!("OpEntryPoint ExecutionModel.{entry}\nOpEntryPoint");
        shader(&SHADER.replace("OpEntryPoint", &entry))
    };
    let breaks = |old: &Module, new: &Module| {
        let mut findings = diff(old, new, false);
        findings.retain(|finding| finding.severity == Severity::Error);
        summary(findings)
    };
    let alone = shader(SHADER);
    for (entry, removal) in [
        ("Vertex, %helper, \"main\"", "!symbol-removed main"),
        ("Vertex, %main, \"other\"", "!symbol-removed other"),
        ("Vertex, %main, \"main\"", "!symbol-retyped main"),
    ] {
        assert_eq!(breaks(&with(entry), &alone), removal, "{entry}");
        assert_eq!(breaks(&alone, &with(entry)), "", "{entry}");
    }
}

#[test]
fn a_new_line_does_not_rename_those_after_it() {
    let found = edited_shader(
        "    %x = ",
        "    %u = OpLoad %b : %float\n    OpStore %a, %u\n    %x = ",
        false,
    );
    let listing = found[0].diff.as_ref().unwrap();
    let changed: Vec<_> = listing.lines().filter(|line| !line.starts_with(' ')).collect();
    assert_eq!(changed, ["+    %2 = OpLoad %b : (OpTypeFloat 32)", "+    OpStore %a, %2"]);
}

#[test]
fn names_lines_and_the_order_of_types_count_unless_debug_is_ignored() {
    let cases = [
        ("%a, \"a\"\nOpName %b, \"b\"", "%a, \"b\"\nOpName %b, \"a\""),
        ("OpName %a, \"a\"\n", "%file = OpString \"a.frag\"\nOpLine %file, 1, 1\n"),
        (
            "%void = OpTypeVoid\n%float = OpTypeFloat 32",
            "%float = OpTypeFloat 32\n%void = OpTypeVoid",
        ),
    ];
    for (from, to) in cases {
        assert_ne!(summary(edited_shader(from, to, false)), "");
        assert_eq!(summary(edited_shader(from, to, true)), "");
    }
    for files in [
        ["spirv/blur.comp.spv", "spirv/blur-debug.comp.spv"],
        ["slang/2026.14.1/tiles.slang-module", "slang/2026.14.1/tiles-debug.slang-module"],
        ["dxil/tint.dxil", "dxil/tint-debug.dxil"],
    ] {
        let [plain, debug] = files.map(fixture_module);
        for (old, new) in [(&plain, &debug), (&debug, &plain)] {
            assert_ne!(summary(diff(old, new, false)), "");
            assert_eq!(summary(diff(old, new, true)), "");
        }
    }
}

#[test]
fn a_string_that_a_shader_prints_is_not_debug_information() {
    let printing = |text: &str| {
        let import = format!(
            "%set = OpExtInstImport \"NonSemantic.DebugPrintf\"\n%text = OpString {text:?}\nOpName %a"
        );
        let call = "%printed = OpExtInst %set, 1, %text : %void\n%v = ";
        shader(&SHADER.replace("OpName %a", &import).replace("%v = ", call))
    };
    assert_ne!(summary(diff(&printing("left"), &printing("right"), true)), "");
}

fn renumbered(module: &Module, id: impl Fn(u32) -> u32) -> Module {
    let registry = Registry::new();
    let table = registry.table("spirv@latest").unwrap();
    let mut builder = module.edit(table).unwrap();
    for inst in inspect(module, table).unwrap().instructions().unwrap() {
        builder
            .inst(inst.id())
            .native_id(inst.native_id().and_then(|it| NonZeroU32::new(id(it.get()))));
    }
    let renumbered = read(registry.to_native(&builder.finish().unwrap()).unwrap());
    assert_ne!(renumbered.digest().unwrap(), module.digest().unwrap());
    renumbered
}

#[test]
fn a_module_equals_itself_in_any_form_and_with_other_ids() {
    for path in ["spirv", "slang", "dxil"].into_iter().flat_map(native_fixtures) {
        let module = Registry::new().open(&path).unwrap();
        let mut others = vec![read(module.to_bytes(Encoding::Compressed).unwrap())];
        if module.header().dialect == "spirv" {
            others.push(renumbered(&module, |id| id * 7919 % 1009));
            let mut generator = fs::read(&path).unwrap();
            generator[8] ^= 1;
            others.push(read(generator));
        }
        others.iter().for_each(|other| assert_eq!(summary(diff(&module, other, false)), ""));
    }
}

#[test]
fn ids_count_where_an_unknown_op_may_hold_them() {
    let module = shader(SHADER);
    let view = inspect(&module, irmod::dialects::spirv::schema().latest()).unwrap();
    let variables =
        view.instructions().unwrap().filter(|it| it.stored_op().name == Some("OpVariable"));
    let ids: Vec<_> = variables.map(|it| it.native_id().unwrap().get()).collect();
    let swapped =
        renumbered(&module, |id| if ids[..2].contains(&id) { id ^ ids[0] ^ ids[1] } else { id });
    let with_unknown = |module: &Module| {
        let unknown = [2 << 16 | 60000, ids[0]].map(u32::to_le_bytes);
        read([&Registry::new().to_native(module).unwrap(), unknown.as_flattened()].concat())
    };
    assert_eq!(summary(diff(&module, &swapped, false)), "");
    let found = diff(&with_unknown(&module), &with_unknown(&swapped), false);
    assert_eq!(summary(found), "symbol-changed a, symbol-changed b");
}

#[test]
fn the_writer_alone_is_no_difference() {
    let file = fixture_bytes("dxil/rays.dxil");
    let mut other = with_string(&file, "dxc(private) 1.8.0.4597", "dxcoob 1.7.2308.7      ");
    [b"HASH", b"VERS"].iter().for_each(|tag| other[part(&file, tag).start + 4] ^= 1);
    assert_eq!(summary(diff(&read(file), &read(other), false)), "");

    let file = fixture_bytes("slang/2026.14.1/tiles.slang-module");
    let mut other = replaced(&file, b"2026.14.1", b"2026.13.1");
    other[file.windows(4).position(|tag| tag == b"SHA1").unwrap() + 8] ^= 1;
    assert_eq!(summary(diff(&read(file), &read(other), false)), "");
}

#[test]
fn renumbered_slang_ops_are_no_difference() {
    let [old, new] = ["2026.4.1", "2026.14.1"]
        .map(|it| fixture_module(&format!("slang/{it}/tiles.slang-module")));
    let found = diff(&old, &new, false);
    // `lastEdge` uses the renumbered op too. The constructor really is compiled differently.
    assert_eq!(
        summary(found),
        "symbol-changed _S5tiles4Tileg1viR8_24xinitp1pi_4core5ArrayG2iKX1111K1N1, attachment-changed"
    );
}

#[test]
fn a_slang_export_that_is_no_longer_public_is_gone() {
    let public = fixture_module("slang/2026.14.1/tiles.slang-module");
    let table = irmod::dialects::slang::schema().table("2026.14.1").unwrap();
    let (view, name) =
        (inspect(&public, table).unwrap(), "_S5tiles8lastEdgeg1vip1pi_5tiles4TileG1K1Ni");
    let mut decorations = view.symbol(name).unwrap().children();
    let mut builder = public.edit(table).unwrap();
    builder.remove(
        decorations.find(|it| it.stored_op().name == Some("Decoration.public")).unwrap().id(),
    );
    let internal = builder.finish().unwrap();
    let changed = format!("symbol-changed {name}");
    assert_eq!(
        summary(diff(&public, &internal, false)),
        format!("!symbol-removed {name}, {changed}")
    );
    assert_eq!(summary(diff(&internal, &public, false)), changed);
}

#[test]
fn attachments_count() {
    let file = fixture_bytes("slang/2026.14.1/tiles.slang-module");
    let other_ast = replaced(&file, b"edges\0", b"ledge\0");
    for other in [replaced(&other_ast, b"2026.14.1", b"2026.13.1"), other_ast] {
        for ignore_debug in [false, true] {
            let found = diff(&read(file.clone()), &read(other.clone()), ignore_debug);
            assert!(matches!(&found[..], [only] if only.message.starts_with("the AST")));
        }
    }
    let file = fixture_bytes("spirv/blur.comp.spv");
    let swapped = file.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(summary(diff(&read(file), &read(swapped), false)), "attachment-changed");
}

#[test]
fn dxil_is_compared_beyond_its_dx_op_calls() {
    let [old, new] = ["dxil/tint.dxil", "dxil/tint-add.dxil"].map(fixture_module);
    assert_eq!(Forest::of(&old).unwrap().nodes, Forest::of(&new).unwrap().nodes);
    assert_eq!(summary(diff(&old, &new, true)), "symbol-changed main");
    let [old, new] = ["dxil/rays.dxil", "dxil/rays-wide.dxil"].map(fixture_module);
    assert!(summary(diff(&old, &new, false)).starts_with("!symbol-retyped sky, symbol-changed "));
}

#[test]
fn a_dialect_of_your_own_is_compared_by_stable_names() {
    let mut registry = Registry::new();
    registry.add(Schema::read(repository("examples/tally/language/v3/ops.toml")).unwrap());
    let module = |release, arity, op| {
        let body =
            format!("%f = func {arity} [export] {{\n%n = load 0\n%r = {op} %n, %n\nreturn %r\n}}");
        text_module(&registry, &format!(".dialect tally\n.release {release}\n{body}"))
    };
    let old = module(1, 1, "plus");
    let from_old =
        |registry: &Registry, new| summary(Differ::new(registry).diff(&old, &new).unwrap());
    assert_eq!(from_old(&registry, module(3, 1, "add")), "");
    assert_eq!(from_old(&registry, module(1, 2, "plus")), "!symbol-retyped f, symbol-changed f");
    assert_eq!(
        from_old(&registry, module(3, 1, "pow")),
        "symbol-changed f, op-needed pow, !release-needed"
    );
    // With no schema, nothing says that an op is old enough.
    assert_eq!(
        from_old(&Registry::new(), module(1, 1, "sub")),
        "symbol-changed f, !release-needed sub"
    );
    assert_eq!(from_old(&registry, shader(SHADER)), "!header-changed");
}

fn change(forest: &mut Forest, kind: u8, [at, to]: [Index; 2]) {
    let len = forest.nodes.len();
    let (at, to) = (at.index(len), to.index(len));
    match (kind, &mut forest.nodes[at]) {
        (0, node) => node.op = "op299".into(),
        (1, node) => node.ty = Some(to),
        (2, node) => node.operands.reverse(),
        (3, node) => node.operands.iter_mut().take(1).for_each(|it| *it = Value::Ref(to)),
        (4, node) => node.location = None,
        (5, _) => forest.symbols.iter_mut().take(1).for_each(|symbol| symbol.2 = to),
        (6, _) => drop(forest.attachments.pop()),
        _ => {
            forest.nodes.swap(at, to);
            (forest.nodes[at].depth, forest.nodes[to].depth) =
                (forest.nodes[to].depth, forest.nodes[at].depth);
        }
    }
}

proptest! {
    #![proptest_config(seeded(500))]
    #[test]
    fn modules_are_equal_exactly_when_all_but_their_native_ids_is(
        forest in forests(24).prop_filter("not empty", |it| !it.nodes.is_empty()),
        kind in 0..8u8,
        places in any::<[Index; 2]>(),
        is_plain in any::<bool>(),
    ) {
        let mut old = forest;
        // Units that look alike are the hard ones to pair.
        for node in old.nodes.iter_mut().filter(|_| is_plain) {
            (node.op, node.location) = ("op0".into(), None);
            (node.signature, node.column) = (None, None);
            node.operands.retain(|operand| matches!(operand, Value::Ref(_)));
            node.operands.truncate(1);
        }
        let numbered = old.build(false);
        old.nodes.iter_mut().for_each(|node| node.native_id = None);
        let mut new = old.clone();
        change(&mut new, kind, places);
        let new = new.build(true);
        let is_equal = old.build(false).digest().unwrap() == new.digest().unwrap();
        prop_assert_eq!(diff(&numbered, &new, false).is_empty(), is_equal);
        let without_debug = diff(&numbered, &new, true).is_empty();
        prop_assert!(kind == 5 || kind == 7 || without_debug == (is_equal || kind == 4));
    }
}

#[test]
fn long_chains_and_long_functions_take_no_stack_and_little_time() {
    let chain = |last: u64, depth: usize| {
        let mut forest = Forest::functions(400);
        for (index, node) in forest.nodes.iter_mut().enumerate() {
            node.depth = depth.min(index);
            node.operands =
                vec![Value::Literal(index as u64 * last % 1009), Value::Ref((index + 1) % 20_000)];
        }
        forest.symbols.truncate(1);
        forest.build(false)
    };
    for depth in [0, 1] {
        assert_ne!(summary(diff(&chain(3, depth), &chain(5, depth), false)), "");
    }
}

#[test]
fn folders_are_compared_to_their_end() {
    let root = tempfile::tempdir().unwrap();
    let put = |name: &str, bytes: Vec<u8>| {
        fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
        fs::write(root.path().join(name), bytes).unwrap();
    };
    let run = |arguments: &str| irmod(arguments.split(' ')).current_dir(root.path()).assert();
    put("old/sub/tint.dxil", fixture_bytes("dxil/tint.dxil"));
    run("pack old -o new").success();
    run("diff old new").code(0).stdout_eq("equal: old -> new (0 differences, 0 breaking)\n");
    put("new/blur.spv", fixture_bytes("spirv/blur.comp.spv"));
    run("diff old new").code(1).stdout_eq("...\ninfo[module-added]: new/blur.spv: [..]\n...");
    run("diff old new --breaking").code(0);
    run("diff old new --breaking --deny module-added").code(1);
    run("diff new old --breaking").code(1);
    put("old/blur.spv", vec![1, 2, 3]);
    run("diff old new").code(2).stdout_eq("skipped: old/blur.spv: [..]\nincomplete: [..]\n");
    put("old/sub/tint.dxil", fixture_bytes("dxil/tint-add.dxil"));
    run("diff old new")
        .code(2)
        .stdout_eq("...\ninfo[symbol-changed]: new/sub/tint.dxil.irm: [..]\n...");
    run("diff old new/blur.spv").code(2);
    run("diff new/blur.spv spirv@latest").code(2);
}

#[test]
fn stored_modules_are_compared() {
    let store = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| {
        irmod(arguments).env("IRMOD_STORE", store.path()).current_dir(fixture("dxil")).assert()
    };
    ["tint.dxil", "tint-add.dxil"]
        .iter()
        .for_each(|file| drop(run(&["store", "put", "tint", file]).success()));
    run(&["diff", "store:tint@1", "tint.dxil"]).code(0);
    run(&["diff", "store:tint@1", "store:tint@2"]).code(1);
    run(&["check", "store:tint", "--against", "dxil@latest"]).code(0);
}

#[test]
fn every_format_has_the_findings_and_keeps_names_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let name = r#""a\n::error::```<b>\u{1b}[2J""#;
    for (file, op) in [("old.spv", "OpFAdd"), ("new.spv", "OpFSub")] {
        let module = shader(&SHADER.replace("\"area\"", name).replace("OpFAdd", op));
        fs::write(folder.path().join(file), Registry::new().to_native(&module).unwrap()).unwrap();
    }
    for format in ["text", "json", "markdown", "github"] {
        let command =
            irmod(["diff", "old.spv", "new.spv", "--format", format]).current_dir(folder.path());
        let report =
            String::from_utf8(command.assert().code(1).get_output().stdout.clone()).unwrap();
        for expected in ["symbol-changed", "op-needed", "-    %3 = OpFAdd", "+    %3 = OpFSub"] {
            let expected =
                if format == "github" { expected.replace('%', "%25") } else { expected.into() };
            assert!(report.contains(&expected), "{expected} in {report}");
        }
        assert!(!report.contains('\x1b') && !report.contains("\n::error"), "{report}");
        assert_eq!(report.contains("\n````diff\n"), format == "markdown");
    }
}

#[test]
fn an_option_that_could_never_apply_is_refused() {
    let modules = "diff spirv/blur.comp.spv spirv/blur.comp.spv";
    for (arguments, cause) in [
        (format!("{modules} --ops Opcode"), "--ops is for op tables, and these are modules"),
        (format!("{modules} --deny flags-changed"), "modules have no rule `flags-changed`"),
        (
            "diff dxil@latest dxil@latest --deny symbol-added".into(),
            "op tables have no rule `symbol-added`",
        ),
    ] {
        let command = irmod(arguments.split(' ')).current_dir(fixture(""));
        command.assert().code(2).stderr_eq(format!("error: {cause}\n"));
    }
}

fn breaks(old: &str, new: &str) -> bool {
    diff(&shader(old), &shader(new), false).iter().any(|it| it.severity == Severity::Error)
}

/// [`SHADER`] with two blocks for inputs, which have these decorations.
fn with_blocks(inputs: &str, decorations: &str) -> String {
    let blocks = "%left = OpTypeStruct %float\n%right = OpTypeStruct %int
        %to_left = OpTypePointer StorageClass.Input, %left
        %to_right = OpTypePointer StorageClass.Input, %right
        %first = OpVariable StorageClass.Input : %to_left
        %second = OpVariable StorageClass.Input : %to_right
        %helper = ";
    let shader = SHADER.replace("\"main\", %in", &format!("\"main\", {inputs}"));
    let load = |(index, input): (usize, &str)| match input {
        "%first" => format!("%read{index} = OpLoad %first : %left\n"),
        "%second" => format!("%read{index} = OpLoad %second : %right\n"),
        _ => String::new(),
    };
    let loads: String = inputs.split(", ").enumerate().map(load).collect();
    let shader = shader.replace("%w = ", &(loads + "%w = "));
    shader.replace("%void = ", &format!("{decorations}\n%void = ")).replace("%helper = ", blocks)
}

#[test]
fn a_location_counts_the_same_through_a_decoration_group() {
    let group = |location| {
        format!("OpDecorate %g, Decoration.Location, {location}\n%g = OpDecorationGroup\n")
    };
    let grouped = |location| {
        let decorations = group(location) + "OpGroupDecorate %g, %in";
        SHADER.replace("OpDecorate %in, Decoration.Location, 0", &decorations)
    };
    assert!(!breaks(SHADER, &grouped(0)));
    assert!(breaks(&grouped(0), &grouped(1)));

    let member = |at| with_blocks("%first", &(group(at) + "OpGroupMemberDecorate %g, %left, 0"));
    assert!(breaks(&member(1), &member(2)));
}

#[test]
fn blocks_are_matched_by_the_locations_of_their_members_unless_they_are_built_in() {
    let located = "OpMemberDecorate %left, 0, Decoration.Location, 1
        OpMemberDecorate %right, 0, Decoration.Location, 2";
    let both = with_blocks("%first, %second", located);
    assert!(!breaks(&both, &with_blocks("%second, %first", located)));
    assert!(breaks(&with_blocks("%first", located), &both));
    assert!(!breaks(&both, &with_blocks("%first", located)));

    let built_in = "OpMemberDecorate %left, 0, Decoration.BuiltIn, BuiltIn.PointSize";
    assert!(!breaks(&with_blocks("%in", built_in), &with_blocks("%in, %first", built_in)));
}
